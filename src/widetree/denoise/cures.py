"""The metrics that correct for unequal noise, and the default among them."""

from collections.abc import Callable, Mapping

from widetree._runtime.arrays import Floats
from widetree._runtime.workers import Workers
from widetree.denoise.deflation import deflated
from widetree.denoise.diffusion import diffused
from widetree.denoise.grading import graded
from widetree.denoise.madd import madd

DEFAULT_METHOD = "ward"
DEFAULT_METRIC = "diffused"

# Above this many samples, DEFAULT_METRIC gives way to one that needs no matrix.
MATRIX_LIMIT = 1_000

# These correct for noise, and are fit to be a default. MADD instead tells groups apart by it.
CORRECTIONS = ("diffused", "graded", "deflated")

# Each takes a (b, n, n) stack of squared Euclidean distances, which it may overwrite, and returns
# the squares of its own dissimilarities.
CURES: Mapping[str, Callable[[Floats, Workers], Floats]] = {
    "diffused": diffused,
    "graded": graded,
    "deflated": deflated,
    "madd": madd,
}

# Two sentences each, for a paper's methods section.
DESCRIPTIONS: Mapping[str, str] = {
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


def default_metric(samples: int) -> str:
    return DEFAULT_METRIC if samples <= MATRIX_LIMIT else "graded"
