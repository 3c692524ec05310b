"""Lower bounds on squared distances from single-precision products, at twice the speed."""

import threading
from collections.abc import Iterator

import numpy as np

from widetree._runtime.arrays import Array, Floats, Index, Ints
from widetree._runtime.workers import spans
from widetree.distances.points import Coordinates

# Beyond this many features the bound is too loose to rule anything out.
MOST_FEATURES = 20_000

# From this many samples, screened searches are quicker than a matrix even where it would fit.
PAYS_FROM = 12_000

_this_thread = threading.local()


class Screen:
    """Holds points y_i and offsets v_i, and bounds |y_i - y_j|^2 + v_i + v_j from below.

    Row i is (y_i, q_i, 1) in float32, where q_i is |y_i|^2 + v_i less a margin. With u = 2^-24 and
    d features, rounding the rows moves the product by at most 2u(|y_i|^2 + |y_j|^2) + u|q_i| +
    u|q_j|. Summing its d + 2 terms in any order moves it by at most about (d + 2)u times their
    absolute sum, which is at most 2(|y_i|^2 + |y_j|^2) + |v_i| + |v_j|. The margin
    (2d + 16)u(|y_i|^2 + |v_i|), plus 1% for second-order terms, covers row i's share of both.
    """

    def __init__(self, space: Coordinates, offsets: Floats) -> None:
        count, self.factor = len(offsets), space.factor
        sample = space.block(slice(None, None, -(-count // 64))).astype(np.float64)
        self.origin = np.median(sample, axis=0)
        parts = spans(count, 2**17 // space.features)
        low, high = self.origin.min(), self.origin.max()
        for block in map(space.block, parts):
            low, high = min(low, block.min()), max(high, block.max())
        self.scale = 1 / (max(float(high) - float(low), np.sqrt(np.abs(offsets).max())) or 1)
        self.rows = np.ones((count, space.features + 2), np.float32)
        for part in parts:
            self.store(part, space.block(part) - self.origin, offsets[part])

    def store(self, items: Index, centred: Floats, offsets: Floats) -> None:
        """Set some points, given relative to `origin`."""
        scaled = centred * self.scale
        norms, offsets = np.vecdot(scaled, scaled), offsets * self.scale**2
        margin = 1.01 * (2 * len(self.origin) + 16) * 2.0**-24 * (norms + np.abs(offsets))
        self.rows = np.require(self.rows, requirements="W")  # read-only on reaching a Dask worker
        self.rows[items, :-2] = scaled
        self.rows[items, -2] = norms + offsets - margin - 1e-30  # the last term covers underflow

    def tiles(self, rows: Ints, parts: list[Ints]) -> Iterator[tuple[Array, float]]:
        """Yield the bounds between `rows` and each part, as a tile and what to multiply it by.

        Each tile overwrites the last on its thread.
        """
        left = self._taken("left", rows)
        left[:, -2:] = left[:, :-3:-1] / -2
        left *= -2
        for columns in parts:
            tile = _scratch("tile", len(rows), len(columns))
            np.matmul(left, self._taken("right", columns).T, out=tile)
            yield tile, self.factor / self.scale**2

    def _taken(self, name: str, items: Ints) -> Array:
        out = _scratch(name, len(items), self.rows.shape[1])
        return self.rows.take(items, axis=0, out=out, mode="clip")


def _scratch(name: str, rows: int, columns: int) -> Array:
    """Return this thread's reusable array. Dask's workers fault in every page of a new one."""
    buffer: Array | None = getattr(_this_thread, name, None)
    if buffer is None or len(buffer) < rows * columns:
        setattr(_this_thread, name, buffer := np.empty(rows * columns, np.float32))
    return buffer[: rows * columns].reshape(rows, columns)
