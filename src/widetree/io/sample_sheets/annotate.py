"""Joining a sample sheet or a CLS file to a data set."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from widetree._runtime.errors import InputError
from widetree.data.columns import headings
from widetree.data.containers.conversion import as_dataset
from widetree.io.error_context import errors_naming
from widetree.io.formats.workbook import is_workbook, read_sheet
from widetree.io.sample_sheets.cls import is_cls, read_cls
from widetree.io.sample_sheets.joins import Join, chosen, joins_of, paired
from widetree.io.tables.cells import label_cells
from widetree.io.tables.grid import Grid, trimmed
from widetree.io.tables.lines import read_lines
from widetree.matrices.dataset import Dataset, Positions
from widetree.matrices.quoting import as_label, listed

_INDEX = "(index)"


@dataclass(frozen=True)
class Sheet:
    """Columns of text about samples. Those of an `ordered` sheet follow the samples' order.

    `first_row` is a file's header as typed, which may yet prove to be about a sample. `index`
    holds the unnamed index of a pandas object, and `key` the heading of a named one. `reading`
    says how a CLS file's labels were taken, with a place for the first sample's name.
    """

    columns: Mapping[str, Sequence[str]]
    ordered: bool = False
    first_row: Sequence[str] = ()
    index: Sequence[str] = ()
    key: str | None = None
    reading: str = ""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def headless(self) -> "Sheet":
        columns: dict[str, list[str]] = {}
        for first, texts in zip(self.first_row, self.columns.values(), strict=True):
            headings.add_label(columns, "name" if not columns else "", [first, *texts])
        return Sheet(columns)

    def share_matched(self, names: Sequence[str], count: int) -> float:
        """Return how well an axis fits, from 0 to 1."""
        if self.ordered or (self.is_bare and _counts_rows(self.index)):
            return float(len(self) == count)
        return _most_found(self.joins(names)) / max(1, min(len(self), count))

    @property
    def is_bare(self) -> bool:
        """Whether this is one column of labels beside an index, as a Series is."""
        return bool(self.index) and len(self.columns) == 1

    def joins(self, names: Sequence[str]) -> list[Join]:
        keys = {} if self.is_bare else dict(self.columns)
        # pandas' row numbers are names only if they are those of all the samples.
        if self.index and (not _counts_rows(self.index) or set(names) <= set(self.index)):
            keys = {_INDEX: self.index, **keys}
        return joins_of(names, keys)


def annotate(dataset: Any, annotations: Any) -> Dataset:
    """Return the data with more annotations.

    Parameters
    ----------
    dataset : Dataset, array or data frame
        Samples in rows.
    annotations : path, data frame, Series, mapping of columns, list or 1-D array
        A sample sheet is joined by the column that holds the samples' names, and a pandas object
        by its index as well. A CLS file, a list and an array follow the samples' order.

    Returns
    -------
    Dataset
        With the new annotations first. Its `notes` report names that did not match exactly.

    Raises
    ------
    InputError
        If no column holds the names, two columns hold them in different orders, a sample is
        listed twice with different values, or labels in order are too few or too many.

    Examples
    --------
    >>> data = Dataset([[1, 2], [3, 4]], sample_names=["a", "b"])
    >>> annotate(data, {"sample": ["b", "a"], "group": ["drug", "control"]}).annotations
    {'group': ('control', 'drug')}
    """
    data, sheet = as_dataset(dataset), load_sheet(annotations)
    names = data.sample_names
    if sheet.ordered:
        notes = [sheet.reading.replace("{}", listed(names[:1]), 1)] if sheet.reading else []
        return _in_order(data, sheet, notes)
    joins = sheet.joins(names)
    if sheet.first_row:
        headless = sheet.headless()
        if _most_found(more := headless.joins(names)) > _most_found(joins):
            sheet, joins = headless, more
    if _counts_rows(names) and not (joins := _joins_by_position(names, sheet, joins)):
        return _in_order(data, sheet, ["The samples have no names: annotated them in order."])
    if not joins and sheet.is_bare and _counts_rows(sheet.index):
        if set(names).intersection(sheet.index):
            raise InputError(
                f"the labels' index counts from 0, but the samples are {listed(names)}; give the "
                "labels the samples' index, or pass them as a list to take them in order"
            )
        return _in_order(data, sheet, ["The labels have no names: took them in order."])
    if not joins:
        first = sheet.index if sheet.is_bare else next(iter(sheet.columns.values()), ())
        raise InputError(
            f"no column of the annotations holds the sample names ({listed(names)}); "
            f"its first holds {listed(first) or 'nothing'}"
        )
    # Row numbers that pandas made up have no claim over a column that fits as well.
    made_up = _counts_rows(sheet.index) and sum(join.complete for join in joins) > 1
    whole_index = any(join.heading == _INDEX and join.complete for join in joins) and not made_up
    join = chosen(joins, sheet.columns, _INDEX if whole_index else sheet.key)
    joined = {
        heading: label_cells(list(map([*texts, ""].__getitem__, join.rows)))
        for heading, texts in sheet.columns.items()
        if heading != join.heading
    }
    return _with(data, joined, _notes_on(join, names))


def _most_found(joins: Sequence[Join]) -> int:
    return joins[0].found if joins else 0


def _counts_rows(names: Sequence[str]) -> bool:
    return bool(names) and all(name == str(row) for row, name in enumerate(names))


def _joins_by_position(names: Sequence[str], sheet: Sheet, joins: list[Join]) -> list[Join]:
    """Return the joins that are meant for samples which are only numbered from 0.

    Any column of small whole numbers holds some such names by chance.
    """
    named = [join for join in joins if headings.is_identifier(join.heading)]
    if len(sheet) != len(names):
        return [join for join in joins if join in named or join.heading == _INDEX]
    if not isinstance(names, Positions):
        indexed = [join for join in joins if join.heading == _INDEX]
        return [
            join
            for join in joins
            if join.complete or join in indexed or (join in named and join.rows[0] >= 0)
        ]
    named = [join for join in named if join.complete and join.heading != _INDEX]
    shuffled = set(sheet.index) == set(names) and not _counts_rows(sheet.index)
    if shuffled and not named:
        raise InputError(
            "the annotations' index is shuffled, and the data have none to align it with; pass "
            "the data as a data frame, or call .sort_index() or .reset_index(drop=True) on the "
            "annotations so that they follow the data's rows"
        )
    return named


def _in_order(data: Dataset, sheet: Sheet, notes: list[str]) -> Dataset:
    if len(sheet) != (count := len(data.sample_names)):
        raise InputError(f"there are {len(sheet):,} labels for {count:,} samples")
    return _with(data, sheet.columns, notes)


def _notes_on(join: Join, names: Sequence[str]) -> list[str]:
    used = {join.keys[row] for row in join.rows if row >= 0}
    absent = [name for name, row in zip(names, join.rows, strict=True) if row < 0]
    unused = [key for key in join.keys if key and key not in used]
    notes = []
    headed = join.heading == _INDEX or headings.is_identifier(join.heading)
    if not headed and all(map(str.isdecimal, used)):
        notes.append(f"Joined the annotations by the numbers in column {listed([join.heading])}.")
    if join.respelt:
        notes.append(
            "Matched the annotations apart from case, punctuation, folders and endings: "
            f"{paired(join.respelt)}."
        )
    if join.refused:
        notes.append(f"Did not match names that differ in case or symbols: {paired(join.refused)}.")
    if absent:
        notes.append(f"No annotations for {len(absent):,} of the samples: {listed(absent, 5)}.")
    if unused and not (join.heading == _INDEX and join.complete):
        notes.append(f"No data for {len(unused):,} of the annotated names: {listed(unused, 5)}.")
    return notes


def load_sheet(annotations: Any) -> Sheet:
    """Read annotations from a path, a pandas or Polars object, a mapping of columns or a list."""
    if isinstance(annotations, Sheet):
        return annotations
    if isinstance(annotations, str | os.PathLike):
        with errors_naming(annotations):
            return _from_file(Path(annotations))
    if hasattr(annotations, "iloc"):
        return _from_pandas(annotations)
    if hasattr(annotations, "get_columns"):
        return Sheet(_columns(annotations.to_dict(as_series=False).items()))
    if isinstance(annotations, Mapping):
        return Sheet(_columns(annotations.items()))
    labels = np.asarray(annotations, object)
    if labels.ndim != 1 or not all(np.ndim(label) == 0 for label in labels[:1]):
        raise InputError(
            "annotations must be a path, a data frame, a mapping of columns, or one label a "
            f"sample; got {type(annotations).__name__}"
        )
    return Sheet(_columns([(getattr(annotations, "name", None) or "", labels)]), ordered=True)


def _from_pandas(table: Any) -> Sheet:
    if not hasattr(table, "columns"):
        table = table.to_frame("label" if table.name is None else table.name)
    index, key = _as_texts(table.index), None
    if any(name is not None for name in table.index.names):
        table = table.reset_index(allow_duplicates=True)
        index, key = [], str(table.columns[0])
    cells = (
        (heading, column.astype(object).where(column.notna(), None))
        for heading, column in table.items()
    )
    return Sheet(_columns(cells), index=index, key=key)


def _columns(items: Iterable[tuple[Any, Any]]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for heading, cells in items:
        if not isinstance(cells, Iterable):
            raise InputError(f"annotation {heading!r} must hold one label a sample; got {cells!r}")
        headings.add_label(columns, str(heading), _as_texts(cells))
    if len(set(map(len, columns.values()))) > 1:
        raise InputError("the columns of the annotations differ in length")
    return columns


def _as_texts(cells: Iterable[Any]) -> list[str]:
    return [as_label(cell).strip() for cell in cells]


def _with(data: Dataset, columns: Mapping[str, Sequence[str]], notes: list[str]) -> Dataset:
    """Put the user's own annotations first, since figures and the diagnosis start there."""
    merged = {heading: list(texts) for heading, texts in columns.items()}
    for heading, texts in data.annotations.items():
        if merged.get(heading) != list(texts):
            headings.add_label(merged, heading, list(texts))
    return replace(data, annotations=merged, notes=[*data.notes, *notes])


