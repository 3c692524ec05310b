"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from widetree._runtime.errors import InputError, import_extra
from widetree._runtime.memory import reserve
from widetree.io.error_context import library_errors
from widetree.io.formats.sheet_extent import check_extent
from widetree.io.tables.grid import Grid
from widetree.matrices.quoting import as_label, listed, quoted

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# A compressed cell of about 8 bytes becomes a Python object and a piece of text.
_GROWTH = 15
_NEEDS_QUOTES = re.compile('["\t\n\r]')

Place = tuple[int, int]


def is_workbook(path: Path) -> bool:
    """Many programs name tab-separated text .xls, so the content counts too."""
    if path.suffix.lower() not in SUFFIXES:
        return False
    with path.open("rb") as file:
        return file.read(4) in _SIGNATURES


def read_sheet(path: Path, sheet: str | None = None) -> tuple[Grid, list[str]]:
    """Return a sheet and notes. The default is the first visible one that is not just a cover."""
    calamine = import_extra("python_calamine", "excel", "Reading a workbook")
    reserve(_GROWTH * path.stat().st_size, f"reading {path}", advice="save the sheet as CSV")
    with library_errors("workbook"), calamine.CalamineWorkbook.from_path(str(path)) as book:
        names = list(book.sheet_names)
        if sheet is not None and sheet not in names:
            raise InputError(f"there is no sheet {quoted(sheet)}; it has {listed(names, 10)}")
        visible = calamine.SheetVisibleEnum.Visible
        hidden = [one.name for one in book.sheets_metadata if one.visible != visible]
        wanted = [name for name in names if name not in hidden] if sheet is None else [sheet]
        sheets = [_load(book, path, name) for name in wanted]
        filled = [one for one in sheets if one.height and one.width]
        if not filled:
            advice = f"; --sheet (in Python, sheet=) can name the hidden {listed(hidden)}"
            raise InputError("the table is empty" + advice * bool(hidden))
        largest = max(one.height * one.width for one in filled)
        chosen = next(one for one in filled if 10 * one.height * one.width >= largest)
        rows = chosen.to_python(skip_empty_area=False)
        if _has_merged_cells(path):
            _repeat_merged(rows, chosen.merged_cell_ranges)
    others = [one.name for one in filled if one is not chosen] + hidden * (sheet is None)
    note = f"Read sheet {quoted(chosen.name)} of {path.name}, not {listed(others)}."
    return Grid.from_lines(list(map(_as_line, rows)), "\t"), [note] if others else []


def _has_merged_cells(path: Path) -> bool:
    return path.suffix.lower() != ".ods"  # calamine does not find them there


def _load(book: Any, path: Path, name: str) -> Any:
    if zipfile.is_zipfile(path):
        check_extent(path, name)
    return book.get_sheet_by_name(name, load_merged_cells=_has_merged_cells(path))


def _repeat_merged(rows: list[list[object]], ranges: Iterable[tuple[Place, Place]]) -> None:
    """Give each row the cell that is merged down over it. Those merged across may be titles."""
    for (top, left), (bottom, right) in ranges:
        if left == right and rows and left < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]


def _as_line(row: Sequence[object]) -> str:
    """Write a row as it would be typed. Runs of numbers skip the work for each cell."""
    if row.count("") == len(row):
        return "\n"
    line = []
    for kind, cells in groupby(row, type):
        if kind is float:
            line.append(("\t".join(map(repr, cells)) + "\t").replace(".0\t", "\t"))
        else:
            line += [_as_cell(as_label(cell)) + "\t" for cell in cells]
    return "".join(line).removesuffix("\t") + "\n"


def _as_cell(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
