"""Recognising a square table of distances."""

from collections.abc import Sequence

import numpy as np

from widetree._runtime.arrays import Floats, Matrix


def as_distances(
    values: Matrix, row_names: Sequence[str], column_names: Sequence[str]
) -> Floats | None:
    """Return the whole matrix if names and values are those of distances, or of one triangle."""
    if len(row_names) < 2 or list(row_names) != list(column_names):
        return None
    filled: Floats = np.where(np.isnan(values), values.T, values).astype(np.float64, copy=False)
    diagonal = np.nan_to_num(filled.diagonal())
    np.fill_diagonal(filled, 0)
    # Distances such as 1 - cosine are left a little off zero by single or double precision.
    largest = filled.max(where=np.isfinite(filled), initial=0)
    rounding = min(1e-6 * max(1, largest), 1e-3 * largest)
    if not (np.abs(diagonal) <= rounding).all() or not (filled >= -rounding).all():
        return None
    if not np.allclose(filled, filled.T, rtol=0, atol=rounding):
        return None
    return np.maximum(filled, filled.T).clip(min=0)
