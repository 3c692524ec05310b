"""What holds for every cure, and each one against a slow definition."""

import numpy as np
import pytest
import slow_cures
from samples import CURES
from scipy.spatial.distance import pdist, squareform

import widetree as wt
from widetree._runtime.errors import TooLargeError
from widetree._runtime.workers import Workers
from widetree.denoise.madd import MADD_LIMIT
from widetree.metrics.registry import METRICS, distances_for

every_cure = pytest.mark.parametrize("metric", CURES)


def squares(values):
    return squareform(pdist(values, "sqeuclidean"))


def cure(metric, values):
    with np.errstate(divide="raise", invalid="raise", over="raise"), Workers(2) as workers:
        distances = distances_for(values, metric, workers, squared=True)
        return distances.matrix(workers) * distances.unit * distances.unit


def unequal(seed=0, count=40, features=600):
    rng = np.random.default_rng(seed)
    means = 0.5 * rng.standard_normal((4, features))[np.arange(count) % 4]
    return means + rng.uniform(1, 3, (count, 1)) * rng.standard_normal((count, features))


def tied(seed=0):
    rng = np.random.default_rng(seed)
    patterns = rng.random((3, 200)) < 0.3
    return (patterns[np.arange(45) % 3] ^ (rng.random((45, 200)) < 0.15)).astype(float)


AWKWARD = {
    **{f"{count} samples": unequal(count=count) for count in range(2, 10)},
    "one feature": unequal()[:, :1],
    "all equal": np.ones((12, 5)),
    "all but one equal": np.vstack([np.ones((25, 5)), np.zeros((1, 5))]),
    "two values": np.repeat(unequal(count=2), 20, axis=0),
    "equidistant": np.eye(12),
    "huge": unequal() * 1e140,
    "tiny": unequal() * 1e-140,
    "far outlier": np.vstack([unequal(), np.full((1, 600), 1e12)]),
}


@every_cure
@pytest.mark.parametrize("name", AWKWARD)
def test_result_is_a_dissimilarity(metric, name):
    cured = cure(metric, AWKWARD[name])
    assert np.isfinite(cured).all()
    assert (cured >= 0).all()
    assert (cured == cured.T).all()
    assert not cured.diagonal().any()


@every_cure
@pytest.mark.parametrize("values", [unequal(), tied()], ids=["continuous", "tied"])
def test_order_shift_and_scale_do_not_matter(metric, values):
    order = np.random.default_rng(1).permutation(len(values))
    moved = cure(metric, 0.37 * values[order] + 11.1)
    np.testing.assert_allclose(moved / 0.37**2, cure(metric, values)[order][:, order], rtol=1e-6)


@every_cure
def test_a_stack_is_cured_matrix_by_matrix(metric):
    sets = [unequal(1), unequal(2)[:, :2], np.ones((40, 3)), a_level_a_group()]
    together = CURES[metric](np.stack([squares(values) for values in sets]), Workers(1))
    np.testing.assert_allclose(together, [cure(metric, values) for values in sets], 1e-7, 1e-9)


@every_cure
def test_copies_and_only_copies_are_at_zero(metric):
    values = unequal()[[*range(40), 0, 0, 1, 2, 3]]
    assert ((cure(metric, values) < 1e-20) == (squares(values) == 0)).all()


@every_cure
def test_description_has_three_sentences_at_most(metric):
    assert METRICS[metric].description.count(". ") <= 2


def test_madd_follows_its_definition():
    values = unequal(count=13)
    distances = squareform(pdist(values))
    expected = [
        [np.abs(np.delete(distances[i] - distances[j], [i, j])).mean() for j in range(13)]
        for i in range(13)
    ]
    np.testing.assert_allclose(np.sqrt(cure("madd", values)), expected, rtol=1e-10)


def test_madd_states_its_limit():
    with pytest.raises(TooLargeError, match=f"{MADD_LIMIT:,} samples"):
        wt.linkage(unequal(count=MADD_LIMIT + 1, features=2), "average", "madd")


def test_the_noise_reported_is_the_noise_removed():
    rng = np.random.default_rng(0)
    noise = rng.choice([1, 2, 4], (60, 1)) * rng.standard_normal((60, 20_000))
    values = noise + rng.standard_normal((3, 20_000))[np.arange(60) % 3]
    reported, energies = wt.diagnose(values).noise, np.square(noise).sum(axis=1)
    np.testing.assert_allclose(reported, energies, rtol=0.15)
    excess = reported - np.sort(reported)[3]
    removed = squareform(squares(values) - cure("deflated", values), checks=False)
    expected = squareform(excess + excess[:, None], checks=False)
    np.testing.assert_allclose(removed, expected, atol=0.05 * reported.max())


def test_equal_noise_is_not_deflated():
    values = np.random.default_rng(0).standard_normal((30, 2000))
    np.testing.assert_allclose(cure("deflated", values), squares(values), rtol=0.01)


def a_level_a_group():
    rng, groups = np.random.default_rng(0), np.arange(40) % 4
    noise = (1 + groups[:, None]) * rng.standard_normal((40, 6000))
    return 0.5 * rng.standard_normal((4, 6000))[groups] + noise


@pytest.mark.parametrize("values", [unequal(), a_level_a_group(), unequal(count=150, features=90)])
@pytest.mark.parametrize("metric", ["deflated", "graded", "diffused"])
def test_each_cure_follows_its_definition(metric, values):
    expected = getattr(slow_cures, metric)(values)
    np.testing.assert_allclose(cure(metric, values), expected, rtol=1e-6)