def _from_file(path: Path) -> Sheet:
    if is_workbook(path):
        grid = read_sheet(path)[0]
    else:
        lines = read_lines(path)
        if is_cls(lines, path.suffix.lower()):
            labels, reading = read_cls(lines)
            return Sheet(labels, ordered=True, reading=reading)
        grid = Grid.from_lines(lines)
    rows = [grid.cells(row) for row in range(len(grid))]
    widths = [len(trimmed(cells)) for cells in rows]
    width = max(widths[len(rows) // 2 :])
    comments = next((at for at, cells in enumerate(rows) if not cells[0].startswith("#")), 0)
    top = 0 if comments == 1 and widths[0] >= width else comments
    while widths[top] < max(width - 1, min(2, width)) and not _is_short(rows, widths, top, width):
        top += 1
    header = [""] * _is_short(rows, widths, top, width) + trimmed(rows[top])
    width = max(widths[top:])
    header += [""] * (width - len(header))
    body = [cells + [""] * len(header) for cells in rows[top + 1 :]]
    columns: dict[str, list[str]] = {}
    first_row = []
    for at, heading in enumerate(header):
        if any(texts := [cells[at].strip() for cells in body]):
            headings.add_label(columns, heading.removeprefix("#"), texts)
            first_row.append(heading.strip())
    return Sheet(columns, first_row=first_row)


def _is_short(rows: list[list[str]], widths: list[int], top: int, width: int) -> bool:
    """Recognise R's header, with no cell above the names, as opposed to a title."""
    if widths[top] != width - 1 or len(rows[top]) >= width or top + 1 == len(rows):
        return False
    return not headings.is_identifier(rows[top + 1][0]) and " " not in rows[top][0].strip()
