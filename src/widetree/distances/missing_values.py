"""Distances over the features that both samples have, for data with gaps."""

from collections.abc import Sequence
from copy import copy
from functools import partial

import numpy as np

from widetree._runtime.arrays import Array, Floats, Index, Ints
from widetree._runtime.errors import InputError
from widetree._runtime.workers import Workers, spans
from widetree.distances.difference_kernels import (
    LARGEST,
    MISMATCHES,
    PRESENT_ABSOLUTES,
    elementwise,
)
from widetree.distances.feature_sums import FEW_SAMPLES
from widetree.distances.points import Points
from widetree.distances.products import TRUSTED
from widetree.distances.shared_pass import reused
from widetree.distances.tiles import Distances, positions
from widetree.matrices.checks import place

_FOLDS = {
    "cityblock": PRESENT_ABSOLUTES,
    "tanimoto": PRESENT_ABSOLUTES,
    "chebyshev": LARGEST,
    "hamming": MISMATCHES,
}


class PairwiseComplete(Distances):
    """`factor` times a pairwise-complete distance, or its square root if `root`.

    `kind` is sqeuclidean, cosine, correlation or a key of `_FOLDS`. Sums over features are scaled
    up to the full number of features, as in R's `dist`.
    """

    def __init__(
        self,
        points: Points,
        kind: str,
        names: Sequence[str],
        *,
        factor: float = 1.0,
        root: bool = False,
        unit: float = 1.0,
    ) -> None:
        self.points, self.kind, self.names = points, kind, names
        self.factor, self.root, self.unit = factor, root, unit
        self.count, self.cost = points.count, 0.25 * points.features
        self.row_bytes = 56 * points.features
        self.largest_side = min(512, 2**20 // points.features)
        self.by_products = True

    def tile(self, rows: Index, columns: Index) -> Floats:
        first, second = (self.points.block(at).astype(np.float64) for at in (rows, columns))
        with np.errstate(invalid="ignore", divide="ignore"):
            if self.kind in _FOLDS:
                tile = self._folded(first, second)
            else:
                tile = self._from_products(first, second)
        row_numbers, column_numbers = positions(rows, self.count), positions(columns, self.count)
        tile[row_numbers[:, None] == column_numbers] = 0
        for a, b in np.argwhere(~np.isfinite(tile))[:1]:
            shared = np.count_nonzero(~np.isnan(first[a] + second[b]))
            cause = f"one is constant on the {shared} that" if shared else "there are none that"
            raise InputError(
                f"{place('row', row_numbers[a], self.names)} and "
                f"{place('row', column_numbers[b], self.names)} have no distance: of the features, "
                f"{cause} both have; drop one of them"
            )
        return self._finished(tile)

    def matrix(self, workers: Workers, items: Ints | None = None) -> Floats:
        if items is not None or self.count > FEW_SAMPLES:
            return super().matrix(workers, items)
        plain = copy(self)
        plain.factor, plain.root = 1.0, False
        compute = partial(Distances.matrix, plain, workers)
        return self._finished(reused(self.points, compute, self.kind))

    def _finished(self, tile: Floats) -> Floats:
        tile *= self.factor
        return np.sqrt(tile, out=tile) if self.root else tile

    def _folded(self, first: Floats, second: Floats) -> Floats:
        (a, in_a), (b, in_b) = _filled(first), _filled(second)
        shared = in_a @ in_b.T
        total = elementwise(_FOLDS[self.kind], first, second)
        if self.kind == "tanimoto":
            total = np.where(total > 0, 2 * total / (a @ in_b.T + in_a @ b.T + total), 0)
        elif self.kind != "chebyshev":
            total = total * (first.shape[1] if self.kind == "cityblock" else 1) / shared
        return np.where(shared > 0, total, np.nan)

    def _from_products(self, first: Floats, second: Floats) -> Floats:
        (a, in_a), (b, in_b) = _filled(first), _filled(second)
        if self.kind == "sqeuclidean":
            origin = a.sum(axis=0) / np.maximum(in_a.sum(axis=0), 1)
            a, b = (a - origin) * in_a, (b - origin) * in_b
        elif self.kind == "correlation":
            a, b = _centred(a, in_a), _centred(b, in_b)
        shared, products = in_a @ in_b.T, a @ b.T
        squares_a, squares_b = np.square(a) @ in_b.T, in_a @ np.square(b).T
        tile: Floats
        if self.kind == "sqeuclidean":
            tile = squares_a + squares_b - 2 * products
            trusted = tile >= TRUSTED * squares_a
            tile *= first.shape[1] / shared
        else:
            spread_a, spread_b = squares_a, squares_b
            if self.kind == "correlation":
                sums_a, sums_b = a @ in_b.T, in_a @ b.T
                products -= sums_a * sums_b / shared
                spread_a, spread_b = squares_a - sums_a**2 / shared, squares_b - sums_b**2 / shared
            tile = 1 - products / np.sqrt(spread_a * spread_b)
            trusted = tile * np.minimum(spread_a / squares_a, spread_b / squares_b) > TRUSTED
        rows, columns = np.nonzero(~trusted)
        for part in spans(len(rows), 2**16 // first.shape[1]):
            pairs = rows[part], columns[part]
            tile[pairs] = self._directly(first[pairs[0]], second[pairs[1]])
        return tile

    def _directly(self, first: Floats, second: Floats) -> Array:
        """The distances between corresponding rows, from their differences."""
        both = ~np.isnan(first + second)
        a, b = np.where(both, first, 0), np.where(both, second, 0)
        scale = first.shape[1] / both.sum(axis=1) if self.kind == "sqeuclidean" else 0.5
        if self.kind == "correlation":
            a, b = _centred(a, both), _centred(b, both)
        if self.kind != "sqeuclidean":
            a, b = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (a, b))
        return np.asarray(scale * np.square(a - b).sum(axis=1))


def _filled(rows: Floats) -> tuple[Floats, Floats]:
    """Return rows with zeros in their gaps, and the indicator of their values."""
    present = ~np.isnan(rows)
    return np.where(present, rows, 0), present.astype(np.float64)


def _centred(rows: Floats, present: Array) -> Floats:
    # Removing one of the row's own values first makes a constant row exactly zero.
    shifted = (rows - np.take_along_axis(rows, present.argmax(axis=1)[:, None], 1)) * present
    means = shifted.sum(axis=1, keepdims=True) / present.sum(axis=1, keepdims=True)
    centred: Floats = (shifted - means) * present
    return centred
