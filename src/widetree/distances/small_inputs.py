"""The matrix of a small, ordinary input, in less time than it takes to set up tiles and threads.

Nothing is refused here. Anything doubtful gets None, and so the full checks of `distances_for`.
"""

import math
from typing import Any, cast

import numpy as np

from widetree._runtime.arrays import Array, Floats, frozen
from widetree._runtime.instructions import added
from widetree._runtime.jit import inlined, kernel
from widetree.distances.difference_kernels import (
    ABSOLUTES,
    LARGEST,
    MISMATCHES,
    SQUARES,
    elementwise,
)
from widetree.distances.points import GREATEST_SAFE, LEAST_SAFE
from widetree.distances.precomputed import pair_place, samples_of
from widetree.distances.ranks import ranks
from widetree.distances.set_overlap import tanimoto_from_gaps
from widetree.distances.tiles import transpose
from widetree.metrics.registry import METRICS

MOST_SAMPLES = 1200
MOST_BYTES = 60 * 10**6

# Samples squared, times features. Past this, matrix products, packed bits and threads are quicker.
_MOST_WORK = 10**7

_OPERATIONS = {
    **dict.fromkeys(("euclidean", "sqeuclidean", "cosine", "correlation", "spearman"), SQUARES),
    **dict.fromkeys(("cityblock", "jaccard", "tanimoto"), ABSOLUTES),
    "chebyshev": LARGEST,
    "hamming": MISMATCHES,
}


def small_matrix(values: Array, metric: str, squared: bool) -> Floats | None:
    """Return what `distances_for(...).matrix` would, for a metric not fitted to the samples."""
    if values.ndim == 1:
        return _of_condensed(values, squared) if metric == "precomputed" else None
    if values.ndim != 2 or (metric in METRICS and metric not in _OPERATIONS):
        return None
    count, features = values.shape
    if not (2 <= count <= MOST_SAMPLES and 0 < count * count * features <= _MOST_WORK):
        return None
    rows = frozen(np.ascontiguousarray(values, np.float64))
    if not _is_ordinary(rows) or (count == features and _may_be_distances(rows)):
        return None
    if metric not in METRICS:
        from scipy.spatial.distance import pdist

        quick = count * count * features <= _MOST_WORK // 10
        return _of_condensed(pdist(rows, cast(Any, metric)), squared) if quick else None
    if metric in ("cosine", "correlation", "spearman"):
        if metric == "spearman":
            rows = frozen(ranks(rows).astype(np.float64))
        directions = np.empty(rows.shape)
        if not _to_directions(rows, metric != "cosine", directions):
            return None
        square = elementwise(SQUARES, directions, directions)
        return square if squared else np.multiply(square, 0.5, out=square)
    square = elementwise(_OPERATIONS[metric], rows, rows)
    if metric == "euclidean" and not squared:
        np.sqrt(square, out=square)
    elif metric == "hamming":
        square /= features
    elif metric in ("jaccard", "tanimoto"):
        totals = np.empty(count)
        if not _total_counts(rows, metric == "jaccard", totals):
            return None
        tanimoto_from_gaps(square, totals, totals)
    return square


def _may_be_distances(rows: Floats) -> bool:
    return bool(abs(rows[0, 0]) <= 1e-3 * rows.max())


def _of_condensed(values: Array, squared: bool) -> Floats | None:
    count = samples_of(len(values))
    if count is None or not 2 <= count <= MOST_SAMPLES:
        return None
    square = np.empty((count, count))
    usable = _unfold(frozen(np.ascontiguousarray(values, np.float64)), squared, square)
    return square if usable else None


@inlined
def _is_safe(size: float) -> bool:
    return (size == 0) | ((size > LEAST_SAFE) & (size < GREATEST_SAFE))


@kernel
def _is_ordinary(rows: Floats) -> bool:
    safe = True
    for i in range(len(rows)):
        row = rows[i]
        for f in range(len(row)):
            safe &= _is_safe(abs(row[f]))
    return safe


@kernel
def _unfold(condensed: Floats, squared: bool, square: Floats) -> bool:
    """Fill the square, and say whether every distance is of a safe size and not negative."""
    safe, count = True, len(square)
    for i in range(count):
        source, target = condensed[pair_place(count, i, i + 1) :], square[i, i + 1 :]
        square[i, i] = 0.0
        for j in range(len(target)):
            safe &= _is_safe(source[j])
            target[j] = source[j] * source[j] if squared else source[j]
    transpose(square, square, 0, 0, True)
    return safe


@kernel
def _to_directions(rows: Floats, centre: bool, out: Floats) -> bool:
    """Scale rows to length 1, and say whether each has a direction."""
    for i in range(len(rows)):
        row, direction = rows[i], out[i]
        # Removing one of the row's own values first makes a constant row exactly zero.
        origin, total, squares = row[0] if centre else 0.0, 0.0, 0.0
        for f in range(len(row) if centre else 0):
            total = added(total, row[f] - origin)
        mean = total / len(row)
        for f in range(len(row)):
            direction[f] = value = row[f] - origin - mean
            squares = added(squares, value * value)
        if squares == 0:
            return False
        scale = 1 / math.sqrt(squares)
        for f in range(len(row)):
            direction[f] *= scale
    return True


@kernel
def _total_counts(rows: Floats, binary: bool, totals: Floats) -> bool:
    """Sum each row, and say whether all values are counts, or with `binary` 0 or 1."""
    allowed = True
    for i in range(len(rows)):
        row, total = rows[i], 0.0
        for f in range(len(row)):
            allowed &= (row[f] == 0) | (row[f] == 1) if binary else row[f] >= 0
            total = added(total, row[f])
        totals[i] = total
    return allowed
