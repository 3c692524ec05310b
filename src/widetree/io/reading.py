"""Opening a data file of any known format."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from widetree._runtime.errors import InputError, one_of
from widetree.data.columns.selection import Patterns, Selection
from widetree.io.error_context import errors_naming
from widetree.io.formats import expression, fps, frame_files, h5ad, numpy_files, phylip, workbook
from widetree.io.formats.cell_ranger import read_10x
from widetree.io.formats.data_file import DataFile
from widetree.io.formats.plain_table import read_plain_table
from widetree.io.formats.proteomics import read_proteomics
from widetree.io.formats.word_vectors import read_word_vectors
from widetree.io.sample_sheets.annotate import Sheet, annotate, load_sheet
from widetree.io.tables.grid import Grid
from widetree.io.tables.table import AXES, Table
from widetree.matrices.dataset import Dataset
from widetree.matrices.quoting import listed

# Each format has a line in one of three tables. Binary formats are known by their endings.
_BINARY_READERS = {
    ".npy": numpy_files.read_npy,
    ".npz": numpy_files.read_npz,
    ".h5ad": h5ad.read_h5ad,
    ".parquet": frame_files.read_parquet,
    ".pq": frame_files.read_parquet,
} | dict.fromkeys((".h5", ".hdf5", ".mtx"), read_10x)
# The others are tried in order, and return None for a file that is not theirs: first on the
# lines of a text, then on the cells of a text or a sheet.
_TEXT_READERS = (
    frame_files.read_json,
    fps.read_fps,
    expression.read_gct,
    expression.read_series_matrix,
    phylip.read_phylip,
    read_word_vectors,
)
_GRID_READERS = (frame_files.read_vector_cells, expression.read_by_header, read_proteomics)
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
        table = _read_table(DataFile(Path(path), selection), sheet)
        axis = "rows" if table.distances else samples or _evident_axis(table, labels)
        axis = axis or _ask_for_axis(table, ask)
        data = table.dataset(axis, os.fspath(path), table.pending or selection)
    return data if labels is None else annotate(data, labels)


def _read_table(file: DataFile, sheet: str | None) -> Table:
    file.path.stat()
    if file.suffix in _NOT_DATA:
        raise InputError(_NOT_DATA[file.suffix])
    if workbook.is_workbook(file.path):
        grid, notes = workbook.read_sheet(file.path, sheet)
        table = _read_grid(file, grid, file.suffix[1:])
        table = replace(table, notes=[*notes, *table.notes])
    elif sheet is not None:
        raise InputError("only a workbook has sheets")
    elif reader := read_10x if file.path.is_dir() else _BINARY_READERS.get(file.suffix):
        return reader(file.path, file.selection)
    else:
        table = _read_text(file)
    (table.pending or file.selection).refuse("layer", "representation")
    return table


def _read_text(file: DataFile) -> Table:
    for reader in _TEXT_READERS:
        if table := reader(file):
            return table
    grid = Grid.from_lines(file.lines, frame_files.separator_beside_lists(file.lines))
    return _read_grid(file, grid, "TSV" if grid.separator == "\t" else "CSV")


def _read_grid(file: DataFile, grid: Grid, format: str) -> Table:
    for reader in _GRID_READERS:
        if table := reader(file, grid):
            return replace(table, format=table.format or format)
    return read_plain_table(grid, format)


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
