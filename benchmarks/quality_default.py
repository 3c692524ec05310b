"""Compares the default with the standard recipes on simulated and low-dimensional data.

Usage: python benchmarks/quality_default.py [--replicates N] [--large N]
"""

import argparse
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score

import widetree as wt
from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.seeds import stream
from widetree.engines.defaults import DEFAULT_METHOD, DEFAULT_METRIC

Labelled = tuple[Floats, Ints]
Recipes = Mapping[str, tuple[str, str]]
Draw = Callable[[np.random.Generator], Labelled]

RECIPES = {
    "Default": (DEFAULT_METHOD, DEFAULT_METRIC),
    "Ward": ("ward", "euclidean"),
    "Ward, graded": ("ward", "graded"),
    "Ward, deflated": ("ward", "deflated"),
    "Ward, centred correlation": ("ward", "centred-correlation"),
    "Average, MADD": ("average", "madd"),
}
LARGE_RECIPES = dict(list(RECIPES.items())[:-1])


def mixture(
    rng: np.random.Generator,
    sizes: Sequence[int],
    means: Any,
    dimension: int,
    variances: Any = 1,
    sample_spread: float = 0,
) -> Labelled:
    """Draw Gaussian groups whose means are given in a randomly turned subspace."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    means = np.asarray(means, float)
    axes = np.linalg.qr(rng.standard_normal((dimension, means.shape[1])))[0]
    deviations = np.sqrt(np.broadcast_to(variances, len(sizes)))[groups]
    deviations *= rng.lognormal(0, sample_spread, len(groups))
    noise = deviations[:, None] * rng.standard_normal((len(groups), dimension))
    return means[groups] @ axes.T + noise, groups


def apart(sizes: Sequence[int], gap: float, dimension: int, **noise: Any) -> Draw:
    """Groups whose means are all `gap` apart."""
    means = np.eye(len(sizes)) * gap / np.sqrt(2)
    return partial(mixture, sizes=sizes, means=means, dimension=dimension, **noise)


def in_line(sizes: Sequence[int], gap: float, dimension: int, **noise: Any) -> Draw:
    """Groups whose means follow one another along a line, `gap` apart."""
    means = np.arange(len(sizes))[:, None] * gap
    return partial(mixture, sizes=sizes, means=means, dimension=dimension, **noise)


def bundled(name: str, standardise: bool = False) -> Draw:
    """Subsamples of 90% of one of scikit-learn's data sets, at most 300 rows."""
    values, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
    if standardise:
        values = (values - values.mean(axis=0)) / values.std(axis=0)

    def draw(rng: np.random.Generator) -> Labelled:
        rows = rng.choice(len(values), min(round(0.9 * len(values)), 300), replace=False)
        return values[rows], classes[rows]

    return draw


def equal_noise() -> dict[str, Draw]:
    return {
        "3 groups of 15": apart([15] * 3, 11, 1000),
        "Groups of 50, 10 and 4": apart([50, 10, 4], 12, 1000),
        "6 groups of 8 in line": in_line([8] * 6, 14, 1000),
        "8 pairs": apart([2] * 8, 15, 1000),
        "6 triples": apart([3] * 6, 14, 1000),
        "Groups of 30, 3, 2 and 3": apart([30, 3, 2, 3], 17, 1000),
        "Groups of 150, 3, 2 and 3": apart([150, 3, 2, 3], 22, 1000),
        "2 groups of 15, a distant sample": partial(
            mixture, sizes=[15, 15, 1], means=[[0, 0], [20, 0], [0, 40]], dimension=1000
        ),
        "Groups of 60, 12 and 5, d = 20": apart([60, 12, 5], 6, 20),
        "4 groups of 25 in line, d = 3": in_line([25] * 4, 4, 3),
        "Iris": bundled("iris"),
        "Wine, standardised": bundled("wine", standardise=True),
        "Breast cancer, standardised": bundled("breast_cancer", standardise=True),
        "Digits": bundled("digits"),
    }


