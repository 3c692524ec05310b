"""Transforms, feature selection, standardising and missing values."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

from widetree import Dataset, InputError
from widetree.data.preparation import prepare

RNG = np.random.default_rng(0)
INTENSITIES = RNG.lognormal(5, 1.5, (1, 300)) * RNG.lognormal(0, 0.3, (8, 300))
COUNTS = RNG.poisson(INTENSITIES / 10 * np.arange(1, 9)[:, None])
KINDS = [np.asarray, np.asfortranarray, sparse.csr_array, lambda X: da.from_array(X, (3, 100))]


def dense(values):
    return values.toarray() if sparse.issparse(values) else np.asarray(values)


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
    data = prepare(kind(X), transform="none", top_features=40, standardise=True).dataset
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
    prepared = prepare(kind(X), transform="none")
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


@pytest.mark.parametrize("kind", KINDS)
def test_proportions_and_log_ratios(kind):
    shares = COUNTS / COUNTS.sum(axis=1, keepdims=True)
    assert_allclose(dense(prepare(kind(COUNTS), transform="proportions").dataset.values), shares)
    filled = np.where(shares > 0, shares, shares[shares > 0].min() / 2)
    expected = np.log(filled / stats.gmean(filled, axis=1, keepdims=True))
    assert_allclose(prepare(kind(COUNTS), transform="clr").dataset.values, expected, atol=1e-12)


@pytest.mark.parametrize("transform", ["proportions", "clr"])
def test_a_composition_needs_a_total(transform):
    with pytest.raises(InputError, match=r"sample 1 \('b'\) is all zeros"):
        prepare(Dataset([[1, 2], [0, 0]], ["a", "b"]), transform=transform)


def test_sparse_data_are_centred_where_the_metric_would_show_it():
    options = {"transform": "none", "standardise": True, "metric": "cosine"}
    values = prepare(sparse.csr_array(COUNTS[:, :20] + 1), **options).dataset.values
    assert_allclose(values, stats.zscore(COUNTS[:, :20], ddof=1), atol=1e-12)


@pytest.mark.parametrize("kind", KINDS[:3])
@pytest.mark.parametrize("transform", ["auto", "none", "log2", "counts", "proportions", "clr"])
def test_a_recipe_prepares_each_new_row_as_it_did_the_original(kind, transform):
    X = COUNTS.astype(float)
    X[:, 5] = np.nan
    prepared = prepare(kind(X), transform=transform, top_features=50, standardise=True)
    for rows in (slice(2, 3), slice(4, 8)):
        again = prepared.recipe.apply(kind(X[rows]))
        assert_allclose(dense(again.values), dense(prepared.dataset.values)[rows], atol=1e-12)


def test_a_recipe_matches_features_by_name():
    recipe = prepare(Dataset(np.eye(4), (), list("abac")), transform="log2").recipe
    new = recipe.apply(Dataset([[1, 3, 7, 15]], (), list("bazc")))
    assert_array_equal(new.values, [[2, 1, np.nan, 4]])
    assert "lack 1 of the features, such as 'a'" in new.notes[-1]
    with pytest.raises(InputError, match="none of the original features"):
        recipe.apply(Dataset([[1]], (), ["z"]))
    with pytest.raises(InputError, match="3 features and the original ones 4"):
        recipe.apply([[1, 2, 3]])
