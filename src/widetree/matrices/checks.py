"""The one check of a matrix, and block access to every kind of matrix."""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from widetree._runtime.arrays import Array, Ints, Matrix
from widetree._runtime.errors import InputError
from widetree._runtime.workers import Workers, spans
from widetree.matrices.anndata_layers import chosen_matrix, in_memory, is_anndata
from widetree.matrices.tensors import from_tensor, is_tensor
from widetree.matrices.vectors import first_filled, is_vector, needs_stacking, stack_vectors

_BLOCK_VALUES = 2**18
_LAZY_VALUES = 2**25


def is_sparse(values: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(values)


def is_lazy(values: Any) -> bool:
    return hasattr(values, "__dask_graph__") and hasattr(values, "chunks")


def as_numbers(values: Any) -> Matrix:
    """Return real numbers in an array of any shape, without a copy where possible.

    Any container of numbers will do, but nothing in it is changed or left out.
    """
    if type(values) is np.ndarray and values.dtype.kind in "biuf" and values.dtype.isbuiltin == 1:
        return values
    values = chosen_matrix(values)[0] if is_anndata(values) else in_memory(values)
    if is_tensor(values):
        values = from_tensor(values)
    if is_sparse(values):
        if type(values) is not (csr_array := sys.modules["scipy.sparse"].csr_array):
            values = csr_array(values)
        if not values.has_canonical_format:
            values = values.copy()
            values.sum_duplicates()
    elif is_lazy(values):
        if any(map(math.isnan, values.shape)):
            values = values.copy().compute_chunk_sizes()
    else:
        values = _as_array(values)
    if values.dtype.isbuiltin == 2 and np.can_cast(values.dtype, np.float32):
        values = values.astype(np.float32)  # bfloat16 and the like, from JAX or TensorFlow
    if values.dtype.kind not in "biuf":
        raise InputError(f"the data must be real numbers; got {values.dtype}")
    return values


def _as_array(values: Any) -> Matrix:
    if isinstance(values, list | tuple) and needs_stacking(values):
        return stack_vectors(values)[0]
    try:
        if np.ma.is_masked(values):
            values = values.astype(np.float64).filled(np.nan)
        array = np.asarray(values)
        if array.dtype.kind not in "OUS":
            return array
        if array.ndim and array.size == len(array) and is_vector(first_filled(array.ravel())):
            return stack_vectors(array.ravel())[0]
        return array.astype(np.float64)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"the data must be a table of numbers: {error}") from error


def as_matrix(values: Any) -> Matrix:
    """Return real numbers in two dimensions."""
    values = as_numbers(values)
    if values.ndim != 2:
        raise InputError(
            f"the data must have two dimensions, samples by features; got shape {values.shape}"
        )
    return values


def dense_block(values: Matrix, rows: slice | Ints, features: slice | Ints = slice(None)) -> Array:
    """Return part of any matrix as a NumPy array, which may be a view of the input."""
    block = values[rows, features]
    return np.asarray(block.toarray() if is_sparse(block) else block)


def feature_chunks(values: Matrix) -> list[slice]:
    """Split a Dask array's features where its chunks end, so that each is computed once."""
    ends = np.cumsum(values.chunks[1]).tolist()
    least, most = _LAZY_VALUES // 32 // values.shape[0], _LAZY_VALUES // values.shape[0]
    parts, start = [], 0
    for end in ends:
        if end - start >= least or end == ends[-1]:
            parts += [slice(start + at.start, start + at.stop) for at in spans(end - start, most)]
            start = end
    return parts


def block_corners(values: Matrix) -> list[tuple[slice, slice]]:
    """List the (rows, features) of small blocks that cover a matrix in storage order."""
    samples, features = values.shape
    every_row, every_feature = slice(0, samples), slice(0, features)
    if is_lazy(values):
        if values.numblocks[1] >= values.numblocks[0]:
            return [(every_row, part) for part in feature_chunks(values)]
        return [(part, every_feature) for part in feature_chunks(values.T)]
    if not is_sparse(values) and abs(values.strides[0]) < abs(values.strides[1]):
        return [(every_row, part) for part in spans(features, _BLOCK_VALUES // max(1, samples))]
    return [(part, every_feature) for part in spans(samples, _BLOCK_VALUES // max(1, features))]


def blocks(values: Matrix) -> Iterator[tuple[slice, slice, Array]]:
    """Yield (rows, features, block) over a matrix in storage order, a small block at a time."""
    for rows, features in block_corners(values):
        yield rows, features, dense_block(values, rows, features)


@dataclass(frozen=True)
class Extent:
    """The least and greatest values of a matrix, and whether any are missing."""

    least: float
    greatest: float
    missing: bool

    @property
    def magnitude(self) -> float:
        return max(abs(self.least), abs(self.greatest))


def check_values(
    values: Matrix,
    *,
    allow_missing: bool = False,
    sample_names: Sequence[str] = (),
    feature_names: Sequence[str] = (),
    workers: Workers | None = None,
) -> Extent:
    """Refuse a matrix that cannot be clustered, naming the place; otherwise return its extent."""
    samples, features = values.shape
    if samples < 2:
        raise InputError(f"clustering needs at least 2 samples; got {samples}")
    if features < 1:
        raise InputError("clustering needs at least 1 feature; got 0")

    def extent_of(corner: tuple[slice, slice]) -> tuple[float, float, bool]:
        rows, columns = corner
        block = dense_block(values, rows, columns)
        low, high = float(block.min()), float(block.max())
        if math.isfinite(low) and math.isfinite(high):
            return low, high, False
        bad = np.isinf(block) if allow_missing else ~np.isfinite(block)
        for row, column in np.argwhere(bad)[:1]:
            raise InputError(
                f"{place('row', rows.start + row, sample_names)}, "
                f"{place('column', columns.start + column, feature_names)} "
                f"is {block[row, column]}; values must be finite"
            )
        return np.fmin.reduce(block, None), np.fmax.reduce(block, None), True

    corners = block_corners(values)
    readers = workers if workers is not None and len(corners) > 8 else Workers(1)
    lows, highs, gaps = np.array(list(readers.map_here(extent_of, corners))).T
    if np.isnan(lows).all():
        raise InputError("every value is missing")
    return Extent(float(np.nanmin(lows)), float(np.nanmax(highs)), bool(gaps.any()))


def place(axis: str, index: int, names: Sequence[str] = ()) -> str:
    """Name a row or column by its position from 0, and by its name if it has one."""
    named = len(names) > 0 and names[index] != str(index)
    return f"{axis} {index}{f' ({names[index]!r})' if named else ''}"
