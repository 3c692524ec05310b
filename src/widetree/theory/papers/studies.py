"""The simulations behind the papers' figures, the convergence rates and the phase diagram."""

import itertools
from dataclasses import dataclass

import numpy as np
import polars

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.workers import Workers
from widetree.engines.linkage import linkage
from widetree.engines.updates import METHODS
from widetree.theory.behaviours import Behaviour, behaviour
from widetree.theory.limits.prediction import UNDETERMINED, predict
from widetree.theory.models.mixture import Mixture
from widetree.theory.simulation.probabilities import simulate_each
from widetree.tree.tree import Tree

PHASE_SIZES = (10, 20)

_MOST_DRAWS = 500


@dataclass(frozen=True)
class Panel:
    """One dendrogram of the first paper, and the behaviour that it is there to show, if any."""

    title: str
    model: Mixture
    method: str
    shows: Behaviour | None = None


@dataclass(frozen=True)
class Example:
    """A drawn tree, its behaviour, and how probable that behaviour is."""

    title: str
    tree: Tree
    groups: Ints
    behaviour: Behaviour
    probability: float


def paper_panels(figure: int) -> list[Panel]:
    """Return the panels of Figure 1, 2 or 3 of Borysov, Hannig and Marron."""
    if figure == 1:
        model = Mixture.isotropic((20, 10), 1, 0, (1, 1.45))
        shown = {2: None, 20: None, 200: None, 4000: Behaviour.B}
        return [
            Panel(f"d = {d:,}", model.with_dimension(d), "average", label)
            for d, label in shown.items()
        ]
    if figure == 2:
        return [
            Panel(f"μ = {mu}", Mixture.isotropic((10, 20), 4000, (0, mu), (1, 10)), "single", label)
            for mu, label in ((3.5, Behaviour.A_STAR), (1.5, Behaviour.B))
        ]
    settings = (30, 4000, Behaviour.A_STAR), (10, 4000, Behaviour.AB), (10, 30_000, Behaviour.B)
    return [
        Panel(
            f"n = {n}, d = {d:,}", Mixture.isotropic((n, 20), d, (0, 0.7), (1, 10)), "ward", label
        )
        for n, d, label in settings
    ]


def behaviour_panels() -> list[Panel]:
    """Return a small example of each behaviour."""
    settings = (
        ("Equal noise, far apart", "average", 500, 0.5, 1, Behaviour.A),
        ("Unequal noise, far apart", "average", 1000, 1, 1.5, Behaviour.A_STAR),
        ("Unequal noise, close", "average", 2000, 0.3, 1.5, Behaviour.B),
        ("The same, complete linkage", "complete", 2000, 0.3, 1.5, Behaviour.AB),
        ("The same, few features", "average", 10, 0.3, 1.5, Behaviour.OTHER),
    )
    return [
        Panel(title, Mixture.isotropic((5, 7), d, (0, mu), (1, variance)), method, label)
        for title, method, d, mu, variance, label in settings
    ]


def example(panel: Panel, replicates: int, seed: int, workers: Workers) -> Example:
    """Return the first tree drawn that shows the panel's behaviour."""
    model = panel.model
    for attempt in range(_MOST_DRAWS):
        data = model.draw(seed * _MOST_DRAWS + attempt)
        tree = Tree.from_linkage(linkage(data, panel.method, threads=workers.threads))
        found = behaviour(tree, model.groups)
        if panel.shows in (None, found):
            break
    simulation = simulate_each([(model, [panel.method])], replicates, seed, 0.95, workers)[0][0]
    return Example(panel.title, tree, model.groups, found, simulation.probabilities[found])


def convergence(replicates: int, seed: int, workers: Workers) -> polars.DataFrame:
    """Return the probability of each linkage's limit behaviour, as the dimension grows.

    Where ties leave the limit undetermined, it is the probability of any possible behaviour.
    """
    sizes, means, variances = (10, 20), (0, 1.5), (1, 2)
    skewed = Mixture.ar1(sizes, 1, means, variances, correlations=0.5, distribution="exponential")
    settings = {
        "Equal variances, μ = 1.5": (Mixture.isotropic(sizes, 1, means, 1), 3.7),
        "Variances 1 and 2, μ = 1.5": (Mixture.isotropic(sizes, 1, means, variances), 3.7),
        "The same, AR(1) and skewed": (skewed, 3.7),
        "Variances 1 and 2, μ = 0": (Mixture.isotropic(sizes, 1, 0, variances), 7),
    }
    points = [
        (name, model.with_dimension(round(10**power)))
        for name, (model, last) in settings.items()
        for power in np.arange(0.5, last + 0.01, 1 / 6)
    ]
    jobs = [(model, METHODS) for _, model in points]
    results = simulate_each(jobs, replicates, seed, 0.95, workers)
    rows = []
    for (name, model), simulations in zip(points, results, strict=True):
        for simulation in simulations:
            limit = predict(model, simulation.method)
            separates = limit.behaviour != UNDETERMINED and limit.behaviour.separates
            reached = sum(simulation.probabilities[label] for label in limit.possible)
            rows.append(
                {
                    "setting": name,
                    "method": simulation.method,
                    "limit": "A or A*" if separates else " or ".join(limit.possible),
                    "dimension": model.dimension,
                    "probability": simulation.separation if separates else round(reached, 12),
                }
            )
    return polars.DataFrame(rows)


def convergence_rates(curves: polars.DataFrame) -> polars.DataFrame:
    """Return the dimensions at which each curve of `convergence` reaches 50% and 95%.

    `rate` is the c of a failure probability that falls as exp(-c d) between the two.
    """
    rows = []
    for (name, method), curve in curves.group_by("setting", "method", maintain_order=True):
        points = curve["dimension"].to_numpy(), curve["probability"].to_numpy()
        half, most = (_crossing(*points, level) for level in (0.5, 0.95))
        rows.append(
            {
                "setting": name,
                "method": method,
                "limit": curve["limit"][-1],
                "dimension_50": half,
                "dimension_95": most,
                "rate": np.log(10) / (most - half) if half and most and most > half else None,
            }
        )
    return polars.DataFrame(rows)


def phases(replicates: int, seed: int, workers: Workers, steps: int = 16) -> polars.DataFrame:
    """Return each behaviour's probability over a grid of gaps per feature, at two dimensions."""
    gaps = np.geomspace(0.01, 10, steps).tolist(), np.geomspace(0.03, 8, steps).tolist()
    points = list(itertools.product((10**3, 10**8), *gaps))
    jobs = [
        (Mixture.isotropic(PHASE_SIZES, d, (0, mean_gap**0.5), (1, 1 + variance_gap)), METHODS)
        for d, mean_gap, variance_gap in points
    ]
    results = simulate_each(jobs, replicates, seed, 0.95, workers)
    return polars.DataFrame(
        [
            dict(zip(("dimension", "mean_gap", "variance_gap"), point, strict=True))
            | {"method": simulation.method}
            | {label.value: share for label, share in simulation.probabilities.items()}
            for point, simulations in zip(points, results, strict=True)
            for simulation in simulations
        ]
    )


def _crossing(dimensions: Ints, probabilities: Floats, level: float) -> int | None:
    """Return the dimension from which the curve stays at `level` or above."""
    if probabilities[-1] < level:
        return None
    last = int(np.flatnonzero(probabilities < level).max(initial=0))
    pair = slice(last, last + 2)
    return round(float(np.exp(np.interp(level, probabilities[pair], np.log(dimensions[pair])))))
