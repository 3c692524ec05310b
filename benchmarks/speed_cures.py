"""Times the cures beside the plain tree, and MADD beside SciPy."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import Case, run
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import widetree as wt
from widetree._runtime.arrays import Floats


def unequal_noise(count: int, features: int) -> Floats:
    rng = np.random.default_rng(0)
    noise = rng.lognormal(0, 0.3, (count, 1)) * rng.standard_normal((count, features))
    return noise + 0.3 * rng.standard_normal((8, features))[rng.integers(8, size=count)]


def scipy_madd(values: Floats) -> object:
    distances = pdist(values)
    sums = np.maximum(pdist(squareform(distances), "cityblock") - 2 * distances, 0)
    return hierarchy.linkage(sums / (len(values) - 2), "average")


def cases() -> Iterator[Case]:
    for count, features in ((100, 2000), (1000, 2000), (10_000, 768)):
        values = unequal_noise(count, features)
        tree, shape = partial(wt.linkage, values), f"{count:,} x {features:,}"
        plain = {"plain Ward": partial(tree, "ward")}
        yield Case(f"ward, deflated, {shape}", partial(tree, "ward", "deflated"), plain)
        yield Case(f"ward, graded, {shape}", partial(tree, "ward", "graded"), plain)
        yield Case(
            f"average, deflated, {shape}",
            partial(tree, "average", "deflated"),
            {"plain average": partial(tree, "average")},
        )
        yield Case(f"ward, diffused, {shape}", partial(tree, "ward", "diffused"), plain)
        if count <= 1000:
            yield Case(
                f"average, madd, {shape}",
                partial(tree, "average", "madd"),
                {"SciPy": partial(scipy_madd, values)},
            )


if __name__ == "__main__":
    run(cases())
