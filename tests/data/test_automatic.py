"""What `transform="auto"` changes, what it leaves alone, and when it stops."""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, sparse
from scipy.spatial.distance import pdist
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score

import widetree as wt

RNG = np.random.default_rng(0)
GROUPS = np.repeat([0, 1], 6)
INTENSITIES = RNG.lognormal(5, 1.5, 600) * RNG.lognormal(0, 0.3, (12, 600))
INTENSITIES[6:, :100] *= 6
COUNTS = RNG.poisson(INTENSITIES / 10 * np.tile([1, 8], 6)[:, None])
SHOPS = np.repeat([1, 5], 20)[:, None]

LEFT_ALONE = {
    "logarithms": np.log2(INTENSITIES),
    "logged counts": np.log1p(COUNTS),
    "bits": COUNTS > 50,
    "genotypes": RNG.binomial(2, RNG.beta(1, 5, 900), (20, 900)),
    "ratings": RNG.integers(1, 6, (30, 400)) * (RNG.random((30, 400)) < RNG.beta(1, 9, 400)),
    "pixels": datasets.load_digits().data,
    "random pixels": RNG.integers(0, 256, (8, 300)),
    "dark pixels": np.array(
        [ndimage.gaussian_filter(RNG.lognormal(3, 3, (32, 32)), 3).ravel() for _ in range(20)]
    ).round(),
    "sales": RNG.poisson(RNG.lognormal(3, 1.2, 30) * SHOPS),
    "sales of many products": RNG.poisson(RNG.uniform(20, 60, 200) * SHOPS),
    "sensors": RNG.normal(10 ** RNG.uniform(0, 4, 200), 1, (30, 200)),
    "sensors with proportional noise": 10 ** RNG.uniform(0, 4, 200)
    * RNG.normal(1, 0.01, (30, 200)),
    "mixed units": datasets.load_breast_cancer().data,
    "embeddings": RNG.normal(0, 1000, (8, 300)),
    "rectified embeddings": np.maximum(RNG.normal(size=(40, 512)), 0) * RNG.lognormal(0, 1, 512),
    "proportions": COUNTS / COUNTS.sum(axis=1, keepdims=True),
    "zeros": np.zeros((3, 30)),
}


@pytest.mark.parametrize("name", LEFT_ALONE)
def test_what_is_left_alone(name):
    prepared = wt.prepare(LEFT_ALONE[name])
    assert prepared.dataset.values is LEFT_ALONE[name]
    assert (prepared.steps, prepared.record["transform"]) == ((), "none")


@pytest.mark.parametrize(
    "options", [{"transform": "none"}, {"metric": "jaccard"}, {"metric": "tanimoto"}]
)
def test_counts_are_left_alone_on_request_and_for_metrics_of_sets(options):
    assert wt.prepare(COUNTS, **options).dataset.values is COUNTS


@pytest.mark.parametrize("values", [INTENSITIES, np.maximum(INTENSITIES.round(), 20)])
def test_intensities_are_only_logged(values):
    prepared = wt.prepare(values)
    assert_allclose(prepared.dataset.values, np.log2(1 + values))
    assert "--transform none" in prepared.steps[0]


def test_the_negative_background_of_an_array_keeps_its_order():
    values = INTENSITIES + RNG.normal(0, 40, INTENSITIES.shape)
    logged = wt.prepare(values).dataset.values
    assert_array_equal(logged.argsort(axis=None), values.argsort(axis=None))
    assert_allclose(logged[values > 1000], np.log2(values[values > 1000]), atol=1e-3)


@pytest.mark.parametrize("levels", [INTENSITIES * 1e7, RNG.lognormal(20.7, 0.3, (12, 600))])
def test_zeros_among_protein_intensities_are_missing(levels):
    detected = RNG.random(levels.shape) > 0.2
    prepared = wt.prepare((levels * detected).round())
    assert_allclose(prepared.dataset.values, np.where(detected, np.log2(levels), np.nan), 1e-6)


