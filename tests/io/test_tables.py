"""Plain tables, as people save them."""

import bz2
import gzip
import lzma
import multiprocessing
import os
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from widetree import InputError, TooLargeError
from widetree._runtime import memory
from widetree.io.reading import read
from widetree.io.tables import body

CLEAN = "gene,A,007,1e5\nNA,1.5,-2,3\n007,4,5.25,6\nNA,7,,9.5\nSEPT2,10,11,1200.5\n"
VALUES = [[1.5, -2, 3], [4, 5.25, 6], [7, np.nan, 9.5], [10, 11, 1200.5]]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture(params=["by cell", "in bulk", "in bulk, a row at a time"])
def load(request, tmp_path, monkeypatch):
    """Read some text with the bulk parser and with the cell reader."""
    if request.param == "by cell":
        monkeypatch.setattr(body, "parse_numbers", lambda *_: False)
    if "a row" in request.param:
        monkeypatch.setattr(body, "_BLOCK_CELLS", 1)

    def load(text, samples="columns"):
        path = tmp_path / "table.txt"
        path.write_bytes(text.encode())
        return read(path, samples)

    return load


def each_line(text, form):
    return "".join(form.format(line) + "\n" for line in text.splitlines())


SAME_TABLE = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",,", ",NA,").replace(",", "   "),
    "space after commas": CLEAN.replace(",", ", "),
    "decimal commas": SEMICOLONS,
    "decimal commas and tabs": SEMICOLONS.replace(";", "\t"),
    "semicolons with points": CLEAN.replace(",", ";"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "title": "My experiment\n" + CLEAN,
    "title with commas": "Study 4, liver, 2019\n\n" + CLEAN,
    "padded title": "Table S1,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2020-01-05\nRows,4\n" + CLEAN,
    "comments": "# made by a tool, version 2\n# a, b, c, d\n" + CLEAN,
    "commented header": "# made by a tool\n#" + CLEAN,
    "separator hint": "sep=;\n" + SEMICOLONS,
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "trailing separators": each_line(CLEAN, "{},,"),
    "trailing separators in the body": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "trailing separator in the header": CLEAN.replace("\n", ",\n", 1),
    "empty first column": each_line(CLEAN, ",{}"),
    "all quoted": each_line(CLEAN, '"{}"').replace(",", '","'),
    "empty corner": CLEAN.removeprefix("gene"),
    "short header": CLEAN.removeprefix("gene,"),
    "short header under a title": "Liver study\n" + CLEAN.removeprefix("gene,"),
    "short header with trailing separators": each_line(CLEAN.removeprefix("gene,"), "{},"),
    "total": CLEAN + "Total,22.5,14.25,1219\n",
    "footnote": CLEAN + "\nSource: our lab,,,\n",
    "unassigned reads": CLEAN + "__no_feature,5,5,5\n__ambiguous,1,1,1\n",
    "a formula's error": CLEAN.replace(",,", ",#DIV/0!,"),
    "a formula's error in German": SEMICOLONS.replace(";;", ";#WERT!;"),
    "text at both ends": each_line(CLEAN, '{},"x"'),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "everything": "\ufeffTitle;;;;\r\n\r\n" + each_line(SEMICOLONS, "{};\r") + ";;;;\r\n",
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_saved_forms_read_alike(load, form):
    data = load(SAME_TABLE[form])
    assert data.sample_names == ("A", "007", "1e5")
    assert data.feature_names == ("NA", "007", "NA", "SEPT2")
    assert_array_equal(data.values.T, VALUES)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_compressed(tmp_path, pack):
    path = tmp_path / "table.csv.any"
    path.write_bytes(pack(CLEAN.encode()))
    assert_array_equal(read(path, "rows").values, VALUES)
    path.write_bytes(pack(CLEAN.encode())[:-12])
    with pytest.raises(InputError, match="cut short"):
        read(path, "rows")


def test_zipped(tmp_path):
    with zipfile.ZipFile(tmp_path / "table.zip", "w") as archive:
        archive.writestr("table.csv", CLEAN)
    assert_array_equal(read(tmp_path / "table.zip", "rows").values, VALUES)


@pytest.mark.parametrize(
    "typo", ["1O.5", "4..2", "abc", "1_000", "12,5", "<0.1", "####", "0x10", "1e"]
)
@pytest.mark.parametrize("row", range(3))
@pytest.mark.parametrize("column", range(1, 4))
def test_a_mistyped_number_is_named(tmp_path, typo, row, column):
    rows = [[f"g{at}", "1.5", "2", "3"] for at in range(3)]
    rows[row][column] = typo
    path = tmp_path / "table.tsv"
    path.write_text("\n".join("\t".join(cells) for cells in [["id", "s1", "s2", "s3"], *rows]))
    with pytest.raises(InputError) as error:
        read(path, "columns")
    assert all(part in str(error.value) for part in (f"'g{row}'", f"'s{column}'", repr(typo)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("\n \n", "empty"),
        ("gene,a,b\n", "no rows"),
        ("just some words\n", "no rows"),
        (CLEAN + "last,1", "line 6 has 2 cells"),
        (CLEAN + "las", "line 6 has 1 cell"),
        (CLEAN.replace("4,", "4,4,"), "line 3 has 5 cells"),
        ("g\ta\tb\nx\t1,234\t5\ny\t2,345\t6\n", "'1,234' is not a number"),
        ("g;a;b\nx;1.234;5\ny;2.345;6\nz;7;3.210\n", "'1.234' is not a number"),
        ("g;a;b\nx;1,5;2,5\ny;3,5;4.5\n", "'4.5' is not a number"),
        ("g,a,b\nx,n.d.,1\ny,n.d.,2\nz,3,3\n", "'n.d.' is not a number"),
        ("a,b,c\n1x,2,3\n4,5,6\n7,8,9\n", "'1x' is not a number"),
        ("1.5,2.5,3.x\n4.5,5.5,6.5\n7.5,8.5,9.5\n", "'3.x' is not a number"),
        (CLEAN.encode("utf-16-le").decode(), "not UTF-8"),
    ],
)
def test_faulty_tables(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_thousands_separators_where_they_are_plain(load):
    data = load('g,a,b\nx,"1,234.5",2.5\ny,"2,000,000",3.25\n', "rows")
    assert_array_equal(data.values, [[1234.5, 2.5], [2e6, 3.25]])


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (("1\xa0064\xa0812,5", "2\xa0000,25", "7", "3 100,5"), [1064812.5, 2000.25, 7, 3100.5]),
        (("1.131.942", "2.000", "7", "3.100.500"), [1131942, 2000, 7, 3100500]),
    ],
)
def test_continental_thousands_among_tabs(load, cells, values):
    data = load("g\ta\tb\nx\t{}\t{}\ny\t{}\t{}\n".format(*cells), "rows")
    assert_array_equal(data.values.ravel(), values)


