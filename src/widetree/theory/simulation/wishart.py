"""Gram matrices of Gaussian noise, drawn at a cost that does not depend on the dimension."""

import math

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.jit import kernel
from widetree._runtime.normals import normals


def wishart_stack(rng: np.random.Generator, replicates: int, n: int, dimension: float) -> Floats:
    """Return (replicates, n, n) draws of Z Z^T, for Z an n x dimension standard normal matrix.

    The law is exact for a whole `dimension` and for any above n - 1. Elsewhere no Wishart law
    exists, and the draws have its means and (from a dimension of 1) its covariances.
    """
    factors = wishart_factors(rng, np.ones((replicates, n)), dimension)
    return factors @ factors.mT


def wishart_factors(
    rng: np.random.Generator, deviations: Floats, dimension: float, spare: int = 0
) -> Floats:
    """Return Bartlett factors of `wishart_stack`'s draws, their rows scaled by `deviations`.

    `deviations` is (replicates, n). The last `spare` columns are left for the caller to fill.
    """
    replicates, n = deviations.shape
    whole = math.floor(dimension)
    exact = dimension == whole or dimension > n - 1
    width = min(n, math.ceil(dimension)) if exact else whole
    factors = np.empty((replicates, n, width + (not exact) + spare))
    degrees = (dimension if exact else whole) - np.arange(width, dtype=np.float64)
    squares = rng.chisquare(degrees, (replicates, width))
    below = normals(rng, replicates, n * width - width * (width + 1) // 2)
    _fill_bartlett(factors, squares, below, deviations)
    if not exact:
        # These weights, like their squares, sum to `dimension`.
        last = (dimension - math.sqrt(whole * dimension * (whole + 1 - dimension))) / (whole + 1)
        last = max(last, 0.0)
        factors[..., :width] *= math.sqrt((dimension - last) / max(whole, 1))
        factors[..., width] = math.sqrt(last) * deviations * normals(rng, replicates, n)
    return factors


@kernel
def _fill_bartlett(factors: Floats, squares: Floats, entries: Floats, deviations: Floats) -> None:
    width = squares.shape[1]
    for replicate in range(len(factors)):
        used = 0
        for i in range(factors.shape[1]):
            row, source = factors[replicate, i], entries[replicate, used:]
            deviation = deviations[replicate, i]
            below = min(i, width)
            for j in range(width):
                row[j] = 0.0
            for j in range(below):
                row[j] = deviation * source[j]
            if i < width:
                row[i] = deviation * math.sqrt(squares[replicate, i])
            used += below
