"""The rows at either end of a table that are not data: labels, totals and remarks."""

from collections.abc import Sequence
from dataclasses import replace

from widetree.data.columns import headings
from widetree.io.tables.cells import (
    is_comment,
    is_fractional,
    is_label,
    is_missing,
    is_numeral,
    is_word,
)
from widetree.io.tables.grid import Grid
from widetree.io.tables.layout import Layout


def without_non_data_rows(grid: Grid, layout: Layout, judged: Sequence[int]) -> Layout:
    """Set aside the labels, totals and remarks at either end of the data.

    `judged` lists some of the columns that hold numbers.
    """
    start, stop, margin = layout.start, layout.stop, layout.names or 0
    label_rows, aside = [], []
    while layout.header and start < stop and _is_label_row(grid.cells(start), margin, judged):
        label_rows.append(start)
        start += 1
    while start < stop and headings.is_summary(grid.cells(start)[0]):
        aside.append(start)
        start += 1
    while stop > start + 1:
        if _is_footer(grid, stop - 1, layout.width, margin):
            aside.append(stop - 1)
        elif layout.header and _is_label_row(grid.cells(stop - 1), margin, judged):
            label_rows.append(stop - 1)
        else:
            break
        stop -= 1
    notes = [*layout.notes]
    if aside:
        notes.append(f"Skipped {grid.quote(sorted(aside))} as totals or remarks.")
    return replace(layout, start=start, stop=stop, label_rows=sorted(label_rows), notes=notes)


def _is_label_row(cells: list[str], margin: int, judged: Sequence[int]) -> bool:
    labels = [cells[at].strip() for at in judged if at < len(cells) and not is_missing(cells[at])]
    if not labels or margin >= len(cells):
        return False
    if headings.is_covariate(cells[margin]):
        return True
    if headings.describes_samples(cells[margin]) and len(set(labels)) <= max(3, len(labels) / 2):
        coded = all(len(label) < 4 or is_word(label) for label in labels)
        return coded and not is_fractional(labels)
    return len(labels) > 1 and 2 * sum(map(is_label, labels)) > len(labels)


def _is_footer(grid: Grid, row: int, width: int, margin: int) -> bool:
    cells = grid.cells(row)
    filled = [cell for cell in cells if cell.strip()]
    if any(headings.is_summary(cells[at].strip()) for at in {0, margin} if at < len(cells)):
        return True
    if (is_comment(cells[0]) or cells[0].startswith("```")) and len(filled) < width:
        return True
    if len(filled) > 2 or not filled or any(map(is_numeral, filled)):
        return False
    remark = " " in filled[0].strip() and (len(cells) < width or filled[0].count(" ") > 2)
    return remark or (grid.follows_blank(row) and not any(map(is_missing, filled)))
