"""The levels at which to read a tree: nested groupings of its finest supported clusters.

With many samples nearly every split is significant, so the tests cannot say how far down to read.
Modularity on the neighbour graph (Newman and Girvan 2004) grows only slowly with their number. Here
it is maximised over all the ways of pruning the tree, at a few resolutions.
"""

from typing import NamedTuple

import numpy as np

from widetree._runtime.arrays import Bools, Floats, Ints
from widetree._runtime.jit import kernel
from widetree.denoise.diffusion import rank_weights
from widetree.neighbours.graph import Graph
from widetree.tree.tree import Tree

# Seurat's 0.8 is for a graph that is easier to cut. The other levels are this many times apart.
RESOLUTION = 0.5
_SPACING = 4.0
# A gap is clear if the log of the ratio of heights across it is this over the root of the number
# of clusters, among which heights crowd: a ratio of 1.8 for 4 clusters, and 1.2 for 50.
CLEAR_GAP = 1.2
_SEPARATE = 0.98


class Levels(NamedTuple):
    """Nested labellings from coarse to fine, and which of them is best supported."""

    labellings: tuple[Ints, ...]
    best: int


class _Parts(NamedTuple):
    """`places` puts each sample at one leaf of its part; `splits` marks the merges of parts."""

    places: Ints
    assigned: Bools
    splits: Bools


def choose_levels(tree: Tree, finest: Ints, graph: Graph, tested: bool) -> Levels:
    """Group the `finest` clusters, in which 0 means unassigned, along the tree.

    If they were `tested`, then there is structure, and no level is a single cluster.
    """
    parts = _parts(tree, finest)
    across, degrees = _shares(tree, parts, graph)
    first_split = np.zeros_like(parts.splits)
    first_split[np.flatnonzero(parts.splits)[-1:]] = tested

    def pruned(resolution: float) -> Bools:
        joins = across - 2 * resolution * degrees[tree.children].prod(axis=1)
        undone, gains = np.zeros_like(parts.splits), np.zeros(len(degrees))
        _prune(tree.children, joins, gains, undone, np.zeros(len(degrees), bool))
        return (undone & parts.splits) | first_split

    coarse, usual, fine = (pruned(RESOLUTION * _SPACING**power) for power in (-1, 0, 1))
    separate = tested and _are_many_and_separate(finest, graph)
    best = parts.splits if separate else _at_clear_gap(tree, parts.splits, usual)
    labellings = [_labels(tree, parts, undone) for undone in (coarse, usual, best, best | fine)]
    chosen = int(labellings[2].max())
    by_count = {int(labels.max()): labels for labels in labellings}
    counts = [count for count in sorted(by_count) if count > 1 or count == chosen]
    return Levels(tuple(by_count[count] for count in counts), counts.index(chosen))


def _parts(tree: Tree, finest: Ints) -> _Parts:
    count = tree.n_samples
    in_order = finest[tree.leaf_order]
    by_part = np.argsort(in_order, kind="stable")
    sizes = np.bincount(in_order)
    middles = by_part[np.minimum(np.cumsum(sizes) - (sizes + 1) // 2, count - 1)]
    held = np.cumsum(np.bincount(middles[1:][sizes[1:] > 0] + 1, minlength=count + 1))
    under = held[tree.starts + tree.sizes] - held[tree.starts]
    return _Parts(middles[finest], finest > 0, (under[tree.children] > 0).all(axis=1))


def _shares(tree: Tree, parts: _Parts, graph: Graph) -> tuple[Floats, Floats]:
    """Return the share of the edges across each merge, and of the edges' ends in each node."""
    count = tree.n_samples
    kept = parts.assigned[graph.first] & parts.assigned[graph.second]
    first, second = parts.places[graph.first[kept]], parts.places[graph.second[kept]]
    weights = graph.weights[kept] / (graph.weights[kept].sum() or 1)
    ends = np.bincount(first, weights, count) + np.bincount(second, weights, count)
    before = np.append(0, np.cumsum(ends) / 2)
    meetings = _meetings(tree, np.minimum(first, second), np.maximum(first, second))
    across = np.bincount(meetings, weights, tree.root + 1)[count:].astype(np.float64)
    return across, before[tree.starts + tree.sizes] - before[tree.starts]


def _meetings(tree: Tree, left: Ints, right: Ints) -> Ints:
    """Return where the leaves at two places meet: the latest merge between them, or the leaf."""
    count = tree.n_samples
    latest = np.zeros(count, np.int64)
    latest[tree.starts[tree.children[:, 1]] - 1] = np.arange(count, tree.root + 1)
    meetings, width = tree.leaf_order[left], 1
    # `latest` covers a run of `width` gaps, and any longer stretch is two such runs.
    while width < count:
        at = np.flatnonzero((right - left >= width) & (right - left < 2 * width))
        meetings[at] = np.maximum(latest[left[at]], latest[right[at] - width])
        latest[:-width] = np.maximum(latest[:-width], latest[width:])
        width *= 2
    return meetings


def _are_many_and_separate(labels: Ints, graph: Graph) -> bool:
    """Say whether samples look outside their clusters only when they run out of neighbours within.

    Walks blur groups that are smaller than a neighbourhood, which hides the gap in the heights.
    """
    strengths, sizes = rank_weights(len(labels)), np.bincount(labels)[1:]
    reach = np.append(0, np.cumsum(strengths)) / strengths.sum()
    possible = sizes @ reach[np.minimum(sizes - 1, len(strengths))] / len(labels)
    inside = graph.weights[labels[graph.first] == labels[graph.second]].sum() / graph.weights.sum()
    return bool(len(sizes) > len(strengths) and inside >= _SEPARATE * possible)


def _at_clear_gap(tree: Tree, splits: Bools, undone: Bools) -> Bools:
    """Modularity lumps small, separate groups together, so a clear gap lower down wins over it."""
    order = tree.top_down
    # With many features all heights start far above 0, so they count from the lowest.
    heights = tree.monotone_heights[order] - tree.heights.min()
    last = np.flatnonzero(splits[order[: max(1, tree.n_samples // 2 - 1)]])
    last = last[max(0, undone.sum() - 1) :]
    heights = np.log(np.append(heights, 0) + 1e-12 * heights[0] + 1e-300)
    gaps = (heights[last] - heights[last + 1]) * np.sqrt(last + 2)
    above = np.zeros_like(undone)
    if gaps.max(initial=0) >= CLEAR_GAP:
        above[order[: last[gaps.argmax()] + 1]] = True
    return undone | (above & splits)


def _labels(tree: Tree, parts: _Parts, undone: Bools) -> Ints:
    begins = np.zeros(tree.n_samples, np.int64)
    begins[tree.starts[tree.children[undone, 1]]] = 1
    return np.where(parts.assigned, 1 + np.cumsum(begins)[parts.places], 0)


@kernel
def _prune(children: Ints, joins: Floats, gains: Floats, undone: Bools, reached: Bools) -> None:
    """Mark the merges to undo for the greatest modularity, given what each merge adds to it."""
    count = len(children) + 1
    for merge in range(count - 1):
        apart = gains[children[merge, 0]] + gains[children[merge, 1]] - joins[merge]
        undone[merge], gains[count + merge] = apart > 0, max(apart, 0.0)
    reached[-1] = True
    for merge in range(count - 2, -1, -1):
        undone[merge] &= reached[count + merge]
        reached[children[merge, 0]] = reached[children[merge, 1]] = undone[merge]
