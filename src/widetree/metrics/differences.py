"""The metrics of the differences between two rows."""

import numpy as np

from widetree._runtime.arrays import Floats, Matrix
from widetree._runtime.errors import InputError
from widetree._runtime.memory import reserve
from widetree.distances.difference_kernels import ABSOLUTES, LARGEST, SQUARES, elementwise
from widetree.distances.feature_sums import FEW_SAMPLES, Euclidean, Folded
from widetree.distances.missing_values import PairwiseComplete
from widetree.distances.points import Points, safe_unit
from widetree.distances.tiles import Distances
from widetree.matrices.checks import is_lazy
from widetree.metrics.metric import Metric, Samples


class SquaredEuclidean(Metric):
    name, words = "sqeuclidean", "squared Euclidean distances"
    missing_values = shift_invariant = from_squares = True

    def distances(self, samples: Samples, squared: bool) -> Distances:
        unit, root = safe_unit(samples.extent.magnitude), self.root and not squared
        points = scaled(loaded_if_reread(samples), unit)
        if not (root or squared):
            if not 1e-150 < unit < 1e150:
                raise InputError(
                    f"values of size {samples.extent.magnitude:.0e} have squares beyond "
                    "floating-point range; rescale the data"
                )
            unit *= unit
        if samples.extent.missing:
            return PairwiseComplete(points, "sqeuclidean", samples.names, root=root, unit=unit)
        return Euclidean(points, root=root, unit=unit)

    def small(self, rows: Floats, squared: bool) -> Floats:
        square = elementwise(SQUARES, rows, rows)
        return np.sqrt(square, out=square) if self.root and not squared else square


class EuclideanMetric(SquaredEuclidean):
    name, words = "euclidean", "Euclidean distances"
    ward = centroids = euclidean = root = True


class CityBlock(Metric):
    name, words, operation = "cityblock", "city-block distances", ABSOLUTES
    missing_values = shift_invariant = True

    def distances(self, samples: Samples, squared: bool) -> Distances:
        unit = safe_unit(samples.extent.magnitude)
        points = scaled(loaded_if_reread(samples), unit)
        if samples.extent.missing:
            return PairwiseComplete(points, self.name, samples.names, unit=unit)
        return Folded(points, self.operation, unit=unit)

    def small(self, rows: Floats, squared: bool) -> Floats:
        return elementwise(self.operation, rows, rows)


class Chebyshev(CityBlock):
    name, words, operation = "chebyshev", "Chebyshev distances", LARGEST


EUCLIDEAN = EuclideanMetric()


def loaded(values: Matrix, unless_over: float = np.inf) -> Matrix:
    """Compute a Dask array, for work that reads it many times."""
    if not is_lazy(values) or values.nbytes > unless_over:
        return values
    reserve(2 * values.nbytes, "loading this Dask array")
    return np.asarray(values)


def loaded_if_reread(samples: Samples) -> Matrix:
    reread = samples.values.shape[0] > FEW_SAMPLES or samples.extent.missing
    return loaded(samples.values) if reread else samples.values


def scaled(values: Matrix, unit: float) -> Points:
    return Points(values, scales=None if unit == 1 else np.full(values.shape[0], 1 / unit))
