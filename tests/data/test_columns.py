"""Columns that are not data, in files and data frames alike."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import datasets

import widetree as wt
from widetree import Dataset, InputError
from widetree.data.columns.measurements import measurements_of
from widetree.data.columns.selection import Selection
from widetree.data.containers.conversion import as_dataset

N = 40
GENES = [f"GENE{at}" for at in range(30)]
SYMBOLS = [
    "TP53",
    "EGFR",
    "MYC",
    "KRAS",
    "BRCA1",
    "GAPDH",
    "CD4",
    "CD8A",
    "HLA-A",
    "C1orf43",
    "ESR1",
    "PTEN",
    "VIM",
    "KRT18",
    "XIST",
]
SAMPLES = ["ctrl_1", "ctrl_2", "ctrl_3", "drug_1", "drug_2", "drug_3"]
TISSUES = ["liver", "lung", "heart", "brain", "skin", "colon"]


@pytest.fixture
def r():
    return np.random.default_rng(0)


@pytest.fixture(params=["csv", "parquet", "pandas", "polars"])
def opened(request, tmp_path):
    """Return a function that takes a frame with samples in rows through one container."""

    def opened(frame, **options):
        frame = frame.rename(columns=str).rename(index=lambda row: f"s{row}")
        frame = frame.reset_index(names="sample")
        if request.param == "pandas":
            return as_dataset(frame, **options)
        if request.param == "polars":
            return as_dataset(pl.DataFrame(frame.to_dict("list")), **options)
        path = tmp_path / f"table.{request.param}"
        getattr(frame, f"to_{request.param}")(path, index=False)
        return wt.read(path, samples="rows", **options)

    return opened


@pytest.fixture
def by_columns(tmp_path):
    def by_columns(frame, **options):
        frame.rename_axis("gene").to_csv(tmp_path / "table.tsv", sep="\t")
        return wt.read(tmp_path / "table.tsv", samples="columns", **options)

    return by_columns


def normal(r, names):
    return pd.DataFrame(r.normal(size=(N, len(names))), columns=names)


def counts(r, names, depths=1):
    means = r.lognormal(4, 1.5, (300, 1)) * depths * np.ones(len(names))
    return pd.DataFrame(r.poisson(means), [f"g{at}" for at in range(300)], names)


BESIDE_GENES = {
    "age": lambda r: r.integers(20, 80, N),
    "Age": lambda r: r.normal(50, 12, N),
    "bmi": lambda r: r.normal(26, 4, N),
    "hb": lambda r: r.integers(110, 170, N),
    "tumour purity": lambda r: r.random(N),
    "n_reads": lambda r: r.integers(10**6, 10**7, N),
    "year": lambda r: r.integers(2010, 2013, N),
    "sex": lambda r: r.integers(0, 2, N),
    "patient_id": lambda r: r.permutation(N) + 100,
}


@pytest.mark.parametrize("heading", BESIDE_GENES)
@pytest.mark.parametrize(("names", "place"), [(GENES, 0), (GENES, 30), (SYMBOLS, 7)])
def test_a_covariate_among_genes_is_an_annotation(opened, r, heading, names, place):
    frame = normal(r, names)
    frame.insert(place, heading, BESIDE_GENES[heading](r))
    data = opened(frame)
    assert list(data.feature_names) == names
    np.testing.assert_allclose(data.values, frame[names])
    np.testing.assert_allclose(np.array(data.annotations[heading], float), frame[heading])
    assert any(repr(heading) in note for note in data.notes)


@pytest.mark.parametrize("heading", ["age", "patient_id"])
def test_keep_takes_a_column_back(opened, r, heading):
    frame = normal(r, GENES)
    frame.insert(0, heading, BESIDE_GENES[heading](r))
    np.testing.assert_allclose(opened(frame, keep=[heading, "GENE*"]).values, frame)


@pytest.mark.parametrize("stem", ["", "bit_"])
def test_properties_beside_bits(opened, r, stem):
    frame = pd.DataFrame(r.random((N, 256)) < 0.1).astype(int).add_prefix(stem)
    data = opened(frame.assign(pIC50=r.normal(6, 1, N), MW=r.normal(350, 50, N)))
    assert data.values.shape == (N, 256) and list(data.annotations) == ["pIC50", "MW"]
    assert "'pIC50', 'MW'" in data.notes[-1] and "--keep" in data.notes[-1]


def test_doubt_is_an_error_that_keep_or_drop_settles(opened, r):
    frame = normal(r, GENES).assign(hb=r.normal(0, 6, N))
    with pytest.raises(InputError, match=r"'hb'.*--drop 'hb'.*--keep '\*'"):
        opened(frame)
    assert opened(frame, keep="*").values.shape == (N, 31)
    assert list(opened(frame, drop="hb").annotations) == ["hb"]


@pytest.mark.parametrize("name", ["wine", "iris", "breast_cancer", "diabetes", "digits"])
@pytest.mark.parametrize("spelling", [str, str.upper, str.title])
def test_mixed_units_lose_no_column(opened, name, spelling):
    options = {"scaled": spelling is str.title} if name == "diabetes" else {}
    frame = getattr(datasets, f"load_{name}")(as_frame=True, **options).data
    assert opened(frame.rename(columns=spelling)).values.shape == frame.shape


@pytest.mark.parametrize("names", [range(30), [f"V{at + 1}" for at in range(30)]])
def test_unnamed_columns_are_all_data(opened, r, names):
    frame = normal(r, names)
    frame[names[0]] = np.arange(N) * 1000
    assert opened(frame).values.shape == (N, 30)


@pytest.mark.parametrize("gene", ["ALB", "AGE", "SET", "CAT", "MAX", "IDS", "STAT1"])
@pytest.mark.parametrize("whole", [True, False])
def test_a_gene_may_dwarf_the_rest(opened, r, gene, whole):
    values = r.lognormal(3, 0.5, (N, 16)) * [1000, *[1] * 15]
    frame = pd.DataFrame(values.round() if whole else values, columns=[gene, *SYMBOLS])
    frame["constant"] = 0
    assert opened(frame).values.shape == (N, 17)


def test_words_of_a_vocabulary(opened, r):
    words = ["able", "age", "batch", "class", *(a + b for a in "defghi" for b in "abcdefghijk")]
    frame = pd.DataFrame(r.poisson(0.5, (N, len(words))), columns=words)
    assert opened(frame).values.shape == frame.shape


@pytest.mark.parametrize("names", [SAMPLES, TISSUES])
@pytest.mark.parametrize("heading", ["gene_len", "Length", "anova p-value", "fold change"])
def test_what_is_said_of_genes_is_no_sample(by_columns, r, names, heading):
    frame = counts(r, names)
    frame[heading] = r.random(300) if " " in heading else r.integers(500, 90_000, 300)
    data = by_columns(frame)
    assert list(data.sample_names) == names and repr(heading) in data.notes[-1]


def test_peptide_counts_are_no_samples(by_columns, r):
    frame = counts(r, [f"D:\\anna\\{name}.raw" for name in SAMPLES]) * 1234.567
    # Abundant proteins have more peptides.
    peptides = np.log1p(frame.iloc[:, 0]).round()
    frame.insert(0, "N.Sequences", peptides)
    frame.insert(1, "N.Proteotypic.Sequences", peptides // 2)
    assert by_columns(frame).values.shape == (6, 300)
    assert "anna" not in str(by_columns(frame, drop="*drug_3*").notes)


@pytest.mark.parametrize("names", [[*SAMPLES, "pool"], [*TISSUES, "blood"]])
@pytest.mark.parametrize("depth", [0, 0.001, 0.02, 50])
def test_a_deep_or_failed_library_is_a_sample(by_columns, r, names, depth):
    assert by_columns(counts(r, names, np.r_[[1] * 6, depth])).values.shape == (7, 300)


def test_two_quantities_of_the_same_samples(by_columns, r):
    frame = counts(r, SAMPLES)
    frame = frame.add_suffix("_reads").join((frame / 7.7).add_suffix("_tpm"))
    with pytest.raises(InputError, match="ctrl_1_reads"):
        by_columns(frame)
    assert by_columns(frame, keep="*_tpm").values.shape == (6, 300)


def test_a_row_that_describes_samples(by_columns, r):
    frame = normal(r, GENES).assign(bmi=r.normal(26, 4, N), hb=r.normal(0, 6, N))
    frame = frame.T.add_prefix("s")
    with pytest.raises(InputError, match="row 'hb'"):
        by_columns(frame)
    data = by_columns(frame, drop="hb")
    assert list(data.feature_names) == GENES and list(data.annotations) == ["bmi", "hb"]
    assert by_columns(frame, keep="*").values.shape == (N, 32)


def test_a_pattern_for_columns_spares_the_rows(by_columns, r):
    assert by_columns(counts(r, [*SAMPLES, "gc"]), drop="g*").values.shape == (6, 300)


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"keep": "a*"}, ["a1", "a2"]),
        ({"keep": ["b", "a[2-9]"]}, ["a2", "b"]),
        ({"keep": "a*", "drop": ["a1"]}, ["a2"]),
        ({"drop": "mass [kDa]"}, ["a1", "a2", "b"]),
        ({"drop": ["* [kDa]", "sample", "tissue"]}, ["a1", "a2", "b"]),
    ],
)
def test_keep_and_drop(opened, r, options, kept):
    frame = normal(r, ["a1", "a2", "b", "mass [kDa]"]).assign(tissue="liver")
    data = opened(frame, **options)
    np.testing.assert_allclose(data.values, frame[kept])
    assert list(data.feature_names) == kept
    assert {*data.annotations, *kept} == set(frame)


@pytest.mark.parametrize("options", [{"keep": ["a", "z*"]}, {"drop": "z*"}, {"drop": "*"}])
def test_patterns_that_match_nothing_or_leave_nothing(opened, r, options):
    with pytest.raises(InputError, match=r"'z\*' matches no column|leave no column"):
        opened(normal(r, ["a", "b"]), **options)


def test_a_column_dropped_from_a_dataset_of_distances_takes_its_row_along():
    whole = Dataset([[0, 1, 2], [1, 0, 3], [2, 3, 0]], list("abc"), list("abc"), distances=True)
    data = as_dataset(whole, drop="b")
    assert (data.values.tolist(), data.sample_names) == ([[0, 2], [2, 0]], ("a", "c"))


def test_sparse_values_stay_sparse(r):
    values = np.c_[r.integers(20, 80, N), r.poisson(0.3, (N, 30))]
    whole = Dataset(sparse.csr_array(values), feature_names=["age", *GENES])
    data = measurements_of(whole, Selection())
    np.testing.assert_array_equal(data.values.toarray(), values[:, 1:])


@pytest.mark.parametrize("error", [2e-16, 2e-7])
def test_distances_allow_for_rounding(tmp_path, error):
    rows = [
        [0, -error, 0.8, 0.9],
        [-error, error, 0.8, 0.9],
        [0.8, 0.8, 0, 0.3],
        [0.9, 0.9, 0.3, 0],
    ]
    pd.DataFrame(rows, list("abcd"), list("abcd")).to_csv(tmp_path / "d.csv")
    data = wt.read(tmp_path / "d.csv")
    heights = wt.linkage(data.values, "average", "precomputed")[:, 2]
    assert data.distances and heights[0] == 0
    np.testing.assert_allclose(heights, [0, 0.3, 0.85])
    assert wt.read(tmp_path / "d.csv", drop="b").values.shape == (3, 3)


def test_a_negative_distance_is_no_rounding(tmp_path):
    (tmp_path / "d.csv").write_text(",a,b,c\na,0,-0.01,1\nb,-0.01,0,1\nc,1,1,0\n")
    assert not wt.read(tmp_path / "d.csv", samples="rows").distances


@pytest.mark.parametrize("summary", ["sum", "mean"])
def test_a_summary_of_the_samples_is_no_sample(by_columns, r, summary):
    frame = counts(r, SAMPLES)
    assert by_columns(frame.assign(overall=frame.agg(summary, axis=1))).values.shape == (6, 300)


def test_two_whole_quantities_but_not_blanks(by_columns, r):
    frame = counts(r, SAMPLES)
    with pytest.raises(InputError, match="Spectra ctrl_1"):
        by_columns((frame * 10**5).add_prefix("Area ").join(frame.add_prefix("Spectra ")))
    names = ["ctrl_1", "ctrl_2", "blank_1", "blank_2"]
    assert by_columns(counts(r, names, np.array([1, 1, 0.002, 0.002]))).values.shape == (4, 300)


def test_age_is_data_among_other_clinical_measures(opened, r):
    names = [
        "age",
        "Height",
        "Weight",
        "BMI",
        "Glucose",
        "Chol",
        "HDL",
        "SBP",
        "DBP",
        "Creatinine",
        "ALT",
        "platelets",
    ]
    frame = (8 + normal(r, names)) * [6, 20, 9, 3, 0.6, 25, 6, 15, 10, 0.1, 4, 30_000]
    assert opened(frame.round(dict.fromkeys(names[::2], 0))).values.shape == frame.shape
