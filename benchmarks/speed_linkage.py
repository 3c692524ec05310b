"""The in-memory engines beside fastcluster, SciPy and the recipe.

The recipe is scikit-learn's `euclidean_distances`, then `squareform`, then fastcluster.
"""

from dataclasses import replace
from functools import partial

import fastcluster
import numpy as np
from harness import Case, options, run
from labelled_sets import labelled_sets
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata
from sklearn.metrics import euclidean_distances

import widetree as wt

FOUR = ("single", "complete", "average", "ward")
SEVEN = (*FOUR, "weighted", "centroid", "median")
METRICS = ("sqeuclidean", "cosine", "correlation", "cityblock", "chebyshev", "canberra")
rng = np.random.default_rng(0)


def recipe(X, method):
    return fastcluster.linkage(squareform(euclidean_distances(X), checks=False), method)


def case(label, X, method, metric="euclidean", peers=("fastcluster",)):
    calls = {
        "fastcluster": partial(fastcluster.linkage, X, method, metric),
        "recipe": partial(recipe, X, method),
        "X @ X.T": lambda: X @ X.T,
    }
    if method in ("single", "ward", "centroid", "median"):
        calls["linkage_vector"] = partial(fastcluster.linkage_vector, X, method)
    shape = " x ".join(f"{length:,}" for length in X.shape) if X.ndim == 2 else ""
    name = ", ".join(filter(None, [label, shape, method, metric * (metric != "euclidean")]))
    chosen = {peer: calls[peer] for peer in peers if peer in calls}
    return Case(name, partial(wt.linkage, X, method, metric), chosen)


def targets():
    for shape, peers in {
        (72, 7129): ("fastcluster", "recipe"),
        (1000, 20_000): ("fastcluster", "X @ X.T"),
        (10_000, 768): ("fastcluster", "recipe"),
        (10_000, 10): ("fastcluster", "linkage_vector"),
    }.items():
        X = rng.normal(size=shape)
        yield from (case("", X, method, peers=peers) for method in FOUR)
        if shape[0] > 72:
            X *= rng.uniform(1, 3, (len(X), 1))
            yield from (case("chaining", X, method, peers=()) for method in FOUR)
    condensed = pdist(rng.normal(size=(10_000, 10)))
    yield from (case("condensed 10,000", condensed, method) for method in SEVEN)
    bits = rng.random((4000, 2048)) < 0.05
    yield from (case("bits", bits, method, "jaccard") for method in FOUR[:3])
    X = rng.normal(size=(2000, 1000))
    yield from (case("", X, "average", metric) for metric in ("correlation", "cityblock"))


def with_ranks(X, method):
    return fastcluster.linkage(rankdata(X, axis=1), method, "correlation")


def every_pairing(label, X):
    """Each linkage with each kind of metric that it takes."""
    for method in SEVEN:
        yield case(label, X, method, peers=("fastcluster", "linkage_vector", "recipe"))
        yield case(f"{label}, condensed {len(X):,}", pdist(X), method)
    for method in ("single", "complete", "average", "weighted"):
        for metric in METRICS:
            yield case(label, X, method, metric)
        for metric in ("hamming", "jaccard"):
            yield case(label, np.median(X) < X, method, metric)
        ranked = case(label, X, method, "spearman", peers=())
        yield replace(ranked, peers={"rankdata and fastcluster": partial(with_ranks, X, method)})


def other_shapes():
    for count, features in ((12, 40), (45, 4), (260, 1300), (2600, 130)):
        X = np.exp(rng.normal(size=(count, features)) + rng.normal(size=features))
        yield from every_pairing("other", X)
    for shape in ((400, 3), (7000, 2), (30_000, 5)):
        X = rng.normal(size=shape) + 4 * rng.integers(3, size=(shape[0], 1))
        for method in ("single", "ward", "centroid", "median"):
            yield case("few features", X, method, peers=("linkage_vector",))
    centres = 1e6 * rng.normal(size=(20, 300))
    X = centres[rng.integers(20, size=5000)] + rng.normal(size=(5000, 300))
    yield case("other, tight clusters far apart", X, "ward")
    yield case("other, tight clusters far apart", X[:, :4], "ward", peers=("linkage_vector",))
    X = rng.normal(size=(5000, 300)).astype(np.float32)
    yield from (case("other, float32", X, method) for method in ("ward", "centroid"))
    yield case("other, column-major", np.asfortranarray(rng.normal(size=(300, 30_000))), "ward")
    X = rng.integers(5, size=(5000, 4)).astype(float)
    for method in ("single", "ward", "centroid"):
        yield case("other, ties", X, method, peers=("fastcluster", "linkage_vector"))


def real_sets():
    for each in labelled_sets(options().real) if options().real else ():
        label = f"real, {each.name}"
        yield case(label, each.values, "ward", peers=("fastcluster", "recipe"))
        yield case(label, each.values, "average", "correlation")


if __name__ == "__main__":
    run(each for group in (targets, other_shapes, real_sets) for each in group())
