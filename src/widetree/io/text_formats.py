"""Choosing the reader for a grid of cells, from a text file or a workbook."""

from widetree.io import expression
from widetree.io.delimited import parse_table
from widetree.io.grid import Grid
from widetree.io.layout import find_layout
from widetree.io.table import Table


def read_grid(grid: Grid, suffix: str, format: str, keep: object = None) -> Table:
    """Read a grid in the format that its headings give away, or else as a plain table."""
    known = expression.read_by_header(grid, suffix)
    return known or parse_table(grid, find_layout(grid), format).or_distances()
