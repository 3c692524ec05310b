"""The engine that holds the matrix of only a few clusters at a time.

Suppose that every cluster outside some set is at least T from all others. A merge never brings
clusters closer than the nearer of its parts, so every merge below T falls inside the set, and the
dense engine on that set alone finds them exactly. A round takes the clusters with the nearest
neighbours as the set. Searches need to give only lower bounds, so single precision can serve.
"""

import math

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.progress import progress
from widetree._runtime.workers import Workers
from widetree.engines.merges import Merges
from widetree.engines.pairwise.merge_loop import link_square
from widetree.engines.rounds.clusters import Clusters
from widetree.neighbours.lists import Neighbours

_LIST_LENGTH = 12

# Heights this close, relatively, may be one value computed in two ways.
_TIED = 1e-11

# For the progress bar: the searches after the first cost about this many times as much.
_LATER_SEARCHES = 2.5


def link_in_rounds(clusters: Clusters, spare_bytes: int, most: int, workers: Workers) -> Merges:
    """Merge with lists and matrices that fit in `spare_bytes`, of at most `most` clusters."""
    count = clusters.count
    length = max(2, min(_LIST_LENGTH, spare_bytes // (64 * count)))
    capacity = max(16, min(most, math.isqrt(int(0.11 * max(0, spare_bytes - 16 * length * count)))))
    live = np.arange(count)
    neighbours = Neighbours(clusters, length, workers)
    with progress("Clustering", count**2 / 2 * (1 + _LATER_SEARCHES)) as advance:
        neighbours.introduce(live, live[:0], advance)
        while len(live) > capacity:
            chosen, limit = _choose(neighbours, live, capacity)
            merges = _merges_among(clusters, chosen, workers)
            safe = _count_safe(merges.heights, limit, capacity)
            if (
                neighbours.screened
                and safe <= capacity // 16
                and _blurred(neighbours, limit, merges)
            ):
                neighbours.screened = False
                neighbours.introduce(live, live[:0])
                continue
            # With exact lists the set holds the closest pair, whatever rounding says of the limit.
            merges = merges.take(slice(max(safe, 1)))
            before, live = len(live), _apply(merges, clusters, neighbours, live, capacity)
            advance(_LATER_SEARCHES * (before**2 - len(live) ** 2) / 2)
        last = _merges_among(clusters, live, workers)
    merges = Merges.joined([*clusters.history, last])
    return merges._replace(heights=np.maximum.accumulate(merges.heights))


def _choose(neighbours: Neighbours, live: Ints, capacity: int) -> tuple[Ints, float]:
    """Return the clusters with the nearest neighbours, and a bound on all the others' distances."""
    values, items = neighbours.lists
    while True:
        order = _least(values[live, 0], capacity * 5 // 4 + 1)
        front = live[order]
        spent = items[front, 0] < 0
        if not spent[0] and spent[:capacity].sum() <= capacity // 8:
            break
        neighbours.renew(np.sort(front[spent]), live)
    # On a tie the partner may lie anywhere, so each cluster brings its own.
    queue = np.column_stack([front, items[front, 0]]).ravel()
    queue = queue[queue >= 0]
    chosen = np.sort(queue[np.sort(np.unique(queue, return_index=True)[1])[:capacity]])
    left_out = front[~np.isin(front, chosen)]
    limit = float(values[left_out[0], 0])
    return chosen, max(limit, 0) if neighbours.screened else limit  # a bound on 0 is below 0


def _least(values: Floats, count: int) -> Ints:
    """Return the positions of the least values in order, earlier positions first on a tie."""
    count = min(count, len(values))
    candidates = np.flatnonzero(values <= np.partition(values, count - 1)[count - 1])
    return candidates[np.argsort(values[candidates], kind="stable")[:count]]


def _merges_among(clusters: Clusters, chosen: Ints, workers: Workers) -> Merges:
    # A matrix of centroids takes less time to compute than to fetch from a cluster.
    where = Workers(workers.threads) if clusters.screened_tiles else workers
    square = clusters.matrix(where, chosen)
    first, second, heights = link_square(square, clusters.method, workers, clusters.sizes[chosen])
    return Merges(chosen[first], chosen[second], heights)


def _count_safe(heights: Floats, limit: float, capacity: int) -> int:
    """Count the merges below the limit. Those tied with it wait, unless few others are left."""
    below, tied = np.searchsorted(heights, limit + abs(limit) * _TIED * np.array([-1, 1]), "right")
    return int(below if below > capacity // 16 else tied)


def _blurred(neighbours: Neighbours, limit: float, merges: Merges) -> bool:
    """Say whether the screen promised a first merge far lower than the true one."""
    promised = neighbours.lists.values[merges.first[0], 0]
    return bool(merges.heights[0] > limit or 4 * (merges.heights[0] - promised) > limit - promised)


def _apply(
    merges: Merges, clusters: Clusters, neighbours: Neighbours, live: Ints, capacity: int
) -> Ints:
    """Make the merges, and return the clusters that are then left."""
    clusters.apply(merges)
    live = live[clusters.sizes[live] > 0]
    if len(live) > capacity:
        changed = np.zeros(clusters.count, bool)
        changed[merges.first] = changed[merges.second] = True
        new, old = live[changed[live]], live[~changed[live]]
        neighbours.forget(changed, old)
        neighbours.introduce(new, old)
    return live
