"""Sample sheets and CLS files."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_iris

from widetree import Dataset, InputError
from widetree.io.reading import read
from widetree.io.sample_sheets.annotate import annotate

DATA = Dataset(np.eye(3), ["NA", "007", "s-3"])
SHEET = {"kind": ["u", "v", "w"], "name": ["s-3", "NA", "007"]}


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="sheet.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return saved


@pytest.mark.parametrize(
    "text",
    [
        "name,kind\ns-3,u\nNA,v\n007,w\n",
        "kind;name;\nu;s-3;\n\nv;NA;\nw;007;\n",
        "My samples\nname\tkind\ns-3\tu\nNA\tv\n007\tw\n",
        "My samples,\nname,kind\ns-3,u\nNA,v\n007,w\n",
        "#SampleID\tkind\ns-3\tu\nNA\tv\n007\tw\n",
        "#Identifier\tKind\n#STRING\tSTRING\nSAMPLE_ID\tkind\ns-3\tu\nNA\tv\n007\tw\n",
        '"kind"\n"s-3" "u"\n"NA" "v"\n"007" "w"\n',
        ",kind\ns-3,u\nNA,v\n007,w\n",
    ],
)
def test_sheets_join_by_name(saved, text):
    data = annotate(DATA, saved(text))
    assert (data.annotations, data.notes) == ({"kind": ("v", "w", "u")}, ())


def test_a_sheet_without_a_header(saved):
    data = annotate(DATA, saved("s-3,u\nNA,v\n007,w\n"))
    assert (data.annotations, data.notes) == ({"label": ("v", "w", "u")}, ())


@pytest.mark.parametrize(
    "frame",
    [SHEET, pd.DataFrame(SHEET), pd.DataFrame(SHEET).set_index("name"), pl.DataFrame(SHEET)],
)
def test_frames_join_by_name(frame):
    assert annotate(DATA, frame).annotations == {"kind": ("v", "w", "u")}


def test_a_workbook(tmp_path):
    pd.DataFrame(SHEET | {"dose": [1, 2.5, None]}).to_excel(tmp_path / "s.xlsx", index=False)
    assert annotate(DATA, tmp_path / "s.xlsx").annotations["dose"] == ("2.5", "", "1")


def test_mismatches_are_reported():
    data = annotate(DATA, {"name": ["NA", "007", "other"], "kind": "uvw"})
    assert data.annotations == {"kind": ("u", "v", "")}
    assert "'s-3'" in data.notes[0] and "'other'" in data.notes[1]


def test_names_changed_by_tools():
    paths = Dataset(np.eye(2), ["out/A-1.bam", "X2.b"])
    data = annotate(paths, {"name": ["2-b", "a_1"], "kind": "uv"})
    assert data.annotations == {"kind": ("v", "u")}
    assert "apart from" in data.notes[0]


def test_sheets_that_cannot_be_joined():
    with pytest.raises(InputError, match=r"'NA'.*'x'"):
        annotate(DATA, {"name": "xyz", "kind": "uvw"})
    with pytest.raises(InputError, match="'NA' twice"):
        annotate(DATA, {"name": ["NA", "NA"], "kind": "uv"})


def test_samples_without_names_go_in_order():
    data = annotate(np.eye(3), {"kind": "uvw", "batch": [2, 1, 0]})
    assert data.annotations == {"kind": ("u", "v", "w"), "batch": ("2", "1", "0")}


def test_annotations_choose_the_axis(saved):
    table = saved("id,a,b\nx,1,2\ny,3,4\nz,5,6\n", "table.csv")
    assert read(table, annotations={"id": "ba", "kind": "uv"}).sample_names == ("a", "b")
    assert read(table, annotations={"id": "xy", "kind": "uv"}).sample_names == ("x", "y", "z")
    assert read(table, annotations=saved("2 2 1\n# u v\n0 1\n", "a.cls")).sample_names == ("a", "b")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3 2 1\n# u v\nv u v\n", {"class": ("v", "u", "v")}),
        ("3 2 1\n# u v\n1 0 1\n", {"class": ("v", "u", "v")}),
        ("3 2 1\n#u v\nx y\nx\n", {"class": ("u", "v", "u")}),
        ("3\t2\t1\n#\tno drug\tv\n0\t1\t0\t\n", {"class": ("no drug", "v", "no drug")}),
        ("#numeric\n#time\n0 1.5 3\n", {"time": ("0", "1.5", "3")}),
    ],
)
def test_cls(saved, text, expected):
    assert annotate(DATA, saved(text, "labels.cls")).annotations == expected


@pytest.mark.parametrize("text", ["2 2 1\n# u v\n0 1\n", "3 2 1\n# u v\n0 1\n", "3 2\n"])
def test_faulty_cls(saved, text):
    with pytest.raises(InputError, match="samples"):
        annotate(DATA, saved(text, "labels.cls"))


NUMBERED = Dataset(np.eye(3), ["1", "2", "3"])


@pytest.mark.parametrize(
    "text",
    [
        "run_order,sample,group\n1,3,c\n2,1,a\n3,2,b\n",
        '"","sample","group"\n"1",3,"c"\n"2",1,"a"\n"3",2,"b"\n',
        '"SampleID" "group"\n"1" 3 "c"\n"2" 1 "a"\n"3" 2 "b"\n',
        "id,group,Sample Name\n1,c,3\n2,a,1\n3,b,2\n",
        "replicate,mouse,group\n1,3,c\n2,1,a\n1,2,b\n",
        "run_order,mouse,group\n1,1,a\n2,2,b\n3,3,c\n",
    ],
)
def test_numbers_that_fit_by_chance(saved, text):
    assert annotate(NUMBERED, saved(text)).annotations["group"] == ("a", "b", "c")


def test_the_column_headed_sample_wins_with_fewer_matches(saved):
    data = annotate(NUMBERED, saved("run_order,sample,group\n1,3,c\n2,1,a\n3,4,d\n"))
    assert data.annotations["group"] == ("a", "", "c")


@pytest.mark.parametrize("last", [2, 4])
def test_two_columns_that_fit(saved, last):
    with pytest.raises(InputError, match=r"'run_order', 'mouse'.*'sample'"):
        annotate(NUMBERED, saved(f"run_order,mouse,group\n1,3,c\n2,1,a\n3,{last},b\n"))


@pytest.mark.parametrize(("name", "key"), [("c1ccccc1", "C1CCCCC1"), ("C=C", "C#C")])
def test_another_molecule_is_no_match(name, key):
    sheet = {"smiles": [key, "CCO", "CCN"], "kind": "uvw"}
    data = annotate(Dataset(np.eye(3), [name, "CCO", "CCN"]), sheet)
    assert data.annotations["kind"] == ("", "v", "w")
    assert repr(name) in data.notes[0] and repr(key) in data.notes[0]


def test_only_some_names_were_changed():
    data = annotate(Dataset(np.eye(2), ["a", "CD4."]), {"name": ["CD4+", "a"], "kind": "uv"})
    assert data.annotations["kind"] == ("v", "u") and "'CD4.' with 'CD4+'" in data.notes[0]


def test_notes_hold_no_folders():
    paths = Dataset(np.eye(2), ["/home/anna/a.bam", "C:\\anna\\b.bam"])
    notes = annotate(paths, {"name": ["a", "anna/c.bam"], "kind": "uv"}).notes
    assert len(notes) == 3 and "anna" not in str(notes)


@pytest.mark.parametrize("as_table", [lambda y: y, pd.Series.to_frame])
def test_pandas_objects_align_by_index(as_table):
    X, y = load_iris(return_X_y=True, as_frame=True)
    for rows in (X, X.sample(frac=1, random_state=0), X[40:120]):
        for labels in (y, y.sample(frac=1, random_state=1)):
            found = annotate(rows, as_table(labels)).annotations
            assert found == {"target": tuple(map(str, y[rows.index]))}


def test_an_index_is_preferred_to_a_run_order():
    sheet = pd.DataFrame({"run_order": [1, 2, 3], "kind": list("uvw")})
    assert annotate(pd.DataFrame(np.eye(3)), sheet[::-1]).annotations["kind"] == ("u", "v", "w")
    assert annotate(pd.DataFrame(np.eye(3)), sheet).annotations["kind"] == ("u", "v", "w")


def test_an_index_that_cannot_be_aligned():
    with pytest.raises(InputError, match="shuffled"):
        annotate(np.eye(3), pd.Series(list("uvw"), [2, 0, 1]))
    with pytest.raises(InputError, match="counts from 0"):
        annotate(NUMBERED, pd.Series(list("uvw")))


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Categorical, pd.Series, pl.Series])
def test_labels_in_order(kind):
    for data in (DATA, np.eye(3), pd.DataFrame(np.eye(3))):
        assert annotate(data, kind([2, 0, 1])).annotations == {"label": ("2", "0", "1")}
    with pytest.raises(InputError, match="2 labels for 3 samples"):
        annotate(DATA, kind([2, 0]))


@pytest.mark.parametrize("labels", [3, np.eye(3), {"kind": 3}])
def test_what_holds_no_labels(labels):
    with pytest.raises(InputError, match="one label a sample"):
        annotate(DATA, labels)


def test_the_reading_of_a_cls_file_is_stated(saved):
    (note,) = annotate(DATA, saved("3 2 1\n# MUT WT\n1 1 0\n", "labels.cls")).notes
    assert "sample 'NA' has label '1', read as 'WT'" in note and "GSEA would read 'MUT'" in note
