"""Turning a file of format version 1, written up to widetree 0.2.0, into one of version 2.

Version 1 stored no text, so that release's wording is frozen here. Nothing in this file may follow
later changes to the algorithms or their descriptions.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from widetree._runtime.arrays import Array
from widetree.pipeline.storage.archive import Document

_RELEASE = "0.2.0"
_SIZES_LISTED = 12
_ANGULAR = ("cosine", "correlation", "spearman", "centred-correlation")
_METRICS = {
    "euclidean": "Euclidean distances",
    "sqeuclidean": "squared Euclidean distances",
    "correlation": "Pearson correlation distances",
    "centred-correlation": "Pearson correlation distances after centring each feature",
    "spearman": "Spearman correlation distances",
    "cityblock": "city-block distances",
    "chebyshev": "Chebyshev distances",
    "hamming": "Hamming distances",
    "jaccard": "Jaccard distances",
    "tanimoto": "Tanimoto distances",
    "precomputed": "the distances supplied",
}
_DESCRIPTIONS = {
    "diffused": (
        "Squared Euclidean distances were corrected for unequal noise by subtracting each sample's "
        "excess noise energy, estimated from its inner products with the other samples. They were "
        "then increased for pairs of samples from which random walks on the nearest-neighbour "
        "graph end apart and, if neighbours shared noise levels, for pairs whose levels differed."
    ),
    "graded": (
        "Squared Euclidean distances were corrected for unequal noise by subtracting each sample's "
        "excess noise energy, estimated from its inner products with the other samples. If "
        "neighbouring samples shared noise levels, the logarithm of the level was added as a "
        "feature."
    ),
    "deflated": (
        "Each sample's noise energy was estimated as its squared distance from the centroid less "
        "its largest centred inner product with another sample. Its excess over that of the "
        "quietest samples was subtracted from the sample's squared Euclidean distances."
    ),
    "madd": (
        "Samples were compared by the mean absolute difference of their Euclidean distances to all "
        "other samples (MADD; Sarkar and Ghosh, 2019). This separates groups that differ in "
        "variance as well as groups that differ in mean."
    ),
}


def from_version_1(description: Document, array: Callable[[str], Array]) -> Document:
    """Return the version 2 document, given the file's description and a reader of its arrays."""
    content = _untagged(description["content"], array)
    data, tree, settings, found = (content[key] for key in ("dataset", "tree", "settings", "found"))
    values = data["values"]
    shape = values.pop("shape") if isinstance(values, dict) else values.shape
    significance = found.get("significance")
    if significance is not None:
        unmarked = {"borderline": False, "gradient": False}
        tests = [test | unmarked for test in significance.pop("nodes")]
        significance |= {"tests": tests, "duplicates": [], "lone": []}
    widths, medoids = found["silhouettes_and_medoids"]
    return {
        "format_version": 2,
        "version": _RELEASE,
        "algorithm_version": 1,
        "labels": found["labels"],
        "settings": settings,
        "preparation": content["preparation"],
        "fitted_preparation": None,
        "engine": content["engine"],
        "built_by": _built_by(settings),
        "methods": _methods(settings, content["preparation"]["steps"], shape[0], significance),
        "data": data | {"shape": shape, "values": values if content["has_values"] else None},
        "tree": {"children": tree["children"], "heights": tree["heights"]},
        "findings": {
            "summary": _summary(settings, found),
            "silhouettes": {"widths": widths, "medoids": medoids},
            "diagnosis": found["diagnosis"],
            "significance": significance,
        },
    }


def _untagged(value: Any, array: Callable[[str], Array]) -> Any:
    """Drop version 1's tags: each of its JSON objects had one key, which named a kind or class."""
    if isinstance(value, list):
        return [_untagged(item, array) for item in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "array":
        return array(content)
    if tag == "Positions":
        return None
    if isinstance(content, dict):
        return {key: _untagged(part, array) for key, part in content.items()}
    content = _untagged(content, array)
    if tag == "absent":
        return {"shape": content}
    if tag == "csr":
        (data, indices, indptr), shape = content
        return {"data": data, "indices": indices, "indptr": indptr, "shape": shape}
    return dict(content) if tag == "dict" else content


def _built_by(settings: Document) -> str:
    method, metric = settings["method"], settings["metric"]
    linkage = "Ward's" if method == "ward" else method
    return f"{linkage} linkage on {_METRICS.get(metric, f'{metric} distances')}"


def _summary(settings: Document, found: Document) -> str:
    unassigned, *sizes = np.bincount(found["labels"]).tolist()
    listed = ", ".join(f"{size:,}" for size in sizes[:_SIZES_LISTED])
    listed += ", ..." if len(sizes) > _SIZES_LISTED else ""
    clusters = f"{len(sizes):,} cluster{'s' * (len(sizes) != 1)}"
    clusters += f" of {listed} samples" if sizes else ""
    if settings["k"] is not None:
        text = f"Cut the tree into {clusters}."
    elif settings["height"] is not None:
        text = f"Cutting at height {settings['height']:g} gives {clusters}."
    elif "significance" in found:
        text = f"The tests found {_tested(found['significance'])}"
        text += f", of {listed} samples." if len(sizes) > 1 else "."
    else:
        text = (
            f"The best mean silhouette is with {clusters}. They are untested: significance cannot "
            f"be computed for the metric {settings['metric']!r}."
        )
    if found["cut_is_tied"]:
        text += " The cut falls in a tie between merges, so other clusters fit equally well."
    if unassigned:
        least = settings["min_size"]
        text += f" Samples in groups of under {least:,} are in cluster 0: {unassigned:,}."
    return text


def _tested(significance: Document) -> str:
    if not significance["tests"]:
        return "no evidence of clusters: a test needs at least 4 samples"
    alpha, p_value = significance["alpha"], significance["p_value"]
    count = significance["labels"].max()
    found = "no evidence of" if count == 1 else f"{count:,} significant"
    return f"{found} clusters at alpha = {alpha:g} (root p = {p_value:.2g})"


def _methods(
    settings: Document, steps: list[str], samples: int, significance: Document | None
) -> str:
    sentences = [
        *steps,
        f"The {samples:,} samples were clustered hierarchically by {_built_by(settings)}, "
        f"with widetree {_RELEASE}.",
        _DESCRIPTIONS.get(settings["metric"], ""),
    ]
    if settings["method"] == "ward" and settings["metric"] in _ANGULAR:
        sentences.append("Ward's criterion was applied to the samples scaled to unit length.")
    if settings["k"] is not None:
        sentences.append(f"The tree was cut into {settings['k']:,} clusters.")
    elif settings["height"] is not None:
        sentences.append(f"The tree was cut at height {settings['height']:g}.")
    elif significance is not None:
        sentences.append(
            "Clusters were chosen by Monte Carlo tests of each node against one Gaussian "
            "population, from the root down, at a family-wise error rate of "
            f"{settings['alpha']:g} (after Kimes et al. 2017; seed {settings['seed']})."
        )
    else:
        sentences.append("The number of clusters was that with the greatest mean silhouette.")
    if settings["min_size"] > 1:
        sentences.append(f"Groups of under {settings['min_size']:,} samples were left unassigned.")
    return " ".join(filter(None, sentences))
