"""The metrics of the angle between two rows."""

import math
from dataclasses import replace

import numpy as np

from widetree._runtime.arrays import Floats, Matrix, frozen
from widetree._runtime.instructions import added
from widetree._runtime.jit import kernel
from widetree.distances.difference_kernels import SQUARES, elementwise
from widetree.distances.feature_sums import Euclidean
from widetree.distances.missing_values import PairwiseComplete
from widetree.distances.points import Points, safe_unit, unit_rows
from widetree.distances.ranks import ranks
from widetree.distances.tiles import Distances
from widetree.matrices.feature_statistics import feature_means
from widetree.metrics.differences import loaded, loaded_if_reread, scaled
from widetree.metrics.metric import Metric, Samples


class Cosine(Metric):
    name = "cosine"
    ward = missing_values = angular = True

    def distances(self, samples: Samples, squared: bool) -> Distances:
        missing = samples.extent.missing
        values = ranks(loaded(samples.values)) if self.ranked else loaded_if_reread(samples)
        points = Points(values, feature_means(values) if self.centres_features else None)
        if not missing:
            points = unit_rows(points, self.centres_rows, self.name, samples.names)
            return Euclidean(points, factor=1 if squared else 0.5)
        unit = 1 if self.ranked else safe_unit(samples.extent.magnitude)
        points = replace(points, scales=scaled(values, unit).scales)
        kind = "correlation" if self.centres_rows else "cosine"
        return PairwiseComplete(points, kind, samples.names, factor=2 if squared else 1)

    def small(self, rows: Floats, squared: bool) -> Floats | None:
        rows = frozen(ranks(rows).astype(np.float64)) if self.ranked else rows
        if not _to_directions(rows, self.centres_rows, directions := np.empty(rows.shape)):
            return None
        square = elementwise(SQUARES, directions, directions)
        return square if squared else np.multiply(square, 0.5, out=square)


class Correlation(Cosine):
    name, words, centres_rows = "correlation", "Pearson correlation distances", True


class Spearman(Correlation):
    name, words, ranked = "spearman", "Spearman correlation distances", True


class CentredCorrelation(Correlation):
    name, words = "centred-correlation", "Pearson correlation distances after centring each feature"
    centroids = fitted = shift_invariant = centres_features = True

    def extended(self, both: Matrix, fitted: Matrix) -> tuple[Matrix, Metric]:
        return both - feature_means(fitted), Correlation()


@kernel
def _to_directions(rows: Floats, centre: bool, out: Floats) -> bool:
    """Scale rows to length 1, and say whether each has a direction."""
    for i in range(len(rows)):
        row, direction = rows[i], out[i]
        # Removing one of the row's own values first makes a constant row exactly zero.
        origin, total, squares = row[0] if centre else 0.0, 0.0, 0.0
        for f in range(len(row) if centre else 0):
            total = added(total, row[f] - origin)
        mean = total / len(row)
        for f in range(len(row)):
            direction[f] = value = row[f] - origin - mean
            squares = added(squares, value * value)
        if squares == 0:
            return False
        scale = 1 / math.sqrt(squares)
        for f in range(len(row)):
            direction[f] *= scale
    return True
