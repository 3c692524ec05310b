"""The samples of a node as the significance tests see them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from widetree._runtime.arrays import Array, Floats, Ints
from widetree._runtime.errors import InputError
from widetree._runtime.memory import SMALL_JOB
from widetree._runtime.seeds import stream
from widetree._runtime.workers import Workers, spans
from widetree.distances.gram import gram_from_squared, lengths_about
from widetree.distances.points import Points
from widetree.distances.tiles import Distances
from widetree.engines.batches import link_stack
from widetree.engines.defaults import method_and_metric
from widetree.engines.linkage import link
from widetree.engines.updates import ON_SQUARES
from widetree.matrices.checks import blocks, dense_block, is_sparse
from widetree.matrices.dataset import Dataset
from widetree.matrices.feature_statistics import feature_means, is_binary
from widetree.metrics.differences import loaded
from widetree.metrics.metric import Metric, MetricLike
from widetree.metrics.registry import checked_metric, dataset_distances, metric_names
from widetree.tree.tree import Tree

# Up to this many samples, one matrix costs less than a block for each node.
_WHOLE_MATRIX = 600
_CONCENTRATION_ROWS = 32


@dataclass(frozen=True)
class TreeBuilder:
    """A linkage and a metric, applied alike to the data and to the null."""

    method: str
    metric: Metric

    @classmethod
    def checked(cls, data: Dataset, method: str | None, metric: Any) -> Self:
        """Fill in the defaults, and refuse a metric that has no test."""
        metric = "precomputed" if data.distances else metric
        if metric is not None and not (metric := checked_metric(metric)).testable:
            raise no_test(metric.name)
        return cls(*method_and_metric(data, method, metric))

    def tree(self, data: Dataset, workers: Workers) -> Tree:
        merges, _ = link(data.values, self.method, self.metric, workers, allow_missing=True)
        return Tree.from_linkage(merges, data.sample_names)

    def children(self, compared: Floats) -> Ints:
        """Return the merges for a stack of `NodeSample.compared`, which is overwritten."""
        compared = self.metric.of_squares(compared, Workers(1))
        squares = self.metric.root or self.method in ON_SQUARES
        return link_stack(compared, self.method, squared=squares)[..., :2].astype(np.int64)


@dataclass(frozen=True)
class NodeSample:
    """Some rows, with their squared distances in a unit of their own.

    `squared` is between the rows themselves, which are what may be Gaussian. `compared` is between
    the rows that the metric compares; for an angular metric, those are divided by `lengths`.
    """

    rows: Ints
    squared: Floats
    compared: Floats
    lengths: Floats | None

    def spreads(self, first: int) -> tuple[Floats, float]:
        """Return the variances of the first rows and of the rest, and the mean distance across."""
        parts = slice(first), slice(first, None)
        blocks = [self.squared[part, part] for part in parts]
        spreads = [block.sum() / max(1, 2 * (block.size - len(block))) for block in blocks]
        return np.array(spreads), float(self.squared[parts].mean())

    @property
    def dimension(self) -> float:
        """How many equal eigenvalues would vary as these do."""
        gram = gram_from_squared(self.squared, lengths_about(self.squared))
        return float(np.trace(gram) ** 2 / np.vdot(gram, gram))

    def without_artefacts(self) -> Self:
        """Leave out stray copies of a row, and lone rows so remote that they drown the others."""
        nearest = np.partition(self.squared, 1)[:, 1]
        apart = nearest[nearest > 0]
        kept = nearest <= 1e8 * (np.median(apart) if len(apart) > 2 else np.inf)
        firsts = ~np.tril(self.squared == 0, -1).any(axis=1)
        # Where repeats are the rule, as in counts of few features, they are the data.
        if 2 * firsts.sum() >= len(firsts) and firsts.sum() > 3:
            kept &= firsts
        pairs = np.ix_(kept, kept)
        return replace(
            self,
            rows=self.rows[kept],
            squared=self.squared[pairs],
            compared=self.compared[pairs],
            lengths=None if self.lengths is None else self.lengths[kept],
        )


class NodeReader:
    """Reads any rows of a data set as a `NodeSample`, without a matrix of all the distances."""

    def __init__(self, data: Dataset, metric: Metric, workers: Workers) -> None:
        data = replace(data, values=(values := loaded(data.values, SMALL_JOB)))
        self._metric, self.binary = metric, is_binary(values)

        def source(measured: MetricLike) -> Distances | Floats:
            # Jaccard distances are themselves the squares of Euclidean ones.
            distances = dataset_distances(data, measured, workers, squared=not metric.of_bits)
            return distances.matrix(workers) if distances.count <= _WHOLE_MATRIX else distances

        self._compared = source(metric if metric.angular or metric.of_bits else "euclidean")
        # Ranks have a fixed length, so even a Gaussian's crowd at two poles.
        self._directions = source("correlation") if metric.ranked else self._compared
        self._points = Points(values, feature_means(values) if metric.centres_features else None)

    def random_order(self, seed: int) -> Ints:
        """Shuffle the rows in a way that no reordering, shift or rescaling of the data changes."""
        values = self._points.values
        direction = (stream(0).random(values.shape[1]) - 0.5) / values.shape[1]
        places = np.asarray(values @ direction) if is_sparse(values) else np.full(1, np.nan)
        if np.isnan(places).any():
            places = np.zeros(values.shape[0])
            for rows, features, block in blocks(values):
                if np.isnan(along := block @ direction[features]).any():
                    along = np.nan_to_num(block) @ direction[features]
                places[rows] += along
        # Without a key of their own, all data sets of one size would share one shuffle's luck.
        key = int((np.median(places) - places.min()) / (np.ptp(places) or 1) * 1e5 * np.pi)
        return stream(seed, key).permutation(np.argsort(places, kind="stable"))

    def block(self, rows: Ints) -> Array:
        return dense_block(self._points.values, rows, slice(None))

    def between(self, rows: Ints, columns: Ints) -> Floats:
        """Return the squared distances between the rows that the metric compares."""
        if isinstance(self._compared, Distances):
            return self._compared.tile(rows, columns)
        return self._compared[np.ix_(rows, columns)]

    def sample(self, rows: Ints) -> NodeSample:
        compared = _block(self._compared, rows)
        if not self._metric.angular:
            compared /= compared.max() or 1
            return NodeSample(rows, compared, compared, None)
        directions = _block(self._directions, rows) if self._metric.ranked else compared
        parts = spans(len(rows), 2**20 // self._points.features)
        lengths = np.concatenate([self._lengths(rows[part]) for part in parts])
        lengths /= lengths.max()
        squared = (lengths - lengths[:, None]) ** 2 + lengths * lengths[:, None] * directions
        return NodeSample(rows, squared, compared, lengths)

    def concentration(self, rows: Ints) -> float:
        """Return the share of a row's variation that its leading features hold, on average.

        It is about 3 / d for d Gaussian features, and far more where single values stand out.
        """
        rows = rows[:: -(-len(rows) // _CONCENTRATION_ROWS)]
        block = self._points.block(rows).astype(np.float64)
        present = ~np.isnan(block)
        block = np.where(present, block, 0) / (np.nanmax(np.abs(block)) or 1)
        block -= block.sum(axis=0) / np.maximum(present.sum(axis=0), 1)
        squares = np.square(block * present)
        squares /= np.maximum(squares.sum(axis=1, keepdims=True), 1e-300)
        return float(np.vecdot(squares, squares).mean())

    def _lengths(self, rows: Ints) -> Floats:
        block = self._points.block(rows).astype(np.float64)
        largest = np.nanmax(np.abs(block), axis=1)
        block /= largest[:, None]
        squares = np.nanvar(block, 1) if self._metric.centres_rows else np.nanmean(block**2, 1)
        lengths: Floats = largest * np.sqrt(squares)
        return lengths


def no_test(name: str) -> InputError:
    return InputError(
        f"the metric {name!r} has no significance test, because the null cannot be clustered with "
        f"it; cluster with one of {metric_names(lambda metric: metric.testable)}"
    )


def between_directions(squared: Floats, lengths: Floats) -> Floats:
    """Turn a stack of squared distances into those between the rows scaled to length 1."""
    across, down = lengths[:, None, :], lengths[:, :, None]
    return np.clip((squared - (across - down) ** 2) / (across * down), 0, 4)


def _block(source: Distances | Floats, rows: Ints) -> Floats:
    if not isinstance(source, Distances):
        return source[np.ix_(rows, rows)]
    upper = np.triu(source.tile(rows, rows), 1)
    return upper + upper.T
