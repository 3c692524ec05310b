"""Headers of several rows, row names in several columns, and tables of TRUE and FALSE."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from widetree import read

DESIGNS = {
    "hours": pd.MultiIndex.from_product([["ctrl", "drug"], [6, 24, 72]], names=["arm", "hours"]),
    "any heading": pd.MultiIndex.from_product(
        [["wt", "ko"], [0.5, 1.5, 4.5]], names=["line", "uM"]
    ),
    "two by two": pd.MultiIndex.from_product([["ctrl", "drug"], [1, 2]], names=["arm", "rep"]),
    "words": pd.MultiIndex.from_product([["ctrl", "drug"], ["x", "y"]], names=["arm", "site"]),
    "three levels": pd.MultiIndex.from_product(
        [["wt", "ko"], ["ctrl", "drug"], [1, 2, 3]], names=["line", "arm", "mouse"]
    ),
    "unbalanced": pd.MultiIndex.from_tuples(
        [("ctrl", 1), ("ctrl", 2), ("ctrl", 3), ("ctrl", 4), ("ko", 1), ("ko", 2), ("ko", 3)],
        names=["arm", "tube"],
    ),
}
GENES = pd.Index([f"g{at}" for at in range(30)])
FEATURES = {
    "named": GENES.rename("gene"),
    "named otherwise": GENES.rename("metabolite"),
    "unnamed": GENES,
    "two levels": pd.MultiIndex.from_arrays(
        [np.repeat(["up", "down", "flat"], 10), GENES], names=["trend", "gene"]
    ),
}


def frame_of(features, samples, counts=False):
    rng = np.random.default_rng(0)
    shape = len(features), len(samples)
    values = rng.poisson(200, shape) if counts else rng.normal(size=shape).round(3)
    return pd.DataFrame(values, features, samples)


@pytest.fixture(params=["csv", "xlsx"])
def saved(request, tmp_path):
    def saved(frame, **options):
        path = tmp_path / f"table.{request.param}"
        (frame.to_csv if request.param == "csv" else frame.to_excel)(path, **options)
        return path

    return saved


@pytest.fixture
def load(tmp_path):
    def load(text, samples="columns"):
        (tmp_path / "table.csv").write_text(text)
        return read(tmp_path / "table.csv", samples)

    return load


@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize("axis", ["columns", "rows"])
@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("design", DESIGNS)
def test_a_multiindex_from_pandas(saved, design, features, axis, counts):
    samples = DESIGNS[design]
    frame = frame_of(FEATURES[features], samples, counts)
    data = read(saved(frame if axis == "columns" else frame.T), axis)
    assert_allclose(data.values, frame.T)
    assert data.feature_names == tuple(GENES)
    assert data.sample_names == tuple("_".join(map(str, parts)) for parts in samples)
    assert data.annotations == {
        name: tuple(map(str, samples.get_level_values(name))) for name in samples.names
    }


@pytest.mark.parametrize("axis", ["columns", "rows"])
def test_levels_without_names(saved, axis):
    frame = frame_of(GENES, DESIGNS["hours"].set_names([None, None]))
    data = read(saved(frame if axis == "columns" else frame.T), axis)
    assert_allclose(data.values, frame.T)
    assert list(data.annotations.values()) == [("ctrl",) * 3 + ("drug",) * 3, ("6", "24", "72") * 2]


@pytest.mark.parametrize("axis", ["columns", "rows"])
@pytest.mark.parametrize("order", [["sample", "arm"], ["arm", "sample"]])
def test_a_level_of_unique_names_names_the_samples(saved, order, axis):
    sheet = pd.DataFrame({"sample": ["s1", "s2", "s3", "s4"], "arm": ["wt", "wt", "ko", "ko"]})
    frame = frame_of(FEATURES["named"], pd.MultiIndex.from_frame(sheet[order]))
    data = read(saved(frame if axis == "columns" else frame.T), axis)
    assert_allclose(data.values, frame.T)
    assert data.sample_names == tuple(sheet["sample"])
    assert data.annotations == {"arm": tuple(sheet["arm"])}


def test_levels_over_rows_without_names(load):
    frame = frame_of(GENES, DESIGNS["hours"])
    assert_allclose(load(frame.to_csv(index=False)).values, frame.T)
    counts = load("ctrl,ctrl,ko,ko\n10,25,31,47\n5,6,7,8\n0,3,9,1\n")
    assert counts.values.shape == (4, 3)


def test_a_level_of_irregular_numbers_under_the_names(saved):
    samples = pd.MultiIndex.from_arrays([list("abc"), [71.5, 80.2, 66.1]], names=["sample", "kg"])
    data = read(saved(frame_of(FEATURES["named"], samples)), "columns")
    assert data.feature_names == tuple(GENES)
    assert data.annotations == {"kg": ("71.5", "80.2", "66.1")}


@pytest.mark.parametrize(
    "header",
    [
        ",ctrl,,ko,\ngene,1,2,1,2\n",
        "gene,ctrl,,ko,\n,1,2,1,2\n",
        "Table S2,,,,\n,ctrl,ctrl,ko,ko\ngene,1,2,1,2\n",
        "Table S2\n\narm,ctrl,,ko,\nreplicate,1,2,1,2\n",
    ],
)
def test_typed_headers_of_two_rows(load, header):
    data = load(header + "TP53,10,25,31,47\nMYC,5,6,7,8\nEGFR,0,3,9,1\n")
    assert data.sample_names == ("ctrl_1", "ctrl_2", "ko_1", "ko_2")
    assert data.feature_names == ("TP53", "MYC", "EGFR")
    assert ("ctrl", "ctrl", "ko", "ko") in data.annotations.values()


@pytest.mark.parametrize("first", ["10,25,31,47", "0,1,0,1", "0,0,0,0"])
@pytest.mark.parametrize("second", ["5,6,7,8", ",,,"])
def test_data_under_repeated_names_stay_data(load, first, second):
    data = load(f"gene,ctrl,ctrl,ko,ko\nTP53,{first}\nMYC,{second}\nEGFR,0,3,9,1\nKRAS,4,4,2,1\n")
    assert data.sample_names == ("ctrl", "ctrl", "ko", "ko")
    assert data.feature_names == ("TP53", "MYC", "EGFR", "KRAS")


@pytest.mark.parametrize("header", ["sample,a,b,c,d", "gene,ctrl,ctrl,ko,ko", "site,u,u,v,v"])
@pytest.mark.parametrize("gap", ["", "Samples,,,,", "blank,,,,"])
def test_rows_above_a_gap_stay_data(load, header, gap):
    below = "".join(f"s{at},0.5,1.5,{at}.5,2.25\n" for at in range(3, 12))
    data = load(f"{header}\ns1,0,0,0,0\ns2,0,1.5,0,0\n{gap}\n{below}", "rows")
    assert data.sample_names[:2] == ("s1", "s2")


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("columns", [list("abcdefgh"), range(8)])
def test_true_and_false(saved, columns, index):
    bits = np.random.default_rng(0).random((12, 8)) < 0.4
    frame = pd.DataFrame(bits, ["TRUE1", *GENES[:11]], columns)
    data = read(saved(frame, index=index), "rows")
    assert_array_equal(data.values, bits)
    assert data.sample_names[0] == ("TRUE1" if index else "0")


def test_true_and_false_with_gaps_and_quotes(load):
    data = load('"";"a";"b"\n"x";TRUE;NA\n"y";"FALSE";TRUE\n"z";FALSE;FALSE\n', "rows")
    assert_array_equal(data.values, [[1, np.nan], [0, 1], [0, 0]])


def test_a_column_of_true_and_false_beside_measurements_is_a_label(load):
    data = load("id,sick,a,b\nx,TRUE,1.5,2\ny,FALSE,3,4\nz,TRUE,5,6\n", "rows")
    assert data.annotations == {"sick": ("TRUE", "FALSE", "TRUE")}
