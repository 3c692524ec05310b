"""The matrix of a small, clean input, in less time than it takes to set up tiles and threads.

Nothing is refused here. Anything doubtful gets None, and so the full checks of `distances_for`.
"""

import numpy as np

from widetree._runtime.arrays import Array, Floats, Matrix, frozen
from widetree._runtime.jit import inlined, kernel
from widetree._runtime.memory import fits
from widetree.distances.points import GREATEST_SAFE, LEAST_SAFE
from widetree.distances.precomputed import pair_place, samples_of
from widetree.distances.tiles import transpose
from widetree.metrics.metric import Metric

MOST_SAMPLES = 1200
_MOST_BYTES = 60 * 10**6

# Samples squared, times features. Past this, matrix products, packed bits and threads are quicker.
_MOST_WORK = 10**7


def small_matrix(
    values: Matrix, metric: Metric, squared: bool, memory: float | None
) -> Floats | None:
    """Return what `distances_for(...).matrix` would."""
    if not isinstance(values, np.ndarray) or metric.fitted or not fits(_MOST_BYTES, memory):
        return None
    if values.ndim != (1 if metric.takes_distances else 2):
        return None
    if metric.takes_distances:
        return of_condensed(values, squared)
    count, features = values.shape
    if not (2 <= count <= MOST_SAMPLES and 0 < count * count * features <= _MOST_WORK):
        return None
    rows = frozen(np.ascontiguousarray(values, np.float64))
    may_be_distances = count == features and abs(rows[0, 0]) <= 1e-3 * rows.max()
    return metric.small(rows, squared) if _all_safe(rows) and not may_be_distances else None


def of_condensed(values: Array, squared: bool) -> Floats | None:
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
def _all_safe(rows: Floats) -> bool:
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
