import numpy as np
import pytest
from scipy import stats
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

import widetree as wt
from widetree import Mixture
from widetree.engines.updates import METHODS
from widetree.theory.behaviours import classify_stack
from widetree.theory.papers.published_tables import reproduce_tables
from widetree.theory.simulation.mixture_samplers import DataSampler, sampler_for
from widetree.theory.simulation.probabilities import simulate_grid
from widetree.theory.simulation.samplers import GramSampler
from widetree.theory.simulation.wishart import wishart_stack


def test_every_published_row_is_reproduced():
    tables = reproduce_tables(seed=0)
    assert len(tables.rows) == 97
    assert tables.p_value > 0.001
    for row in tables.rows:
        for label in wt.Behaviour:
            ours, theirs = row.simulated.counts[label], row.published.counts[label]
            split = stats.hypergeom(2000, ours + theirs, 1000)
            assert 2 * min(split.cdf(theirs), split.sf(theirs - 1)) > 0.05 / (97 * 5), (row, label)


@pytest.mark.parametrize("dimension", [1, 2, 2.5, 4.5, 5, 7.3, 1e12])
def test_wishart_moments(dimension):
    draws = wishart_stack(np.random.default_rng(0), 40_000, 5, dimension)
    errors = (draws - dimension * np.eye(5)) / np.sqrt(dimension * (1 + np.eye(5)))
    np.testing.assert_allclose(errors.mean(axis=0), 0, atol=0.025)
    np.testing.assert_allclose(errors.var(axis=0), 1, atol=0.08)


@pytest.mark.parametrize("dimension", [1, 3, 7, 8, 9, 40])
def test_behaviours_match_drawing_the_data_and_calling_scipy(dimension):
    rng, groups = np.random.default_rng(dimension), np.repeat([0, 1], (3, 5))
    mean = rng.normal(size=dimension) * 1.7
    data = rng.normal(size=(700, 8, dimension)) * np.sqrt([0.7, 2.9])[groups, None]
    distances = [pdist(X) for X in data + np.outer(groups, mean)]
    model = Mixture.isotropic((3, 5), dimension, (0, mean), (0.7, 2.9))
    for method in METHODS:
        direct = classify_stack(np.array([linkage(y, method) for y in distances]), groups)
        ours = list(wt.simulate(model, method, 4000).counts.values())
        counts = np.array([np.bincount(direct, minlength=5), ours])
        assert stats.chi2_contingency(counts[:, counts.any(axis=0)]).pvalue > 1e-4, method


def summaries(squared):
    """Entries and functions of many entries, so that dependence between them shows."""
    upper = squared[:, *np.triu_indices(squared.shape[1], 1)]
    return [*upper.T[[0, 2, 6, -1]], upper.min(1), upper.max(1), upper[:, 2] - upper[:, 3]]


def assert_same_law(sampler, data):
    direct = np.square(data[:, :, None] - data[:, None]).sum(axis=3)
    ours = sampler.squared_distances(np.random.default_rng(1), 3000)
    assert np.array_equal(ours, ours.mT)
    for first, second in zip(summaries(ours), summaries(direct), strict=True):
        assert stats.ks_2samp(first, second, method="asymp").pvalue > 1e-4


@pytest.mark.parametrize("dimension", [2, 3, 4, 8, 12, 30])
@pytest.mark.parametrize("degrees", [None, 5])
def test_spiked_samplers_have_the_law_of_the_data(dimension, degrees):
    rng, groups = np.random.default_rng(0), np.repeat([0, 1, 2], (3, 2, 3))
    means, variances = rng.normal(size=(3, dimension)), np.outer([1, 2, 0.5], np.ones(dimension))
    variances[0, :2], variances[2, 0] = (9, 4), 6
    noise = rng.normal(size=(3000, 8, dimension)) * np.sqrt(variances)[groups]
    if degrees:
        noise *= np.sqrt((degrees - 2) / rng.chisquare(degrees, (3000, 8, 1)))
    law = {"distribution": "t", "degrees_of_freedom": degrees} if degrees else {}
    model = Mixture.spiked((3, 2, 3), dimension, means, (1, 2, 0.5), spikes=([9, 4], [], 6), **law)
    assert isinstance(sampler_for(model), GramSampler)
    assert_same_law(sampler_for(model), noise + means[groups])
    assert_same_law(DataSampler(model), noise + means[groups])


