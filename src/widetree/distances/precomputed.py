"""Distances that the user supplies, as a condensed vector or a square matrix."""

import math
from collections.abc import Sequence

import numpy as np

from widetree._runtime.arrays import Array, Bools, Floats, Index, Ints, Matrix, frozen
from widetree._runtime.errors import InputError
from widetree._runtime.jit import inlined, kernel
from widetree._runtime.workers import Workers, spans
from widetree.distances.points import safe_unit
from widetree.distances.tiles import ROUNDED_ZERO, Corner, Distances, positions, upper_pairs
from widetree.matrices.checks import Extent, check_values, dense_block, is_sparse, place

# Matrices computed in single precision are symmetric to about this share of their largest entry.
_ROUNDING = 1e-6


class Precomputed(Distances):
    """Reads the upper triangle of the input, which is neither copied nor changed.

    With `clipped`, negative entries are read as 0.
    """

    def __init__(
        self, values: Array, count: int, squared: bool, unit: float, clipped: bool = False
    ) -> None:
        self.clipped = clipped
        self.values, self.count, self.squared, self.unit = frozen(values), count, squared, unit

    def allowed_workers(self, workers: Workers) -> Workers:
        return Workers(workers.threads)  # reading is quicker than sending to a cluster

    def tile(self, rows: Index, columns: Index) -> Floats:
        tile = self._raw(rows, columns)
        if self.unit != 1:
            tile /= self.unit
        return np.square(tile, out=tile) if self.squared else tile

    def underflowed(self, first: Ints, second: Ints) -> Bools:
        differ = np.zeros(len(first), bool)
        for part in spans(len(first) if self.squared else 0, 64):
            differ[part] = self._raw(first[part], second[part]).diagonal() != 0
        return differ

    def _raw(self, rows: Index, columns: Index) -> Floats:
        in_a_run = isinstance(columns, slice)
        rows, columns = positions(rows, self.count), positions(columns, self.count)
        out = np.empty((len(rows), len(columns)))
        if self.values.ndim == 1:
            _from_condensed(self.values, self.count, rows, columns, in_a_run, out)
        else:
            _from_square(self.values, rows, columns, out)
        return np.maximum(out, 0, out=out) if self.clipped else out


class Stored(Precomputed):
    """A square matrix of our own, which `matrix` gives away."""

    square: Floats

    def __init__(self, square: Floats, unit: float) -> None:
        super().__init__(square, len(square), False, unit)
        self.square = square

    def tile(self, rows: Index, columns: Index) -> Floats:
        return self._raw(rows, columns)

    def matrix(self, workers: Workers, items: Ints | None = None) -> Floats:
        return self.square if items is None else super().matrix(workers, items)


def checked_precomputed(
    values: Matrix, squared: bool, workers: Workers, names: Sequence[str] = ()
) -> Precomputed:
    if is_sparse(values):
        raise InputError("precomputed distances must be dense: a gap would count as distance 0")
    values = np.asarray(values)
    if values.dtype.char in "eg" or not values.dtype.isnative:
        values = values.astype(np.float64)
    if values.ndim == 1:
        count, extent = _check_condensed(values, workers)
    else:
        extent, count = _check_square(values, workers, names), len(values)
    negative = extent.least < -_slack(extent)
    if squared and negative:
        raise InputError(
            f"{_entry(values, count, int(values.argmin()))}, but these distances are to be "
            "squared, so none may be negative"
        )
    clipped = extent.least < 0 and not negative
    return Precomputed(values, count, squared, safe_unit(extent.magnitude), clipped)


def _slack(extent: Extent) -> float:
    """Return how far rounding may have moved an entry."""
    # Among copies of one sample, 1 - r leaves nothing but rounding error.
    only_rounding = 1e-17 < extent.magnitude < ROUNDED_ZERO and extent.least < 0
    return extent.magnitude * (2 if only_rounding else _ROUNDING)


def looks_like_distances(values: Matrix, extent: Extent, workers: Workers) -> bool:
    """Say whether a matrix is symmetric and non-negative with a zero diagonal, but not all zero."""
    slack = _ROUNDING * extent.magnitude
    return (
        values.shape[0] == values.shape[1]
        and extent.greatest > 0
        and extent.least >= -slack
        and abs(dense_block(values, slice(1), slice(1)).item()) <= slack
        and _first_flaw(values, slack, workers) is None
    )


