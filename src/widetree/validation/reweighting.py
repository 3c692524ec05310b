"""Dissimilarities between samples when each feature counts a whole number of times."""

from dataclasses import dataclass

import numpy as np

from widetree._runtime.arrays import Floats, Ints, Matrix
from widetree._runtime.errors import InputError
from widetree._runtime.memory import reserve
from widetree._runtime.workers import Workers, spans
from widetree.distances.gram import squared_from_gram
from widetree.matrices.checks import blocks, is_sparse
from widetree.metrics.differences import loaded
from widetree.metrics.metric import Metric
from widetree.metrics.registry import distances_for


def reweighting(values: Matrix, metric: Metric, squared: bool) -> "Reweighting":
    """Prepare checked data. `squared` means what it does to `distances_for`.

    Its `dissimilarities` are a matrix for each row of weights, up to scale, and NaN if undefined.
    """
    if metric.ranked or not (metric.from_squares or metric.angular):
        return _Repeated(values.tocsc() if is_sparse(values) else loaded(values), metric, squared)
    reserve(16 * values.shape[0] * values.shape[1], "resampling the features")
    by_feature = np.empty(values.shape[::-1])
    for rows, features, block in blocks(values):
        by_feature[features, rows] = block.T
    present = ~np.isnan(by_feature)
    by_feature[~present] = 0
    # None of this changes the metric. It keeps sums of products in range and free of cancellation.
    by_feature /= max(by_feature.max(), -by_feature.min()) or 1
    if metric.centres_features or not metric.angular:
        by_feature -= (by_feature.sum(axis=1) / np.maximum(present.sum(axis=1), 1))[:, None]
        by_feature *= present
    if metric.centres_rows:
        by_feature -= by_feature.sum(axis=0) / present.sum(axis=0)
        by_feature *= present
    gaps = tuple(np.flatnonzero(~column) for column in present.T)
    return _Weighted(by_feature, None if present.all() else present, gaps, metric, squared)


@dataclass(frozen=True)
class _Weighted:
    """Metrics of a weighted Gram matrix. `gaps` lists each sample's missing features."""

    by_feature: Floats
    present: Matrix | None
    gaps: tuple[Ints, ...]
    metric: Metric
    squared: bool

    def dissimilarities(self, weights: Ints) -> Floats:
        gram = np.array([self._gram(row) for row in weights])
        with np.errstate(invalid="ignore", divide="ignore"):
            if self.metric.angular:
                return self._angular(gram, weights.astype(np.float64))
            if self.present is None:
                stack = squared_from_gram(gram)
            else:
                shared, _, squares = self._shared_sums(gram, weights.astype(np.float64))
                stack = np.maximum(squares + squares.mT - 2 * gram, 0) / np.where(
                    shared, shared, np.nan
                )
        defined = ~np.isnan(stack).any(axis=(1, 2))
        if defined.all():
            stack = self.metric.of_squares(stack, Workers(1))
        elif defined.any():
            stack[defined] = self.metric.of_squares(stack[defined], Workers(1))
        return np.sqrt(stack, out=stack) if self.metric.root and not self.squared else stack

    def _gram(self, weights: Ints) -> Floats:
        count, drawn = self.by_feature.shape[1], np.flatnonzero(weights)
        gram = np.zeros((count, count))
        for part in spans(len(drawn), max(512, 2**16 // count)):
            block = self.by_feature[drawn[part]]
            block *= np.sqrt(weights[drawn[part], None])
            gram += block.T @ block
        return gram

    def _angular(self, gram: Floats, weights: Floats) -> Floats:
        shared, sums, squares = self._shared_sums(gram, weights)
        spreads = squares
        if self.metric.centres_rows:
            gram -= sums * sums.mT / shared
            spreads = squares - np.square(sums) / shared
        whole = (
            np.diagonal(squares, axis1=1, axis2=2)[:, None] if self.present is not None else squares
        )
        lengths = np.sqrt(np.where(spreads > 1e-12 * whole, spreads, np.nan))
        gram /= lengths * lengths.mT
        stack: Floats = np.maximum(1 - gram, 0)
        return stack

    def _shared_sums(self, gram: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the weight, sum and sum of squares of sample j over the features that i has too.

        Each is the sum over all features less that over i's gaps, which are usually few.
        """
        sums = (weights @ self.by_feature)[:, None]
        squares = np.diagonal(gram, axis1=1, axis2=2)[:, None].copy()
        if self.present is None:
            return weights.sum(axis=1)[:, None, None], sums, squares
        totals = np.concatenate([(weights @ self.present)[:, None], sums, squares], axis=2)
        totals = np.repeat(totals, len(self.gaps), axis=1)
        for sample, gaps in enumerate(self.gaps):
            if len(gaps):
                block = self.by_feature[gaps]
                terms = np.concatenate([self.present[gaps], block, np.square(block)], axis=1)
                totals[:, sample] -= weights[:, gaps] @ terms
        shared, sums, squares = np.split(totals, 3, axis=2)
        return shared, sums, squares


@dataclass(frozen=True)
class _Repeated:
    """Any other metric, computed afresh on the repeated features."""

    values: Matrix
    metric: Metric
    squared: bool

    def dissimilarities(self, weights: Ints) -> Floats:
        count, features = self.values.shape
        stack, workers = np.empty((len(weights), count, count)), Workers(1)
        for matrix, row in zip(stack, weights, strict=True):
            drawn = self.values[:, np.repeat(np.arange(features), row)]
            try:
                matrix[:] = distances_for(drawn, self.metric, workers, self.squared).matrix(workers)
            except InputError:  # the whole data passed, so the draw left some sample constant
                matrix[:] = np.nan
        return stack


Reweighting = _Weighted | _Repeated
