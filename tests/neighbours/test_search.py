import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from samples import TIE_FREE, gaussian
from scipy.spatial.distance import pdist, squareform

from widetree import InputError, TooLargeError
from widetree._runtime.workers import Workers
from widetree.distances.feature_sums import Euclidean
from widetree.distances.points import Points
from widetree.distances.precomputed import Stored
from widetree.neighbours.search import nearest_neighbours


def assert_brute_force(samples, square, k, offsets=None, threads=1, memory=None):
    square = square + (0 if offsets is None else offsets + offsets[:, None])
    np.fill_diagonal(square, np.inf)
    expected = square.argsort(kind="stable")[:, :k]
    with Workers(threads) as workers:
        rows, values = nearest_neighbours(samples, k, workers, offsets=offsets, memory=memory)
    np.testing.assert_array_equal(rows, expected)
    np.testing.assert_allclose(values, np.take_along_axis(square, expected, 1), rtol=1e-9)


def squares(X):
    return squareform(pdist(X, "sqeuclidean"))


@pytest.mark.parametrize("make", TIE_FREE)
@pytest.mark.parametrize(("features", "k"), [(3, 1), (50, 20), (400, 5)])
@pytest.mark.parametrize("memory", [None, 4e5])
def test_coordinates(make, features, k, memory):
    X = make(300, features)
    assert_brute_force(X, squares(X), k, memory=memory)


@pytest.mark.parametrize(("factor", "root"), [(1, False), (0.5, False), (1, True)])
def test_offsets_may_make_distances_negative(factor, root):
    X = gaussian(400, 60) * np.linspace(1, 3, 400)[:, None]
    square = np.sqrt(squares(X)) if root else factor * squares(X)
    distances = Euclidean(Points(X), factor=factor, root=root)
    assert_brute_force(distances, square, 16, -np.square(X).sum(axis=1))


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("features", [2, 30])
@pytest.mark.parametrize(("threads", "memory"), [(1, None), (3, None), (2, 1e6)])
def test_ties_go_to_the_lower_row(stored, features, threads, memory):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, (1300, features)).astype(float)
    offsets = rng.integers(-2, 1, 1300).astype(float)
    samples = Stored(squares(X), 1.0) if stored else X
    assert_brute_force(samples, squares(X), 7, offsets, threads, memory)


def test_what_single_precision_blurs_is_searched_again():
    X = gaussian(200, 20) * 1e-5 + 100 * gaussian(4, 20, 1)[np.arange(200) % 4]
    assert_brute_force(X, squares(X), 5)


@pytest.mark.parametrize("kind", [scipy.sparse.csr_array, np.float32, np.uint8])
def test_other_kinds_of_matrix(kind):
    X = np.random.default_rng(0).poisson(0.5, (150, 40))
    assert_brute_force(kind(X), squares(X), 6)


@pytest.mark.parametrize("count", [2, 5, 6, 7])
def test_few_samples(count):
    X = gaussian(count, 3)
    for k in range(1, count):
        assert_brute_force(X, squares(X), k)


def test_refusals():
    X = gaussian(100, 3)
    for k in (0, 100):
        with pytest.raises(InputError, match="from 1 to 99 neighbours"):
            nearest_neighbours(X, k, Workers())
    with pytest.raises(TooLargeError, match="listing 50 neighbours"):
        nearest_neighbours(X, 50, Workers(), memory=10_000)


@pytest.mark.parametrize("features", [50, 600])
def test_the_budget_is_kept(features):
    X, budget = gaussian(3000, features), 6e6
    nearest_neighbours(X[:300], 15, Workers(1), memory=5e5)  # loads the kernels
    tracemalloc.start()
    nearest_neighbours(X, 15, Workers(2), memory=budget)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= budget
