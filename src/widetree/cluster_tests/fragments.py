"""Putting together the pieces of one cluster that a chained tree peels off one after another."""

from collections.abc import Callable

import numpy as np

from widetree._runtime.arrays import Bools, Ints
from widetree.cluster_tests.node_tester import Tester
from widetree.tree.tree import Tree

_NOISIER = 1.1
# The tree chose the pieces to differ, so they stay apart only at a level this many times smaller.
_SELECTION = 10


def pooled(
    labels: Ints,
    tree: Tree,
    undone: Bools,
    members: Callable[[int], Ints],
    tester: Tester,
    alpha: float,
) -> Ints:
    """Return the labels with each fragment joined to the cluster that it was peeled from.

    Unequal noise makes ordinary linkages join a noisy cluster to a quiet one piece by piece. Such a
    piece and the one below it are both noisier than what they were split from, and no test tells
    the two apart.
    """
    count = tree.n_samples
    labels = labels.copy()
    # For each undone merge, the last pools peeled off under it, each with what it was split from.
    below: dict[int, list[tuple[list[int], int]]] = {}
    for merge in np.flatnonzero(undone).tolist():
        left, right = tree.children[merge].tolist()
        sides = [(left, right), (right, left)]
        below[count + merge] = [([piece], other) for piece, other in sides if piece not in below]
        if len(below[count + merge]) != 1:
            continue
        (([piece], other),) = below[count + merge]
        if piece < count:
            below[count + merge] = below[other]
            continue
        rows = members(piece)
        for pool, sibling in below[other]:
            theirs = np.concatenate([members(node) for node in pool])
            quiet = tester.spread(members(sibling))
            if min(tester.spread(rows), tester.spread(theirs)) < _NOISIER * quiet:
                continue
            share = (len(rows) + len(theirs) - 1) / (count - 1)
            level = alpha * share / _SELECTION
            if tester.test((rows, theirs), level, share=share).p_value > level:
                labels[tree.members(piece)] = labels[tree.members(pool[0])[0]]
                below[count + merge] = [([*pool, piece], sibling)]
                break
    return labels
