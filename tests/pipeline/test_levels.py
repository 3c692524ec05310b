"""The number of clusters, and the nested levels around it."""

from itertools import pairwise, product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

import widetree as wt
from widetree.cli.main import main
from widetree.neighbours.graph import Graph
from widetree.validation.levels import RESOLUTION, choose_levels


def apart(sizes, features=100, spread=3, seed=0):
    rng, labels = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    means = spread * rng.normal(size=(len(sizes), features))
    return means[labels] + rng.normal(size=(len(labels), features)), labels


@pytest.fixture(scope="module")
def cells():
    return wt.cluster(wt.example())


def prunings(tree, node):
    yield [node]
    if node >= tree.n_samples:
        left, right = (prunings(tree, child) for child in tree.children[node - tree.n_samples])
        yield from (a + b for a, b in product(left, right))


@pytest.mark.parametrize("seed", range(8))
def test_no_pruning_has_a_greater_modularity(seed):
    rng = np.random.default_rng(seed)
    points = rng.random((12, 2))
    Z = hierarchy.linkage(points, "ward")
    Z[:, 2] = np.log(np.arange(1, 12))  # heights without a gap
    tree, weights = wt.Tree.from_linkage(Z), squareform(np.exp(-8 * pdist(points)))

    def modularity(clusters):
        shares = weights / weights.sum()
        return sum(shares[c][:, c].sum() - RESOLUTION * shares[c].sum() ** 2 for c in clusters)

    graph = Graph(*np.nonzero(weights), weights[weights > 0])
    levels = choose_levels(tree, tree.cut(12), graph, tested=False)
    labels = levels.labellings[levels.best]
    best = max(modularity(map(tree.members, nodes)) for nodes in prunings(tree, tree.root))
    assert modularity(labels == label for label in set(labels)) == pytest.approx(best)


def test_levels_are_nested_and_hold_only_supported_splits(cells):
    assert 2 <= len(cells.levels) <= 5
    assert any(np.array_equal(level, cells.labels) for level in cells.levels)
    for coarse, fine in pairwise([*cells.levels, cells.significance.labels]):
        assert len(set(zip(coarse, fine, strict=True))) == len(set(fine))
    assert_array_equal(wt.cluster(wt.example(), "finest").labels, cells.significance.labels)


def test_the_example_has_the_same_clusters_for_ten_seeds(cells):
    for seed in range(1, 10):
        assert_array_equal(wt.cluster(wt.example(), seed=seed).labels, cells.labels)


def test_the_least_size_applies_to_every_level():
    for level in wt.cluster(wt.example(), "finest", min_size=9).levels:
        assert np.bincount(level)[1:].min() >= 9


def test_levels_and_coordinates_are_written_and_read_back(cells, tmp_path):
    assert main(["cluster", "--example", "-k", "finest", "--out", str(tmp_path)]) == 0
    loaded = wt.load(tmp_path)
    assert loaded.settings.k == "finest"
    headings = (tmp_path / "clusters.csv").read_text("utf-8").splitlines()[0].split(",")
    assert sum(heading.startswith("level_") for heading in headings) == len(loaded.levels)
    assert_array_equal(loaded.levels[-1], cells.significance.labels)
    assert_allclose(hierarchy.linkage(loaded.coordinates, "ward"), cells.tree.to_linkage())


@pytest.mark.parametrize("sizes", [[5] * 60, [5] * 1000, [3] * 4, [200, 150, 6, 5], [496, 4]])
def test_a_clear_gap_wins_over_modularity(sizes):
    values, labels = apart(sizes, spread=3 if len(sizes) < 100 else 10)
    assert adjusted_rand_score(labels, wt.cluster(values).labels) == 1


def test_overlapping_subgroups_are_a_finer_level():
    rng, topic = np.random.default_rng(0), np.arange(1500) % 3
    subtopics = rng.normal(size=(3, 12, 200))[topic, rng.integers(12, size=(4, 1500))].mean(axis=0)
    values = rng.normal(size=(3, 200))[topic] + subtopics + rng.normal(size=(1500, 200))
    assert adjusted_rand_score(topic, wt.cluster(values).labels) > 0.95


@pytest.mark.parametrize("spread", [1.3, 3])
def test_supplied_distances_of_many_groups_keep_their_own_heights(spread):
    values, labels = apart([8] * 30, spread=spread)
    result = wt.cluster(squareform(pdist(values)), metric="precomputed")
    assert adjusted_rand_score(labels, result.labels) == 1
    assert_allclose(result.tree.heights, hierarchy.linkage(values, "average")[:, 2])
    assert result.coordinates is None


@pytest.mark.parametrize("metric", ["precomputed", "cityblock"])
def test_distances_that_would_chain_get_the_default_tree(metric):
    labels = np.repeat([0, 1], [30, 50])[:, None]
    values = 0.6 * labels + (1 + 2 * labels) * np.random.default_rng(0).normal(size=(80, 3000))
    given = squareform(pdist(values)) if metric == "precomputed" else values
    assert adjusted_rand_score(labels[:, 0], wt.cluster(given, 2, "average", metric).labels) < 0.1
    result = wt.cluster(given, 2, metric=metric)
    assert adjusted_rand_score(labels[:, 0], result.labels) == 1
    assert "diffused coordinates of" in result.built_by and result.settings.metric == metric


def test_series_of_fingerprints():
    rng, labels = np.random.default_rng(0), np.arange(400) % 50
    bits = (rng.random((50, 1024)) < 0.04)[labels] ^ (rng.random((400, 1024)) < 0.01)
    assert adjusted_rand_score(labels, wt.cluster(bits).labels) == 1


def test_lone_samples_are_unassigned_at_every_level():
    values, _ = apart([20, 20], 500, 1)
    lone = 10 * np.random.default_rng(1).normal(size=(4, 500))
    result = wt.cluster(np.vstack([values, lone]))
    assert np.bincount(result.labels).tolist() == [4, 20, 20]
    assert not any(level[40:].any() for level in result.levels)


def test_an_unknown_k_is_refused():
    with pytest.raises(wt.InputError, match="finest"):
        wt.cluster(apart([3, 3])[0], "best")
    with pytest.raises(wt.InputError, match="needs tests"):
        wt.cluster(apart([3, 3])[0], "finest", metric="cityblock")
