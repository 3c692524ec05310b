"""Sequencing counts on a log scale that does not depend on depth.

The logarithm of a scaled count has a bias that depends on the sample's depth (Lun 2018), and over
thousands of genes that bias makes clusters. Here each count becomes the mean logarithm of what
would be left of it if the sample's reads were thinned at random to one common depth. Thinning a
Poisson count gives a Poisson count, so that mean has the same expectation at every depth.

The logarithm is the harmonic number, 1 + 1/2 + ... + 1/k: 0 at 0, and soon near ln(k) + 0.577. For
a count x whose reads are kept with chance p, its mean is the sum of (1 - (1 - p)^k) / k up to x.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from widetree._runtime.arrays import Floats, Ints, Matrix
from widetree._runtime.jit import kernel
from widetree._runtime.memory import reserve
from widetree._runtime.workers import Workers, spans
from widetree.matrices.checks import dense_block, is_sparse
from widetree.matrices.feature_statistics import feature_means

# Towards a size factor, a gene counts for at most this many times what is expected of it.
_MOST_EXCESS = 8.0
# This share of the samples may be too shallow to reach the common depth.
_SHALLOW_SHARE = 0.05
# The sum is unbiased for any p up to 2, but noisier as it nears that.
_MOST_KEPT = 1.5
# Below this, only the product of p and x matters.
_LEAST_KEPT = 1e-3
# Past this many kept reads, the sum is ln(p x) + 0.577 + 1 / (2 x) to eight digits.
_MANY_READS = 30
_WELL_EXPRESSED = 200
_BLOCK_VALUES = 2**17


@dataclass(frozen=True, eq=False)
class CountModel:
    """Each gene's mean count, and the size factor to which every sample is thinned."""

    profile: Floats
    depth: float

    @classmethod
    def fitted(cls, values: Matrix, workers: Workers) -> tuple[Self, Floats]:
        """Return the model of some counts, and their samples' size factors."""
        profile = feature_means(values)
        factors = size_factors(values, profile, workers)
        sequenced = factors[factors > 0] if factors.any() else np.ones(1)
        reachable = _MOST_KEPT * np.quantile(sequenced, _SHALLOW_SHARE, method="lower")
        # Counts of variance m + a m^2 are stabilised by ln(1 + 4 a m), and the mean of the
        # harmonic number is close to ln(1 + 1.78 m) for a thinned mean of m.
        stabilising = 4 * _dispersion(values, profile, factors) / math.exp(np.euler_gamma)
        return cls(profile, float(min(reachable, max(stabilising, reachable / 100)))), factors

    def logged(self, values: Matrix, factors: Floats, workers: Workers) -> Matrix:
        """Return the counts in units of log2. Zeros stay zero, so sparse counts stay sparse."""
        kept = self.depth / np.where(factors > 0, factors, self.depth)
        sparse = is_sparse(values)
        reserve(12 * values.nnz if sparse else 8 * values.size, "transforming the counts")
        result: Matrix = values.astype(np.float64) if sparse else np.empty(values.shape)

        def transform(rows: slice) -> None:
            if sparse:
                stored, starts = result.data, result.indptr[rows.start : rows.stop + 1]
            else:
                result[rows] = dense_block(values, rows)
                stored = result[rows].reshape(-1)
                starts = np.arange(0, len(stored) + 1, values.shape[1])
            sums = np.zeros(int(_MANY_READS / _LEAST_KEPT) + 2)
            _thin(stored, starts.astype(np.int64), kept[rows], sums)

        workers.run(transform, list(_row_blocks(values)))
        return result


def size_factors(values: Matrix, profile: Floats, workers: Workers) -> Floats:
    """Return each sample's depth, relative to `profile`, with well-expressed genes weighed equally.

    Unlike a median of ratios this works where most counts are zero, and unlike a total it is not
    swayed by a few huge genes.
    """
    weights = 1 / (profile + 1)
    shares = profile * weights

    def of_rows(rows: slice) -> Floats:
        count = rows.stop - rows.start
        if is_sparse(values):
            block = values[rows]
            stored, starts, genes = block.data, block.indptr, block.indices
        else:
            stored = np.ascontiguousarray(dense_block(values, rows)).reshape(-1)
            starts, genes = np.arange(count + 1) * len(profile), np.arange(len(profile))
        factors = np.empty(count)
        arrays = stored.astype(np.float64), starts.astype(np.int64), genes.astype(np.int64)
        _weigh(*arrays, is_sparse(values), profile, weights, float(shares.sum()), factors)
        return factors

    return np.concatenate(list(workers.map_here(of_rows, _row_blocks(values))))


def _row_blocks(values: Matrix) -> Iterator[slice]:
    count = values.shape[0]
    stored = values.nnz if is_sparse(values) else values.size
    return iter(spans(count, _BLOCK_VALUES * count // max(stored, 1)))


def _dispersion(values: Matrix, profile: Floats, factors: Floats) -> float:
    """Return the typical squared coefficient of variation of the best-expressed genes."""
    genes = np.sort(np.argsort(-profile, kind="stable")[:_WELL_EXPRESSED])
    genes, sequenced = genes[profile[genes] > 0], factors > 0
    if not len(genes) or sequenced.sum() < 2:
        return math.inf
    present, totals, squares = np.zeros((3, len(genes)))
    for rows in spans(len(factors), _BLOCK_VALUES // len(genes)):
        kept = sequenced[rows]
        scaled = dense_block(values, rows, genes)[kept] / factors[rows][kept, None] / profile[genes]
        present += (~np.isnan(scaled)).sum(axis=0)
        totals += np.nansum(scaled, axis=0)
        squares += np.nansum(np.square(scaled), axis=0)
    return float(np.median((present * squares / totals**2 - 1) * present / np.fmax(present - 1, 1)))


@kernel
def _weigh(
    stored: Floats,
    starts: Ints,
    genes: Ints,
    sparse: bool,
    profile: Floats,
    weights: Floats,
    expected: float,
    factors: Floats,
) -> None:
    for row in range(len(factors)):
        counts = stored[starts[row] : starts[row + 1]]
        own = genes[starts[row] :] if sparse else genes
        factor = 1e300
        for _ in range(3):
            found, unmeasured = 0.0, 0.0
            for at in range(len(counts)):
                gene = np.uint64(own[at])
                if counts[at] > 0:
                    most = _MOST_EXCESS * (factor * profile[gene] + 1)
                    found += min(counts[at], most) * weights[gene]
                elif counts[at] != 0:
                    unmeasured += profile[gene] * weights[gene]
            factor = found / (expected - unmeasured) if found > 0 else 0.0
        factors[row] = factor


@kernel
def _thin(stored: Floats, starts: Ints, kept: Floats, sums: Floats) -> None:
    for row in range(len(kept)):
        counts = stored[starts[row] : starts[row + 1]]
        chance = min(max(kept[row], _LEAST_KEPT), _MOST_KEPT)
        # What thinning cannot do is left to plain scaling.
        scale = kept[row] / chance
        many, summed, lost = _MANY_READS / chance, 0, 1.0
        for at in range(len(counts)):
            count = counts[at] * scale
            if count >= many:
                counts[at] = (math.log(chance * count) + np.euler_gamma + 0.5 / count) / math.log(2)
            elif count > 0:
                whole = int(count)
                while summed <= whole:
                    summed, lost = summed + 1, lost * (1 - chance)
                    sums[summed] = sums[summed - 1] + (1 - lost) / (summed * math.log(2))
                counts[at] = sums[whole] + (count - whole) * (sums[whole + 1] - sums[whole])
