"""Files of embeddings, arrays and single cells. Their own libraries write them, where they can."""

import gzip
import json

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import mmwrite

from widetree import InputError, TooLargeError, cluster, read
from widetree.data.containers.conversion import as_dataset

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(6, 8)).round(4)
NAMES = tuple(f"s{row}" for row in range(6))
DOCUMENTS = pd.DataFrame({"id": NAMES, "n_tokens": range(100, 700, 100), "embedding": list(X)})
COUNTS = sparse.csc_array(RANDOM.poisson(1, (4, 6)).astype(np.int32))
GENES = ("A", "B", "C", "D")
WORDS = ("the", ",", '"', "#", "1999", "NA")


def as_list(cell):
    return cell.tolist() if isinstance(cell, np.ndarray) else cell


WRITERS = {
    "a.parquet": pd.DataFrame.to_parquet,
    "b.parquet": lambda frame, path: pl.from_pandas(frame).write_parquet(path),
    "a.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "a.jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "a.txt": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "a.csv": lambda frame, path: frame.map(as_list).to_csv(path),
    "b.csv": lambda frame, path: frame.to_csv(path, index=False),
    "a.tsv": lambda frame, path: frame.map(as_list).to_csv(path, sep="\t", index=False),
    "a.xlsx": lambda frame, path: frame.map(as_list).to_excel(path, index=False),
    "a.json": lambda frame, path: frame.to_json(path, orient="records"),
    "b.json": lambda frame, path: frame.to_json(path, orient="records", indent=2),
}


@pytest.mark.parametrize("name", WRITERS)
def test_embeddings(tmp_path, name):
    WRITERS[name](DOCUMENTS, path := tmp_path / name)
    for options in ({}, {"drop": ["id", "n_tokens"]}, {"keep": "embedding"}):
        data = read(path, **options)
        assert_array_equal(data.values, X)
        assert (data.sample_names, list(data.annotations)) == (NAMES, ["n_tokens"])
    WRITERS[name](DOCUMENTS.assign(other=list(2 * X)), path)
    with pytest.raises(InputError, match="--representation"):
        read(path)
    assert_array_equal(read(path, representation="other").values, 2 * X)


@pytest.mark.parametrize(
    "record",
    [
        lambda vector: vector,
        lambda vector: {"response": {"data": [{"index": 0, "embedding": vector}]}, "error": None},
        lambda vector: {f"x{at}": value for at, value in enumerate(vector)},
    ],
)
def test_shapes_of_json_lines(tmp_path, record):
    lines = [json.dumps(record(vector)) for vector in X.tolist()]
    (path := tmp_path / "data.txt").write_text("\ufeff" + "\r\n\r\n".join(lines), "utf-8")
    assert_array_equal(read(path).values, X)
    path.write_text("\n".join(lines)[:-3])
    with pytest.raises(InputError, match="line 6"):
        read(path)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(X[:, :4], columns=["protein", "fat", "sugar", "salt"]),
        pd.DataFrame(X[:, :4], columns=["protein", "fat", "sugar", "salt"]).assign(food=NAMES),
        pd.DataFrame(X).add_prefix("g").set_axis(range(11, 17)).reset_index(names="id"),
        pd.DataFrame(X).add_prefix("g").assign(tissue=list("abcabc"), sample=NAMES),
        pd.DataFrame(X > 0).add_prefix("bit").astype(int).assign(name=NAMES),
    ],
)
def test_parquet_csv_and_frames_agree(tmp_path, frame):
    frame.to_parquet(tmp_path / "data.parquet")
    frame.to_csv(tmp_path / "data.csv", index=False)
    text = read(tmp_path / "data.csv", "rows")
    held = as_dataset(frame), as_dataset(pl.from_pandas(frame))
    for data in (read(tmp_path / "data.parquet", "rows"), *held):
        assert_array_equal(data.values, text.values)
        assert tuple(data.sample_names) == tuple(text.sample_names)
        assert (data.feature_names, data.annotations) == (text.feature_names, text.annotations)


