"""Ranks and orders within rows, quicker than SciPy's `rankdata` and NumPy's `argsort`."""

import numpy as np

from widetree._runtime.arrays import Array, Floats, Ints, Matrix
from widetree._runtime.jit import kernel
from widetree._runtime.memory import reserve
from widetree._runtime.workers import spans
from widetree.matrices.checks import dense_block


def ranks(values: Matrix) -> Array:
    """Rank each row's values, averaging ties and keeping gaps."""
    samples, features = values.shape
    exact_type = np.dtype(np.float32 if features < 2**23 else np.float64)
    reserve(samples * features * exact_type.itemsize, "ranking the data")
    ranked = np.empty(values.shape, exact_type)
    for rows in spans(samples, 2**16 // features):
        block = dense_block(values, rows).astype(np.float64, order="C")
        _rank(block, block.argsort(), ranked[rows])
    return ranked


def lowest_places(values: Floats, count: int) -> Ints:
    """Return the places of each row's lowest values, in order, in half the time of `argsort`.

    A value's last bits give way to its place, so in rows of 1,000, values that agree to 12 digits
    may come in either order.
    """
    width, bits = values.shape[-1], values.view(np.int64)
    last_bits = 2 ** (width - 1).bit_length() - 1
    keys = bits >> 63  # as integers, negative floats run backwards
    keys &= 2**63 - 1
    keys ^= bits
    keys &= ~last_bits
    keys |= np.arange(width)
    if count < width:
        keys.partition(count - 1)
        keys = keys[..., :count].copy()
    keys.sort()
    keys &= last_bits
    return keys


@kernel
def _rank(block: Floats, orders: Ints, ranked: Array) -> None:
    for i in range(len(block)):
        row, order, start = block[i], orders[i], 0
        while start < len(row):
            value, end = row[order[start]], start + 1
            while end < len(row) and row[order[end]] == value:
                end += 1
            for at in range(start, end):
                ranked[i, order[at]] = (start + end + 1) / 2 if value == value else np.nan
            start = end
