"""NumPy's .npy and .npz files, and SciPy's sparse .npz."""

import math
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from widetree._runtime.errors import InputError
from widetree._runtime.memory import reserve
from widetree.data.columns import headings
from widetree.data.columns.selection import Selection
from widetree.io.error_context import library_errors
from widetree.io.tables.table import Table
from widetree.matrices.checks import as_matrix
from widetree.matrices.quoting import as_label, listed, quoted

_OF_FEATURES = re.compile("feature|gene|var|col", re.IGNORECASE)

Headers = dict[str, tuple[tuple[int, ...], np.dtype[Any]]]


def read_npy(path: Path, selection: Selection) -> Table:
    """Map the array into memory, read-only, so that its size is limited only by the disk."""
    selection.refuse("layer", "representation")
    with library_errors(".npy"):
        values = np.load(path, mmap_mode="r", allow_pickle=False)
    return Table(as_matrix(values), "npy", samples="rows")


def read_npz(path: Path, selection: Selection) -> Table:
    """Read one matrix, with the vectors stored beside it as names and annotations."""
    selection.refuse("representation")
    with library_errors(".npz"):
        headers = _headers(path)
        if {"format", "data", "shape"} <= headers.keys():
            return _read_sparse(path, headers, selection)
        if "description" in headers and headers["description"][1] == np.uint8:
            raise InputError("this is a saved result, not data; open it with wt.load")
        chosen = _chosen_array(headers, selection.layer)
        shape = headers[chosen][0]
        vectors = [
            name
            for name, (own, dtype) in headers.items()
            if own in (shape[:1], shape[1:]) and dtype.kind in "biufUS"
        ]
        reserve(_size(headers, [chosen, *vectors]), f"reading {path}")
        with np.load(path, allow_pickle=False) as arrays:
            values = as_matrix(arrays[chosen])
            beside = {name: arrays[name] for name in vectors}
    unused = [name for name in headers if name != chosen and name not in vectors]
    notes = [f"Read the array {quoted(chosen)}, not {listed(unused, 8)}."] if unused else []
    of_features = {
        name: vector
        for name, vector in beside.items()
        if len(vector) == shape[1] and (shape[0] != shape[1] or _OF_FEATURES.search(name))
    }
    rows, row_labels = _names_and_labels({k: v for k, v in beside.items() if k not in of_features})
    columns, column_labels = _names_and_labels(of_features)
    return Table(values, "npz", rows, columns, row_labels, column_labels, "rows", notes=notes)


def _headers(path: Path) -> Headers:
    """Return the shape and type of each array, without reading any."""
    headers = {}
    with zipfile.ZipFile(path) as archive:
        for name in (name for name in archive.namelist() if name.endswith(".npy")):
            with archive.open(name) as member:
                first = npy.read_magic(member) == (1, 0)
                read = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
                shape, _, dtype = read(member)
            headers[name.removesuffix(".npy")] = shape, dtype
    return headers


def _size(headers: Headers, names: list[str]) -> int:
    return sum(math.prod(headers[name][0]) * headers[name][1].itemsize for name in names)


def _chosen_array(headers: Headers, layer: str | None) -> str:
    matrices = [
        name for name, (shape, dtype) in headers.items() if len(shape) == 2 and dtype.kind in "biuf"
    ]
    if not matrices:
        raise InputError("the file holds no array of numbers in two dimensions")
    if layer is None and (len(matrices) == 1 or "X" in matrices):
        return "X" if "X" in matrices else matrices[0]
    if layer is None or layer not in matrices:
        lacking = "" if layer is None else f", not {quoted(layer)}"
        raise InputError(
            f"the file holds the matrices {listed(matrices, 8)}{lacking}; choose one with "
            f"--layer (in Python, layer={matrices[0]!r})"
        )
    return layer


def _names_and_labels(vectors: dict[str, Any]) -> tuple[list[str], dict[str, list[str]]]:
    """Take as names the first vector of ids, or else of text, that has no repeats."""
    labels = {
        name: list(map(as_label, (np.char.decode(v) if v.dtype.kind == "S" else v).tolist()))
        for name, v in vectors.items()
    }
    ids = [
        name for name in labels if headings.is_identifier(name) and vectors[name].dtype.kind != "f"
    ]
    for name in (*ids, *(name for name in labels if vectors[name].dtype.kind in "US")):
        if len(set(labels[name])) == len(labels[name]):
            return labels.pop(name), labels
    return [], labels


def _read_sparse(path: Path, headers: Headers, selection: Selection) -> Table:
    from scipy.sparse import load_npz

    if selection.layer is not None:
        raise InputError("the file holds one sparse matrix, and no layer; leave that out")
    reserve(2 * _size(headers, [*headers]), f"reading {path}")
    values: Any = load_npz(path)
    if hasattr(values, "check_format"):
        values.check_format()  # SciPy trusts the indices, and would crash on damaged ones
    return Table(as_matrix(values), "npz", samples="rows")
