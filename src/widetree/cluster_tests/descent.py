"""The walk from the root down, which tests each node whose parent was split."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.progress import progress
from widetree.cluster_tests.fragments import pooled
from widetree.cluster_tests.node_tester import FEWEST_SAMPLES, Outcome, Tester
from widetree.cluster_tests.separate_groups import above_separate_groups
from widetree.cluster_tests.sequential import BORDERLINE
from widetree.cluster_tests.split_bound import SMALLEST_SIDE
from widetree.cluster_tests.split_strength import merge_strengths
from widetree.tree.tree import Tree, without_small

# A subsample of a large node may hold too few of a group smaller than this.
_SMALL_GROUP = 64
# How many small groups of a node are looked into.
_CANDIDATES = 3


class Verdict(NamedTuple):
    """One node's test. `split` is the merge to undo, or None."""

    node: int
    level: float
    outcome: Outcome
    split: int | None
    gradient: bool = False


class Descent:
    """Tests a tree whose leaves are the `rows` of the data."""

    def __init__(self, tree: Tree, rows: Ints, tester: Tester, alpha: float) -> None:
        self._tree, self._rows, self._tester, self._alpha = tree, rows, tester, alpha
        self._leaves = np.zeros(rows.max() + 1, np.int64)
        self._leaves[rows] = np.arange(len(rows))
        self._undone = np.zeros(len(rows) - 1, bool)
        self._above_gap, self._gap_p_value = self._undone.copy(), 1.0
        if tester.automatic:
            found = above_separate_groups(tree, rows, tester, alpha / BORDERLINE)
            self._above_gap, self._gap_p_value = found
        self.verdicts = self._descend()

    def labels(self, pool_fragments: bool) -> Ints:
        """Return each leaf's cluster. A leaf that was peeled off alone has none."""
        tree, undone = self._tree, self._undone
        labels = tree.labels_without(undone)
        if pool_fragments:
            tested = undone & ~self._above_gap
            labels = pooled(labels, tree, tested, self._members, self._tester, self._alpha)
        return without_small(labels, 2)

    def _descend(self) -> list[Verdict]:
        """Test the nodes a generation at a time, since each decides which come next."""
        tree, count = self._tree, self._tree.n_samples
        verdicts: list[Verdict] = []
        generation = [tree.root]
        while generation := [node for node in generation if tree.sizes[node] >= FEWEST_SAMPLES]:
            following: list[int] = []
            label = f"Significance ({len(verdicts):,} nodes done)"
            with progress(label, len(generation)) as advance:
                for node in generation:
                    verdicts.append(verdict := self._verdict(node, advance))
                    if verdict.split is not None:
                        path = np.array(_path(tree, node, verdict.split))
                        self._undone[path - count] = True
                        children = set(tree.children[path - count].ravel().tolist())
                        following += sorted(children - set(path.tolist()), reverse=True)
            generation = following
        return verdicts

    def _verdict(self, node: int, advance: Callable[[float], None]) -> Verdict:
        tree = self._tree
        share = (int(tree.sizes[node]) - 1) / (tree.n_samples - 1)
        level = self._alpha * share
        if self._above_gap[node - tree.n_samples] and self._gap_p_value <= level / BORDERLINE:
            advance(1)
            return Verdict(node, level, Outcome(self._gap_p_value), node)
        spine = _spine(tree, node)
        split = next((merge for merge, side in spine if tree.sizes[side] >= SMALLEST_SIDE), node)
        small = [pair for pair in spine if 1 < tree.sizes[pair[1]] < _SMALL_GROUP][:_CANDIDATES]
        outcome = self._tester.test(
            self._sides(split),
            level,
            advance,
            rows=self._members(node),
            share=share,
            small_groups=[self._members(side) for _, side in small],
        )
        if outcome.p_value > level:
            return Verdict(node, level, outcome, None)
        if outcome.remote is not None:
            return Verdict(node, level, outcome, small[outcome.remote][0])
        if outcome.rows is not None and outcome.pattern is not None:
            split = _strong_split(tree, self._leaves[outcome.rows], outcome.pattern) or node
        if self._tester.is_gradient(self._members(node), self._sides(split)[0], share):
            return Verdict(node, level, outcome, None, gradient=True)
        return Verdict(node, level, outcome, split)

    def _members(self, node: int) -> Ints:
        return self._rows[self._tree.members(node)]

    def _sides(self, merge: int) -> tuple[Ints, Ints]:
        first, second = self._tree.children[merge - self._tree.n_samples]
        return self._members(first), self._members(second)


def restricted(tree: Tree, rows: Ints) -> tuple[Ints, Ints]:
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


def _spine(tree: Tree, node: int) -> list[tuple[int, int]]:
    """List the merges that join something to the bulk of a node, each with its smaller child."""
    spine, merge = [], node
    while 2 * tree.sizes[merge] > tree.sizes[node]:
        left, right = tree.children[merge - tree.n_samples].tolist()
        side, bulk = sorted((left, right), key=lambda child: (tree.sizes[child], child))
        spine.append((merge, side))
        merge = bulk
    return spine


def _strong_split(tree: Tree, rows: Ints, pattern: Floats) -> int | None:
    """Return the last merge of some rows that is at least half as strong as their strongest."""
    merges, children = restricted(tree, rows)
    strengths = merge_strengths(pattern, children[None])[0][0]
    strong = (strengths > 0) & (strengths >= strengths.max() / 2)
    return int(merges[strong][-1]) if strong.any() else None


def _path(tree: Tree, top: int, bottom: int) -> list[int]:
    """List the nodes from `top` down to `bottom`."""
    path = [top]
    while path[-1] != bottom:
        left, right = tree.children[path[-1] - tree.n_samples].tolist()
        path.append(right if tree.starts[bottom] >= tree.starts[right] else left)
    return path
