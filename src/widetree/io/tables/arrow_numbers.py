"""Parsing many plainly written numbers at once, with Arrow.

Arrow releases the GIL, rounds correctly, rejects a number with anything stuck to it, and works in a
forked process. Its CSV reader spends as long finding the cells as reading them, so NumPy finds
them, and Arrow sees the text in place, as cells with a null at each separator.
"""

import functools
import re

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.memory import reserve_addresses
from widetree.io.tables.cells import MISSING

_MISSING = {spelt.encode() for word in MISSING for spelt in (word, word.upper(), word.title())}
_NEWLINE, _ZERO = b"\n0"


@functools.cache
def load_parser() -> None:
    """Load Arrow, or refuse: short of addresses for its libraries and threads, it would abort."""
    reserve_addresses(0.3e9, "reading text")
    import pyarrow.compute  # noqa: F401


def parse_numbers(lines: bytes, separator: str, decimal: str, out: Floats) -> bool:
    """Fill `out` from a line of cells for each of its rows. Return False unless all are plain."""
    import pyarrow as pa
    from pyarrow import compute

    if b" " in lines:
        lines = re.sub(rb"(?<![^\n%b]) +| +(?=[\n%b])" % ((separator.encode(),) * 2), b"", lines)
    if decimal == ",":
        if b"." in lines or separator == ",":
            return False
        lines = lines.replace(b",", b".")
    text = np.frombuffer(lines, np.uint8)
    ends = np.flatnonzero((text == ord(separator)) | (text == _NEWLINE))
    width = out.shape[1]
    if len(ends) != out.size or (text[ends[width - 1 :: width]] != _NEWLINE).any():
        return False
    offsets = np.zeros(2 * len(ends) + 1, np.int32)
    offsets[1::2] = ends
    offsets[2::2] = offsets[1::2] + 1
    # A cell that ends in no digit is a gap, or else is not plain.
    odd = np.flatnonzero(text[ends - 1] - np.uint8(_ZERO) > 9)
    plain = np.zeros((len(ends), 2), bool)
    plain[:, 0], plain[odd, 0] = True, False
    # Arrow's own allocator claims a gigabyte of addresses, which `ulimit -v` counts.
    pool = pa.system_memory_pool()
    buffers = [*map(pa.py_buffer, (np.packbits(plain, bitorder="little"), offsets, lines))]
    try:
        cells = pa.Array.from_buffers(pa.binary(), plain.size, buffers)
        parsed = compute.cast(cells, pa.float64(), memory_pool=pool)
    except pa.ArrowInvalid:
        return False
    out[:] = np.frombuffer(parsed.buffers()[1], np.float64, plain.size)[::2].reshape(out.shape)
    out.flat[odd] = np.nan
    cells = pa.Array.from_buffers(pa.binary(), plain.size, [None, *buffers[1:]])
    places = pa.Array.from_buffers(pa.int64(), len(odd), [None, pa.py_buffer(2 * odd)])
    words = compute.unique(compute.take(cells, places, memory_pool=pool), memory_pool=pool)
    return _MISSING.issuperset(words.to_pylist())
