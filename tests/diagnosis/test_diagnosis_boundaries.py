"""The least and the most from which a diagnosis draws a conclusion."""

import numpy as np
import pytest
from samples import gaussian

import widetree as wt


@pytest.mark.parametrize(("size", "has_intervals"), [(3, False), (4, True)])
def test_intervals_need_four_samples_in_each_group(size, has_intervals):
    (pair,) = wt.diagnose(gaussian(size + 8, 200), ["a"] * size + ["b"] * 8).pairs
    assert (pair.mean_gap_interval is not None) == has_intervals


def test_the_sixty_largest_groups_are_compared_and_the_rest_are_named():
    groups = [f"g{at}" for at in range(60)] * 3 + ["small"] * 2
    found = wt.diagnose(gaussian(len(groups), 20), groups)
    assert (len(found.pairs), found.skipped_groups) == (60 * 59 // 2, ("small",))


@pytest.mark.parametrize(("spread_over_gap", "met"), [(0.065, True), (0.15, False)])
def test_the_limit_applies_if_lengths_vary_by_a_tenth_of_the_gap_at_most(spread_over_gap, met):
    groups, features = np.repeat([0, 1], 40), 800
    gap = np.sqrt(2 * features) / spread_over_gap  # a chi-squared variable has variance 2d
    X = gaussian(80, features) + np.sqrt(gap / features) * groups[:, None]
    (pair,) = wt.diagnose(X, groups).pairs
    assert pair.fluctuation == pytest.approx(spread_over_gap, rel=0.25)
    assert pair.assumptions_met is met


def test_a_group_of_five_has_its_own_outlier_beside_a_noisier_group():
    X = gaussian(25, 600) * np.repeat([2, 1, 3], [1, 4, 20])[:, None]
    found = wt.diagnose(X, ["quiet"] * 5 + ["noisy"] * 20)
    assert np.flatnonzero(found.outliers).tolist() == [0]


@pytest.mark.parametrize(("features", "flagged"), [(3, False), (8, True)])
def test_noise_levels_need_about_four_dimensions(features, flagged):
    X = gaussian(60, features) * np.repeat([1, 4], 30)[:, None]
    assert wt.diagnose(X).unequal_noise is flagged


def test_two_noisy_samples_among_four_make_a_chain():
    assert wt.diagnose(gaussian(4, 600) * [[1], [1], [3], [6]]).chaining


def test_noisy_samples_that_join_in_loose_pairs_make_a_chain():
    X = gaussian(36, 1000)
    X[30:] += 0.45 * np.repeat(gaussian(3, 1000, seed=1), 2, axis=0)
    X[30:] *= np.repeat([2, 2.1, 2.2], 2)[:, None]
    assert wt.diagnose(X).chaining


def test_tight_pairs_of_noisier_samples_are_clusters_and_no_chain():
    X = gaussian(36, 1000)
    X[30:] = 1.5 * X[30:] + np.repeat(gaussian(3, 1000, seed=1) * [[2], [3], [4]], 2, axis=0)
    assert not wt.diagnose(X).chaining


def test_a_chain_is_found_under_the_splits_of_several_real_groups():
    X = gaussian(80, 500) * np.repeat([1, 3], [56, 24])[:, None]
    X[:40] += 10 * np.repeat(gaussian(8, 500, seed=1), 5, axis=0)
    assert wt.diagnose(X).chaining


@pytest.mark.parametrize(("count", "words"), [(1, "the outlier "), (2, "the 2 outlying samples")])
def test_the_verdict_counts_the_outliers(count, words):
    X = gaussian(30, 600)
    X[:count] *= 2
    assert words in wt.diagnose(X).verdict


def test_heavy_tails_lower_the_chance_that_groups_separate():
    groups, noise = np.repeat([0, 1], 20), gaussian(40, 1000)
    scales = np.exp(0.15 * gaussian(40, 1, seed=1))
    even, heavy = (
        wt.diagnose(noise * scale + 0.7 * groups[:, None], groups).pairs[0].simulate(100)["single"]
        for scale in (1, scales)
    )
    assert even["A"] + even["A*"] > 0.9 and heavy["A"] + heavy["A*"] < 0.3
