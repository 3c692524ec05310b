"""Parsing many ordinary rows at once, with NumPy or Polars.

Each parser returns None if anything is out of the ordinary, and leaves the verdict to `Body`.
"""

import math
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.memory import address_room
from widetree.io.grid import split

# The cells of each column that is not numeric.
Texts: TypeAlias = list[Sequence[str]]

# NumPy parses fewer cells in less time than it takes to import Polars, or to call it.
_WORTH_IMPORTING, _WORTH_CALLING = 2**22, 2**13
_QUOTED = re.compile(r'"[^"]*"')


@dataclass(frozen=True)
class Bulk:
    """Rows of `stored` cells, of which the first `width` are `numeric` or `others`."""

    separator: str
    stored: int
    width: int
    numeric: Sequence[int]
    others: Sequence[int]
    decimal: str
    missing: str
    rows: int
    uses_polars: bool

    @property
    def by_columns(self) -> bool:
        """Polars has a fixed cost for each column, which only a tall table repays."""
        return self.uses_polars and self.rows >= (self.width if self.only_leading_text else 128)

    @property
    def only_leading_text(self) -> bool:
        return self.numeric[0] == len(self.others) and self.stored == self.width

    def parse(self, rows: Sequence[str], out: Floats) -> Texts | None:
        if self.stored < self.width or self.decimal == self.separator:
            return None
        if self.by_columns:
            return self._parse_columns(rows, out)
        return self._parse_rows(rows, out) if self.only_leading_text else None

    def _parse_rows(self, rows: Sequence[str], out: Floats) -> Texts | None:
        """Cut the text from the front of each row, and parse the rest."""
        lead = len(self.others)
        if {row.count(self.separator) for row in rows} != {self.width - 1}:
            return None
        *columns, lines = zip(*[row.split(self.separator, lead) for row in rows], strict=True)
        texts: Texts = [_unquoted(cells) for cells in columns]
        if any('"' in "".join(cells) for cells in texts):
            return None
        if self.decimal == ",":
            if any("." in line for line in lines):
                return None
            lines = tuple(line.replace(",", ".") for line in lines)
        if self.uses_polars:
            parsed = self._with_polars(lines)
        elif (parsed := self._with_numpy(lines)) is None:
            parsed = self._with_numpy(list(map(self._gaps_as_nan, lines)))
        if parsed is None or parsed.size != out.size:
            return None
        out[:] = parsed.reshape(out.shape)
        return texts

    def _with_numpy(self, lines: Sequence[str]) -> Floats | None:
        if not lines[0].strip():  # NumPy would warn if all were blank
            return None
        try:
            return np.loadtxt(lines, delimiter=self.separator, comments=None)
        except ValueError:
            return None

    def _gaps_as_nan(self, line: str) -> str:
        mark = self.separator
        line = mark + line.rstrip("\n") + mark
        for gap in (self.missing, "") * 2:  # twice, because neighbours share a separator
            line = line.replace(mark + gap + mark, f"{mark}nan{mark}")
        return line[1:-1]

    def _with_polars(self, lines: Sequence[str]) -> Floats | None:
        """Parse all the cells as one column."""
        import polars as pl

        text = "".join(lines).removesuffix("\n") + "\n"
        try:
            column = pl.read_csv(
                text.encode().replace(self.separator.encode(), b"\n"),
                has_header=False,
                separator=self.separator,
                schema={"value": pl.Float64},
                null_values=self.missing,
                quote_char=None,
            )
        except pl.exceptions.PolarsError:
            return None
        return column.to_series().to_numpy()

    def _parse_columns(self, rows: Sequence[str], out: Floats) -> Texts | None:
        import polars as pl

        numeric = list(map(str, self.numeric))
        schema = dict.fromkeys(map(str, range(self.stored)), pl.String())
        try:
            columns = pl.read_csv(
                "".join(rows).encode(),
                has_header=False,
                separator=self.separator,
                schema=schema | dict.fromkeys(numeric, pl.Float64()),
                null_values=dict.fromkeys(numeric, self.missing),
                decimal_comma=self.decimal == ",",
            ).get_columns()
        except pl.exceptions.PolarsError:
            return None
        if len(columns[0]) != len(rows):
            return None
        texts: Texts = [columns[at].fill_null("").to_list() for at in self.others]
        joined = "".join(map("".join, texts))
        if '"' in joined or any(
            (cells.fill_null("") != "").any() for cells in columns[self.width :]
        ):
            return None
        # Polars takes a row that is cut short for one with missing values, and a point for a comma.
        if columns[self.width - 1].has_nulls():
            unended = columns[self.width - 1].is_null().arg_true().to_list()
            if any(len(split(rows[row], self.separator)) < self.width for row in unended):
                return None
        if self.decimal == "," and sum(row.count(".") for row in rows) > joined.count("."):
            return None
        for at, column in enumerate(self.numeric):
            out[:, at] = columns[column].to_numpy()
        return texts


def _unquoted(cells: Sequence[str]) -> Sequence[str]:
    if '"' not in "".join(cells):
        return cells
    return [cell[1:-1] if _QUOTED.fullmatch(cell) else cell for cell in cells]


class _Polars:
    """Decides when Polars is used.

    Its threads do not survive a fork, and a child would hang. It also claims gigabytes of address
    space, and aborts the process if they are refused.
    """

    usable = True
    cells_so_far = 0

    def takes(self, cells: int) -> bool:
        self.cells_so_far += cells
        at_hand = "polars" in sys.modules or self.cells_so_far >= _WORTH_IMPORTING
        return self.usable and at_hand and cells >= _WORTH_CALLING and math.isinf(address_room())

    def after_fork(self) -> None:
        self.usable = "polars" not in sys.modules


polars_policy = _Polars()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=polars_policy.after_fork)
