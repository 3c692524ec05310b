import math

import numpy as np
import pytest

import widetree as wt
from widetree import Mixture
from widetree.engines.updates import METHODS
from widetree.theory.limits.growth import asymptotic_setting, ward_region
from widetree.theory.limits.limit_trees import limit_tree

HUGE = 10**12
THRESHOLDS = dict.fromkeys(METHODS, 3) | {"ward": 0.75, "centroid": 4.5, "median": 5 - 2 * 66 / 192}


def two_groups(gap, sizes=(6, 4), variances=(5, 2)):
    return Mixture.isotropic(sizes, HUGE, (0, math.sqrt(gap)), variances)


@pytest.mark.parametrize("method", METHODS)
def test_each_threshold_divides_the_simulated_behaviours(method):
    above, on, below = (two_groups(THRESHOLDS[method] * factor) for factor in (1.01, 1, 0.99))
    prediction = wt.predict(above, method)
    assert (prediction.behaviour, prediction.pair) == ("A*", (1, 0))
    assert prediction.threshold == pytest.approx(THRESHOLDS[method] * HUGE)
    assert prediction.margin == pytest.approx(0.01 * prediction.threshold)
    assert wt.predict(on, method).behaviour == "undetermined"
    assert len(limit_tree(on, method).possible) > 1
    assert wt.predict(below, method).behaviour == ("undetermined" if method == "complete" else "B")
    for model in (above, below):
        seen = tuple(label for label, n in wt.simulate(model, method, 300).counts.items() if n)
        assert seen == wt.predict(model, method).possible == limit_tree(model, method).possible


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("gap", [0.1, 0.6, 2])
@pytest.mark.parametrize("sizes", [(2, 7), (7, 2)])
@pytest.mark.parametrize("variances", [(1, 1), (1, 1.3)])
def test_equal_traces_and_pairs(method, gap, sizes, variances):
    model = two_groups(gap, sizes, variances)
    seen = {label for label, n in wt.simulate(model, method, 400).counts.items() if n}
    possible = set(wt.predict(model, method).possible)
    assert seen <= {"A", "A*"} if possible == {"A"} else seen == possible


def test_identical_groups_are_undetermined():
    assert wt.predict(two_groups(0, variances=(1, 1)), "ward").behaviour == "undetermined"


@pytest.mark.parametrize("method", METHODS)
def test_limit_trees_of_many_groups_agree_with_simulation(method):
    rng = np.random.default_rng(0)
    for k in (3, 3, 3, 5, 5, 5):
        means = rng.normal(size=(k, 4)) * rng.uniform(0.2, 2)
        model = Mixture.isotropic(rng.integers(2, 6, k), 4, means, rng.uniform(1, 4, k))
        model = model.with_dimension(HUGE)
        prediction, simulation = wt.predict(model, method), wt.simulate(model, method, 100)
        assert sum(simulation.counts[label] for label in prediction.possible) == 100
        assert simulation.separation == all(prediction.limit.separated)
        assert wt.behaviour(prediction.limit.tree, model.groups) in prediction.possible


def test_equidistant_groups_tie():
    prediction = wt.predict(Mixture.isotropic((3, 3, 3), 3, np.eye(3)), "average")
    assert (prediction.behaviour, prediction.limit.tied) == ("A", True)
    assert not limit_tree(Mixture.isotropic((3, 3, 3), 9, (0, 1, 3)), "average").tied


def test_the_theorem_fits_the_model():
    gaussian, correlated = two_groups(1), Mixture.ar1((3, 4), 100, (0, 1), correlations=0.5)
    assert wt.predict(gaussian, "single").theorem.endswith("Theorem 1")
    assert wt.predict(gaussian, "ward", alpha=0.1, beta=0.1).theorem.endswith("Theorem 2")
    assert wt.predict(correlated, "average").theorem.endswith("Theorem 3.1")
    assert wt.predict(correlated, "ward").theorem.endswith("Theorem 3.2")
    assert wt.predict(gaussian, "median").theorem.startswith("derived")


def test_no_promise_where_the_assumptions_fail():
    heavy = Mixture.isotropic((10, 20), 1e8, (0, 1), distribution="t", degrees_of_freedom=10)
    spiked = Mixture.spiked((10, 20), 1e8, (0, 0.5), spikes=0.25, growth=1)
    for model in (heavy, spiked):
        assert wt.predict(model, "average").behaviour == "undetermined"
        assert wt.simulate(model, "average", 200).separation < 0.8


@pytest.mark.parametrize(
    ("alpha", "beta", "equal", "unequal"),
    [
        (0.15, 0.15, "B", "B"),
        (0.1, 0.27, None, "B"),
        (0.1, 0.4, "AB", None),
        (0.1, 0.6, "AB", None),
        (0.1, 0.7, "AB", "AB"),
        (0.45, 0.2, None, "B"),
        (0.75, 0.75, "AB", "B"),
    ],
)
def test_theorem_2_regions(alpha, beta, equal, unequal):
    for gap, expected in ((0, equal), (0.1, unequal)):
        assert ward_region(alpha, beta, equal_means=gap == 0) == expected
        prediction = wt.predict(two_groups(gap), "ward", alpha=alpha, beta=beta)
        assert prediction.behaviour == (expected or "undetermined")
        assert ("not bear" in " ".join(prediction.notes)) == (alpha == 0.75)


def test_settings():
    rates = [math.inf, 2, 1, 0.5, 0]
    assert [asymptotic_setting(0, rate) for rate in rates] == ["A1", "A2", "A3", "A4", "A5"]
    for method, covered in (("single", rates[1:]), ("ward", rates[3:]), ("median", rates[4:])):
        for rate in rates:
            found = wt.predict(two_groups(9), method, alpha=rate).behaviour
            assert found == ("A*" if rate in covered else "undetermined")
    with pytest.raises(wt.InputError, match="beta"):
        wt.predict(two_groups(9), "ward", beta=-1)


def test_a_margin_too_small_to_resolve_is_a_tie():
    def chain(length):
        return wt.predict(Mixture.isotropic((5, length, 2), 9, 0, (1, 3, 4)), "weighted").behaviour

    assert (chain(10), chain(70)) == ("B", "undetermined")
