import numpy as np
import pytest
from samples import duplicates, gaussian, offset, tight
from scipy.spatial import distance

from widetree._runtime.workers import Workers
from widetree.metrics.registry import distances_for

DIRECT = {
    "euclidean": lambda a, b, share: distance.euclidean(a, b) / share**0.5,
    "sqeuclidean": lambda a, b, share: distance.sqeuclidean(a, b) / share,
    "cityblock": lambda a, b, share: distance.cityblock(a, b) / share,
    "chebyshev": lambda a, b, share: distance.chebyshev(a, b),
    "hamming": lambda a, b, share: distance.hamming(a, b),
    "cosine": lambda a, b, share: distance.cosine(a, b),
    "correlation": lambda a, b, share: distance.correlation(a, b),
    "tanimoto": lambda a, b, share: 1 - np.minimum(a, b).sum() / np.maximum(a, b).sum(),
}


def matrix_of(X, metric):
    with Workers() as workers:
        return distances_for(X, metric, workers).matrix(workers)


@pytest.mark.parametrize("metric", DIRECT)
@pytest.mark.parametrize("make", [gaussian, offset, tight, duplicates])
def test_pairs_are_compared_on_their_shared_features(metric, make):
    X = np.abs(make(24, 60))
    X[gaussian(24, 60, 3) > 1] = np.nan

    def direct(a, b):
        both = ~np.isnan(a + b)
        return DIRECT[metric](a[both], b[both], both.mean())

    expected = distance.squareform(distance.pdist(X, direct))
    np.testing.assert_allclose(matrix_of(X, metric), expected, rtol=1e-9, atol=1e-13)


def test_a_pair_with_no_distance_is_named():
    with pytest.raises(ValueError, match=r"row 0 and row 2 have no distance.*none"):
        matrix_of(np.array([[1, np.nan], [1, 2], [np.nan, 3]]), "euclidean")
    with pytest.raises(ValueError, match=r"row 0 and row 1 have no distance.*constant on the 3"):
        matrix_of(np.array([[0.1, 0.1, 0.1, 5], [1, 2, 4, np.nan]]), "correlation")
