import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from samples import CURES
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.stats import norm

import widetree as wt
from widetree._runtime.workers import Workers
from widetree.metrics.registry import checked_metric, distances_for
from widetree.validation.bootstrap import SCALES, multiscale_fit
from widetree.validation.reweighting import reweighting

PVCLUST = """
library(pvclust); data(lung); set.seed(1)
part <- lung[1:300, 1:24]
write.table(t(part), "data.txt", row.names=FALSE, col.names=FALSE, na="nan")
fit <- pvclust(part, nboot=200, quiet=TRUE)
edges <- cbind(fit$hclust$height, fit$edges[c("au", "bp", "se.au", "se.bp")], fit$count)
write.table(edges, "edges.txt", row.names=FALSE, col.names=FALSE)
writeLines(format(unlist(fit$r), digits=15), "scales.txt")
"""


def clustered(seed=0, gap=1.0):
    rng = np.random.default_rng(seed)
    return gap * rng.normal(size=(3, 80))[np.arange(12) // 4] + rng.normal(size=(12, 80))


def clades(Z):
    tree = wt.Tree.from_linkage(Z)
    return [frozenset(tree.members(node).tolist()) for node in range(tree.n_samples, tree.root + 1)]


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize(
    "metric",
    [
        "euclidean",
        "sqeuclidean",
        "cosine",
        "correlation",
        "centred-correlation",
        "cityblock",
        *CURES,
    ],
)
def test_weights_act_as_repeated_features(metric, missing):
    rng = np.random.default_rng(1)
    X = clustered() + 5
    X[rng.random(X.shape) < missing] = np.nan
    weights = rng.poisson(1, (2, 80))
    for squared in (False, True)[: 1 + (metric != "cityblock")]:
        stack = reweighting(X, checked_metric(metric), squared).dissimilarities(weights)
        for found, row in zip(stack, weights, strict=True):
            repeated = np.repeat(X, row, axis=1)
            expected = distances_for(repeated, metric, Workers(1), squared).matrix(Workers(1))
            np.testing.assert_allclose(found / found.max(), expected / expected.max(), atol=1e-7)


def test_frequencies_match_resampling_with_scipy():
    X, rng = clustered(gap=0.35), np.random.default_rng(2)
    support = wt.bootstrap_support(X, "average", "correlation", 600, scales=(0.5, 1, 1.5))
    Z = linkage(X, "average", "correlation")
    np.testing.assert_allclose(support.tree.to_linkage(), Z)
    draws = (X[:, rng.integers(80, size=80)] for _ in range(600))
    trees = [set(clades(linkage(draw, "average", "correlation"))) for draw in draws]
    expected = [np.mean([clade in tree for tree in trees]) for clade in clades(Z)]
    np.testing.assert_allclose(support.frequencies[1], expected, atol=0.09)


def test_the_fit_recovers_distance_and_curvature():
    scales = np.array(SCALES)
    curve = norm.sf(-0.8 * scales**0.5 + 0.3 / scales**0.5)
    frequencies = np.column_stack([curve, np.ones(10), np.zeros(10)])
    au, bp, error, _ = multiscale_fit(frequencies, scales, np.full(10, 1000))
    np.testing.assert_allclose([au, bp], [[norm.cdf(1.1), 1, 0], [norm.cdf(0.5), 1, 0]])
    noisy = np.random.default_rng(3).binomial(1000, curve[:, None], (10, 2000)) / 1000
    assert multiscale_fit(noisy, scales, np.full(10, 1000))[0].std() == pytest.approx(
        error[0], rel=0.1
    )


def test_agrees_with_pvclust_on_lung(tmp_path):
    rscript = shutil.which("Rscript")
    if (
        not rscript
        or subprocess.run([rscript, "-e", "library(pvclust)"], capture_output=True).returncode
    ):
        pytest.skip("needs R with pvclust")
    subprocess.run([rscript, "-e", PVCLUST], cwd=tmp_path, check=True, capture_output=True)
    X, edges, scales = (
        np.loadtxt(tmp_path / f"{name}.txt") for name in ("data", "edges", "scales")
    )
    assert np.isnan(X).any()
    # pvclust also fits scales where one tree differs from the rest, which widetree leaves out.
    alike = edges[~np.isin(edges[:, 5:], (1, 199)).any(axis=1)]
    assert len(alike) > len(edges) / 3
    np.testing.assert_allclose(
        multiscale_fit(alike[:, 5:].T / 200, scales, np.full(10, 200)), alike[:, 1:5].T, atol=1e-8
    )
    support = wt.bootstrap_support(X, "average", "correlation", 200)
    np.testing.assert_allclose(support.tree.heights, edges[:, 0])
    assert (
        abs(support.au - edges[:, 1]) <= 4 * np.hypot(support.au_error, edges[:, 3]) + 0.01
    ).all()
    np.testing.assert_allclose(support.bp, edges[:, 2], atol=0.05)


def test_the_default_finds_real_clades_on_any_number_of_threads():
    one, two = (
        wt.bootstrap_support(clustered(gap=1.5), replicates=100, threads=each) for each in (1, 2)
    )
    np.testing.assert_array_equal(one.frequencies, two.frequencies)
    real = [clade for clade in clades(one.tree.to_linkage()) if len(clade) == 4]
    assert sorted(map(min, real)) == [0, 4, 8]
    assert (one.au[one.tree.sizes[12:] == 4] > 0.95).all() and one.au[-1] == 1


def test_labels_are_the_largest_supported_clades():
    tree = wt.Tree.from_linkage(linkage(np.array([[0.0], [1], [3], [10], [14]]), "single"))
    support = wt.bootstrap_support(clustered()[:5], replicates=1, tree=tree)
    for au, expected in (([1, 1, 0, 1], [1, 1, 1, 0, 0]), ([1, 0, 0, 1], [1, 1, 0, 0, 0])):
        assert replace(support, au=np.array(au)).labels().tolist() == expected


def test_scale_and_storage_change_nothing():
    X = clustered(gap=0.4)
    expected = wt.bootstrap_support(X, "ward", "euclidean", 20).frequencies
    for other in (X * 1e200, X * 1e-200, X + 1e6, sparse.csr_array(X)):
        found = wt.bootstrap_support(other, "ward", "euclidean", 20)
        np.testing.assert_array_equal(found.frequencies, expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("metric", ["correlation", "spearman"])
def test_draws_on_which_the_metric_is_undefined_are_left_out(metric):
    X = clustered()
    X[0] = np.arange(80) < 2
    support = wt.bootstrap_support(X, "average", metric, 60, scales=(0.5, 1, 1.5))
    assert 25 < support.replicates[0] < 52 and np.isfinite(support.au).all()


@pytest.mark.filterwarnings("error")
def test_tiny_and_refused_inputs():
    assert wt.bootstrap_support(clustered()[:2], replicates=5).au.tolist() == [1]
    assert wt.bootstrap_support(np.ones((4, 9)), replicates=5).au.shape == (3,)
    for X, arguments, message in (
        (clustered()[:, :1], {}, "3 different numbers of features"),
        (clustered(), {"metric": "precomputed"}, "resamples features"),
        (clustered(), {"replicates": 0}, "replicates"),
        (clustered(), {"scales": (0, 1, 2)}, "scales must be"),
    ):
        with pytest.raises(wt.InputError, match=message):
            wt.bootstrap_support(X, **arguments)
