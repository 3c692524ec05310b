"""The same numbers, in each container that holds them in memory."""

from decimal import Decimal

import anndata
import dask.array as da
import ml_dtypes
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rdkit import Chem, DataStructs
from rdkit.Chem import rdFingerprintGenerator
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

import widetree as wt
from widetree.data.containers.conversion import as_dataset

X = np.random.default_rng(0).normal(size=(12, 16))
NAMES = tuple(f"s{row}" for row in range(12))
DOCUMENTS = {
    "text": [f"text {row}" for row in range(12)],
    "id": list(range(10**17, 10**17 + 12)),
    "tokens": [[1, 2, 3][: 1 + row % 3] for row in range(12)],
    "n_tokens": [100 * row for row in range(12)],
    "embedding": X.tolist(),
}
SMILES = ["CCO", "CCN", "c1ccccc1", "c1ccccc1O", "CC(=O)O", "CCCCCCCC"]
MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=256)
MOLECULES = list(map(Chem.MolFromSmiles, SMILES))
BITS = np.array([MORGAN.GetFingerprintAsNumPy(molecule) for molecule in MOLECULES])
LIBRARIES = [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, pa.record_batch]


def dense(values):
    return values.toarray() if sparse.issparse(values) else values


@pytest.mark.parametrize("make", LIBRARIES)
def test_a_column_of_embeddings_is_the_data(make):
    data = as_dataset(make(DOCUMENTS))
    assert_array_equal(data.values, X)
    assert data.sample_names == tuple(map(str, DOCUMENTS["id"]))
    assert list(data.annotations) == ["text", "n_tokens"]
    assert data.annotations["n_tokens"][:2] == ("0", "100")


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(list(X)),
        pd.Series(list(X[:, None])),
        pd.Series(map(tuple, X)),
        pd.Series(map(str, X.tolist())),
        pd.Series(X.tolist(), dtype=pd.ArrowDtype(pa.list_(pa.float64()))),
        pd.DataFrame({"vector": list(X)}),
        pl.Series(X),
        pl.Series(X.tolist()),
        pl.DataFrame({"vector": X}),
        pa.array(X.tolist()),
        pa.chunked_array([X[:5].tolist(), X[5:].tolist()]),
        pa.table({"vector": pa.array(X.tolist(), pa.list_(pa.float64(), 16))}),
        pa.table({"vector": pa.FixedShapeTensorArray.from_numpy_ndarray(X)}),
    ],
)
def test_a_lone_column_of_vectors(column):
    assert_array_equal(as_dataset(column).values, X)
    assert_allclose(wt.linkage(column, "ward"), linkage(X, "ward"))


def test_linkage_drops_no_column():
    with pytest.raises(wt.InputError, match="table of numbers"):
        wt.linkage(pd.DataFrame(DOCUMENTS)[["id", "embedding"]])
    frame = pd.DataFrame(X).assign(id=range(12))
    assert_allclose(wt.linkage(frame, "ward"), linkage(frame.to_numpy(), "ward"))


@pytest.mark.parametrize("make", LIBRARIES)
@pytest.mark.parametrize("faulty", [None, [], [0.5, 1.5]])
@pytest.mark.parametrize("row", [0, 4])
def test_a_faulty_vector_is_named(make, faulty, row):
    vectors = X.tolist()
    vectors[row] = faulty
    with pytest.raises(wt.InputError, match=rf"'embedding'.*row {row}"):
        as_dataset(make({**DOCUMENTS, "embedding": vectors}))


def test_odd_cells_are_not_passed_over():
    frame = pd.DataFrame({"n_tokens": range(12)})
    assert_array_equal(as_dataset(frame.assign(row=list(sparse.csr_matrix(X)))).values, X)
    gapped = as_dataset(frame.assign(vector=[[None, *row] for row in X.tolist()]))
    assert_array_equal(gapped.values, np.c_[np.full(12, np.nan), X])
    with pytest.raises(wt.InputError, match=r"'packed'.*unpack_bits"):
        as_dataset(frame.assign(packed=list(map(bytes, X))))


def test_an_array_that_numpy_abridged():
    with pytest.raises(wt.InputError, match="left out"):
        as_dataset(pd.DataFrame({"id": [1, 2], "vector": [str(np.full(2000, 0.5))] * 2}))


def test_the_choice_between_two_columns_of_vectors():
    frame = pd.DataFrame({**DOCUMENTS, "other": list(2 * X)})
    with pytest.raises(wt.InputError, match=r"'embedding', 'other'.*representation"):
        as_dataset(frame)
    for choice in ({"representation": "other"}, {"keep": "oth*"}, {"drop": ["embedding", "id"]}):
        assert_array_equal(as_dataset(frame, **choice).values, 2 * X)
    for choice in ({"representation": "text"}, {"drop": "none"}, {"keep": ["other", "n_tokens"]}):
        with pytest.raises(wt.InputError):
            as_dataset(frame, **choice)
    with pytest.raises(wt.InputError, match="'typo'"):
        as_dataset(frame, keep=["other", "typo"])


