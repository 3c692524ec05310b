"""The three things that an algorithm asks of its state, whichever way that holds the clusters.

The test of `rows.ndim` is settled in compiling, so each kind of state compiles only its own half.
"""

from typing import Any

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.jit import inlined
from widetree.engines.pairwise.centroid_sweeps import (
    centroid_distance,
    merge_centroids,
    nearest_centroid,
)
from widetree.engines.pairwise.lazy_rows import catch_up, entry_distance, least_in_row
from widetree.engines.pairwise.state import (
    CORRECTION,
    DROPPED,
    FIRST_SAMPLE,
    HEIGHT,
    KEPT,
    LARGEST,
    MERGES,
    SEEN,
    SHARE,
    SIZE,
    WIDTH,
)
from widetree.engines.updates import coefficients, updated


@inlined
def nearest_cluster(
    method: int, rows: Floats, screen: Any, slots: Ints, weights: Floats, counts: Ints, slot: int
) -> tuple[int, float]:
    """Return the lowest of the nearest slots, or -1, and its distance."""
    if rows.ndim == 3:
        return nearest_centroid(method, rows, screen, slots, weights, counts, slot)
    catch_up(method, rows, slots, weights, counts, slot)
    row = rows[slots[FIRST_SAMPLE, slot], : counts[WIDTH]]
    return least_in_row(method, row, weights[SIZE], weights[SIZE, slot])


@inlined
def distance_between(
    method: int, rows: Floats, slots: Ints, weights: Floats, counts: Ints, a: int, b: int
) -> float:
    """Return the distance from slot a to another live slot, exactly as a search from a would."""
    if rows.ndim == 3:
        return centroid_distance(method, rows, slots, weights, a, b)
    catch_up(method, rows, slots, weights, counts, a)
    entry = rows[slots[FIRST_SAMPLE, a], b]
    return entry_distance(method, entry, weights[SIZE, b], weights[SIZE, a])


@inlined
def merge(
    method: int,
    rows: Floats,
    screen: Any,
    slots: Ints,
    weights: Floats,
    counts: Ints,
    a: int,
    b: int,
    height: float,
) -> None:
    """Merge slot b into the lower slot a, and log it."""
    sizes = weights[SIZE]
    share, correction = coefficients(method, sizes[a], sizes[b], height)
    if rows.ndim == 3:
        merge_centroids(rows, screen, slots, a, b, share, sizes[a] + sizes[b])
    else:
        for slot in (a, b):
            catch_up(method, rows, slots, weights, counts, slot)
        row, other = rows[slots[FIRST_SAMPLE, a], : counts[WIDTH]], rows[slots[FIRST_SAMPLE, b]]
        for j in range(len(row)):
            row[j] = updated(method, row[j], other[j], share, correction, sizes[j])
        row[a] = row[b] = np.inf
    sizes[a] += sizes[b]
    sizes[b] = 0
    if sizes[a] > sizes[counts[LARGEST]]:
        counts[LARGEST] = a
    step = counts[MERGES]
    slots[KEPT, step], slots[DROPPED, step] = a, b
    weights[HEIGHT, step], weights[SHARE, step] = height, share
    weights[CORRECTION, step] = correction
    counts[MERGES] = slots[SEEN, a] = step + 1
