"""SigClust's question: is one split in two stronger than one Gaussian population gives?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from widetree._runtime.arrays import Bools, Floats, Ints
from widetree._runtime.errors import InputError
from widetree._runtime.progress import progress
from widetree._runtime.workers import Workers
from widetree.cluster_tests.gaussian_null import GaussianNull
from widetree.cluster_tests.node_samples import NodeSample, TreeBuilder
from widetree.cluster_tests.node_tester import Tester
from widetree.cluster_tests.split_strength import merge_strengths, polished, strength_of
from widetree.data.containers.conversion import as_dataset

_LEVEL = 0.05
_ROWS_A_GROUP = 1000


@dataclass(frozen=True)
class SplitTest:
    """The test of one split.

    Attributes
    ----------
    p_value : float
        The chance that one Gaussian population can be split as well.
    cluster_index : float
        The share of the sum of squares that lies within the two groups.
    sizes : tuple of int
        The groups' sizes, in the sorted order of their labels.
    replicates : int
        How many null sets were drawn, or 0 where the p-value needed no simulation.

    Examples
    --------
    >>> import numpy as np
    >>> import widetree as wt
    >>> X = np.random.default_rng(0).normal(size=(12, 50))
    >>> X[6:] += 3
    >>> wt.sigclust(X, [0] * 6 + [1] * 6, replicates=99).sizes
    (6, 6)
    """

    p_value: float
    cluster_index: float
    sizes: tuple[int, int]
    replicates: int


def sigclust(
    X: Any,
    groups: ArrayLike,
    replicates: int = 999,
    seed: int = 0,
    *,
    threads: int | None = None,
    client: Any = None,
) -> SplitTest:
    """Test a split in two against the best split of one Gaussian, in Euclidean distance.

    Parameters
    ----------
    X : array, sparse matrix, data frame, AnnData or Dataset
        Samples in rows. It is not transformed.
    groups : array
        One of two labels for each sample. They may have been found in the same data.
    replicates : int
        The number of null sets, up to 1,000,000.
    seed : int
        The same seed gives the same result.
    threads : int, optional
        By default, one for each usable core. The result does not depend on it.
    client : dask.distributed.Client, optional
        A cluster to compute on.

    Returns
    -------
    SplitTest
        The p-value and the cluster index.

    Raises
    ------
    InputError
        If X holds distances, or `groups` does not give each sample one of exactly two labels.

    References
    ----------
    Liu, Hayes, Nobel and Marron (2008), Statistical significance of clustering for high-dimension,
    low-sample size data. Journal of the American Statistical Association 103, 1281-1293.

    Examples
    --------
    >>> import numpy as np
    >>> import widetree as wt
    >>> X = np.random.default_rng(0).normal(size=(12, 50))
    >>> X[6:] += 3
    >>> bool(wt.sigclust(X, [0] * 6 + [1] * 6, replicates=99).p_value < 0.05)
    True
    """
    data = as_dataset(X)
    recipe = TreeBuilder.checked(data, "ward", "euclidean")
    with Workers(threads, client) as workers:
        tester = Tester(data, recipe, _of_best_split, replicates, seed, workers)
        second = _second_group(groups, data.values.shape[0])
        sides = np.flatnonzero(~second), np.flatnonzero(second)

        def observed(null: GaussianNull, sample: NodeSample) -> Floats:
            # A better search than the null's would pass for a stronger split.
            of_groups = strength_of(null.pattern, second[sample.rows][None, None])
            return np.minimum(of_groups, null.observed(sample))

        with progress("SigClust", 1) as advance:
            outcome = tester.test(sides, _LEVEL, advance, observed=observed)
        index = _cluster_index(tester, sides)
    return SplitTest(outcome.p_value, index, (len(sides[0]), len(sides[1])), outcome.replicates)


def _second_group(groups: ArrayLike, count: int) -> Bools:
    labels = np.asarray(groups)
    if labels.shape != (count,):
        raise InputError(f"groups needs one label a sample, {count:,}; got shape {labels.shape}")
    names, numbers = np.unique(
        labels.astype(str) if labels.dtype == object else labels, return_inverse=True
    )
    if len(names) != 2:
        raise InputError(f"groups must hold exactly 2 different labels; got {len(names):,}")
    second: Bools = numbers == 1
    return second


def _of_best_split(pattern: Floats, compared: Floats, recipe: TreeBuilder) -> Floats:
    strengths, contrasts = merge_strengths(pattern, recipe.children(compared))
    leading = contrasts[:, None] @ pattern @ pattern @ pattern @ pattern
    starts = np.concatenate([contrasts[:, None], leading], axis=1)
    best: Floats = np.maximum(polished(pattern, starts), strengths.max(axis=1))
    return best[:, None]


def _cluster_index(tester: Tester, sides: tuple[Ints, Ints]) -> float:
    chosen = [tester.shuffled(side)[:_ROWS_A_GROUP] for side in sides]
    spreads, across = tester.reader.sample(np.concatenate(chosen)).spreads(len(chosen[0]))
    sizes = np.array([len(side) for side in sides])
    within = (sizes - 1) * spreads
    total = (sizes @ within + sizes.prod() * across) / sizes.sum()
    return float(within.sum() / total) if total > 0 else 1.0
