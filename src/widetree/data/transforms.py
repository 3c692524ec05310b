"""Recognising unlogged expression values, and taking their logarithms."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from widetree._runtime.arrays import Floats, Matrix
from widetree._runtime.memory import reserve
from widetree._runtime.workers import Workers
from widetree.data.checks import block_corners, is_lazy, is_sparse

_SAMPLED = 50_000
# Expression on a log scale stays below about 20; so do scores and genotypes.
_SMALL_RANGE = 30
_TINY = 0.01


@dataclass(frozen=True)
class Scale:
    """What the values look like. The shares and `skew` come from a fixed random sample.

    `peak` is the 99.9th percentile, and `skew` is how many times further the values reach above
    their median than below it. Both leave out zeros.
    """

    least: float
    greatest: float
    whole: bool
    negative_share: float
    floor_share: float
    peak: float
    skew: float

    @classmethod
    def of(cls, values: Matrix) -> Self:
        stored = (values.data if is_sparse(values) else values).ravel(order="K")
        sample = stored
        if stored.size > _SAMPLED:
            sample = stored[np.sort(np.random.default_rng(0).integers(stored.size, size=_SAMPLED))]
        sample = sample[np.isfinite(sample)].astype(np.float64)
        nonzero = sample[sample != 0]
        if not nonzero.size:
            return cls(0.0, 0.0, True, 0.0, 0.0, 0.0, 0.0)
        least, greatest = float(np.fmin.reduce(stored)), float(np.fmax.reduce(stored))
        unit = float(np.abs(nonzero).max())
        low, middle, high, peak = np.quantile(nonzero / unit, [0.005, 0.5, 0.995, 0.999]).tolist()
        return cls(
            least=min(least, 0.0) if is_sparse(values) else least,
            greatest=greatest,
            whole=bool((sample == np.rint(sample)).all()),
            negative_share=float(np.mean(sample < 0)),
            floor_share=float(np.mean(sample == least)),
            peak=peak * unit,
            skew=(high - middle) / max(middle - low, 1e-12),
        )

    @property
    def unlogged(self) -> bool:
        """Large values with a long upper tail. Old arrays have negative background values."""
        # One stray value among logarithms is not enough, but counts and ratios are mostly small.
        mostly_small = self.whole or 0 < self.least < 0.5
        large = self.greatest > _SMALL_RANGE and (mostly_small or self.peak > _SMALL_RANGE / 2)
        return large and self.skew > 3 and self.negative_share < (0.55 if self.peak > 1000 else 0.4)

    @property
    def counts(self) -> bool:
        """Whole numbers, but not intensities that were rounded and raised to a floor."""
        return self.whole and self.least >= 0 and (self.least < 2 or self.floor_share < 0.005)


def library_factors(values: Matrix) -> tuple[Floats, float]:
    """Return what scales each sample to the median total count, and that total."""
    totals = np.asarray(values.sum(axis=1, dtype=np.float64))
    if np.isnan(totals).any():
        if is_sparse(values):
            values = values.copy()
            np.nan_to_num(values.data, copy=False)
        totals = values.sum(axis=1) if is_sparse(values) else np.nansum(values, axis=1)
    target = float(np.median(totals[totals > 0]))
    return target / np.where(totals > 0, totals, target), target


def log2(values: Matrix, workers: Workers, factors: Floats | None = None) -> Matrix:
    """Return log2(1 + x), with each row first scaled by its factor and negative values as 0."""
    if is_lazy(values):
        return np.log1p(np.maximum(values.astype(np.float64), 0)) / math.log(2)
    reserve(12 * values.nnz if is_sparse(values) else 8 * values.size, "taking logarithms")
    if is_sparse(values):
        result = values.astype(np.float64)
        stored = np.maximum(result.data, 0, out=result.data)
        lengths = np.diff(result.indptr)
        _log2_in_place(stored, None if factors is None else np.repeat(factors, lengths))
        return result
    result = np.empty_like(values, np.float64)

    def transform(corner: tuple[slice, slice]) -> None:
        stored = np.maximum(values[corner], 0, out=result[corner], dtype=np.float64)
        _log2_in_place(stored, None if factors is None else factors[corner[0], None])

    workers.run(transform, block_corners(values))
    return result


def _log2_in_place(values: Floats, factors: Floats | None) -> None:
    if factors is not None:
        values *= factors
    # log1p takes twice as long, so it is kept for the values whose digits adding 1 would lose.
    tiny = (values < _TINY) & (values > 0)
    of_tiny = np.log1p(values[tiny]) / math.log(2)
    values += 1
    np.log2(values, out=values)
    values[tiny] = of_tiny
