"""The check of a linkage matrix from outside."""

import numpy as np
from numpy.typing import ArrayLike

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.errors import InputError
from widetree.matrices.checks import as_numbers


def checked_linkage(Z: ArrayLike) -> tuple[Ints, Floats, Ints | None]:
    """Return a valid matrix's children, its heights and, if it counts rightly, the nodes' sizes."""
    matrix = as_numbers(Z).astype(np.float64)
    if matrix.ndim != 2 or matrix.shape[1] != 4 or len(matrix) == 0:
        raise InputError(f"a linkage matrix has n - 1 rows of 4 numbers; got shape {matrix.shape}")
    if not np.isfinite(matrix).all():
        row = np.argwhere(~np.isfinite(matrix))[0, 0]
        raise InputError(f"row {row} of the linkage matrix is not finite")
    pairs = matrix[:, :2]
    made_so_far = len(matrix) + 1 + np.arange(len(matrix))[:, None]
    unknown = (pairs < 0) | (pairs >= made_so_far) | (pairs != np.floor(pairs))
    if unknown.any():
        row, side = np.argwhere(unknown)[0]
        raise InputError(
            f"row {row} of the linkage matrix merges node {pairs[row, side]:g}, "
            "which does not exist by then"
        )
    children = pairs.astype(np.int64)
    uses = np.bincount(children.ravel())
    if uses.max() > 1:
        raise InputError(f"the linkage matrix merges node {uses.argmax()} more than once")
    sizes = np.concatenate([np.ones(len(matrix) + 1), matrix[:, 3]])
    right = (sizes[children[:, 0]] + sizes[children[:, 1]] == matrix[:, 3]).all()
    return children, matrix[:, 2].copy(), sizes.astype(np.int64) if right else None
