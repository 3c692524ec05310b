"""One view of the data frames of pandas, Polars and Arrow."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from widetree._runtime.arrays import Array


@dataclass(frozen=True)
class Frame:
    """A table whose columns are addressed by position.

    `numeric` and `categorical` list the columns of those types. `cells` returns a column with
    None for a gap, and `numbers` returns numeric columns as a matrix. `index` holds the levels of
    pandas' index; `row_numbers` name the rows only if no column does.
    """

    headings: Sequence[str]
    numeric: Collection[int]
    cells: Callable[[int], Any]
    numbers: Callable[[list[int]], Array]
    categorical: Collection[int] = ()
    index: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    row_numbers: Sequence[Any] = ()


def as_frame(data: Any) -> Frame | None:
    """View a frame, or a series as a frame of one column. Return None for anything else."""
    kind = type(data)
    if hasattr(kind, "iloc"):
        data = data.compute() if hasattr(kind, "compute") else data  # Dask
        return _from_pandas(data.to_frame() if data.ndim == 1 else data)
    if hasattr(kind, "collect_schema"):
        return _from_polars(data.lazy().collect())
    if kind.__module__.startswith("polars."):
        return _from_polars(data.to_frame())
    if kind.__module__.startswith("pyarrow."):
        import pyarrow as pa

        return from_arrow(pa.table(data if hasattr(kind, "schema") else {"": data}))
    return None


def _from_pandas(frame: Any) -> Frame:
    frame = frame.infer_objects()

    def cells(column: int) -> list[Any]:
        series = frame.iloc[:, column]
        return [None if gap else cell for cell, gap in zip(series, series.isna(), strict=True)]

    def numbers(columns: list[int]) -> Array:
        part = frame if len(columns) == frame.shape[1] else frame.iloc[:, columns]
        values: Array = part.to_numpy()
        if values.dtype == object:  # nullable or mixed columns
            values = part.to_numpy(dtype=np.float64, na_value=np.nan)
        return values

    dtypes = list(frame.dtypes)
    index = {
        f"level {level}" if name is None else str(name): list(frame.index.get_level_values(level))
        for level, name in enumerate(frame.index.names)
    }
    counted = list(index.values()) == [list(range(len(frame)))] and frame.index.name is None
    return Frame(
        list(map(str, frame.columns)),
        {column for column, dtype in enumerate(dtypes) if dtype.kind in "biuf"},
        cells,
        numbers,
        {column for column, dtype in enumerate(dtypes) if hasattr(dtype, "categories")},
        {} if counted else index,
        range(len(frame)),
    )


def _from_polars(frame: Any) -> Frame:
    import polars as pl

    while structs := [name for name, dtype in frame.schema.items() if dtype == pl.Struct]:
        inner = (pl.col(name).name.prefix_fields(f"{name}.") for name in structs)
        frame = frame.with_columns(inner).unnest(structs)
    frame = frame.with_columns(pl.selectors.decimal().cast(pl.Float64))

    def cells(column: int) -> Any:
        series = frame.to_series(column)
        return _arrow_cells(series.to_arrow()) if series.dtype.is_nested() else series.to_list()

    dtypes = frame.dtypes
    return Frame(
        frame.columns,
        {at for at, dtype in enumerate(dtypes) if dtype.is_numeric() or dtype == pl.Boolean},
        cells,
        lambda columns: frame[:, columns].to_numpy(),
        {at for at, dtype in enumerate(dtypes) if isinstance(dtype, pl.Categorical | pl.Enum)},
    )


def from_arrow(table: Any) -> Frame:
    """View an Arrow table, with the index that pandas gave it, if any."""
    import pyarrow as pa

    written = (table.schema.pandas_metadata or {}).get("index_columns", ())
    levels = [name for name in written if isinstance(name, str) and name in table.column_names]
    index = {name: table[name].to_pylist() for name in levels}
    # An unnamed index of numbers may be only what a filter left of the row numbers.
    counted = levels == ["__index_level_0__"] and _holds_numbers(table[levels[0]].type)
    table = table.drop_columns(levels)
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()

    types = table.schema.types
    return Frame(
        table.column_names,
        {column for column, kind in enumerate(types) if _holds_numbers(kind)},
        lambda column: _arrow_cells(table.column(column)),
        lambda columns: np.stack([_arrow_numbers(table.column(at)) for at in columns]).T,
        {column for column, kind in enumerate(types) if pa.types.is_dictionary(kind)},
        {} if counted else index,
        index[levels[0]] if counted else (),
    )


def _holds_numbers(kind: Any) -> bool:
    from pyarrow import types

    tests = types.is_floating, types.is_integer, types.is_boolean, types.is_decimal
    return any(test(kind) for test in tests)


def _arrow_numbers(column: Any) -> Array:
    values: Array = column.to_numpy(zero_copy_only=False)
    return values.astype(np.float64) if values.dtype == object else values


def _arrow_cells(column: Any) -> Any:
    """Return a column's cells, in which lists of numbers are arrays and take no more memory."""
    import pyarrow as pa

    if isinstance(column.type, pa.FixedShapeTensorType):
        column = column.cast(column.type.storage_type)
    items = getattr(column.type, "value_type", pa.null())
    if pa.types.is_nested(column.type) and _holds_numbers(items):
        return column.to_numpy(zero_copy_only=False)
    return column.to_pylist()
