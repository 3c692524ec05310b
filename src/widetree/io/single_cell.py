"""AnnData files and 10x Genomics folders."""

import warnings
from pathlib import Path

import numpy as np

from widetree._runtime.errors import InputError, import_extra
from widetree._runtime.memory import reserve
from widetree.data.frames import as_dataset
from widetree.data.labels import listed
from widetree.io.faults import foreign_errors
from widetree.io.grid import split
from widetree.io.table import Table
from widetree.io.text import read_lines

_GENES = "Gene Expression"


def read_h5ad(path: Path, layer: str | None, representation: str | None) -> Table:
    """Read X with its names, and `obs` as annotations."""
    anndata = import_extra("anndata", "h5ad", "Reading h5ad")
    with foreign_errors("h5ad"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of repeated names and old layouts, both harmless here
        backed = anndata.read_h5ad(path, backed="r")
        try:
            data = as_dataset(backed, layer=layer, representation=representation)
        finally:
            backed.file.close()
    names = data.sample_names, data.feature_names
    return Table(data.values, "h5ad", *names, data.annotations, samples="rows")


def is_10x(path: Path) -> bool:
    return path.is_dir() or path.name.endswith((".mtx", ".mtx.gz"))


def read_10x(path: Path) -> Table:
    """Read a Cell Ranger folder, or the matrix in it. GEO puts a prefix on the file names."""
    from scipy.io import mminfo, mmread
    from scipy.sparse import csc_array

    matrix = _matrix_in(path) if path.is_dir() else path
    features = _companion(matrix, "features", "genes")
    barcodes = [cells[0] for cells in _companion(matrix, "barcodes")]
    with foreign_errors("Matrix Market"):
        rows, columns, entries, *_ = mminfo(matrix)
        if (rows, columns) != (len(features), len(barcodes)):
            raise InputError(
                f"{matrix.name} is {rows:,} x {columns:,}, but {len(features):,} features and "
                f"{len(barcodes):,} barcodes are listed"
            )
        reserve(40 * entries, f"reading {matrix}")
        values = csc_array(mmread(matrix))
    names = [cells[min(1, len(cells) - 1)] for cells in features]
    kinds = [cells[2] if len(cells) > 2 else _GENES for cells in features]
    notes = []
    if _GENES in kinds and (others := sorted(set(kinds) - {_GENES})):
        genes = np.flatnonzero([kind == _GENES for kind in kinds])
        notes = [f"Left out {len(names) - len(genes):,} features of type {listed(others)}."]
        values, names = values[genes], [names[gene] for gene in genes]
    return Table(values, "10x", names, barcodes, samples="columns", notes=notes)


def _matrix_in(folder: Path) -> Path:
    for pattern in ("*.mtx*", "filtered*/*.mtx*", "*/*.mtx*"):
        found = {
            str(file.relative_to(folder)).removesuffix(".gz"): file
            for file in sorted(folder.glob(pattern))
            if file.name.endswith((".mtx", ".mtx.gz")) and not file.name.startswith(".")
        }
        if len(found) > 1:
            raise InputError(f"the folder holds the matrices {listed([*found])}; give one of them")
        if found:
            return found.popitem()[1]
    raise InputError("this folder has no matrix.mtx; give a file, or a 10x folder")


def _companion(matrix: Path, *stems: str) -> list[list[str]]:
    prefix = matrix.name.removesuffix(".gz").removesuffix(".mtx").removesuffix("matrix")
    for name in (f"{prefix}{stem}.tsv{end}" for stem in stems for end in ("", ".gz")):
        if (file := matrix.with_name(name)).is_file():
            try:
                return [split(line, "\t") for line in read_lines(file) if not line.isspace()]
            except InputError as error:
                raise InputError(f"{name}: {error}") from error
    raise InputError(f"{prefix}{stems[0]}.tsv is missing beside {matrix.name}")
