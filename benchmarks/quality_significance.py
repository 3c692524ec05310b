"""Calibration and power of the significance tests, as Markdown tables.

python benchmarks/quality_significance.py TABLE... [--sets 500]
"""

import argparse
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np
from sklearn.cluster import KMeans

import widetree as wt
from widetree._runtime.arrays import Floats, Ints
from widetree.theory.simulation.wishart import wishart_stack

ALPHA = 0.05
Generator = np.random.Generator


def noise(rng: Generator, n: int, d: int) -> Floats:
    """Standard normal rows, in at most n coordinates: the same Gram matrix in law."""
    if d <= n:
        return rng.standard_normal((n, d))
    return np.linalg.cholesky(wishart_stack(rng, 1, n, d)[0])


def spiked(rng: Generator, n: int, d: int, scales: Floats | float = 1.0) -> Floats:
    spikes = np.sqrt([5 + d / 5, 3 + d / 20, 2 + d / 100]) * rng.standard_normal((n, 3))
    return np.hstack([spikes, scales * noise(rng, n, d - 3)])


def levels(rng: Generator, n: int) -> Floats:
    return rng.lognormal(0, 0.4, (n, 1))


NULLS: Mapping[str, Callable[[Generator, int, int], Floats]] = {
    "Independent noise": noise,
    "Three large eigenvalues": spiked,
    "Power-law spectrum": lambda rng, n, d: rng.standard_normal((n, d)) / np.sqrt(1 + np.arange(d)),
    "A mean and variance per feature": lambda rng, n, d: rng.normal(
        rng.normal(8, 2, d), rng.lognormal(0, 0.7, d), (n, d)
    ),
    "A noise level per sample": lambda rng, n, d: levels(rng, n) * noise(rng, n, d),
    "That, and large eigenvalues": lambda rng, n, d: spiked(rng, n, d, levels(rng, n)),
    "Heavy tails: t, 3 degrees": lambda rng, n, d: rng.standard_t(3, (n, d)),
    "Heavy tails: log-normal": lambda rng, n, d: rng.lognormal(0, 1, (n, d)),
}


def print_table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    headings = list(headings)
    print("\n|", " | ".join(headings), "|\n|" + " --- |" * len(headings))
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)


def draws(sets: int, *key: int) -> Iterator[tuple[int, Generator]]:
    return ((seed, np.random.default_rng([seed, *key])) for seed in range(sets))


def percent(events: Iterable[bool]) -> str:
    return f"{100 * np.mean(list(events)):.1f}"


def calibration(options: argparse.Namespace) -> None:
    shapes = [(6, 1000), (40, 20), (40, 1000), (20, 20_000), (200, 50)]
    print_table(
        ["False positives (%), n x d", *(f"{n} x {d:,}" for n, d in shapes)],
        (
            [name]
            + [
                percent(
                    wt.significance(null(rng, n, d)).p_value <= ALPHA
                    for _, rng in draws(options.sets, number, n, d)
                )
                for n, d in shapes
            ]
            for number, (name, null) in enumerate(NULLS.items())
        ),
    )


def recipes(options: argparse.Namespace) -> None:
    n, d = 24, 300
    methods = ["ward", "single", "complete", "average", "weighted", "centroid", "median"]
    metrics = ["sqeuclidean", "cosine", "correlation", "spearman", "centred-correlation", "madd"]
    pairs = [(method, "euclidean") for method in methods] + [("average", name) for name in metrics]

    def factor(rng: Generator) -> Floats:
        return rng.standard_normal((n, d)) + np.outer(rng.standard_normal(n), rng.normal(size=d))

    kinds: Mapping[str, Callable[[Generator], Floats]] = {
        "Independent noise": lambda rng: rng.standard_normal((n, d)),
        "A large eigenvalue": factor,
        "That, and a mean per feature": lambda rng: factor(rng) + rng.normal(8, 2, d),
        "Noise level per sample": lambda rng: rng.normal(rng.normal(8, 2, d), levels(rng, n)),
        "Power: 12 + 12, 14 apart": lambda rng: groups(rng, (12, 12), d, 14)[0],
    }
    print_table(
        ["Rejections (%)", *kinds],
        (
            [f"{method}, {metric}"]
            + [
                percent(
                    wt.significance(draw(rng), seed=seed, method=method, metric=metric).p_value
                    <= ALPHA
                    for seed, rng in draws(options.sets, number)
                )
                for number, draw in enumerate(kinds.values())
            ]
            for method, metric in pairs
        ),
    )


def groups(
    rng: Generator, sizes: tuple[int, ...], d: int, gap: float, noisiest: float = 1.0
) -> tuple[Floats, Ints]:
    """Groups whose means are all `gap` apart, with noise variances from 1 to `noisiest`."""
    labels = np.repeat(np.arange(len(sizes)), sizes)
    means = np.linalg.qr(rng.standard_normal((d, len(sizes))))[0].T * gap / np.sqrt(2)
    deviations = np.sqrt(np.linspace(1, noisiest, len(sizes)))
    return rng.normal(means[labels], deviations[labels, None]), labels


