import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import widetree as wt
from widetree._runtime.workers import Workers
from widetree.cluster_tests.node_samples import NodeReader
from widetree.cluster_tests.noise_equalising import levelled
from widetree.cluster_tests.rotation import Spectrum, rotated
from widetree.cluster_tests.split_bound import bounded_p_value
from widetree.cluster_tests.split_strength import merge_strengths, patterns, strength_of
from widetree.metrics.differences import EUCLIDEAN


def residuals_of_pairs(matrix):
    """The entries above the diagonal, less their least-squares fit by a_i + a_j."""
    first, second = np.triu_indices(len(matrix), 1)
    design = np.eye(len(matrix))[first] + np.eye(len(matrix))[second]
    entries = matrix[first, second]
    return entries - design @ np.linalg.lstsq(design, entries)[0]


def test_strength_is_a_correlation_of_residuals():
    X = np.random.default_rng(0).standard_normal((14, 5))
    Z = hierarchy.ward(X)
    pattern = patterns((X @ X.T)[None])
    strengths = merge_strengths(pattern, Z[None, :, :2].astype(np.int64))[0][0]
    for strength, node in zip(strengths, hierarchy.to_tree(Z, rd=True)[1][14:], strict=True):
        contrast = np.zeros(14)
        contrast[node.left.pre_order()] = 1 / node.left.count
        contrast[node.right.pre_order()] = -1 / node.right.count
        expected = 0
        if min(node.left.count, node.right.count) > 1:
            both = residuals_of_pairs(X @ X.T), residuals_of_pairs(np.outer(contrast, contrast))
            expected = np.corrcoef(both)[0, 1]
        assert strength == pytest.approx(expected)
    assert strength_of(pattern, contrast[None, None] > 0) == pytest.approx(strengths[-1])


@pytest.mark.parametrize("d", [3, 40])
def test_rotations_keep_the_spectrum_and_favour_no_sample(d):
    rng = np.random.default_rng(1)
    X = rng.standard_normal((8, d))
    X -= X.mean(axis=0)
    gram, lean = X @ X.T, X[:, 0]
    grams, leans = rotated(Spectrum.of(gram), lean, rng, 4000)
    np.testing.assert_allclose(np.linalg.eigvalsh(grams[0]), np.linalg.eigvalsh(gram), atol=1e-9)
    assert leans[0] @ grams[0] @ leans[0] == pytest.approx(lean @ gram @ lean)
    np.testing.assert_allclose(grams.mean(axis=0) * 7 / gram.trace(), np.eye(8) - 1 / 8, atol=0.06)
    np.testing.assert_allclose(leans.mean(axis=0), 0, atol=0.1)


def test_levelling_finds_unequal_noise_only():
    X = np.random.default_rng(2).standard_normal((30, 3000))
    assert levelled(squareform(pdist(X, "sqeuclidean"))).excess == 0
    scales = np.repeat([1, 3], [20, 10])
    found = levelled(squareform(pdist(X * scales[:, None], "sqeuclidean")))
    np.testing.assert_allclose(found.scales, scales**found.excess, rtol=0.06)
    assert found.excess > 0.8
    assert np.ptp(found.gram.diagonal()) < 0.1 * found.gram.diagonal().mean()


@pytest.mark.parametrize("quantile", [0.5, 0.9, 0.999])
def test_the_bound_passes_the_best_cuts_of_a_gaussian(quantile):
    rng = np.random.default_rng(3)
    X = rng.standard_normal((20_000, 1))
    above = X[:, 0] > np.quantile(X, quantile)
    sides = [rng.permutation(np.flatnonzero(side)) for side in (above, ~above)]
    with Workers(1) as workers:
        whole, apart = (
            NodeReader(wt.Dataset(values), EUCLIDEAN, workers)
            for values in (X, X + 5 * above[:, None])
        )
    assert bounded_p_value(whole, *sides) == 1
    assert 0 < bounded_p_value(apart, *sides) < 1e-6