@pytest.mark.parametrize(
    ("header", "line"), [("name,MW,fp\n", "{0},46.5,{1}"), ("", "{1} {0}"), ("", "{1}")]
)
def test_bit_strings_in_text(tmp_path, header, line):
    bits = np.tile(X > 0, 4).astype(int)
    lines = [
        line.format(name, "".join(map(str, row))) for name, row in zip(NAMES, bits, strict=True)
    ]
    (tmp_path / "bits.txt").write_text(header + "\n".join(lines))
    data = read(tmp_path / "bits.txt")
    assert_array_equal(data.values, bits)
    assert (data.sample_names == NAMES) == ("{0}" in line)


def test_an_embedding_within_a_struct(tmp_path):
    frame = pl.DataFrame({"n": range(6), "answer": [{"vector": row} for row in X.tolist()]})
    frame.write_parquet(tmp_path / "data.parquet")
    assert_array_equal(read(tmp_path / "data.parquet").values, X)
    assert_array_equal(as_dataset(frame).values, X)


def word_lines(words=WORDS):
    return [f"{word} {' '.join(map(str, row))} \n" for word, row in zip(words, X, strict=True)]


@pytest.mark.parametrize(
    ("name", "header", "samples"),
    [
        ("a.vec", "6 8\n", None),
        ("a.txt", "6 8\n", None),
        ("glove.txt", "", None),
        ("a", "", "rows"),
    ],
)
def test_word_vectors(tmp_path, name, header, samples):
    (tmp_path / name).write_text(header + "".join(word_lines()))
    data = read(tmp_path / name, samples)
    assert_array_equal(data.values, X)
    assert data.sample_names == WORDS


def test_words_with_spaces(tmp_path):
    words = ("the", ". . .", "at name@example.com", "\xa0", "a\u2028b", "route 66")
    (tmp_path / "glove.txt").write_text("".join(word_lines(words)), "utf-8")
    assert read(tmp_path / "glove.txt").sample_names == words


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("", "declares 6 words, but has 5"),
        ("a 0.5 0.5", "line 7 has 2 numbers"),
        ("a" + " 0.5" * 9, "line 7 has 9 numbers"),
        ("a" + " 0.5" * 7 + " x", "line 7 .'a'"),
    ],
)
def test_faulty_word_vectors(tmp_path, last, message):
    (tmp_path / "a.vec").write_text("6 8\n" + "".join(word_lines()[:5]) + last)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.vec")


def test_a_header_of_numbers_is_not_a_word_vector(tmp_path):
    (tmp_path / "a.txt").write_text("time -0.5 0.5 1.5\na 0.1 -0.2 0.3\nb 0.4 0.5 0.7\n")
    assert read(tmp_path / "a.txt", "rows").format != "GloVe"


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(tmp_path, save):
    path = tmp_path / "data.npz"
    save(path, X)
    assert_array_equal(read(path).values, X)
    objects = np.array([{}] * 6)
    save(path, y=[0, 1] * 3, X=X, pca=X[:, :2], ids=NAMES, genes=list("abcdefgh"), more=objects)
    data = read(path)
    assert_array_equal(data.values, X)
    assert (data.sample_names, data.feature_names) == (NAMES, tuple("abcdefgh"))
    assert data.annotations == {"y": tuple("010101")}
    assert "'pca', 'more'" in data.notes[0]
    save(path, train=X, test=2 * X)
    for layer in (None, "other"):
        with pytest.raises(InputError, match=r"'train', 'test'.*layer="):
            read(path, layer=layer)
    assert_array_equal(read(path, layer="test").values, 2 * X)


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_sparse_npz(tmp_path, kind):
    sparse.save_npz(tmp_path / "data.npz", kind(COUNTS))
    assert_array_equal(read(tmp_path / "data.npz").values.toarray(), COUNTS.toarray())


def test_a_saved_result_is_not_data(tmp_path):
    cluster(X, 2).save(tmp_path / "run")
    with pytest.raises(InputError, match=r"wt\.load"):
        read(tmp_path / "run" / "result.npz")


def write_h5(path, version, groups=("matrix",), counts=COUNTS):
    with h5py.File(path, "w") as file:
        for group in map(file.create_group, groups):
            group.update(data=counts.data, indices=counts.indices, indptr=counts.indptr)
            group.update(shape=counts.shape, barcodes=np.array(NAMES, "S"))
            if version == 2:
                group.update(genes=np.array(list("1234"), "S"), gene_names=np.array(GENES, "S"))
            else:
                group["features/name"] = np.array(GENES, "S")
                group["features/feature_type"] = [b"Gene Expression"] * 3 + [b"Antibody Capture"]


