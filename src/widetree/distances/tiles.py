"""What every kind of distance offers: tiles, and the square matrix made of them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations_with_replacement, starmap
from typing import Any, TypeAlias, TypeVar

import numpy as np

from widetree._runtime.arrays import Array, Bools, Floats, Index, Ints
from widetree._runtime.jit import kernel
from widetree._runtime.progress import progress
from widetree._runtime.workers import Workers, spans
from widetree.distances.points import Coordinates

Corner: TypeAlias = tuple[slice, slice]

Part = TypeVar("Part")

# What rounding can leave of a distance of 0 that was computed as 1 - r.
ROUNDED_ZERO = 1e-14

LARGEST_SIDE = 1024
TASK_NANOSECONDS = 2e8
_IN_CACHE = 512
_WORTH_TWO_THREADS = 250_000


class Distances(ABC):
    """Dissimilarities between `count` items, or their squares for the linkages that need those.

    True values are `unit` times those of a tile (`unit` squared, for squares), which keeps data
    of extreme magnitude within floating-point range. The attributes from `cost` to
    `largest_side` size the tiles, and the rest say what is on offer besides tiles.
    """

    count: int
    unit: float = 1.0
    cost: float = 1.0  # rough nanoseconds a pair
    row_bytes: int = 0  # what a tile allocates for each of its rows and columns
    by_products: bool = False
    largest_side: int = LARGEST_SIDE
    # Yields a quick lower bound on the tile of some rows with each part, as (tile, factor).
    screened_tiles: Callable[[Ints, list[Ints]], Iterator[tuple[Array, float]]] | None = None
    coordinates: Coordinates | None = None  # if the distances are Euclidean
    origin: object = None  # the values that a held matrix was computed from
    embedding: Any = None  # a denoise.embedding.Embedding, if the distances are those of one
    square: Floats | None = None  # the matrix, if it is already held and `matrix` gives it away

    @property
    def is_wide(self) -> bool:
        """Whether `matrix` is much quicker than its tiles, because it reads the data only once."""
        return False

    @property
    def ward_sizes(self) -> Floats | None:
        """The items' sizes, if a search should weight the tiles as Ward does."""
        return None

    def size_like(self, other: "Distances") -> None:
        self.count, self.unit, self.cost = other.count, other.unit, other.cost
        self.by_products, self.largest_side = other.by_products, other.largest_side
        self.row_bytes = other.row_bytes

    @abstractmethod
    def tile(self, rows: Index, columns: Index) -> Floats:
        """Return a fresh C-ordered block. Pass one object twice for a block on the diagonal."""

    def underflowed(self, first: Ints, second: Ints) -> Bools:
        """Of pairs whose squared distance is about zero, mark those that do differ."""
        return np.zeros(len(first), bool)

    def side(self) -> int:
        """The side of a tile: large for an efficient matrix product, otherwise within the cache."""
        wanted = LARGEST_SIDE if self.by_products and self.cost >= 2 else _IN_CACHE
        return max(8, min(wanted, self.largest_side, int(math.sqrt(TASK_NANOSECONDS / self.cost))))

    def split(self, items: Ints, side: int) -> list[slice]:
        """Split a list of items into runs that each cost about as much as `side` samples."""
        return spans(len(items), side)

    def matrix(self, workers: Workers, items: Ints | None = None) -> Floats:
        """Return the exactly symmetric matrix of all items, or of some, free to be overwritten."""
        count = self.count if items is None else len(items)
        square = np.empty((count, count))
        side = self.side()
        if count**2 * max(self.cost, 1) > _WORTH_TWO_THREADS:
            side = min(side, -(-count // 2))
        parts = spans(count, side) if items is None else self.split(items, side)
        corners = upper_pairs(parts)
        tasks = upper_pairs([part if items is None else items[part] for part in parts])

        def fill(at: int, tile: Floats | None = None) -> None:
            rows, columns = corners[at]
            tile = self.tile(*tasks[at]) if tile is None else np.require(tile, requirements="W")
            place(square, tile, rows.start, columns.start)

        workers = self.allowed_workers(workers)
        with progress("Distances", len(tasks)) as advance:
            if workers.cluster is None:
                filled = workers.map_here(fill, range(len(tasks)))
            else:
                filled = starmap(fill, enumerate(workers.map(_tile, self, tasks)))
            for _ in filled:
                advance(1)
        return square

    def allowed_workers(self, workers: Workers) -> Workers:
        """Return the workers that may compute tiles."""
        return workers


def fit_tiles(distances: Distances, allowed: int, workers: Workers) -> int:
    """Keep the tiles in flight within `allowed` bytes, and return what they may take."""

    def task_bytes(side: int) -> int:
        side = min(side, distances.count)
        return side * (32 * side + 2 * distances.row_bytes)

    # The side must not depend on the number of threads, or rounding would.
    while distances.largest_side > 16 and 2 * task_bytes(distances.largest_side) > allowed:
        distances.largest_side = distances.largest_side * 3 // 4
    each = task_bytes(max(8, distances.largest_side))
    workers.threads = max(1, min(workers.threads, allowed // each))
    return min(allowed, 8 * each)


def upper_pairs(parts: Sequence[Part]) -> list[tuple[Part, Part]]:
    """Pair each part with itself and with the later ones: the tiles of the upper triangle."""
    return list(combinations_with_replacement(parts, 2))


def positions(index: Index, count: int) -> Ints:
    """Return an index as an array."""
    if isinstance(index, slice):
        return np.arange(*index.indices(count), dtype=np.int64)
    return np.ascontiguousarray(index, np.int64)


def _tile(distances: Distances, corner: tuple[Index, Index]) -> Floats:
    return distances.tile(*corner)


@kernel
def place(square: Floats, tile: Floats, top: int, left: int) -> None:
    """Copy a tile, or its upper half if it is on the diagonal, to both sides of the diagonal."""
    height, width = tile.shape
    for i in range(height):
        source, target = tile[i], square[top + i, left : left + width]
        for j in range(width):
            target[j] = source[j]
    transpose(tile, square, left, top, top == left)


@kernel
def transpose(tile: Floats, out: Floats, top: int, left: int, upper_only: bool) -> None:
    """Copy a tile's columns to the rows of `out`, from the given corner."""
    # A strip of rows at a time, so that reading columns stays in the first-level cache.
    for start in range(0, len(tile), 64):
        strip = tile[start : start + 64]
        for j in range(tile.shape[1]):
            target = out[top + j, left + start :]
            for i in range(min(len(strip), j - start) if upper_only else len(strip)):
                target[i] = strip[i, j]
