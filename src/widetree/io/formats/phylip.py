"""PHYLIP distance matrices: square, or either triangle."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.errors import InputError
from widetree._runtime.memory import reserve
from widetree.io.formats.data_file import DataFile
from widetree.io.tables.cells import is_numeral
from widetree.io.tables.table import Table
from widetree.matrices.quoting import quoted

_NAME_WIDTH = 10
_DISTANCE = re.compile(r"\d\.\d")

Record = tuple[int, str]


def _is_phylip(lines: Sequence[str]) -> bool:
    """Recognise a count on a line of its own, followed by names."""
    filled = (line for line in lines if not line.isspace())
    count, first, second = (next(filled, "") for _ in range(3))
    if not re.fullmatch(r"\s*[0-9]{1,9}\s*", count) or not first:
        return False
    named = not is_numeral(first.split()[0]) or len(f"{first} {second}".split()) > 2
    return named and not re.search("[,;]", second[-20:])


def read_phylip(file: DataFile) -> Table | None:
    """Read strict (ten-character) or relaxed names, and rows that wrap onto further lines."""
    if not _is_phylip(lines := file.lines):
        return None
    (_, first), *records = [(at, line) for at, line in enumerate(lines, 1) if not line.isspace()]
    count = int(first.strip())
    if not 0 < count <= len(records):
        raise InputError(
            f"the PHYLIP matrix declares {count:,} samples, but has {len(records):,} rows"
        )
    reserve(24 * count**2, f"a distance matrix of {count:,} samples")
    shapes: list[Callable[[int], range]] = [
        lambda row: range(count),
        lambda row: range(row),
        lambda row: range(row + 1),
        lambda row: range(row + 1, count),
        lambda row: range(row, count),
    ]
    faults = []
    for shape in shapes:
        names: list[str] = []
        try:
            values = _fill(records, count, shape, names)
        except InputError as error:
            faults.append((len(names), error))
        else:
            break
    else:
        raise max(faults, key=lambda fault: fault[0])[1]
    values = np.where(np.isnan(values), values.T, values)
    np.fill_diagonal(values, 0)
    wrong = ~(values >= 0) | ~np.isclose(values, values.T, rtol=1e-3, atol=1e-6)
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise InputError(
            f"the distance from {quoted(names[row])} to {quoted(names[column])} is "
            f"{values[row, column]} and back is {values[column, row]}; "
            "they must be equal and not negative"
        )
    values = values / 2 + values.T / 2
    return Table(values, "PHYLIP", names, names, samples="rows", distances=True)


def _fill(
    records: list[Record], count: int, shape: Callable[[int], range], names: list[str]
) -> Floats:
    """Read the rows on the assumption that row i holds the columns `shape(i)`."""
    rows = []
    at = 0
    for row in range(count):
        wanted = len(shape(row))
        if at == len(records):
            raise InputError(f"the PHYLIP matrix ends after {row:,} of {count:,} samples")
        number, line = records[at]
        name, cells = _name_and_cells(line, wanted)
        at += 1
        while len(cells) < wanted and at < len(records) and is_numeral(records[at][1].split()[0]):
            cells += records[at][1].split()
            at += 1
        place = f"line {number} (row {quoted(name)})"
        if len(cells) != wanted:
            raise InputError(f"{place} has {len(cells):,} distances, but needs {wanted:,}")
        names.append(name)
        try:
            rows.append(np.array(cells, np.float64))
        except ValueError as error:
            raise InputError(f"{place}: {error}") from error
        if row in shape(row) and rows[-1][shape(row).index(row)] != 0:
            raise InputError(f"{place} is not at distance 0 from itself")
    if at < len(records) and not records[at][1].strip().isdecimal():
        raise InputError(f"line {records[at][0]} is past the {count:,} samples declared")
    if at < len(records):
        raise InputError(f"a second matrix starts on line {records[at][0]}; give one at a time")
    values = np.full((count, count), np.nan)
    for row, distances in enumerate(rows):
        values[row, shape(row).start : shape(row).stop] = distances
    return values


def _name_and_cells(line: str, wanted: int) -> tuple[str, list[str]]:
    name, *cells = line.split()
    if len(cells) == wanted and all(map(is_numeral, cells[:1])):
        return name, cells
    # A name with spaces ends at a tab or after ten characters, where a distance may adjoin it.
    end = line.find("\t")
    if end <= 0 or _DISTANCE.search(line[:end]):
        end = _NAME_WIDTH
    words, rest = line[:end].split(), line[end:].split()
    spaced = len(words) > 1 and not any(map(_DISTANCE.search, cells[: len(words) - 1]))
    whole = all(map(is_numeral, rest[:1])) and (bool(rest) or not wanted)
    if whole and (spaced or (len(words) == 1 and len(rest) == wanted)):
        return line[:end].strip(), rest
    return name, cells
