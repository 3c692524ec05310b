"""PyTorch tensors as NumPy or SciPy arrays, without importing PyTorch."""

from typing import Any

import numpy as np

from widetree._runtime.arrays import Matrix


def is_tensor(values: Any) -> bool:
    return hasattr(type(values), "detach")


def from_tensor(tensor: Any) -> Matrix:
    """Return a tensor's values, in the tensor's own memory where NumPy can use it."""
    tensor = tensor.detach().cpu()
    if "sparse" in str(getattr(tensor, "layout", "")):
        from scipy.sparse import coo_array

        entries = tensor.to_sparse_coo().coalesce()
        places = tuple(entries.indices().numpy())
        return coo_array((from_tensor(entries.values()), places), tuple(tensor.shape))
    try:
        return tensor.numpy()
    except TypeError:  # NumPy has no bfloat16 or float8; float32 holds them exactly
        return np.asarray(tensor.float().numpy())
