"""Excel and OpenDocument workbooks."""

import re
import warnings
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from widetree._runtime.errors import InputError, import_extra
from widetree._runtime.memory import reserve
from widetree.io.cells import as_label, listed, quoted
from widetree.io.faults import foreign_errors
from widetree.io.grid import Grid

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# A compressed cell of about 8 bytes becomes a Python object and a piece of text.
_GROWTH = 15
_NEEDS_QUOTES = re.compile('["\t\n\r]')


def is_workbook(path: Path) -> bool:
    """Many programs name tab-separated text .xls, so the content counts too."""
    if path.suffix.lower() not in SUFFIXES:
        return False
    with path.open("rb") as file:
        return file.read(4) in _SIGNATURES


def read_sheet(path: Path, sheet: str | None = None) -> tuple[Grid, list[str]]:
    """Return a sheet and notes. The default is the first that is not just a cover or legend."""
    calamine = import_extra("python_calamine", "excel", "Reading a workbook")
    reserve(_GROWTH * path.stat().st_size, f"reading {path}", advice="save the sheet as CSV")
    with foreign_errors("workbook"), warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # of merged cells, which are not used
        book = calamine.CalamineWorkbook.from_path(str(path))
        names = list(book.sheet_names)
        if sheet is not None and sheet not in names:
            raise InputError(f"there is no sheet {quoted(sheet)}; it has {listed(names, 10)}")
        sheets = [book.get_sheet_by_name(name) for name in (names if sheet is None else [sheet])]
        filled = [one for one in sheets if one.height and one.width]
        if not filled:
            raise InputError("the table is empty")
        largest = max(one.height * one.width for one in filled)
        chosen = next(one for one in filled if 10 * one.height * one.width >= largest)
        rows = chosen.to_python(skip_empty_area=False)
    others = [one.name for one in filled if one is not chosen]
    note = f"Read sheet {quoted(chosen.name)} of {path.name}, not {listed(others)}."
    return Grid.from_lines(list(map(_as_line, rows)), "\t"), [note] if others else []


def _as_line(row: Sequence[object]) -> str:
    """Write a row as it would be typed. Runs of numbers skip the work for each cell."""
    line = []
    for kind, cells in groupby(row, type):
        if kind is float:
            line.append(("\t".join(map(repr, cells)) + "\t").replace(".0\t", "\t"))
        else:
            line += [_as_cell(as_label(cell)) + "\t" for cell in cells]
    return "".join(line).removesuffix("\t") + "\n"


def _as_cell(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
