"""The leading eigenvalues and eigenvectors of symmetric matrices, small or large."""

from collections.abc import Callable

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.seeds import stream

_SPARE_VECTORS = 7
_BLOCKS = 5


def of_stack(matrices: Floats, count: int) -> tuple[Floats, Floats]:
    """Return up to `count` eigenvalues of each matrix, descending, and their vectors as columns."""
    values, vectors = np.linalg.eigh(matrices)
    return values[..., ::-1][..., :count], vectors[..., ::-1][..., :count]


def of_operator(times: Callable[[Floats], Floats], size: int, count: int) -> tuple[Floats, Floats]:
    """Do the same for a matrix that is known only by its products, by block Lanczos.

    A block copes with the equal eigenvalues of equal groups. Those that settle last lie near the
    last one wanted, and callers give them almost no weight.
    """
    width = count + _SPARE_VECTORS
    basis = np.empty((size, 0), order="F")
    space = np.empty((size, width * _BLOCKS), order="F")
    projected = np.zeros((width * _BLOCKS,) * 2)
    block, scale = stream(0).standard_normal((size, width)), 0.0
    for _ in range(_BLOCKS):
        block = _orthonormal(block, 1e-12 * scale)
        block = _orthonormal(block - basis @ (basis.T @ block), 1e-6)
        start, end = basis.shape[1], basis.shape[1] + block.shape[1]
        if start == end:  # the products stay within the basis, so it is exact
            break
        space[:, start:end] = block
        basis, block = space[:, :end], times(block)
        projected[start:end, :end] = along = block.T @ basis
        scale = max(scale, float(np.square(along).sum(axis=1).max()))
        block -= basis @ along.T
    values, turn = of_stack(projected[: basis.shape[1], : basis.shape[1]], count)
    return values, basis @ np.ascontiguousarray(turn)


def _orthonormal(block: Floats, negligible: float) -> Floats:
    """Return a basis of the columns, less the directions whose squared length is negligible."""
    squares, turn = np.linalg.eigh(block.T @ block)
    kept = squares > max(negligible, 1e-12 * squares.max(initial=0))
    return np.asarray(block @ (turn[:, kept] / np.sqrt(squares[kept])))
