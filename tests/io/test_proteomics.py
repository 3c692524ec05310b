"""The tables of MaxQuant and DIA-NN."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from widetree import InputError, read

PROTEIN_GROUPS = Path(__file__).with_name("protein_groups.txt")
RUNS = [rf"D:\study\run {at}.raw" for at in range(3)]
QUANTITIES = [[1.5e6, np.nan, 0], [2e5, 3e5, np.nan], [7e4, 8e4, 9e4]]


@pytest.fixture
def groups():
    groups = pd.read_csv(PROTEIN_GROUPS, sep="\t")
    groups["Reverse"] = np.where(groups["id"].isin([4, 20]), "+", "")
    groups["Potential contaminant"] = np.where(groups["id"].isin([20, 31]), "+", "")
    return groups


@pytest.fixture
def load(tmp_path):
    def load(frame, **options):
        frame.to_csv(tmp_path / "table.txt", sep="\t", index=False)
        return read(tmp_path / "table.txt", **options)

    return load


def assert_holds(data, groups, prefix):
    flags = groups.filter(["Reverse", "Potential contaminant", "Only identified by site"])
    wanted = groups[(flags != "+").all(axis=1)].set_index("Protein IDs").filter(regex=f"^{prefix}")
    assert len(wanted) < len(groups)
    assert_array_equal(data.values, wanted.T)
    assert (data.sample_names, data.feature_names) == (tuple(wanted), tuple(wanted.index))


def test_lfq_columns_less_flagged_rows(groups, load):
    assert read(PROTEIN_GROUPS).values.shape == (6, 60)
    data = load(groups)
    assert data.format == "MaxQuant"
    assert "Left out 3 rows" in data.notes[1]
    assert_holds(data, groups, "LFQ intensity ")


def test_the_table_as_a_workbook(groups, tmp_path):
    groups.to_excel(tmp_path / "table.xlsx", index=False, startrow=2)
    assert_holds(read(tmp_path / "table.xlsx"), groups, "LFQ intensity ")


def test_rows_only_identified_by_site_and_zeros(groups, load):
    groups["Only identified by site"] = ["+"] + [""] * (len(groups) - 1)
    groups.loc[1, "LFQ intensity ctrl_1"] = 0
    assert_holds(load(groups), groups, "LFQ intensity ")


def test_intensities_where_there_is_no_lfq(groups, load):
    assert_holds(load(groups.drop(columns=groups.filter(like="LFQ"))), groups, "Intensity ")


@pytest.mark.parametrize(
    ("keep", "prefix"),
    [
        ("Intensity *", "Intensity "),
        ("Intensity*", "Intensity "),
        ("iBAQ *", "iBAQ [cd]"),
        ("*ctrl*", "LFQ intensity ctrl"),
        (["LFQ*_1", "LFQ*_2"], "LFQ.*_[12]"),
    ],
)
def test_keep_chooses_the_columns(groups, load, keep, prefix):
    absolute = groups.filter(regex="^Intensity").rename(columns=lambda name: "iBAQ" + name[9:]) // 7
    groups = groups.join(absolute).assign(**{"iBAQ peptides": 7})
    assert_holds(load(groups, keep=keep), groups, prefix)


def test_a_pattern_that_matches_nothing():
    with pytest.raises(InputError, match=r"'iBAQ \*' matches no column.*LFQ intensity ctrl_1"):
        read(PROTEIN_GROUPS, keep="iBAQ *")


def test_reporter_channels_come_before_their_sums(groups, load):
    channels = {f"Reporter intensity corrected {at}": groups["id"] + at for at in range(4)}
    counts = {f"Reporter intensity count {at}": 3 for at in range(4)}
    groups = groups.drop(columns=groups.filter(like="LFQ")).assign(**channels, **counts)
    assert_holds(load(groups), groups, "Reporter intensity corrected")


def test_silac_needs_a_choice(groups, load):
    groups = groups.assign(**{"Ratio H/L": 1.0, "Ratio H/L a": 0.5, "Ratio H/L b": 2.5})
    with pytest.raises(InputError, match=r"SILAC.*--keep"):
        load(groups)
    assert_holds(load(groups, keep="Ratio H/L *"), groups, "Ratio H/L ")


def test_a_bad_cell_is_placed_in_the_file(groups, load):
    groups = groups.astype({"LFQ intensity drug_3": str})
    groups.loc[59, "LFQ intensity drug_3"] = "12x"
    with pytest.raises(InputError, match=r"line 61 .*column 19 .*'12x'"):
        load(groups)


PROTEINS = {
    "Protein.Group": ["P1;P2", "P3", "P4"],
    "Protein.Names": ["A_HUMAN", "", ""],
    "Genes": ["A", "", "C"],
    "First.Protein.Description": ['Kinase, 5" type', "", ""],
}
COUNTS = {"N.Sequences": [12, 3, 1], "N.Proteotypic.Sequences": [10, 3, 0]}
PRECURSORS = {
    "Proteotypic": [0, 1, 1],
    "Stripped.Sequence": ["AAK", "AAK", "CR"],
    "Modified.Sequence": ["AAK", "AAK", "C(UniMod:4)R"],
    "Precursor.Charge": [2, 3, 2],
    "Precursor.Id": ["AAK2", "AAK3", "C(UniMod:4)R2"],
}
GENES = {"Genes": ["A", "B;C", "D"]}


@pytest.mark.parametrize(
    ("columns", "names", "runs"),
    [
        (PROTEINS, "Protein.Group", RUNS),
        (PROTEINS | COUNTS, "Protein.Group", RUNS),
        (PROTEINS | COUNTS, "Protein.Group", ["a", "b", "c"]),
        (PROTEINS | PRECURSORS, "Precursor.Id", RUNS),
        (GENES, "Genes", RUNS),
        (GENES | COUNTS, "Genes", RUNS),
    ],
)
def test_dia_nn_matrices(load, columns, names, runs):
    data = load(pd.DataFrame(columns).join(pd.DataFrame(QUANTITIES, columns=runs)))
    assert data.format == "DIA-NN"
    assert (data.sample_names, data.feature_names) == (tuple(runs), tuple(columns[names]))
    assert_array_equal(data.values.T, QUANTITIES)


def test_a_row_of_totals_is_no_protein(groups, load):
    matrix = pd.DataFrame(PROTEINS | PRECURSORS).join(pd.DataFrame(QUANTITIES, columns=RUNS))
    for frame in (groups, matrix):
        total = {frame.columns[0]: "Total", **frame.sum(numeric_only=True)}
        data = load(pd.concat([frame, pd.DataFrame([total])]))
        assert_array_equal(data.values, load(frame).values)


def test_dia_nns_main_report_is_refused(load):
    runs = {"File.Name": RUNS, "Run": list("abc")}
    with pytest.raises(InputError, match="pg_matrix"):
        load(pd.DataFrame(runs | PROTEINS | {"PG.MaxLFQ": 1e5} | PRECURSORS))


@pytest.mark.parametrize("heading", ["Genes", "Protein IDs", "Protein group", "Sequence"])
def test_one_familiar_heading_makes_no_format(load, heading):
    frame = pd.DataFrame({heading: list("xyz"), "a": [1, 2, 3], "b": [4, 5, 6]})
    assert load(frame, samples="rows").format == "TSV"
