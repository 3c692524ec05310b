"""Choosing the reader for a grid of cells, from a text file or a workbook."""

from widetree.data.columns.measurements import Patterns
from widetree.io.formats.expression import read_by_header
from widetree.io.formats.proteomics import read_proteomics
from widetree.io.tables.grid import Grid
from widetree.io.tables.layout import find_layout
from widetree.io.tables.parsing import parse_table
from widetree.io.tables.table import Table
from widetree.io.tables.truth_tables import is_truth_table, with_digits


def read_grid(grid: Grid, suffix: str, format: str, keep: Patterns = None) -> Table:
    """Read a grid in the format that its headings give away, or else as a plain table.

    `keep` matters only where the format has several sets of columns to choose from.
    """
    if known := read_by_header(grid, suffix) or read_proteomics(grid, keep):
        return known
    grid, first_data = with_digits(grid) if is_truth_table(grid) else (grid, 0)
    return parse_table(grid, find_layout(grid, first_data), format).or_distances()
