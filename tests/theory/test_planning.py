import pytest

import widetree as wt
from widetree import Mixture
from widetree.theory.simulation.planning import plan

MODEL = Mixture.isotropic((4, 8), 2000, (0, 0.5), (1, 2))


def chance(model, method):
    return wt.simulate(model, method, 6000, seed=99).separation


def test_features():
    model = MODEL.with_gap(4000)
    answer = plan(model, "average", "features")
    assert chance(answer.model, "average") > 0.945
    assert chance(model.with_dimension(int(0.8 * answer.needed)), "average") < 0.95


def test_gap_and_another_target():
    answer = plan(MODEL, "single", "gap", probability=0.8)
    assert answer.model.mean_gap == pytest.approx(answer.needed)
    assert 0.79 < chance(answer.model, "single") < 0.85


def test_more_samples_help_ward():
    answer = plan(MODEL, "ward", "samples", most=60)
    n, m = answer.model.sizes
    assert (answer.needed, m) == (n + m, 2 * n)
    assert chance(answer.model, "ward") > 0.945
    assert chance(MODEL.with_sizes((n - 2, m - 4)), "ward") < 0.95


def test_more_samples_harm_single_linkage():
    model = Mixture.isotropic((5, 5), 40, (0, 1.5))
    answer = plan(model, "single", "samples", most=100)
    assert answer.needed == 4 < answer.at_most
    assert chance(model.with_sizes((answer.at_most,) * 2), "single") < 0.95


def test_no_number_of_features_will_do():
    heavy = Mixture.isotropic((10, 20), 9, (0, 1), distribution="t", degrees_of_freedom=10)
    for model in (MODEL, MODEL.with_gap(2000), heavy):
        answer = plan(model, "average")
        assert answer.needed is None
        assert answer.summary.startswith("No number of features will do")


def test_a_search_cut_short_does_not_claim_the_impossible():
    answer = plan(MODEL.with_gap(2100), "average", most=50)
    assert answer.needed is None
    assert answer.summary.startswith("Up to 50 features")


@pytest.mark.parametrize(
    ("name", "value"), [("vary", "luck"), ("probability", 95), ("replicates", 10), ("most", 0)]
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(wt.InputError, match=name):
        plan(MODEL, "ward", **{name: value})
