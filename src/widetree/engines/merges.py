"""Merges as the engines find them, and their numbering as SciPy's linkage matrix."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from widetree._runtime.arrays import Array, Floats, Ints
from widetree._runtime.jit import inlined, kernel


class Merges(NamedTuple):
    """Merge i joins the clusters of samples `first[i]` < `second[i]` at `heights[i]`."""

    first: Ints
    second: Ints
    heights: Floats

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def take(self, index: Array | slice) -> Self:
        return type(self)(self.first[index], self.second[index], self.heights[index])

    def sorted(self) -> Self:
        """Order by height, and equal heights by their samples."""
        order = np.argsort(self.heights)
        if (np.diff(self.heights[order]) == 0).any():
            order = np.lexsort((self.second, self.first, self.heights))
        return self.take(order)


def linkage_matrix(merges: Merges) -> Floats:
    """Number the nodes of ordered merges."""
    matrix = np.empty((len(merges.heights), 4))
    matrix[:, 0], matrix[:, 1], matrix[:, 2] = merges
    number_nodes(matrix, np.empty(2 * len(matrix) + 1, np.int64))
    return matrix


@inlined
def root_of(parents: Ints, node: int) -> int:
    """Follow a union-find forest to its root, halving the path."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def number_nodes(matrix: Floats, parents: Ints) -> None:
    """Complete a linkage matrix whose first two columns hold a sample from each side."""
    count = len(matrix) + 1
    for node in range(len(parents)):
        parents[node] = node
    for step in range(count - 1):
        a, b = root_of(parents, int(matrix[step, 0])), root_of(parents, int(matrix[step, 1]))
        parents[a] = parents[b] = count + step
        size_a = 1.0 if a < count else matrix[a - count, 3]
        size_b = 1.0 if b < count else matrix[b - count, 3]
        matrix[step, 0], matrix[step, 1] = min(a, b), max(a, b)
        matrix[step, 3] = size_a + size_b
