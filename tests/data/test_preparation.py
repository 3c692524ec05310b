"""Transforms, feature selection, standardising and missing values."""

import json

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from widetree import Dataset, InputError
from widetree.data.preparation import prepare

RNG = np.random.default_rng(0)
INTENSITIES = RNG.lognormal(5, 1.5, (1, 300)) * RNG.lognormal(0, 0.3, (8, 300))
COUNTS = RNG.poisson(INTENSITIES / 10 * np.arange(1, 9)[:, None])
KINDS = [np.asarray, np.asfortranarray, sparse.csr_array, lambda X: da.from_array(X, (3, 100))]


def from_file(values, format="TSV", **fields):
    return Dataset(values, source="file", format=format, **fields)


def dense(values):
    return values.toarray() if sparse.issparse(values) else np.asarray(values)


@pytest.mark.parametrize("kind", KINDS[:3])
def test_counts_are_scaled_and_logged(kind):
    data = from_file(kind(COUNTS))
    prepared = prepare(data)
    totals = COUNTS.sum(axis=1, keepdims=True)
    assert_allclose(
        dense(prepared.dataset.values), np.log2(1 + COUNTS / totals * np.median(totals))
    )
    assert sparse.issparse(prepared.dataset.values) == sparse.issparse(data.values)
    assert json.loads(json.dumps(prepared.record))["library_size"] == np.median(totals)
    assert "library size" in prepared.steps[0]
    assert_array_equal(dense(data.values), COUNTS)


def test_a_sample_without_counts_stays_zero():
    values = prepare(from_file(COUNTS * np.arange(8)[:, None])).dataset.values
    assert np.isfinite(values).all() and not values[0].any()


@pytest.mark.parametrize(
    "values", [INTENSITIES, INTENSITIES - 40, np.maximum(INTENSITIES.round(), 20)]
)
def test_intensities_are_only_logged(values):
    prepared = prepare(from_file(values))
    assert_allclose(prepared.dataset.values, np.log2(1 + np.maximum(values, 0)))
    assert ("negative" in prepared.steps[0]) == (values.min() < 0)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (Dataset(COUNTS), {}),
        (from_file(COUNTS, "npy"), {}),
        (from_file(COUNTS), {"transform": "none"}),
        (from_file(COUNTS), {"metric": "jaccard"}),
        (from_file(COUNTS), {"metric": "tanimoto"}),
        (from_file(INTENSITIES.T @ INTENSITIES, distances=True), {}),
        (from_file(np.log2(INTENSITIES)), {}),
        (from_file(COUNTS > 50), {}),
        (from_file(np.minimum(COUNTS // 100, 9)), {}),
        (from_file(RNG.integers(0, 256, (8, 300))), {}),
        (from_file(RNG.normal(0, 1000, (8, 300))), {}),
        (from_file(INTENSITIES[:, :5]), {}),
        (from_file(np.zeros((3, 30))), {}),
    ],
)
def test_what_auto_leaves_alone(data, options):
    prepared = prepare(data, **options)
    assert prepared.dataset.values is data.values
    assert (prepared.steps, prepared.record["transform"]) == ((), "none")


@pytest.mark.parametrize("kind", KINDS)
def test_log2_on_request(kind):
    values = prepare(kind(COUNTS), transform="log2").dataset.values
    assert_allclose(dense(values), np.log2(1 + COUNTS))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("order", "CF")
def test_log2_keeps_the_digits_of_every_size_of_value(order, threads):
    values = np.asarray(10 ** np.random.default_rng(0).uniform(-30, 30, (40, 20_000)), order=order)
    logged = prepare(values, transform="log2", threads=threads).dataset.values
    assert_allclose(logged, np.log1p(values) / np.log(2), rtol=1e-13)


@pytest.mark.parametrize("kind", KINDS)
def test_top_features_then_standardising(kind):
    X = np.where(COUNTS > 5, INTENSITIES, 0)
    X[2, :50] = np.nan
    kept = np.sort(np.argsort(-np.nanvar(X, axis=0, ddof=1))[:40])
    data = prepare(kind(X), top_features=40, standardise=True).dataset
    assert data.feature_names == tuple(map(str, kept))
    centre = 0 if kind is sparse.csr_array else np.nanmean(X[:, kept], axis=0)
    expected = (X[:, kept] - centre) / np.nanstd(X[:, kept], axis=0, ddof=1)
    assert_allclose(dense(data.values), expected, atol=1e-10)


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e12)])
def test_standardising_extreme_and_constant_features(scale, offset):
    X = np.array([[0, 0.1], [1, 0.1], [2, 0.1]]) * scale + offset
    assert_allclose(prepare(X, standardise=True).dataset.values, [[-1, 0], [0, 0], [1, 0]])


@pytest.mark.parametrize("kind", KINDS)
def test_missing_values(kind):
    X = INTENSITIES.copy()
    X[:, 7] = X[3, 9] = np.nan
    prepared = prepare(kind(X))
    assert_array_equal(dense(prepared.dataset.values), np.delete(X, 7, axis=1))
    assert (prepared.record["dropped_features"], prepared.record["missing_values"]) == (["7"], 1)
    X[5] = np.nan
    with pytest.raises(InputError, match="'f'"):
        prepare(Dataset(kind(X), list("abcdefgh")))


def test_only_the_first_block_of_a_dask_array_is_read():
    seen = []

    def noted(block, block_id=None):
        seen.append(block_id)
        return block

    prepare(da.ones((8, 4), chunks=(2, 4)).map_blocks(noted, meta=np.ones((0, 0))))
    assert seen == [(0, 0)]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (COUNTS, {"transform": "ln"}, "auto, none, log2"),
        (COUNTS, {"top_features": 0}, "top_features"),
        (np.log2(INTENSITIES) - 7, {"transform": "log2"}, "logarithms already"),
        (1 - np.eye(3), {"metric": "precomputed", "standardise": True}, "distances"),
        ([[1, np.inf], [2, 3]], {"standardise": True}, "row 0, column 1"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(InputError, match=message):
        prepare(data, **options)