def unequal_noise() -> dict[str, Draw]:
    """At 10,000 features, a shift of mu in each is a gap of 100 mu."""
    cases = {
        f"10 and 20 samples, mu = {mu}": apart([10, 20], 100 * mu, 10_000, variances=[1, 10])
        for mu in (0, 0.3, 0.35, 0.4, 1.1)
    }
    for count, mu in ((3, 0.4), (4, 0.4), (6, 0.4)):
        cases[f"{count} groups of 10, mu = {mu}"] = apart(
            [10] * count, 100 * mu, 10_000, variances=np.geomspace(1, 10, count)
        )
    for mu in (0.4, 0.6, 0.7):
        cases[f"4 groups of 10, two quiet and two noisy, mu = {mu}"] = apart(
            [10] * 4, 100 * mu, 10_000, variances=[1, 10, 1, 10]
        )
    cases["4 groups of 10 in line, mu = 0.4"] = in_line(
        [10] * 4, 40, 10_000, variances=[4, 1, 10, 2]
    )
    cases["3 groups of 15, a noise level per sample, mu = 0.4"] = apart(
        [15] * 3, 40, 10_000, sample_spread=0.4
    )
    cases["30 quiet and 3 noisy samples, mu = 0.6"] = apart([30, 3], 60, 10_000, variances=[1, 10])
    return cases


def many_samples() -> dict[str, Draw]:
    """1,200 samples each."""

    def levels(sizes: list[int], gap: float = 40) -> Draw:
        return apart(sizes, gap, 10_000, variances=np.geomspace(1, 10, len(sizes)))

    return {
        "400 quiet and 800 noisy, mu = 0.4": levels([400, 800]),
        "3 groups of 400, mu = 0.4": levels([400] * 3),
        "6 groups of 200, mu = 0.4": levels([200] * 6),
        "6 groups of 40 to 500, mu = 0.4": levels([40, 60, 100, 200, 300, 500]),
        "60 groups of 20, mu = 0.5": levels([20] * 60, 50),
        "10 quiet and 1,190 noisy, mu = 0.4": levels([10, 1190]),
        "10 quiet and 1,190 noisy, mu = 0.7": levels([10, 1190], 70),
        "6 groups of 200 in line, mu = 0.4": in_line(
            [200] * 6, 40, 10_000, variances=np.geomspace(1, 10, 6)
        ),
        "3 groups of 400, a noise level per sample, mu = 0.4": apart(
            [400] * 3, 40, 10_000, variances=4, sample_spread=0.3
        ),
        "6 groups of 200, variances 1 to 4, d = 500": apart(
            [200] * 6, 12, 500, variances=np.linspace(1, 4, 6)
        ),
        "Equal noise, groups of 1,000, 150 and 50": apart([1000, 150, 50], 10, 1000),
        "Equal noise, 6 groups of 200 in line": in_line([200] * 6, 8, 1000),
        "Equal noise, groups of 900, 200 and 100, d = 20": apart([900, 200, 100], 6, 20),
    }


def scores(values: Floats, classes: Ints, recipes: Recipes = RECIPES) -> list[float]:
    """Return each recipe's adjusted Rand index, with its tree cut at the number of classes."""
    trees = (wt.Tree.from_linkage(wt.linkage(values, *recipe)) for recipe in recipes.values())
    return [adjusted_rand_score(classes, tree.cut(k=len(set(classes)))) for tree in trees]


def simulated(
    cases: Mapping[str, Draw], replicates: int, recipes: Recipes = RECIPES
) -> Iterator[tuple[str, Floats]]:
    for number, (name, draw) in enumerate(cases.items()):
        yield (
            name,
            np.array([scores(*draw(stream(0, number, at)), recipes) for at in range(replicates)]),
        )


def print_table(
    title: str, rows: Iterable[tuple[str, Floats]], digits: int = 2, recipes: Recipes = RECIPES
) -> None:
    """Print each column's mean and its standard error."""
    print(f"\n| {title} | {' | '.join(recipes)} |\n{'| --- ' * (len(recipes) + 1)}|")
    for name, table in rows:
        errors = table.std(axis=0, ddof=1) / np.sqrt(len(table))
        cells = (
            f"{mean:z.{digits}f} ± {error:.{digits}f}"
            for mean, error in zip(table.mean(axis=0), errors, strict=True)
        )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare the default with the standard recipes.")
    parser.add_argument("--replicates", type=int, default=100, help="of each simulation, or 0")
    parser.add_argument("--large", type=int, default=0, help="replicates with 1,200 samples")
    options = parser.parse_args()
    if options.large:
        large = simulated(many_samples(), options.large, LARGE_RECIPES)
        print_table("1,200 samples: ARI", large, 3, LARGE_RECIPES)
    if options.replicates:
        print_table("Equal noise: ARI", simulated(equal_noise(), options.replicates))
        unequal = simulated(unequal_noise(), options.replicates)
        print_table("Unequal noise: share exact", ((name, ari == 1) for name, ari in unequal))


if __name__ == "__main__":
    main()
