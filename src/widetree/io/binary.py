"""NumPy and Parquet files."""

import json
import os
import sys
from pathlib import Path

import numpy as np

from widetree._runtime.errors import InputError
from widetree._runtime.memory import reserve, reserve_addresses
from widetree.data import headings
from widetree.data.checks import as_matrix
from widetree.data.labels import as_label, quoted
from widetree.io.cells import Notation, is_text
from widetree.io.faults import foreign_errors
from widetree.io.table import Table


def read_npy(path: Path) -> Table:
    """Map the array into memory, read-only, so that its size is limited only by the disk."""
    with foreign_errors(".npy"):
        values = np.load(os.fspath(path), mmap_mode="r", allow_pickle=False)
    return Table(as_matrix(values), "npy", samples="rows")


def read_parquet(path: Path) -> Table:
    """Read numeric columns as data, and take the names from pandas' index or the first text."""
    if "polars" not in sys.modules:
        reserve_addresses(1.75e9, "reading Parquet")
    import polars as pl

    with foreign_errors("Parquet"):
        scan = pl.scan_parquet(path, glob=False)
        rows, columns = scan.select(pl.len()).collect().item(), len(scan.collect_schema())
        reserve(16 * rows * columns, f"a table of {rows:,} x {columns:,} numbers")
        frame = scan.collect()
        written = json.loads(pl.read_parquet_metadata(path).get("pandas", "{}"))
        indexes = [name for name in written.get("index_columns", ()) if isinstance(name, str)]
    labels: dict[str, list[str]] = {}
    for at, (heading, dtype) in enumerate(frame.schema.items()):
        numeric = dtype.is_numeric() or dtype == pl.Boolean
        is_index = heading in indexes
        if numeric and not is_index and (at or not headings.is_identifier(heading)):
            continue
        if dtype.is_nested():
            raise InputError(f"column {quoted(heading)} is nested; give one number a column")
        texts = labels[heading] = [as_label(value) for value in frame[heading].to_list()]
        if not numeric and not is_index and not headings.is_identifier(heading):
            _refuse_numbers_as_text(heading, texts)
    numbers = frame.drop(list(labels))
    if not numbers.width or not rows:
        raise InputError("the table has no column of numbers")
    if any(dtype.is_decimal() for dtype in numbers.dtypes):
        numbers = numbers.cast(pl.Float64)
    index = labels.pop(indexes[0], None) if indexes else None
    # An unnamed index of numbers may be only what a filter left of the row numbers.
    if index is None or (indexes[0].startswith("__") and all(map(str.isdecimal, index))):
        for heading, texts in labels.items():
            if headings.is_identifier(heading) or len(set(texts)) == rows:
                index = labels.pop(heading)
                break
    values = as_matrix(numbers.to_numpy())
    return Table(values, "Parquet", index or (), numbers.columns, labels, plain=True)


def _refuse_numbers_as_text(heading: str, texts: list[str]) -> None:
    if not is_text(texts) and not headings.describes_features(heading):
        for row, text in enumerate(texts, 1):
            if Notation().number(text) is None:
                raise InputError(
                    f"row {row}, column {quoted(heading)}: {quoted(text)} is not a number"
                )
