"""Excel and OpenDocument workbooks."""

import csv
import warnings
from pathlib import Path
from types import SimpleNamespace

from widetree._runtime.errors import InputError, import_extra
from widetree._runtime.memory import reserve
from widetree.io.cells import as_label, listed, quoted
from widetree.io.faults import foreign_errors
from widetree.io.grid import Grid

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# A compressed cell of about 8 bytes becomes a Python object and a piece of text.
_GROWTH = 15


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
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter="\t", lineterminator="\n")
    for row in rows:
        writer.writerow([c if type(c) is float and c % 1 else as_label(c) for c in row])
    others = [one.name for one in filled if one is not chosen]
    note = f"Read sheet {quoted(chosen.name)} of {path.name}, not {listed(others)}."
    return Grid.from_lines(lines, "\t"), [note] if others else []
