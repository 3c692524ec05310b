"""The leading eigenvalues and eigenvectors of symmetric matrices, small or large."""

from collections.abc import Callable

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.seeds import stream
from widetree._runtime.workers import Workers, spans

_SPARE_VECTORS = 7
_BLOCKS = 5
_BAND = 1024


def of_stack(matrices: Floats, count: int) -> tuple[Floats, Floats]:
    """Return up to `count` eigenvalues of each matrix, descending, and their vectors as columns."""
    values, vectors = np.linalg.eigh(matrices)
    return values[..., ::-1][..., :count], vectors[..., ::-1][..., :count]


def of_operator(
    times: Callable[[Floats], Floats], size: int, count: int, workers: Workers
) -> tuple[Floats, Floats]:
    """Do the same for a matrix that is known only by its products, by block Lanczos.

    A block copes with the equal eigenvalues of equal groups. Those that settle last lie near the
    last one wanted, and callers give them almost no weight.
    """
    bands = spans(size, _BAND)

    def inner(first: Floats, second: Floats) -> Floats:
        return np.asarray(sum(workers.map_here(lambda at: first[at].T @ second[at], bands)))

    def mixed(columns: Floats, shares: Floats) -> Floats:
        out = np.empty((size, shares.shape[1]))
        workers.run(lambda at: np.matmul(columns[at], shares, out=out[at]), bands)
        return out

    def orthonormal(block: Floats, negligible: float) -> Floats:
        squares, turn = np.linalg.eigh(inner(block, block))
        kept = squares > max(negligible, 1e-12 * squares.max(initial=0))
        return mixed(block, turn[:, kept] / np.sqrt(squares[kept]))

    width = count + _SPARE_VECTORS
    space, projected = np.empty((size, width * _BLOCKS)), np.zeros((width * _BLOCKS,) * 2)
    basis, block = space[:, :0], stream(0).standard_normal((size, width))
    along, scale = projected[:0, :width], 0.0
    for _ in range(_BLOCKS):
        block = orthonormal(block - mixed(basis, along), 1e-12 * scale)
        # Once is not enough where the products nearly stay within the basis.
        block = orthonormal(block - mixed(basis, inner(basis, block)), 1e-6)
        start, end = basis.shape[1], basis.shape[1] + block.shape[1]
        if start == end:  # they stay within it, so it is exact
            break
        space[:, start:end] = block
        basis, block = space[:, :end], times(block)
        along = inner(basis, block)
        projected[start:end, :end] = along.T
        scale = max(scale, float(np.square(along).sum(axis=0).max()))
    values, turn = of_stack(projected[: basis.shape[1], : basis.shape[1]], count)
    return values, mixed(basis, np.ascontiguousarray(turn))
