import itertools
import math

import numpy as np
import pytest
from scipy import stats

import widetree as wt
from widetree import Mixture
from widetree.theory.bounds.guarantees import BOUNDED_METHODS, bound, lemma_4
from widetree.theory.bounds.tails import lemma_1, lemma_2, lemma_3, log_tail


@pytest.mark.parametrize("d", [1, 2, 10, 100, 5000])
@pytest.mark.parametrize("mean_square", [0, 0.02, 2, 60])
def test_exact_tails_match_scipy_and_the_lemmas_bound_them(d, mean_square):
    law = stats.ncx2(d, d * mean_square / 2, scale=2 / d)
    for level in (1e-12, 1e-3, 0.3, 0.5):
        for a in (law.ppf(level), law.isf(level)):
            lower, upper = (log_tail(a, d, 2, mean_square, upper=side) for side in (False, True))
            assert (lower, upper) == pytest.approx((law.logcdf(a), law.logsf(a)), abs=1e-7)
            if a < law.mean():
                assert lower <= lemma_2(a, d, 2, mean_square) <= 0
            else:
                assert upper <= lemma_3(a, d, 2, mean_square) <= 0


@pytest.mark.parametrize("z", [-9, 9])
def test_tails_at_a_trillion_features_are_normal(z):
    a = 3 + z * math.sqrt(10 / 1e12)
    assert log_tail(a, 10**12, 1, 2, upper=z > 0) == pytest.approx(stats.norm.logsf(9), abs=0.01)


def test_tails_go_on_below_the_smallest_float():
    assert log_tail(5000, 2, 1, upper=True) == pytest.approx(-5000, abs=1e-8)


def test_lemma_1_bounds_a_sum_of_exponentials():
    for t in (1, 10, 30):
        assert stats.gamma(50).logcdf(50 - t) < lemma_1(t, 100) == pytest.approx(-(t**2) / 200)


def test_lemmas_2_and_3_by_their_formulas():
    assert lemma_2(1, 50, 2, 1, 4) == pytest.approx(-50 * 4 / (24 + 24 + 8))
    root = math.sqrt(4 + 4 * 5)
    printed = 50 * (5 + 1 - root + 2 * math.log((2 + root) / 10)) / 2
    assert lemma_3(5, 50, 2, 1) == pytest.approx(-printed / 2)
    assert 2 * lemma_3(2, 100, 1) < stats.chi2(100).logsf(200) < lemma_3(2, 100, 1)


def test_lemma_4_is_the_union_of_all_subclusters():
    n, m, d, levels = 3, 3, 200, (3.2, 2.7, 9.0, 4.0)
    variances, means = np.repeat([1, 3], 3), np.repeat([0, 0.5], 3)

    def tail(first, second, a, upper):
        contrast = np.zeros(n + m)
        contrast[list(first)], contrast[list(second)] = 1 / len(first), -1 / len(second)
        contrast *= math.sqrt(2 * len(first) * len(second) / (len(first) + len(second)))
        variance = contrast**2 @ variances
        law = stats.ncx2(d, d * (contrast @ means) ** 2 / variance, scale=variance / d)
        return law.sf(a) if upper else law.cdf(a)

    def parts(samples):
        return [part for k in range(4) for part in itertools.combinations(samples, k)]

    def disjoint(samples):
        pairs = itertools.combinations(parts(samples)[1:], 2)
        return [(a, b) for a, b in pairs if not set(a) & set(b)]

    x, y = (0, 1, 2), (3, 4, 5)
    events = (
        disjoint(x),
        [(part, [j]) for part in parts(x)[1:] for j in y],
        [(x + part, [j]) for part in parts(y) for j in y if j not in part],
        disjoint(y),
    )
    expected = [
        math.log(sum(tail(*pair, a, upper) for pair in pairs))
        for pairs, a, upper in zip(events, levels, (True, False, True, False), strict=True)
    ]
    model = Mixture.isotropic((n, m), d, (0, 0.5), (1, 3))
    assert lemma_4(model, *levels, tails="exact") == pytest.approx(expected)
    assert all(np.greater(lemma_4(model, *levels), expected))


@pytest.mark.parametrize("method", BOUNDED_METHODS)
@pytest.mark.parametrize(
    ("sizes", "mu", "variances"),
    [
        ((2, 2), 0, (1, 10)),
        ((2, 2), 1.5, (1, 1)),
        ((5, 3), 1, (4, 1)),
        ((3, 6), 0.3, (1, 10)),
        ((10, 20), 1.5, (1, 10)),
        ((4, 3), 3, (1, 4)),
    ],
)
def test_no_bound_exceeds_the_simulated_probability(method, sizes, mu, variances):
    """Checked where it is hardest: at the first dimension where the bound says something."""
    for d in (2**power for power in range(2, 26)):
        model = Mixture.isotropic(sizes, d, (0, mu), variances)
        if (loose := bound(model, method)).probability > 0:
            break
    for model in (model.with_dimension(d), model.with_dimension(d // 2)):  # noqa: B020
        loose, tight = bound(model, method), bound(model, method, "exact")
        simulation = wt.simulate(model, method, 1000, confidence=0.9999)
        interval = simulation.intervals["B"]
        if tight.behaviour == "A":
            interval = simulation.separation_interval
        assert loose.probability <= tight.probability <= interval[1]


def test_average_linkage_needs_more_than_the_events_of_single_linkage():
    model = Mixture.isotropic((2, 30), 2000, (0, 1.5), (1, 10))
    simulated = wt.simulate(model, "average").intervals["B"][1]
    assert bound(model, "average", "exact").probability < simulated
    assert simulated < bound(model, "single").probability


@pytest.mark.parametrize("method", ["single", "average", "ward"])
@pytest.mark.parametrize("mu", [0.7, 1.5, 3.5])
def test_bounds_tend_to_one_in_log_space(method, mu):
    model = Mixture.isotropic((10, 20), 10**12, (0, mu), (1, 10))
    found = bound(model, method)
    assert wt.predict(model, method).behaviour.startswith(found.behaviour)
    assert found.probability == 1
    assert -math.inf < found.log_failure < -1e5


def test_the_constant_is_the_best_one():
    def failure(a):
        within = math.log(45 + 190) + lemma_3(a, 500, 2)
        return np.logaddexp(within, math.log(200) + lemma_2(a, 500, 2, 2.25))

    best = min(map(failure, np.linspace(2.01, 4.24, 1000)))
    found = bound(Mixture.isotropic((10, 20), 500, (0, 1.5)), "single")
    assert best - 0.01 < found.log_failure <= best + 1e-6
    assert found.log_failure == pytest.approx(failure(*found.constants))


def test_refusals():
    with pytest.raises(wt.InputError, match="isotropic"):
        bound(Mixture.ar1((3, 3), 10, correlations=0.5), "single")
    with pytest.raises(wt.InputError, match="method"):
        bound(Mixture.isotropic((3, 3), 10), "centroid")
    with pytest.raises(wt.InputError, match="a must"):
        lemma_3(0.5, 10, 1)


@pytest.mark.parametrize("tails", ["lemmas", "exact"])
def test_extreme_scales_and_large_groups(tails):
    apart = Mixture.isotropic((3, 4), 10**14, (0, 1e50), 1e-100)
    large = Mixture.isotropic((600, 600), 10**9, (0, 5), (1, 10))
    for model, method in itertools.product((apart, large), ("single", "ward")):
        assert -math.inf < bound(model, method, tails).log_failure < -1000
