"""The null for data of 0 and 1: the same totals in every row and column, and nothing else.

Null sets come from curveball trades (Strona et al. 2014), in which two rows deal out afresh the
columns that only one of them has.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from widetree._runtime.arrays import Array, Bools, Floats
from widetree._runtime.jit import kernel
from widetree.cluster_tests.split_strength import patterns, tree_statistics
from widetree.distances.gram import squared_from_gram
from widetree.engines.batches import link_stack

_MOST_COLUMNS = 2048
# Each round halves what a row keeps of its own columns. Any that remain only cost power.
_ROUNDS = 6


@dataclass(frozen=True)
class BinaryNull:
    """The columns that vary among some rows."""

    bits: Bools

    @classmethod
    def fitted(cls, block: Array, rng: np.random.Generator) -> Self:
        bits = block == 1
        varying = np.flatnonzero(bits.any(axis=0) & ~bits.all(axis=0))
        return cls(np.ascontiguousarray(bits[:, rng.permutation(varying)[:_MOST_COLUMNS]]))

    @property
    def count(self) -> int:
        return len(self.bits)

    def observed(self) -> Floats:
        return _statistics(self.bits[None])

    def draw(self, rng: np.random.Generator, replicates: int) -> Floats:
        stack = np.repeat(self.bits[None], replicates, axis=0)
        orders = rng.random((replicates, _ROUNDS, self.count)).argsort()
        _trade(stack, orders, rng, np.empty(self.bits.shape[1], np.int64))
        return _statistics(stack)

    def discounted(self, statistics: Floats) -> Floats:
        return statistics


def _statistics(stack: Bools) -> Floats:
    """Score Ward's trees of the Jaccard similarities, which are inner products."""
    ones = stack.astype(np.float32)
    shared = (ones @ ones.mT).astype(np.float64)
    totals = np.diagonal(shared, axis1=1, axis2=2)
    grams = shared / np.maximum(totals[:, None] + totals[..., None] - shared, 1)
    merges = link_stack(squared_from_gram(grams), "ward", squared=True)
    return tree_statistics(patterns(grams), merges[..., :2].astype(np.int64))


@kernel
def _trade(stack: Bools, orders: Array, rng: np.random.Generator, differing: Array) -> None:
    for problem in range(len(stack)):
        for order in orders[problem]:
            for pair in range(len(order) // 2):
                first, second = stack[problem, order[2 * pair]], stack[problem, order[2 * pair + 1]]
                count = owed = 0
                for column in range(len(first)):
                    differing[count] = column
                    count += first[column] != second[column]
                for at in range(count):
                    owed += first[differing[at]]
                for at in range(count):
                    to_first = rng.random() * (count - at) < owed
                    first[differing[at]], second[differing[at]] = to_first, not to_first
                    owed -= to_first