def test_short_vectors_beside_many_columns_are_in_doubt():
    frame = pd.DataFrame(X).add_prefix("gene").assign(umap=list(X[:, :2]))
    with pytest.raises(wt.InputError, match="drop='umap' or representation='umap'"):
        as_dataset(frame)
    assert_array_equal(as_dataset(frame, drop="umap").values, X)
    assert_array_equal(as_dataset(frame, keep="gene*").values, X)
    assert_array_equal(as_dataset(frame, representation="umap").values, X[:, :2])


@pytest.mark.parametrize("kind", [str, Decimal])
def test_numbers_stored_as_objects_stay_features(kind):
    frame = pd.DataFrame(X).add_prefix("gene")
    frame["gene3"] = [kind(repr(value)) for value in X[:, 3].tolist()]
    assert_array_equal(as_dataset(frame).values, X)


def test_an_index_of_two_levels():
    index = pd.MultiIndex.from_arrays([list("ab") * 6, NAMES], names=["tissue", "sample"])
    data = as_dataset(pd.DataFrame(X, index))
    assert (data.sample_names, data.annotations) == (NAMES, {"tissue": tuple("ab" * 6)})


@pytest.mark.parametrize("shape", [np.asarray, lambda D: np.where(np.tri(12), D, np.nan)])
def test_a_frame_of_distances_gives_what_its_file_gives(tmp_path, shape):
    frame = pd.DataFrame(shape(squareform(pdist(X)) - 1e-16), NAMES, NAMES)
    frame.to_csv(tmp_path / "distances.csv")
    for options in ({}, {"drop": "s3"}):
        data, stored = as_dataset(frame, **options), wt.read(tmp_path / "distances.csv", **options)
        assert data.distances and data.sample_names == stored.sample_names
        assert_array_equal(data.values, stored.values)
    tree = wt.cluster(frame, 2, method="average").tree
    assert_allclose(tree.to_linkage()[:, 2], linkage(X, "average")[:, 2])


@pytest.fixture(params=["memory", "view", "backed", "file"])
def cells(request, tmp_path):
    """A function from options to the Dataset of an AnnData that has one of everything."""
    obs = pd.DataFrame({"kind": list("ab") * 6}, NAMES)
    whole = anndata.AnnData(sparse.csr_matrix(X), obs, pd.DataFrame(index=list("abcdefghijklmnop")))
    data = whole[:, :4].copy()
    data.raw = whole
    data.layers.update(counts=sparse.csc_matrix(2 * X[:, :4]), scaled=3 * X[:, :4])
    data.obsm.update(X_pca=X[:, 5:8], scores=pd.DataFrame(X[:, :2], NAMES, ["u", "v"]))
    data.write_h5ad(path := tmp_path / "cells.h5ad")
    if request.param == "file":
        yield lambda **options: wt.read(path, **options)
        return
    held = {"memory": data, "view": data[:], "backed": anndata.read_h5ad(path, backed="r")}
    yield lambda **options: as_dataset(held[request.param], **options)
    held["backed"].file.close()


@pytest.mark.parametrize(
    ("options", "values", "features"),
    [
        ({}, X[:, :4], "abcd"),
        ({"layer": "counts"}, 2 * X[:, :4], "abcd"),
        ({"layer": "scaled", "drop": "a"}, 3 * X[:, 1:4], "bcd"),
        ({"layer": "raw"}, X, "abcdefghijklmnop"),
        ({"representation": "X_pca"}, X[:, 5:8], "012"),
        ({"representation": "scores"}, X[:, :2], "uv"),
    ],
)
def test_the_matrices_of_an_anndata(cells, options, values, features):
    data = cells(**options)
    assert_array_equal(dense(data.values), values)
    assert (data.sample_names, tuple(data.feature_names)) == (NAMES, tuple(features))
    assert data.annotations["kind"] == tuple("ab" * 6)


def test_a_matrix_that_an_anndata_lacks(cells):
    for options in ({"layer": "X_pca"}, {"representation": "counts"}):
        with pytest.raises(wt.InputError, match=r"layer='counts'.*representation='X_pca'"):
            cells(**options)
    with pytest.raises(wt.InputError, match="not both"):
        cells(layer="counts", representation="X_pca")


def test_raw_as_an_object():
    data = anndata.AnnData(X, pd.DataFrame({"kind": list("ab") * 6}, NAMES))
    data.raw = data
    raw = as_dataset(data[:, :3].raw)
    assert_array_equal(raw.values, X)
    assert (raw.sample_names, list(raw.annotations)) == (NAMES, ["kind"])
    for held in (data, data.raw):
        assert_allclose(wt.linkage(held, "ward"), linkage(X, "ward"))


