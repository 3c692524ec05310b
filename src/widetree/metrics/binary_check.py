"""Whether a matrix holds only 0 and 1, and what to tell the user if it does not."""

from collections.abc import Sequence

import numpy as np

from widetree._runtime.arrays import Array, Bools, Matrix
from widetree.matrices.checks import Extent, blocks, dense_block, place

# More columns of whole numbers than this, among bits, are taken for a count fingerprint.
_FEW_COLUMNS = 20


def is_binary(values: Matrix, extent: Extent) -> bool:
    """Say whether every value that is not missing is 0 or 1."""
    if extent.least < 0 or extent.greatest > 1:
        return False
    return values.dtype.kind != "f" or not any(_not_bits(b).any() for *_, b in blocks(values))


def why_not_binary(
    values: Matrix, extent: Extent, sample_names: Sequence[str], feature_names: Sequence[str]
) -> str:
    """Name the values that are not bits, and the remedy for what they seem to be."""
    marked, whole = np.zeros(values.shape[1], bool), extent.least >= 0
    for _, features, block in blocks(values):
        marked[features] |= _not_bits(block).any(axis=0)
        whole = whole and not (block % 1 > 0).any()
    columns = np.flatnonzero(marked).tolist()
    few = 4 * len(columns) <= len(marked) and (len(columns) <= _FEW_COLUMNS or not whole)
    packed = values.dtype == np.uint8 or (whole and not few and 128 <= extent.greatest <= 255)
    first = dense_block(values, slice(None), slice(columns[0], columns[0] + 1)).ravel()
    row = int(_not_bits(first).argmax())
    text = (
        f"{place('row', row, sample_names)}, {place('column', columns[0], feature_names)} "
        f"is {first[row]:g}"
    )
    if few:
        named = ", ".join(place("column", at, feature_names) for at in columns[:_FEW_COLUMNS])
        if len(columns) > _FEW_COLUMNS:
            named += f" and {len(columns) - _FEW_COLUMNS:,} more"
        text += (
            f". All columns are binary except {named}; remove those, or name them in drop "
            "(--drop) when clustering a table"
        )
    else:
        text += '; use metric="tanimoto" for counts, or pass the data as X > 0'
    if packed:
        text += ". If these are bytes of packed bits, as from np.packbits, pass wt.unpack_bits(X)"
    return text


def _not_bits(block: Array) -> Bools:
    return np.asarray((block != 0) & (block != 1) & ~np.isnan(block))