def test_groups_with_their_own_eigendirections():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1], 3)
    means, loadings = rng.normal(size=(2, 4)), rng.normal(size=(2, 2, 4))
    explicit = np.einsum("bir,irq->biq", rng.normal(size=(3000, 6, 2)), loadings[groups])
    rest = rng.normal(size=(3000, 6, 9)) * np.sqrt([1, 3])[groups, None]
    sampler = GramSampler((3, 3), means, loadings, np.array([1.0, 3]), 9)
    assert_same_law(sampler, np.concatenate([explicit + means[groups], rest], axis=2))


def test_a_trillion_features_keep_the_noise_that_decides_a_boundary():
    model = Mixture.isotropic((10, 20), 10**12, (0, 3), (1, 10))
    assert wt.simulate(model, "single", 3000).probabilities["AB"] == pytest.approx(0.15, abs=0.03)


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (0, 1e-45), (0, 1e45)])
def test_shifts_and_scales_change_nothing(offset, scale):
    def counts(offset, scale):
        means, variances = (offset, offset + scale), (scale**2, 2 * scale**2)
        return wt.simulate(Mixture.isotropic((4, 5), 30, means, variances), "ward", 300).counts

    assert counts(offset, scale) == counts(0, 1)


def test_a_vast_gap_does_not_drown_the_noise():
    near, far = (Mixture.isotropic((4, 5), 30, (0, mu), (1, 2)) for mu in (10, 1e12))
    assert wt.simulate(near, "average").counts == wt.simulate(far, "average").counts


@pytest.mark.parametrize("correlation", [0, 0.5])
def test_the_seed_alone_decides(correlation):
    model = Mixture.ar1((10, 20), 50, (0, 1.3), (1, 2), correlations=correlation)
    one, three = (wt.simulate(model, "average", 900, seed=4, threads=n) for n in (1, 3))
    assert one == three != wt.simulate(model, "average", 900, seed=5)
    assert list(one.probabilities) == ["A", "A*", "B", "AB", "other"]
    for label, count in one.counts.items():
        assert one.intervals[label] == pytest.approx(stats.binomtest(count, 900).proportion_ci())


def test_a_grid_is_tidy():
    model = Mixture.isotropic((4, 5), 20, (0, 1), (1, 2))
    table = simulate_grid([model, model.with_gap(9)], replicates=200, dimensions=[20, 10**12])
    assert len(table.select("model", "dimension", "method", "behaviour").unique()) == len(table)
    assert len(table) == 2 * 2 * 7 * 5
    first = table.filter(model=0, dimension=20, method="ward")
    assert first["count"].to_list() == list(wt.simulate(model, "ward", 200).counts.values())


def test_refusals():
    model = Mixture.isotropic((4, 5), 20)
    for name, value in (("method", "wart"), ("replicates", 0), ("seed", -1), ("confidence", 95)):
        with pytest.raises(wt.InputError, match=name):
            wt.simulate(model, **{"method": "ward", name: value})
    for huge in (model.with_sizes((10**6, 10**6)), Mixture.ar1((4, 5), 1e12, correlations=0.5)):
        with pytest.raises(wt.TooLargeError):
            wt.simulate(huge, "ward")


def test_the_default_separates_the_groups_that_ward_chains():
    model = wt.Mixture.isotropic((10, 20), 10_000, means=(0, 0.4), variances=(1, 10))
    assert wt.simulate(model, "ward", 300).separation < 0.2
    assert wt.simulate(model, "ward", 300, metric="diffused").separation >= 0.95
    with pytest.raises(wt.InputError, match="metric must be one of euclidean, diffused"):
        wt.simulate(model, "ward", metric="cosine")
