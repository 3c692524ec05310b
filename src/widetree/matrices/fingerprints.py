"""Chemical fingerprints as matrices: RDKit's vectors, bit strings and packed bits."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from widetree._runtime.arrays import Array, Matrix
from widetree._runtime.errors import InputError, whole_number
from widetree._runtime.memory import reserve

# Longer vectors are unfolded: their positions are hashes, nearly all of them unused.
_LONGEST_FOLDED = 2**16


def unpack_bits(packed: Any, bits: int | None = None) -> Array:
    """Undo `numpy.packbits`, so that each bit of a fingerprint is a feature.

    Parameters
    ----------
    packed : array of integers, or sequence of bytes
        One fingerprint a row. Bytes may be signed or unsigned. Wider unsigned words, such as
        uint64, are read byte by byte as they lie in memory.
    bits : int, optional
        The length of a fingerprint, if the last byte is padded. By default every bit is kept.

    Returns
    -------
    numpy.ndarray
        Zeros and ones as uint8, with the most significant bit of each byte first.

    Raises
    ------
    InputError
        If the values are not bytes, or a bit past `bits` is set.
    TooLargeError
        If the result, at one byte a bit, would not fit in memory.

    Examples
    --------
    >>> import widetree as wt
    >>> wt.unpack_bits([[0b10100000], [0b01100000]], bits=3).tolist()
    [[1, 0, 1], [0, 1, 1]]
    """
    table = _as_bytes(packed)
    stored = 8 * table.shape[1]
    bits = stored if bits is None else whole_number("bits", bits, 1, stored)
    reserve(stored * len(table), f"unpacking {len(table):,} fingerprints")
    unpacked = np.unpackbits(table, axis=1)
    for row in np.flatnonzero(unpacked[:, bits:].any(axis=1))[:1]:
        raise InputError(f"row {row} has a bit set past the first {bits:,}; leave out bits")
    return unpacked[:, :bits]


def _as_bytes(packed: Any) -> Array:
    try:
        if getattr(packed, "ndim", 1) == 1:
            packed = [np.frombuffer(r, np.uint8) if isinstance(r, bytes) else r for r in packed]
        table = np.ascontiguousarray(packed)
    except (TypeError, ValueError) as error:
        raise InputError("packed fingerprints must be rows of bytes, of one length") from error
    if table.ndim != 2 or not table.size:
        raise InputError(f"packed fingerprints must be one to a row; got shape {table.shape}")
    if table.dtype.kind == "u" or table.dtype == np.int8:
        return table.view(np.uint8)
    if table.dtype.kind != "i" or table.min() < 0 or table.max() > 255:
        raise InputError(
            f"packed fingerprints must be whole numbers from 0 to 255, or unsigned words; "
            f"these are {table.dtype} with other values"
        )
    return table.astype(np.uint8)


def is_rdkit_vector(cell: Any) -> bool:
    return hasattr(type(cell), "GetOnBits") or hasattr(type(cell), "GetNonzeroElements")


def is_bit_string(cell: Any) -> bool:
    return isinstance(cell, str) and len(cell) > 1 and not cell.strip("01")


def fingerprint_length(cell: Any) -> int:
    if isinstance(cell, str):
        return len(cell)
    return int(cell.GetNumBits() if hasattr(cell, "GetNumBits") else cell.GetLength())


def stack_fingerprints(cells: Sequence[Any]) -> tuple[Matrix, Sequence[str]]:
    """Return fingerprints of one length as rows. Unfolded ones keep only the features in use."""
    length = fingerprint_length(cells[0])
    folded = isinstance(cells[0], str) or 0 < length <= _LONGEST_FOLDED
    counts = hasattr(cells[0], "GetNonzeroElements")
    if folded:
        reserve(len(cells) * length * (4 if counts else 1), f"{len(cells):,} fingerprints")
    if isinstance(cells[0], str) or (folded and hasattr(cells[0], "ToBitString")):
        values = np.empty((len(cells), length), np.uint8)
        for row, cell in zip(values, cells, strict=True):
            text = cell if isinstance(cell, str) else cell.ToBitString()
            row[:] = np.frombuffer(text.encode(), np.uint8) - ord("0")
        return values, ()
    from scipy.sparse import csr_array

    # RDKit gives the upper half of a bit vector's 32-bit positions as negative numbers.
    rows = [
        cell.GetNonzeroElements() if counts else {bit % 2**32: 1 for bit in cell.GetOnBits()}
        for cell in cells
    ]
    used = range(length) if folded else sorted(set().union(*rows))
    column_of = {position: column for column, position in enumerate(used)}
    matrix: Any = csr_array(
        (
            np.array([n for row in rows for n in row.values()], np.int32 if counts else np.uint8),
            np.array([column_of[position] for row in rows for position in row], np.int64),
            np.cumsum([0, *map(len, rows)]),
        ),
        (len(rows), len(used)),
    )
    return (matrix.toarray(), ()) if folded else (matrix, list(map(str, used)))
