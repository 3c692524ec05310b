import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.signal import lfilter
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_iris

import widetree as wt
from widetree.denoise.noise import noise_in
from widetree.diagnosis import diagnose as diagnose_module
from widetree.diagnosis import noise_survey
from widetree.engines.defaults import DEFAULT_METHOD, DEFAULT_METRIC
from widetree.plot.boundaries import plot_boundaries

NOISES = {
    "independent": lambda rng, shape: rng.normal(size=shape),
    "spiked": lambda rng, shape: rng.normal(size=shape) + 0.5 * rng.normal(size=(shape[0], 1)),
    "power law": lambda rng, shape: rng.normal(size=shape) / np.arange(1, shape[1] + 1) ** 0.5,
    "autoregressive": lambda rng, shape: lfilter([1], [1, -0.9], rng.normal(size=shape)),
    "heavy entries": lambda rng, shape: rng.standard_t(4, shape),
}


def two_groups(rng, sizes=(10, 20), d=600, mean=1.0, variance=10.0, noise="independent"):
    groups = np.repeat([0, 1], sizes)
    deviations = np.where(groups, variance**0.5, 1)[:, None]
    return NOISES[noise](rng, (len(groups), d)) * deviations + mean * groups[:, None], groups


@pytest.fixture
def chained():
    return two_groups(np.random.default_rng(0))


@pytest.mark.parametrize("noise", NOISES)
def test_equal_noise_is_rarely_flagged(noise):
    rng = np.random.default_rng(1)
    sets = [two_groups(rng, (5, 25), 400, mean, 1, noise)[0] for mean in (0, 1) * 30]
    assert np.mean([wt.diagnose(X).chaining for X in sets]) <= 0.05


@pytest.mark.parametrize("noise", NOISES)
def test_behaviour_b_is_flagged(noise):
    rng = np.random.default_rng(2)
    sets = [two_groups(rng, (10, 6), 500, 0, variance, noise) for variance in (2, 4, 10) * 20]
    flagged = [
        wt.diagnose(X).chaining for X, g in sets if wt.behaviour(linkage(X, "average"), g) == "B"
    ]
    assert len(flagged) >= 15 and np.mean(flagged) >= 0.95


def test_separated_groups_with_unequal_noise_do_not_chain():
    rng = np.random.default_rng(3)
    found = [wt.diagnose(two_groups(rng, mean=4)[0]) for _ in range(30)]
    assert all(each.unequal_noise for each in found)
    assert sum(each.chaining for each in found) <= 1


def test_a_chain_below_a_real_split_is_found_and_placed(chained):
    far = 20 + np.random.default_rng(4).normal(size=(10, 600))
    found = wt.diagnose(np.vstack([chained[0], far]))
    assert found.chaining and "more than 2 clusters" in found.verdict


@pytest.mark.parametrize("landmarks", [1000, 100])
def test_noise_levels_are_the_shared_estimate_and_ignore_clusters(monkeypatch, landmarks):
    monkeypatch.setattr(noise_survey, "LANDMARKS", landmarks)
    rng = np.random.default_rng(5)
    noise = rng.normal(size=(300, 800)) * rng.lognormal(0, 0.4, (300, 1))
    X = 2 * rng.normal(size=(6, 800))[np.arange(300) % 6] + noise + 100
    found, truth = wt.diagnose(X).noise, np.square(noise).sum(axis=1)
    np.testing.assert_allclose(found, noise_in(squareform(pdist(X, "sqeuclidean"))).levels)
    # Neighbours are picked for being near, which leaves the estimates a little low.
    assert np.median(found / truth) == pytest.approx(0.9, abs=0.1)
    assert np.corrcoef(found, truth)[0, 1] > 0.99


SIGNALS = {
    "line": lambda rng: np.linspace(0, 5, 60)[:, None] * rng.normal(size=500),
    "three factors": lambda rng: rng.normal(size=(100, 3)) @ rng.normal(size=(3, 500)),
    "tiny clusters": lambda rng: np.repeat(rng.normal(size=(12, 500)), [2, 3, 4] * 4, axis=0),
}


@pytest.mark.parametrize("signal", SIGNALS)
def test_signal_between_neighbours_is_not_taken_for_unequal_noise(signal):
    rng = np.random.default_rng(10)
    found = [wt.diagnose(rng.normal(SIGNALS[signal](rng))) for _ in range(20)]
    assert sum(each.unequal_noise for each in found) <= 2
    assert sum(each.outliers.any() for each in found) <= 2


@pytest.mark.parametrize("landmarks", [1000, 100])
@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_the_order_of_the_rows_changes_nothing(monkeypatch, landmarks, metric):
    for module in (noise_survey, diagnose_module):
        monkeypatch.setattr(module, "LANDMARKS", landmarks)
    X, groups = two_groups(np.random.default_rng(11), (150, 150), 200, 0.3, 2)
    order = np.random.default_rng(12).permutation(300)
    before, after = (
        wt.diagnose(
            X[at] if metric == "euclidean" else squareform(pdist(X[at])), groups[at], metric=metric
        )
        for at in (np.arange(300), order)
    )
    assert before.verdict == after.verdict
    assert before.effective_dimension == pytest.approx(after.effective_dimension)
    assert before.pairs[0].mean_gap == pytest.approx(after.pairs[0].mean_gap)
    np.testing.assert_allclose(before.noise[order], after.noise)
    np.testing.assert_allclose(before.mean_gaps[order], after.mean_gaps)


