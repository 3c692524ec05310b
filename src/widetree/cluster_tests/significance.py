"""Which clusters are real: a test at each node from the root down."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from widetree._runtime.arrays import Floats, Ints, frozen
from widetree._runtime.errors import InputError
from widetree._runtime.workers import Workers
from widetree.cluster_tests.censoring import uncensored
from widetree.cluster_tests.descent import Descent, Verdict, restricted
from widetree.cluster_tests.node_samples import TreeBuilder
from widetree.cluster_tests.node_tester import FEWEST_SAMPLES, Tester
from widetree.cluster_tests.oddities import find_oddities
from widetree.cluster_tests.sequential import BORDERLINE
from widetree.cluster_tests.split_strength import tree_statistics
from widetree.data.containers.conversion import as_dataset
from widetree.matrices.dataset import Dataset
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
        Whether the node is split: its p-value is at most the level, and it is no gradient.
    split : int
        The merge that a significant test undoes: the node itself, or one below it when only
        outliers join above that.
    replicates : int
        How many null sets were drawn, or 0 where the p-value needed no simulation.
    borderline : bool
        Whether the p-value is within a factor of 3 of the level, so that slightly different data
        could give the other verdict.
    gradient : bool
        Whether the samples are not one Gaussian population, but change gradually with no gap.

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
    borderline: bool = False
    gradient: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Significance:
    """What `significance` found.

    Attributes
    ----------
    p_value : float
        The root's p-value, against all samples being one Gaussian population.
    labels : ndarray of int
        Each sample's significant cluster, from 1, or 0 if it belongs to none. These are the finest
        clusters that the tests support.
    alpha : float
        The greatest chance of any false split.
    nodes : tuple of NodeTest
        Every test, parents first.
    tree : Tree
        The tree that was tested.
    method, metric : str
        The linkage and the metric that built it and the null's trees.
    duplicates : tuple of tuple of int
        Each set of rows that are copies or near-copies. The tests count a set once.
    lone : tuple of int
        The rows that are outliers unrelated to any other. The tests leave them out.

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
    duplicates: tuple[tuple[int, ...], ...] = ()
    lone: tuple[int, ...] = ()

    @property
    def n_clusters(self) -> int:
        """The number of significant clusters, or 1 if there is no evidence of any."""
        return int(self.labels.max())

    @property
    def summary(self) -> str:
        """The finding, in a few words."""
        found = "no evidence of" if self.n_clusters == 1 else f"{self.n_clusters:,} significant"
        verdict = f"{found} clusters at alpha = {self.alpha:g} (root p = {self.p_value:.2g})"
        gradients = sum(test.gradient for test in self.nodes)
        if not self.nodes:
            verdict = f"no evidence of clusters: a test needs at least {FEWEST_SAMPLES} samples"
        elif self.nodes[0].gradient:
            verdict, gradients = (
                f"a gradient, not separate clusters (root p = {self.p_value:.2g})",
                0,
            )
        remarks = [
            (gradients, "1 cluster is a gradient", "clusters are each a gradient"),
            (
                sum(test.borderline and not test.gradient for test in self.nodes),
                "1 split is borderline",
                "splits are borderline",
            ),
            (
                len(self.duplicates),
                "1 set of duplicates or near-duplicates was counted once",
                "sets of duplicates or near-duplicates were counted once each",
            ),
            (len(self.lone), "1 lone outlier was left out", "lone outliers were left out"),
        ]
        said = [one if n == 1 else f"{n:,} {several}" for n, one, several in remarks if n]
        return "; ".join([verdict, *said])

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
            f"{' (a gradient)' if test.gradient else ' (borderline)' * test.borderline}"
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
        It chooses the null sets when `replicates` is given. Otherwise they follow from the data
        alone, so that every seed gives the same result.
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
        If the data or an argument cannot be used, or the metric has no test. Jaccard's, those of
        angles and those that follow from Euclidean distances have one.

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
        values = uncensored(data.values)
        tested = data if values is data.values else Dataset(values, data.sample_names)
        tester = Tester(tested, recipe, _of_tree, replicates, seed, workers)
        if tree is None:
            tree = recipe.tree(data, workers)
        original, lone = find_oddities(data, recipe.metric, workers, tree)
        rows = np.flatnonzero((original == np.arange(count)) & ~lone)
        counted, numbers = _among(tree, rows)
        chains = not (recipe.metric.corrects_noise or recipe.metric.of_bits)
        descent = Descent(counted, rows, tester, alpha)
        labels = np.zeros(count, np.int64)
        labels[rows] = descent.labels(pool_fragments=chains)
    nodes = tuple(_node_test(verdict, numbers, tree) for verdict in descent.verdicts)
    return Significance(
        nodes[0].p_value if nodes else 1.0,
        frozen(labels[original]),
        alpha,
        nodes,
        tree,
        recipe.method,
        recipe.metric.name,
        _sets_of_copies(original),
        tuple(np.flatnonzero(lone).tolist()),
    )


def checked_alpha(alpha: object) -> float:
    if not isinstance(alpha, Real) or not 1e-6 <= float(alpha) < 1:
        raise InputError(f"alpha must be a number of at least 1e-06 and below 1; got {alpha!r}")
    return float(alpha)


def _of_tree(pattern: Floats, compared: Floats, recipe: TreeBuilder) -> Floats:
    return tree_statistics(pattern, recipe.children(compared))


def _among(tree: Tree, rows: Ints) -> tuple[Tree, Ints]:
    """Return the tree of some rows alone, and the number in `tree` of each of its nodes."""
    if len(rows) == tree.n_samples:
        return tree, np.arange(tree.root + 1)
    merges, children = restricted(tree, rows)
    heights = tree.heights[merges - tree.n_samples]
    return Tree(children, heights, [tree.names[row] for row in rows]), np.append(rows, merges)


def _sets_of_copies(original: Ints) -> tuple[tuple[int, ...], ...]:
    sets: dict[int, list[int]] = {}
    for row in np.flatnonzero(np.bincount(original)[original] > 1).tolist():
        sets.setdefault(int(original[row]), []).append(row)
    return tuple(map(tuple, sets.values()))


def _node_test(verdict: Verdict, numbers: Ints, tree: Tree) -> NodeTest:
    """Describe a verdict, given the number in `tree` of each node that the descent saw."""
    node, p_value, level = int(numbers[verdict.node]), verdict.outcome.p_value, verdict.level
    return NodeTest(
        node=node,
        size=int(tree.sizes[node]),
        p_value=p_value,
        level=level,
        significant=verdict.split is not None,
        split=node if verdict.split is None else int(numbers[verdict.split]),
        replicates=verdict.outcome.replicates,
        borderline=level / BORDERLINE < p_value <= level * BORDERLINE and p_value < 1,
        gradient=verdict.gradient,
    )
