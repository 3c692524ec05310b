"""SciPy's `linkage`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from widetree._runtime.arrays import Floats, Matrix
from widetree._runtime.errors import InputError, TooLargeError
from widetree._runtime.memory import reserve
from widetree._runtime.progress import log
from widetree._runtime.workers import Workers
from widetree.distances.precomputed import samples_of
from widetree.distances.tiles import Distances
from widetree.engines.batches import link_checked_stack
from widetree.engines.defaults import checked_pair
from widetree.engines.merges import Merges, linkage_matrix
from widetree.engines.selection import choose_plan
from widetree.engines.updates import BY_ORDER, ON_SQUARES
from widetree.matrices.checks import as_numbers
from widetree.metrics.metric import Metric, MetricLike
from widetree.metrics.registry import distances_for
from widetree.metrics.small_inputs import small_matrix
from widetree.tree.tree import Tree

MOST_ORDERED = 50_000  # optimal ordering takes cubic time

_SMALL_ENGINE = "Engine: whole matrix, because the input is small."


def linkage(
    y: Any,
    method: str = "single",
    metric: MetricLike = "euclidean",
    optimal_ordering: bool = False,
    *,
    weights: ArrayLike | None = None,
    threads: int | None = None,
    memory: float | None = None,
    client: Any = None,
) -> Floats:
    """Cluster exactly, and return the matrix that `scipy.cluster.hierarchy.linkage` would.

    Parameters
    ----------
    y : array, sparse matrix or Dask array
        Samples in rows, or a condensed vector of distances, or with `metric="precomputed"` a
        square matrix of them. It is never transformed.
    method : str
        "single", "complete", "average", "weighted", "ward", "centroid" or "median".
    metric : str or callable
        A metric's name, or a function of two rows. It is ignored for a condensed vector.
    optimal_ordering : bool
        Flip branches so that neighbouring leaves' distances have the least sum.
    weights : array, optional
        A sample of weight w counts as w copies.
    threads : int, optional
        By default, one for each usable core. The result does not depend on it.
    memory : float, optional
        The budget in bytes; by default, what is available.
    client : dask.distributed.Client, optional
        A cluster to compute the distances on.

    Returns
    -------
    ndarray of shape (n - 1, 4)
        For each merge, the two nodes joined, its height and the number of samples under it.

    Raises
    ------
    InputError
        If the data or an argument cannot be used.
    TooLargeError
        If the tree or its ordering cannot fit. This is raised before the tree is built.

    References
    ----------
    Müllner (2011), Modern hierarchical, agglomerative clustering algorithms. arXiv:1109.2378.

    Examples
    --------
    >>> linkage([[0.0], [1.0], [5.0]], "average").tolist()
    [[0.0, 1.0, 1.0, 2.0], [2.0, 3.0, 4.5, 3.0]]
    """
    workers, values = Workers(threads, client), as_numbers(y)
    metric = "precomputed" if values.ndim == 1 else metric
    if optimal_ordering and values.ndim > 0:
        rows = values.shape[0]
        reserve_ordering((samples_of(rows) or 0) if values.ndim == 1 else rows, memory)
    matrix, _ = link(values, method, metric, workers, weights=weights, memory=memory)
    if optimal_ordering:
        with workers:
            tree = in_best_order(Tree.from_linkage(matrix), values, metric, workers, memory)
        return tree.to_linkage()
    return matrix


def reserve_ordering(count: int, memory: float | None) -> None:
    """Refuse to order too many samples optimally. Call this before building their tree."""
    job, advice = f"optimal ordering of {count:,} samples", "leave optimal ordering off"
    reserve(24 * count**2, job, memory, advice)
    if count > MOST_ORDERED:
        raise TooLargeError(f"{job} is past the limit of {MOST_ORDERED:,}; {advice}")


def in_best_order(
    tree: Tree, values: Matrix, metric: MetricLike, workers: Workers, memory: float | None
) -> Tree:
    reserve_ordering(tree.n_samples, memory)
    square = distances_for(values, metric, workers).matrix(workers)
    return tree.optimally_ordered(square, threads=workers.threads)


def link(
    values: Matrix,
    method: str,
    metric: MetricLike,
    workers: Workers,
    *,
    weights: ArrayLike | None = None,
    memory: float | None = None,
    allow_missing: bool = False,
    sample_names: Sequence[str] = (),
    feature_names: Sequence[str] = (),
    announce: Callable[[str], None] = log.debug,
) -> tuple[Floats, str]:
    """Return the linkage matrix, and a sentence on which engine made it and why."""
    metric = checked_pair(method, metric)
    if weights is not None and metric.fitted:
        raise InputError(f"metric {metric.name!r} is fitted to the samples, so it takes no weights")
    squared = _on_squares(method, metric)
    if weights is None and (square := small_matrix(values, metric, squared, memory)) is not None:
        announce(_SMALL_ENGINE)
        return link_checked_stack(square[None], method, squared)[0], _SMALL_ENGINE
    with workers:
        distances = distances_for(
            values,
            metric,
            workers,
            squared,
            memory=memory,
            allow_missing=allow_missing,
            sample_names=sample_names,
            feature_names=feature_names,
        )
        plan = choose_plan(distances, method, _sizes(weights, distances.count), memory, workers)
        engine = f"Engine: {plan.engine}, because {plan.reason}."
        announce(engine)
        return linkage_matrix(_in_true_units(plan.run(), squared, distances)), engine


def spanning_edges(values: Matrix, metric: Metric, workers: Workers) -> Merges:
    """Return single linkage's merges as the edges of the minimum spanning tree, shortest first."""
    squared = _on_squares("single", metric)
    with workers:
        distances = distances_for(values, metric, workers, squared, allow_missing=False)
        edges = choose_plan(distances, "single", None, None, workers).run()
        return _in_true_units(edges, squared, distances)


def _on_squares(method: str, metric: Metric) -> bool:
    return method in ON_SQUARES or (metric.euclidean and method in BY_ORDER)


def _sizes(weights: ArrayLike | None, count: int) -> Floats | None:
    if weights is None:
        return None
    sizes: Floats = as_numbers(weights).astype(np.float64)
    if sizes.shape != (count,):
        raise InputError(f"weights needs one number a sample, {count:,}; got shape {sizes.shape}")
    for row in np.flatnonzero(~((sizes >= 1e-30) & (sizes <= 1e30)))[:1]:
        raise InputError(
            f"weights must be positive, from 1e-30 to 1e30, but that of row {row} is {sizes[row]}"
        )
    return sizes


def _in_true_units(merges: Merges, squared: bool, distances: Distances) -> Merges:
    heights = np.sqrt(np.maximum(merges.heights, 0)) if squared else merges.heights
    tiny = merges.take(np.abs(heights) < 1e-150)
    for at in np.flatnonzero(distances.underflowed(tiny.first, tiny.second))[:1]:
        raise InputError(
            f"rows {tiny.first[at]} and {tiny.second[at]} differ by too little, beside the largest "
            "values, for floating point to hold their distance; round or rescale the data"
        )
    with np.errstate(over="ignore"):
        heights = heights * distances.unit
    if not np.isfinite(heights).all():
        raise InputError("the heights are beyond floating-point range; rescale the data")
    return merges._replace(heights=heights)
