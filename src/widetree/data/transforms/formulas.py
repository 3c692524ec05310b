"""Logarithms of intensities, and the transforms of compositions."""

import math
from collections.abc import Sequence

import numpy as np

from widetree._runtime.arrays import Floats, Matrix
from widetree._runtime.errors import InputError
from widetree._runtime.memory import reserve
from widetree._runtime.workers import Workers
from widetree.matrices.checks import block_corners, dense_block, is_lazy, is_sparse, place

_TINY = 0.01


def log2(values: Matrix, workers: Workers) -> Matrix:
    """Return log2(1 + x)."""
    if is_lazy(values):
        return np.log1p(values.astype(np.float64)) / math.log(2)
    reserve(12 * values.nnz if is_sparse(values) else 8 * values.size, "taking logarithms")
    if is_sparse(values):
        result = values.astype(np.float64)
        _log2_in_place(result.data)
        return result
    result = np.empty_like(values, np.float64)

    def transform(corner: tuple[slice, slice]) -> None:
        result[corner] = values[corner]
        _log2_in_place(result[corner])

    workers.run(transform, block_corners(values))
    return result


def generalised_log2(values: Matrix, background: float) -> Floats:
    """Return log2 of large values, and a straight line through those within the background.

    This is log2((x + sqrt(x^2 + background^2)) / 2), after Durbin et al. (2002).
    """
    result = dense_copy(values, "taking logarithms")
    result /= background
    np.arcsinh(result, out=result)
    result += math.log(background / 2)
    result /= math.log(2)
    return result


def zeros_as_missing(values: Matrix) -> Floats:
    result = dense_copy(values, "marking undetected values")
    result[result == 0] = np.nan
    return result


def proportions(values: Matrix, names: Sequence[str]) -> Matrix:
    """Divide each sample by its total."""
    if is_sparse(values):
        result = values.astype(np.float64)
        rows = np.repeat(np.arange(values.shape[0]), np.diff(values.indptr))
        totals = np.bincount(rows, np.nan_to_num(result.data), values.shape[0])
    else:
        result = dense_copy(values, "taking proportions")
        totals = np.nansum(result, axis=1)
    for empty in np.flatnonzero(totals == 0)[:1]:
        raise InputError(
            f"{place('sample', empty, names)} is all zeros, so it has no proportions; "
            "remove it from the data"
        )
    if is_sparse(values):
        result.data /= totals[rows]
    else:
        result /= totals[:, None]
    return result


def centred_log_ratios(shares: Matrix, undetected: float) -> Floats:
    """Return Aitchison's clr of proportions, with `undetected` standing for their zeros."""
    result = dense_copy(shares, "taking log-ratios")
    result[result == 0] = undetected
    np.log(result, out=result)
    result -= np.nanmean(result, axis=1, keepdims=True)
    return result


def dense_copy(values: Matrix, job: str) -> Floats:
    reserve(8 * math.prod(values.shape), job, advice="keep fewer features")
    return dense_block(values, slice(None)).astype(np.float64, copy=not is_sparse(values))


def _log2_in_place(values: Floats) -> None:
    # log1p takes twice as long, so it is kept for the values whose digits adding 1 would lose.
    tiny = (values < _TINY) & (values > 0)
    of_tiny = np.log1p(values[tiny]) / math.log(2)
    values += 1
    np.log2(values, out=values)
    values[tiny] = of_tiny
