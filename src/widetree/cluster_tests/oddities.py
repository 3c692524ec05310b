"""Copies and lone samples: rows whose nearest neighbour is oddly close, or oddly far.

Both are judged against the other rows' nearest neighbours. So where every sample has a close
partner, as replicates do, none is odd.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from widetree._runtime.arrays import Bools, Floats, Ints
from widetree._runtime.workers import Workers, spans
from widetree.denoise.noise import NOISY_GROUP, noise_in
from widetree.distances.gram import gram_from_squared
from widetree.distances.tiles import ROUNDED_ZERO
from widetree.matrices.checks import dense_block
from widetree.matrices.dataset import Dataset
from widetree.metrics.metric import Metric
from widetree.metrics.registry import dataset_distances
from widetree.tree.tree import Tree

# Up to this many rows all pairs are measured. Beyond it, only runs of neighbouring leaves are.
_WHOLE_MATRIX, _RUN, _OVERLAP = 600, 96, 16
_REFERENCE_ROWS = 128
# Rows that differ from their neighbours in fewer features than this can also tie by chance.
_FEW_FEATURES = 8

# These are ratios of squared distances. Near-copies are this much closer than other neighbours.
_NEAR = 9.0
# Lone samples lie beyond a gap in the distances to the nearest neighbour.
_GAP = 1.5
# A sample with five times the others' noise is remote. With less, it is only noisy.
_REMOTE = 12.0
# More than this share of remote samples are a noisy group, whatever their mean.
_CROWD = 0.2


class Oddities(NamedTuple):
    """For each row, the row that it copies or nearly copies, or itself; and whether it is lone."""

    original: Ints
    lone: Bools


def find_oddities(
    data: Dataset, metric: Metric, workers: Workers, tree: Tree | None = None
) -> Oddities:
    """Find the copies and the lone samples. A `tree` spares a large input a pass over all pairs."""
    count = data.values.shape[0]
    original, lone = np.arange(count), np.zeros(count, bool)
    if count <= NOISY_GROUP:
        return Oddities(original, lone)
    space = _Space(data, metric, workers, tree)
    rows = np.arange(count)
    near, squares = space.nearest(rows)
    if (tied := squares <= space.zero).any():
        original = _firsts(near, tied)
        rows = np.flatnonzero(original == rows)
        # A few rows that are each repeated many times are groups without noise.
        if len(rows) <= NOISY_GROUP or len(rows) ** 2 < count:
            return Oddities(np.arange(count), np.zeros(count, bool))
        near, squares = space.nearest(rows)
        squares = np.maximum(squares, 1e-300)
    # In m dimensions, the chance of a neighbour t times nearer in squares falls as t^(-m / 2).
    exponent = min(np.median(np.log(squares[:, 1] / squares[:, 0])) / np.log(2), 10)
    lone[rows] = _lone(space, rows, squares[:, 0], max(_GAP, 100**exponent))
    lone = lone[original]
    if _is_coarse(data, rows, rows[near[:, 0]], squares[:, 0]):
        return Oddities(np.arange(count), np.zeros(count, bool))
    stands_for = np.arange(count)
    stands_for[rows] = rows[_near_copies(near, squares, max(_NEAR, (100 * count) ** exponent))]
    return Oddities(stands_for[original], lone)


class _Space:
    """Squared distances before any correction for noise, which would hide what is odd."""

    def __init__(self, data: Dataset, metric: Metric, workers: Workers, tree: Tree | None) -> None:
        plain = "euclidean" if metric.from_squares else metric
        self._squared = metric.from_squares or metric.angular
        self._distances = dataset_distances(data, plain, workers, squared=self._squared)
        small = self._distances.count <= _WHOLE_MATRIX
        self._matrix = self._distances.matrix(workers) if small else None
        self._tree, self._workers = tree, workers
        self.zero = ROUNDED_ZERO if metric.angular else 0.0

    def between(self, rows: Ints, columns: Ints) -> Floats:
        if self._matrix is None:
            block = self._distances.tile(rows, columns)
        else:
            block = self._matrix[np.ix_(rows, columns)]
        return block if self._squared else block**2

    def nearest(self, rows: Ints) -> tuple[Ints, Floats]:
        """Return each row's few nearest among `rows`, as places in it, and the squares to them."""
        count = len(rows)
        near, squares = np.empty((count, NOISY_GROUP), np.int64), np.empty((count, NOISY_GROUP))

        def search(task: tuple[Ints, Ints]) -> None:
            own, others = task
            block = self.between(rows[own], rows[others])
            block[own[:, None] == others] = np.inf
            best = np.argpartition(block, NOISY_GROUP - 1)[:, :NOISY_GROUP]
            best = np.take_along_axis(best, np.argsort(np.take_along_axis(block, best, 1)), 1)
            near[own], squares[own] = others[best], np.take_along_axis(block, best, 1)

        self._workers.run(search, list(self._searches(rows)))
        return near, squares

    def _searches(self, rows: Ints) -> Iterator[tuple[Ints, Ints]]:
        places = np.arange(len(rows))
        if self._tree is None or len(rows) <= _WHOLE_MATRIX:
            for part in spans(len(rows), max(1, 2**20 // len(rows))):
                yield places[part], places
            return
        leaves = np.argsort(self._tree.starts[rows])
        for part in spans(len(rows), _RUN):
            yield leaves[part], leaves[max(0, part.start - _OVERLAP) : part.stop + _OVERLAP]


def _firsts(near: Ints, linked: Bools) -> Ints:
    """Return the first row of the set that each row is linked into, through its neighbours."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = np.nonzero(linked)[0], near[linked]
    graph = coo_array((np.ones(len(links[0])), links), shape=(len(near), len(near)))
    sets = connected_components(graph, directed=False)[1]
    return np.asarray(np.unique(sets, return_index=True)[1][sets], np.int64)


def _is_coarse(data: Dataset, rows: Ints, partners: Ints, nearest: Floats) -> bool:
    """Say whether the data take so few values that rows tie by chance."""
    if data.distances:
        return 3 * len(np.unique(np.round(np.log(nearest), 9))) < len(nearest)
    chosen = _spread_over(nearest, 32)
    differing = dense_block(data.values, rows[chosen]) != dense_block(data.values, partners[chosen])
    return bool(np.quantile(differing.sum(axis=1), 0.25) < min(_FEW_FEATURES, differing.shape[1]))


def _spread_over(keys: Floats, most: int) -> Ints:
    """Choose some places evenly by their keys, so that the order of the rows does not matter."""
    return np.argsort(keys)[:: -(-len(keys) // most)]


def _near_copies(near: Ints, squares: Floats, ratio: float) -> Ints:
    """Return the row that stands for each. Sets as large as `NOISY_GROUP` are groups."""
    beyond = np.minimum(squares[:, 1:], np.median(squares[:, 0]))
    closes_set = ratio * squares[:, :-1] < beyond
    closes_set[:, NOISY_GROUP - 2 :] = False
    linked = np.logical_or.accumulate(closes_set[:, ::-1], axis=1)[:, ::-1]
    if not linked.any():
        return np.arange(len(near))
    firsts = _firsts(near[:, :-1], linked)
    # The member nearest to the other samples stands for a set, wherever it comes in the input.
    order = np.lexsort((squares.sum(axis=1), firsts))
    return order[np.searchsorted(firsts[order], firsts)]


def _lone(space: _Space, rows: Ints, nearest: Floats, gap: float) -> Bools:
    """Mark a minority beyond a gap that is like no other sample, and is no noisy group either."""
    ascending, lone = np.sort(nearest), np.zeros(len(rows), bool)
    upper = ascending[len(rows) // 2 :]
    for edge in upper[:-1][upper[1:] > gap * upper[:-1]]:
        far, rest = np.flatnonzero(nearest > edge), np.flatnonzero(nearest <= edge)
        bulk = rows[rest[_spread_over(nearest[rest], _REFERENCE_ROWS)]]
        within = space.between(bulk, bulk)
        apart = np.quantile(within, 0.75)
        reach = np.quantile(space.between(rows[far], bulk), 0.75, axis=1)
        # Such a sample is an ordinary distance from the others, but about as far from them all.
        lone[far] |= (nearest[far] > 0.7 * reach) & (reach < 1.2 * apart)
        few = len(far) <= max(NOISY_GROUP, _CROWD * len(rows))
        if few and nearest[far].min() > max(_REMOTE * upper[0], apart / 4):
            some = rows[far[_spread_over(nearest[far], _REFERENCE_ROWS)]]
            if len(far) < NOISY_GROUP or not _share_a_shift(space, some, bulk, within):
                lone[far] = True
    return lone


def _share_a_shift(space: _Space, far: Ints, bulk: Ints, within: Floats) -> bool:
    """Say whether the mean of some noisy rows lies outside the bulk, by more than chance."""
    spread = within.mean() / 2
    lengths = space.between(far, bulk).mean(axis=1) - spread
    products = gram_from_squared(space.between(far, far), lengths)[np.triu_indices(len(far), 1)]
    signal = spread - np.median(noise_in(within).levels)
    return bool(products.mean() - 3 * products.std() / np.sqrt(len(products)) > 1.1 * signal)
