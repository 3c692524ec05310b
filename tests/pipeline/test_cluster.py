import json
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from samples import gaussian, identical
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score, silhouette_samples

import widetree as wt

GROUPS = np.arange(36) % 3
X = gaussian(36, 200) + 1.5 * gaussian(3, 200, 1)[GROUPS]
NAMES = [f"s{at}" for at in range(36)]
TEXTS = ("clusters.csv", "tree.nwk", "run.json", "report.html")


def test_the_default_finds_the_groups_or_says_that_there_are_none():
    assert adjusted_rand_score(wt.cluster(X).labels, GROUPS) == 1
    nothing = wt.cluster(gaussian(40, 300))
    assert nothing.n_clusters == 1
    assert "no evidence of clusters" in nothing.summary


def test_a_linkage_named_alone_is_scipys():
    result = wt.cluster(X, 4, "average")
    np.testing.assert_allclose(result.tree.to_linkage(), hierarchy.linkage(X, "average"))
    np.testing.assert_allclose(result.silhouettes, silhouette_samples(X, result.labels))
    assert "tie" not in result.summary


@pytest.mark.parametrize("metric", ["cityblock", "precomputed", lambda a, b: abs(a - b).max()])
def test_an_untestable_metric_falls_back_on_silhouettes_and_says_so(metric, tmp_path):
    result = wt.cluster(squareform(pdist(X)) if metric == "precomputed" else X, metric=metric)
    assert adjusted_rand_score(result.labels, GROUPS) == 1
    assert "untested" in result.summary
    result.save(tmp_path)
    assert wt.load(tmp_path).summary == result.summary
    with pytest.raises(ValueError, match="has no significance test"):
        _ = result.significance


@pytest.mark.parametrize(
    "make",
    [
        lambda: pd.DataFrame(X, NAMES),
        lambda: pd.DataFrame(X, NAMES).convert_dtypes().assign(batch=GROUPS.astype(str)),
        lambda: pd.DataFrame(X, NAMES).astype({3: object}),
        lambda: pd.DataFrame(X).assign(name=NAMES),
        lambda: pl.DataFrame(X).with_columns(name=pl.Series(NAMES)),
        lambda: anndata.AnnData(scipy.sparse.csr_matrix(X), pd.DataFrame(index=NAMES)),
    ],
)
def test_frames_keep_their_names(make):
    result = wt.cluster(make(), 3)
    assert list(result.sample_names) == NAMES
    np.testing.assert_allclose(result.tree.heights, wt.cluster(X, 3).tree.heights)


def test_a_typo_in_a_frame_drops_no_feature():
    frame = pd.DataFrame(X).astype({7: object})
    frame.loc[4, 7] = "1.2.3"
    with pytest.raises(ValueError, match=r"column '7' holds numbers, but row 4 is '1.2.3'"):
        wt.cluster(frame)


AWKWARD = {
    "two": gaussian(2, 50),
    "three": gaussian(3, 50),
    "four": gaussian(4, 50),
    "one feature": gaussian(20, 1),
    "identical": identical(12, 30),
    "zeros": np.zeros((5, 5)),
    "huge": X * 1e100,
    "tiny": X * 1e-100,
    "gaps": np.where(gaussian(36, 200, 2) > 1.5, np.nan, X),
    "empty feature": np.column_stack([X, np.full(36, np.nan)]),
    "bits": X > 0,
    "sparse": scipy.sparse.csr_array(X * (X > 1)),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_data_saves_and_reloads_whole(name, tmp_path):
    result = wt.cluster(AWKWARD[name])
    result.save(tmp_path / "first")
    loaded = wt.load(tmp_path / "first")
    assert loaded.tree == result.tree
    np.testing.assert_array_equal(loaded.labels, result.labels)
    loaded.save(tmp_path / "second")
    for file in TEXTS:
        assert (tmp_path / "first" / file).read_bytes() == (tmp_path / "second" / file).read_bytes()
    json.loads((tmp_path / "first" / "run.json").read_text(), parse_constant=pytest.fail)
    if name in ("huge", "tiny", "gaps", "empty feature"):
        assert adjusted_rand_score(result.labels, GROUPS) == 1


def test_format_version_1_still_opens(tmp_path):
    result = wt.load(Path(__file__).with_name("format-1.npz"))
    assert adjusted_rand_score(result.labels, result.dataset.annotations["group"]) == 1
    assert result.significance.p_value < 0.05
    assert result.diagnosis.pairs[0].mean_gap > 0
    assert len(result.save(tmp_path)) == 5


def test_a_notebook_shows_the_figure_and_escapes_names():
    data = X.copy()
    data[0] *= 30
    page = wt.cluster(pd.DataFrame(data, ["<script>", *NAMES[1:]]), 3)._repr_html_()
    assert "data:image/png" in page
    assert "<script>" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 37}, "k must be a whole number from 1 to 36"),
        ({"k": 2, "height": 1}, "not both"),
        ({"height": np.inf}, "height must be"),
        ({"alpha": 5}, "alpha must be"),
        ({"seed": -1}, "seed must be"),
        ({"groups": "batch"}, "groups must name an annotation"),
        ({"samples": "columns"}, "applies to files"),
        ({"transform": "ln"}, "transform must be"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(wt.InputError, match=message):
        wt.cluster(X, **options)
