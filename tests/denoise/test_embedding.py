"""The default without a matrix: the same coordinates from any container, order or budget."""

import tracemalloc

import numpy as np
import pytest
import slow_cures
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

import widetree as wt


def groups(count, features, kinds=6, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % kinds
    means = rng.normal(size=(kinds, features)) * 0.6
    return means[labels] + rng.uniform(1, 2, (count, 1)) * rng.normal(
        size=(count, features)
    ), labels


def close(first, second, share):
    return np.linalg.norm(first - second) < share * np.linalg.norm(second)


@pytest.mark.parametrize(("count", "features"), [(450, 300), (1100, 40), (1100, 4)])
def test_products_and_a_sparse_graph_agree_with_whole_matrices(count, features):
    values, _ = groups(count, features)
    expected = np.sqrt(squareform(slow_cures.diffused(values), checks=False))
    assert close(pdist(wt.coordinates(values)), expected, 0.01)


@pytest.mark.parametrize("count", [60, 1100])
def test_the_order_of_the_rows_changes_nothing(count):
    values = groups(count, 50)[0].round()
    values[:9] = values[9:18]
    order = np.random.default_rng(0).permutation(count)
    coordinates = wt.coordinates(values)
    assert_array_equal(coordinates[:9], coordinates[9:18])
    assert_allclose(pdist(wt.coordinates(values[order])), pdist(coordinates[order]), atol=1e-4)


def test_sparse_rows_give_what_dense_ones_do():
    values = groups(1100, 60)[0]
    values[abs(values) < 2] = 0
    assert close(
        pdist(wt.coordinates(sparse.csr_array(values))), pdist(wt.coordinates(values)), 1e-4
    )


@pytest.mark.parametrize("memory", [None, 2e7])
def test_missing_values(memory):
    values, labels = groups(1200, 200)
    values[np.random.default_rng(0).random(values.shape) < 0.1] = np.nan
    assert adjusted_rand_score(labels, wt.cluster(values, 6, memory=memory).labels) > 0.97


def test_no_matrix_is_held():
    values, labels = groups(8000, 80)
    wt.coordinates(values[:1100])  # compiles
    tracemalloc.start()
    tree = wt.Tree.from_linkage(wt.linkage(values, "ward", "diffused", memory=1e8))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * 8000**2 and adjusted_rand_score(labels, tree.cut(6)) > 0.8


def test_more_separate_groups_than_modes():
    rng, labels = np.random.default_rng(0), np.arange(2500) % 100
    values = 5 * rng.normal(size=(100, 30))[labels] + rng.normal(size=(2500, 30))
    assert adjusted_rand_score(labels, wt.cluster(values, 100).labels) == 1


@pytest.mark.parametrize("count", [60, 500])
@pytest.mark.parametrize("size", [1e4, 1e9])
def test_a_wild_value_does_not_disturb_the_other_samples(count, size):
    values, labels = groups(count, 300)
    values[0, 0] = size
    found = wt.cluster(values, 7).labels
    assert (found == found[0]).sum() == 1 and adjusted_rand_score(labels[1:], found[1:]) > 0.98
