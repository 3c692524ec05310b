import numpy as np
import pytest
import scipy.sparse
from replay import assert_same_tree, replay
from samples import METHODS, TIE_FREE, TIED, chaining, gaussian, grid
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata

import widetree as wt
from widetree.engines.batches import link_stack

pytestmark = pytest.mark.usefixtures("either_path")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("make", TIE_FREE)
@pytest.mark.parametrize("shape", [(2, 1), (3, 40), (90, 3), (300, 40), (40, 5000)])
def test_gives_scipys_matrix(method, make, shape):
    X = make(*shape)
    assert_same_tree(wt.linkage(X, method), hierarchy.linkage(X, method))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("make", [gaussian, chaining])
def test_gives_scipys_matrix_across_tiles_and_compactions(method, make):
    X = make(2300, 60)
    assert_same_tree(wt.linkage(X, method), hierarchy.linkage(X, method))


@pytest.mark.parametrize("method", METHODS)
def test_condensed_square_and_stacked_distances(method):
    condensed = pdist(gaussian(300, 5))
    expected = hierarchy.linkage(condensed, method)
    assert_same_tree(wt.linkage(condensed, method), expected)
    assert_same_tree(wt.linkage(squareform(condensed), method, "precomputed"), expected)
    for Z in link_stack(np.stack([squareform(condensed) ** 2] * 2), method, squared=True):
        assert_same_tree(Z, expected)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("make", TIED)
@pytest.mark.parametrize("features", [2, 20])
def test_every_merge_of_tied_data_is_a_closest_pair(method, make, features):
    X = make(48, features)
    Z = wt.linkage(X, method)
    replay(Z, squareform(pdist(X)), method)
    assert (Z[:, 2] == 0).sum() >= len(X) - len(np.unique(X, axis=0))


@pytest.mark.parametrize("method", ["complete", "weighted", "ward", "median"])
@pytest.mark.parametrize("features", [2, 3, 20])
def test_ties_go_to_the_clusters_with_the_first_samples(method, features):
    X = grid(40, features)
    metric = "sqeuclidean" if method == "weighted" else "euclidean"
    replay(wt.linkage(X, method, metric), squareform(pdist(X, metric)), method, tie_rule=True)


@pytest.mark.parametrize("features", [3, 20])
def test_single_linkage_ties_go_to_the_first_pair_of_samples(features):
    X = grid(700, features)
    first, second = np.triu_indices(len(X), 1)
    node, expected = np.arange(len(X)), []
    for pair in np.argsort(pdist(X), kind="stable"):
        if (a := node[first[pair]]) != (b := node[second[pair]]):
            node[(node == a) | (node == b)] = len(X) + len(expected)
            expected.append(sorted((a, b)))
    np.testing.assert_array_equal(wt.linkage(X)[:, :2], expected)


@pytest.mark.parametrize("method", ["single", "average", "ward", "centroid"])
@pytest.mark.parametrize("shape", [(2100, 20), (60, 70_000)])
def test_the_thread_count_changes_no_bit(method, shape):
    X = grid(*shape) / 10
    one, three = (wt.linkage(X, method, threads=threads) for threads in (1, 3))
    np.testing.assert_array_equal(one, three)


@pytest.mark.parametrize(
    "metric",
    [
        "sqeuclidean",
        "cosine",
        "correlation",
        "cityblock",
        "chebyshev",
        "canberra",
        "braycurtis",
        "minkowski",
        "seuclidean",
        "mahalanobis",
        "jensenshannon",
        "Euclidean",
    ],
)
def test_metrics(metric):
    X = np.abs(gaussian(300, 23)) + 0.1
    assert_same_tree(wt.linkage(X, "average", metric), hierarchy.linkage(X, "average", metric))


@pytest.mark.parametrize("metric", ["cosine", "correlation", "cityblock", "chebyshev"])
def test_metrics_over_many_feature_blocks(metric):
    X = gaussian(30, 80_000) + 5
    assert_same_tree(wt.linkage(X, "average", metric), hierarchy.linkage(X, "average", metric))


def test_metrics_that_scipy_lacks():
    X = np.round(np.exp(2 + gaussian(60, 300)))

    def tanimoto(a, b):
        return 1 - np.minimum(a, b).sum() / np.maximum(a, b).sum()

    for metric, condensed in {
        "spearman": pdist(rankdata(X, axis=1), "correlation"),
        "centred-correlation": pdist(X - X.mean(axis=0), "correlation"),
        "tanimoto": pdist(X, tanimoto),
        tanimoto: pdist(X, tanimoto),
    }.items():
        assert_same_tree(wt.linkage(X, "average", metric), hierarchy.linkage(condensed, "average"))


