import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_iris

import widetree as wt
from widetree._runtime.workers import Workers
from widetree.cluster_tests.oddities import find_oddities
from widetree.data.containers.conversion import as_dataset
from widetree.metrics.registry import METRICS


def oddities(X, metric="diffused", tree=None):
    with Workers(2) as workers:
        return find_oddities(as_dataset(X), METRICS[metric], workers, tree)


def noise(r, count, features=300):
    return r.normal(size=(count, features))


def groups(r, count, size, gap):
    return np.repeat(gap * noise(r, count), size, axis=0) + noise(r, count * size)


def molecules(r, series, unrelated):
    bits = np.repeat(r.random((series, 1024)) < 0.05, 5, axis=0)
    bits = (bits & (r.random(bits.shape) > 0.1)) | (r.random(bits.shape) < 0.005)
    return np.vstack([bits, r.random((unrelated, 1024)) < 0.05]).astype(float)


ORDINARY = {
    "three and three": lambda r: groups(r, 2, 3, 30),
    "tight pairs": lambda r: groups(r, 8, 2, 30),
    "many far groups": lambda r: groups(r, 150, 5, 100),
    "iris": lambda r: load_iris().data,
    "few bits": lambda r: r.random((200, 10)) < 0.3,
    "small counts": lambda r: r.poisson(2, (200, 5)),
    "a plane": lambda r: noise(r, 100, 2),
    "groups without noise": lambda r: np.repeat(noise(r, 3), 20, axis=0),
    "one repeated row": lambda r: np.ones((20, 4)),
    "a noisy majority": lambda r: np.vstack([noise(r, 10), 3 * noise(r, 20) + 0.9]),
    "a noisy minority": lambda r: np.vstack([noise(r, 40), 3 * noise(r, 5)]),
    "a very noisy crowd": lambda r: np.vstack([noise(r, 30), 6 * noise(r, 15)]),
    "four that share a shift": lambda r: np.vstack([noise(r, 40), 10 * noise(r, 4) + 5]),
    "a noise level each": lambda r: noise(r, 60) * r.uniform(0.5, 3, (60, 1)),
    "heavy tails": lambda r: r.standard_t(3, (60, 500)),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_data_hold_nothing_odd(name):
    X = ORDINARY[name](np.random.default_rng(0)).astype(float)
    original, lone = oddities(X)
    assert original.tolist() == list(range(len(X)))
    assert not lone.any()


@pytest.mark.parametrize("metric", ["diffused", "correlation", "cityblock", "precomputed"])
@pytest.mark.parametrize("jitter", [0, 0.01, 0.2])
def test_a_near_copy_is_found(metric, jitter):
    r = np.random.default_rng(0)
    X = noise(r, 41)
    X[40] = X[7] + jitter * noise(r, 1)
    original, lone = oddities(squareform(pdist(X)) if metric == "precomputed" else X, metric)
    assert original[40] == original[7]
    assert len(set(original)) == 40
    assert not lone.any()


@pytest.mark.parametrize("features", [3, 300])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_copies_count_once(features, container):
    X = np.tile(noise(np.random.default_rng(0), 20, features), (3, 1))
    assert oddities(container(X)).original.tolist() == 3 * list(range(20))


@pytest.mark.parametrize("features", [20, 1000])
@pytest.mark.parametrize("shift", [1, 5])
def test_unrelated_samples_are_lone(features, shift):
    X = noise(np.random.default_rng(0), 44, features)
    X[:20] += shift
    X[40:] *= 10
    assert np.flatnonzero(oddities(X).lone).tolist() == [40, 41, 42, 43]


@pytest.mark.parametrize("unrelated", [0, 10])
def test_molecules_outside_any_series_are_lone(unrelated):
    original, lone = oddities(molecules(np.random.default_rng(0), 20, unrelated), "jaccard")
    assert lone.tolist() == [False] * 100 + [True] * unrelated
    assert len(set(original)) == len(original)


def test_neither_the_tree_nor_the_order_of_the_rows_changes_a_large_input():
    r = np.random.default_rng(0)
    X = noise(r, 800, 50)
    X = np.vstack([X, X[:5] + 0.05 * noise(r, 5, 50), X[[9] * 200], 10 * noise(r, 6, 50)])
    expected = oddities(X)
    assert len(set(expected.original)) == 806
    assert expected.lone.tolist() == [False] * 1005 + [True] * 6
    order = r.permutation(len(X))
    found = oddities(X[order], tree=wt.Tree.from_linkage(linkage(X[order], "ward")))
    np.testing.assert_array_equal(X[order][found.original], X[expected.original][order])
    np.testing.assert_array_equal(found.lone, expected.lone[order])
