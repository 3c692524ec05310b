"""From a grid and its layout to a table."""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from widetree._runtime.errors import InputError
from widetree.data.columns import headings
from widetree.io.tables.body import Body
from widetree.io.tables.cells import Notation, is_numeral, is_text, label_cells, notation_of
from widetree.io.tables.grid import Grid
from widetree.io.tables.layout import Layout
from widetree.io.tables.stacked_headers import names_from, row_levels
from widetree.io.tables.table import Table
from widetree.matrices.quoting import quoted


def parse_table(grid: Grid, layout: Layout, format: str, samples: str | None = None) -> Table:
    """Read the numbers, names and labels that a layout points to."""
    if layout.start >= layout.stop:
        raise InputError("the table is empty: it has no rows of data")
    sample = grid.sample(layout.start, layout.stop)
    sample = [cells + [""] * (layout.width - len(cells)) for cells in sample]
    numeric = list(layout.data) or [
        column
        for column in range(layout.lead, layout.width)
        if layout.strict
        or is_numeral(sample[0][column])
        or not is_text(cells[column] for cells in sample)
    ]
    if not numeric:
        raise InputError("the table has no column of numbers")
    seen = [cells[at] for cells in sample for at in numeric[:100]]
    notation = _notation(grid, layout, seen, set(numeric))
    body = Body(grid, layout.start, layout.stop, layout.width, numeric, notation, layout.ragged)
    values, texts, unreadable = body.parse()

    # The sampled rows can mislead either way, so whole columns have the last word.
    for column, row in sorted(unreadable.items(), key=lambda fault: fault[1]):
        if layout.strict or not np.isnan(values[:, numeric.index(column)]).all():
            raise _mistyped(body, layout, row, column)
        texts[column] = [body.cells(at)[column] for at in range(len(values))]
    for column, cells in texts.items():
        if column >= layout.lead and not is_text(cells):
            row = next(at for at, cell in enumerate(cells) if notation.number(cell) is None)
            raise _mistyped(body, layout, row, column)
    kept = [
        at
        for at, column in enumerate(numeric)
        if column not in unreadable
        and (layout.heading(column) or not layout.header or not np.isnan(values[:, at]).all())
    ]
    if not kept:
        raise InputError("the table has no column of numbers")
    if len(kept) < len(numeric):
        values, numeric = values.take(kept, axis=1), [numeric[at] for at in kept]

    columns = {column: list(map(str.strip, texts[column])) for column in sorted(texts)}
    names, name_column = _row_names(layout, columns)
    row_labels: dict[str, list[str]] = {}
    for column, cells in columns.items():
        if column != name_column and any(cells):
            headings.add_label(row_labels, layout.heading(column), label_cells(cells))
    column_labels: dict[str, list[str]] = {}
    labels = list(layout.labels)
    for row in layout.label_rows:
        padded = grid.cells(row) + [""] * layout.width
        labels.append((next(filter(str.strip, padded[: layout.lead]), ""), padded))
    for heading, level in labels:
        headings.add_label(column_labels, heading, label_cells([level[at] for at in numeric]))
    return Table(
        values,
        format,
        row_names=names,
        column_names=[layout.heading(column) for column in numeric] if layout.header else (),
        row_labels=row_labels,
        column_labels=column_labels,
        samples=samples,
        plain=not layout.strict,
        notes=layout.notes,
    )


def _notation(grid: Grid, layout: Layout, cells: list[str], numeric: set[int]) -> Notation:
    if grid.separator != "," and not any(mark in "".join(cells) for mark in ",."):
        # Whole numbers so far, but a decimal comma may come in any row.
        rows = (row for row in range(layout.start, layout.stop) if "," in grid.rows[row])
        for _, row in zip(range(50), rows, strict=False):
            cells = cells + [cell for at, cell in enumerate(grid.cells(row)) if at in numeric]
    return notation_of(cells, grid.separator)


def _row_names(layout: Layout, columns: dict[int, list[str]]) -> tuple[Sequence[str], int | None]:
    """Return the rows' names and their column, unless they are joined from several."""
    column = _name_column(layout, columns)
    if column is None:
        return (), None
    names, heading = columns[column], layout.heading(column)
    grouped = 3 * len(set(names) - {""}) <= 2 * len(names)
    if layout.strict or not grouped or (heading and headings.is_identifier(heading)):
        return names, column
    leading = list(takewhile(columns.__contains__, range(column, layout.width)))
    if not (levels := row_levels([columns[at] for at in leading])):
        return names, column
    columns.update(zip(leading, map(list, levels), strict=False))
    names, used = names_from(levels)
    return names, None if used is None else leading[used]


def _name_column(layout: Layout, columns: dict[int, list[str]]) -> int | None:
    """Prefer a column of real names to none, or to the row numbers that R and pandas write."""
    if layout.strict:
        return layout.names
    if layout.names is None:
        unique = (at for at, cells in columns.items() if len(set(cells)) == len(cells) > 1)
        return next(unique, None)
    given, beside = columns[layout.names], layout.names + 1
    counted = not layout.heading(layout.names) and all(map(str.isdecimal, given))
    if counted and beside in columns and given[0] in "01":
        distinct = len(set(columns[beside])) == len(given)
        if distinct or headings.is_identifier(layout.heading(beside)):
            del columns[layout.names]
            return beside
    return layout.names


def _mistyped(body: Body, layout: Layout, row: int, column: int) -> InputError:
    cells = body.cells(row)
    text = cells[column].strip()
    name = "" if layout.names is None else f" (row {quoted(cells[layout.names].strip())})"
    heading = f" ({quoted(layout.heading(column))})" if layout.heading(column) else ""
    advice = "correct it, or write NA for a missing value"
    if is_numeral(text) and body.notation.other_mark in text:
        advice = "write all numbers with one decimal mark and no thousands separator"
    return InputError(
        f"line {body.grid.lines[body.start + row]}{name}, column {column + 1}{heading}: "
        f"{quoted(text)} is not a number; {advice}"
    )
