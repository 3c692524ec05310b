import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_iris

from widetree.cluster_tests.gradient import is_gradient
from widetree.cluster_tests.node_samples import NodeSample

ALONG = np.linspace(0, 1, 100)


def called_gradient(X, seed=0):
    squared = squareform(pdist(X, "sqeuclidean"))
    in_first = fcluster(linkage(X, "ward"), 2, "maxclust") == 1
    sample = NodeSample(np.arange(len(X)), squared, squared, None)
    return is_gradient(sample, in_first, np.random.default_rng([seed, 1]))


def noisy(r, means, features=1000):
    means = np.reshape(means, (len(means), -1))
    return r.normal(size=(len(means), features)) + np.pad(
        means, ((0, 0), (0, features - means.shape[1]))
    )


CONTINUA = {
    "strong line": lambda r: noisy(r, 300 * ALONG),
    "moderate line": lambda r: noisy(r, 20 * ALONG),
    "arc": lambda r: noisy(r, 30 * np.c_[np.cos(4 * ALONG), np.sin(4 * ALONG)]),
    "sheet": lambda r: noisy(r, [60, 25] * r.random((100, 2))),
    "square": lambda r: r.random((128, 2)),
    "five features": lambda r: r.random((128, 5)),
}
GROUPS = {
    "two faint": lambda r: noisy(r, np.repeat([0, 8], 20)),
    "two in a plane": lambda r: noisy(r, np.repeat([0, 4], 50), 2),
    "three in line": lambda r: noisy(r, np.repeat(8 * np.arange(3), 10)),
    "six in line": lambda r: noisy(r, np.repeat(6 * np.arange(6), 20)),
    "a triangle": lambda r: noisy(r, np.repeat(6 * np.eye(3), 20, axis=0)),
    "a small group": lambda r: noisy(r, np.repeat([0, 10], [10, 90])),
    "two lines": lambda r: noisy(r, np.c_[100 * ALONG, np.arange(100) % 2 * 20]),
    "three and three": lambda r: noisy(r, np.repeat([0, 50], 3)),
    "no noise": lambda r: np.repeat(r.normal(size=(3, 50)), 20, axis=0),
}


def count_gradients(make):
    return sum(called_gradient(make(np.random.default_rng(seed)), seed) for seed in range(10))


@pytest.mark.parametrize("name", CONTINUA)
def test_a_continuum_is_a_gradient(name):
    assert count_gradients(CONTINUA[name]) >= 9


@pytest.mark.parametrize("name", GROUPS)
def test_groups_are_no_gradient(name):
    assert count_gradients(GROUPS[name]) <= 1


def test_iris_is_no_gradient():
    assert not called_gradient(load_iris().data)


def test_a_line_without_noise_is_a_gradient():
    assert called_gradient(np.outer(ALONG, np.arange(30)))


@pytest.mark.parametrize("name", ["arc", "sheet", "two faint", "two in a plane"])
def test_the_order_of_the_rows_does_not_matter(name):
    r = np.random.default_rng(0)
    X = (CONTINUA | GROUPS)[name](r)
    assert called_gradient(r.permutation(X)) == called_gradient(X)
