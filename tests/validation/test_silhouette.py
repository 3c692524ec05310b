import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

from widetree._runtime.workers import Workers
from widetree.distances.content_keys import content_keys
from widetree.tree.tree import Tree
from widetree.validation import silhouette
from widetree.validation.silhouette import silhouettes_and_medoids


class Points:
    def __init__(self, values):
        self.values, self.count, self.work = values, len(values), 0

    def tile(self, rows, columns):
        block = cdist(self.values[rows], self.values[columns])
        self.work += block.size
        return block


def blobs(count, clusters, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(clusters, size=count)
    return 4 * rng.normal(size=(clusters, 8))[labels] + rng.normal(size=(count, 8)), labels + 1


def assert_is_medoid(medoid, members, values):
    sums = cdist(values[members], values[members]).sum(axis=1)
    assert sums[members == medoid].item() == pytest.approx(sums.min(), rel=1e-10)


@pytest.mark.parametrize("clusters", [2, 7, 400])
def test_exact_values_match_scikit_learn(clusters):
    values, labels = blobs(1900, clusters)
    labels[::9] = 0
    kept = labels > 0
    found, medoids = silhouettes_and_medoids(Points(values), 3 * labels, Workers(2), 0)
    np.testing.assert_allclose(found[kept], silhouette_samples(values[kept], labels[kept]))
    assert np.isnan(found[~kept]).all()
    for label, medoid in zip(np.unique(labels[kept]), medoids, strict=True):
        members = np.flatnonzero(labels == label)
        assert_is_medoid(medoid, members, values)


def test_degenerate_clusterings():
    line = Points(np.array([[0.0], [1], [3]]))
    found, medoids = silhouettes_and_medoids(line, np.ones(3, int), Workers(1), 0)
    assert np.isnan(found).all() and medoids.tolist() == [1]
    found, medoids = silhouettes_and_medoids(line, np.zeros(3, int), Workers(1), 0)
    assert np.isnan(found).all() and len(medoids) == 0
    equal = Points(np.ones((4, 2)))
    assert (silhouettes_and_medoids(equal, np.array([1, 1, 2, 2]), Workers(1), 0)[0] == 0).all()


@pytest.mark.parametrize("clusters", [5, 100, 1500])
def test_the_estimate_is_close_and_its_work_bounded(monkeypatch, clusters):
    monkeypatch.setattr(silhouette, "EXACT_LIMIT", 500)
    values, _ = blobs(3000, 5)
    labels = Tree.from_linkage(linkage(values, "ward")).cut(clusters)
    points = Points(values)
    found, medoids = silhouettes_and_medoids(points, labels, Workers(1), 0)
    assert np.abs(found - silhouette_samples(values, labels)).mean() < 0.03
    assert labels[medoids].tolist() == list(range(1, clusters + 1))
    assert points.work < 2400 * len(values)
    np.testing.assert_array_equal(found, silhouettes_and_medoids(points, labels, Workers(2), 0)[0])


@pytest.mark.parametrize("sizes", [[50] * 120, [5] * 1100, [5000, 900, 50, 1], [5500]])
def test_large_data_have_exact_medoids_and_unbiased_silhouettes(sizes):
    rng = np.random.default_rng(1)
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes)) + 1
    values = 2 * rng.normal(size=(len(sizes) + 1, 8))[labels] + rng.normal(size=(len(labels), 8))
    found, medoids = silhouettes_and_medoids(Points(values), labels, Workers(2))
    for label, medoid in enumerate(medoids, 1):
        assert_is_medoid(medoid, np.flatnonzero(labels == label), values)
    if len(sizes) > 1:
        errors = found - silhouette_samples(values, labels)
        assert np.abs(errors).mean() < 0.003


@pytest.mark.parametrize("clusters", [2, 30, 1200])
def test_the_order_of_the_rows_changes_nothing(monkeypatch, clusters):
    monkeypatch.setattr(silhouette, "EXACT_LIMIT", 500)
    values, labels = blobs(2500, clusters)

    def measure(order):
        points = Points(values[order])
        keys = content_keys(points, points.values)
        found, medoids = silhouettes_and_medoids(points, labels[order], Workers(1), 0, keys)
        return found[np.argsort(order)], order[medoids]

    before, after = measure(np.arange(2500)), measure(np.random.default_rng(2).permutation(2500))
    np.testing.assert_allclose(before[0], after[0])
    np.testing.assert_array_equal(before[1], after[1])
