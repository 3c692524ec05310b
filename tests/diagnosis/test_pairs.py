import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.signal import lfilter
from scipy.spatial.distance import pdist, squareform

import widetree as wt
from widetree.diagnosis.group_moments import estimate_moments

D = 200
NOISES = {
    "independent": lambda rng, n: rng.normal(size=(n, D)),
    "spiked": lambda rng, n: (
        0.8**0.5 * rng.normal(size=(n, D))
        + 0.2**0.5 * rng.normal(size=(n, 1)) * np.resize([1, -1], D)
    ),
    "autoregressive": lambda rng, n: (
        0.6 * lfilter([1], [1, -0.8], rng.normal(size=(n, D + 50)))[:, 50:]
    ),
}


def draw(rng, noise, mean, variance, sizes=(10, 15)):
    groups = np.repeat([0, 1], sizes)
    deviations = np.where(groups, variance**0.5, 1)[:, None]
    return NOISES[noise](rng, len(groups)) * deviations + mean * groups[:, None], groups


def test_estimates_equal_their_u_statistics():
    rng = np.random.default_rng(0)
    X, Y = rng.exponential(size=(6, 4)), 3 * rng.exponential(size=(5, 4))
    found = estimate_moments(
        squareform(pdist(np.vstack([X, Y]), "sqeuclidean")), np.array([0, 6, 11])
    )
    twos = list(itertools.product(itertools.permutations(X, 2), itertools.permutations(Y, 2)))
    fours = list(itertools.permutations(X, 4))
    np.testing.assert_allclose(found.traces, [np.cov(X.T).trace(), np.cov(Y.T).trace()])
    for estimate, terms in (
        (found.mean_gaps[0, 1], [(a - c) @ (b - d) for (a, b), (c, d) in twos]),
        (found.products[0, 1], [((a - b) @ (c - d)) ** 2 / 4 for (a, b), (c, d) in twos]),
        (found.products[0, 0], [((a - b) @ (c - d)) ** 2 / 4 for a, b, c, d in fours]),
    ):
        assert estimate == pytest.approx(np.mean(terms))


def test_the_variance_of_lengths_and_along_the_gap_are_unbiased():
    rng, found = np.random.default_rng(1), []
    for _ in range(1500):
        X = rng.uniform(-(3**0.5), 3**0.5, (16, 5)) + np.repeat([0, 1], 8)[:, None]
        moments = estimate_moments(squareform(pdist(X, "sqeuclidean")), np.array([0, 8, 16]))
        found.append([moments.length_variances[0], moments.along[0, 1]])
    np.testing.assert_allclose(np.mean(found, axis=0), [5 * 0.8, 5], rtol=0.08)


@pytest.mark.parametrize("noise", NOISES)
def test_intervals_cover_about_95_percent(noise):
    rng, covered = np.random.default_rng(2), []
    for mean in (0, 0.5) * 125:
        (pair,) = wt.diagnose(*draw(rng, noise, mean, 3)).pairs
        (low, high), (least, most) = pair.mean_gap_interval, pair.trace_gap_interval
        covered.append([low <= mean**2 * D <= high, least <= 2 * D <= most])
    np.testing.assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.04)


@pytest.mark.parametrize(("noise", "mean"), [("spiked", 0), ("spiked", 2), ("autoregressive", 0)])
def test_probabilities_match_simulation_on_correlated_data(noise, mean):
    rng = np.random.default_rng(3)
    sets = [draw(rng, noise, mean, 4) for _ in range(300)]
    small = [wt.diagnose(*each).pairs[0] for each in sets[:60]]
    # Fitting to many samples separates the model's error from that of its estimates.
    large = [wt.diagnose(*draw(rng, noise, mean, 4, (150, 150))).pairs[0] for _ in range(6)]
    large = [replace(pair, model=replace(pair.model, sizes=(10, 15))) for pair in large]
    methods = ("single", "average", "ward")
    seen = [[wt.behaviour(linkage(X, method), g) for X, g in sets] for method in methods]
    truth = np.array([[row.count(each) / len(row) for each in wt.Behaviour] for row in seen])
    for pairs, summary in ((small, np.mean), (large, np.max)):
        fits = [pair.simulate(1200 // len(pairs), seed) for seed, pair in enumerate(pairs)]
        predicted = np.mean([[list(fit[m].values()) for m in methods] for fit in fits], axis=0)
        assert summary(np.abs(predicted - truth).sum(axis=1) / 2) < 0.1


def test_the_papers_setting():
    rng, groups = np.random.default_rng(4), np.repeat(["noisy", "quiet"], [20, 10])
    X = np.vstack([rng.normal(1.5, 10**0.5, (20, 4000)), rng.normal(size=(10, 4000))])
    (pair,) = wt.diagnose(X, groups).pairs
    assert pair.groups == ("quiet", "noisy") and pair.sizes == (10, 20) and pair.assumptions_met
    assert (pair.mean_gap, pair.trace_gap) == pytest.approx((9000, 36000), rel=0.03)
    assert pair.effective_dimension == pytest.approx(4000, rel=0.25)
    assert (pair.predicted["average"], pair.predicted["ward"]) == ("B", "A*")
    assert min(pair.probability["average"], pair.probability["ward"]) > 0.95
    assert (pair.observed["average"], pair.observed["ward"]) == ("B", "A*")
    assert pair.observed == {m: wt.behaviour(linkage(X, m), groups) for m in pair.observed}
    assert pair.simulate(300, threads=1) == pair.simulate(300, threads=2)


def test_a_large_eigenvalue_breaks_the_assumptions():
    (pair,) = wt.diagnose(*draw(np.random.default_rng(5), "spiked", 1, 2)).pairs
    assert pair.assumptions_met is False and pair.effective_dimension < 60


def test_small_and_unknown_groups():
    labels = ["a"] * 6 + ["b"] * 5 + ["c"] * 2 + ["d", "", None, float("nan")]
    X = np.random.default_rng(6).normal(size=(len(labels), 50))
    found = wt.diagnose(X, labels)
    pairs = {"".join(sorted(pair.groups)): pair for pair in found.pairs}
    assert list(pairs) == ["ab", "ac", "bc"] and found.skipped_groups == ("d",)
    assert pairs["ab"].mean_gap == pytest.approx(wt.diagnose(X[:11], labels[:11]).pairs[0].mean_gap)
    assert pairs["ac"].mean_gap_interval is None and pairs["ac"].probabilities == {}
    assert wt.diagnose(X, ["a"] * len(X)).pairs == ()
    named = wt.Dataset(X[:11], annotations={"batch": labels[:11]})
    assert wt.diagnose(named, "batch").pairs[0].groups == pairs["ab"].groups
