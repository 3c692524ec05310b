"""How far the numbers of a column differ from those of a table's measurements."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from widetree._runtime.arrays import Array, Matrix
from widetree.matrices.checks import is_sparse

_MOST_ROWS = 400
_FEWEST_ROWS = 4
_GREATEST_DEPTH = 300  # times that of the other libraries


@dataclass(frozen=True)
class Contrast:
    """How a column differs in the `kind` of its numbers and in their `scale`, each from 0 to 2."""

    kind: int = 0
    scale: int = 0


class ColumnValues:
    """Summaries of some columns, over evenly spaced rows."""

    def __init__(self, values: Matrix, columns: Sequence[int] | Array) -> None:
        count = values.shape[0]
        rows = np.linspace(0, count - 1, min(count, _MOST_ROWS)).astype(np.intp)
        block = values[np.ix_(rows, np.asarray(columns, np.intp))]
        cells = np.array(block.toarray() if is_sparse(block) else block, np.float64, order="C")
        known = np.isfinite(cells)
        self.counts = known.sum(axis=0)
        cells[~known] = 0
        np.clip(cells, -1e100, 1e100, out=cells)  # squares and ratios stay finite
        present = np.maximum(self.counts, 1)
        self.mean = cells.sum(axis=0) / present
        self.cells = np.where(known, cells, self.mean)
        self.spread = np.sqrt(((self.cells - self.mean) ** 2).sum(axis=0) / present)
        self.low = cells.min(axis=0, where=known, initial=np.inf)
        self.high = cells.max(axis=0, where=known, initial=-np.inf)
        self.varies = (self.high > self.low) & (self.spread > 0)
        self.whole = (cells == np.rint(cells)).all(axis=0)
        self.bits = self.whole & (self.low >= 0) & (self.high <= 1)
        self.zeros = (cells == 0).mean(axis=0)
        self.negatives = (cells < 0).sum(axis=0) / present

    def nearly_all(self, marked: Array) -> bool:
        """Say whether the marked columns are nearly all of those that vary."""
        return bool(self.varies.any() and marked[self.varies].mean() >= 0.9)

    @cached_property
    def of_one_kind(self) -> bool:
        return self.nearly_all(self.whole) or self.nearly_all(~self.whole)

    @cached_property
    def of_one_scale(self) -> bool:
        if not self.varies.any():
            return False
        narrow, wide = np.quantile(self.spread[self.varies], [0.05, 0.95], method="nearest")
        return bool(wide <= 4 * narrow) or self.nearly_all(self.bits)

    @cached_property
    def _ranks(self) -> Array:
        ordered = np.sort(self.cells, axis=0)
        pairs = zip(ordered.T, self.cells.T, strict=True)
        ranks = np.array([np.searchsorted(*pair) for pair in pairs], np.float64)
        ranks -= ranks.mean(axis=1, keepdims=True)
        return np.asarray(ranks / np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9))

    def agreement(self, others: "ColumnValues") -> Array:
        """Return each column's rank correlation with the nearest of the others, itself apart."""
        correlations = self._ranks @ others._ranks.T
        if others is self:
            np.fill_diagonal(correlations, 0)
        return np.asarray(correlations.max(axis=1))


def contrasts(
    columns: ColumnValues, body: ColumnValues, are_samples: bool, hinted: Array
) -> list[Contrast]:
    """Compare each column with the `body`, which is taken to hold measurements.

    Unless its heading has `hinted` otherwise, a column that follows the other samples may be a
    deep library, and a faint one a failed library or a rare gene.
    """
    found = [Contrast()] * len(columns.mean)
    if not body.varies.any():
        return found
    profiled = are_samples and len(body.cells) >= 20 and np.median(body.agreement(body)) > 0.6
    agreement = columns.agreement(body) if profiled else np.zeros(len(found))
    spreads = body.spread[body.varies]
    # The more the measurements differ among themselves, the further one of them may stand out.
    widest = spreads.max() * np.sqrt(spreads.max() / np.median(spreads))
    narrowest = spreads.min() * np.sqrt(spreads.min() / np.median(spreads))
    steps = (10, 30) if are_samples else (3, 10)
    low, high = body.low.min(), body.high.max()
    for at in np.flatnonzero(columns.varies & (columns.counts >= _FEWEST_ROWS)).tolist():
        spread, mean = columns.spread[at], columns.mean[at]
        ratio = max(spread / widest, narrowest / spread)
        distant = not low - (high - low) < mean < high + (high - low)
        scale = min(2, sum(int(ratio > step) for step in steps) + int(distant))
        kind = _kind(columns, at, body)
        if _sums_up(columns.cells[:, at], body):
            kind = 2
        elif not hinted[at]:
            flag = columns.bits[at] and mean > 0.1
            faint = mean < np.median(body.mean) and columns.zeros[at] > 0.2 and columns.low[at] >= 0
            deep = agreement[at] > (0.9 if kind else 0.5) and ratio < _GREATEST_DEPTH
            if deep or (faint and not (flag and (are_samples or body.zeros.max() < 0.2))):
                continue
        unrelated = profiled and agreement[at] < 0.3 and (hinted[at] or spread > narrowest / 3)
        if unrelated or (are_samples and spread > _GREATEST_DEPTH * widest):
            kind = max(kind, 1)
        found[at] = Contrast(kind, scale)
    return found


def _sums_up(cells: Array, body: ColumnValues) -> bool:
    """Recognise the total or the mean of the other columns."""
    summaries = body.cells.sum(axis=1), body.cells.mean(axis=1)
    # One column may dominate a sum, and identical replicates equal their mean.
    copied = (np.abs(body.cells.T - cells).max(axis=1) < 2e-3 * cells.std()).any()
    close = (np.abs(cells - summary).max() < 1e-3 * summary.std() for summary in summaries)
    return len(cells) >= 10 and not copied and any(close)


def _kind(columns: ColumnValues, at: int, body: ColumnValues) -> int:
    if body.nearly_all(body.bits):
        # Sparse counts are nearly bits, and have a 2 or a 3 here and there.
        counts = columns.whole[at] and columns.low[at] == 0 and not body.bits.all()
        return 0 if columns.bits[at] or counts else 2
    cells = columns.cells[:, at]
    share = columns.low[at] >= 0 and columns.high[at] <= 1
    many = len(cells) >= 20
    return int(
        body.nearly_all(body.whole != columns.whole[at])
        or (columns.negatives[at] > 0.1 and body.low.min() >= 0 and many)
        or (share and many and body.nearly_all(body.negatives > 0.2))
        or (columns.bits[at] and many and not body.bits[body.varies].any())
        or (columns.whole[at] and many and (np.diff(cells) > 0).all())  # a running number
    )
