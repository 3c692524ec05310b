"""Joining a sample sheet or a CLS file to a data set."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path
from typing import Any, TypeAlias
from unicodedata import normalize

from widetree._runtime.errors import InputError
from widetree.data import headings
from widetree.data.dataset import Dataset, Positions
from widetree.data.frames import as_dataset
from widetree.io.cells import as_label, label_cells, listed
from widetree.io.classes import is_cls, read_cls
from widetree.io.faults import errors_naming
from widetree.io.grid import Grid, trimmed
from widetree.io.text import read_lines
from widetree.io.workbook import is_workbook, read_sheet

_ENDINGS = re.compile(r"(?i)(\.(bam|sam|cram|cel|fastq|fq|txt|gz))+$")

# Puts names in the form in which they are compared.
Spelling: TypeAlias = Callable[[Sequence[str]], Sequence[str]]


@dataclass(frozen=True)
class Sheet:
    """Columns of text about samples. Those of an `ordered` sheet follow the samples' order.

    `first_row` is a file's header as typed, which may yet prove to be about a sample.
    """

    columns: Mapping[str, Sequence[str]]
    ordered: bool = False
    first_row: Sequence[str] = ()

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def headless(self) -> "Sheet":
        columns: dict[str, list[str]] = {}
        for first, texts in zip(self.first_row, self.columns.values(), strict=True):
            headings.add_label(columns, "name" if not columns else "", [first, *texts])
        return Sheet(columns)

    def share_matched(self, names: Sequence[str], count: int) -> float:
        """Return how well an axis fits, from 0 to 1."""
        if self.ordered:
            return float(len(self) == count)
        return self.best_key(names)[2] / max(1, min(len(self), count))

    def best_key(self, names: Sequence[str]) -> tuple[str, Spelling, int]:
        """Return the column and spelling under which most names are found, and how many."""
        best: tuple[str, Spelling, int] = "", tuple, 0
        spellings: tuple[Spelling, ...] = tuple, _loosely
        for spelling in spellings:
            wanted = set(spelling(names))
            wanted.discard("")
            if spelling is _loosely and len(wanted) < len(set(names)):
                break
            for heading, texts in self.columns.items():
                if (found := len(wanted.intersection(spelling(texts)))) > best[2]:
                    best = heading, spelling, found
                if best[2] == min(len(wanted), len(self)):
                    return best
        return best


def annotate(dataset: Any, annotations: Any) -> Dataset:
    """Return the data with more annotations: a sample sheet, CLS file, data frame or mapping.

    A sheet is joined by whichever of its columns holds the sample names. Mismatches are reported
    in `notes`.
    """
    data, sheet = as_dataset(dataset), load_sheet(annotations)
    names = data.sample_names
    key, spelling, found = sheet.best_key(names)
    if sheet.first_row and (headless := sheet.headless()).best_key(names)[2] > found:
        sheet = headless
        key, spelling, found = sheet.best_key(names)
    keyed = found == len(names) and headings.is_identifier(key)
    if isinstance(names, Positions) and len(names) == len(sheet) and not keyed:
        return _with(data, sheet.columns, ["The samples have no names: annotated them in order."])
    if sheet.ordered:
        if len(sheet) != len(names):
            raise InputError(f"there are {len(sheet):,} labels for {len(names):,} samples")
        return _with(data, sheet.columns, [])
    if not found:
        first = next(iter(sheet.columns.values()), ())
        raise InputError(
            f"no column of the annotations holds the sample names ({listed(names)}); "
            f"its first holds {listed(first) or 'nothing'}"
        )
    others = {heading: texts for heading, texts in sheet.columns.items() if heading != key}
    keys, wanted = spelling(sheet.columns[key]), spelling(names)
    rows = dict(zip(keys, range(len(keys)), strict=True))
    places = list(map(rows.get, wanted, repeat(-1)))
    absent, unused = [], []
    if not found == len(names) == len(keys):
        used = set(wanted)
        for row, (name, spelt) in enumerate(zip(sheet.columns[key], keys, strict=True)):
            if spelt not in used:
                unused += [name] * bool(name)
            elif any(texts[row] != texts[rows[spelt]] for texts in others.values()):
                raise InputError(f"the annotations list {name!r} twice, with different values")
        absent = [name for name, place in zip(names, places, strict=True) if place < 0]
    notes = []
    if spelling is _loosely:
        notes.append("Matched the annotations apart from case, punctuation, folders and endings.")
    if absent:
        notes.append(f"No annotations for {len(absent):,} of the samples: {listed(absent, 5)}.")
    if unused:
        notes.append(f"No data for {len(unused):,} of the annotated names: {listed(unused, 5)}.")
    joined = {
        heading: label_cells(list(map([*texts, ""].__getitem__, places)))
        for heading, texts in others.items()
    }
    return _with(data, joined, notes)


def load_sheet(annotations: Any) -> Sheet:
    """Read annotations from a path, a pandas or Polars frame, or a mapping of columns."""
    if isinstance(annotations, Sheet):
        return annotations
    if isinstance(annotations, str | os.PathLike):
        with errors_naming(annotations):
            return _from_file(Path(annotations))
    columns: dict[str, list[str]] = {}
    if hasattr(annotations, "iloc"):
        frame = annotations if hasattr(annotations, "columns") else annotations.to_frame("label")
        if not hasattr(frame.index, "step"):  # a RangeIndex only counts the rows
            frame = frame.reset_index(allow_duplicates=True)
        items = [
            (heading, column.to_numpy(object, na_value=None).tolist())
            for heading, column in frame.items()
        ]
    elif hasattr(annotations, "get_columns"):
        items = list(annotations.to_dict(as_series=False).items())
    elif isinstance(annotations, Mapping):
        items = list(annotations.items())
    else:
        raise InputError(
            "annotations must be a path, a data frame or a mapping of columns; "
            f"got {type(annotations).__name__}"
        )
    for heading, cells in items:
        headings.add_label(columns, str(heading), _as_texts(cells))
    if len(set(map(len, columns.values()))) > 1:
        raise InputError("the columns of the annotations differ in length")
    return Sheet(columns)


def _as_texts(cells: Iterable[Any]) -> list[str]:
    cells = list(cells)
    try:
        return list(map(str.strip, cells))
    except TypeError:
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
            return Sheet(read_cls(lines), ordered=True)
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


def _loosely(names: Sequence[str]) -> list[str]:
    """Undo what tools do to names: folders, file endings, and R's dots and leading X."""
    stems = (_ENDINGS.sub("", re.split(r"[/\\]", name)[-1]) for name in names)
    stems = (normalize("NFKC", re.sub(r"^X(?=\d)", "", stem)) for stem in stems)
    return [re.sub(r"[\W_]", ".", stem.lower()) for stem in stems]
