"""Jaccard and Hamming distances on packed bits, and Tanimoto distances on counts."""

import numpy as np

from widetree._runtime.arrays import Array, Floats, Index, Matrix
from widetree._runtime.instructions import popcount
from widetree._runtime.jit import kernel
from widetree._runtime.workers import spans
from widetree.distances.difference_kernels import ABSOLUTES
from widetree.distances.feature_sums import Folded
from widetree.distances.points import Points
from widetree.distances.tiles import Distances
from widetree.matrices.checks import dense_block


class Bits(Distances):
    """The share of differing bits: among all features, or for Jaccard among those set in either."""

    def __init__(self, values: Matrix, jaccard: bool) -> None:
        self.count, self.features = values.shape
        self.jaccard = jaccard
        packed = np.zeros((self.count, -(-self.features // 256) * 32), np.uint8)
        for rows in spans(self.count, 2**18 // self.features):
            bits = np.packbits(dense_block(values, rows) != 0, axis=1)
            packed[rows, : bits.shape[1]] = bits
        self.words = packed.view(np.uint64)
        self.totals = np.bitwise_count(self.words).sum(axis=1, dtype=np.float64)
        self.cost = 0.05 * self.words.shape[1]
        self.row_bytes = 2 * packed.shape[1]

    def tile(self, rows: Index, columns: Index) -> Floats:
        left, right = self.words[rows].copy(), self.words[columns].T.copy()
        out = np.zeros((len(left), right.shape[1]))
        _count_differences(left, right, out)
        if self.jaccard:
            tanimoto_from_gaps(out, self.totals[rows].copy(), self.totals[columns].copy())
        else:
            out /= self.features
        return out


class Tanimoto(Folded):
    """One minus the sum of minima over the sum of maxima."""

    def __init__(self, points: Points) -> None:
        super().__init__(points, ABSOLUTES)
        self.totals = np.zeros(self.count)
        for rows, _, block in points.blocks():
            self.totals[rows] += block.sum(axis=1, dtype=np.float64)

    def finish(self, total: Floats, rows: Index, columns: Index) -> Floats:
        tanimoto_from_gaps(total, self.totals[rows].copy(), self.totals[columns].copy())
        return total


@kernel
def tanimoto_from_gaps(gaps: Floats, row_totals: Floats, column_totals: Floats) -> None:
    """Convert city-block distances in place: the maxima sum to half of (totals + distance)."""
    for i in range(len(gaps)):
        row, own = gaps[i], row_totals[i]
        for j in range(len(row)):
            row[j] = 2 * row[j] / (own + column_totals[j] + row[j]) if row[j] > 0 else 0.0


@kernel
def _count_differences(left: Array, right: Array, out: Floats) -> None:
    for i in range(len(left)):
        row, counts = left[i], out[i]
        for word in range(0, len(row), 4):
            a, b, c, d = row[word], row[word + 1], row[word + 2], row[word + 3]
            w, x, y, z = right[word], right[word + 1], right[word + 2], right[word + 3]
            for j in range(len(counts)):
                first_two = popcount(a ^ w[j]) + popcount(b ^ x[j])
                counts[j] += np.int32(first_two + popcount(c ^ y[j]) + popcount(d ^ z[j]))
