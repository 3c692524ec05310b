"""Formats that prescribe their layout. Outside writers make the files where there is one."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import mmwrite

from widetree import InputError
from widetree.io.example import example
from widetree.io.reading import read

VALUES = np.array([[1, 2, 3], [4, 5, 6.5]])
FRAME = pd.DataFrame(VALUES, ["007", "NA"], ["a", "b", "c"])

EXPRESSION = {
    "GCT 1.2": "#1.2||\n2|3\nName|Description|a|b|c\n007|1|1|2|3\nNA|na|4|5|6.5\n",
    "GCT 1.3": "#1.3\n2|3|2|2\nid|x|y|a|b|c\ndose|||1|-666|10\ncell|na|na|u|v|w\n"
    "007|7|8|1|2|3\nNA|9|9|4|5|6.5\n",
    "PCL": "YORF|NAME|GWEIGHT|GORDER|a|b|c\nEWEIGHT||||1|1|1\n007|x|1|2|1|2|3\nNA||1|1|4|5|6.5\n",
    "CDT": "GID|ID|NAME|GWEIGHT|a|b|c\nAID||||ARRY0X|ARRY1X|ARRY2X\nEWEIGHT||||1|1|1\n"
    "GENE1X|007|x|1|1|2|3\nGENE0X|NA|y|1|4|5|6.5\n",
    "featureCounts": '# Program:featureCounts; Command:"featureCounts" "-a"\n'
    "Geneid|Chr|Start|End|Strand|Length|gene_name|a|b|c\n"
    "007|1|5|9|+|5|X|1|2|3\nNA|2;2|1;7|3;9|-;-|6|Y|4|5|6.5\n",
    "cBioPortal": "Hugo_Symbol|Entrez_Gene_Id|a|b|c\n|007|1|2|3\nNA||4|5|6.5\n",
    "GEO series matrix": '!Series_title|"x"\n\n!Sample_title|"t1"|"t2"|"t3"\n'
    '!Sample_characteristics_ch1|"sex: F"|"age: 3"|"sex: M"\n'
    '!Sample_characteristics_ch1|"age: 2"|""|"age: 4"\n!series_matrix_table_begin\n'
    '"ID_REF"|"a"|"b"|"c"\n"007"|1|2|3\n"NA"|4|5|6.5\n!series_matrix_table_end\n',
}


@pytest.fixture
def load(tmp_path):
    def load(text, name="data.txt", **options):
        (tmp_path / name).write_bytes(text.replace("|", "\t").encode())
        return read(tmp_path / name, **options)

    return load


def assert_is_frame(data):
    assert (data.sample_names, data.feature_names) == (("a", "b", "c"), ("007", "NA"))
    assert_array_equal(
        data.values.toarray() if sparse.issparse(data.values) else data.values, VALUES.T
    )


@pytest.mark.parametrize("line_end", ["\n", "||\r\n\r\n"])
@pytest.mark.parametrize("format", EXPRESSION)
def test_expression_formats(load, format, line_end):
    data = load(EXPRESSION[format].replace("\n", line_end))
    assert_is_frame(data)
    assert data.format == format


@pytest.mark.parametrize("format", EXPRESSION)
def test_typos_and_truncation(load, format):
    text = EXPRESSION[format]
    with pytest.raises(InputError, match=r"'NA'.*'b'.*'five'"):
        load(text.replace("|5|6.5", "|five|6.5"))
    with pytest.raises(InputError):
        load(text[: text.index("|6.5")])


def test_labels_inside_files(load):
    gct, geo = load(EXPRESSION["GCT 1.3"]), load(EXPRESSION["GEO series matrix"])
    assert gct.annotations == {"dose": ("1", "", "10"), "cell": ("u", "v", "w")}
    assert (geo.annotations["sex"], geo.annotations["age"]) == (("F", "", "M"), ("2", "3", "4"))


def test_the_axis_can_be_overruled(load):
    assert load(EXPRESSION["GCT 1.2"], samples="rows").sample_names == ("007", "NA")


def test_a_gct_file_that_lost_a_row(load):
    with pytest.raises(InputError, match="declares 3 rows"):
        load(EXPRESSION["GCT 1.2"].replace("2|3", "3|3", 1))


def test_a_series_matrix_without_data(load):
    with pytest.raises(InputError, match="is empty"):
        load('!series_matrix_table_begin\n"ID_REF"|"a"\n!series_matrix_table_end\n')


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("  3\nA         0.0 1.0 2.0\nB         1.0 0.0 3.0\nC         2.0 3.0 0.0\n", "ABC"),
        ("3\nA\nB 1\nC 2 3\n", "ABC"),
        ("3\nA 0\nB 1 0\nC 2 3 0\n", "ABC"),
        ("3\nA 1 2\nB 3\nC\n", "ABC"),
        ("3\nA 0 1\n 2\nB 1 0\n 3\nC 2 3\n|0\n", "ABC"),
        ("3\n1 0 1 2\n2 1 0 3\n3 2 3 0\n", "123"),
        ("3\n1\n2 1\n3 2 3\n", "123"),
        ("3\nE. coli\nStrain 2  1.0\nSalmonella2.0 3.0\n", ["E. coli", "Strain 2", "Salmonella"]),
        ("3\nHomo sapiens|0|1|2\nB|1|0|3\nC|2|3|0\n", ["Homo sapiens", "B", "C"]),
        ("3\nlong_name_v1.2 0 1 2\nB 1 0 3\nC 2 3 0\n", ["long_name_v1.2", "B", "C"]),
    ],
)
def test_phylip(load, text, names):
    data = load(text)
    assert data.distances
    assert data.sample_names == tuple(names)
    assert_array_equal(data.values, [[0, 1, 2], [1, 0, 3], [2, 3, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3\nA\nB 1\n", "declares 3"),
        ("3\x1f\nA\nB 1\n", "declares 3"),
        ("3\nA\nB 1\nC 2\n", "line 4"),
        ("3\nA\nB 1\nC 2 3x\n", "line 4.*'C'.*'3x'"),
        ("2\nA 0 1\nB 5 0\n", "equal"),
        ("2\nA 0 1\nB 1 0\n2\nA 0 1\nB 1 0\n", "second matrix"),
    ],
)
def test_faulty_phylip(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_fps(load):
    data = load("#FPS1\n#num_bits=10\n0102|ethyl acetate|extra\n8000|007\n")
    assert data.sample_names == ("ethyl acetate", "007")
    assert (data.values.shape, data.values.itemsize) == ((2, 10), 1)
    assert np.argwhere(data.values).tolist() == [[0, 0], [0, 9], [1, 7]]
    for faulty in ("0102|a\n01|b\n", "0102|a\n01zz|b\n"):
        with pytest.raises(InputError, match="line 2"):
            load(faulty, "data.fps")


def test_npy_is_mapped_read_only(tmp_path):
    np.save(tmp_path / "data.npy", VALUES)
    values = read(tmp_path / "data.npy").values
    assert_array_equal(values, VALUES)
    assert not values.flags.writeable and not values.flags.owndata


def test_npy_is_never_unpickled(tmp_path):
    np.save(tmp_path / "data.npy", VALUES.astype(object))
    with pytest.raises(InputError, match="not a readable"):
        read(tmp_path / "data.npy")


@pytest.mark.parametrize("frame", [FRAME, FRAME.reset_index(), FRAME.rename_axis("key")])
def test_parquet(tmp_path, frame):
    frame.to_parquet(tmp_path / "data[1].parquet")
    assert_is_frame(read(tmp_path / "data[1].parquet", "columns"))


def test_parquet_with_an_index_of_numbers(tmp_path):
    FRAME.set_axis(pd.Index([7157, 672], name="key")).to_parquet(tmp_path / "data.parquet")
    data = read(tmp_path / "data.parquet", "rows")
    assert (data.sample_names, data.feature_names) == (("7157", "672"), ("a", "b", "c"))


def test_parquet_without_names(tmp_path):
    FRAME.to_parquet(tmp_path / "data.parquet", index=False)
    assert_array_equal(read(tmp_path / "data.parquet").values, VALUES)


def test_workbook(tmp_path):
    path = tmp_path / "data.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Read me": []}).to_excel(book, sheet_name="Cover", index=False)
        FRAME.to_excel(book, sheet_name="Data", startrow=2, startcol=1)
        (2 * FRAME).to_excel(book, sheet_name="Doubled")
    data = read(path, "columns")
    assert_is_frame(data)
    assert "'Data'" in data.notes[0]
    assert_array_equal(read(path, "rows", sheet="Doubled").values, 2 * VALUES)
    with pytest.raises(InputError, match="'Cover'"):
        read(path, "rows", sheet="Other")


def test_a_workbook_keeps_its_names_and_digits(tmp_path):
    names = ['5" disk', "a\tb", "two\nlines", 7157, "1.0"]
    values = [[1, 0.1], [-2e-30, 1e16], [10, 100.01], [np.nan, 0], [3, 4]]
    pd.DataFrame(values, names, [24, 0.5]).to_excel(tmp_path / "data.xlsx", index_label="gene")
    data = read(tmp_path / "data.xlsx", "rows")
    assert (data.sample_names, data.feature_names) == (tuple(map(str, names)), ("24", "0.5"))
    assert_array_equal(data.values, values)


def test_text_named_as_a_workbook(load):
    assert_is_frame(load(FRAME.to_csv(sep="|"), "data.xls", samples="columns"))


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_h5ad(tmp_path, kind):
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"kind": pd.Categorical(["u", None, "u"])}, FRAME.columns)
    stored = anndata.AnnData(kind(VALUES.T), obs, pd.DataFrame(index=FRAME.index))
    stored.write_h5ad(tmp_path / "data.h5ad")
    data = read(tmp_path / "data.h5ad")
    assert_is_frame(data)
    assert sparse.issparse(data.values) == (kind is not np.asarray)
    assert data.annotations == {"kind": ("u", "", "u")}


@pytest.mark.parametrize(("prefix", "ending"), [("", ""), ("GSM1_", ".gz")])
def test_10x(tmp_path, prefix, ending):
    opener = gzip.open if ending else open
    with opener(tmp_path / f"{prefix}matrix.mtx{ending}", "wb") as file:
        mmwrite(file, sparse.coo_array(np.vstack([VALUES, [9, 9, 9]])))
    with opener(tmp_path / f"{prefix}features.tsv{ending}", "wt") as file:
        file.write("E1\t007\tGene Expression\nE2\tNA\tGene Expression\nA1\tCD3\tAntibody Capture\n")
    with pytest.raises(InputError, match=r"barcodes\.tsv is missing"):
        read(tmp_path)
    with opener(tmp_path / f"{prefix}barcodes.tsv{ending}", "wt") as file:
        file.write("a\nb\nc\n")
    data = read(tmp_path)
    assert_is_frame(data)
    assert sparse.issparse(data.values)
    assert "Antibody Capture" in data.notes[0]


@pytest.mark.parametrize(
    "suffix", ["npy", "npz", "parquet", "h5ad", "h5", "jsonl", "xlsx", "mtx", "fps", "gz", "zip"]
)
@pytest.mark.parametrize("content", [b"", b"PK\x03\x04\x14\x00cut", b"\x93NUMPY\x01"])
def test_damaged_files_give_one_line(tmp_path, suffix, content):
    (path := tmp_path / f"data.{suffix}").write_bytes(content)
    with pytest.raises(InputError, match=rf"\A.*data\.{suffix}.*\Z"):
        read(path)


def test_example():
    data = example()
    assert data.values.shape == (64, 6830)
    assert len(set(data.sample_names)) == 64
    assert data.annotations["cancer type"].count("RENAL") == 9
    assert data.values[0, :3] == pytest.approx([0.3, 1.18, 0.55])
