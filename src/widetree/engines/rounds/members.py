"""Clusters as lists of samples, for any metric: their distances are folded from samples' tiles."""

import numpy as np

from widetree._runtime.arrays import Floats, Index, Ints
from widetree._runtime.jit import kernel
from widetree._runtime.workers import Workers, spans, stop_if_abandoned
from widetree.distances.tiles import Distances, positions
from widetree.engines.engine import SLOWEST, Cost, Engine, Job
from widetree.engines.merges import Merges
from widetree.engines.rounds.clusters import Clusters
from widetree.engines.rounds.round_loop import link_in_rounds
from widetree.engines.updates import METHODS, merge_share


class RoundsOnTiles(Engine):
    name = "rounds on recomputed tiles"

    def cost(self, job: Job) -> Cost | None:
        suits = job.method in ("complete", "average", "weighted", "ward")
        return Cost(job.memory.common, SLOWEST) if suits else None

    def run(self, job: Job) -> Merges:
        clusters = Members(job.distances, job.method, job.sizes)
        spare = job.memory.allowed - job.memory.common
        return link_in_rounds(clusters, spare, clusters.count, job.workers)


class Members(Clusters):
    """Each sample has a share of its cluster, by which its distances are averaged."""

    def __init__(self, samples: Distances, method: str, sizes: Floats | None) -> None:
        super().__init__(samples, method, sizes)
        self.samples = samples
        self.owners, self.shares = np.arange(self.count), np.ones(self.count)
        self.sums_of_squares = np.zeros(self.count)  # for Ward
        self._index()

    def allowed_workers(self, workers: Workers) -> Workers:
        return self.samples.allowed_workers(workers)

    def split(self, items: Ints, side: int) -> list[slice]:
        lengths = self.lengths[items]
        # A cluster of more than `side` samples gets a run of its own.
        runs = (np.cumsum(lengths) - 1) // side
        cuts = np.flatnonzero((np.diff(runs) > 0) | (lengths[:-1] > side)) + 1
        ends = [0, *cuts.tolist(), len(items)] if len(items) else []
        return list(map(slice, ends, ends[1:]))

    def tile(self, rows: Index, columns: Index) -> Floats:
        same = rows is columns
        rows, columns = positions(rows, self.count), positions(columns, self.count)
        if max(self.lengths[rows].max(), self.lengths[columns].max()) == 1:
            return self.samples.tile(rows, rows if same else columns)
        largest = self.method == "complete"
        tile = np.full((len(rows), len(columns)), -np.inf if largest else 0.0)
        column_runs = self._runs(columns)
        for first, first_at in self._runs(rows):
            for second, second_at in column_runs:
                if np.ptp(self.owners[[first[0], first[-1], second[0], second[-1]]]) > 0:
                    stop_if_abandoned()
                    block = self.samples.tile(first, second)
                    shares = self.shares[first], self.shares[second]
                    _fold(block, first_at, second_at, *shares, largest, tile)
        if self.method == "ward":
            tile -= self.sums_of_squares[columns] / self.sizes[columns]
            tile -= (self.sums_of_squares[rows] / self.sizes[rows])[:, None]
        return tile

    def apply(self, change: Merges) -> None:
        steps = list(zip(*(column.tolist() for column in change), strict=True))
        shares, code = [], METHODS.index(self.method)
        for a, b, height in steps:
            size_a, size_b = self.sizes.item(a), self.sizes.item(b)
            shares.append((merge_share(code, size_b, size_a), merge_share(code, size_a, size_b)))
            self.sums_of_squares[a] += self.sums_of_squares[b] + height / 2
            self.sizes[a], self.sizes[b] = size_a + size_b, 0
        roots, factors = np.arange(self.count), np.ones(self.count)
        for (a, b, _), (share_a, share_b) in zip(steps[::-1], shares[::-1], strict=True):
            roots[b] = roots[a]
            factors[a], factors[b] = factors[a] * share_a, factors[a] * share_b
        self.shares = self.shares * factors[self.owners]
        self.owners = roots[self.owners]
        self._index()
        super().apply(change)

    def _index(self) -> None:
        self.by_owner = np.argsort(self.owners, kind="stable")
        self.lengths = np.bincount(self.owners, minlength=self.count)
        self.starts = np.cumsum(self.lengths) - self.lengths

    def _runs(self, items: Ints) -> list[tuple[Ints, Ints]]:
        """List the clusters' samples in tile-sized runs, each with its position among `items`."""
        lengths = self.lengths[items]
        at = np.repeat(np.arange(len(items)), lengths)
        shifts = self.starts[items] - (np.cumsum(lengths) - lengths)
        samples = self.by_owner[np.arange(len(at)) + shifts[at]]
        return [(samples[part], at[part]) for part in spans(len(at), self.side() * 5 // 4)]


@kernel
def _fold(
    block: Floats,
    row_at: Ints,
    column_at: Ints,
    row_shares: Floats,
    column_shares: Floats,
    largest: bool,
    tile: Floats,
) -> None:
    """Fold each cluster's rows into its first, which vectorises, then that row into the tile."""
    top = 0
    for i in range(len(block)):
        folded, row, share = block[top], block[i], row_shares[i]
        if largest:
            for j in range(len(row) if i > top else 0):
                folded[j] = row[j] if row[j] > folded[j] else folded[j]
        elif i > top:
            for j in range(len(row)):
                folded[j] += share * row[j]
        else:
            for j in range(len(row)):
                row[j] *= share
        if i + 1 == len(block) or row_at[i + 1] != row_at[i]:
            target, top = tile[row_at[i]], i + 1
            for j in range(len(row)):
                at = np.uint64(column_at[j])
                old = target[at]
                target[at] = max(old, folded[j]) if largest else old + column_shares[j] * folded[j]
