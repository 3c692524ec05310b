"""The count matrices of 10x Genomics' Cell Ranger: folders and .h5 files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from widetree._runtime.errors import InputError, import_extra
from widetree._runtime.memory import reserve
from widetree.data.columns.selection import Selection
from widetree.io.error_context import errors_naming, library_errors
from widetree.io.formats.h5ad import read_h5ad
from widetree.io.tables.grid import split
from widetree.io.tables.lines import read_lines
from widetree.io.tables.table import Table
from widetree.matrices.quoting import listed, quoted

_GENES = "Gene Expression"
_MARKET = (".mtx", ".mtx.gz")
_FEATURE_FILES = ("features.tsv", "genes.tsv", "peaks.bed", "motifs.tsv")
# The deepest matrix lies in run/outs/per_sample_outs/sample/count/matrix_folder.
_DEPTH = 6


def read_10x(path: Path, selection: Selection) -> Table:
    """Read a Cell Ranger folder, the Matrix Market file in it, or an .h5 file."""
    matrix = _matrix_in(path) if path.is_dir() else path
    return (_read_market if matrix.name.lower().endswith(_MARKET) else _read_h5)(matrix, selection)


def _matrix_in(folder: Path) -> Path:
    """Prefer the folder's own matrix, then the cells that passed the filter, then any."""
    own = [file for file in folder.glob("*.mtx*") if _is_matrix(file)]
    files = own or [
        file
        for depth in range(_DEPTH)
        for ending in ("*.mtx*", "*.h5")
        for file in folder.glob("*/" * depth + ending)
        if _is_matrix(file)
    ]
    found = {str(file.relative_to(folder)).removesuffix(".gz"): file for file in sorted(files)}
    names = list(found)
    names = [name for name in names if "filtered" in name] or names
    names = [name for name in names if "_tf_bc_" not in name] or names  # sums over the peaks
    # An .h5 repeats the folder of the same name.
    twins = {str(above).removesuffix("_mex") for name in names for above in Path(name).parents}
    names = [name for name in names if name.removesuffix(".h5").removesuffix("_h5") not in twins]
    if len(names) > 1:
        raise InputError(f"the folder holds the matrices {listed(names)}; give one of them")
    if not names:
        raise InputError("this folder has no matrix.mtx; give a file, or a 10x folder")
    return found[names[0]]


def _is_matrix(file: Path) -> bool:
    counts = file.suffix == ".h5" and "_bc_matri" in file.name
    return (counts or file.name.endswith(_MARKET)) and not file.name.startswith(".")


def _read_market(matrix: Path, selection: Selection) -> Table:
    from scipy.io import mminfo, mmread
    from scipy.sparse import csc_array

    selection.refuse("representation")
    file, features = _companion(matrix, *_FEATURE_FILES)
    barcodes = [cells[0] for cells in _companion(matrix, "barcodes.tsv")[1]]
    if file == "peaks.bed":
        peaks = [cells for cells in features if not cells[0].startswith("#")]
        names = [f"{cells[0]}:{'-'.join(cells[1:3])}" for cells in peaks]
        kinds = ["Peaks"] * len(names)
    else:
        names = [cells[min(1, len(cells) - 1)] for cells in features]
        kinds = [cells[2] if len(cells) > 2 else _GENES for cells in features]
    with library_errors("Matrix Market"):
        rows, columns, entries, *_ = mminfo(matrix)
        _check_shape(matrix, (rows, columns), names, barcodes)
        reserve(40 * entries, f"reading {matrix}")
        values = csc_array(mmread(matrix))
    return _of_one_kind(values, names, kinds, barcodes, selection.layer)


def _companion(matrix: Path, *endings: str) -> tuple[str, list[list[str]]]:
    """Return the first of these files that lies beside the matrix. GEO gives all a prefix."""
    prefix = matrix.name.removesuffix(".gz").removesuffix(".mtx").removesuffix("matrix")
    for ending, name in ((one, f"{prefix}{one}{gz}") for one in endings for gz in ("", ".gz")):
        if (file := matrix.with_name(name)).is_file():
            with errors_naming(name):
                lines = read_lines(file)
            return ending, [split(line, "\t") for line in lines if not line.isspace()]
    raise InputError(f"{prefix}{endings[0]} is missing beside {matrix.name}")


def _read_h5(path: Path, selection: Selection) -> Table:
    """Read the group "matrix" of version 3 and later, or a genome's group of version 2."""
    from scipy.sparse import csc_array

    h5py = import_extra("h5py", "h5ad", "Reading .h5")
    layer = selection.layer
    with library_errors("10x .h5"), h5py.File(path) as file:
        if "obs" in file and "var" in file:
            return read_h5ad(path, selection)
        selection.refuse("representation")
        groups = [name for name in file if f"{name}/barcodes" in file and f"{name}/indptr" in file]
        if not groups:
            raise InputError(
                f"this HDF5 file holds {listed(list(file)) or 'nothing'}, but no matrix of 10x or "
                "AnnData; give a feature-barcode matrix, or save the numbers as .npy"
            )
        if layer in groups:
            groups, layer = [layer], None
        if len(groups) > 1:
            raise InputError(
                f"the file holds the genomes {listed(groups, 8)}; choose one with --layer "
                f"(in Python, layer={groups[0]!r})"
            )
        group = file[groups[0]]
        reserve(24 * len(group["data"]), f"reading {path}")
        barcodes = _texts(group["barcodes"])
        if "features" in group:
            names, kinds = _texts(group["features/name"]), _texts(group["features/feature_type"])
        else:
            names = _texts(group["gene_names" if "gene_names" in group else "genes"])
            kinds = [_GENES] * len(names)
        shape = tuple(group["shape"][()].tolist())
        _check_shape(path, shape, names, barcodes)
        values = csc_array(tuple(group[part][()] for part in ("data", "indices", "indptr")), shape)
        values.check_format()  # SciPy trusts the indices, and would crash on damaged ones
    return _of_one_kind(values, names, kinds, barcodes, layer)


def _texts(stored: Any) -> list[str]:
    return list(stored.asstr("utf-8", "backslashreplace")[()])


def _check_shape(
    matrix: Path, shape: tuple[int, ...], names: Sequence[str], barcodes: Sequence[str]
) -> None:
    if shape != (len(names), len(barcodes)):
        raise InputError(
            f"{matrix.name} is {shape[0]:,} x {shape[1]:,}, but {len(names):,} features and "
            f"{len(barcodes):,} barcodes are listed"
        )


def _of_one_kind(
    values: Any, names: list[str], kinds: list[str], barcodes: list[str], layer: str | None
) -> Table:
    """Keep the type of feature that `layer` names, or else the genes if there are any."""
    known = sorted(set(kinds))
    if layer is not None and layer not in known:
        raise InputError(
            f"layer must be a type of feature ({listed(known, 8)}); got {quoted(layer)}"
        )
    wanted, notes = layer or _GENES, []
    if wanted in known and (others := [kind for kind in known if kind != wanted]):
        kept = np.flatnonzero([kind == wanted for kind in kinds])
        notes = [f"Left out {len(names) - len(kept):,} features of type {listed(others)}."]
        values, names = values[kept], [names[feature] for feature in kept]
    return Table(values, "10x", names, barcodes, samples="columns", notes=notes)
