"""The choice that `transform="auto"` makes."""

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.errors import InputError
from widetree._runtime.workers import Workers
from widetree.data.transforms.counts import CountModel
from widetree.data.transforms.evidence import Evidence, sample_of
from widetree.matrices.dataset import Dataset

_KINDS = {"counts": "sequencing counts", "log2": "raw intensities"}
_COARSE_CUTS = 10


def chosen_transform(data: Dataset, evidence: Evidence, least: float) -> str:
    """Follow strong evidence. Where it is mixed, change nothing, or stop if the choice matters."""
    transform, strong = evidence.reading()
    # The evidence comes from a sample, which can miss a code such as -1 for "not measured".
    stray_negatives = least < 0 and not evidence.has_background
    if transform == "none" or (strong and not stray_negatives):
        return transform
    sample = np.nan_to_num(sample_of(data.values))
    if _same_clusters(sample, _roughly(np.maximum(sample, 0), transform)):
        return "none"
    advice = f"correct the negative values (down to {least:g}) and " * stray_negatives
    raise InputError(
        f"these values may be {_KINDS[transform]}, but the evidence is mixed and the choice "
        f"changes the clusters. If they are, {advice}add --transform {transform}; to cluster them "
        f'as they are, add --transform none (in Python, transform="{transform}" or "none")'
    )


def _roughly(sample: Floats, transform: str) -> Floats:
    if transform == "log2":
        return np.log1p(sample)
    model, depths = CountModel.fitted(sample, Workers(1))
    return np.asarray(model.logged(sample, depths, Workers(1)))


def _same_clusters(first: Floats, second: Floats) -> bool:
    """Say whether two versions of some samples agree at the clearest cut of each one's tree."""
    from scipy.cluster.hierarchy import cut_tree, linkage
    from scipy.spatial.distance import pdist

    if len(first) < 3:
        return True
    trees = [linkage(pdist(values), "ward") for values in (first, second)]
    tops = [tree[::-1, 2][:_COARSE_CUTS] for tree in trees]
    counts = [2 + int(np.argmax(top[:-1] / (top[1:] + 1e-300))) for top in tops]
    return all(np.array_equal(cut_tree(trees[0], [k]), cut_tree(trees[1], [k])) for k in counts)
