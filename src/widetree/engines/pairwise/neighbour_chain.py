"""The nearest-neighbour chain, for the linkages whose heights cannot invert."""

from typing import Any

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.jit import kernel
from widetree.engines.pairwise.cluster_access import merge, nearest_cluster
from widetree.engines.pairwise.state import BOUND, CHAIN_LENGTH, LINK, MERGES, NOT_FINITE


@kernel
def follow_chains(
    method: int,
    all_rows: Floats,
    screen: Any,
    all_slots: Ints,
    all_weights: Floats,
    all_counts: Ints,
    goal: int,
    visits: int,
) -> None:
    """Advance each problem to `goal` merges, or until it has made `visits` searches.

    Two clusters that are each other's nearest stay so whatever else merges, so they merge at once.
    Taking the lowest slot on a tie orders all pairs strictly, which gives the stated tie rule.
    """
    for problem in range(len(all_rows)):
        rows, slots = all_rows[problem], all_slots[problem]
        weights, counts = all_weights[problem], all_counts[problem]
        chain, formed_at, length = slots[LINK], weights[BOUND], counts[CHAIN_LENGTH]
        for _ in range(visits):
            if counts[MERGES] == goal:
                break
            if length == 0:
                chain[0], length = 0, 1
            tip = chain[length - 1]
            nearest, height = nearest_cluster(method, rows, screen, slots, weights, counts, tip)
            if nearest < 0:
                raise ValueError(NOT_FINITE)
            # Only rounding can lead further back than one link, and then the distances are tied.
            back = length - 2
            while back >= 0 and chain[back] != nearest:
                back -= 1
            if back < 0:
                chain[length] = nearest
                length += 1
            else:
                length = back
                a, b = min(tip, nearest), max(tip, nearest)
                # Rounding must not put a cluster below its parts.
                height = formed_at[a] = max(height, max(formed_at[a], formed_at[b]))
                merge(method, rows, screen, slots, weights, counts, a, b, height)
        counts[CHAIN_LENGTH] = length
