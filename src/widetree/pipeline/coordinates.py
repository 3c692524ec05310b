"""The coordinates behind the default tree."""

from typing import Any

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.workers import Workers
from widetree.data.containers.conversion import as_dataset
from widetree.engines.defaults import DEFAULT_METRIC
from widetree.metrics.registry import distances_for


def coordinates(X: Any, *, threads: int | None = None, memory: float | None = None) -> Floats:
    """Return the coordinates between which the metric ``"diffused"`` is the Euclidean distance.

    Ward's linkage of them is the default tree. Like `linkage`, this does not transform the values:
    pass ``prepare(X).dataset``, or use ``cluster(X).coordinates``, for counts or intensities.

    Parameters
    ----------
    X : array, sparse matrix, data frame, AnnData or Dataset
        Samples in rows, with NaN for missing values.
    threads : int, optional
        By default, one for each usable core. The result does not depend on it.
    memory : float, optional
        The budget in bytes; by default, what is available.

    Returns
    -------
    ndarray
        A row for each sample, of at most 197 columns. Single columns have no meaning.

    Raises
    ------
    InputError
        If the data cannot be used.
    TooLargeError
        If the job does not fit in the budget.

    References
    ----------
    Coifman and Lafon (2006), Diffusion maps. Applied and Computational Harmonic Analysis 21, 5-30.

    Examples
    --------
    >>> import numpy as np
    >>> import widetree as wt
    >>> X = np.random.default_rng(0).normal(size=(30, 200))
    >>> np.allclose(wt.linkage(wt.coordinates(X), "ward"), wt.linkage(X, "ward", "diffused"))
    True
    """
    with Workers(threads) as workers:
        found = distances_for(as_dataset(X).values, DEFAULT_METRIC, workers, memory=memory)
    return np.asarray(found.embedding.coordinates * found.unit)
