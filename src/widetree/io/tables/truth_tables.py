"""Tables of TRUE and FALSE, which are read as 1 and 0."""

from dataclasses import replace

from widetree.io.tables.cells import is_numeral
from widetree.io.tables.grid import Grid

_DIGITS = dict.fromkeys(("true", "wahr", "vrai", "verdadero", "vero"), "1") | dict.fromkeys(
    ("false", "falsch", "faux", "falso"), "0"
)


def is_truth_table(grid: Grid) -> bool:
    """Say whether truth values outnumber numbers. A few among measurements are labels."""
    cells = grid.cells(len(grid) // 2)[:50] + grid.cells(len(grid) - 1)[:50]
    if not any(map(_digit, cells)):
        return False
    cells = [cell for row in grid.sample(0, len(grid))[1:] for cell in row[1:200] or row]
    return sum(map(bool, map(_digit, cells))) > sum(map(is_numeral, cells))


def with_digits(grid: Grid) -> tuple[Grid, int]:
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