@pytest.mark.parametrize("data", [X, pd.DataFrame(X), sparse.csr_array(X), wt.Dataset(X)])
@pytest.mark.parametrize("option", ["layer", "representation", "keep", "drop"])
def test_no_option_is_ignored(data, option):
    with pytest.raises(wt.InputError, match=option):
        as_dataset(data, **{option: "counts"})


class Tensor:
    """Refuses NumPy as PyTorch does, while it needs gradients or is of a type that NumPy lacks."""

    def __init__(self, values, requires_grad=True):
        self.values, self.shape, self.requires_grad = values, values.shape, requires_grad

    def detach(self):
        return Tensor(self.values, False)

    def cpu(self):
        return self

    def float(self):
        return Tensor(self.values.astype(np.float32), self.requires_grad)

    def numpy(self):
        if self.requires_grad:
            raise RuntimeError("detach first")
        if self.values.dtype == ml_dtypes.bfloat16:
            raise TypeError("unsupported type")
        return self.values


@pytest.mark.parametrize("dtype", [np.float64, ml_dtypes.bfloat16])
@pytest.mark.parametrize(
    "make", [Tensor, np.asarray, da.from_array, lambda values: list(map(Tensor, values))]
)
def test_tensors(make, dtype):
    values = X.astype(dtype)
    assert_array_equal(as_dataset(make(values)).values, values.astype(float))
    assert_allclose(wt.linkage(make(values), "ward"), linkage(values.astype(float), "ward"), 1e-5)


def test_a_dask_array_of_unknown_length():
    lazy = da.from_array(X, (2, 5))
    filtered = lazy[lazy[:, 0] > 0]
    assert_allclose(wt.linkage(filtered, "ward"), linkage(X[X[:, 0] > 0], "ward"))
    assert wt.cluster(filtered, 2).tree == wt.cluster(X[X[:, 0] > 0], 2).tree
    assert np.isnan(filtered.shape[0])


@pytest.mark.parametrize("hold", [list, tuple, pd.Series, lambda v: pl.Series(v, dtype=pl.Object)])
@pytest.mark.parametrize("text", [False, True])
def test_bit_vectors(hold, text):
    vectors = [MORGAN.GetFingerprint(molecule) for molecule in MOLECULES]
    held = hold([vector.ToBitString() for vector in vectors] if text else vectors)
    assert_array_equal(as_dataset(held).values, BITS)
    assert_allclose(wt.linkage(held, "average", "jaccard"), linkage(BITS, "average", "jaccard"))


def test_count_vectors_beside_properties():
    vectors = [MORGAN.GetCountFingerprint(molecule) for molecule in MOLECULES]
    data = as_dataset(pd.DataFrame({"smiles": SMILES, "pIC50": X[:6, 0], "fp": vectors}))
    assert_array_equal(data.values, list(map(MORGAN.GetCountFingerprintAsNumPy, MOLECULES)))
    assert (data.sample_names, list(data.annotations)) == (tuple(SMILES), ["pIC50"])


def test_unfolded_fingerprints_keep_their_distances():
    vectors = [MORGAN.GetSparseFingerprint(molecule) for molecule in MOLECULES]
    expected = [[1 - DataStructs.TanimotoSimilarity(a, b) for a in vectors] for b in vectors]
    assert_allclose(squareform(pdist(dense(as_dataset(vectors).values), "jaccard")), expected)
    counts = [MORGAN.GetSparseCountFingerprint(molecule) for molecule in MOLECULES]
    data = as_dataset(counts)
    for vector, row in zip(counts, dense(data.values), strict=True):
        found = {int(name): n for name, n in zip(data.feature_names, row, strict=True) if n}
        assert found == vector.GetNonzeroElements()


@pytest.mark.parametrize("faulty", [None, DataStructs.ExplicitBitVect(64), "0101"])
def test_a_faulty_fingerprint_is_named(faulty):
    with pytest.raises(wt.InputError, match="row 1"):
        as_dataset([MORGAN.GetFingerprint(MOLECULES[0]), faulty])


def test_codes_of_zeros_and_ones_are_not_fingerprints():
    frame = pd.DataFrame(X).assign(plate=["01", "10", "11"] * 4)
    assert_array_equal(as_dataset(frame).values, X)


def test_unpack_bits():
    packed = np.packbits(BITS, axis=1)
    forms = packed, packed.view(np.int8), packed.view(np.uint64), packed.tolist()
    for form in (*forms, list(map(bytes, packed)), pd.Series(list(packed))):
        assert_array_equal(wt.unpack_bits(form), BITS)
    assert_array_equal(wt.unpack_bits(np.packbits(BITS[:, :167], axis=1), 167), BITS[:, :167])
    for arguments in ([packed / 2], [packed[0]], [[[256]]], [packed, 257], [packed, 8]):
        with pytest.raises(wt.InputError):
            wt.unpack_bits(*arguments)
