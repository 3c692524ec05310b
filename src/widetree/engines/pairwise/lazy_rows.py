"""Square matrices of cluster distances in which a merge never writes a column.

Writing a column misses the cache at every entry. Instead each merge is logged, and a row replays
the merges that it missed, within itself, when it is next read. Dead entries are infinite or NaN.
"""

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.instructions import lesser
from widetree._runtime.jit import inlined, kernel
from widetree.engines.pairwise.state import (
    CORRECTION,
    DROPPED,
    FIRST_SAMPLE,
    KEPT,
    LARGEST,
    MERGES,
    SEEN,
    SHARE,
    SIZE,
    WIDTH,
)
from widetree.engines.updates import WARD, updated

_BLOCK = 256
_WORTH_PREFETCHING = 100


@inlined
def catch_up(
    method: int, rows: Floats, slots: Ints, weights: Floats, counts: Ints, slot: int
) -> None:
    """Bring a cluster's row up to date."""
    row = rows[slots[FIRST_SAMPLE, slot], : counts[WIDTH]]
    size = weights[SIZE, slot]
    missed = slice(slots[SEEN, slot], counts[MERGES])
    kept, dropped = slots[KEPT, missed], slots[DROPPED, missed]
    shares, corrections = weights[SHARE, missed], weights[CORRECTION, missed]
    total = 0.0
    if len(kept) > _WORTH_PREFETCHING:
        # Reading the row in order fetches it several times faster than the replay's jumps would.
        for j in range(0, len(row), 8):
            total += row[np.uint64(j)]
    row[slot] = np.inf if total != 1 else np.nan  # dead either way; keeps the loop from removal
    # In a chain each update would wait for the last, so the largest cluster's entry is copied.
    largest, grew = counts[LARGEST], False
    for step in range(len(kept)):
        a, b = np.uint64(kept[step]), np.uint64(dropped[step])
        if kept[step] == largest:
            grew = True
        else:
            row[a] = updated(method, row[a], row[b], shares[step], corrections[step], size)
        row[b] = np.inf
    if grew:
        row[largest] = rows[slots[FIRST_SAMPLE, largest], slot]
    slots[SEEN, slot] = counts[MERGES]


@inlined
def entry_distance(method: int, entry: float, size: float, own_size: float) -> float:
    distance = 2 * entry / (own_size + size) if method == WARD else entry
    return distance if distance < np.inf else np.inf


@inlined
def least_in_row(method: int, row: Floats, sizes: Floats, own_size: float) -> tuple[int, float]:
    """Return the first position and the value of a row's least distance."""
    best_start, best = -1, np.inf
    for start in range(0, len(row), _BLOCK):
        block, others = row[start : start + _BLOCK], sizes[start:]
        low = np.inf
        for j in range(len(block)):
            low = lesser(low, entry_distance(method, block[j], others[j], own_size))
        if low < best:
            best_start, best = start, low
    if best_start < 0:
        return -1, best
    block, others = row[best_start : best_start + _BLOCK], sizes[best_start:]
    position = _BLOCK
    for j in range(len(block)):
        found = entry_distance(method, block[j], others[j], own_size) == best
        position = min(position, j if found else _BLOCK)
    return best_start + position, best


@kernel
def drop_dead_columns(
    method: int, rows: Floats, slots: Ints, weights: Floats, counts: Ints, live: Ints, part: Ints
) -> None:
    """Bring the rows of the slots in `part` up to date, and close their gaps."""
    for at in range(len(part)):
        catch_up(method, rows, slots, weights, counts, part[at])
        row = rows[slots[FIRST_SAMPLE, part[at]]]
        for j in range(len(live)):
            row[j] = row[np.uint64(live[j])]
