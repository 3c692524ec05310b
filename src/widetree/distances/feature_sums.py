"""Distances that add up over blocks of features: the Euclidean family, city-block and others."""

from abc import abstractmethod
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from widetree._runtime.arrays import Array, Bools, Floats, Index, Ints
from widetree._runtime.progress import progress
from widetree._runtime.workers import Workers, spans
from widetree.distances.difference_kernels import LARGEST, SQUARES, elementwise
from widetree.distances.points import Coordinates, Points
from widetree.distances.products import squared_euclidean
from widetree.distances.shared_pass import reused
from widetree.distances.tiles import LARGEST_SIDE, Distances, place
from widetree.matrices.checks import dense_block, feature_chunks, is_lazy

# With up to this many samples, tasks are blocks of features rather than tiles of samples.
FEW_SAMPLES = 1500

_FEW_FEATURES = 16
_BLOCK_VALUES = 2**21
_BLOCK_FEATURES = 2048


class FeatureSum(Distances):
    combine: np.ufunc = np.add

    def __init__(self, points: Points, cost_per_feature: float, unit: float) -> None:
        self.points, self.count, self.unit = points, points.count, unit
        self.cost = cost_per_feature * points.features
        self.block_features = _BLOCK_FEATURES * (4 if self.count <= 256 else 1)
        self.row_bytes = 16 * min(points.features, self.block_features)

    @abstractmethod
    def contribution(self, first: Array, second: Array) -> Floats:
        """Return what one block of features adds to each pair."""

    def finish(self, total: Floats, rows: Index, columns: Index) -> Floats:
        """Turn the total over all features into distances, in place."""
        return total

    @property
    def is_wide(self) -> bool:
        few = self.count <= FEW_SAMPLES and self.largest_side >= min(self.count, LARGEST_SIDE)
        return few and self.points.features >= max(2 * self.count, 256)

    def tile(self, rows: Index, columns: Index) -> Floats:
        return self.finish(self._total(rows, columns), rows, columns)

    def matrix(self, workers: Workers, items: Ints | None = None) -> Floats:
        if items is not None or not self.is_wide:
            return super().matrix(workers, items)
        total = self.wide_total(workers)
        square = np.empty_like(total)
        place(square, self.finish(total, slice(None), slice(None)), 0, 0)
        return square

    def wide_total(self, workers: Workers) -> Floats:
        """Return the total for all pairs, with a block of features as a task."""
        parts = self._feature_tasks()
        with progress("Distances", len(parts) - 1) as advance:
            totals = workers.map(_all_pairs, None, (self._only(part) for part in parts))
            total = np.require(next(totals), requirements="W")
            for addition in totals:
                self.combine(total, addition, out=total)
                advance(1)
        return total

    def _feature_tasks(self) -> list[slice]:
        if is_lazy(self.points.values):
            return feature_chunks(self.points.values)
        features = self.points.features
        work = self.count**2 * self.cost / 2
        parts = max(self.count * features / _BLOCK_VALUES, min(2, work / 3e5), 1)
        return spans(features, -(-features // 2 ** int(np.ceil(np.log2(parts)))))

    def _only(self, features: slice) -> Self:
        part = copy(self)
        part.points, part.coordinates = self.points.only(features), None
        return part

    def _total(self, rows: Index, columns: Index) -> Floats:
        total = None
        for features in spans(self.points.features, self.block_features):
            first = self.points.block(rows, features)
            second = first if rows is columns else self.points.block(columns, features)
            part = self.contribution(first, second)
            total = part if total is None else self.combine(total, part, out=total)
        assert total is not None
        return total


class Euclidean(FeatureSum):
    """`factor` times the squared distance between points, or the distance itself if `root`."""

    by_products = True

    def __init__(
        self, points: Points, *, factor: float = 1.0, root: bool = False, unit: float = 1.0
    ) -> None:
        super().__init__(points, 0.04, unit)
        self.factor, self.root = factor, root
        self.coordinates = Coordinates(points, factor, root)

    def contribution(self, first: Array, second: Array) -> Floats:
        if first.shape[1] <= _FEW_FEATURES:
            return elementwise(SQUARES, first, second)
        return squared_euclidean(first, second)

    def finish(self, total: Floats, rows: Index, columns: Index) -> Floats:
        total *= self.factor
        return np.sqrt(total, out=total) if self.root else total

    def wide_total(self, workers: Workers) -> Floats:
        return reused(self.points, partial(super().wide_total, workers))

    def underflowed(self, first: Ints, second: Ints) -> Bools:
        differ = np.zeros(len(first), bool)
        for part in spans(len(first), _BLOCK_VALUES // self.points.features):
            gaps = self.points.block(first[part]) != self.points.block(second[part])
            differ[part] = gaps.any(axis=1)
        return differ


class Folded(FeatureSum):
    """One of the element-wise operations, over `divisor`."""

    def __init__(
        self, points: Points, operation: int, *, divisor: float = 1.0, unit: float = 1.0
    ) -> None:
        super().__init__(points, 0.08, unit)
        self.operation, self.divisor = operation, divisor
        self.combine = np.maximum if operation == LARGEST else np.add

    def contribution(self, first: Array, second: Array) -> Floats:
        return elementwise(self.operation, first, second)

    def finish(self, total: Floats, rows: Index, columns: Index) -> Floats:
        return total if self.divisor == 1 else np.divide(total, self.divisor, out=total)


def _all_pairs(_: None, part: FeatureSum) -> Floats:
    everything = slice(None)
    if is_lazy(part.points.values):
        part.points = replace(part.points, values=dense_block(part.points.values, everything))
    return part._total(everything, everything)
