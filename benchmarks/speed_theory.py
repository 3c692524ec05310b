"""Simulation beside drawing the data and calling SciPy, and the rest of the theory functions."""

import functools
import tempfile

import numpy as np
from harness import Case, run
from scipy.cluster.hierarchy import linkage

import widetree as wt
from widetree.plot.reproduction import reproduce
from widetree.theory.behaviours import classify_stack
from widetree.theory.bounds.guarantees import bound
from widetree.theory.limits.limit_trees import limit_tree
from widetree.theory.papers.published_tables import reproduce_tables
from widetree.theory.simulation.planning import plan
from widetree.theory.simulation.probabilities import simulate_grid


def mixture(samples, dimension):
    return wt.Mixture.isotropic((samples // 3, 2 * samples // 3), dimension, (0, 1.5), (1, 10))


def directly(model, method, replicates):
    """Draw the data and call SciPy. Its trees are labelled in one call, at almost no cost."""
    rng, groups = np.random.default_rng(0), model.groups
    deviations = np.sqrt(model.traces / model.dimension)[groups, None]
    shape, means = (len(groups), model.dimension), model.means[groups]
    trees = [
        linkage(rng.standard_normal(shape) * deviations + means, method) for _ in range(replicates)
    ]
    return classify_stack(np.array(trees), groups)


def tables_directly():
    for row in reproduce_tables(1).rows:
        directly(row.model, row.simulated.method, 1)


def reproduce_all():
    with tempfile.TemporaryDirectory() as folder:
        reproduce(folder)


def cases():
    call = functools.partial
    for samples, dimension, method, replicates in (
        (6, 10, "average", 1000),
        (30, 100, "single", 1000),
        (30, 100, "average", 1000),
        (30, 100, "ward", 1000),
        (30, 100, "centroid", 1000),
        (30, 10_000, "average", 1000),
        (300, 10_000, "ward", 20),
    ):
        job = mixture(samples, dimension), method, replicates
        name = f"simulate {samples} x {dimension:,}, {method}, {replicates:,} replicates"
        yield Case(name, call(wt.simulate, *job), {"data and SciPy": call(directly, *job)})
    yield Case("simulate 30 x 10^12", call(wt.simulate, mixture(30, 10**12), "average"))
    spiked = wt.Mixture.spiked((10, 20), 10**6, (0, 1), spikes=[[1e5, 1e4, 1e3]] * 2)
    yield Case("simulate 30 x 10^6, spiked", call(wt.simulate, spiked, "average"))
    correlated = wt.Mixture.ar1((10, 20), 1000, (0, 1), correlations=0.5)
    yield Case("simulate 30 x 1,000, AR(1)", call(wt.simulate, correlated, "average"))
    yield Case(
        "97 table rows, 1,000 replicates",
        reproduce_tables,
        {"data and SciPy, for only 1 replicate": tables_directly},
    )
    grid = call(simulate_grid, mixture(30, 10), dimensions=[10**power for power in range(1, 7)])
    yield Case("simulate_grid, 6 dimensions x 7 linkages", grid)

    for samples in (6, 30, 300):
        model = mixture(samples, 10_000)
        tree = wt.Tree.from_linkage(linkage(model.draw(), "ward"))
        yield Case(f"draw {samples} x 10,000", model.draw)
        yield Case(f"behaviour, {samples} samples", call(wt.behaviour, tree, model.groups))
        yield Case(f"limit_tree, {samples} samples", call(limit_tree, model, "average"))
        yield Case(f"bound, {samples} samples, exact", call(bound, model, "ward", "exact"))
    yield Case("predict", call(wt.predict, mixture(30, 10_000), "ward"))
    for vary in ("features", "samples", "gap"):
        yield Case(f"plan {vary}", call(plan, mixture(30, 200), "ward", vary))
    yield Case("reproduce", reproduce_all)


if __name__ == "__main__":
    run(cases())
