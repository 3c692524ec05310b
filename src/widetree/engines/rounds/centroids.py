"""Clusters summarised by a centroid and one number, for linkages on squared Euclidean distances.

The mean squared distance between two clusters is |c_a - c_b|^2 + v_a + v_b, where v is a cluster's
variance. Ward has the same form, in which v carries only the samples' noise offsets.
"""

from collections.abc import Iterator

import numpy as np

from widetree._runtime.arrays import Array, Floats, Ints
from widetree._runtime.jit import kernel
from widetree.denoise.shifted_distances import Shifted
from widetree.distances.feature_sums import Euclidean
from widetree.distances.points import Points, Widened
from widetree.distances.products import squared_euclidean
from widetree.distances.tiles import Index
from widetree.engines.merges import Merges
from widetree.engines.rounds.clusters import Clusters
from widetree.engines.updates import move_centroid
from widetree.neighbours.lower_bounds import MOST_FEATURES, Screen


class Centroids(Clusters):
    def __init__(
        self, samples: Euclidean, shifted: Shifted | None, method: str, sizes: Floats | None
    ) -> None:
        super().__init__(samples, method, sizes)
        self.points: Points | Widened = samples.points
        if shifted is not None and shifted.grades.any():
            self.points = Widened(samples.points, shifted.grades)
        self.factor = samples.factor
        self.drifts = np.zeros((self.count, self.points.features))
        self.variances = np.zeros(self.count) if shifted is None else shifted.offsets.copy()
        self.can_screen = self.points.features <= MOST_FEATURES
        self.offset = shifted is not None
        self.largest_side = min(self.largest_side, 2**21 // self.points.features)
        if self.can_screen:
            self.screen = Screen(self.points, self.variances)

    def tile(self, rows: Index, columns: Index) -> Floats:
        first = self._centroids(rows)
        tile = squared_euclidean(first, first if rows is columns else self._centroids(columns))
        if self.offset or self.method != "ward":
            tile += self.variances[columns]
            tile += self.variances[rows, None]
        if self.offset:
            np.maximum(tile, 0, out=tile)
        return tile if self.factor == 1 else np.multiply(tile, self.factor, out=tile)

    def screened_tiles(self, rows: Ints, parts: list[Ints]) -> Iterator[tuple[Array, float]]:
        return self.screen.tiles(rows, parts, self.factor)

    def apply(self, change: Merges) -> None:
        touched, local = np.unique([change.first, change.second], return_inverse=True)
        centroids = self._centroids(touched)
        sizes, variances = self.sizes[touched], self.variances[touched]
        ward, halves = self.method == "ward", self.method == "weighted"
        _combine(local.reshape(2, -1), centroids, sizes, variances, ward, halves)
        self.sizes[touched], self.variances[touched] = sizes, variances
        kept = np.flatnonzero(sizes > 0)
        self.drifts[touched[kept]] = centroids[kept, 1]
        if self.can_screen:
            centred = centroids[kept, 0] - self.screen.origin + centroids[kept, 1]
            self.screen.store(touched[kept], centred, variances[kept])
        super().apply(change)

    def _centroids(self, items: Index) -> Floats:
        return np.stack([self.points.block(items), self.drifts[items]], axis=1, dtype=np.float64)


@kernel
def _combine(
    pairs: Ints, centroids: Floats, sizes: Floats, variances: Floats, ward: bool, halves: bool
) -> None:
    for step in range(pairs.shape[1]):
        a, b = pairs[0, step], pairs[1, step]
        share = 0.5 if halves else sizes[b] / (sizes[a] + sizes[b])
        rest, squared = 1 - share, move_centroid(centroids[a], centroids[b], share)
        if ward:
            # Offsets put the copies of a sample below 0 from each other, but they merge at 0.
            clipped = rest * share * min(squared + variances[a] + variances[b], 0.0)
            variances[a] = rest**2 * variances[a] + share**2 * variances[b] + clipped
        else:
            variances[a] = rest * variances[a] + share * variances[b] + rest * share * squared
        sizes[a] += sizes[b]
        sizes[b] = 0