def test_annotation_rows_and_columns_are_not_data(load):
    data = load(
        "probe,Entrez ID,chr,symbol,Length,s1,s2,s3,notes\n"
        "tissue,,,,,liver,lung,liver,\n"
        "Batch,,,,,1,2,02,\n"
        "p1,7157,17,TP53,2512,1,2,3,\n"
        "p2,672,X,BRCA1,7088,4,5,6,check\n"
        "p3,,2,NA,900,7,8,9,\n"
    )
    assert_array_equal(data.values.T, np.arange(1, 10).reshape(3, 3))
    assert data.annotations == {"tissue": ("liver", "lung", "liver"), "Batch": ("1", "2", "02")}
    assert "'Length'" in " ".join(data.notes)


def test_label_columns_of_samples_in_rows(load):
    data = load("length,width,species,class\n5.1,3.5,setosa,0\n4.9,3,setosa,0\n6,2,other,1\n", None)
    assert data.feature_names == ("length", "width")
    assert data.annotations == {"species": ("setosa", "setosa", "other"), "class": ("0", "0", "1")}


def test_text_between_the_numbers(load):
    data = load("id,s1,call1,s2,call2\ng1,1,P,2,A\ng2,3,A,4,P\n")
    assert data.sample_names == ("s1", "s2")
    assert_array_equal(data.values, [[1, 3], [2, 4]])


def test_quoted_names(load):
    data = load('id,"a,\nb","say ""hi"""\n"x,y",1,2\n5" UTR,3,4\n')
    assert data.sample_names == ("a,\nb", 'say "hi"')
    assert data.feature_names == ("x,y", '5" UTR')


@pytest.mark.parametrize(
    ("text", "rows", "columns"),
    [
        ("1,2,3\n4,5,6\n", "01", "012"),
        ("0,1,2\n0.5,1.5,2.5\n3.5,4.5,5.5\n", "01", "012"),
        ("x,y,z\n1,2,3\n4,5,6\n", "01", "xyz"),
        ("# x y z\n1 2 3\n4 5 6\n", "01", "xyz"),
        ("x\n1.5\n2.5\n", "01", "x"),
        ("1.5\n2.5\n", "01", "0"),
        ("NA,2,3\n4,5,6\n", "01", "012"),
        ("#DIV/0!,2,3\n4,5,6\n", "01", "012"),
        ("x,y,z\n#REF!,2,3\n4,5,6\n#N/A,1,\n", "012", "xyz"),
    ],
)
def test_rows_without_names_are_samples(load, text, rows, columns):
    data = load(text, None)
    assert (list(data.sample_names), list(data.feature_names)) == (list(rows), list(columns))


