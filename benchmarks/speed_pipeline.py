"""The main job in Python, step by step. No other tool does all of it."""

import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
from harness import Case, options, run
from labelled_sets import labelled_sets

import widetree as wt


@cache
def grouped(samples, features):
    rng = np.random.default_rng(0)
    labels = rng.integers(6, size=samples)
    noise = rng.lognormal(0, 0.2, (samples, 1)) * rng.standard_t(8, (samples, features))
    return noise + rng.normal(0, 0.4, (6, features))[labels]


def whole(X, folder, **arguments):
    wt.cluster(X, **arguments).save(folder)


def cases(folder):
    for shape in ((24, 500), (150, 12_000), (900, 3000), (9000, 300)):
        X, size = grouped(*shape), "{:,} x {:,}".format(*shape)
        yield Case(f"cluster, k = 6, {size}", partial(wt.cluster, X, 6))
        yield Case(f"cluster, tested, {size}", partial(wt.cluster, X))
        yield Case(f"cluster and save, {size}", partial(whole, X, folder))
        wt.cluster(X, 6).save(folder / "stored")
        yield Case(f"load, {size}", partial(wt.load, folder / "stored"))
        yield Case(
            f"cluster and save, Jaccard, {size}", partial(whole, X > 1, folder, metric="jaccard")
        )
        gappy = np.where(np.random.default_rng(1).random(shape) < 0.02, np.nan, X)
        yield Case(f"cluster and save, 2% missing, {size}", partial(whole, gappy, folder))
    for each in labelled_sets(options().real) if options().real else ():
        size = "{:,} x {:,}".format(*each.values.shape)
        yield Case(
            f"cluster and save, real, {each.name}, {size}", partial(whole, each.values, folder)
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run(cases(Path(scratch, "out")))
