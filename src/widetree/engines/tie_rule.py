"""The shortest of some edges, under the rule for ties."""

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.instructions import lesser
from widetree._runtime.jit import inlined


@inlined
def least_edge(lengths: Floats, links: Ints) -> int:
    """Return the j whose edge to `links[j]` is shortest, and on a tie has the lowest ends.

    NaN marks a j with no edge. Each loop vectorises.
    """
    best, tied, found = np.inf, 0, 0
    for j in range(len(lengths)):
        best = lesser(best, lengths[j] if lengths[j] < np.inf else np.inf)
    for j in range(len(lengths)):
        tied += lengths[j] == best
        found += j if lengths[j] == best else 0
    if tied == 1:
        return found
    # An edge is packed as its lower end, its upper end, and whether j is the upper.
    lowest = 2**63 - 1
    for j in range(len(lengths)):
        ends = (min(j, links[j]) << 31) + max(j, links[j])
        lowest = min(lowest, 2 * ends + (j > links[j]) if lengths[j] == best else 2**63 - 1)
    return (lowest >> 1) % 2**31 if lowest & 1 else lowest >> 32