def test_readings_with_negative_columns_keep_their_groups():
    groups = np.repeat([0, 1], 30)
    levels = np.r_[[1013] * 4, [50] * 14, [-20] * 6] - 60 * np.outer(groups, np.arange(24) >= 18)
    result = wt.cluster(RNG.normal(levels, 2))
    assert result.preparation["transform"] == "none"
    assert adjusted_rand_score(groups, result.labels) == 1


def test_mixed_evidence_stops_only_if_the_choice_changes_the_clusters():
    rng = np.random.default_rng(1)
    levels = rng.lognormal(3, 1.5, 70) * np.ones((40, 1))
    levels[::2, levels[0].argsort()[-20:]] *= 4
    assert wt.prepare(rng.poisson(levels)).record["transform"] == "none"
    with pytest.raises(wt.InputError, match=r"--transform counts.*--transform none"):
        wt.prepare(rng.poisson(levels * SHOPS**2))


@pytest.mark.parametrize("estimated", [COUNTS + 0.001 * (COUNTS % 7 == 1), COUNTS * 0.93])
def test_estimated_counts_are_counts(estimated):
    assert adjusted_rand_score(GROUPS, wt.cluster(estimated).labels) == 1


def test_the_table_of_estimated_counts_splits_by_treatment():
    result = wt.cluster(Path(__file__).with_name("estimated_counts.tsv"), samples="columns")
    assert adjusted_rand_score([name[:4] for name in result.sample_names], result.labels) == 1


def test_every_container_gives_the_same_result(tmp_path):
    frame = pd.DataFrame(COUNTS, [f"s{i}" for i in range(12)], [f"g{i}" for i in range(600)])
    frame.T.to_csv(tmp_path / "counts.csv")
    np.save(tmp_path / "counts.npy", COUNTS)
    expected = wt.cluster(tmp_path / "counts.csv", samples="columns")
    assert adjusted_rand_score(GROUPS, expected.labels) == 1
    for container in (
        *(COUNTS, COUNTS.astype(np.float32), frame, pl.DataFrame(COUNTS), tmp_path / "counts.npy"),
        *(sparse.csc_matrix(COUNTS), anndata.AnnData(sparse.csr_matrix(COUNTS))),
    ):
        result = wt.cluster(container)
        assert_array_equal(result.labels, expected.labels)
        assert_allclose(result.tree.heights, expected.tree.heights)


@pytest.mark.parametrize("taxa", [30, 600])
def test_bray_curtis_compares_the_proportions_of_counts(taxa):
    counts = COUNTS[:, :taxa]
    result = wt.cluster(counts, metric="braycurtis", method="complete")
    shares = counts / counts.sum(axis=1, keepdims=True)
    assert_allclose(result.tree.heights[-1], pdist(shares, "braycurtis").max())


def test_bits_are_compared_by_jaccard(tmp_path):
    bits = RNG.random((9, 64)) < 0.3
    lines = [f"{np.packbits(row, bitorder='little').tobytes().hex()}\tm\n" for row in bits]
    (tmp_path / "a.fps").write_text("".join(["#FPS1\n", *lines]))
    for given in (tmp_path / "a.fps", bits, sparse.csr_array(bits * 1.0)):
        assert wt.cluster(given).settings.metric == "jaccard"


def test_a_height_is_in_the_units_of_the_metric():
    result = wt.cluster([[1, 0], [0.95, 0.3122], [-1, 0]], metric="cosine", height=0.1)
    assert result.labels[0] == result.labels[1] != result.labels[2]


def test_the_summary_report_and_methods_say_what_was_done_and_how_to_undo_it(tmp_path):
    frame = pd.DataFrame(COUNTS, columns=[f"GENE{i}" for i in range(600)])
    result = wt.cluster(frame.assign(age=RNG.uniform(20, 80, 12).round(1)))
    result.save(tmp_path)
    for text in (result.summary, result.methods, (tmp_path / "report.html").read_text("utf-8")):
        assert "look like counts" in text and "--transform none" in text and "--keep" in text
