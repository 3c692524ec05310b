"""A p-value for a few samples far beyond the rest of a large node, which a subsample would miss."""

import math

import numpy as np

from widetree._runtime.arrays import Ints
from widetree._runtime.workers import spans
from widetree.cluster_tests.node_samples import NodeReader
from widetree.cluster_tests.sequential import LEAST_P_VALUE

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
