"""The numbers of a delimited table."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.errors import InputError
from widetree._runtime.memory import reserve
from widetree._runtime.workers import Workers, spans
from widetree.io.tables.arrow_numbers import load_parser, parse_numbers
from widetree.io.tables.cells import Notation
from widetree.io.tables.grid import Grid, trimmed

# The cells of each column that is not numeric.
Texts: TypeAlias = list[Sequence[str]]

_BLOCK_CELLS = 2**17
# Cutting rows holds the GIL, so more threads would only take address space.
_MOST_THREADS = 4
_QUOTED = re.compile(r'"[^"]*"')


@dataclass(frozen=True)
class Body:
    """Where the numbers are: rows `start` to `stop`, and the columns `numeric` of `width`.

    With `ragged`, a row may leave off its last cells, which are then missing.
    """

    grid: Grid
    start: int
    stop: int
    width: int
    numeric: Sequence[int]
    notation: Notation
    ragged: bool = False

    def parse(self) -> tuple[Floats, dict[int, list[str]], dict[int, int]]:
        """Return the numbers, the other columns' text, and where numbers were unreadable.

        The last maps a column to the first row, counted from `start`, that holds something else.
        """
        load_parser()
        shape = self.stop - self.start, len(self.numeric)
        reserve(8 * shape[0] * shape[1], f"a table of {shape[0]:,} x {shape[1]:,} numbers")
        values = np.empty(shape)
        texts: dict[int, list[str]] = {column: [] for column in self._others}
        unreadable: dict[int, int] = {}

        def in_bulk(block: slice) -> tuple[Texts, bool]:
            cut, decimal = self._cut(block), self.notation.decimal
            if cut and parse_numbers(cut[1], self.grid.separator, decimal, values[block]):
                return cut[0], True
            found, numbers = self._split(block)
            return found, parse_numbers(numbers, "\0", decimal, values[block])

        blocks = spans(shape[0], _BLOCK_CELLS // self.width)
        workers = Workers(min(_MOST_THREADS, Workers().threads))
        for block, (found, parsed) in zip(blocks, workers.map_here(in_bulk, blocks), strict=True):
            if not parsed:
                self._by_cell(block, values, unreadable)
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

    def _cut(self, block: slice) -> tuple[Texts, bytes] | None:
        """Cut the text from both ends of each row, if that leaves just its numbers."""
        mark = self.grid.separator
        rows = self.grid.rows[self.start + block.start : self.start + block.stop]
        stored = rows[0].count(mark) + 1
        before, last = self.numeric[0], self.numeric[-1]
        if stored < self.width or last + 1 - before > len(self.numeric):
            return None
        try:
            *columns, lines = zip(*[row.split(mark, before) for row in rows], strict=True)
            lines = tuple(line.rstrip("\n") for line in lines)
            if after := stored - 1 - last:
                lines, *trailing = zip(*[line.rsplit(mark, after) for line in lines], strict=True)
                columns += trailing
        except ValueError:  # some row is short
            return None
        if any(map(any, columns[len(self._others) :])):  # not just trailing separators
            return None
        texts: Texts = list(map(_unquoted, columns[: len(self._others)]))
        numbers = "\n".join([*lines, ""]).encode()
        if b'"' in numbers or any('"' in "".join(cells) for cells in texts):
            return None
        return texts, numbers

    def _split(self, block: slice) -> tuple[Texts, bytes]:
        """Part the text of any rows from their numbers, with a null character between those."""
        texts, lines = [], []
        for cells in map(self.cells, range(block.start, block.stop)):
            texts.append([cells[column] for column in self._others])
            lines.append("\0".join([cells[column] for column in self.numeric]))
        return list(zip(*texts, strict=True)), "\n".join([*lines, ""]).encode()

    def _by_cell(self, block: slice, values: Floats, unreadable: dict[int, int]) -> None:
        for row in range(block.start, block.stop):
            cells = self.cells(row)
            numbers = [self.notation.number(cells[column]) for column in self.numeric]
            values[row] = numbers
            if None in numbers:
                for column, number in zip(self.numeric, numbers, strict=True):
                    if number is None:
                        unreadable.setdefault(column, row)


def _unquoted(cells: Sequence[str]) -> Sequence[str]:
    if '"' not in "".join(cells):
        return cells
    return [cell[1:-1] if _QUOTED.fullmatch(cell) else cell for cell in cells]
