"""What holds for every cure, and each one against a slow definition."""

import numpy as np
import pytest
from samples import CURES
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata

import widetree as wt
from widetree._runtime.errors import TooLargeError
from widetree._runtime.workers import Workers
from widetree.denoise.deflation import deflate, estimate_noise
from widetree.denoise.madd import MADD_LIMIT
from widetree.metrics.noise_aware import DIFFUSED_LIMIT
from widetree.metrics.registry import METRICS

every_cure = pytest.mark.parametrize("metric", CURES)


def squares(values):
    return squareform(pdist(values, "sqeuclidean"))


def cure(metric, values):
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        return CURES[metric](squares(values)[None], Workers(2))[0]


def unequal(seed=0, count=40, features=600):
    rng = np.random.default_rng(seed)
    means = 0.5 * rng.standard_normal((4, features))[np.arange(count) % 4]
    return means + rng.uniform(1, 3, (count, 1)) * rng.standard_normal((count, features))


def tied(seed=0):
    rng = np.random.default_rng(seed)
    patterns = rng.random((3, 200)) < 0.3
    return (patterns[np.arange(45) % 3] ^ (rng.random((45, 200)) < 0.15)).astype(float)


AWKWARD = {
    **{f"{count} samples": unequal(count=count) for count in range(1, 10)},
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
    np.testing.assert_allclose(moved / 0.37**2, cure(metric, values)[order][:, order], rtol=1e-8)


@every_cure
def test_a_stack_is_cured_matrix_by_matrix(metric):
    sets = [unequal(1), unequal(2)[:, :2], np.ones((40, 3)), tied()[:40]]
    together = CURES[metric](np.stack([squares(values) for values in sets]), Workers(1))
    np.testing.assert_allclose(together, [cure(metric, values) for values in sets], rtol=1e-10)


@every_cure
def test_copies_and_only_copies_are_at_zero(metric):
    values = unequal()[[*range(40), 0, 0, 1, 2, 3]]
    assert ((cure(metric, values) == 0) == (squares(values) == 0)).all()


@every_cure
def test_description_has_two_sentences(metric):
    assert METRICS[metric].description.count(". ") == 1


def test_madd_follows_its_definition():
    values = unequal(count=13)
    distances = squareform(pdist(values))
    expected = [
        [np.abs(np.delete(distances[i] - distances[j], [i, j])).mean() for j in range(13)]
        for i in range(13)
    ]
    np.testing.assert_allclose(np.sqrt(cure("madd", values)), expected, rtol=1e-10)


@pytest.mark.parametrize(("metric", "limit"), [("madd", MADD_LIMIT), ("diffused", DIFFUSED_LIMIT)])
def test_cubic_metrics_state_their_limit(metric, limit):
    with pytest.raises(TooLargeError, match=f"{limit:,} samples"):
        wt.linkage(unequal(count=limit + 1, features=2), "average", metric)


def offsets_from_lists(values):
    calls = []

    def nearest(offsets, k):
        calls.append(k)
        shifted = squares(values) + offsets[:, None] + offsets + np.diag(np.full(len(values), 1e99))
        return np.argsort(shifted)[:, :k], np.sort(shifted)[:, :k]

    return estimate_noise(
        np.square(values - values.mean(axis=0)).sum(axis=1), nearest
    ).offsets, calls


def test_one_pass_of_neighbour_lists_gives_the_deflated_matrix():
    values = unequal()
    offsets, calls = offsets_from_lists(values)
    assert calls == [16]
    expected = squareform(squares(values) + offsets[:, None] + offsets, checks=False)
    assert expected.min() > 0
    np.testing.assert_allclose(squareform(cure("deflated", values)), expected, rtol=1e-10)


def test_offsets_recover_the_noise_energies():
    rng = np.random.default_rng(0)
    noise = rng.uniform(1, 3, (60, 1)) * rng.standard_normal((60, 20_000))
    offsets, _ = offsets_from_lists(noise + rng.standard_normal((3, 20_000))[np.arange(60) % 3])
    energies = np.square(noise).sum(axis=1)
    assert np.std(energies + offsets) < 0.02 * np.std(energies)


@pytest.mark.parametrize("metric", ["deflated", "diffused"])
def test_low_dimensional_distances_are_left_alone(metric):
    values = unequal(count=100)[:, :3]
    assert (cure(metric, values) == squares(values)).all()


def test_equal_noise_is_not_deflated():
    values = np.random.default_rng(0).standard_normal((30, 2000))
    np.testing.assert_allclose(cure("deflated", values), squares(values), rtol=0.01)


def a_level_a_group():
    rng, groups = np.random.default_rng(0), np.arange(40) % 4
    noise = (1 + groups[:, None]) * rng.standard_normal((40, 6000))
    return 0.5 * rng.standard_normal((4, 6000))[groups] + noise


@pytest.mark.parametrize(("values", "levels_count"), [(unequal(), 0), (a_level_a_group(), 1)])
def test_diffused_follows_its_definition(values, levels_count):
    base = squares(values)
    offsets = deflate(base, passes=2)
    removed = 1 - base.sum() / squares(values).sum()
    others = base + np.diag(np.full(40, np.inf))
    nearest = np.sort(others)[:, :7]
    gap, near = np.median(nearest[:, 6] - nearest[:, 2]), np.median(nearest[:, 2])
    strength = 64 * gap * (1 - (3 * gap / near) ** 2)
    others -= nearest.mean(axis=1) / 2
    unlike = np.minimum(100 * squares(np.log(near / 2 - offsets)[:, None]), 1)
    agreement = 1 - unlike[rankdata(others, axis=1) <= 5].mean() / squareform(unlike).mean()
    assert np.clip((agreement - 0.45) / 0.15, 0, 1) == levels_count
    by_level = levels_count * strength / 8 * unlike
    ranks = rankdata(others + by_level, axis=1)
    steps = np.exp(-np.sqrt(ranks * ranks.T) / 2)
    np.fill_diagonal(steps, steps.max(axis=1))
    steps /= steps.sum(axis=1, keepdims=True)
    walks = [np.eye(40)]
    for _ in range(32):
        walks.append(walks[-1] @ steps)
    apart = squareform(pdist(removed * walks[8] + (1 - removed) * walks[32], "cosine"))
    push = strength * apart + by_level
    assert push.max() > 0.1 * base.mean()
    expected = (base + push) * base.sum() / (base + push).sum()
    np.testing.assert_allclose(cure("diffused", values), expected, rtol=1e-9)