def write_folder(folder, counts=COUNTS, features="genes.tsv", line="E\t{}\n"):
    folder.mkdir(parents=True)
    mmwrite(folder / "matrix.mtx", counts)
    (folder / features).write_text("".join(map(line.format, GENES)))
    (folder / "barcodes.tsv.gz").write_bytes(gzip.compress("\n".join(NAMES).encode()))


def assert_is_counts(data, features=GENES, rows=slice(None)):
    assert_array_equal(data.values.toarray(), COUNTS.toarray()[rows].T)
    assert (data.sample_names, data.feature_names) == (NAMES, features[rows])


def test_10x_h5(tmp_path):
    write_h5(path := tmp_path / "counts.h5", 3)
    assert_is_counts(read(path), rows=slice(3))
    assert_is_counts(read(path, layer="Antibody Capture"), rows=slice(3, 4))
    with pytest.raises(InputError, match="'Antibody Capture'"):
        read(path, layer="counts")
    write_h5(path, 2, ["GRCh38"])
    assert_is_counts(read(path))
    write_h5(path, 2, ["hg19", "mm10"])
    with pytest.raises(InputError, match=r"'hg19', 'mm10'.*--layer"):
        read(path)
    assert_is_counts(read(path, layer="mm10"))


def test_faulty_h5(tmp_path):
    write_h5(path := tmp_path / "counts.h5", 3)
    with h5py.File(path, "r+") as file:
        file["matrix/indices"][0] = 10**6
    with pytest.raises(InputError, match="not a readable"):
        read(path)
    with h5py.File(path, "r+") as file:
        del file["matrix/data"]
        file.create_dataset("matrix/data", (10**13,), np.int32, chunks=(1000,))
    with pytest.raises(TooLargeError):
        read(path)
    with h5py.File(path, "w") as file:
        file["weights"] = X
    with pytest.raises(InputError, match="'weights'"):
        read(path)


def test_the_outs_folder_of_version_2(tmp_path):
    outs = tmp_path / "run" / "outs"
    write_folder(outs / "filtered_gene_bc_matrices" / "hg19")
    write_folder(outs / "raw_gene_bc_matrices" / "hg19", 2 * COUNTS)
    write_h5(outs / "filtered_gene_bc_matrices_h5.h5", 2, ["hg19"])
    for folder in (outs, outs.parent, outs / "filtered_gene_bc_matrices"):
        assert_is_counts(read(folder))
    write_folder(tmp_path / "other" / "filtered_feature_bc_matrix")
    with pytest.raises(InputError, match="give one of them"):
        read(tmp_path)


def test_a_folder_whose_filtered_matrix_is_an_h5(tmp_path):
    write_folder(tmp_path / "raw_feature_bc_matrix", 2 * COUNTS)
    write_h5(tmp_path / "filtered_feature_bc_matrix.h5", 3)
    assert_is_counts(read(tmp_path), rows=slice(3))


def test_an_atac_folder(tmp_path):
    write_folder(tmp_path / "filtered_peak_bc_matrix", COUNTS, "peaks.bed", "chr{}\t10\t20\n")
    write_folder(tmp_path / "filtered_tf_bc_matrix", 2 * COUNTS, "motifs.tsv")
    assert_is_counts(read(tmp_path), tuple(f"chr{name}:10-20" for name in GENES))


@pytest.mark.parametrize("option", ["sheet", "layer", "representation", "keep", "drop"])
def test_no_option_is_ignored(tmp_path, option):
    np.save(tmp_path / "a.npy", X)
    np.savez(tmp_path / "a.npz", X)
    sparse.save_npz(tmp_path / "b.npz", COUNTS)
    DOCUMENTS.to_parquet(tmp_path / "a.parquet")
    pd.DataFrame(X, NAMES).to_csv(tmp_path / "a.csv")
    pd.DataFrame(X, NAMES).to_excel(tmp_path / "a.xlsx")
    write_h5(tmp_path / "a.h5", 3)
    write_folder(tmp_path / "folder")
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=option):
            read(path, "rows", **{option: "other"})
