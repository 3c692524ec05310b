"""Delimited text as rows of cells, split only when they are asked for."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import mode
from typing import Self

from widetree._runtime.errors import InputError
from widetree.io.tables.cells import is_numeral
from widetree.matrices.quoting import listed

_SPACED_CELL = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+')
_QUOTED = re.compile(r'"[^"]*"')
_MOST_LINES_IN_A_CELL = 20
_SAMPLED_CHARACTERS = 30_000
_LONG_LINE = 2**20


@dataclass(frozen=True)
class Grid:
    """The rows of a file that are not blank, with the line on which each begins."""

    rows: Sequence[str]
    lines: Sequence[int]
    separator: str

    @classmethod
    def from_lines(cls, lines: Sequence[str], separator: str = "", first: int = 1) -> Self:
        """Find the separator unless it is given, and rejoin cells that hold line breaks."""
        _check_line_ends(lines, first)
        separator = separator or _separator(lines)
        blank = re.compile(rf'[\s"{re.escape(separator)}]*').fullmatch
        if separator != " " and not any(map(blank, lines)) and not any(map(_is_open, lines)):
            return cls(lines, range(first, first + len(lines)), separator)
        rows, numbers = [], []
        at = 0
        while at < len(lines):
            row, span = lines[at], 1
            if _is_open(row) and (span := _span(lines, at, separator)) > 1:
                row = "".join(lines[at : at + span])
            if not blank(row):
                rows.append(_with_tabs(row) if separator == " " else row)
                numbers.append(first + at)
            at += span
        if not rows:
            raise InputError("the table is empty")
        return cls(rows, numbers, "\t" if separator == " " else separator)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: Sequence[int]) -> Self:
        """Return a grid of some of the rows."""
        rows, lines = [self.rows[at] for at in chosen], [self.lines[at] for at in chosen]
        return replace(self, rows=rows, lines=lines)

    def cells(self, row: int) -> list[str]:
        return split(self.rows[row], self.separator)

    def quote(self, rows: Sequence[int]) -> str:
        """Return some rows as typed, for a message."""
        return listed([self.rows[row].strip(f"\n {self.separator}") for row in rows])

    def note_on_titles(self, top: int) -> list[str]:
        return [f"Skipped {self.quote(range(top))} above the table."] if top else []

    def follows_blank(self, row: int) -> bool:
        height = max(1, self.rows[row - 1].count("\n"))
        return row > 0 and self.lines[row] > self.lines[row - 1] + height

    def sample(self, start: int, stop: int) -> list[list[str]]:
        """Return the cells of some evenly spread rows: fewer when rows are long."""
        length = max(len(self.rows[row]) for row in ((start + stop) // 2, stop - 1))
        count = min(100, max(5, _SAMPLED_CHARACTERS // length), stop - start)
        return [self.cells(start + (stop - start) * step // count) for step in range(count)]


def split(row: str, separator: str) -> list[str]:
    """Return a row's cells. Quotes that do not enclose a whole cell are part of its text."""
    row = row.rstrip("\n")
    if '"' in row:
        try:
            return _quoted_cells(row, separator)
        except csv.Error:
            pass
    return row.split(separator)


def columns_of(rows: Sequence[Sequence[str]], count: int) -> list[tuple[str, ...]]:
    """Return the first `count` columns, with empty cells where a row is short."""
    padded = [(*row[:count], *[""] * (count - len(row))) for row in rows]
    return list(zip(*padded, strict=True))


def trimmed(cells: list[str]) -> list[str]:
    """Drop the empty cells that trailing separators leave."""
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def _check_line_ends(lines: Sequence[str], first: int) -> None:
    """Refuse a file that is nearly all one long line, before that is split into cells."""
    lengths = list(map(len, lines))
    if (longest := max(lengths, default=0)) > max(_LONG_LINE, 0.98 * sum(lengths)):
        raise InputError(
            f"line {first + lengths.index(longest)} holds nearly the whole file, in {longest:,} "
            "characters; a table needs a line for each row"
        )


def _with_tabs(row: str) -> str:
    """Put tabs for runs of spaces. NumPy starts its header with "# ", which is no cell."""
    row = "#" + row[1:].lstrip() if row.startswith("#") else row
    cells = _SPACED_CELL.findall(row) if '"' in row else row.split()
    return "\t".join(cells) + "\n" * row.endswith("\n")


def _quoted_cells(row: str, separator: str) -> list[str]:
    return next(csv.reader([row], delimiter=separator, skipinitialspace=True, strict=True))


def _is_open(line: str) -> bool:
    """Say whether a line leaves a quote open."""
    return '"' in line and line.count('"', 0, line.rfind('"') + 1) % 2 == 1


def _span(lines: Sequence[str], at: int, separator: str) -> int:
    """Return how many lines are taken by a row that starts with an open line."""
    for span, line in enumerate(lines[at : at + _MOST_LINES_IN_A_CELL], 1):
        if '"' in line:
            try:
                _quoted_cells("".join(lines[at : at + span]), separator)
            except csv.Error:
                continue
            return span
    return 1


def _separator(lines: Sequence[str]) -> str:
    """Choose among the separators that split most rows: a tab, else what yields most numbers."""
    spread = lines[:: max(1, len(lines) // 20)]
    rows = [row for row in spread if row.strip() and not row.startswith("#")]
    rows = rows if len(rows) > 2 else [row for row in lines if row.strip()][-20:]
    if 2 * sum("\t" in row for row in rows) >= len(rows):
        return "\t"
    numerals, regularity = {}, {}
    unquoted = [_QUOTED.sub("x", row).strip() for row in reversed(rows)]
    for separator in ";,| ":
        if mode(separator in row for row in unquoted):
            cells = (cell for row in rows for cell in _first_cells(row, separator))
            numerals[separator] = sum(map(is_numeral, cells))
            widths = Counter(row.count(separator) for row in unquoted)
            regularity[separator] = max(widths.values()) / len(rows)
    spaced = numerals.pop(" ", None)
    if not numerals:
        return " " if spaced or regularity.get(" ", 0) >= 0.75 else "\t"
    # A decimal comma splits one number into at most two.
    best = max(
        numerals, key=lambda mark: (regularity[mark] > 0.6, numerals[mark], regularity[mark])
    )
    if 2 * numerals.get(";", 0) >= max(1, numerals[best]) and regularity[";"] >= regularity[best]:
        return ";"
    return " " if spaced and spaced > 2 * max(numerals[best], len(rows)) else best


def _first_cells(row: str, separator: str) -> list[str]:
    cells = _SPACED_CELL.findall(row[:2000]) if separator == " " else split(row[:2000], separator)
    return [cell.strip('"') for cell in cells]
