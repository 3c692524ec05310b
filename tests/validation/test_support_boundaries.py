"""The edges of the multiscale fit, and of the search for a number of clusters."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import gaussian
from scipy.stats import norm

import widetree as wt
from widetree.validation.bootstrap import multiscale_fit


def test_a_clade_missed_by_three_trees_in_2000_at_three_scales_is_still_fitted():
    scales = np.array([0.5, 0.6, 0.7])
    curvature = 0.2
    distance = (norm.ppf(0.0015) - curvature / 0.7**0.5) / 0.7**0.5
    curve = norm.sf(distance * scales**0.5 + curvature / scales**0.5)
    au, bp, *_ = multiscale_fit(curve[:, None], scales, np.full(3, 2000))
    assert_allclose(1 - au, norm.cdf(distance - curvature), rtol=1e-6)
    assert_allclose(1 - bp, norm.cdf(distance + curvature), rtol=1e-6)


@pytest.mark.parametrize("count", [2, 20])
def test_silhouettes_find_from_two_to_twenty_clusters(count):
    groups = np.repeat(np.arange(count), 3)
    X = 10 * gaussian(count, 30, seed=1)[groups] + gaussian(len(groups), 30)
    assert wt.cluster(X, method="average", metric="cityblock").n_clusters == count


def test_the_summary_counts_the_clades_that_are_well_supported():
    support = wt.bootstrap_support(gaussian(5, 20), "average", "euclidean", 1)
    assert "2 of 3 clades" in repr(replace(support, au=np.array([0.95, 0.99, 0.94, 1])))