def samples_of(pairs: int) -> int | None:
    """Return the number of samples that make this many pairs, if any does."""
    count = (1 + math.isqrt(1 + 8 * pairs)) // 2
    return count if count * (count - 1) // 2 == pairs else None


def _check_condensed(values: Array, workers: Workers) -> tuple[int, Extent]:
    if len(values) == 0:
        raise InputError("clustering needs at least 2 samples; the condensed vector is empty")
    if (count := samples_of(len(values))) is None:
        raise InputError(
            f"a condensed vector has n(n-1)/2 distances, and {len(values):,} is no such number; "
            "for samples with one feature, pass y.reshape(-1, 1)"
        )

    def ends(part: slice) -> tuple[float, float]:
        return values[part].min(), values[part].max()

    parts = spans(len(values), 2**19)
    found = np.array(list(workers.map_here(ends, parts)), np.float64)
    for flawed in np.flatnonzero(~np.isfinite(found).all(axis=1))[:1]:
        at = parts[flawed].start + int(np.argmin(np.isfinite(values[parts[flawed]])))
        raise InputError(f"{_entry(values, count, at)}; values must be finite")
    return count, Extent(found.min(), found.max(), missing=False)


def _entry(values: Array, count: int, at: int) -> str:
    row, column = divmod(at, count)
    if values.ndim == 1:
        ends = np.cumsum(np.arange(count - 1, 0, -1))
        row = int(np.searchsorted(ends, at, "right"))
        column = count + at - ends[row]
    return f"the distance at row {row}, column {column} is {values.flat[at]}"


def _check_square(values: Array, workers: Workers, names: Sequence[str]) -> Extent:
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        raise InputError(
            f'metric="precomputed" needs a square matrix or a condensed vector; '
            f"got shape {values.shape}"
        )
    extent = check_values(values, sample_names=names, feature_names=names, workers=workers)
    flaw = _first_flaw(values, _slack(extent), workers)
    if flaw is None:
        return extent
    row, column = flaw
    entry = f"{place('row', row, names)}, {place('column', column, names)} is {values[flaw]}"
    if row == column:
        raise InputError(f"distances have a zero diagonal, but {entry}; are these similarities?")
    raise InputError(f"distances are symmetric, but {entry} and its mirror {values[column, row]}")


def _first_flaw(values: Matrix, slack: float, workers: Workers) -> tuple[int, int] | None:
    """Find an entry that is asymmetric, or on the diagonal and not zero."""

    def flaw_in(corner: Corner) -> tuple[int, int] | None:
        rows, columns = corner
        upper, lower = dense_block(values, rows, columns), dense_block(values, columns, rows)
        gaps = np.subtract(upper, lower.T, dtype=np.float64)
        if rows is columns:
            np.fill_diagonal(gaps, upper.diagonal())
        row, column = divmod(int(np.abs(gaps, out=gaps).argmax()), gaps.shape[1])
        return (rows.start + row, columns.start + column) if gaps[row, column] > slack else None

    corners = upper_pairs(spans(values.shape[0], 250))
    return next(filter(None, workers.map_here(flaw_in, corners)), None)


@inlined
def pair_place(count: int, i: int, j: int) -> int:
    """Return where the pair i < j lies in a condensed vector."""
    return (i * (2 * count - 3 - i) >> 1) + j - 1


@kernel
def _from_condensed(
    values: Array, count: int, rows: Ints, columns: Ints, in_a_run: bool, out: Floats
) -> None:
    for a in range(len(rows)):
        target = out[a]
        if in_a_run and rows[a] < columns[0]:
            source = values[pair_place(count, rows[a], columns[0]) :]
            for b in range(len(columns)):
                target[b] = source[b]
        else:
            for b in range(len(columns)):
                i, j = min(rows[a], columns[b]), max(rows[a], columns[b])
                target[b] = values[pair_place(count, i, j)] if i < j else 0.0


@kernel
def _from_square(values: Array, rows: Ints, columns: Ints, out: Floats) -> None:
    for a in range(len(rows)):
        target = out[a]
        for b in range(len(columns)):
            i, j = min(rows[a], columns[b]), max(rows[a], columns[b])
            target[b] = values[i, j] if i < j else 0.0
