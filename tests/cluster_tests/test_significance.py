import numpy as np
import pytest
from samples import CURES
from scipy import sparse

import widetree as wt
from widetree.engines.updates import METHODS
from widetree.metrics.registry import checked_metric


def groups(seed, sizes, d, gap, variances=1.0):
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    means = np.linalg.qr(rng.standard_normal((d, len(sizes))))[0].T * gap / np.sqrt(2)
    deviations = np.sqrt(np.broadcast_to(variances, len(sizes)))
    return rng.normal(means[labels], deviations[labels, None]), labels


def same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


NULLS = {
    "noise": lambda rng, n, d: rng.standard_normal((n, d)),
    "spike": lambda rng, n, d: rng.standard_normal((n, d)) + 2 * rng.standard_normal((n, 1)),
    "power law": lambda rng, n, d: rng.standard_normal((n, d)) / np.sqrt(1 + np.arange(d)),
    "per feature": lambda rng, n, d: rng.normal(rng.normal(8, 2, d), rng.gamma(2, 1, d), (n, d)),
    "per sample": lambda rng, n, d: rng.normal(0, rng.lognormal(0, 0.5, (n, 1)), (n, d)),
    "t": lambda rng, n, d: rng.standard_t(3, (n, d)),
    "log-normal": lambda rng, n, d: rng.lognormal(0, 1, (n, d)),
}


@pytest.mark.parametrize("name", NULLS)
def test_one_population_is_seldom_split(name):
    rng = np.random.default_rng(1)
    shapes = [(6, 300), (16, 20), (24, 300)] * 20
    tests = [wt.significance(NULLS[name](rng, *shape), seed=s) for s, shape in enumerate(shapes)]
    assert sum(test.n_clusters > 1 for test in tests) <= 7  # 1% of calibrated runs exceed this


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_p_values_are_uniform_for_a_gaussian(metric):
    rng = np.random.default_rng(2)
    sets = (NULLS["spike"](rng, 8, 30) + 0.5 for _ in range(150))
    p_values = [
        wt.significance(X, replicates=19, seed=seed, method="average", metric=metric).p_value
        for seed, X in enumerate(sets)
    ]
    assert np.mean(p_values) == pytest.approx(0.525, abs=0.07)


def test_twenty_and_twenty_twelve_apart_are_found():
    assert all(wt.significance(groups(s, (20, 20), 1000, 12)[0]).p_value <= 0.05 for s in range(8))


@pytest.mark.parametrize(
    ("sizes", "d", "gap", "variances"),
    [
        ((3, 3), 500, 50, (1, 2)),
        ((3, 3, 3), 500, 60, 1),
        ((4, 26), 500, 25, 1),
        ((5, 10, 20), 500, 40, (4, 1, 2)),
        ((6,) * 7, 100, 30, 1),
        ((15, 15, 15), 3, 20, 1),
    ],
)
def test_separate_groups_are_recovered(sizes, d, gap, variances):
    sets = [groups(seed, sizes, d, gap, variances) for seed in range(5)]
    assert sum(same_partition(wt.significance(X).labels, labels) for X, labels in sets) >= 4


@pytest.mark.parametrize(
    ("method", "metric"),
    [(method, "euclidean") for method in METHODS]
    + [("average", name) for name in ("sqeuclidean", "cosine", "correlation", "spearman")]
    + [("ward", name) for name in ("centred-correlation", *CURES)],
)
def test_every_linkage_and_metric(method, metric):
    exact = 0
    for seed in range(8):
        X, labels = groups(seed, (9, 11), 200, 40)
        test = wt.significance(X + 3, method=method, metric=metric)
        pairs = {pair for pair in zip(test.labels, labels, strict=True) if pair[0]}
        assert len(pairs) == test.n_clusters  # none is mixed
        exact += same_partition(test.labels, labels)
    assert exact >= 6  # one set in twenty is split further, by design
    assert checked_metric(metric).testable
    assert test.tree == wt.Tree.from_linkage(wt.linkage(X + 3, method, metric))


@pytest.mark.parametrize("metric", ["cityblock", "hamming", "precomputed"])
def test_other_metrics_are_refused_by_name(metric):
    assert not checked_metric(metric).testable
    with pytest.raises(wt.InputError, match=metric):
        wt.significance(np.eye(6), metric=metric)


@pytest.mark.parametrize("scale", [1e-150, 7.0, 1e150])
def test_shifts_and_scales_change_nothing(scale):
    X, _ = groups(4, (8, 10), 100, 7, (1, 2))
    plain = wt.significance(X, metric="euclidean")
    moved = wt.significance((X + 100 * np.arange(100)) * scale, metric="euclidean")
    assert moved.nodes == plain.nodes


def test_threads_change_nothing_and_seeds_do():
    X, _ = groups(5, (30, 30), 50, 2)
    one, three = (wt.significance(X, replicates=150, threads=threads) for threads in (1, 3))
    assert one.nodes == three.nodes
    assert len({wt.significance(X, replicates=150, seed=seed).p_value for seed in range(4)}) > 1


