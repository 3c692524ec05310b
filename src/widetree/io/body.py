"""The numbers of a delimited table."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.errors import InputError
from widetree._runtime.memory import reserve
from widetree._runtime.workers import Workers, spans
from widetree.io.bulk import Bulk, Texts, polars_policy
from widetree.io.cells import Notation
from widetree.io.grid import Grid, trimmed

_BLOCK_CELLS = 2**21


@dataclass(frozen=True)
class Body:
    """Where the numbers are: rows `start` to `stop`, and the columns `numeric` of `width`.

    With `ragged`, a row may leave off its last cells, which are then missing. `missing` is the
    table's usual word for a missing value.
    """

    grid: Grid
    start: int
    stop: int
    width: int
    numeric: Sequence[int]
    notation: Notation
    ragged: bool = False
    missing: str = "NA"

    def parse(self) -> tuple[Floats, dict[int, list[str]], dict[int, int]]:
        """Return the numbers, the other columns' text, and where numbers were unreadable.

        The last maps a column to the first row, counted from `start`, that holds something else.
        """
        shape = self.stop - self.start, len(self.numeric)
        block_rows = max(512, _BLOCK_CELLS // self.width)
        needed = 8 * shape[1] * (shape[0] + 3 * min(shape[0], block_rows))
        reserve(needed, f"a table of {shape[0]:,} x {shape[1]:,} numbers")
        bulk = Bulk(
            self.grid.separator,
            len(self.grid.cells(self.start)),
            self.width,
            self.numeric,
            self._others,
            self.notation.decimal,
            self.missing,
            shape[0],
            polars_policy.takes(shape[0] * self.width),
        )
        if not bulk.by_columns:
            block_rows = _BLOCK_CELLS // (8 * self.width)
        values = np.empty(shape, order="F" if bulk.by_columns else "C")
        texts: dict[int, list[str]] = {column: [] for column in self._others}
        unreadable: dict[int, int] = {}

        def in_bulk(block: slice) -> Texts | None:
            rows = self.grid.rows[self.start + block.start : self.start + block.stop]
            return bulk.parse(rows, values[block])

        blocks = spans(shape[0], block_rows)
        workers = Workers(None if bulk.uses_polars else 1)
        for block, found in zip(blocks, workers.map_here(in_bulk, blocks), strict=True):
            found = self._by_cell(block, values, unreadable) if found is None else found
            for cells, more in zip(texts.values(), found, strict=True):
                cells += more
        return values, texts, unreadable

    def cells(self, row: int) -> list[str]:
        """Return exactly `width` cells of a row, counted from `start`."""
        cells = self.grid.cells(self.start + row)
        if len(cells) == self.width:
            return cells
        filled = len(trimmed(cells))
        cut_short = not self.ragged or not self.grid.rows[self.start + row].endswith("\n")
        if filled > self.width or (len(cells) < self.width and cut_short):
            raise InputError(
                f"line {self.grid.lines[self.start + row]} has "
                f"{filled if filled > self.width else len(cells):,} cells, "
                f"but the table has {self.width:,} columns"
            )
        return (cells + [""] * self.width)[: self.width]

    @functools.cached_property
    def _others(self) -> list[int]:
        return sorted(set(range(self.width)).difference(self.numeric))

    def _by_cell(self, block: slice, values: Floats, unreadable: dict[int, int]) -> Texts:
        texts: list[Sequence[str]] = []
        first, last = self.numeric[0], self.numeric[-1]
        adjacent = last + 1 - first == len(self.numeric)
        for row in range(block.start, block.stop):
            cells = self.cells(row)
            texts.append([cells[column] for column in self._others])
            chosen = cells[first : last + 1] if adjacent else [cells[at] for at in self.numeric]
            if self.notation.decimal == "." and "_" not in "".join(chosen):
                try:
                    values[row] = list(map(float, chosen))
                    continue
                except ValueError:
                    pass
            numbers = list(map(self.notation.number, chosen))
            values[row] = numbers
            if None in numbers:
                for column, number in zip(self.numeric, numbers, strict=True):
                    if number is None:
                        unreadable.setdefault(column, row)
        return list(zip(*texts, strict=True))
