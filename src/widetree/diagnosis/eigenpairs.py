"""The leading eigenvalues and eigenvectors of a Gram matrix."""

import numpy as np

from widetree._runtime.arrays import Floats


def leading_eigenpairs(
    gram: Floats, count: int, guess: Floats | None = None, steps: int = 4
) -> tuple[Floats, Floats]:
    """Return the `count` greatest eigenvalues, descending, and their vectors as columns.

    A large matrix gets `steps` of subspace iteration from `guess`, which settles the eigenvalues
    that stand clear of the rest: the only ones wanted here.
    """
    if len(gram) <= max(64, 2 * count):
        values, vectors = np.linalg.eigh(gram)
    else:
        basis = np.random.default_rng(0).normal(size=(len(gram), count)) if guess is None else guess
        for _ in range(steps):
            basis = np.linalg.qr(gram @ basis)[0]
        values, turn = np.linalg.eigh(basis.T @ (gram @ basis))
        vectors = basis @ turn
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def count_clear(gram: Floats, values: Floats, features: float, margin: float = 1.3) -> int:
    """Count a centred Gram matrix's leading `values`, down to the last that stands clear.

    Clear means past the Marchenko-Pastur edge, widened by `margin`. The spread of the smaller
    eigenvalues gives the number of dimensions, which correlation puts below `features`.
    """
    rest = len(gram) - 2 - np.arange(len(values))
    mean = np.maximum(gram.trace() - np.cumsum(values), 1e-14) / rest
    spread = (np.vdot(gram, gram) - np.cumsum(np.square(values))) / (rest * mean**2) - 1
    edge = np.square(1 + margin * np.sqrt(np.maximum(spread, (rest + 1) / features)))
    return int(np.flatnonzero(values > mean * edge).max(initial=-1)) + 1
