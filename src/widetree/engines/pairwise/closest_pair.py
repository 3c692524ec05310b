"""Merging the closest pair each time, for centroid and median linkage."""

from typing import Any

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.jit import kernel
from widetree.engines.pairwise.cluster_access import distance_between, merge, nearest_cluster
from widetree.engines.pairwise.state import BOUND, LINK, MERGES, NOT_FINITE, SIZE, WIDTH
from widetree.engines.tie_rule import least_edge


@kernel
def merge_closest(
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

    Each cluster remembers its last search, as a partner and a bound. That covers its distances to
    all older clusters, so the least bound is the closest pair unless the partner has changed.
    """
    for problem in range(len(all_rows)):
        rows, slots = all_rows[problem], all_slots[problem]
        weights, counts = all_weights[problem], all_counts[problem]
        partners, bounds = slots[LINK], weights[BOUND, : counts[WIDTH]]
        slot = 0
        for _ in range(visits):
            if counts[MERGES] == goal:
                break
            # Until every cluster has had a search, they take turns.
            slot += bounds[slot] > -np.inf
            if slot == len(bounds) or bounds[slot] > -np.inf:
                slot = least_edge(bounds, partners)
            partner, height = partners[slot], bounds[slot]
            if height == np.inf:
                raise ValueError(NOT_FINITE)
            if (
                partner != slot
                and weights[SIZE, partner] > 0
                and distance_between(method, rows, slots, weights, counts, slot, partner) == height
            ):
                slot, dropped = min(slot, partner), max(slot, partner)
                merge(method, rows, screen, slots, weights, counts, slot, dropped, height)
                bounds[dropped] = np.inf
            partner, bounds[slot] = nearest_cluster(
                method, rows, screen, slots, weights, counts, slot
            )
            partners[slot] = max(partner, 0)
