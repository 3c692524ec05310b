"""P-values for groups that stand so far apart that a subsample or a simulation could miss them.

Both tests compare a gap with a scale that no one population shrinks, so neither fits a null.
"""

import math
from collections.abc import Sequence

import numpy as np

from widetree._runtime.arrays import Ints
from widetree._runtime.workers import spans
from widetree.cluster_tests.node_samples import NodeReader
from widetree.cluster_tests.sequential import LEAST_P_VALUE

FEWEST_GROUPS = 8
# The least ratio of squared distances, across to within.
_CLEAR = 1.2
_ROWS_A_GROUP = 6
_GROUPS_A_TILE = 64
_REFERENCE_ROWS = 32
_ROWS_A_TILE = 1024
# The heaviest tail allowed for in any direction: that of t with 3 degrees of freedom.
_TAIL_INDEX = 3


def remote_group_p_value(reader: NodeReader, group: Ints, rest: Ints) -> float:
    """Return the chance that a few samples lie this far beyond all the rest, in one direction.

    In a power-law tail, the a highest values are r times the next with chance r^(-a * index).
    Both sets of rows are in random order.
    """
    reference = rest[:_REFERENCE_ROWS]
    poles = np.concatenate([group, reference])
    rows = np.concatenate([group, rest])
    tiles = (reader.between(rows[part], poles) for part in spans(len(rows), _ROWS_A_TILE))
    sums = np.concatenate([np.add.reduceat(tile, [0, len(group)], axis=1) for tile in tiles])
    own, others = slice(len(group)), slice(len(group), len(poles))
    counts = np.full(sums.shape, (len(group), len(reference)))
    counts[own, 0] -= 1
    counts[others, 1] -= 1
    to_group, to_rest = (sums / counts).T
    # A sample's own noise cancels in the difference, which leaves its place along the direction.
    places = to_rest - to_group
    places -= np.median(places[len(group) :])
    # Noisy samples meet far out by chance.
    noisiness = max(1, to_group[own].mean() / max(to_rest[others].mean(), 1e-300))
    furthest, nearest = places[len(group) :].max() * math.sqrt(noisiness), places[own].min()
    if not 0 < furthest < nearest:
        return 1.0
    chance = len(rows) * (furthest / nearest) ** (_TAIL_INDEX * len(group))
    return float(np.clip(chance, LEAST_P_VALUE, 1))


def separate_groups_p_value(reader: NodeReader, groups: Sequence[Ints]) -> float:
    """Return the chance that one population falls into this many groups with a gap around each.

    It is 1 unless every group is clearly nearer to itself than to any other. Where the density is
    smooth in d dimensions, a sample lands r times nearer than the next group with chance r^-d.
    """
    groups = [group[:_ROWS_A_GROUP] for group in groups if len(group) > 1]
    if len(groups) < FEWEST_GROUPS:
        return 1.0
    sizes = np.array([len(group) for group in groups])
    firsts = np.array([group[0] for group in groups])
    evidence = 0.0
    for part in spans(len(groups), _GROUPS_A_TILE):
        rows, starts = np.concatenate(groups[part]), np.cumsum(sizes[part]) - sizes[part]
        tile = reader.between(rows, firsts)
        own = np.arange(len(rows)), np.repeat(np.arange(len(groups))[part], sizes[part])
        within = np.maximum.reduceat(tile[own], starts)
        tile[own] = np.inf
        across = np.minimum.reduceat(tile.min(axis=1), starts)
        if (across <= _CLEAR * within).any():
            return 1.0
        evidence += (sizes[part] - 1) @ np.log(across / np.maximum(within, 1e-12 * across)) / 2
    count = int(sizes.sum())
    cuts = math.lgamma(count) - math.lgamma(len(groups)) - math.lgamma(count - len(groups) + 1)
    dimension = max(1, reader.sample(firsts[:_GROUPS_A_TILE]).dimension / 2)
    return max(math.exp(min(cuts - dimension * evidence, 0)), LEAST_P_VALUE)
