"""Opening a data file of any known format."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from widetree._runtime.errors import InputError, one_of
from widetree.data.columns import Patterns
from widetree.data.dataset import Dataset
from widetree.data.labels import listed
from widetree.io import binary, expression, fingerprints, phylip, single_cell, workbook
from widetree.io.annotations import Sheet, annotate, load_sheet
from widetree.io.faults import errors_naming
from widetree.io.grid import Grid
from widetree.io.table import AXES, Table
from widetree.io.text import read_lines
from widetree.io.text_formats import read_grid

_COMPRESSED = (".gz", ".bz2", ".xz", ".zip")
_NOT_DATA = {
    ".cls": "a CLS file holds labels; give it as the annotations of a data file",
    ".gtr": "a GTR file holds a tree; give the CDT file beside it",
    ".atr": "an ATR file holds a tree; give the CDT file beside it",
}


def read(
    path: str | os.PathLike[str],
    samples: str | None = None,
    annotations: Any = None,
    *,
    sheet: str | None = None,
    layer: str | None = None,
    representation: str | None = None,
    keep: Patterns = None,
    drop: Patterns = None,
    ask: Callable[[str], str] | None = None,
) -> Dataset:
    """Read a data file, or a 10x folder, with samples in the rows of the result.

    `samples` says whether the file's "rows" or "columns" are the samples; it is needed where
    neither the format nor `annotations` tells. Failing that, `ask` is given a description of both
    axes and returns one of those words. `sheet` names a sheet of a workbook.
    """
    if samples is not None:
        one_of("samples", samples, AXES)
    labels = None if annotations is None else load_sheet(annotations)
    with errors_naming(path):
        table = _read_table(Path(path), sheet, layer, representation, keep)
        axis = "rows" if table.distances else samples or _evident_axis(table, labels)
        data = table.dataset(axis or _ask_for_axis(table, ask), os.fspath(path), keep, drop)
    return data if labels is None else annotate(data, labels)


def _read_table(
    path: Path, sheet: str | None, layer: str | None, representation: str | None, keep: Patterns
) -> Table:
    path.stat()
    suffix = path.suffix.lower()
    if suffix in _COMPRESSED:
        suffix = Path(path.stem).suffix.lower()
    if suffix in _NOT_DATA:
        raise InputError(_NOT_DATA[suffix])
    if sheet is not None and not workbook.is_workbook(path):
        raise InputError("only a workbook has sheets")
    if suffix == ".h5ad":
        return single_cell.read_h5ad(path, layer, representation)
    if layer is not None or representation is not None:
        raise InputError("only an AnnData has layers and representations")
    if single_cell.is_10x(path):
        return single_cell.read_10x(path)
    if workbook.is_workbook(path):
        grid, notes = workbook.read_sheet(path, sheet)
        table = read_grid(grid, suffix, suffix[1:], keep)
        return replace(table, notes=[*notes, *table.notes])
    if suffix == ".npy":
        return binary.read_npy(path)
    if suffix in (".parquet", ".pq"):
        return binary.read_parquet(path).or_distances()
    lines = read_lines(path)
    if fingerprints.is_fps(lines, suffix):
        return fingerprints.read_fps(lines)
    if expression.is_gct(lines):
        return expression.read_gct(lines)
    if expression.is_series_matrix(lines):
        return expression.read_series_matrix(lines)
    if phylip.is_phylip(lines):
        return phylip.read_phylip(lines)
    grid = Grid.from_lines(lines)
    return read_grid(grid, suffix, "TSV" if grid.separator == "\t" else "CSV", keep)


def _evident_axis(table: Table, labels: Sheet | None) -> str | None:
    if table.samples:
        return table.samples
    if labels is not None:
        rows, columns = (
            labels.share_matched(table.names(axis), count)
            for axis, count in zip(AXES, table.values.shape, strict=True)
        )
        if max(rows, columns) > 2 * min(rows, columns):
            return "rows" if rows > columns else "columns"
    return None if table.row_names else "rows"


def _ask_for_axis(table: Table, ask: Callable[[str], str] | None) -> str:
    rows, columns = (
        f"its {count:,} {axis} ({listed(table.names(axis)) or 'without names'})"
        for axis, count in zip(AXES, table.values.shape, strict=True)
    )
    question = f"are the samples {rows} or {columns}?"
    if ask is None:
        raise InputError(
            f'{question} Add --samples rows or --samples columns (in Python, samples="rows" '
            'or samples="columns")'
        )
    return one_of("samples", ask(question), AXES)
