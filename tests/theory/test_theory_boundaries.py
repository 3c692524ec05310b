"""Models at the edges of what the manual says the theory handles."""

import pytest

import widetree as wt


def model(sizes=(3, 4), dimension=100, means=(0, 1), variances=1):
    return wt.Mixture.isotropic(sizes, dimension, means, variances)


def test_the_dimension_may_reach_its_stated_limit():
    assert wt.simulate(model(dimension=10**14), "ward", 10).separation == 1
    with pytest.raises(wt.InputError, match="dimension"):
        model(dimension=10**14 + 1)


@pytest.mark.parametrize("variance", [1e-100, 1e100])
def test_the_most_extreme_units_change_no_answer(variance):
    extreme = model(dimension=10**4, means=(0, variance**0.5), variances=variance)
    assert wt.predict(extreme, "average").behaviour == "A"
    assert wt.simulate(extreme, "average", 10).separation == 1


@pytest.mark.parametrize(("features", "doubtful"), [(80, True), (125, False)])
def test_a_gap_carried_by_under_a_hundred_features_is_doubtful(features, doubtful):
    assert ("(5)" in model(dimension=features).conditions.doubtful) is doubtful


def test_wards_bound_is_refused_past_its_stated_number_of_terms():
    with pytest.raises(wt.TooLargeError, match="250,000"):
        wt.bound(model((600, 600), 10**6, (0, 3), (1, 1.0001)), "ward")


def test_a_model_that_must_be_drawn_is_refused_past_300_million_values():
    drawn = wt.Mixture.isotropic((5, 5), 3 * 10**7 + 1, (0, 1), distribution="uniform")
    with pytest.raises(wt.TooLargeError, match="at most 30,000,000;"):
        wt.simulate(drawn, "ward", 1)
