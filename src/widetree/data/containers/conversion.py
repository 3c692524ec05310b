"""Turning arrays, data frames and AnnData into a Dataset, names included."""

from dataclasses import replace
from typing import Any

from widetree.data.columns.measurements import measurements_of
from widetree.data.columns.selection import Patterns, Selection
from widetree.data.containers.distance_tables import as_distances
from widetree.data.containers.frame_layout import split_frame
from widetree.data.containers.frame_libraries import Frame, as_frame
from widetree.matrices.anndata_layers import chosen_matrix, is_anndata, obs_annotations
from widetree.matrices.dataset import Dataset, Positions
from widetree.matrices.quoting import listed
from widetree.matrices.vectors import needs_stacking, stack_vectors


def as_dataset(
    data: Any,
    *,
    layer: str | None = None,
    representation: str | None = None,
    keep: Patterns = None,
    drop: Patterns = None,
) -> Dataset:
    """Wrap any container of numbers, with samples in rows. The container is not modified.

    Parameters
    ----------
    data : array, tensor, sparse matrix, data frame, series, list of vectors, AnnData or Dataset
        Frames and series may come from pandas, Polars or Arrow.
    layer : str, optional
        A layer of an AnnData, or "raw".
    representation : str, optional
        A key of an AnnData's `obsm`, or a frame's column of vectors.
    keep, drop : str or list of str, optional
        Shell patterns for the columns that are, and are not, data.

    Returns
    -------
    Dataset

    Raises
    ------
    InputError
        If it is unclear which numbers are the data, or an option does not apply to `data`.

    Examples
    --------
    >>> as_dataset(["0110", "1100"]).values.tolist()
    [[0, 1, 1, 0], [1, 1, 0, 0]]
    """
    selection = Selection.of(layer, representation, keep, drop)
    if (frame := as_frame(data)) is not None:
        return _from_frame(frame, selection)
    if is_anndata(data):
        values, features = chosen_matrix(data, layer, representation)
        dataset = Dataset(values, data.obs_names, features, obs_annotations(data))
    else:
        selection.refuse("layer", "representation")
        if isinstance(data, list | tuple) and needs_stacking(data):
            values, features = stack_vectors(data)
            data = Dataset(values, feature_names=features)
        dataset = data if isinstance(data, Dataset) else Dataset(data)
    return measurements_of(dataset, selection, judged=False)


def _from_frame(frame: Frame, selection: Selection) -> Dataset:
    data, left = split_frame(frame, selection)
    if left is None:
        return data
    if data.annotations:
        note = f"Took columns as annotation, not data: {listed([*data.annotations], 8)}."
        data = replace(data, notes=[note])
    names = () if isinstance(data.sample_names, Positions) else data.sample_names
    if (square := as_distances(data.values, names, data.feature_names)) is not None:
        data = replace(data, values=square, distances=True)
    return measurements_of(data, left, judged=data.feature_names != data.sample_names)
