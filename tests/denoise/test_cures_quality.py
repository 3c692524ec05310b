"""The cures recover simulated groups."""

import numpy as np
import pytest
from samples import CURES
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score

import widetree as wt
from widetree._runtime.workers import Workers
from widetree.distances.gram import squared_from_gram
from widetree.engines.defaults import DEFAULT_METHOD, DEFAULT_METRIC
from widetree.theory.simulation.wishart import wishart_stack

both_forms = pytest.mark.parametrize("metric", [DEFAULT_METRIC, "graded", "deflated"])


def simulate(sizes, means, dimension, variances=1, replicates=60):
    """Return squared distances within Gaussian mixtures, and the groups."""
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    means = np.asarray(means, float)[groups]
    deviations = np.sqrt(np.broadcast_to(variances, len(sizes)))[groups, None]
    leading = means + deviations * rng.standard_normal((replicates, *means.shape))
    rest = wishart_stack(rng, replicates, len(groups), dimension - means.shape[1])
    return squared_from_gram(leading @ leading.mT + deviations * rest * deviations.T), groups


def apart(count, gap):
    return np.eye(count) * gap / np.sqrt(2)


def in_line(count, gap):
    return np.arange(count)[:, None] * gap


def agreement(matrix, groups):
    return adjusted_rand_score(groups, hierarchy.fcluster(matrix, groups.max() + 1, "maxclust"))


def agreements(stack, groups, metric=None, method=DEFAULT_METHOD):
    distances = np.sqrt(CURES[metric](stack.copy(), Workers(1)) if metric else stack)
    trees = (hierarchy.linkage(squareform(square, checks=False), method) for square in distances)
    return np.array([agreement(tree, groups) for tree in trees])


EQUAL_NOISE = {
    "balanced": ([15] * 3, apart(3, 11), 1000),
    "unbalanced": ([50, 10, 4], apart(3, 12), 1000),
    "line": ([8] * 6, in_line(6, 14), 1000),
    "pairs": ([2] * 8, apart(8, 15), 1000),
    "triples in line": ([3] * 5, in_line(5, 15), 1000),
    "two pairs": ([2, 2], apart(2, 14), 1000),
    "tiny beside large": ([30, 3, 2, 3], apart(4, 10), 100),
    "lone sample": ([15, 15, 1], [[0, 0], [20, 0], [0, 40]], 1000),
    "three lone samples": ([20, 1, 1, 1], np.diag([0, 60, 60, 60]), 1000),
    "low dimension": ([60, 10, 5], [[0, 0], [6, 0], [0, 7]], 3),
}


@both_forms
@pytest.mark.parametrize("name", EQUAL_NOISE)
def test_no_worse_than_ward_on_equal_noise(metric, name):
    data = simulate(*EQUAL_NOISE[name])
    assert agreements(*data, metric).mean() > agreements(*data).mean() - 0.05


@both_forms
def test_no_worse_than_ward_on_iris(metric):
    values, classes = load_iris(return_X_y=True)
    plain = agreement(hierarchy.linkage(values, "ward"), classes)
    assert agreement(wt.linkage(values, "ward", metric), classes) > plain - 0.05


@both_forms
def test_duplicates_do_not_form_clusters_of_their_own(metric):
    stack, groups = simulate([15] * 3, apart(3, 20), 1000)
    rows = [*range(45), 0, 1, 16, 17, 31]
    assert agreements(stack[:, rows][:, :, rows], groups[rows], metric).mean() > 0.99


@both_forms
def test_behaviour_b_is_cured_at_a_shift_of_four_tenths(metric):
    data = simulate([10, 20], in_line(2, 40), 10_000, [1, 10], replicates=300)
    assert (agreements(*data) == 1).mean() == 0
    assert (agreements(*data, metric) == 1).mean() >= 0.95


@pytest.mark.parametrize("method", ["single", "complete", "average", "weighted"])
def test_deflation_cures_other_linkages(method):
    data = simulate([10, 20], in_line(2, 100), 10_000, [1, 10])
    assert (agreements(*data, None, method) == 1).mean() == 0
    assert (agreements(*data, "deflated", method) == 1).mean() >= 0.95


