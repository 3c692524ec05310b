"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[-+]")
_FORMULA = re.compile(r"\s*[-=+@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")
# Where the list separator is a semicolon, a spreadsheet starts a new cell at each one.
_INNER_FORMULA = re.compile(r"(?<=[;\t\r\n])(?=[ \"]*[-=+@])")
_SUSPECT = re.compile(r'[\t\r\n]|[\0;][\s"]*+[-=+@\uff1d\uff0b\uff0d\uff20]')


def write_csv(file: Path, columns: Mapping[str, Iterable[Any]]) -> None:
    """Write `csv_text` after a byte-order mark, without which Excel garbles accented names."""
    file.write_text(csv_text(columns), "utf-8-sig", errors="replace", newline="")


def csv_text(columns: Mapping[str, Iterable[Any]]) -> str:
    """Return CSV text, with an apostrophe before any text that would run as a formula.

    Parameters
    ----------
    columns : mapping
        The cells under each heading. `None` becomes an empty cell.

    Returns
    -------
    str
        The table, with no byte-order mark. For Excel, save it with the encoding "utf-8-sig".

    Raises
    ------
    ValueError
        If the columns differ in length.

    Examples
    --------
    >>> csv_text({"sample": ["a", "=b"], "cluster": [1, 2]}).splitlines()
    ['sample,cluster', 'a,1', "'=b,2"]
    """
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(inert, columns))
    writer.writerows(zip(*map(inert_cells, columns.values()), strict=True))
    return text.getvalue()


def inert_cells(cells: Iterable[Any]) -> list[Any]:
    """Apply `inert`, unless one search of all the text shows that it has nothing to do."""
    cells = list(cells)
    text = "\0".join(["", *(cell for cell in cells if isinstance(cell, str))])
    return list(map(inert, cells)) if _SUSPECT.search(text) else cells


def inert(cell: Any) -> Any:
    """Return a cell that no spreadsheet takes for a formula. Numbers stay as they are."""
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    text = _INNER_FORMULA.sub("'", cell.replace("\r\n", "\n").replace("\r", "\n"))
    return f"'{text}" if _FORMULA.match(text) else text
