import numpy as np
import pytest
from samples import gaussian

import widetree as wt

X = gaussian(12, 2000)
MODEL = wt.Mixture.isotropic((100, 200), 100, (0, 1), 1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: wt.bootstrap_support(X, replicates=10**12), "replicates.*1,000,000"),
        (lambda: wt.bootstrap_support(X, scales=range(1, 10**12)), "scales.*1,000"),
        (
            lambda: wt.bootstrap_support(X, replicates=10**6, scales=np.linspace(0.5, 2, 50)),
            "replicates times.*10,000,000",
        ),
        (lambda: wt.simulate(MODEL, "ward", 10**12), "replicates.*100,000,000"),
        (lambda: wt.simulate(MODEL, "ward", 10**8), "limit is 1e.12.*replicates"),
        (lambda: wt.simulate_grid(MODEL, dimensions=range(1, 10**12)), "dimensions.*100,000"),
        (lambda: wt.plan(MODEL, "ward", replicates=10**12), "replicates.*100,000,000"),
        (lambda: wt.plan(MODEL, "ward", replicates=10**8), "limit is 1e.12.*replicates"),
        (lambda: wt.plan(MODEL, "ward", "samples", most=10**12), "most.*20,000"),
        (lambda: wt.reproduce_tables(10**12), "replicates.*100,000,000"),
        (
            lambda: wt.diagnose(X, np.arange(12) % 2).pairs[0].simulate(10**9),
            "replicates.*100,000,000",
        ),
    ],
)
def test_a_count_past_its_limit_is_refused_by_name(call, cause):
    with pytest.raises(wt.TooLargeError, match=cause):
        call()


@pytest.mark.parametrize("scales", [[[1, 2], [3]], "123", None, (1, 2, np.nan), 1.0])
def test_scales_that_are_not_several_numbers_are_refused(scales):
    with pytest.raises(wt.InputError, match="scales"):
        wt.bootstrap_support(X, scales=scales)


@pytest.mark.parametrize(
    ("values", "memory", "count"),
    [(np.zeros((60_000, 2)), None, "60,000"), (np.ones(499_500), 1e7, "1,000")],
)
def test_an_ordering_is_refused_before_the_tree_is_built(monkeypatch, values, memory, count):
    monkeypatch.setattr("widetree.engines.linkage.link", None)
    with pytest.raises(wt.TooLargeError, match=f"optimal ordering of {count} samples"):
        wt.linkage(values, "ward", optimal_ordering=True, memory=memory)