@pytest.mark.parametrize(("metric", "gap"), [(DEFAULT_METRIC, 40), ("deflated", 70)])
@pytest.mark.parametrize("layout", [apart, in_line])
@pytest.mark.parametrize("count", [3, 4, 5, 6])
def test_several_groups_with_unequal_noise(metric, gap, layout, count):
    data = simulate([10] * count, layout(count, gap), 10_000, np.geomspace(1, 10, count))
    assert (agreements(*data, metric) == 1).mean() >= 0.95


@pytest.mark.parametrize("shift", [np.full(10_000, 0.45), 45 * np.eye(1, 10_000)[0]])
def test_direction_and_offset_do_not_matter(shift):
    groups = np.repeat([0, 1], [10, 20])
    noise = np.random.default_rng(0).standard_normal((30, 10_000))
    values = 1e6 + groups[:, None] * shift + np.sqrt(1 + 9 * groups[:, None]) * noise
    assert agreement(wt.linkage(values, DEFAULT_METHOD, DEFAULT_METRIC), groups) == 1


def test_deflation_cures_behaviour_b_among_many_samples():
    groups = np.repeat([0, 1, 2], [10, 500, 500])
    noise = np.random.default_rng(0).standard_normal((len(groups), 500))
    values = 40 * np.eye(3, 500)[groups] + np.sqrt([[1], [4], [10]])[groups] * noise
    assert agreement(wt.linkage(values, "average"), groups) < 0.1
    for method in ("ward", "average"):
        assert agreement(wt.linkage(values, method, "deflated"), groups) > 0.98


@pytest.mark.parametrize("sizes", [[400] * 3, [200] * 6, [40, 60, 100, 200, 300, 500]])
def test_several_large_groups_with_unequal_noise(sizes):
    count = len(sizes)
    data = simulate(sizes, apart(count, 40), 10_000, np.linspace(1, 10, count), replicates=2)
    assert agreements(*data, "deflated").max() < 0.99
    assert agreements(*data, "graded").min() > 0.998
    assert agreements(data[0][:1], data[1], DEFAULT_METRIC) > 0.998


@pytest.mark.parametrize("noisy", [980, 981])
def test_a_few_quiet_samples_are_found_at_any_size(noisy):
    groups = np.repeat([0, 1], [20, noisy])[:, None]
    noise = np.random.default_rng(0).standard_normal((len(groups), 10_000), np.float32)
    tree = wt.linkage(0.4 * groups + np.sqrt(1 + 9 * groups) * noise, "ward", DEFAULT_METRIC)
    assert agreement(tree, groups[:, 0]) > 0.95


@pytest.mark.parametrize("odd", [0.02, 0.5, 1])
def test_levels_that_neighbours_do_not_share_are_no_feature(odd):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(600, 2000)) * np.where(
        rng.random((600, 1)) < odd, rng.uniform(1.2, 3, (600, 1)), 1
    )
    values += 15 * np.eye(3, 2000)[np.arange(600) % 3]
    assert (wt.linkage(values, "ward", "graded") == wt.linkage(values, "ward", "deflated")).all()


def test_noise_levels_that_cut_across_the_groups_do_not_split_them():
    data = simulate([8] * 4, in_line(4, 70) * [[0], [0], [1 / 2], [1 / 3]], 10_000, [1, 10, 1, 10])
    assert (agreements(data[0], data[1] // 2, DEFAULT_METRIC) == 1).mean() >= 0.95


def test_only_madd_separates_groups_by_variance_alone():
    data = simulate([10, 20], in_line(2, 0), 10_000, [1, 2])
    assert (agreements(*data, "madd", "average") == 1).all()
    assert agreements(*data, DEFAULT_METRIC).mean() < 0.2


@pytest.mark.parametrize(("count", "gap", "features"), [(8, 40, 500), (12, 90, 3000)])
def test_close_noise_levels_do_not_blur_plain_groups(count, gap, features):
    data = simulate([10] * count, apart(count, gap), features, np.linspace(1, 4, count), 20)
    assert (agreements(*data, DEFAULT_METRIC) == 1).all()
