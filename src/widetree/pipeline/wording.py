"""A result in plain sentences."""

from collections.abc import Sequence

import numpy as np

from widetree._runtime.arrays import Ints
from widetree._runtime.version import __version__
from widetree.cluster_tests.significance import Significance
from widetree.data.columns.measurements import KEEP_ALL
from widetree.data.preparation import OFF_SWITCH
from widetree.metrics.metric import Metric
from widetree.pipeline.settings import Settings

_SIZES_LISTED = 12


def recipe(method: str, metric: Metric) -> str:
    linkage = "Ward's" if method == "ward" else method
    return f"{linkage} linkage on {metric.words or f'{metric.name} distances'}"


def summary(settings: Settings, labels: Ints, significance: Significance | None, tied: bool) -> str:
    unassigned, *sizes = np.bincount(labels).tolist()
    listed = ", ".join(f"{size:,}" for size in sizes[:_SIZES_LISTED])
    listed += ", ..." if len(sizes) > _SIZES_LISTED else ""
    clusters = f"{len(sizes):,} cluster{'s' * (len(sizes) != 1)}"
    clusters += f" of {listed} samples" if sizes else ""
    if settings.k is not None:
        text = f"Cut the tree into {clusters}."
    elif settings.height is not None:
        text = f"Cutting at height {settings.height:g} gives {clusters}."
    elif significance is not None:
        text = f"The tests found {significance.summary}"
        text += f", of {listed} samples." if len(sizes) > 1 else "."
    else:
        text = (
            f"The best mean silhouette is with {clusters}. They are untested: significance cannot "
            f"be computed for the metric {settings.metric!r}."
        )
    if tied:
        text += " The cut falls in a tie between merges, so other clusters fit equally well."
    if unassigned:
        text += (
            f" Samples in groups of under {settings.min_size:,} are in cluster 0: {unassigned:,}."
        )
    return text


def unasked(notes: Sequence[str], steps: Sequence[str]) -> list[str]:
    """Pick what was done to the numbers without being asked for, which a summary must mention."""
    return [text for text in (*notes, *steps) if OFF_SWITCH in text or KEEP_ALL in text]


def methods(settings: Settings, metric: Metric, steps: Sequence[str], samples: int) -> str:
    sentences = [
        *steps,
        f"The {samples:,} samples were clustered hierarchically by "
        f"{recipe(settings.method, metric)}, with widetree {__version__}.",
        metric.description,
    ]
    if settings.method == "ward" and metric.angular:
        sentences.append("Ward's criterion was applied to the samples scaled to unit length.")
    if settings.k is not None:
        sentences.append(f"The tree was cut into {settings.k:,} clusters.")
    elif settings.height is not None:
        sentences.append(f"The tree was cut at height {settings.height:g}.")
    elif metric.testable:
        sentences.append(
            "Clusters were chosen by Monte Carlo tests of each node against one Gaussian "
            f"population, from the root down, at a family-wise error rate of {settings.alpha:g} "
            f"(after Kimes et al. 2017; seed {settings.seed})."
        )
    else:
        sentences.append("The number of clusters was that with the greatest mean silhouette.")
    if settings.min_size > 1:
        sentences.append(f"Groups of under {settings.min_size:,} samples were left unassigned.")
    return " ".join(filter(None, sentences))
