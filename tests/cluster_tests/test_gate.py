"""What the tests let through to the clusters, and how little they spend on it."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import widetree as wt
from widetree.cluster_tests.binary_null import _trade

JACCARD = {"method": "average", "metric": "jaccard"}


def groups(rng, count, size, features, spread):
    labels = np.repeat(np.arange(count), size)
    return rng.normal(rng.normal(0, spread, (count, features))[labels]), labels


def fingerprints(rng, count, size):
    labels = np.repeat(np.arange(count), size)
    kept, stray = rng.random((2, len(labels), 1024))
    return ((rng.random((count, 1024)) < 0.05)[labels] & (kept < 0.8)) | (stray < 0.01), labels


def test_a_tiny_alpha_needs_few_draws():
    X, labels = groups(np.random.default_rng(0), 3, 20, 200, 0.5)
    test = wt.significance(X, alpha=1e-5)
    assert adjusted_rand_score(labels, test.labels) == 1
    assert max(node.replicates for node in test.nodes) < 500
    assert min(node.p_value for node in test.nodes) > 0


def test_explicit_replicates_are_all_drawn():
    X, _ = groups(np.random.default_rng(0), 2, 10, 200, 1)
    root = wt.significance(X, replicates=199).nodes[0]
    assert (root.replicates, root.p_value) == (199, 1 / 200)


def test_early_verdicts_agree_with_long_runs():
    rng, decided = np.random.default_rng(1), 0
    for spread in np.linspace(0.05, 0.5, 16):
        X, _ = groups(rng, 2, 10, 100, spread)
        quick = wt.significance(X, method="ward").nodes[0]
        long = wt.significance(X, replicates=999, method="ward").nodes[0]
        if not quick.borderline:
            decided += 1
            assert quick.significant == long.significant
    assert decided >= 12


@pytest.mark.parametrize("method", [None, "ward"])
def test_many_tiny_groups_are_all_found(method):
    X, labels = groups(np.random.default_rng(2), 300, 5, 100, 10)
    test = wt.significance(X, method=method)
    assert adjusted_rand_score(labels, test.labels) > 0.999
    assert all(node.replicates == 0 for node in test.nodes if node.size > 5)


@pytest.mark.parametrize("levels", [2, 4])
def test_ties_on_a_lattice_are_not_many_groups(levels):
    rng = np.random.default_rng(3)
    X = rng.binomial(levels - 1, 0.3, (300, 12 // levels)).astype(float)
    assert wt.significance(X, method="ward").n_clusters < 8


@pytest.mark.parametrize(("count", "size"), [(500, 4), (700, 3)])
def test_no_subsample_hides_a_small_group(count, size):
    rng = np.random.default_rng(4)
    X = rng.normal(size=(count, 200))
    X[:size] += 3
    for order in (np.arange(count), rng.permutation(count)):
        assert adjusted_rand_score(order < size, wt.significance(X[order]).labels) == 1


@pytest.mark.parametrize("scale", [3, 8])
def test_a_few_noisy_samples_in_a_large_node_are_no_group(scale):
    X = np.random.default_rng(5).normal(size=(300, 100))
    X[:5] *= scale
    assert wt.significance(X, method="ward").n_clusters == 1


def test_the_order_of_rows_and_the_seed_change_nothing():
    rng = np.random.default_rng(6)
    X, _ = groups(rng, 3, 60, 100, 0.22)
    first = wt.significance(X, method="ward")
    for seed in range(1, 4):
        order = rng.permutation(len(X))
        again = wt.significance(X[order], seed=seed, method="ward")
        assert adjusted_rand_score(first.labels[order], again.labels) == 1
        assert sorted(node.p_value for node in again.nodes) == pytest.approx(
            sorted(node.p_value for node in first.nodes)
        )


def test_a_borderline_split_is_said_to_be():
    X, _ = groups(np.random.default_rng(7), 2, 8, 100, 2)
    test = wt.significance(X, replicates=39, method="ward")
    assert (test.p_value, test.nodes[0].borderline) == (0.025, True)
    assert "borderline" in test.summary
    assert "borderline" in test.table()
    assert not wt.significance(X, method="ward").nodes[0].borderline


def test_fragments_of_a_noisy_group_are_one_cluster():
    found = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = np.vstack([rng.normal(0, 1, (10, 3000)), rng.normal(0.9, 3, (20, 3000))])
        found.append(wt.significance(X, method="ward").n_clusters)
    # Ward's tree can chain so completely that it holds no split to find.
    assert found.count(2) >= 6
    assert max(found) <= 3


@pytest.mark.parametrize("features", [20, 500])
def test_two_noise_levels_with_one_mean_are_one_cluster(features):
    rng = np.random.default_rng(8)
    scales = np.repeat([1, 8], 20)[:, None]
    sets = (rng.normal(0, scales, (40, features)) for _ in range(6))
    assert [wt.significance(X).n_clusters for X in sets] == [1] * 6


def test_copies_count_once_and_lone_samples_not_at_all(tmp_path):
    rng = np.random.default_rng(9)
    X, labels = groups(rng, 2, 20, 500, 1)
    near_copy = X[3] + rng.normal(0, 0.01, 500)
    X = np.vstack([X, near_copy, X[[25, 25]], rng.normal(0, 10, (4, 500))])
    result = wt.cluster(X)
    test = result.significance
    assert adjusted_rand_score([*labels, 0, 1, 1], test.labels[:43]) == 1
    assert not test.labels[43:].any()
    assert (test.duplicates, test.lone) == (((3, 40), (25, 41, 42)), (43, 44, 45, 46))
    assert "near-duplicates" in test.summary
    assert "4 lone outliers" in test.summary
    result.save(tmp_path)
    loaded = wt.load(tmp_path).significance
    assert (loaded.duplicates, loaded.lone, loaded.nodes) == (
        test.duplicates,
        test.lone,
        test.nodes,
    )


def test_triplicated_noise_is_one_cluster():
    X = np.repeat(np.random.default_rng(10).normal(size=(20, 500)), 3, axis=0)
    test = wt.significance(X)
    assert (test.n_clusters, len(test.duplicates)) == (1, 20)


def test_a_gradient_is_named_and_not_split():
    X = np.linspace(0, 2, 100)[:, None] + np.random.default_rng(0).normal(size=(100, 1000))
    test = wt.significance(X, method="ward")
    assert test.p_value <= 0.05
    assert (test.n_clusters, test.nodes[0].gradient, test.nodes[0].significant) == (1, True, False)
    assert "a gradient" in test.summary


def test_a_detection_limit_makes_no_clusters():
    rng, split = np.random.default_rng(11), 0
    for _ in range(6):
        X = rng.normal(25, 2, 1000) + rng.normal(0, 0.5, (60, 1000))
        X[23.5 + rng.normal(0, 0.7, (60, 1)) > X] = np.nan
        split += wt.significance(X).n_clusters > 1
    assert split <= 1


@pytest.mark.parametrize("recipe", [JACCARD, {"method": "ward"}])
@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.random((200, 10)) < 0.3,
        lambda rng: rng.random((200, 12)) < 0.04,
        lambda rng: rng.random((60, 1024)) < 0.03,
        lambda rng: rng.random((60, 1024)) < rng.uniform(0.01, 0.2, (60, 1)),
    ],
)
def test_random_bits_are_one_cluster(draw, recipe):
    rng = np.random.default_rng(12)
    assert sum(wt.significance(draw(rng), **recipe).n_clusters > 1 for _ in range(6)) <= 1


@pytest.mark.parametrize(("count", "size"), [(3, 15), (50, 8)])
def test_series_of_fingerprints_are_found(count, size):
    X, labels = fingerprints(np.random.default_rng(13), count, size)
    assert adjusted_rand_score(labels, wt.significance(X, **JACCARD).labels) == 1


def test_trades_reach_every_table_with_the_same_totals_equally():
    rng = np.random.default_rng(14)
    stack = np.repeat(np.eye(4, dtype=bool)[None], 4800, axis=0)
    _trade(stack, rng.random((4800, 12, 4)).argsort(), rng, np.empty(4, np.int64))
    assert (stack.sum(axis=1) == 1).all()
    assert (stack.sum(axis=2) == 1).all()
    counts = np.unique(stack.reshape(4800, -1), axis=0, return_counts=True)[1]
    np.testing.assert_allclose(counts, np.full(24, 200), atol=55)


@pytest.mark.filterwarnings("error")
def test_values_at_the_edge_of_floating_point_range():
    X, _ = groups(np.random.default_rng(15), 2, 10, 300, 1)
    with pytest.raises(wt.InputError, match="rescale the data"):
        wt.significance(X * 2e307)


def test_sparse_noise_is_one_cluster():
    sets = (sparse.random(300, 300, 0.03, random_state=seed) for seed in range(8))
    assert sum(wt.cluster(values).n_clusters > 1 for values in sets) <= 1
