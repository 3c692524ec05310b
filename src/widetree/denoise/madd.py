"""The mean absolute difference of distances (MADD) of Sarkar and Ghosh (2019)."""

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.workers import Workers
from widetree.distances.difference_kernels import ABSOLUTES
from widetree.distances.feature_sums import Folded
from widetree.distances.points import Points

# The time is cubic in the number of samples.
MADD_LIMIT = 5_000


def madd(squared: Floats, workers: Workers) -> Floats:
    """Turn a stack of squared Euclidean distance matrices into squared MADD, in place.

    Two samples alone have no others to be compared with, and keep their Euclidean distance.
    """
    count = squared.shape[-1]
    if count < 3:
        return squared
    for distances in np.sqrt(squared, out=squared):
        sums = Folded(Points(distances), ABSOLUTES).matrix(workers)
        # The city-block distance between two rows also counts the pair's own distance twice.
        sums -= 2 * distances
        np.square(sums / (count - 2), out=distances)
    return squared