@pytest.mark.parametrize("shape", [(60, 500), (1200, 100)])
def test_the_effective_dimension_of_independent_features_is_their_number(shape):
    X = np.random.default_rng(13).normal(size=shape)
    found = wt.diagnose(np.pad(X, ((0, 0), (0, 300))))
    assert found.effective_dimension == pytest.approx(shape[1], rel=0.15)


def test_outliers_are_judged_within_their_group():
    X, groups = two_groups(np.random.default_rng(6), (20, 20), mean=0)
    X[3] *= 2
    assert np.flatnonzero(wt.diagnose(X, groups).outliers).tolist() == [3]
    alone = wt.diagnose(wt.Dataset(X[:20], [f"s{i}" for i in range(20)]))
    assert np.flatnonzero(alone.outliers).tolist() == [3]
    assert "'s3'" in alone.verdict and not alone.chaining


def test_chaining_is_about_the_given_tree(chained):
    X, _ = chained
    assert wt.diagnose(X, tree=linkage(X, "average")).chaining
    assert not wt.diagnose(X, method="ward").chaining
    assert not wt.diagnose(X, metric="correlation").chaining
    recipe = {"method": DEFAULT_METHOD, "metric": DEFAULT_METRIC}
    for tree in (None, wt.linkage(X, **recipe)):
        cured = wt.diagnose(X, tree=tree, **recipe)
        assert not cured.chaining and cured.ordinary_chaining == {"average": True, "ward": False}
        assert "would have" in cured.verdict


def test_every_kind_of_input_gives_the_same_diagnosis(chained):
    X, _ = chained
    kept, expected = X.copy(), wt.diagnose(X)
    for found, scale in (
        (wt.diagnose(sparse.csr_array(X)), 1),
        (wt.diagnose(np.asfortranarray(X) + 3e8), 1),
        (wt.diagnose(X * 1e-100), 1e-200),
        (wt.diagnose(squareform(pdist(X)), metric="precomputed"), 1),
    ):
        assert found.chaining
        np.testing.assert_allclose(found.noise, scale * expected.noise, rtol=1e-3)
    assert wt.diagnose(X * 1e200).verdict == expected.verdict
    np.testing.assert_array_equal(X, kept)
    X[np.random.default_rng(7).random(X.shape) < 0.1] = np.nan
    assert wt.diagnose(X).chaining
    # A quiet sample's estimate carries some of its noisy neighbours' noise.
    np.testing.assert_allclose(
        wt.diagnose(X).noise, expected.noise, 0.1, 0.08 * expected.noise.max()
    )


def test_large_data_are_diagnosed_from_a_sample_on_any_number_of_threads():
    X, groups = two_groups(np.random.default_rng(8), (700, 800), 120, 0.5, 4)
    one, two = (wt.diagnose(X, groups, threads=threads) for threads in (1, 2))
    assert one.chaining and one.pairs[0].sizes == (700, 800)
    assert one.pairs[0].trace_gap == pytest.approx(360, rel=0.05)
    assert 0.55 * 480 < one.noise[groups == 1].mean() < 480
    gaps = [one.noise_gaps[groups == group].mean() for group in (0, 1)]
    assert gaps[1] - gaps[0] == pytest.approx(360, rel=0.3)
    np.testing.assert_array_equal(one.noise, two.noise)


def test_duplicates_are_not_taken_for_quiet_samples():
    X = np.random.default_rng(9).normal(size=(30, 400))
    found = wt.diagnose(np.vstack([X, X[:5]]))
    assert not found.unequal_noise and found.noise.min() > 240


ODD = {
    "two samples": np.eye(2, 5),
    "three samples": np.eye(3, 5) * [1, 2, 9, 0, 0],
    "one feature": np.arange(12.0)[:, None] ** 2,
    "all equal": np.ones((12, 5)),
    "two points repeated": np.repeat(np.eye(2, 5), 6, axis=0),
    "equidistant": np.eye(12),
    "iris": load_iris().data,
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("name", ODD)
def test_odd_data_get_a_verdict_and_a_plot(name, grouped):
    X = ODD[name]
    found = wt.diagnose(X, np.arange(len(X)) * 2 // len(X) if grouped else None)
    assert not found.chaining and found.verdict.count(". ") in (1, 2)
    assert found.noise.shape == found.outliers.shape == (len(X),)
    assert np.isfinite(found.noise).all()
    for pair in found.pairs:
        assert sum(pair.simulate(10)["ward"].values()) == pytest.approx(1)
    assert np.isfinite(plot_boundaries(found, Figure().add_subplot()).get_xlim()).all()


def test_the_plot_puts_failing_data_under_the_boundary(chained):
    X, groups = chained
    for found in (wt.diagnose(X), wt.diagnose(X, np.array(["$a^$", "b"])[groups])):
        ax = plot_boundaries(found, Figure().add_subplot())
        (points,) = (each.get_offsets() for each in ax.collections if each.get_zorder() == 3)
        noisy = points[points[:, 0] > 0.5]
        assert len(noisy) == (1 if found.pairs else 20) and (noisy[:, 1] < noisy[:, 0] / 4).all()
    ax.figure.draw_without_rendering()
    assert [text.get_text() for text in ax.texts] == ["$a^$ / b"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"groups": [0, 1]}, "2 labels for 30 samples"),
        ({"groups": 3}, "one label a sample"),
        ({"groups": "batch"}, "must name an annotation"),
        ({"tree": linkage(np.eye(4))}, "the tree has 4 samples"),
        ({"method": "upgma"}, "method must be one of"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_arguments_are_named(chained, arguments, message):
    with pytest.raises(wt.InputError, match=message):
        wt.diagnose(chained[0], **arguments)
