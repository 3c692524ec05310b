"""A column that holds a whole vector in each cell, such as an embedding, as a matrix."""

import re
from collections.abc import Collection, Iterable, Sequence
from numbers import Number
from typing import Any

import numpy as np

from widetree._runtime.arrays import Array, Matrix
from widetree._runtime.errors import InputError
from widetree._runtime.memory import reserve
from widetree.matrices.fingerprints import (
    fingerprint_length,
    is_bit_string,
    is_rdkit_vector,
    stack_fingerprints,
)
from widetree.matrices.tensors import from_tensor, is_tensor

# What a list or an array becomes when its frame passes through CSV. NumPy elides with "...",
# and two numbers in brackets are an interval.
_WRITTEN_LIST = re.compile(r"\[\s*-?\d[\d.e+-]*(?:[,\s]+(?:[\d.e+-]+|nan)){2,}\s*\]", re.IGNORECASE)


def is_fingerprint(cell: Any) -> bool:
    return is_rdkit_vector(cell) or is_bit_string(cell)


def is_vector(cell: Any) -> bool:
    """Say whether a cell is a fingerprint, or a list, array or tensor of numbers."""
    if isinstance(cell, list | tuple):
        first = next((item for item in cell if item is not None), None)
        return isinstance(first, Number | np.bool_) or is_vector(first)
    if isinstance(cell, str):
        return is_bit_string(cell) or _WRITTEN_LIST.fullmatch(cell) is not None
    if isinstance(cell, np.ndarray):
        return cell.ndim > 0 and cell.size > 0 and cell.dtype.kind in "biufV"
    if hasattr(type(cell), "toarray"):  # a row of a sparse matrix
        return True
    return is_rdkit_vector(cell) or (is_tensor(cell) and len(cell.shape) > 0)


def needs_stacking(cells: Sequence[Any]) -> bool:
    """Say whether a list holds vectors that NumPy would misread, or take hours to walk."""
    first = first_filled(cells)
    return is_fingerprint(first) or (is_tensor(first) and is_vector(first))


def first_filled(cells: Iterable[Any]) -> Any:
    """Return the first cell that is not None, NaN or empty."""
    return next((cell for cell in cells if not _is_blank(cell)), None)


def _is_blank(cell: Any) -> bool:
    if isinstance(cell, str | list | tuple):
        return not cell
    if isinstance(cell, np.ndarray):
        return not cell.size
    return cell is None or (isinstance(cell, float) and bool(np.isnan(cell)))


def as_vector(cell: Any) -> Array:
    """Return the numbers of a list, array, tensor or written list."""
    if isinstance(cell, str):
        if "..." in cell:
            raise ValueError("its middle was left out when it was written as text")
        return np.array(cell.strip("[]").replace(",", " ").split(), np.float64)
    cell = from_tensor(cell) if is_tensor(cell) else cell
    vector = np.asarray(cell.toarray() if hasattr(cell, "toarray") else cell)
    if vector.ndim > 1 and vector.size != vector.shape[-1]:
        raise ValueError(f"it has the shape {vector.shape}; give one vector a sample")
    # A model often returns a batch of one.
    return vector.ravel() if vector.dtype.kind in "biuf" else vector.ravel().astype(np.float64)


def stack_vectors(cells: Collection[Any]) -> tuple[Matrix, Sequence[str]]:
    """Return the vectors as rows, and the names of their features if they have any."""
    first = first_filled(cells)
    fingerprints = is_fingerprint(first)
    rows, length = [], 0
    for row, cell in enumerate(cells):
        alike = is_fingerprint(cell) and type(cell) is type(first)
        if not (alike if fingerprints else is_vector(cell)):
            kind = "fingerprint like the others" if fingerprints else "vector of numbers"
            raise InputError(f"row {row} holds no {kind}, but {cell!r:.40}; remove that row")
        try:
            rows.append(cell if fingerprints else as_vector(cell))
        except (TypeError, ValueError) as error:
            raise InputError(f"row {row} is not a vector of numbers: {error}") from error
        own = fingerprint_length(cell) if fingerprints else len(rows[-1])
        if row == 0:
            length = own
            if not fingerprints:
                reserve(len(cells) * rows[0].nbytes, f"{len(cells):,} vectors of {own:,} numbers")
        elif own != length:
            raise InputError(
                f"row {row} has {own:,} values, but row 0 has {length:,}; "
                "the vectors must be of one length"
            )
    return stack_fingerprints(rows) if fingerprints else (np.stack(rows), ())
