"""Support for each clade from Shimodaira's multiscale bootstrap of the features."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from widetree._runtime.arrays import Floats, Ints, frozen
from widetree._runtime.errors import InputError, limited_count
from widetree._runtime.jit import kernel
from widetree._runtime.memory import reserve
from widetree._runtime.progress import progress
from widetree._runtime.seeds import stream
from widetree._runtime.workers import Workers, spans
from widetree.data.containers.conversion import as_dataset
from widetree.engines.batches import link_stack
from widetree.engines.defaults import method_and_metric
from widetree.engines.updates import ON_SQUARES
from widetree.metrics.metric import MetricLike
from widetree.metrics.registry import dataset_distances
from widetree.tree.supplied import tree_for
from widetree.tree.tree import Tree
from widetree.validation.reweighting import Reweighting, reweighting

SCALES = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.1, 1.2, 1.3, 1.4)

MOST_REPLICATES = 10**6
MOST_SCALES = 1000
MOST_TREES = 10**7

# The curve is fitted on the scales whose frequency is this far from 0 and 1, if there are enough.
_INFORMATIVE = 0.001
_FEWEST_SCALES = 3


@dataclass(frozen=True, eq=False, repr=False)
class Support:
    """What `bootstrap_support` found. Entry i of an array is for the clade made by merge i.

    Attributes
    ----------
    tree : Tree
        The tree whose clades were assessed.
    au, bp : ndarray
        Each clade's approximately unbiased and bootstrap probability.
    au_error, bp_error : ndarray
        Their standard errors.
    scales : ndarray
        The numbers of features drawn, as multiples of the number in the data.
    frequencies : ndarray of shape (scales, merges)
        The share of the trees at each scale that hold each clade.
    replicates : ndarray of int
        The number of draws at each scale on which the metric was defined.

    Examples
    --------
    >>> import numpy as np
    >>> import widetree as wt
    >>> X = np.random.default_rng(0).normal(size=(12, 50))
    >>> X[6:] += 3
    >>> support = wt.bootstrap_support(X, "average", replicates=20)
    >>> support.au.shape, support.frequencies.shape
    ((11,), (10, 11))
    """

    tree: Tree
    au: Floats
    bp: Floats
    au_error: Floats
    bp_error: Floats
    scales: Floats
    frequencies: Floats
    replicates: Ints

    def labels(self, level: float = 0.95) -> Ints:
        """Number the largest clades below the root with AU of at least `level`.

        Parameters
        ----------
        level : float
            The least AU that counts as support.

        Returns
        -------
        ndarray of int
            Each sample's clade from 1, or 0 if it is in none.

        Raises
        ------
        InputError
            Unless `level` is above 0 and at most 1.

        Examples
        --------
        >>> import numpy as np
        >>> import widetree as wt
        >>> X = np.random.default_rng(0).normal(size=(12, 50))
        >>> X[6:] += 3
        >>> support = wt.bootstrap_support(X, "average", replicates=20)
        >>> support.labels().tolist()
        [2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1]
        """
        if not (isinstance(level, Real) and 0 < level <= 1):
            raise InputError(f"level must be above 0 and at most 1; got {level!r}")
        count = self.tree.n_samples
        undone = np.zeros(2 * count - 1, bool)
        undone[-1] = True
        for merge in range(count - 2, -1, -1):
            undone[count + merge] &= merge == count - 2 or self.au[merge] < level
            undone[self.tree.children[merge]] = undone[count + merge]
        return self.tree.labels_without(undone[count:], min_size=2)

    def __repr__(self) -> str:
        return (
            f"Support({(self.au[:-1] >= 0.95).sum():,} of {len(self.au) - 1:,} clades with AU of "
            f"0.95 or more, from {self.replicates.sum():,} trees at {len(self.scales)} scales)"
        )


@dataclass(frozen=True)
class _Job:
    """A clade is the sum of its samples' random `keys`; `clades` are the tree's, sorted."""

    data: Reweighting
    features: int
    method: str
    keys: Ints
    clades: Ints
    seed: int


def bootstrap_support(
    X: Any,
    method: str | None = None,
    metric: MetricLike | None = None,
    replicates: int = 1000,
    seed: int = 0,
    *,
    scales: Sequence[float] = SCALES,
    tree: Any = None,
    threads: int | None = None,
    client: Any = None,
) -> Support:
    """Return the approximately unbiased (AU) and bootstrap (BP) probability of each clade.

    At each scale r, `replicates` trees are built from r times as many features as X has, drawn with
    replacement.

    Parameters
    ----------
    X : array, sparse matrix, data frame or Dataset
        Samples in rows. It is not transformed.
    method, metric : str, optional
        They default to those of `cluster`; R's pvclust uses "average" and "correlation".
    replicates : int
        Trees at each scale, up to 1,000,000.
    seed : int
        The same seed gives the same result on any number of threads.
    scales : sequence of float
        How many features to draw, as multiples of their number. Up to 1,000 scales.
    tree : Tree or linkage matrix, optional
        The tree to assess, if `method` and `metric` have already built it from X.
    threads : int, optional
        By default, one for each usable core.
    client : dask.distributed.Client, optional
        A cluster to build the trees on.

    Returns
    -------
    Support
        AU, BP and their standard errors for each merge of the tree.

    Raises
    ------
    InputError
        If X holds distances, or the scales give fewer than three numbers of features.
    TooLargeError
        Past the limits above, or 10,000,000 trees in all, or the available memory.

    References
    ----------
    Shimodaira (2004), Approximately unbiased tests of regions using multistep-multiscale
    bootstrap resampling. Annals of Statistics 32, 2616-2641.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(6, 50)) + 9 * (np.arange(6)[:, None] // 3)
    >>> bootstrap_support(X, "average", replicates=20).labels().max().item()
    2
    """
    dataset = as_dataset(X)
    count, features = dataset.values.shape
    method, metric = method_and_metric(dataset, method, metric)
    if metric.takes_distances:
        raise InputError("bootstrap support resamples features, so it cannot use distances")
    replicates = limited_count("replicates", replicates, 1, MOST_REPLICATES)
    draws = _draws(scales, features)
    limited_count("replicates times the number of scales", replicates * len(draws), 1, MOST_TREES)
    squared = method in ON_SQUARES
    with Workers(threads, client) as workers:
        reserve(64 * count**2 * workers.threads, f"bootstrap support for {count:,} samples")
        distances = dataset_distances(dataset, metric, workers, squared)
        if tree is None:
            tree = link_stack(distances.matrix(workers)[None], method, squared)[0]
            tree[:, 2] *= distances.unit
        tree = tree_for(tree, dataset)
        keys = stream(seed).integers(-(2**63), 2**63, count)
        own = _clade_keys(tree.to_linkage()[None], keys)[0]
        order = np.argsort(own)
        data = reweighting(dataset.values, metric, squared)
        job = _Job(data, features, method, keys, own[order], seed)
        batch = min(2**18 // count**2, 2**19 // features, 2**32 // (count**2 * features), 50)
        parts = spans(replicates, batch)
        tasks = ((*scale, part) for scale in enumerate(draws.tolist()) for part in parts)
        held, built = np.zeros((len(draws), count - 1)), np.zeros(len(draws), np.int64)
        with progress("Bootstrap", len(draws) * len(parts)) as advance:
            for task, (found, trees) in enumerate(workers.map(_count, job, tasks)):
                held[task // len(parts), order] += found
                built[task // len(parts)] += trees
                advance(1)
    usable = built > 0
    if usable.sum() < _FEWEST_SCALES:
        raise InputError(
            f"the metric {metric.name!r} is undefined on nearly every draw of the features, since "
            "some sample has too few distinct values; drop such samples or choose another metric"
        )
    ratios, built = draws[usable] / features, built[usable]
    frequencies = held[usable] / built[:, None]
    fitted = multiscale_fit(frequencies, ratios, built)
    return Support(tree, *map(frozen, (*fitted, ratios, frequencies, built)))


def multiscale_fit(
    frequencies: Floats, scales: Floats, replicates: Ints
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return AU, BP and their standard errors, from frequencies by scale and clade.

    The normal quantile of 1 - frequency at scale r is fitted as v sqrt(r) + c / sqrt(r), for a
    distance v to the clade's boundary of curvature c. Then AU is Phi(c - v) and BP is Phi(-c - v).
    """
    from scipy.special import ndtr, ndtri

    # One stray tree says nothing of how the frequency changes with the scale.
    least = np.maximum(_INFORMATIVE, 1.5 / replicates[:, None])
    informative = (frequencies > least) & (frequencies < 1 - least)
    curved = informative.sum(axis=0) >= _FEWEST_SCALES
    shares = np.where(informative, frequencies, 0.5)[:, curved]
    quantiles = -ndtri(shares)
    weights = informative[:, curved] * replicates[:, None] * np.square(_density(quantiles))
    weights = weights / (shares * (1 - shares))
    design = np.column_stack([scales**0.5, scales**-0.5])
    covariances = np.linalg.inv(np.einsum("sc,si,sj->cij", weights, design, design))
    coefficients = np.einsum("cij,sj,sc->ci", covariances, design, weights * quantiles)
    contrasts = np.array([[-1, 1], [-1, -1]])
    scores = contrasts @ coefficients.T
    values = np.tile(frequencies.mean(axis=0) >= 0.5, (2, 1)).astype(np.float64)
    errors = np.zeros_like(values)
    values[:, curved] = ndtr(scores)
    variances = np.einsum("ki,cij,kj->kc", contrasts, covariances, contrasts)
    errors[:, curved] = _density(scores) * np.sqrt(variances)
    return values[0], values[1], errors[0], errors[1]


def _density(scores: Floats) -> Floats:
    return np.asarray(np.exp(-np.square(scores) / 2) / np.sqrt(2 * np.pi))


def _draws(scales: Sequence[float], features: int) -> Ints:
    """Return the distinct numbers of features to draw."""
    if isinstance(scales, Sized) and getattr(scales, "shape", None) != ():
        limited_count("the number of scales", len(scales), 0, MOST_SCALES)
    ratios = np.asarray(scales, object)
    if not all(isinstance(ratio, Real) and 0 < float(ratio) <= 100 for ratio in ratios.flat):
        raise InputError(f"scales must be numbers above 0 and at most 100; got {scales!r}")
    draws = np.unique(np.maximum(np.array(scales, float) * features + 1e-9, 1).astype(np.int64))
    if len(draws) < _FEWEST_SCALES:
        raise InputError(
            f"bootstrap support needs scales that give {_FEWEST_SCALES} different numbers of "
            f"features; with {features:,} in the data these give {len(draws)}"
        )
    return draws


def _count(job: _Job, task: tuple[int, int, slice]) -> tuple[Ints, int]:
    """Return how many of a batch's trees hold each clade, and how many trees it has."""
    scale, drawn, part = task
    picks = stream(job.seed, scale, part.start).integers(
        job.features, size=(part.stop - part.start, drawn)
    )
    weights = np.array([np.bincount(row, minlength=job.features) for row in picks])
    stack = job.data.dissimilarities(weights)
    if not (defined := np.isfinite(stack).all(axis=(1, 2))).all():
        stack = stack[defined]
    if len(stack) == 0:
        return np.zeros_like(job.clades), 0
    found = _clade_keys(link_stack(stack, job.method, job.method in ON_SQUARES), job.keys).ravel()
    places = np.searchsorted(job.clades, found) % len(job.clades)
    return np.bincount(places[job.clades[places] == found], minlength=len(job.clades)), len(stack)


def _clade_keys(linkages: Floats, keys: Ints) -> Ints:
    sums = np.empty((len(linkages), 2 * len(keys) - 1), np.int64)
    sums[:, : len(keys)] = keys
    _sum_upwards(np.ascontiguousarray(linkages), sums.view(np.uint64))
    return sums[:, len(keys) :]


@kernel
def _sum_upwards(linkages: Floats, sums: Ints) -> None:
    merges = linkages.shape[1]
    for tree in range(len(linkages)):
        for merge in range(merges):
            left, right = int(linkages[tree, merge, 0]), int(linkages[tree, merge, 1])
            sums[tree, merges + 1 + merge] = sums[tree, left] + sums[tree, right]
