"""A p-value without simulation, for splits of large nodes and for very small levels.

Under the rotation null, the sum of squares between any fixed two parts of n samples is
sum(l_j u_j^2), for the eigenvalues l and a uniform unit vector u. Chernoff's inequality bounds its
tail, and a union over all parts of that size covers whichever one the linkage picked.
"""

import math

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree.cluster_tests.node_samples import NodeReader
from widetree.cluster_tests.sequential import LEAST_P_VALUE

SMALLEST_SIDE = 5
_ROWS_A_SIDE = 100


def bounded_p_value(reader: NodeReader, first: Ints, second: Ints) -> float:
    """Return an upper bound on the chance that one Gaussian can be split as well as this.

    The sides are in random order. Each is sampled on its own, so a small cluster is seen whole
    however large the node.
    """
    smaller, count = min(len(first), len(second)), len(first) + len(second)
    if smaller < SMALLEST_SIDE:
        return 1.0
    chosen = [side[:_ROWS_A_SIDE] for side in (first, second)]
    sample = reader.sample(np.concatenate(chosen))
    squared, (spreads, across) = sample.squared, sample.spreads(len(chosen[0]))
    parts = slice(len(chosen[0])), slice(len(chosen[0]), None)
    gap = across - spreads.sum()
    if gap <= 0:
        return 1.0
    pairs = len(first) * len(second) / count
    mixing = np.zeros((len(squared), len(squared) + 1))
    for part, side, rows, sign in zip(parts, (first, second), chosen, (1, -1), strict=True):
        # The scatter of a side under a seventh counts for more, so that heavy tails widen the null.
        weight = max(len(side) - 1, count / 2 - 2.5 * len(side))
        centring = np.eye(len(rows)) - 1 / len(rows)
        mixing[part, :-1][:, part] = centring * math.sqrt(weight / (len(rows) - 1))
        mixing[part, -1] = sign * math.sqrt(pairs) / len(rows)
    values = np.linalg.eigvalsh(mixing.T @ squared @ mixing / -2)[::-1][: count - 1]
    between = pairs * gap + spreads.min()
    # Size a gets the share 1 / (a (a + 1)) of the level, and the shares sum to less than one.
    choices = math.lgamma(count + 1) - math.lgamma(smaller + 1) - math.lgamma(count - smaller + 1)
    exponent = choices + math.log(smaller * (smaller + 1)) + _log_tail(values / between, count - 1)
    return max(math.exp(min(exponent, 0)), LEAST_P_VALUE)


def _log_tail(values: Floats, dimension: int) -> float:
    """Bound log P(sum(values * u^2) >= 1) for a uniform unit vector; further values are zero."""
    tilts = (1 - np.geomspace(1e-6, 0.99, 60)) / max(values[0] - 1, 1e-9)
    logs = np.log1p(tilts[:, None] * (1 - values)).sum(axis=1)
    return float(-np.max(logs + (dimension - len(values)) * np.log1p(tilts)) / 2)
