"""Choosing one of an AnnData's matrices: X, a layer, raw, or a representation."""

from collections.abc import Sequence
from typing import Any

from widetree._runtime.errors import InputError
from widetree._runtime.memory import reserve


def is_anndata(data: Any) -> bool:
    """Recognise an AnnData or its `raw`. A data frame answers to its columns' names too."""
    return hasattr(type(data), "obs_names")


def chosen_matrix(
    data: Any, layer: str | None = None, representation: str | None = None
) -> tuple[Any, Sequence[str]]:
    """Return the matrix, read from disk if it is backed, and the names of its features."""
    matrix, features = _stored_matrix(data, layer, representation)
    return in_memory(matrix), features


def in_memory(matrix: Any) -> Any:
    """Read a matrix that lies in an HDF5 file. Return any other as it is."""
    if hasattr(type(matrix), "to_memory"):
        reserve(3 * matrix.group["data"].nbytes, "reading the stored matrix")
        return matrix.to_memory()
    if hasattr(type(matrix), "read_direct"):
        reserve(matrix.nbytes, "reading the stored matrix")
        return matrix[()]
    return matrix


def obs_annotations(data: Any) -> dict[str, list[str]]:
    obs = getattr(data, "_adata", data).obs  # `raw` has no obs of its own
    return {
        str(heading): [
            "" if gap else str(cell) for cell, gap in zip(column, column.isna(), strict=True)
        ]
        for heading, column in obs.items()
    }


def _stored_matrix(
    data: Any, layer: str | None, representation: str | None
) -> tuple[Any, Sequence[str]]:
    if layer is not None and representation is not None:
        raise InputError("give either a layer or a representation, not both")
    layers = [name for name in getattr(data, "layers", ()) if name is not None]
    representations = list(getattr(data, "obsm", ()))
    raw = getattr(data, "raw", None)
    if representation in representations:
        matrix = data.obsm[representation]
        return matrix, getattr(matrix, "columns", ())
    if layer in layers:
        return data.layers[layer], data.var_names
    if layer == "raw" and raw is not None:
        return raw.X, raw.var_names
    if representation is not None:
        lacking = f"representation {representation!r}"
    elif layer not in (None, "X"):
        lacking = f"layer {layer!r}"
    elif (matrix := _main_matrix(data)) is not None:
        return matrix, data.var_names
    else:
        lacking = "X"
    choices = [
        *(f"layer={name!r}" for name in (*layers, *(() if raw is None else ("raw",)))),
        *(f"representation={name!r}" for name in representations),
    ]
    advice = f"choose {' or '.join(choices)}" if choices else "it has no other matrix to choose"
    raise InputError(f"the AnnData has no {lacking}; {advice}")


def _main_matrix(data: Any) -> Any:
    try:
        return data.X
    except KeyError:  # a backed file without X
        return None