def two_means(grams: Floats, rng: Generator) -> Floats:
    """The greatest share of the sum of squares between two parts, from six starts a matrix."""
    n = grams.shape[-1]
    sides = rng.standard_normal((len(grams), 6, n))
    left = np.arange(1, n)
    for _ in range(4):
        sides = sides @ grams
    for _ in range(8):
        scores = sides @ grams
        ascending = np.sort(scores)
        cut = np.argmax(np.cumsum(ascending, -1)[..., :-1] ** 2 / (left * (n - left)), -1)
        sides = (scores > np.take_along_axis(ascending, cut[..., None], -1)).astype(np.float64)
    sizes = sides.sum(-1)
    between = np.vecdot(sides @ grams, sides) * n / (sizes * (n - sizes))
    shares: Floats = between.max(-1) / np.trace(grams, axis1=1, axis2=2)
    return shares


def soft_sigclust(X: Floats, rng: Generator, replicates: int = 99) -> float:
    """SigClust with soft-thresholded eigenvalues (Huang et al. 2015), on centred features."""
    X = X - X.mean(axis=0)
    n, d = X.shape
    background = (1.4826 * np.median(np.abs(X - np.median(X)))) ** 2
    sample = np.zeros(d)
    sample[: min(n, d)] = np.linalg.svd(X, compute_uv=False) ** 2 / (n - 1)
    spectra = np.maximum(sample - np.linspace(0, sample[0], 400)[:, None], background)
    allowed = spectra[: max(1, np.count_nonzero(spectra.sum(axis=1) >= sample.sum()))]
    spectrum = allowed[np.argmax(allowed[:, 0] / allowed.sum(axis=1))]
    spikes = spectrum[spectrum > background]
    scores = rng.standard_normal((replicates, n, len(spikes))) * np.sqrt(spikes)
    grams = scores @ scores.mT
    if len(spikes) < d:
        grams += background * wishart_stack(rng, replicates, n, d - len(spikes))
    centring = np.eye(n) - 1 / n
    shares = two_means(np.concatenate([[X @ X.T], centring @ grams @ centring]), rng)
    return float(np.mean(shares >= shares[0]))


def power(options: argparse.Namespace) -> None:
    cases = [((20, 20), 1000, gap) for gap in (0, 6, 8, 12)]
    cases += [((8, 32), 1000, 9), ((8, 32), 1000, 12), ((4, 36), 1000, 12), ((4, 36), 1000, 16)]
    cases += [((2, 38), 1000, 20), ((2, 38), 1000, 30), ((3, 3), 1000, 20), ((3, 3), 1000, 30)]
    cases += [((20, 20), 20, 3), ((20, 20), 20, 4), ((4, 36), 20, 5), ((50, 50), 2, 3.5)]
    cases += [((150, 150), 50, 3), ((150, 150), 50, 4), ((15, 285), 50, 6)]

    def row(sizes: tuple[int, ...], d: int, gap: float) -> list[object]:
        p_values = []
        for seed, rng in draws(options.sets, *sizes, d):
            X = groups(rng, sizes, d, gap)[0]
            leading = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)[0][:, :1]
            split = KMeans(2, n_init=3, random_state=seed).fit_predict(leading)
            given = wt.sigclust(X, split, replicates=99, seed=seed)
            ours = wt.significance(X, seed=seed)
            p_values.append([ours.p_value, given.p_value, soft_sigclust(X, rng)])
        rates = map(percent, np.transpose(p_values) <= ALPHA)
        return [" + ".join(map(str, sizes)), f"{d:,}", gap, *rates]

    print_table(
        ["Sizes", "d", "Gap", "`significance` (%)", "`sigclust` (%)", "Soft SigClust (%)"],
        (row(*case) for case in cases),
    )


def number(options: argparse.Namespace) -> None:
    cases = [
        ((3, 3), 2000, 100, 2),
        ((3, 3, 3, 3), 2000, 100, 2),
        ((10, 20), 4000, 60, 10),
        ((20, 20, 20), 1000, 30, 4),
        ((5, 10, 20, 40), 1000, 40, 4),
        ((10,) * 8, 500, 40, 4),
        ((30, 30, 30), 20, 15, 4),
        ((100,) * 5, 200, 30, 4),
    ]

    def row(sizes: tuple[int, ...], d: int, gap: float, noisiest: float) -> list[object]:
        found = np.array(
            [
                wt.significance(groups(rng, sizes, d, gap, noisiest)[0], seed=seed).n_clusters
                for seed, rng in draws(options.sets, *sizes, d)
            ]
        )
        rates = (percent(np.sign(found - len(sizes)) == sign) for sign in (0, -1, 1))
        return [" + ".join(map(str, sizes)), f"{d:,}", gap, f"1 to {noisiest}", *rates]

    print_table(
        ["Sizes", "d", "Gap", "Noise variances", "Right (%)", "Too few (%)", "Too many (%)"],
        (row(*case) for case in cases),
    )


if __name__ == "__main__":
    tables = {table.__name__: table for table in (calibration, recipes, power, number)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", choices=tables)
    parser.add_argument("--sets", type=int, default=500, help="data sets a cell")
    arguments = parser.parse_args()
    for chosen in arguments.tables:
        tables[chosen](arguments)
