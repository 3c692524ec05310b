"""A new metric is one class and one entry in the registry."""

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist

import widetree as wt
from widetree.distances.precomputed import Stored
from widetree.metrics.metric import Metric
from widetree.metrics.registry import METRICS

GROUPS = np.repeat([1, 2], 6)
X = np.random.default_rng(0).normal(size=(12, 40)) + 4 * GROUPS[:, None]


class Cubic(Metric):
    name, words = "cubic", "Minkowski distances of order 3"

    def distances(self, samples, squared):
        return Stored(cdist(samples.values, samples.values, "minkowski", p=3), 1.0)


class Doubled(Metric):
    name, description = "doubled", "Distances were doubled."
    ward = from_squares = root = True

    def distances(self, samples, squared):
        return Stored((2 * cdist(samples.values, samples.values)) ** (1 + squared), 1.0)

    def of_squares(self, stack, workers):
        return 4 * stack


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    for metric in (Cubic(), Doubled()):
        monkeypatch.setitem(METRICS, metric.name, metric)


@pytest.mark.parametrize(
    ("metric", "method", "distances", "words"),
    [
        ("cubic", "average", pdist(X, "minkowski", p=3), "Minkowski distances of order 3"),
        ("Doubled", "ward", 2 * pdist(X), "Distances were doubled."),
    ],
)
def test_a_new_metric_works_everywhere(metric, method, distances, words):
    expected = hierarchy.linkage(distances, method)
    np.testing.assert_allclose(wt.linkage(X, method, metric), expected)

    result = wt.cluster(X, metric=metric)
    np.testing.assert_allclose(result.tree.heights, expected[:, 2])
    assert (result.settings.method, result.settings.metric) == (method, metric.lower())
    assert words in result.methods
    assert {*zip(result.labels, GROUPS, strict=True)} in ({(1, 1), (2, 2)}, {(2, 1), (1, 2)})
    assert not result.diagnosis.chaining

    support = wt.bootstrap_support(X, metric=metric, replicates=10)
    assert np.bincount(support.labels()).tolist() == [0, 6, 6]

    pytest.importorskip("sklearn")
    model = wt.AgglomerativeClustering(2, metric=metric, linkage=method).fit(X)
    np.testing.assert_allclose(model.distances_, expected[:, 2])
    assert model.predict(X + 0.1).tolist() == model.labels_.tolist()


def test_what_a_new_metric_does_not_claim_is_refused():
    with pytest.raises(wt.InputError, match=r"Euclidean geometry.*doubled; got 'cubic'"):
        wt.linkage(X, "ward", "cubic")
    with pytest.raises(wt.InputError, match="Euclidean geometry"):
        wt.linkage(X, "centroid", "doubled")
    with pytest.raises(wt.InputError, match=r"'cubic' has no significance test.*doubled"):
        wt.significance(X, metric="cubic")
    with pytest.raises(wt.InputError, match="row 0, column 0 is nan"):
        wt.cluster(np.where(np.eye(12, 40), np.nan, X), 2, metric="cubic")


def test_a_function_is_not_taken_for_the_metric_of_its_name():
    def diffused(first, second):
        return np.abs(first - second).sum()

    result = wt.cluster(X, 2, metric=diffused)
    assert result.settings.method == "average"
    assert "noise" not in result.methods
