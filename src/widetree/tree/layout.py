"""Where the leaves, nodes and clusters of a tree lie in a drawing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from widetree._runtime.arrays import Array, Floats, Ints
from widetree._runtime.errors import InputError
from widetree.tree.tree import Tree

MIXED = -1

_MOST_GAPS = 60
_GAP_SHARE = 0.008
_ALL_GAPS_SHARE = 0.12


@dataclass(frozen=True, eq=False)
class TreeLayout:
    """A tree laid along x, one unit a leaf, in blocks that are `gap` apart.

    A run is a stretch of neighbouring leaves with one label. `run_edges` and `block_edges` count
    leaves from the left. `node_labels` is MIXED for a node that spans more than one run.
    """

    tree: Tree
    x: Floats
    node_labels: Ints
    run_edges: Ints
    run_labels: Ints
    block_edges: Ints
    gap: float

    @property
    def width(self) -> float:
        return self.tree.n_samples + self.gap * (len(self.block_edges) - 2)

    def extents(self, edges: Ints) -> tuple[Floats, Floats]:
        """Return the left and right x of the stretches of leaves between `edges`."""
        shift = self.gap * (np.searchsorted(self.block_edges, edges[:-1], "right") - 1)
        return edges[:-1] + shift, edges[1:] + shift

    def bins(self, most: int) -> Ints:
        """Return the edges of about `most` even stretches of leaves, none across two blocks."""
        samples = self.tree.n_samples
        if samples <= most:
            return np.arange(samples + 1)
        edges = [np.zeros(1, np.int64)]
        for start, size in zip(self.block_edges, np.diff(self.block_edges), strict=False):
            parts = -(-size * most // samples)
            edges.append(start + size * np.arange(1, parts + 1) // parts)
        return np.concatenate(edges)


def lay_out(tree: Tree, labels: ArrayLike | None = None, *, split: bool = False) -> TreeLayout:
    """Place each node midway between its children; with `split`, part the clusters."""
    if not isinstance(tree, Tree):
        raise InputError(
            f"tree must be a Tree; got {type(tree).__name__}. "
            "Tree.from_linkage converts a linkage matrix"
        )
    samples = tree.n_samples
    ordered = np.full(samples, MIXED) if labels is None else _checked(labels, tree)[tree.leaf_order]
    run_edges = edges_of_runs(ordered)
    run_of_leaf = np.repeat(np.arange(len(run_edges) - 1), np.diff(run_edges))
    within_run = run_of_leaf[tree.starts] == run_of_leaf[tree.starts + tree.sizes - 1]
    node_labels = np.where(within_run, ordered[tree.starts], MIXED)

    gaps = len(run_edges) - 2
    parted = split and 0 < gaps <= _MOST_GAPS
    gap = samples * min(_GAP_SHARE, _ALL_GAPS_SHARE / gaps) if parted else 0.0
    places = tree.starts[:samples]
    x = (places + 0.5 + gap * run_of_leaf[places]).tolist()
    for left, right in zip(*tree.children.T.tolist(), strict=True):
        x.append((x[left] + x[right]) / 2)
    block_edges = run_edges if parted else np.array([0, samples])
    return TreeLayout(
        tree, np.array(x), node_labels, run_edges, ordered[run_edges[:-1]], block_edges, gap
    )


def edges_of_runs(values: Array) -> Ints:
    """Return 0, each position whose value differs from the one before, and the length."""
    return np.concatenate([[0], np.flatnonzero(values[1:] != values[:-1]) + 1, [len(values)]])


def height_range(tree: Tree) -> tuple[float, float]:
    """Return the heights to show: from 0, unless all merges crowd near the top.

    In high dimension they usually do, and an axis from 0 would show little but bare stems.
    """
    low, high = float(tree.heights.min()), float(tree.heights.max())
    if high > low > high / 2:
        bottom = low - (high - low) / 6
        if high - bottom > 1e-9 * high:
            return bottom, high
    bottom = min(0.0, low)
    return (bottom, high) if high > bottom else (bottom - 0.1, bottom + 1.0)


def _checked(labels: ArrayLike, tree: Tree) -> Ints:
    given = np.asarray(labels)
    if given.shape != (tree.n_samples,):
        raise InputError(
            f"labels must hold one number for each of the {tree.n_samples:,} samples; "
            f"got shape {given.shape}"
        )
    if given.dtype.kind not in "iu" or given.min() < 0:
        raise InputError(
            "labels must be whole numbers from 1, with 0 for unassigned; "
            "pass other groupings as annotations"
        )
    return given.astype(np.int64)
