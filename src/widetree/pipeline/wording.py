"""A result in plain sentences."""

from collections.abc import Sequence

import numpy as np

from widetree._runtime.arrays import Ints
from widetree._runtime.version import __version__
from widetree.cluster_tests.significance import Significance
from widetree.data.columns.measurements import KEEP_ALL
from widetree.data.preparation import OFF_SWITCH
from widetree.engines.defaults import DEFAULT_METRIC
from widetree.metrics.metric import Metric
from widetree.metrics.registry import METRICS
from widetree.pipeline.settings import FINEST, Settings
from widetree.validation.levels import RESOLUTION

_SIZES_LISTED = 12


def recipe(method: str, metric: Metric, embedded: bool) -> str:
    linkage = "Ward's" if method == "ward" else method
    distances = metric.words or f"{metric.name} distances"
    return f"{linkage} linkage on {'diffused coordinates of ' * embedded}{distances}"


def summary(
    settings: Settings,
    labels: Ints,
    levels: Sequence[Ints],
    significance: Significance | None,
    tied: bool,
) -> str:
    unassigned, *sizes = np.bincount(labels).tolist()
    listed = ", ".join(f"{size:,}" for size in sizes[:_SIZES_LISTED])
    listed += ", ..." if len(sizes) > _SIZES_LISTED else ""
    clusters = f"{len(sizes):,} cluster{'s' * (len(sizes) != 1)}"
    clusters += f" of {listed} samples" if sizes else ""
    if isinstance(settings.k, int):
        text = f"Cut the tree into {clusters}."
    elif settings.height is not None:
        text = f"Cutting at height {settings.height:g} gives {clusters}."
    elif significance is None:
        text = (
            f"The best supported level has {clusters}. They are untested: significance cannot "
            f"be computed for the metric {settings.metric!r}."
        )
    elif len(sizes) == significance.n_clusters:
        text = f"The tests found {significance.summary}"
        text += f". The clusters have {listed} samples." if len(sizes) > 1 else "."
    else:
        text = f"The best supported level has {clusters}. In all, the tests found "
        text += f"{significance.summary}."
    if others := [f"{level.max():,}" for level in levels if level is not labels]:
        counts = " or ".join(filter(None, [", ".join(others[:-1]), others[-1]]))
        text += f" The tree can also be read at {counts} clusters."
    if tied:
        text += " The cut falls in a tie between merges, so other clusters fit equally well."
    if unassigned and settings.min_size > 1:
        text += (
            f" Samples in groups of under {settings.min_size:,} are in cluster 0: {unassigned:,}."
        )
    elif unassigned:
        text += f" Samples that belong to no cluster are in cluster 0: {unassigned:,}."
    return text


def unasked(notes: Sequence[str], steps: Sequence[str]) -> list[str]:
    """Pick what was done to the numbers without being asked for, which a summary must mention."""
    return [text for text in (*notes, *steps) if OFF_SWITCH in text or KEEP_ALL in text]


def methods(
    settings: Settings, metric: Metric, steps: Sequence[str], samples: int, embedded: bool
) -> str:
    sentences = [
        *steps,
        f"The {samples:,} samples were clustered hierarchically by "
        f"{recipe(settings.method, metric, embedded)}, with widetree {__version__}.",
        (METRICS[DEFAULT_METRIC] if embedded else metric).description,
    ]
    if settings.method == "ward" and metric.angular:
        sentences.append("Ward's criterion was applied to the samples scaled to unit length.")
    if isinstance(settings.k, int):
        sentences.append(f"The tree was cut into {settings.k:,} clusters.")
    elif settings.height is not None:
        sentences.append(f"The tree was cut at height {settings.height:g}.")
    elif metric.testable:
        sentences.append(
            "Splits were checked by Monte Carlo tests of each node against one Gaussian "
            f"population, from the root down, at a family-wise error rate of {settings.alpha:g} "
            f"(after Kimes et al. 2017; seed {settings.seed})."
        )
    if not settings.is_cut and settings.k != FINEST:
        sentences.append(
            f"The clusters were the pruning of the tree{', among those splits,' * metric.testable} "
            f"with the greatest modularity (resolution {RESOLUTION:g}) on the nearest-neighbour "
            "graph, or a finer one at a clear gap in the heights."
        )
    if settings.min_size > 1:
        sentences.append(f"Groups of under {settings.min_size:,} samples were left unassigned.")
    return " ".join(filter(None, sentences))
