"""Many groups with a gap around each, found and tested all at once.

The means of many groups can be as Gaussian as any cloud, and two tiny groups cannot reach their
small share of alpha, so tests of one node at a time would miss them.
"""

import math
from collections.abc import Sequence

import numpy as np

from widetree._runtime.arrays import Bools, Floats, Ints
from widetree._runtime.jit import kernel
from widetree._runtime.workers import spans
from widetree.cluster_tests.node_samples import NodeReader
from widetree.cluster_tests.node_tester import BOUND_SHARE, Tester
from widetree.cluster_tests.sequential import LEAST_P_VALUE
from widetree.tree.tree import Tree

_FEWEST_GROUPS = 8
# A clear gap, as a ratio of squared distances, and how many of the widest gaps are looked into.
_CLEAR, _CANDIDATES = 1.2, 3
_ROWS_A_GROUP = 6
_TILE = 32


def above_separate_groups(
    tree: Tree, rows: Ints, tester: Tester, level: float
) -> tuple[Bools, float]:
    """Mark the merges that join separate groups, and give their p-value. `rows` are the leaves."""
    count = tree.n_samples
    if count >= 2 * _FEWEST_GROUPS:
        # Heights need not be in the data's units, so a merge is measured between two of its rows.
        lengths = _lengths_across(tree, rows, tester)
        upper = np.sort(lengths)[count // 2 - 1 : count - _FEWEST_GROUPS + 1]
        shares = upper[:-1] / np.maximum(upper[1:], 1e-300)
        widest = np.argsort(shares, kind="stable")[:_CANDIDATES]
        for gap in np.sort(widest[shares[widest] <= max(1 / _CLEAR, shares.min())]):
            joins = tree.starts[tree.children[lengths > upper[gap], 1]]
            undone = _straddle(tree, joins)
            tops = tree.children[undone].ravel()
            tops = np.sort(tops[(tops >= count) & ~undone[np.maximum(tops - count, 0)]])
            groups = [tester.shuffled(rows[tree.members(top)]) for top in tops.tolist()]
            separate, p_value = _separate(tester.reader, groups)
            if (p_value := p_value * _CANDIDATES / BOUND_SHARE) <= level:
                starts = tree.starts[tops[separate]]
                edges = np.append(starts, starts + tree.sizes[tops[separate]])
                return _straddle(tree, edges), p_value
    return np.zeros(count - 1, bool), 1.0


def _lengths_across(tree: Tree, rows: Ints, tester: Tester) -> Floats:
    """Return, for each merge, the squared distance between a random row of each side."""
    firsts = np.append(tester.places[rows], np.empty(len(rows) - 1, np.int64))
    _least_under(tree.children, firsts)
    pairs = np.argsort(tester.places)[firsts[tree.children]]
    tiles = (tester.reader.between(*pairs[part].T.copy()) for part in spans(len(pairs), _TILE))
    return np.concatenate([tile.diagonal().copy() for tile in tiles])


@kernel
def _least_under(children: Ints, least: Ints) -> None:
    for merge in range(len(children)):
        least[len(children) + 1 + merge] = min(least[children[merge, 0]], least[children[merge, 1]])


def _straddle(tree: Tree, places: Ints) -> Bools:
    """Mark the merges that have leaves both before and from one of some places in leaf order."""
    passed = np.cumsum(np.bincount(places, minlength=tree.n_samples + 1))
    starts, sizes = tree.starts[tree.n_samples :], tree.sizes[tree.n_samples :]
    return np.asarray(passed[starts + sizes - 1] > passed[starts])


def _separate(reader: NodeReader, groups: Sequence[Ints]) -> tuple[Bools, float]:
    """Mark the groups with a clear gap around them, and bound the chance of so many such gaps.

    Where the density is smooth in d dimensions, a sample lands r times nearer to its own group than
    the next group is with chance r^-d. A union over all ways to cut the samples covers the search.
    """
    groups = [group[:_ROWS_A_GROUP] for group in groups]
    ratios = np.ones(len(groups))
    if len(groups) < _FEWEST_GROUPS:
        return ratios > _CLEAR, 1.0
    sizes = np.array([len(group) for group in groups])
    firsts = np.array([group[0] for group in groups])
    for part in spans(len(groups), 2 * _TILE):
        rows, starts = np.concatenate(groups[part]), np.cumsum(sizes[part]) - sizes[part]
        tile = reader.between(rows, firsts)
        own = np.arange(len(rows)), np.repeat(np.arange(len(groups))[part], sizes[part])
        within = np.maximum.reduceat(tile[own], starts)
        tile[own] = np.inf
        across = np.minimum.reduceat(tile.min(axis=1), starts)
        # Exact ties are the mark of data that take few values, which have no smooth density.
        np.divide(across, within, out=ratios[part], where=within > 1e-12 * across)
        if np.count_nonzero(ratios > _CLEAR) < max(_FEWEST_GROUPS, part.stop / 2):
            return ratios > _CLEAR, 1.0
    separate, count = ratios > _CLEAR, int(sizes.sum())
    evidence = (sizes[separate] - 1) @ np.log(ratios[separate]) / 2
    cuts = math.lgamma(count) - math.lgamma(len(groups)) - math.lgamma(count - len(groups) + 1)
    # The dimension is estimated, so only half of it is trusted.
    dimension = max(1, reader.sample(firsts[: 2 * _TILE]).dimension / 2)
    return separate, max(math.exp(min(cuts - dimension * evidence, 0)), LEAST_P_VALUE)
