"""How far the estimated noise levels would vary if all samples were equally noisy.

It is read from the steps between each sample and its neighbours, in which what they share cancels.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from widetree._runtime.arrays import Floats, Ints, Matrix
from widetree._runtime.workers import Workers, spans
from widetree.matrices.checks import dense_block, is_lazy, is_sparse

# Typical squared distances are scaled to 1, so anything under this is rounding.
NEGLIGIBLE = 1e-14

# Steps are compared with those of this many samples.
_REFERENCES = 150
# The share of the variance between a sample's three sides that is left in its level.
_DISAGREEMENT = 0.2

# The squared distances from some samples to others.
Between: TypeAlias = Callable[[Ints, Ints], Floats]


def restored(estimates: Floats, neighbours: Ints, sides: Floats) -> tuple[Floats, Floats]:
    """Return levels that can be compared by ratio, and the variance that their sides give the logs.

    Estimates are too low, because neighbours are picked for being near. The shortfall is what two
    estimates leave unexplained of the side, or squared distance, between their samples. More than
    twice the usual shortfall is signal.
    """
    left = sides - estimates[:, None] - estimates[neighbours]
    most = 2 * max(0.0, float(np.median(left[:, 0])))
    levels = np.maximum(estimates + np.minimum(left, most).mean(axis=1), NEGLIGIBLE)
    return levels, _DISAGREEMENT * np.var(left / levels[:, None], axis=1, ddof=1)


def dimension_and_alignment(between: Between, triangles: Ints) -> tuple[float, Floats]:
    """Return the noise's tr(S)^2 / tr(S^2), and how much more than usual each sample's steps align.

    Each of `triangles` is a sample and its two nearest neighbours, in random order. The dimension
    is 1 over the mean squared cosine between two steps. Steps that align with the others hold
    signal along a strong direction, which their level takes for noise.
    """
    steps = triangles[:, [[0, 1], [0, 2]]].reshape(-1, 2)
    references, firsts = np.unique(np.sort(steps[: 2 * _REFERENCES]), return_index=True, axis=0)
    rows, starts_and_ends = np.unique(steps, return_inverse=True)
    columns, places = np.unique(references, return_inverse=True)
    squared, (i, a), (j, b) = between(rows, columns), starts_and_ends.T, places.T
    ij, ib, aj, ab = (squared[one][:, other] for one in (i, a) for other in (j, b))
    apart = np.minimum(np.minimum(ij, ib), np.minimum(aj, ab)) > NEGLIGIBLE  # or they share noise
    lengths = np.maximum(sides_of(between, steps[:, 0], steps[:, 1:])[:, 0], NEGLIGIBLE)
    squares = np.square((ib + aj - ij - ab) / 2) / lengths[:, None] / lengths[firsts] * apart
    if not (pairs := apart[firsts].sum()):
        return 1.0, np.ones(len(triangles))
    usual = max(float(squares[firsts].sum() / pairs), NEGLIGIBLE)
    sums, counts = (each.reshape(len(triangles), -1).sum(axis=1) for each in (squares, apart))
    # With few steps, err by a standard error or two towards fewer dimensions and no alignment.
    dimension = 1 / usual / (1 + 2 / (pairs / 2) ** 0.5)
    alignment = sums / usual / np.maximum(counts + 2 * np.sqrt(counts), 1)
    return max(1.0, float(dimension)), np.maximum(alignment, 1)


def sides_of(between: Between, rows: Ints, neighbours: Ints) -> Floats:
    """Return the squared distance from each of `rows` to each of its neighbours."""
    sides = np.empty(neighbours.shape)
    for part in spans(len(rows), 64):
        tile = between(rows[part], neighbours[part].ravel())
        sides[part] = np.einsum("iij->ij", tile.reshape(len(tile), len(tile), -1))
    return sides


def spikiness(values: Matrix, triangles: Ints, unit: float, workers: Workers) -> Floats:
    """Return the sum of the squared shares that the features have in each sample's noise.

    Each of `triangles` is a sample and its two neighbours. The sum is about 4 / dimension for
    Gaussian data, and more where a few entries dominate.
    """
    rows, places = np.unique(triangles, return_inverse=True)
    own, first, second = places.reshape(-1, 3).T
    chosen: slice | Ints = slice(None) if len(rows) == values.shape[0] else rows
    if is_sparse(values):
        values, chosen = values[chosen].tocsc(), slice(None)

    def moments(features: slice) -> Floats:
        block = np.divide(dense_block(values, chosen, features), unit, dtype=np.float64)
        centre = block[own]
        parts = np.fmax((centre - block[first]) * (centre - block[second]), 0)  # 0 if missing
        return np.array([parts.sum(axis=1), np.vecdot(parts, parts)])

    parts = spans(values.shape[1], (2**23 if is_lazy(values) else 2**16) // len(rows))
    sums, squares = np.sum(list(workers.map_here(moments, parts)), axis=0)
    shares: Floats = squares / np.maximum(np.square(sums), np.finfo(float).tiny)
    return shares


def spike_variances(spikes: Floats, dimension: float) -> Floats:
    """Return the variance that a few wild entries add to each log level, given its `spikiness`."""
    # One entry with a share p of the noise raises its log by -log(1 - p), and there may be several.
    share = np.sqrt(np.clip(spikes - 4 / dimension, 0, 0.99))
    variances: Floats = 2 * np.square(np.log1p(-share))
    return variances
