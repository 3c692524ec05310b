"""Files that are read as data frames are: Parquet, JSON Lines, and text with vectors in cells."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from widetree._runtime.errors import InputError
from widetree._runtime.memory import reserve, reserve_addresses
from widetree.data.columns import headings
from widetree.data.columns.selection import Selection
from widetree.data.containers.frame_layout import split_frame
from widetree.data.containers.frame_libraries import Frame, from_arrow
from widetree.io.error_context import library_errors
from widetree.io.formats.data_file import DataFile
from widetree.io.tables.cells import Notation
from widetree.io.tables.grid import Grid
from widetree.io.tables.table import Table
from widetree.matrices.dataset import Positions
from widetree.matrices.vectors import is_vector

_STARTS_AS_JSON = re.compile(r'\s*(?:\{\s*"|\[\s*(?:[\[{]|-?\d[\d.eE+-]*\s*,))')
# A whole number of 20 digits is past what a table stores as a number.
_VECTOR_MARK = re.compile(r"\[\s*-?\d|[01]{20}")


def read_parquet(path: Path, selection: Selection) -> Table:
    reserve_addresses(1.75e9, "reading Parquet")
    from pyarrow import parquet

    with library_errors("Parquet"), parquet.ParquetFile(path) as file:
        about = file.metadata
        groups = map(about.row_group, range(about.num_row_groups))
        count = sum(
            part.column(at).num_values for part in groups for at in range(about.num_columns)
        )
        reserve(24 * count, f"a table of {count:,} values")
        frame = from_arrow(file.read(use_threads=False))
    if not about.num_rows:
        raise InputError("the table is empty")
    return _as_table(frame, "Parquet", selection)


def read_json(file: DataFile) -> Table | None:
    """Read an object or a list of numbers from each line, or one JSON list of them."""
    lines, named = file.lines, file.suffix in (".jsonl", ".ndjson", ".json")
    if not named and not _STARTS_AS_JSON.match("".join(line[:100] for line in lines[:3])):
        return None
    reserve(2 * sum(map(len, lines)), "reading JSON")
    records = [dict(_fields(record)) for record in _records(lines)]
    names = list(dict.fromkeys(name for record in records for name in record))
    reserve(16 * len(records) * len(names), f"a table of {len(records):,} x {len(names):,} values")
    columns = [[record.get(name) for record in records] for name in names]
    kinds = [set(map(type, cells)) - {type(None)} for cells in columns]
    numeric = [at for at, kind in enumerate(kinds) if kind and kind <= {int, float, bool}]
    frame = _frame(names, columns, {at: columns[at] for at in numeric})
    return _as_table(frame, "JSON Lines", file.selection, samples="rows")


def _records(lines: Sequence[str]) -> Iterator[Any]:
    filled = [(number, line) for number, line in enumerate(lines, 1) if not line.isspace()]
    opening = filled[0][1].strip()
    if opening.startswith("[") and (len(filled) == 1 or opening.count("[") > opening.count("]")):
        reserve(4 * sum(map(len, lines)), "reading JSON", advice="save it as JSON Lines")
        yield from _parsed("".join(lines), 1)
    else:
        yield from (_parsed(line.rstrip(), number) for number, line in filled)


def _parsed(text: str, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"line {line + error.lineno - 1}, character {error.colno} is not JSON ({error.msg}); "
            "give one whole record a line"
        ) from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"line {line} cannot be read as JSON ({error})") from error


def _fields(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Yield a record's fields, with those of inner objects named as "outer.inner"."""
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        value = value[0]  # services answer with a batch of one
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(inner, f"{name}.{key}" if name else key)
    elif isinstance(value, list) and value and set(map(type, value)) <= {int, float, type(None)}:
        yield name, np.array(value, np.float64 if None in value else None)
    else:
        yield name, value


def separator_beside_lists(lines: Sequence[str]) -> str:
    """Return the header's separator if lists follow: their own spaces and commas outnumber it."""
    if len(lines) < 2 or "[" in lines[0] or not re.search(r'(?:^|[,;\t])"?\[\s*-?\d', lines[1]):
        return ""
    return next((mark for mark in "\t;," if mark in lines[0]), "")


def _holds_vectors(grid: Grid) -> bool:
    """Say whether a table has a list of numbers, or a long bit string, in a cell."""
    rows = {min(1, len(grid) - 1), len(grid) // 2, len(grid) - 1}
    marked = (grid.cells(row) for row in rows if _VECTOR_MARK.search(grid.rows[row]))
    return sum(any(map(_is_written_vector, cells)) for cells in marked) > len(rows) // 2


def read_vector_cells(file: DataFile, grid: Grid) -> Table | None:
    """Read a frame of embeddings or fingerprints that was saved as text or in a sheet.

    Its format is left blank, since it is that of the cells: CSV, for example.
    """
    if not _holds_vectors(grid):
        return None
    reserve(2 * sum(map(len, grid.rows)), "reading the table's vectors")
    rows = [[cell.strip() for cell in grid.cells(row)] for row in range(len(grid))]
    width = len(rows[0])
    for line, cells in zip(grid.lines, rows, strict=True):
        if len(cells) != width:
            raise InputError(f"line {line} has {len(cells):,} cells, but the first has {width:,}")
    unheaded = any(map(_is_written_vector, rows[0]))
    names = [f"column {at + 1}" for at in range(width)] if unheaded else rows.pop(0)
    columns = list(zip(*rows, strict=True))
    if not names[0] and list(columns[0]) == list(map(str, range(len(rows)))):  # pandas' numbers
        names, columns = names[1:], columns[1:]
    numbers = {
        at: list(map(Notation().number, cells))
        for at, cells in enumerate(columns)
        if not any(map(_is_written_vector, cells))
    }
    frame = _frame(names, columns, {at: one for at, one in numbers.items() if None not in one})
    return _as_table(frame, "", file.selection)


def _is_written_vector(cell: str) -> bool:
    return _VECTOR_MARK.match(cell.strip()) is not None and is_vector(cell.strip())


def _frame(names: list[str], columns: Sequence[Any], numbers: dict[int, Any]) -> Frame:
    """View lists of cells, of which those in `numbers` have been read as numbers."""

    def matrix(chosen: list[int]) -> Any:
        return np.array([numbers[at] for at in chosen], np.float64).T

    return Frame(names, numbers.keys(), columns.__getitem__, matrix)


def _as_table(frame: Frame, format: str, selection: Selection, samples: str | None = None) -> Table:
    data, left = split_frame(frame, selection)
    names, features = (
        () if isinstance(given, Positions) else given
        for given in (data.sample_names, data.feature_names)
    )
    labels = dict(data.annotations)
    if left is None:
        parts = data.values, format, names, features, labels
        return Table(*parts, samples="rows", notes=data.notes, pending=Selection())
    # Rows may be genes, whose names repeat.
    if not names and (ids := next(filter(headings.is_identifier, labels), None)) is not None:
        names = labels.pop(ids)
    table = Table(data.values, format, names, features, labels, samples=samples, plain=True)
    return replace(table, pending=left).or_distances()
