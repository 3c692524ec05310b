"""TreeView files and CSV text."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from Bio import Cluster
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.cluster.hierarchy import leaves_list, linkage

from widetree import Dataset, InputError, Tree
from widetree.io.reading import read
from widetree.io.spreadsheet import csv_text, write_csv
from widetree.io.writers.treeview import write_treeview

VALUES = np.random.default_rng(0).normal(size=(5, 7))
BY_SAMPLE, BY_FEATURE = linkage(VALUES, "average"), linkage(VALUES.T, "average")


def rows_of(path):
    return [line.split("\t") for line in path.read_text().splitlines()]


def test_treeview_files_agree_with_each_other(tmp_path):
    values = np.where(np.eye(5, 7), np.nan, VALUES)
    data = Dataset(values, list("abcde"), list("tuvwxyz"), {"kind": list("ppqqq")})
    trees = Tree.from_linkage(BY_SAMPLE), Tree.from_linkage(BY_FEATURE)
    cdt, atr, gtr = write_treeview(tmp_path / "run.1", data, *trees)
    assert cdt.name == "run.1.cdt"
    samples, features = leaves_list(BY_SAMPLE), leaves_list(BY_FEATURE)
    back = read(cdt)
    assert_array_equal(back.values, values[samples][:, features])
    assert back.annotations == {"kind": tuple("ppqqq"[at] for at in samples)}
    table = rows_of(cdt)
    for path, leaves, Z in (
        (atr, table[1][4:], BY_SAMPLE),
        (gtr, [row[0] for row in table[4:]], BY_FEATURE),
    ):
        under = {leaf: [leaf] for leaf in leaves}
        for node, left, right, _ in rows_of(path):
            under[node] = under.pop(left) + under.pop(right)
        assert list(under.values()) == [leaves]
        assert [float(row[3]) for row in rows_of(path)] == pytest.approx(1 - Z[:, 2] / Z[-1, 2])


def test_treeview_table_is_what_biopython_writes(tmp_path):
    data = Dataset(sparse.csr_array(VALUES), list("abcde"), list("tuvwxyz"))
    cdt, _ = write_treeview(tmp_path / "ours", data, Tree.from_linkage(BY_SAMPLE))
    record = Cluster.Record()
    record.data, record.uniqid = VALUES.T, "UNIQID"
    record.geneid, record.expid = list("tuvwxyz"), list("abcde")
    nodes = [[int(at if at < 5 else 4 - at) for at in merge[:2]] for merge in BY_SAMPLE]
    tree = Cluster.Tree([Cluster.Node(*pair) for pair in nodes])
    record.save(str(tmp_path / "theirs"), expclusters=tree)
    ours, theirs = rows_of(cdt), rows_of(tmp_path / "theirs.cdt")
    assert [row[:2] for row in ours] == [row[:2] for row in theirs]
    assert (
        sorted(zip(ours[0], ours[1], ours[3], strict=True))[3:]
        == sorted(zip(theirs[0], theirs[1], theirs[3], strict=True))[3:]
    )


def test_treeview_refuses_a_tree_of_other_data(tmp_path):
    with pytest.raises(InputError, match="7 leaves for 5 samples"):
        write_treeview(tmp_path / "run", VALUES, Tree.from_linkage(BY_FEATURE))


def test_treeview_takes_linkage_matrices(tmp_path):
    trees = Tree.from_linkage(BY_SAMPLE), Tree.from_linkage(BY_FEATURE)
    expected = write_treeview(tmp_path / "trees", VALUES, *trees)
    written = write_treeview(tmp_path / "matrices", VALUES, BY_SAMPLE, BY_FEATURE.tolist())
    assert list(map(rows_of, written)) == list(map(rows_of, expected))


def test_treeview_drops_the_feature_tree_of_an_earlier_export(tmp_path):
    write_treeview(tmp_path / "run", VALUES, BY_SAMPLE, BY_FEATURE)
    written = write_treeview(tmp_path / "run", VALUES, BY_SAMPLE)
    assert set(tmp_path.glob("run.*")) == set(written)


def test_treeview_never_replaces_its_input(tmp_path):
    cdt, _ = write_treeview(tmp_path / "run", VALUES, BY_SAMPLE)
    with pytest.raises(InputError, match=r"run\.cdt, which is an input"):
        write_treeview(tmp_path / "run", read(cdt), BY_SAMPLE)


def test_csv_files_carry_a_byte_order_mark_and_csv_text_does_not(tmp_path):
    columns = {"sample": ["Zürich", "细胞", "a,b"]}
    write_csv(tmp_path / "a.csv", columns)
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbfsample\n")
    assert pd.read_csv(tmp_path / "a.csv").to_dict("list") == columns
    assert csv_text(columns).startswith("sample\n")


def cells_of(texts):
    return [row[0] for row in csv.reader(io.StringIO(csv_text({"name": texts})))][1:]


def test_ordinary_names_stay_as_typed():
    names = ["NA", "007", "-1.5", "+2", "-1e-5", "a-b", "x=1", 'say "hi", twice', "a\nb", "é", "-"]
    assert cells_of(names) == names
    assert csv_text({"n": np.array([-1, 2]), "x": [0.5, None]}) == "n,x\n-1,0.5\n2,\n"


def test_formulas_become_text():
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1"]
    assert all(cell.startswith("'") for cell in cells_of(formulas))
    assert cells_of(["a;=1+1"]) == ["a;'=1+1"]
    assert csv_text({"=x": []}) == "'=x\n"
