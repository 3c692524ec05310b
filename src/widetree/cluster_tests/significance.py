"""Which clusters are real: a test at each node from the root down."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from widetree._runtime.arrays import Floats, Ints, frozen
from widetree._runtime.errors import InputError
from widetree._runtime.progress import progress
from widetree._runtime.workers import Workers
from widetree.cluster_tests.node_samples import TreeBuilder
from widetree.cluster_tests.node_tester import FEWEST_SAMPLES, Tester
from widetree.cluster_tests.split_bound import SMALLEST_SIDE
from widetree.cluster_tests.split_strength import merge_strengths, tree_statistics
from widetree.data.containers.conversion import as_dataset
from widetree.metrics.metric import MetricLike
from widetree.tree.supplied import tree_for
from widetree.tree.tree import Tree


@dataclass(frozen=True)
class NodeTest:
    """The test of whether the `size` samples under `node` are one population.

    Attributes
    ----------
    node, size : int
        The node's number in the tree, and how many samples are under it.
    p_value, level : float
        The test's p-value, and the node's share of alpha.
    significant : bool
        Whether the p-value is at most the level.
    split : int
        The merge that a significant test undoes: the node itself, or one below it when only
        outliers join above that.
    replicates : int
        How many null sets were drawn, or 0 where the p-value needed no simulation.

    Examples
    --------
    >>> import numpy as np
    >>> import widetree as wt
    >>> X = np.random.default_rng(0).normal(size=(12, 50))
    >>> X[6:] += 3
    >>> root = wt.significance(X, method="ward").nodes[0]
    >>> root.size, root.significant
    (12, True)
    """

    node: int
    size: int
    p_value: float
    level: float
    significant: bool
    split: int
    replicates: int


@dataclass(frozen=True, eq=False, repr=False)
class Significance:
    """What `significance` found.

    Attributes
    ----------
    p_value : float
        The root's p-value, against all samples being one Gaussian population.
    labels : ndarray of int
        Each sample's significant cluster, from 1.
    alpha : float
        The greatest chance of any false split.
    nodes : tuple of NodeTest
        Every test, parents first.
    tree : Tree
        The tree that was tested.
    method, metric : str
        The linkage and the metric that built it and the null's trees.

    Examples
    --------
    >>> import numpy as np
    >>> import widetree as wt
    >>> X = np.random.default_rng(0).normal(size=(12, 50))
    >>> X[6:] += 3
    >>> wt.significance(X, method="ward").n_clusters
    2
    """

    p_value: float
    labels: Ints
    alpha: float
    nodes: tuple[NodeTest, ...]
    tree: Tree
    method: str
    metric: str

    @property
    def n_clusters(self) -> int:
        """The number of significant clusters, or 1 if there is no evidence of any."""
        return int(self.labels.max())

    @property
    def summary(self) -> str:
        """The finding, in a few words."""
        if not self.nodes:
            return f"no evidence of clusters: a test needs at least {FEWEST_SAMPLES} samples"
        found = "no evidence of" if self.n_clusters == 1 else f"{self.n_clusters:,} significant"
        return f"{found} clusters at alpha = {self.alpha:g} (root p = {self.p_value:.2g})"

    def table(self) -> str:
        """Return the tests as aligned text.

        Returns
        -------
        str
            A line of headings, and a line for each test.

        Examples
        --------
        >>> import numpy as np
        >>> import widetree as wt
        >>> X = np.random.default_rng(0).normal(size=(12, 50))
        >>> X[6:] += 3
        >>> wt.significance(X, method="ward").table().split()[:5]
        ['node', 'size', 'p-value', 'level', 'significant']
        """
        lines = [f"{'node':>8} {'size':>8} {'p-value':>9} {'level':>9}  significant"]
        lines += [
            f"{test.node:8} {test.size:8} {test.p_value:9.2g} {test.level:9.2g}  "
            f"{'yes' if test.significant else 'no'}"
            for test in self.nodes
        ]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"Significance({self.summary})"


def significance(
    X: Any,
    alpha: float = 0.05,
    replicates: int | None = None,
    seed: int = 0,
    *,
    method: str | None = None,
    metric: MetricLike | None = None,
    tree: Any = None,
    threads: int | None = None,
    client: Any = None,
) -> Significance:
    """Find the clusters of a tree that one Gaussian population would not give.

    Each node whose parent is significant is tested, at a share of `alpha` in proportion to its
    size, so the chance of any false split is at most `alpha`.

    Parameters
    ----------
    X : array, sparse matrix, data frame, AnnData or Dataset
        Samples in rows. It is not transformed.
    alpha : float
        The family-wise error rate, from 0.000001 to below 1.
    replicates : int, optional
        The number of null sets a node, up to 1,000,000, raised where its level needs more. By
        default a node draws only as many as its verdict needs.
    seed : int
        The same seed gives the same result.
    method, metric : str, optional
        They cluster both the data and the null, and default to those of `cluster`.
    tree : Tree or linkage matrix, optional
        The tree to test, if `method` and `metric` have already built it from X.
    threads : int, optional
        By default, one for each usable core. The result does not depend on it.
    client : dask.distributed.Client, optional
        A cluster to compute on.

    Returns
    -------
    Significance
        The root's p-value, the significant clusters and each node's test.

    Raises
    ------
    InputError
        If the data or an argument cannot be used, or the metric has no test. Only those of angles
        and those that follow from Euclidean distances have one.

    References
    ----------
    Kimes, Liu, Hayes and Marron (2017), Statistical significance for hierarchical clustering.
    Biometrics 73, 811-821.

    Examples
    --------
    >>> import numpy as np
    >>> import widetree as wt
    >>> X = np.random.default_rng(0).normal(size=(12, 50))
    >>> X[6:] += 3
    >>> wt.significance(X, method="ward").labels.tolist()
    [2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1]
    """
    data = as_dataset(X)
    count = data.values.shape[0]
    alpha = checked_alpha(alpha)
    tree = None if tree is None else tree_for(tree, data)
    recipe = TreeBuilder.checked(data, method, metric)
    with Workers(threads, client) as workers:
        tester = Tester(data, recipe, _of_tree, replicates, seed, workers)
        if tree is None:
            tree = recipe.tree(data, workers)
        nodes = _descend(tree, tester, alpha)
    undone = np.zeros(count - 1, bool)
    for test in nodes:
        if test.significant:
            undone[np.array(_path(tree, test.node, test.split)) - count] = True
    return Significance(
        nodes[0].p_value if nodes else 1.0,
        frozen(tree.labels_without(undone)),
        alpha,
        nodes,
        tree,
        recipe.method,
        recipe.metric.name,
    )


def checked_alpha(alpha: object) -> float:
    if not isinstance(alpha, Real) or not 1e-6 <= float(alpha) < 1:
        raise InputError(f"alpha must be a number of at least 1e-06 and below 1; got {alpha!r}")
    return float(alpha)


def _of_tree(pattern: Floats, compared: Floats, recipe: TreeBuilder) -> Floats:
    return tree_statistics(pattern, recipe.children(compared))


def _descend(tree: Tree, tester: Tester, alpha: float) -> tuple[NodeTest, ...]:
    """Test the nodes a generation at a time, since each decides which come next."""
    count = tree.n_samples
    tests: list[NodeTest] = []
    generation = [tree.root]
    while generation := [node for node in generation if tree.sizes[node] >= FEWEST_SAMPLES]:
        following: list[int] = []
        with progress(f"Significance ({len(tests):,} nodes done)", len(generation)) as advance:
            for node in generation:
                level = alpha * ((int(tree.sizes[node]) - 1) / (count - 1))
                test = _test(tree, node, level, tester, advance)
                tests.append(test)
                if test.significant:
                    path = _path(tree, node, test.split)
                    children = tree.children[np.array(path) - count].ravel().tolist()
                    following += sorted(set(children) - set(path), reverse=True)
        generation = following
    return tuple(tests)


def _test(
    tree: Tree, node: int, level: float, tester: Tester, advance: Callable[[float], None]
) -> NodeTest:
    split = _below_outliers(tree, node)
    first, second = (tree.members(child) for child in tree.children[split - tree.n_samples])
    rows = np.sort(tree.members(node))
    outcome = tester.test(tree.root - node, rows, (first, second), level, advance)
    significant = outcome.p_value <= level
    if not significant:
        split = node
    elif outcome.rows is not None and outcome.pattern is not None:
        split = _strong_split(tree, outcome.rows, outcome.pattern) or node
    return NodeTest(node, len(rows), outcome.p_value, level, significant, split, outcome.replicates)


def _below_outliers(tree: Tree, node: int) -> int:
    """Return the highest merge that joins more than a few samples to the bulk of a node."""
    split = node
    while 2 * tree.sizes[split] > tree.sizes[node]:
        children = tree.children[split - tree.n_samples]
        if tree.sizes[children].min() >= SMALLEST_SIDE:
            return split
        split = int(children[tree.sizes[children].argmax()])
    return node


def _strong_split(tree: Tree, rows: Ints, pattern: Floats) -> int | None:
    """Return the last merge of some rows that is at least half as strong as their strongest."""
    merges, children = _restricted(tree, rows)
    strengths = merge_strengths(pattern, children[None])[0][0]
    strong = (strengths > 0) & (strengths >= strengths.max() / 2)
    return int(merges[strong][-1]) if strong.any() else None


def _restricted(tree: Tree, rows: Ints) -> tuple[Ints, Ints]:
    """Return the tree's nodes that join some rows, and their children numbered among those rows."""
    count = tree.n_samples
    joins = np.empty(count, np.int64)
    joins[tree.starts[tree.children[:, 1]]] = np.arange(count, tree.root + 1)
    order = np.argsort(tree.starts[rows])
    places = tree.starts[rows[order]]
    # Neighbouring leaves meet at the latest merge between them.
    meetings = np.maximum.reduceat(joins[: places[-1] + 1], places[:-1] + 1)
    gaps = np.argsort(meetings)
    cluster, far_end = order.tolist(), list(range(len(rows)))
    children = []
    for made, gap in enumerate(gaps.tolist(), len(rows)):
        children.append((cluster[gap], cluster[gap + 1]))
        begin, end = far_end[gap], far_end[gap + 1]
        far_end[begin], far_end[end] = end, begin
        cluster[begin] = cluster[end] = made
    return meetings[gaps], np.array(children, np.int64)


def _path(tree: Tree, top: int, bottom: int) -> list[int]:
    """List the nodes from `top` down to `bottom`."""
    path = [top]
    while path[-1] != bottom:
        left, right = tree.children[path[-1] - tree.n_samples].tolist()
        path.append(right if tree.starts[bottom] >= tree.starts[right] else left)
    return path
