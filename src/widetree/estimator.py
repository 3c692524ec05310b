"""The scikit-learn estimator."""

import heapq
import inspect
from collections.abc import Callable
from numbers import Real
from typing import Any, Self, TypeGuard

import numpy as np
from scipy.sparse import coo_array, vstack
from scipy.sparse.csgraph import breadth_first_order
from scipy.spatial.distance import squareform

from widetree._runtime.arrays import Floats, Ints, Matrix
from widetree._runtime.errors import InputError, import_extra, whole_number
from widetree._runtime.workers import Workers, spans
from widetree.distances.tiles import Distances
from widetree.engines.defaults import checked_pair
from widetree.engines.linkage import linkage, spanning_edges
from widetree.engines.merges import linkage_matrix
from widetree.engines.updates import INVERTING, ON_SQUARES
from widetree.matrices.checks import as_matrix, as_numbers, dense_block, is_sparse
from widetree.matrices.tensors import from_tensor, is_tensor
from widetree.metrics.metric import Metric, MetricLike
from widetree.metrics.registry import METRICS, checked_metric, distances_for
from widetree.tree.tree import Tree

import_extra("sklearn", "sklearn", "AgglomerativeClustering")

from sklearn.base import BaseEstimator, ClusterMixin  # noqa: E402
from sklearn.neighbors import VALID_METRICS  # noqa: E402
from sklearn.utils.validation import check_is_fitted, check_memory, validate_data  # noqa: E402

_SKLEARN_NAMES: dict[Any, str] = {"l1": "cityblock", "manhattan": "cityblock", "l2": "euclidean"}


class AgglomerativeClustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """scikit-learn's estimator, with widetree's linkages and metrics, and `predict`.

    Parameters
    ----------
    n_clusters : int or None
        With neither this nor `distance_threshold`, significance tests choose the clusters.
    metric : str or callable
        A metric's name, a function from X to its matrix of distances, or a function of two rows.
        With "precomputed", X is that matrix. Only a matrix's upper triangle is read.
    memory : str or joblib.Memory, optional
        Where to cache the tree, so that fitting again with another cut is quick.
    linkage : str
        Any method of `widetree.linkage`.
    distance_threshold : float, optional
        Merges at or above this height are undone. It needs `n_clusters=None`.
    compute_full_tree, compute_distances : bool
        Accepted; the whole tree and its heights are always computed.
    threads : int, optional
        By default, one for each usable core.

    Attributes
    ----------
    labels_, n_clusters_, children_, distances_, n_leaves_, n_connected_components_
        As in scikit-learn, with the same numbering.
    tree_ : Tree
        The whole tree.

    References
    ----------
    Müllner (2011), Modern hierarchical, agglomerative clustering algorithms. arXiv:1109.2378.

    Examples
    --------
    >>> model = AgglomerativeClustering(2).fit([[0], [1], [5], [7]])
    >>> model.labels_.tolist(), model.predict([[6]]).tolist()
    ([1, 1, 0, 0], [0])
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: MetricLike = "euclidean",
        memory: Any = None,
        linkage: str = "ward",
        distance_threshold: float | None = None,
        compute_full_tree: bool | str = "auto",
        compute_distances: bool = True,
        threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.memory = memory
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_full_tree = compute_full_tree
        self.compute_distances = compute_distances
        self.threads = threads

    def fit(self, X: Any, y: object = None) -> Self:
        """Build the tree and cut it.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            Samples in rows, or with `metric="precomputed"` their square matrix of distances.
        y : object
            Ignored.

        Returns
        -------
        AgglomerativeClustering
            This estimator, fitted.

        Raises
        ------
        ValueError
            If the data or a parameter cannot be used. InputError is a kind of it.
        TooLargeError
            If the tree cannot fit.

        Examples
        --------
        >>> AgglomerativeClustering(None, distance_threshold=3).fit([[0], [1], [9]]).n_clusters_
        2
        """
        values = validate_data(self, _untracked(X), accept_sparse="csr", ensure_min_samples=2)
        self._check_cut(values.shape[0])
        metric = checked_pair(self.linkage, self._metric)
        source = values
        if _gives_matrix(self.metric):
            source = _upper_triangle(self.metric(values), values.shape[0])
            metric = checked_metric("precomputed")
        elif metric.takes_distances:
            source = _upper_triangle(values, values.shape[0])
        build = check_memory(self.memory).cache(_tree_and_children)
        tree, children = build(source, self.linkage, metric, self.threads)
        count = self.n_clusters
        if self.distance_threshold is not None:
            count = 1 + int((tree.monotone_heights >= self.distance_threshold).sum())
        if count is None:
            from widetree.cluster_tests.significance import significance

            recipe: dict[str, Any] = {"method": self.linkage, "metric": metric}
            source = squareform(source) if metric.takes_distances else source
            labels = significance(source, tree=tree, threads=self.threads, **recipe).labels - 1
        elif self.linkage in INVERTING:
            labels = tree.cut(count) - 1
        else:
            labels = _numbered_as_sklearn(tree, children, count)
        self.tree_, self.labels_, self.n_clusters_ = tree, labels, int(labels.max()) + 1
        self.children_, self.distances_ = children, tree.heights.copy()
        self.n_leaves_, self.n_connected_components_ = tree.n_samples, 1
        self._values: Matrix = None if self._metric.takes_distances else as_matrix(values).copy()
        return self

    def _check_cut(self, samples: int) -> None:
        threshold = self.distance_threshold
        if self.n_clusters is not None and threshold is not None:
            raise InputError("set n_clusters=None to use distance_threshold")
        if self.n_clusters is not None:
            whole_number("n_clusters", self.n_clusters, 1, samples)
        if threshold is not None and not (isinstance(threshold, Real) and threshold >= 0):
            raise InputError(f"distance_threshold must be a number from 0 up; got {threshold!r}")

    def predict(self, X: Any) -> Ints:
        """Give each new sample the cluster that is nearest by the linkage's own rule.

        That is the nearest member for single linkage, the farthest for complete, the mean distance
        for average and weighted, and the centroid for the rest. With `metric="precomputed"`, X
        holds each new sample's distances to the fitted ones, and the mean stands for the centroid.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            New samples in rows.

        Returns
        -------
        ndarray of int
            Each one's cluster, numbered as in `labels_`.

        Raises
        ------
        ValueError
            If the estimator is not fitted, the features differ, or the metric is "madd",
            "seuclidean" or "mahalanobis", which do not extend to new samples.

        Examples
        --------
        >>> AgglomerativeClustering(2).fit([[0], [1], [5], [7]]).predict([[2], [6]]).tolist()
        [1, 0]
        """
        check_is_fitted(self)
        new = as_matrix(validate_data(self, _untracked(X), accept_sparse="csr", reset=False))
        order = np.argsort(self.labels_, kind="stable")
        sizes = np.bincount(self.labels_)
        starts = np.cumsum(sizes) - sizes
        fold = {"single": np.minimum, "complete": np.maximum}.get(self.linkage, np.add)
        unbiased = self._metric.noise_aware
        by_centroid = self.linkage in ON_SQUARES or unbiased

        def scores(tile: Floats) -> Floats:
            if fold is np.add or unbiased:
                return np.asarray(np.add.reduceat(tile, starts, axis=1) / sizes)
            return np.asarray(fold.reduceat(tile, starts, axis=1))

        if self._values is None:
            return np.asarray(scores(dense_block(new, slice(None))[:, order]).argmin(axis=1))
        if _gives_matrix(function := self.metric):
            # The function knows only square matrices, so new samples join the fitted ones in turn.
            tiles = (
                np.asarray(function(_stacked(self._values, new[part])))[order, len(order) :].T
                for part in spans(new.shape[0], max(len(order), 1024))
            )
            return np.concatenate([scores(tile).argmin(axis=1) for tile in tiles])
        with Workers(self.threads) as workers:
            both, metric = self._metric.extended(_stacked(self._values, new), self._values)
            distances = distances_for(both, metric, workers, by_centroid)
            spreads = np.zeros(len(sizes))
            if by_centroid:
                # The mean squared distance to the members, less this, is that to the centroid. The
                # unbiased form does not put a noisy cluster at a loss.
                pairs = sizes * np.maximum(sizes - unbiased, 1)
                members = np.split(order, starts[1:])
                spreads = np.array([_total(distances, rows) for rows in members]) / (2 * pairs)

            def nearest(part: slice) -> Ints:
                rows = slice(len(order) + part.start, len(order) + part.stop)
                tiles = [distances.tile(rows, order[at]) for at in spans(len(order), 1024)]
                return np.asarray((scores(np.hstack(tiles)) - spreads).argmin(axis=1))

            parts = spans(new.shape[0], min(1024, 2**22 // len(order)))
            return np.concatenate(list(distances.allowed_workers(workers).map_here(nearest, parts)))

    @property
    def _metric(self) -> Metric:
        name = self.metric
        return checked_metric(_SKLEARN_NAMES.get(name, name) if isinstance(name, str) else name)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        metric = METRICS.get(str(self.metric).lower(), Metric())  # only `fit` may refuse a name
        tags.input_tags.pairwise, tags.input_tags.sparse = metric.takes_distances, metric.sparse
        return tags


def _gives_matrix(metric: MetricLike) -> TypeGuard[Callable[[Any], Any]]:
    """Tell scikit-learn's kind of function, which takes X alone, from SciPy's, of two rows."""
    if not callable(metric):
        return False
    try:
        inspect.signature(metric).bind("X")
    except (TypeError, ValueError):
        return False
    return True


def _upper_triangle(distances: Any, samples: int) -> Floats:
    """Condense a square matrix, unless its upper triangle plainly holds no distances."""
    square = as_numbers(distances)
    if is_sparse(square) or square.shape != (samples, samples):
        raise InputError(
            f"the distances must be a dense square matrix, {samples:,} x {samples:,}; got "
            f"{'a sparse one of ' * is_sparse(square)}shape {square.shape}"
        )
    upper: Floats = squareform(square, checks=False)
    if not upper.any() and np.tril(square, -1).any():
        raise InputError("the distances are below the diagonal, which is not read; pass X.T")
    if np.allclose(square.diagonal(), 1) and upper.max() <= 1 + 1e-6:
        raise InputError(
            "distances have a zero diagonal, but this one is 1; are these similarities?"
        )
    return upper


def _tree_and_children(
    values: Matrix, method: str, metric: Metric, threads: int | None
) -> tuple[Tree, Ints]:
    """Build the tree, and give each merge's children in scikit-learn's order."""
    if method != "single" or metric.is_function or metric.name not in VALID_METRICS["ball_tree"]:
        tree = Tree.from_linkage(linkage(values, method, metric, threads=threads))
        return tree, tree.children.copy()
    # Here scikit-learn grows a spanning tree from sample 0, and lists first the side reached first.
    edges = spanning_edges(values, metric, Workers(threads))
    tree = Tree.from_linkage(linkage_matrix(edges))
    graph = coo_array((np.ones(len(edges.first)), edges[:2]), (tree.n_samples, tree.n_samples))
    _, reached_from = breadth_first_order(graph.tocsr(), 0, directed=False)
    earlier = np.where(reached_from[edges.second] == edges.first, edges.first, edges.second)
    flipped = tree.starts[earlier] >= tree.starts[tree.children[:, 1]]
    return tree, np.where(flipped[:, None], tree.children[:, ::-1], tree.children)


def _numbered_as_sklearn(tree: Tree, children: Ints, count: int) -> Ints:
    """Undo the last merges. scikit-learn numbers the clusters by their places in this heap."""
    heap = [-tree.root]
    for left, right in children[::-1][: count - 1].tolist():
        heapq.heappush(heap, -left)
        heapq.heappushpop(heap, -right)
    labels = np.empty(tree.n_samples, np.int64)
    for label, node in enumerate(heap):
        labels[tree.members(-node)] = label
    return labels


def _stacked(fitted: Matrix, new: Matrix) -> Matrix:
    if is_sparse(fitted) or is_sparse(new):
        return vstack([fitted, new], format="csr")
    return np.concatenate([fitted, new])


def _total(distances: Distances, rows: Ints) -> float:
    parts = [rows[part] for part in spans(len(rows), 1024)]
    return sum(float(distances.tile(first, second).sum()) for first in parts for second in parts)


def _untracked(X: Any) -> Any:
    return from_tensor(X) if is_tensor(X) else X
