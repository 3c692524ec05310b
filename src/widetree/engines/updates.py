"""The Lance-Williams updates. Single linkage needs none, because it is a spanning tree.

Ward, centroid and median work on squared distances. Ward keeps n_a n_b |c_a - c_b|^2 for each pair
of clusters, so that its update needs no division and stays exact on whole numbers.
"""

from widetree._runtime.arrays import Floats
from widetree._runtime.jit import inlined, kernel

METHODS = ("single", "complete", "average", "weighted", "ward", "centroid", "median")
SINGLE, COMPLETE, AVERAGE, WEIGHTED, WARD, CENTROID, MEDIAN = range(7)

ON_SQUARES = ("ward", "centroid", "median")

# Squaring keeps the order of pairs, which is all that these use.
BY_ORDER = ("single", "complete")

# A merge by these can bring a cluster closer to a third, so heights can invert.
INVERTING = ("centroid", "median")


@kernel
def merge_share(method: int, size_a: float, size_b: float) -> float:
    """Return the weight of cluster b in its merge with a. Every engine takes it from here."""
    return 0.5 if method in (WEIGHTED, MEDIAN) else size_b / (size_a + size_b)


@inlined
def coefficients(method: int, size_a: float, size_b: float, height: float) -> tuple[float, float]:
    """Return the share of cluster b in the merged cluster, and the merge's correction term."""
    share = merge_share(method, size_a, size_b)
    if method == WARD:
        return share, height / 2
    return share, share * (1 - share) * height if method >= CENTROID else 0.0


@inlined
def updated(
    method: int, to_a: float, to_b: float, share: float, correction: float, size: float
) -> float:
    """Return the entry for a and b merged, seen from a third cluster of the given size."""
    if method == WARD:
        return to_a + to_b - size * correction
    if method == COMPLETE:
        return to_a if to_a > to_b else to_b
    # In this form equal distances stay exactly equal.
    return to_a + share * (to_b - to_a) - correction


@inlined
def centroid_gap(a: Floats, b: Floats, feature: int) -> float:
    """A centroid is its cluster's first sample plus a drift, so an offset costs no digits."""
    gap: float = (b[0, feature] - a[0, feature]) + (b[1, feature] - a[1, feature])
    return gap


@inlined
def move_centroid(a: Floats, b: Floats, share: float) -> float:
    """Move centroid a a share of the way to b, and return their squared distance before."""
    squared = 0.0
    for feature in range(a.shape[1]):
        gap = centroid_gap(a, b, feature)
        a[1, feature] += share * gap
        squared += gap * gap
    return squared
