"""Opening a data file of any known format."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from widetree._runtime.errors import InputError, one_of
from widetree.data.columns.measurements import Patterns
from widetree.data.containers.selection import Selection
from widetree.io.error_context import errors_naming
from widetree.io.formats import expression, fps, h5ad, numpy_files, phylip, records, workbook
from widetree.io.formats.cell_ranger import read_10x
from widetree.io.formats.grid_readers import read_grid
from widetree.io.formats.word_vectors import read_word_vectors
from widetree.io.sample_sheets.annotate import Sheet, annotate, load_sheet
from widetree.io.tables.grid import Grid
from widetree.io.tables.lines import read_lines
from widetree.io.tables.table import AXES, Table
from widetree.matrices.dataset import Dataset
from widetree.matrices.quoting import listed

_COMPRESSED = (".gz", ".bz2", ".xz", ".zip")
_MATRIX_READERS = {
    ".npy": numpy_files.read_npy,
    ".npz": numpy_files.read_npz,
    ".h5ad": h5ad.read_h5ad,
    ".h5": read_10x,
    ".hdf5": read_10x,
    ".mtx": read_10x,
}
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

    Parameters
    ----------
    path : str or path
        The file or folder. Its format is told from its ending and its content.
    samples : {"rows", "columns"}, optional
        Which axis of the file holds the samples. It is needed where neither the format nor
        `annotations` tells.
    annotations : path, data frame or mapping, optional
        A sample sheet, joined by name, or a CLS file.
    sheet : str, optional
        A sheet of a workbook.
    layer : str, optional
        A layer of an .h5ad file, or "raw"; an array of an .npz file; or, in 10x data, a type of
        feature or a genome.
    representation : str, optional
        A key of an .h5ad file's `obsm`, or a table's column of vectors.
    keep, drop : str or list of str, optional
        Shell patterns for the file's columns that are, and are not, data.
    ask : callable, optional
        Given a description of both axes, it returns "rows" or "columns". It is called only if
        nothing else tells where the samples are.

    Returns
    -------
    Dataset
        The values, untransformed, with names, annotations and notes of what was set aside.

    Raises
    ------
    InputError
        If the file is damaged or ambiguous, or an option does not apply to it.
    TooLargeError
        If it would not fit in memory.
    MissingExtraError
        If the format needs an extra that is not installed.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "genes.csv").write_text("gene,a,b,c\\nTP53,1,2,3\\nNF1,4,5,6\\n")
    ...     data = read(Path(folder, "genes.csv"), samples="columns")
    >>> data.sample_names, data.feature_names
    (('a', 'b', 'c'), ('TP53', 'NF1'))
    """
    if samples is not None:
        one_of("samples", samples, AXES)
    labels = None if annotations is None else load_sheet(annotations)
    selection = Selection.of(layer, representation, keep, drop)
    with errors_naming(path):
        table, left = _read_table(Path(path), sheet, selection)
        axis = "rows" if table.distances else samples or _evident_axis(table, labels)
        axis = axis or _ask_for_axis(table, ask)
        data = table.dataset(axis, os.fspath(path), left.keep or None, left.drop or None)
    return data if labels is None else annotate(data, labels)


def _read_table(path: Path, sheet: str | None, selection: Selection) -> tuple[Table, Selection]:
    """Return the file's table, and the selection that its columns have yet to undergo."""
    path.stat()
    suffix = path.suffix.lower()
    if suffix in _COMPRESSED:
        suffix = Path(path.stem).suffix.lower()
    if suffix in _NOT_DATA:
        raise InputError(_NOT_DATA[suffix])
    if workbook.is_workbook(path):
        grid, notes = workbook.read_sheet(path, sheet)
        table, left = _read_cells(grid, suffix, suffix[1:], selection)
        return replace(table, notes=[*notes, *table.notes]), left
    if sheet is not None:
        raise InputError("only a workbook has sheets")
    if reader := read_10x if path.is_dir() else _MATRIX_READERS.get(suffix):
        return reader(path, selection), selection
    if suffix in (".parquet", ".pq"):
        return records.read_parquet(path, selection)
    lines = read_lines(path)
    if records.is_json(lines, suffix):
        return records.read_json(lines, selection)
    if (known := _read_known_text(lines, path.name, suffix)) is not None:
        selection.refuse("layer", "representation")
        return known, selection
    grid = Grid.from_lines(lines, records.separator_beside_lists(lines))
    return _read_cells(grid, suffix, "TSV" if grid.separator == "\t" else "CSV", selection)


def _read_known_text(lines: list[str], name: str, suffix: str) -> Table | None:
    if fps.is_fps(lines, suffix):
        return fps.read_fps(lines)
    if expression.is_gct(lines):
        return expression.read_gct(lines)
    if expression.is_series_matrix(lines):
        return expression.read_series_matrix(lines)
    if phylip.is_phylip(lines):
        return phylip.read_phylip(lines)
    return read_word_vectors(lines, name)


def _read_cells(
    grid: Grid, suffix: str, format: str, selection: Selection
) -> tuple[Table, Selection]:
    if records.holds_vectors(grid):
        return records.read_vector_cells(grid, format, selection)
    selection.refuse("layer", "representation")
    return read_grid(grid, suffix, format, selection.keep or None), selection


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
