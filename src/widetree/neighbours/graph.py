"""A weighted graph of samples and their neighbours."""

from typing import NamedTuple, Self

import numpy as np

from widetree._runtime.arrays import Floats, Ints


class Graph(NamedTuple):
    """Edge i joins samples `first[i]` and `second[i]`. A pair may be listed more than once."""

    first: Ints
    second: Ints
    weights: Floats

    @classmethod
    def of_lists(cls, neighbours: Ints, strengths: Floats) -> Self:
        """Link each sample to its neighbours, with a strength for each rank."""
        count = len(neighbours)
        owners = np.repeat(np.arange(count), len(strengths))
        return cls(owners, neighbours.ravel(), np.tile(strengths, count))

    def renumbered(self, rows: Ints) -> Self:
        """Return the graph in which sample i has become `rows[i]`."""
        return self._replace(first=rows[self.first], second=rows[self.second])
