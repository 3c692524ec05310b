"""Tiles of the metrics that go feature by feature."""

import numpy as np

from widetree._runtime.arrays import Array, Floats, frozen
from widetree._runtime.instructions import added, lesser
from widetree._runtime.jit import inlined, kernel

SQUARES, ABSOLUTES, LARGEST, MISMATCHES, PRESENT_ABSOLUTES = range(5)


def elementwise(operation: int, first: Array, second: Array) -> Floats:
    """Fold the differences between each row of `first` and each row of `second`.

    LARGEST, MISMATCHES and PRESENT_ABSOLUTES pass over missing values.
    """
    count, features = first.shape
    if first is second and features > 16 and count <= min(256, 4 * features):
        out = np.zeros((count, count))
        _along_features(operation, frozen(np.ascontiguousarray(first, np.float64)), out)
        return out
    padded = -(-features // 4) * 4
    left, right = np.zeros((count, padded)), np.zeros((padded, len(second)))
    left[:, :features] = first
    right[:features] = second.T
    out = np.zeros((count, len(second)))
    _along_samples(operation, left, right, out)
    return out


@inlined
def _fold(operation: int, total: float, difference: float) -> float:
    if operation == SQUARES:
        return total + difference * difference
    size = abs(difference)
    if operation == ABSOLUTES:
        return total + size
    if operation == LARGEST:
        return size if size > total else total
    if operation == MISMATCHES:
        return total + (1.0 if size > 0 else 0.0)
    return total + (size if size > 0 else 0.0)


@inlined
def _fold_four(operation: int, point: Floats, right: Floats, feature: int, totals: Floats) -> None:
    a, b, c, d = point[feature], point[feature + 1], point[feature + 2], point[feature + 3]
    w, x, y, z = right[feature], right[feature + 1], right[feature + 2], right[feature + 3]
    for j in range(len(totals)):
        total = _fold(operation, _fold(operation, totals[j], a - w[j]), b - x[j])
        totals[j] = _fold(operation, _fold(operation, total, c - y[j]), d - z[j])


@kernel
def _along_samples(operation: int, left: Floats, right: Floats, out: Floats) -> None:
    count, features = left.shape
    for band in range(0, features, 128):
        for top in range(0, count, 8):
            for feature in range(band, min(band + 128, features), 4):
                for i in range(top, min(top + 8, count)):
                    _fold_four(operation, left[i], right, feature, out[i])


@kernel
def _along_features(operation: int, rows: Floats, out: Floats) -> None:
    """Fill a block on the diagonal. This suits rows that are too few to fill a vector."""
    for band in range(0, rows.shape[1], 1024):
        for i in range(len(rows)):
            a = rows[i, band : band + 1024]
            for j in range(i):
                b, total = rows[j, band : band + 1024], out[i, j]
                if operation == LARGEST:
                    total = -total
                    for f in range(len(a)):
                        total = lesser(total, -_fold(LARGEST, 0.0, a[f] - b[f]))
                    total = abs(total)
                else:
                    for f in range(len(a)):
                        total = added(total, _fold(operation, -0.0, a[f] - b[f]))
                out[i, j] = out[j, i] = total
