"""Keys that follow the samples when the rows are put in another order."""

import numpy as np

from widetree._runtime.arrays import Array, Matrix
from widetree._runtime.workers import spans
from widetree.distances.tiles import Distances
from widetree.matrices.checks import blocks, is_sparse


def content_keys(distances: Distances, values: Matrix | None) -> Array:
    """Hash each sample's row of `values` or, without them, the set of its distances.

    Sums of integers are exact in any order, and a zero adds nothing, so the keys are the same for
    every type and layout.
    """
    keys = np.zeros(distances.count, np.uint64)
    if values is None:
        for rows in spans(len(keys), 2**20 // len(keys)):
            keys[rows] = _scrambled(distances.tile(rows, slice(0, len(keys)))).sum(axis=1)
        return keys
    weights = np.random.SFC64(0).random_raw(values.shape[1]) | np.uint64(1)
    if is_sparse(values):
        entries = values.tocoo()
        np.add.at(keys, entries.row, _scrambled(entries.data) * weights[entries.col])
        return keys
    for rows, features, block in blocks(values):
        keys[rows] += _scrambled(block) @ weights[features]
    return keys


def _scrambled(numbers: Array) -> Array:
    """Return the numbers' bits, with the leading ones mixed into the rest."""
    bits: Array = np.add(numbers, 0.0, dtype=np.float64).view(np.uint64)  # -0 becomes 0
    bits ^= bits >> np.uint64(37)
    bits *= np.uint64(0x9E3779B97F4A7C15)
    bits ^= bits >> np.uint64(32)
    return bits
