"""Turning arrays, data frames and AnnData into a Dataset, names included."""

from typing import Any

import numpy as np

from widetree._runtime.errors import InputError
from widetree.data.annotated_matrices import chosen_matrix, is_anndata
from widetree.data.columns import Patterns, measurements_of
from widetree.data.dataset import Dataset


def as_dataset(
    data: Any,
    *,
    layer: str | None = None,
    representation: str | None = None,
    keep: Patterns = None,
    drop: Patterns = None,
) -> Dataset:
    """Wrap an array, sparse matrix, pandas or Polars frame, or AnnData. Nothing is modified."""
    if is_anndata(data):
        dataset = _from_anndata(data, layer, representation)
    elif layer is not None or representation is not None:
        raise InputError("only an AnnData has layers and representations")
    elif hasattr(data, "iloc") and hasattr(data, "columns"):
        return measurements_of(_from_pandas(data), keep, drop)
    elif hasattr(data, "get_columns"):
        return measurements_of(_from_polars(data), keep, drop)
    else:
        dataset = data if isinstance(data, Dataset) else Dataset(data)
    return dataset if keep is None and drop is None else measurements_of(dataset, keep, drop)


def _from_anndata(data: Any, layer: str | None, representation: str | None) -> Dataset:
    matrix, features = chosen_matrix(data, layer, representation)
    values = matrix.to_memory() if hasattr(matrix, "to_memory") else matrix
    # `raw` has no obs of its own.
    annotations = _pandas_annotations(getattr(data, "_adata", data).obs)
    return Dataset(values, data.obs_names, features, annotations)


def _from_pandas(frame: Any) -> Dataset:
    frame = frame.infer_objects()
    numeric = np.array([dtype.kind in "biuf" for dtype in frame.dtypes], bool)
    if numeric.all():
        numbers, annotations = frame, {}
    else:
        numbers, annotations = frame.loc[:, numeric], _pandas_annotations(frame.loc[:, ~numeric])
    _refuse_numbers_as_text(annotations)
    values = numbers.to_numpy()
    if values.dtype == object:  # nullable or mixed columns
        values = numbers.to_numpy(dtype=np.float64, na_value=np.nan)
    names = frame.index
    if annotations and list(names) == list(range(len(names))):
        names = _take_names(annotations)
    return Dataset(values, names, numbers.columns, annotations, notes=_set_aside(annotations))


def _from_polars(frame: Any) -> Dataset:
    annotations = {
        column.name: ["" if text is None else str(text) for text in column]
        for column in frame.get_columns()
        if not (column.dtype.is_numeric() or column.dtype.to_python() is bool)
    }
    _refuse_numbers_as_text(annotations)
    numbers = frame.drop(list(annotations))
    names = _take_names(annotations)
    return Dataset(
        numbers.to_numpy(), names, numbers.columns, annotations, notes=_set_aside(annotations)
    )


def _set_aside(annotations: dict[str, list[str]]) -> list[str]:
    headings = ", ".join(map(repr, annotations))
    return [f"Took columns as annotation, not data: {headings}."] if annotations else []


def _pandas_annotations(frame: Any) -> dict[str, list[str]]:
    return {
        str(heading): [
            "" if gap else str(text) for text, gap in zip(column, column.isna(), strict=True)
        ]
        for heading, column in frame.items()
    }


def _take_names(annotations: dict[str, list[str]]) -> list[str]:
    """Remove and return the first text column that tells all rows apart."""
    for heading, texts in annotations.items():
        if len(set(texts)) == len(texts):
            return annotations.pop(heading)
    return []


def _refuse_numbers_as_text(annotations: dict[str, list[str]]) -> None:
    """One typo turns a frame's column into text, which must not drop the feature silently."""
    for heading, texts in annotations.items():
        words = [row for row, text in enumerate(texts) if text and not _is_number(text)]
        if words and 2 * len(words) < sum(map(bool, texts)):
            raise InputError(
                f"column {heading!r} holds numbers, but row {words[0]} is {texts[words[0]]!r}; "
                "correct that value or drop the column"
            )


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
