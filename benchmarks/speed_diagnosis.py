"""Speed of the diagnosis, bootstrap support and silhouettes.

The comparison with pvclust needs Rscript with that package, whose lung data it reads.
"""

import shutil
from functools import cache, partial

import numpy as np
from harness import Case, run
from matplotlib.figure import Figure
from quality_diagnosis import from_r
from scipy.cluster.hierarchy import linkage
from sklearn.metrics import silhouette_samples

import widetree as wt
from widetree._runtime.workers import Workers
from widetree.metrics.registry import distances_for
from widetree.plot.boundaries import plot_boundaries
from widetree.validation.silhouette import silhouettes_and_medoids


@cache
def data(n, d, groups):
    rng = np.random.default_rng(0)
    labels = np.arange(n) % groups
    X = rng.standard_normal((n, d))
    X *= np.linspace(1, 2, groups)[labels, None]
    X += 0.5 * rng.standard_normal((groups, d))[labels]
    return X, labels


@cache
def diagnosis(n, d, groups, known):
    X, labels = data(n, d, groups)
    return wt.diagnose(X, labels if known else None)


@cache
def tree(*shape):
    return wt.Tree.from_linkage(wt.linkage(data(*shape)[0], "ward"))


def diagnose(shape, known):
    X, labels = data(*shape)
    return wt.diagnose(X, labels if known else None)


def plot(shape, known):
    plot_boundaries(diagnosis(*shape, known), Figure().add_subplot())


def silhouettes(shape):
    X, labels = data(*shape)
    with Workers() as workers:
        silhouettes_and_medoids(distances_for(X, "euclidean", workers), labels + 1, workers)


def resample_with_scipy(X, replicates):
    rng, features = np.random.default_rng(0), X.shape[1]
    for scale in np.repeat(np.arange(5, 15) / 10, replicates):
        linkage(X[:, rng.integers(features, size=int(scale * features))], "average", "correlation")


def cases():
    for shape in ((30, 4000, 2), (500, 2000, 4), (500, 20_000, 30), (100_000, 256, 10)):
        size = "{:,} x {:,}".format(*shape)
        yield Case(f"diagnose, {size}", partial(diagnose, shape, False))
        yield Case(f"diagnose, {size}, {shape[2]} groups", partial(diagnose, shape, True))
    for shape, known in (((30, 4000, 2), True), ((500, 2000, 30), True), ((5000, 256, 4), False)):
        yield Case(f"plot_boundaries, {shape[0]:,} samples", partial(plot, shape, known))
    for n in (30, 300):
        simulate = partial(lambda n: diagnosis(n, 2000, 2, True).pairs[0].simulate(), n)
        yield Case(f"probabilities of a pair, {n} samples", simulate)

    for shape in ((50, 2000, 3), (500, 2000, 4), (5000, 256, 10), (100_000, 256, 100)):
        size = "{:,} x {:,}".format(*shape)
        peer = partial(lambda shape: silhouette_samples(*data(*shape)), shape)
        peers = {"scikit-learn": peer} if shape[0] <= 5000 else {}
        yield Case(f"silhouettes and medoids, {size}", partial(silhouettes, shape), peers)

    support = partial(wt.bootstrap_support, method="average", metric="correlation")
    for n, d, replicates in ((20, 200, 100), (100, 2000, 20), (300, 5000, 2)):
        X = data(n, d, 4)[0]
        yield Case(
            f"bootstrap support, {n} x {d:,}, {replicates} replicates a scale",
            partial(support, X, replicates=replicates),
            {"SciPy in a loop": partial(resample_with_scipy, X, replicates)},
        )
    if shutil.which("Rscript"):
        yield Case(
            "bootstrap support, lung, 100 replicates a scale",
            partial(support, from_r("t(lung)"), replicates=100),
            {"pvclust": lambda: from_r("pvclust(lung, nboot=100, quiet=TRUE)$edges")},
        )


if __name__ == "__main__":
    run(cases())
