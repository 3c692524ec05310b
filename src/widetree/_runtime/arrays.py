"""Names for the array types that signatures use."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Index: TypeAlias = slice | Ints

# Samples by features: a NumPy array or memory map, a SciPy CSR array, or a Dask array.
Matrix: TypeAlias = Any


def frozen(array: Array) -> Array:
    """Return a read-only view, for a field of an immutable result."""
    view = array.view()
    view.setflags(write=False)
    return view