def test_levels_are_shared_by_size_and_resolved():
    X, _ = groups(6, (6, 6, 6, 30), 100, 40)
    test = wt.significance(X, alpha=0.01, replicates=20)
    assert test.n_clusters == 4
    assert test.nodes[0].node == test.tree.root
    for node in test.nodes:
        assert node.level == pytest.approx(0.01 * (node.size - 1) / 47)
        assert node.p_value >= 1 / (node.replicates + 1)
        assert node.significant == (node.p_value <= node.level)
    assert len(test.table().splitlines()) == len(test.nodes) + 1


def test_a_linkage_matrix_serves_as_the_tree():
    X, _ = groups(0, (10, 10), 200, 15)
    given = wt.significance(X, method="average", tree=wt.linkage(X, "average"))
    assert given.nodes == wt.significance(X, method="average").nodes


def test_a_clear_null_stops_early():
    test = wt.significance(np.random.default_rng(0).standard_normal((30, 40)))
    assert test.nodes[0].replicates < 100
    assert "no evidence of clusters" in repr(test)


@pytest.mark.parametrize("distance", [60, 1e12])
def test_outliers_hide_no_clusters_and_make_none(distance):
    X, labels = groups(7, (12, 12), 100, 20)
    X[:2] += distance * np.eye(100)[:2]
    test = wt.significance(X, method="average", metric="euclidean")
    assert same_partition(test.labels[2:], labels[2:])
    assert test.nodes[0].split != test.tree.root
    assert wt.significance(X[:12], method="average", metric="euclidean").n_clusters == 1


@pytest.mark.parametrize("method", ["ward", "average"])
def test_a_small_cluster_in_a_large_node_is_found(method):
    X, labels = groups(8, (8, 1500), 20, 25)
    test = wt.significance(X, method=method, metric="euclidean")
    assert same_partition(test.labels, labels)
    assert test.nodes[0].replicates == 0 < test.p_value


@pytest.mark.parametrize("name", ["noise", "spike", "t"])
def test_a_large_population_is_not_split(name):
    X = NULLS[name](np.random.default_rng(9), 700, 20)
    assert wt.significance(X, metric="euclidean").n_clusters == 1


def test_sparse_and_incomplete_data():
    X, labels = groups(10, (8, 8), 200, 30)
    assert wt.significance(sparse.csr_array(X)).nodes == wt.significance(X).nodes
    for metric in (None, "correlation"):
        exact = 0
        for seed in range(4):
            gapped = np.where(np.random.default_rng(seed).random(X.shape) < 0.1, np.nan, X)
            exact += same_partition(wt.significance(gapped, 0.01, metric=metric).labels, labels)
        assert exact >= 3


@pytest.mark.parametrize("count", [2, 3])
def test_too_few_samples_are_untestable(count):
    test = wt.significance(np.arange(count * 2.0).reshape(count, 2))
    assert (test.p_value, test.nodes, test.labels.tolist()) == (1, (), [1] * count)
    assert "at least 4 samples" in test.summary


@pytest.mark.filterwarnings("error")
def test_equal_rows():
    noise = np.random.default_rng(11).standard_normal((15, 200))
    for X in np.ones((9, 3)), np.ones((300, 3)), np.eye(7), noise[[0, 0, 0, 0, 1]]:
        assert wt.significance(X).p_value == 1
    assert wt.significance(np.vstack([noise, noise[:1]])).n_clusters == 1
    assert wt.significance(np.repeat(noise, 2, axis=0)).n_clusters == 1
    assert wt.significance(np.repeat(noise[:2], 6, axis=0)).n_clusters == 2
    assert wt.significance(np.repeat([[0.0], [2.0]], 100, axis=0)).n_clusters == 2


@pytest.mark.parametrize(
    "arguments",
    [
        {"alpha": 0},
        {"alpha": np.nan},
        {"replicates": 0},
        {"seed": -1},
        {"method": "wards"},
        {"tree": wt.Tree.from_linkage([[0, 1, 1, 2]])},
    ],
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(wt.InputError, match=next(iter(arguments))):
        wt.significance(np.eye(5), **arguments)


def test_sigclust_tests_the_given_split():
    X, labels = groups(12, (10, 14), 300, 14)
    test = wt.sigclust(X, np.array(["a", "b"])[labels], replicates=99)
    within = sum(X[labels == label].var(axis=0).sum() * np.sum(labels == label) for label in (0, 1))
    assert (test.p_value, test.sizes, test.replicates) == (0.01, (10, 14), 99)
    assert test.cluster_index == pytest.approx(within / (24 * X.var(axis=0).sum()))
    assert wt.sigclust(X, np.arange(24) % 2, replicates=99).p_value > 0.5


def test_sigclust_allows_for_a_split_found_in_the_data():
    rng = np.random.default_rng(13)
    sets = [NULLS["spike"](rng, 20, 50) for _ in range(60)]
    p_values = [wt.sigclust(X, X.sum(axis=1) > X.mean() * 50, 39).p_value for X in sets]
    assert np.sum(np.array(p_values) <= 0.05) <= 7


@pytest.mark.parametrize("labels", [[0, 1], [0, 0, 0, 0, 0], [0, 1, 2, 0, 1]])
def test_sigclust_needs_two_groups(labels):
    with pytest.raises(wt.InputError, match="groups"):
        wt.sigclust(np.eye(5), labels)
