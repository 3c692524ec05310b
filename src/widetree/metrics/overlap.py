"""The metrics of the overlap between two sets, and what to say if the data are no sets."""

import numpy as np

from widetree._runtime.arrays import Array, Bools, Floats, Matrix
from widetree._runtime.errors import InputError
from widetree._runtime.instructions import added
from widetree._runtime.jit import kernel
from widetree.distances.difference_kernels import ABSOLUTES, MISMATCHES, elementwise
from widetree.distances.feature_sums import Folded
from widetree.distances.missing_values import PairwiseComplete
from widetree.distances.points import Points, safe_unit
from widetree.distances.set_overlap import Bits, Tanimoto, tanimoto_from_gaps
from widetree.distances.tiles import Distances
from widetree.matrices.checks import Extent, blocks, dense_block, place
from widetree.metrics.differences import loaded, scaled
from widetree.metrics.metric import Metric, Samples

# More columns of whole numbers than this, among bits, are taken for a count fingerprint.
_FEW_COLUMNS = 20


class Hamming(Metric):
    name, words, expects, missing_values = "hamming", "Hamming distances", "sets", True

    def distances(self, samples: Samples, squared: bool) -> Distances:
        values = loaded(samples.values)
        if samples.extent.missing:
            return PairwiseComplete(Points(values), "hamming", samples.names)
        if _is_binary(values, samples.extent):
            return Bits(values, jaccard=False)
        return Folded(Points(values), MISMATCHES, divisor=values.shape[1])

    def small(self, rows: Floats, squared: bool) -> Floats:
        return elementwise(MISMATCHES, rows, rows) / len(rows.T)


class TanimotoMetric(Metric):
    name, words, expects, missing_values = "tanimoto", "Tanimoto distances", "sets", True

    def distances(self, samples: Samples, squared: bool) -> Distances:
        values, extent, names = loaded(samples.values), samples.extent, samples.names
        binary = _is_binary(values, extent)
        if self.of_bits and not binary:
            raise InputError(f"{self.name} needs binary data, but {_why_not_binary(samples)}")
        if extent.least < 0:
            rows, features, block = next(found for found in blocks(values) if (found[2] < 0).any())
            row, column = np.argwhere(block < 0)[0]
            raise InputError(
                f"{self.name} needs counts, but {place('row', rows.start + row, names)}, "
                f"column {features.start + column} is {block[row, column]:g}"
            )
        points = scaled(values, safe_unit(extent.magnitude))
        if extent.missing:
            return PairwiseComplete(points, "tanimoto", names)
        return Bits(values, jaccard=True) if binary else Tanimoto(points)

    def small(self, rows: Floats, squared: bool) -> Floats | None:
        if not _total_counts(rows, self.of_bits, totals := np.empty(len(rows))):
            return None
        tanimoto_from_gaps(square := elementwise(ABSOLUTES, rows, rows), totals, totals)
        return square


class Jaccard(TanimotoMetric):
    name, words, of_bits = "jaccard", "Jaccard distances", True


def _is_binary(values: Matrix, extent: Extent) -> bool:
    """Say whether every value that is not missing is 0 or 1."""
    if extent.least < 0 or extent.greatest > 1:
        return False
    return values.dtype.kind != "f" or not any(_not_bits(b).any() for *_, b in blocks(values))


def _why_not_binary(samples: Samples) -> str:
    """Name the values that are not bits, and the remedy for what they seem to be."""
    values, extent, feature_names = loaded(samples.values), samples.extent, samples.feature_names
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
        f"{place('row', row, samples.names)}, {place('column', columns[0], feature_names)} "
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


@kernel
def _total_counts(rows: Floats, binary: bool, totals: Floats) -> bool:
    """Sum each row, and say whether all values are counts, or with `binary` 0 or 1."""
    allowed = True
    for i in range(len(rows)):
        row, total = rows[i], 0.0
        for f in range(len(row)):
            allowed &= (row[f] == 0) | (row[f] == 1) if binary else row[f] >= 0
            total = added(total, row[f])
        totals[i] = total
    return allowed