@pytest.mark.parametrize(
    ("text", "rows", "columns"),
    [
        ("ID,a,b\n7157,1,2\n672,3,4\n", ["7157", "672"], ["a", "b"]),
        (",0,1\n0,1.5,2\n1,3,4\n", ["0", "1"], ["0", "1"]),
        ("gene,10,20\nx,1,2\ny,3,4\n", ["x", "y"], ["10", "20"]),
        ("code,a,b\n007,1,2\n010,3,4\n", ["007", "010"], ["a", "b"]),
        ("code,a,b\n007,1,2\n1e5,3,4\nNA,5,6\n", ["007", "1e5", "NA"], ["a", "b"]),
        ('"","gene","a","b"\n"1","x",1,2\n"2","y",3,4\n', ["x", "y"], ["a", "b"]),
        ('"a" "b"\n"x y" 1 2\n"z" 3 4\n', ["x y", "z"], ["a", "b"]),
        ("g1,1,2\ng2,3,4\n", ["g1", "g2"], ["0", "1"]),
        ("gene,a\nx,1\ny,2\n", ["x", "y"], ["a"]),
        ("gene,a,b\nx,1,2\n", ["x"], ["a", "b"]),
        (",ctrl,,ko,\ngene,a,b,c,d\nx,1,2,3,4\ny,5,6,7,8\n", ["x", "y"], list("abcd")),
        ("gene,a,b,c\nx,1,2,\ny,3,4,\nz,5,6,7\n", list("xyz"), list("abc")),
        ("gene,a,b,c\nx,,,\ny,3,4,5\nz,,,\n", list("xyz"), list("abc")),
    ],
)
def test_named_rows_need_the_axis(load, text, rows, columns):
    data = load(text, "rows")
    assert (list(data.sample_names), list(data.feature_names)) == (rows, columns)
    with pytest.raises(InputError, match=f"'{rows[0]}'.*--samples rows"):
        load(text, None)


@pytest.mark.parametrize(
    "text", [",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n", ",a,b,c\na,0,,\nb,1,0,\nc,2,3,0\n"]
)
def test_a_labelled_table_of_distances(load, text):
    data = load(text, None)
    assert data.distances
    assert_array_equal(data.values, [[0, 1, 2], [1, 0, 3], [2, 3, 0]])


def test_a_header_of_wavelengths(load):
    spectra = pd.DataFrame(np.random.default_rng(0).random((4, 12)), columns=range(400, 424, 2))
    assert_array_equal(load(spectra.to_csv(index=False), None).values, spectra)


def test_correlations_are_not_distances(load):
    assert not load(",a,b\na,1,0.5\nb,0.5,1\n", "rows").distances


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(3000, 130)) * 10.0 ** rng.integers(-200, 200, (3000, 1))
    values[rng.random(values.shape) < 0.01] = np.nan
    frame = pd.DataFrame(values).add_prefix("s").add_prefix("g", axis=0)
    path = tmp_path_factory.mktemp("large") / "table.tsv"
    frame.to_csv(path, sep="\t", na_rep="NA")
    return path, frame


def test_large_tables_round_trip_exactly_in_bulk(large, tmp_path, monkeypatch):
    path, frame = large
    monkeypatch.delattr(body.Body, "_by_cell")
    assert_array_equal(read(path, "rows").values, frame)
    frame.T.to_csv(tmp_path / "wide.csv", sep=";", decimal=",")
    wide = read(tmp_path / "wide.csv", "columns")
    assert_array_equal(wide.values, frame)
    assert wide.sample_names == tuple(frame.index)
    frame.to_csv(tmp_path / "spaced.txt", sep=" ", na_rep="NA", index_label="id")
    assert_array_equal(read(tmp_path / "spaced.txt", "rows").values, frame)


def test_a_typo_deep_in_a_large_table(large, tmp_path):
    lines = large[0].read_text().splitlines()
    lines[2222] += "x"
    (tmp_path / "table.tsv").write_text("\n".join(lines))
    with pytest.raises(InputError, match=r"line 2223 \(row 'g2221'\), column 131 \('s129'\)"):
        read(tmp_path / "table.tsv", "rows")


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_reading_after_a_fork(large):
    read(large[0], "rows")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(read, (large[0], "rows")).get(60).values, large[1])


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's address limit")
@pytest.mark.parametrize("limit", [0.7e9, 1.5e9])
def test_reading_under_an_address_limit(large, limit):
    code = (
        f"import resource; resource.setrlimit(resource.RLIMIT_AS, ({limit:.0f}, {limit:.0f}))\n"
        f"import widetree; print(widetree.read({str(large[0])!r}, 'rows').values[-1].tolist())"
    )
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert output.strip() == str(large[1].iloc[-1].tolist())


def test_a_table_past_the_memory_is_refused(large, monkeypatch):
    monkeypatch.setattr(memory, "SMALL_JOB", 0)
    monkeypatch.setattr(memory, "_available", lambda: 10**6)
    with pytest.raises(TooLargeError, match="needs"):
        read(large[0], "rows")


@pytest.mark.parametrize("above", [b"", b"gene,a,b\nx,1,2\n"])
@pytest.mark.parametrize(
    ("megabytes", "error", "message"),
    [(3, InputError, "holds nearly the whole file"), (2000, TooLargeError, "longer than the")],
)
def test_one_enormous_line(tmp_path, above, megabytes, error, message):
    packed = gzip.compress(above) + gzip.compress(b"1.5," * 250_000) * megabytes
    (tmp_path / "table.csv.gz").write_bytes(packed)
    with pytest.raises(error, match=f"line {3 if above else 1} .*{message}"):
        read(tmp_path / "table.csv.gz", "rows")


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        read(tmp_path / "absent.csv")
