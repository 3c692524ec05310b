"""The few nearest neighbours of each sample or cluster, found by tiles and kept up to date."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from widetree._runtime.arrays import Array, Bools, Floats, Ints, frozen
from widetree._runtime.instructions import trailing_zeros
from widetree._runtime.jit import inlined, kernel
from widetree._runtime.progress import Advance, unwatched
from widetree._runtime.workers import Workers
from widetree.distances.tiles import TASK_NANOSECONDS, Distances, upper_pairs


class Lists(NamedTuple):
    """For each item, ascending lower bounds on its distances, and the items that they are to.

    No unlisted item is nearer than a list's last value. A place that names no item holds -1.
    """

    values: Floats
    items: Ints

    @classmethod
    def empty(cls, floors: Floats, length: int) -> "Lists":
        return cls(np.repeat(floors[:, None], length, 1), np.full((len(floors), length), -1))


class _Search(NamedTuple):
    rows: Ints
    columns: Ints
    row_floors: Floats
    column_floors: Floats  # -inf where only the rows' lists are wanted
    length: int
    screened: bool


class Neighbours:
    """Lists that follow clusters as they merge. With `ties_by_row`, the first lists put the lower
    of two equally near items first.
    """

    def __init__(
        self, distances: Distances, length: int, workers: Workers, ties_by_row: bool = False
    ) -> None:
        self.distances, self.workers = distances, distances.allowed_workers(workers)
        self.lists = Lists.empty(np.full(distances.count, np.inf), length)
        self.screened, self.ties_by_row = bool(distances.screened_tiles), ties_by_row

    def introduce(self, new: Ints, old: Ints, advance: Advance = unwatched) -> None:
        """Make the lists of new clusters, and enter them in the lists of the old ones."""
        self._clear(new)
        pairs = upper_pairs(self._shares(new, len(new))) + self._across(new, old)
        self._search(pairs, True, advance)

    def renew(self, stale: Ints, everyone: Ints) -> None:
        """Remake some lists."""
        self._clear(stale)
        self._search(self._across(stale, everyone), False)

    def forget(self, gone: Bools, everyone: Ints) -> None:
        """Take the marked clusters out of the lists."""
        _remove(*self.lists, everyone, gone)

    def _clear(self, items: Ints) -> None:
        self.lists.values[items], self.lists.items[items] = np.inf, -1

    def _shares(self, items: Ints, against: int, least_parts: int = 4) -> list[Ints]:
        """Split items so that a share against `against` others is a task of a good size."""
        pairs = TASK_NANOSECONDS / (self.distances.cost + 1)
        side = max(math.sqrt(pairs), pairs / max(against, 1))
        side = min(side, max(len(items) / least_parts, self.distances.side()))
        side = min(side, 32 * self.distances.side())
        return [items[part] for part in self.distances.split(items, math.ceil(side))]

    def _across(self, rows: Ints, columns: Ints) -> list[tuple[Ints, Ints]]:
        column_shares = self._shares(columns, len(rows), 4)
        return [(a, b) for a in self._shares(rows, len(columns), 1) for b in column_shares]

    def _search(
        self, pairs: list[tuple[Ints, Ints]], both_ways: bool, advance: Advance = unwatched
    ) -> None:
        floors, length = self.lists.values[:, -1], self.lists.values.shape[1]

        def tasks() -> Iterator[_Search]:
            # Made late, so that each starts from the best floors so far. That only saves work.
            for rows, columns in pairs:
                column_floors = floors[columns] if both_ways else np.full(len(columns), -np.inf)
                yield _Search(rows, columns, floors[rows], column_floors, length, self.screened)

        for pair, found in zip(
            pairs, self.workers.map(_find, self.distances, tasks()), strict=True
        ):
            # Ties keep the order of arrival, and on the diagonal a column meets the lower items.
            for side in (1, 0) if self.ties_by_row else (0, 1):
                items, lists = pair[side], found[side]
                _absorb(*self.lists, items, frozen(lists.values), frozen(lists.items))
            advance(len(pair[0]) * len(pair[1]) / (2 if pair[0] is pair[1] else 1))


def _find(distances: Distances, search: _Search) -> tuple[Lists, Lists]:
    rows, columns = np.array(search.rows), np.array(search.columns)
    row_lists = Lists.empty(search.row_floors, search.length)
    column_values, column_items = column_lists = Lists.empty(search.column_floors, search.length)
    column_floors = np.array(search.column_floors)
    # Ward's distance is a tile's entry over the sum of these. For the others that sum is 1.
    sizes = distances.ward_sizes
    row_terms, column_terms = (
        np.full(len(items), 0.5) if sizes is None else 0.5 / sizes[items]
        for items in (rows, columns)
    )
    triangle = search.rows is search.columns and column_floors[0] > -np.inf
    screen = distances.screened_tiles if search.screened else None
    column_parts = distances.split(columns, distances.side())
    for index, down in enumerate(distances.split(rows, distances.side())):
        parts = column_parts[index:] if triangle else column_parts
        these, others = rows[down], [columns[across] for across in parts]
        if triangle:
            others[0] = these
        exact = ((distances.tile(these, part), 1.0) for part in others)
        tiles = screen(these, others) if screen else exact
        for across, (tile, scale) in zip(parts, tiles, strict=True):
            _collect(
                tile,
                scale,
                triangle and across == down,
                (these, row_terms[down], row_lists.values[down], row_lists.items[down]),
                (
                    columns[across],
                    column_terms[across],
                    column_values[across],
                    column_items[across],
                ),
                column_floors[across],
            )
    return row_lists, column_lists


@inlined
def _insert(values: Floats, items: Ints, value: float, item: int) -> None:
    at = len(values) - 1
    if value < values[at]:
        while at > 0 and value < values[at - 1]:
            values[at], items[at] = values[at - 1], items[at - 1]
            at -= 1
        values[at], items[at] = value, item


@kernel
def _collect(
    tile: Array,
    scale: float,
    triangle: bool,
    down: tuple[Ints, Floats, Floats, Ints],
    across: tuple[Ints, Floats, Floats, Ints],
    column_floors: Floats,
) -> None:
    """Enter a tile in the lists of its rows and its columns."""
    rows, row_terms, row_values, row_items = down
    columns, column_terms, column_values, column_items = across
    last = row_values.shape[1] - 1
    for i in range(len(rows)):
        own = row_terms[i]
        for start in range(i + 1 if triangle else 0, len(columns), 64):
            block, floor = tile[i, start : start + 64], row_values[i, last]
            floors, terms = column_floors[start:], column_terms[start:]
            # This loop vectorises, and leaves a bit for each of the few entries worth a look.
            hits = np.uint64(0)
            for j in range(len(block)):
                limit = floors[j] if floors[j] > floor else floor
                hits |= np.uint64(block[j] * scale < limit * (own + terms[j])) << np.uint64(j)
            while hits:
                j = start + trailing_zeros(hits)
                hits &= hits - np.uint64(1)
                if rows[i] != columns[j]:
                    value = tile[i, j] * scale / (own + column_terms[j])
                    _insert(row_values[i], row_items[i], value, columns[j])
                    _insert(column_values[j], column_items[j], value, rows[i])
                    column_floors[j] = column_values[j, last]


@kernel
def _absorb(values: Floats, items: Ints, owners: Ints, new_values: Floats, new_items: Ints) -> None:
    for i in range(len(owners)):
        for at in range(new_items.shape[1]):
            if new_items[i, at] < 0:
                break
            _insert(values[owners[i]], items[owners[i]], new_values[i, at], new_items[i, at])


@kernel
def _remove(values: Floats, items: Ints, owners: Ints, gone: Bools) -> None:
    length = values.shape[1]
    for owner in owners:
        own_values, own_items, kept = values[owner], items[owner], 0
        floor = own_values[length - 1]
        for at in range(length):
            if own_items[at] >= 0 and not gone[own_items[at]]:
                own_values[kept], own_items[kept] = own_values[at], own_items[at]
                kept += 1
        for at in range(kept, length):
            own_values[at], own_items[at] = floor, -1
