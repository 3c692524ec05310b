from functools import partial

import numpy as np
import pytest
import sklearn.cluster
from samples import gaussian
from scipy.spatial.distance import cdist, cityblock
from sklearn.metrics import pairwise_distances

import widetree as wt

X = gaussian(60, 5)
D = cdist(X, X)


def assert_as_sklearn(data, **options):
    ours = wt.AgglomerativeClustering(**options).fit(data)
    theirs = sklearn.cluster.AgglomerativeClustering(compute_distances=True, **options).fit(data)
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_array_equal(ours.children_, theirs.children_)
    np.testing.assert_allclose(ours.distances_, theirs.distances_)
    assert ours.n_clusters_ == theirs.n_clusters_


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "ward"])
@pytest.mark.parametrize("metric", ["euclidean", "l2", "manhattan", "cosine", "chebyshev"])
def test_labels_are_numbered_as_in_sklearn(linkage, metric):
    metric = "euclidean" if linkage == "ward" else metric
    for count in (1, 2, 3, 7, 23, 60):
        assert_as_sklearn(X, n_clusters=count, linkage=linkage, metric=metric, memory=None)
    assert_as_sklearn(X, n_clusters=None, distance_threshold=1.3, linkage=linkage, metric=metric)


def test_single_linkage_over_many_tiles():
    assert_as_sklearn(gaussian(1500, 3), n_clusters=40, linkage="single")


@pytest.mark.parametrize("linkage", ["single", "average"])
@pytest.mark.parametrize(
    "metric",
    [pairwise_distances, partial(pairwise_distances, metric="l1"), lambda A: cdist(A, A, "cosine")],
)
def test_a_function_may_give_the_whole_matrix(linkage, metric):
    assert_as_sklearn(X, n_clusters=5, linkage=linkage, metric=metric)


@pytest.mark.parametrize("metric", [cityblock, partial(pairwise_distances, metric="l1")])
def test_either_kind_of_function_predicts_as_the_named_metric(metric):
    new = gaussian(30, 5, 1)
    given, named = (
        wt.AgglomerativeClustering(5, linkage="average", metric=each).fit(X).predict(new)
        for each in (metric, "l1")
    )
    np.testing.assert_array_equal(given, named)


@pytest.mark.parametrize("matrix", [np.triu(D), D + np.eye(60), D + np.tril(D), D - 1, -D])
def test_only_the_upper_triangle_is_read(matrix):
    assert_as_sklearn(matrix, n_clusters=4, linkage="complete", metric="precomputed")


@pytest.mark.parametrize(
    ("matrix", "message"),
    [(np.tril(D), "below the diagonal"), (np.corrcoef(X), "similarities"), (X, "square")],
)
def test_a_matrix_without_distances_above_its_diagonal_is_refused(matrix, message):
    with pytest.raises(wt.InputError, match=message):
        wt.AgglomerativeClustering(linkage="average", metric="precomputed").fit(matrix)


@pytest.mark.parametrize("threshold", [-1, np.nan, "1"])
def test_a_bad_threshold_is_refused_as_in_sklearn(threshold):
    for module in (wt, sklearn.cluster):
        with pytest.raises(ValueError, match="distance_threshold"):
            module.AgglomerativeClustering(None, distance_threshold=threshold).fit(X)


@pytest.mark.parametrize("threshold", [0, 2, np.nextafter(2, 3), 99])
def test_the_threshold_is_strict(threshold):
    line = [[0], [1], [3], [7]]
    assert_as_sklearn(line, n_clusters=None, linkage="single", distance_threshold=threshold)


def test_memory_caches_the_tree(tmp_path, monkeypatch):
    assert_as_sklearn(X, n_clusters=3, memory=str(tmp_path))
    monkeypatch.setattr("widetree.estimator.linkage", None)
    assert_as_sklearn(X, n_clusters=5, memory=str(tmp_path))
