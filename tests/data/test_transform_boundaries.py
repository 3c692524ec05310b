"""Data on either side of each line that the manual draws for `transform="auto"` and for counts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import widetree as wt


def abundances(features, median, spread=1.5, samples=12):
    """Features at evenly spread log-normal levels, which vary by 30% between samples."""
    rng = np.random.default_rng(0)
    levels = median * np.exp(spread * stats.norm.ppf((rng.permutation(features) + 0.5) / features))
    return levels * rng.lognormal(0, 0.3, (samples, features))


def reads(means):
    return np.random.default_rng(1).poisson(means)


def undetected(values):
    return values * (np.random.default_rng(2).random(values.shape) > 0.2)


def on_a_background(values):
    return values + np.random.default_rng(3).normal(0, 40, values.shape)


DEPTHS = np.geomspace(0.5, 2, 12)[:, None]
CHOICES = {
    "a panel of 100 genes": (reads(abundances(100, 30)), "counts"),
    "sales of 49 products": (reads(abundances(49, 30)), "none"),
    "a panel of 50 proteins": (abundances(50, 15_000), "log2"),
    "49 large readings": (abundances(49, 15_000), "none"),
    "deep counts": (reads(abundances(300, 7000, 2.5)), "counts"),
    "rounded ion currents": (abundances(300, 15_000, 2.5).round(), "log2"),
    "genes within a factor of twelve": (reads(abundances(300, 20, 0.75)), "counts"),
    "shallow counts": (reads(abundances(2000, 0.2, 1.2)), "counts"),
    "counts with a least value of 3": (np.maximum(reads(abundances(300, 20)), 3), "counts"),
    "an array floored at 5": (np.maximum(abundances(300, 20).round(), 5), "log2"),
    "500 probes with a background": (on_a_background(abundances(500, 150)), "log2"),
    "TPM that reach 150": (undetected(abundances(300, 2).clip(max=150)), "counts"),
    "proteins within a factor of four": (abundances(300, 50_000, 0.45) * DEPTHS, "log2"),
    "counts with a tail of sixfold": (reads(abundances(1000, 30, 0.6)), "counts"),
    "percentages": (undetected(abundances(300, 2).clip(max=100)), "none"),
}


@pytest.mark.parametrize("name", CHOICES)
def test_the_choice_on_each_side_of_a_line(name):
    values, expected = CHOICES[name]
    assert wt.prepare(values).record["recipe"] == expected


def test_counts_are_recognised_behind_many_empty_genes_and_failed_libraries():
    counts = reads(abundances(6000, 5, samples=200))
    counts[:100] = counts[:, :4200] = 0
    assert wt.prepare(counts).record["recipe"] == "counts"


@pytest.mark.parametrize(("shallow", "sets_the_depth"), [(4, False), (8, True)])
def test_the_shallowest_twentieth_does_not_drag_the_others_down(shallow, sets_the_depth):
    depths = np.where(np.arange(100) < shallow, 0.1, 1)[:, None]
    counts = reads(depths * np.random.default_rng(4).gamma(1, 5, (100, 2000)))
    least = 1000 if sets_the_depth else 10_000
    size = wt.prepare(counts, transform="counts").record["library_size"]
    assert size == pytest.approx(1.5 * least, rel=0.1)


def test_faint_genes_do_not_decide_how_far_counts_are_thinned():
    rng = np.random.default_rng(5)
    bright = reads(1000 * rng.gamma(25, 1 / 25, (40, 150)))  # a dispersion of 0.04
    counts = np.hstack([bright, rng.poisson(0.2, (40, 1000))])
    kept = wt.prepare(counts).record["library_size"] / counts.sum(axis=1).mean()
    # DESeq2's vst is near ln(1 + 4 a m), and the mean harmonic number near ln(1 + 1.78 m).
    assert kept == pytest.approx(4 * 0.04 / 1.78, rel=0.25)


def test_thinning_agrees_with_the_binomial_mean_on_small_and_large_counts_alike():
    counts = np.tile(np.arange(400), (3, 1))
    prepared = wt.prepare(counts, transform="counts")
    kept = prepared.record["library_size"] / counts[0].sum()
    harmonic = special.digamma(counts[0] + 1) + np.euler_gamma
    expected = stats.binom.pmf(counts[0], counts[0, :, None], kept) @ harmonic / np.log(2)
    assert_allclose(prepared.dataset.values[0], expected, rtol=1e-5)


def test_logarithms_keep_their_digits_at_every_size():
    values = np.geomspace(1e-18, 1e6, 200).reshape(2, -1)
    logged = wt.prepare(values, transform="log2").dataset.values
    assert_allclose(logged, np.log1p(values) / np.log(2), rtol=1e-13)


@pytest.mark.parametrize(
    ("transform", "words"),
    [("log2", "log2(1 + x)"), ("clr", "log-ratios"), ("proportions", "by its total")],
)
def test_each_transform_is_described_as_itself(transform, words):
    assert words in wt.prepare(abundances(5, 10), transform=transform).steps[0]
