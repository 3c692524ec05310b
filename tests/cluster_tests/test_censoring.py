import numpy as np
import pytest
from scipy import sparse

from widetree.cluster_tests.censoring import uncensored


def intensities(seed, at_random=0.0, censored=True):
    r = np.random.default_rng(seed)
    X = r.normal(25, 2, 1000) + r.normal(0, 0.5, (60, 1000))
    under = (23.5 + r.normal(0, 0.7, (60, 1)) > X) & censored
    return np.where(under | (r.random(X.shape) < at_random), np.nan, X), under


@pytest.mark.parametrize("at_random", [0, 0.1])
def test_features_near_the_limit_are_left_out(at_random):
    X, under = intensities(0, at_random)
    clear = uncensored(X)
    kept = np.isin(np.nansum(X, axis=0).round(8), np.nansum(clear, axis=0).round(8))
    assert under.mean() > 0.2
    assert under[:, kept].mean() < 0.01
    # About 30% of the features lie three standard deviations above the limit.
    assert kept.sum() > 300


@pytest.mark.parametrize("at_random", [0, 0.05, 0.5])
def test_values_missing_at_random_are_left_alone(at_random):
    for seed in range(5):
        X, _ = intensities(seed, at_random, censored=False)
        assert uncensored(X) is X


def test_the_order_of_the_rows_and_the_container_do_not_matter():
    X, _ = intensities(1)
    np.testing.assert_array_equal(uncensored(X[::-1])[::-1], uncensored(X))
    np.testing.assert_array_equal(uncensored(sparse.csr_array(X)).toarray(), uncensored(X))


def test_no_sample_is_left_without_values():
    X, _ = intensities(2)
    X[0, np.nansum(X, axis=0) > 60 * 24] = np.nan
    assert uncensored(X) is X
