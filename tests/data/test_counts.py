"""Sequencing depth never makes clusters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, special, stats
from sklearn.metrics import adjusted_rand_score

import widetree as wt
from widetree._runtime.workers import Workers
from widetree.data.transforms.counts import CountModel


def libraries(seed, depths, level=3, genes=3000, fold=1.0, dispersion=0.02):
    """Two conditions, each with libraries of every depth."""
    rng = np.random.default_rng(seed)
    condition = np.repeat([0, 1], len(depths))
    changed = np.where(rng.random(genes) < 0.1, fold ** rng.choice([-1, 1], genes), 1)
    means = rng.lognormal(level, 1.5, genes) * changed ** condition[:, None]
    means *= np.tile(depths, 2)[:, None]
    return rng.poisson(means * rng.gamma(1 / dispersion, dispersion, means.shape)), condition


@pytest.mark.parametrize("kept", [1, 0.4, 0.02, 0.002])
def test_a_count_becomes_its_mean_harmonic_number_after_thinning(kept):
    counts = np.array([0, 1, 2, 5, 29, 31, 400, 40_000])
    left = np.arange(counts.max() + 1)
    harmonic = special.digamma(left + 1) + np.euler_gamma
    expected = stats.binom.pmf(left, counts[:, None], kept) @ harmonic / np.log(2)
    logged = CountModel(np.ones(8), kept).logged(counts[None], np.ones(1), Workers(1))
    assert_allclose(logged[0], expected, rtol=1e-4)


@pytest.mark.parametrize("mean", [0.1, 1, 6])
def test_the_expected_value_is_the_same_at_every_depth(mean):
    depths, counts = np.array([0.7, 1, 8, 3000]), np.arange(20_000)
    logged = CountModel(np.ones(1), 1).logged(np.tile(counts, (4, 1)), depths, Workers(1))
    expected = (stats.poisson.pmf(counts, mean * depths[:, None]) * logged).sum(axis=1)
    assert_allclose(expected, expected[0], rtol=1e-3)


def test_a_few_huge_genes_do_not_sway_the_size_factors():
    depths = np.geomspace(1, 8, 6)
    counts, _ = libraries(0, depths)
    counts[::3, :5] = 10**8
    factors = CountModel.fitted(counts, Workers(1))[1] / np.tile(depths, 2)
    assert_allclose(factors, factors.mean(), rtol=0.03)


@pytest.mark.parametrize("level", [-1.5, 1, 4])
@pytest.mark.parametrize("each", [3, 25])
def test_conditions_are_found_and_depths_are_not(level, each):
    counts, condition = libraries(1, np.repeat([1, 8], each), level, fold=4.0)
    assert adjusted_rand_score(condition, wt.cluster(counts).labels) == 1


@pytest.mark.parametrize("level", [-1.5, 1, 4])
def test_depth_alone_makes_no_clusters(level):
    sets = (libraries(seed, np.repeat([1, 8], 10), level)[0] for seed in range(6))
    assert sum(wt.cluster(counts).n_clusters > 1 for counts in sets) <= 1


def test_sparse_counts_stay_sparse_and_agree_with_dense_ones():
    counts, _ = libraries(2, np.arange(6), level=-1)
    stored = sparse.csr_array(counts)
    prepared = wt.prepare(stored)
    assert prepared.dataset.values.nnz == stored.nnz
    assert_allclose(prepared.dataset.values.toarray(), wt.prepare(counts).dataset.values)
    assert not prepared.dataset.values[[0]].sum()
    assert (prepared.record["transform"], prepared.record["recipe"]) == ("log2", "counts")
    assert (stored != sparse.csr_array(counts)).nnz == 0


def test_missing_counts_do_not_lower_a_size_factor():
    counts = libraries(3, np.ones(4))[0].astype(float)
    counts[0, :1500] = np.nan
    assert_allclose(CountModel.fitted(counts, Workers(1))[1], 1, rtol=0.03)