@pytest.mark.parametrize("metric", ["jaccard", "hamming", "tanimoto", "dice"])
@pytest.mark.parametrize("dtype", [bool, np.uint8, float])
@pytest.mark.parametrize("features", [7, 321])
def test_bits(metric, dtype, features):
    X = gaussian(40, features) > 0.5
    X[:2] = metric == "dice"
    square = squareform(pdist(X, "jaccard" if metric == "tanimoto" else metric))
    if np.isfinite(square).all():
        replay(wt.linkage(X.astype(dtype), "average", metric), square, "average")
    else:
        with pytest.raises(ValueError, match=r"dice distance between row \d+ and row \d+ is nan"):
            wt.linkage(X.astype(dtype), "average", metric)


def test_hamming_on_categories():
    X = grid(40, 30)
    replay(wt.linkage(X, "complete", "hamming"), squareform(pdist(X, "hamming")), "complete")


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_ward_on_angles_is_ward_on_unit_rows(metric):
    X = gaussian(50, 30) + 1
    rows = X - X.mean(axis=1, keepdims=True) * (metric == "correlation")
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    assert_same_tree(wt.linkage(X, "ward", metric), hierarchy.linkage(rows, "ward"))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "spearman", "cityblock"])
@pytest.mark.parametrize("features", [9, 100, 3001])
def test_duplicates_merge_at_zero(metric, features):
    X = np.tile(gaussian(150, features) + 7, (2, 1))
    assert (wt.linkage(X, "average", metric)[:150, 2] == 0).all()


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1].copy()[::-1],
    "float32": lambda X: X.astype(np.float32),
    "int32": lambda X: X.astype(np.int32),
    "uint16": lambda X: X.astype(np.uint16),
    "big-endian": lambda X: X.astype(">f8"),
    "longdouble": lambda X: X.astype(np.longdouble),
    "objects": lambda X: X.astype(object),
    "lists": np.ndarray.tolist,
    "sparse": scipy.sparse.csc_matrix,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("metric", ["euclidean", "correlation", "cityblock"])
def test_any_type_and_layout(layout, metric):
    X = np.random.default_rng(0).integers(0, 60_000, (30, 400)).astype(float)
    expected = hierarchy.linkage(X, "average", metric)
    assert_same_tree(wt.linkage(LAYOUTS[layout](X), "average", metric), expected)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int32, ">f8"])
def test_condensed_types(dtype):
    condensed = np.random.default_rng(0).permutation(435).astype(dtype)
    assert_same_tree(wt.linkage(condensed, "ward"), hierarchy.linkage(condensed, "ward"))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(3))
def test_permuting_shifting_and_scaling_keep_the_clusters(method, seed):
    rng = np.random.default_rng(seed)
    X = gaussian(rng.integers(5, 80), rng.integers(1, 200), seed)
    order, scale = rng.permutation(len(X)), 10.0 ** rng.integers(-250, 250)
    moved = (X[order] + rng.normal(size=X.shape[1])) * scale
    before, after = (
        squareform(wt.Tree.from_linkage(wt.linkage(data, method)).cophenetic())
        for data in (X, moved)
    )
    np.testing.assert_allclose(after / scale, before[np.ix_(order, order)], rtol=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "correlation", "cityblock", "precomputed"])
def test_the_input_is_left_alone(metric):
    X = gaussian(30, 50)
    X = squareform(pdist(X)) if metric == "precomputed" else X
    copy = X.copy()
    wt.linkage(X, "average", metric, optimal_ordering=True)
    np.testing.assert_array_equal(X, copy)


@pytest.mark.parametrize("method", METHODS)
def test_stacks_break_ties_as_linkage_does(method):
    squares = np.stack([squareform(pdist(grid(60, 3), "sqeuclidean"))] * 2)
    Z = link_stack(squares, method, squared=True)[1]
    replay(Z, squareform(pdist(grid(60, 3))), method)
    np.testing.assert_array_equal(Z, wt.linkage(grid(60, 3), method, weights=np.ones(60)))


def test_the_verifier_rejects_wrong_trees():
    X = gaussian(12, 3)
    with pytest.raises(AssertionError):
        replay(hierarchy.linkage(X, "weighted"), squareform(pdist(X)), "average")
