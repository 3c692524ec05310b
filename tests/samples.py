"""Seeded data of the kinds that break distance computations and engines."""

import numpy as np

from widetree.metrics.registry import METRICS

METHODS = ("single", "complete", "average", "weighted", "ward", "centroid", "median")

CURES = {name: METRICS[name].of_squares for name in ("diffused", "graded", "deflated", "madd")}


def gaussian(count, features, seed=0):
    return np.random.default_rng(seed).normal(size=(count, features))


def chaining(count, features):
    return gaussian(count, features) * np.random.default_rng(1).uniform(1, 4, (count, 1))


def offset(count, features):
    return gaussian(count, features) + 3e8


def tight(count, features):
    centres = 1e6 * gaussian(4, features, 1)
    return centres[np.arange(count) % 4] + 1e-3 * gaussian(count, features)


def nested(count, features):
    middles = gaussian(12, features, 2)[np.arange(count) % 12]
    return tight(count, features) + 10 * middles


def near_duplicates(count, features):
    return gaussian(count, features, 1)[np.arange(count) // 2] + 1e-9 * gaussian(count, features)


def grid(count, features):
    return np.random.default_rng(0).integers(0, 3, (count, features)).astype(float)


def duplicates(count, features):
    return gaussian(count, features)[np.random.default_rng(1).integers(0, count // 8, count)]


def identical(count, features):
    return np.tile(gaussian(1, features), (count, 1))


TIE_FREE = (gaussian, chaining, offset, tight, nested, near_duplicates)
TIED = (grid, duplicates, identical)
