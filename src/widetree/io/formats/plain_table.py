"""Tables of numbers, or of TRUE and FALSE, that follow no particular format."""

from dataclasses import replace

from widetree.io.tables.cells import is_numeral
from widetree.io.tables.grid import Grid
from widetree.io.tables.layout_detection import find_layout
from widetree.io.tables.parsing import parse_table
from widetree.io.tables.table import Table

_DIGITS = dict.fromkeys(("true", "wahr", "vrai", "verdadero", "vero"), "1") | dict.fromkeys(
    ("false", "falsch", "faux", "falso"), "0"
)


def read_plain_table(grid: Grid, format: str) -> Table:
    grid, first_data = _with_digits(grid) if _is_truth_table(grid) else (grid, 0)
    return parse_table(grid, find_layout(grid, first_data), format).or_distances()


def _is_truth_table(grid: Grid) -> bool:
    """Say whether truth values outnumber numbers. A few among measurements are labels."""
    cells = grid.cells(len(grid) // 2)[:50] + grid.cells(len(grid) - 1)[:50]
    if not any(map(_digit, cells)):
        return False
    cells = [cell for row in grid.sample(0, len(grid))[1:] for cell in row[1:200] or row]
    return sum(map(bool, map(_digit, cells))) > sum(map(is_numeral, cells))


def _with_digits(grid: Grid) -> tuple[Grid, int]:
    """Return the grid with 1 and 0 for its truth values, and the first row that had any."""
    rows = []
    for row in grid.rows:
        cells = row.rstrip("\n").split(grid.separator)
        digits = {cell: _digit(cell) or cell for cell in set(cells)}
        rows.append(grid.separator.join(map(digits.__getitem__, cells)) + "\n" * row.endswith("\n"))
    first = next(at for at, row in enumerate(rows) if row != grid.rows[at])
    return replace(grid, rows=rows), first


def _digit(cell: str) -> str:
    return _DIGITS.get(cell.strip(' "').lower(), "")
