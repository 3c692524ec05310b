"""Clusters summarised by a centroid and one number, for linkages on squared Euclidean distances.

The mean squared distance between two clusters is |c_a - c_b|^2 + v_a + v_b, where v is a cluster's
variance. Ward has the same form, in which v carries only the samples' noise offsets.
"""

import math

import numpy as np

from widetree._runtime.arrays import Floats, Index, Ints
from widetree._runtime.jit import kernel
from widetree.distances.points import Coordinates
from widetree.distances.products import squared_euclidean
from widetree.engines.engine import QUICKER, SLOWER, Cost, Engine, Job
from widetree.engines.merges import Merges
from widetree.engines.rounds.clusters import Clusters
from widetree.engines.rounds.round_loop import link_in_rounds
from widetree.engines.updates import METHODS, WARD, merge_share, move_centroid
from widetree.neighbours.lower_bounds import MOST_FEATURES, PAYS_FROM, Screen


class RoundsOnCentroids(Engine):
    name = "rounds on centroids"

    def cost(self, job: Job) -> Cost | None:
        space = job.distances.coordinates
        if job.method not in ("ward", "average", "weighted") or space is None or space.root:
            return None
        # The lists and the rounds' matrices need over a quarter of the budget.
        memory = _held_bytes(job, space) + job.memory.allowed // 4 + 1
        if job.distances.count < PAYS_FROM or not job.memory.holds_matrix:
            return Cost(memory, SLOWER)
        return Cost(memory, QUICKER, "they are quicker than the matrix at this size")

    def run(self, job: Job) -> Merges:
        space, count = job.distances.coordinates, job.distances.count
        assert space
        # This balances the matrices' cost against that of touching every list each round, and on a
        # cluster against the wait for the workers.
        remote = job.workers.cluster is not None and count >= PAYS_FROM
        most = (10 if remote else 6) * math.isqrt(count)
        spare = job.memory.allowed - _held_bytes(job, space)
        return link_in_rounds(Centroids(job, space), spare, most, job.workers)


def _held_bytes(job: Job, space: Coordinates) -> int:
    return job.memory.common + job.distances.count * (12 * space.points.features + 40)


class Centroids(Clusters):
    def __init__(self, job: Job, space: Coordinates) -> None:
        super().__init__(job.distances, job.method, job.sizes)
        self.space, self.drifts = space, np.zeros((self.count, space.features))
        self.variances = np.zeros(self.count) if space.offsets is None else space.offsets.copy()
        self.largest_side = min(self.largest_side, 2**21 // space.features)
        if space.features <= MOST_FEATURES:
            self.screen = Screen(space, self.variances)
            self.screened_tiles = self.screen.tiles

    def tile(self, rows: Index, columns: Index) -> Floats:
        first = self._centroids(rows)
        tile = squared_euclidean(first, first if rows is columns else self._centroids(columns))
        tile += self.variances[columns]
        tile += self.variances[rows, None]
        if self.space.offsets is not None:
            np.maximum(tile, 0, out=tile)
        return np.multiply(tile, self.space.factor, out=tile)

    def apply(self, change: Merges) -> None:
        touched, local = np.unique([change.first, change.second], return_inverse=True)
        centroids = self._centroids(touched)
        sizes, variances = self.sizes[touched], self.variances[touched]
        _combine(METHODS.index(self.method), local.reshape(2, -1), centroids, sizes, variances)
        self.sizes[touched], self.variances[touched] = sizes, variances
        kept = np.flatnonzero(sizes > 0)
        self.drifts[touched[kept]] = centroids[kept, 1]
        if self.screened_tiles:
            centred = centroids[kept, 0] - self.screen.origin + centroids[kept, 1]
            self.screen.store(touched[kept], centred, variances[kept])
        super().apply(change)

    def _centroids(self, items: Index) -> Floats:
        return np.stack([self.space.block(items), self.drifts[items]], axis=1, dtype=np.float64)


@kernel
def _combine(method: int, pairs: Ints, centroids: Floats, sizes: Floats, variances: Floats) -> None:
    for step in range(pairs.shape[1]):
        a, b = pairs[0, step], pairs[1, step]
        share = merge_share(method, sizes[a], sizes[b])
        rest, squared = 1 - share, move_centroid(centroids[a], centroids[b], share)
        if method == WARD:
            # Offsets put the copies of a sample below 0 from each other, but they merge at 0.
            clipped = rest * share * min(squared + variances[a] + variances[b], 0.0)
            variances[a] = rest**2 * variances[a] + share**2 * variances[b] + clipped
        else:
            variances[a] = rest * variances[a] + share * variances[b] + rest * share * squared
        sizes[a] += sizes[b]
        sizes[b] = 0
