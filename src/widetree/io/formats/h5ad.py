"""AnnData files."""

import warnings
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from widetree._runtime.errors import import_extra
from widetree._runtime.memory import reserve
from widetree.data.columns.selection import Selection
from widetree.io.error_context import library_errors
from widetree.io.tables.table import Table
from widetree.matrices.anndata_layers import chosen_matrix, obs_annotations
from widetree.matrices.checks import as_matrix


def read_h5ad(path: Path, selection: Selection) -> Table:
    """Read one of the file's matrices with its names, and `obs` as annotations."""
    anndata = import_extra("anndata", "h5ad", "Reading h5ad")
    h5py = import_extra("h5py", "h5ad", "Reading h5ad")

    with library_errors("h5ad"), warnings.catch_warnings(), h5py.File(path) as file:
        warnings.simplefilter("ignore")  # of repeated names and old layouts, both harmless here
        if isinstance(file["obs"], h5py.Group):
            data = _on_demand(file, anndata.io)
        else:  # the layout before anndata 0.7 can be read only whole
            reserve(3 * path.stat().st_size, f"reading {path}")
            data = anndata.read_h5ad(path)
        values, features = chosen_matrix(data, selection.layer, selection.representation)
        names = list(map(str, data.obs.index)), list(map(str, features))
        return Table(as_matrix(values), "h5ad", *names, obs_annotations(data), samples="rows")


def _on_demand(file: Any, io: Any) -> SimpleNamespace:
    """Stand in for the AnnData. Even when backed, anndata would load every layer."""

    def matrix(stored: Any) -> Any:
        kind = None if stored is None else stored.attrs.get("encoding-type")
        if kind in ("csr_matrix", "csc_matrix"):
            return io.sparse_dataset(stored)
        return io.read_elem(stored) if kind in ("dataframe", "null") else stored

    def with_features(group: Any) -> SimpleNamespace:
        return SimpleNamespace(X=matrix(group.get("X")), var_names=io.read_elem(group["var"]).index)

    data = with_features(file)
    data.obs = io.read_elem(file["obs"])
    data.raw = with_features(file["raw"]) if "raw/X" in file else None
    data.layers, data.obsm = (
        {name: matrix(stored) for name, stored in file.get(group, {}).items()}
        for group in ("layers", "obsm")
    )
    return data
