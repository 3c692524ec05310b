"""The rows that a metric compares, made a block at a time so that the input is never copied."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from widetree._runtime.arrays import Array, Floats, Index, Matrix
from widetree._runtime.errors import InputError
from widetree.matrices.checks import blocks, dense_block, place

# Values of these sizes, and their differences, can be squared and summed as they are.
LEAST_SAFE, GREATEST_SAFE = 1e-60, 1e60


@dataclass(frozen=True)
class Points:
    """Row i is `(values[i] - origin - shifts[i]) * scales[i]`, leaving out what is None."""

    values: Matrix
    origin: Floats | None = None
    shifts: Floats | None = None
    scales: Floats | None = None

    @property
    def count(self) -> int:
        return int(self.values.shape[0])

    @property
    def features(self) -> int:
        return int(self.values.shape[1])

    def block(self, rows: Index, features: slice = slice(None)) -> Array:
        """Return some rows, in the input's own type and memory if nothing changes them."""
        return self._adjusted(dense_block(self.values, rows, features), rows, features)

    def blocks(self) -> Iterator[tuple[slice, slice, Array]]:
        """Yield (rows, features, block) over all the points in storage order."""
        for rows, features, raw in blocks(self.values):
            yield rows, features, self._adjusted(raw, rows, features)

    def only(self, features: slice) -> Self:
        origin = None if self.origin is None else self.origin[features]
        return replace(self, values=self.values[:, features], origin=origin)

    def _adjusted(self, raw: Array, rows: Index, features: slice) -> Array:
        block, out = raw, None
        if self.origin is not None:
            block = out = np.subtract(block, self.origin[features], dtype=np.float64)
        if self.shifts is not None:
            block = out = np.subtract(block, self.shifts[rows, None], out, dtype=np.float64)
        if self.scales is not None:
            block = np.multiply(block, self.scales[rows, None], out, dtype=np.float64)
        return block


@dataclass(frozen=True)
class Coordinates:
    """Distances that are `factor` |x_i - x_j|^2 + offsets[i] + offsets[j], or the `root` of that.

    x is `points`, with `grades` as one more feature.
    """

    points: Points
    factor: float = 1.0
    root: bool = False
    offsets: Floats | None = None
    grades: Floats | None = None

    @property
    def features(self) -> int:
        return self.points.features + (self.grades is not None)

    def block(self, rows: Index) -> Array:
        block = self.points.block(rows)
        return block if self.grades is None else np.column_stack([block, self.grades[rows]])


def safe_unit(magnitude: float) -> float:
    """Return 1, or a power of two to divide by if squares would leave floating-point range."""
    if magnitude == 0 or LEAST_SAFE < magnitude < GREATEST_SAFE:
        return 1.0
    return math.ldexp(1.0, min(max(math.frexp(magnitude)[1], -1000), 1000))


def unit_rows(points: Points, centre: bool, metric: str, names: Sequence[str]) -> Points:
    """Scale rows to length 1, after removing each one's mean if `centre`."""
    means = np.zeros(points.count)
    with np.errstate(over="ignore", invalid="ignore"):
        for rows, _, block in points.blocks() if centre else ():
            means[rows] += block.sum(axis=1, dtype=np.float64) / points.features
        centred = replace(points, shifts=means if centre else None)
        lengths = _lengths(centred)
        by_rounding = 1e-12 * math.sqrt(points.features) * np.abs(means)
    if ((lengths > by_rounding + LEAST_SAFE) & (lengths < GREATEST_SAFE)).all():
        return replace(centred, scales=1 / lengths)
    # Dividing by the spread first keeps the squares of huge and tiny rows in range.
    rough = 1 / _checked_spreads(points, centre, means, metric, names)
    return replace(centred, scales=rough / _lengths(replace(centred, scales=rough)))


def _lengths(points: Points) -> Floats:
    squares = np.zeros(points.count)
    for rows, _, block in points.blocks():
        squares[rows] += np.einsum("ij,ij->i", block, block, dtype=np.float64, casting="same_kind")
    return squares**0.5


def _checked_spreads(
    points: Points, centre: bool, means: Floats, metric: str, names: Sequence[str]
) -> Floats:
    low, high = np.full(points.count, np.inf), np.full(points.count, -np.inf)
    with np.errstate(over="ignore", invalid="ignore"):
        for rows, _, block in points.blocks():
            low[rows] = np.minimum(low[rows], block.min(axis=1))
            high[rows] = np.maximum(high[rows], block.max(axis=1))
        spread: Floats = high - low if centre else np.maximum(high, -low)
    if not spread.all():
        raise InputError(
            f"{place('row', int(np.argmin(spread)), names)} is "
            f"{'constant' if centre else 'all zeros'}, so its {metric} distance is undefined; "
            "drop it or choose another metric"
        )
    for row in np.flatnonzero(~((spread > 1e-305) & (spread < 1e305) & np.isfinite(means)))[:1]:
        raise InputError(
            f"{place('row', row, names)} is at the edge of floating-point range; rescale the data"
        )
    return spread
