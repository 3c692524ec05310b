"""The engines that merge one pair at a time: on the whole matrix, or on centroids alone."""

from collections.abc import Callable
from functools import partial

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.progress import progress
from widetree._runtime.workers import Workers, spans
from widetree.engines.budget import MATRIX_SLACK
from widetree.engines.engine import LIKE_MATRIX, QUICKER, SLOWEST, Cost, Engine, Job
from widetree.engines.merges import Merges
from widetree.engines.pairwise.centroid_sweeps import centroid_state
from widetree.engines.pairwise.closest_pair import merge_closest
from widetree.engines.pairwise.lazy_rows import drop_dead_columns
from widetree.engines.pairwise.neighbour_chain import follow_chains
from widetree.engines.pairwise.state import (
    BOUND,
    CHAIN_LENGTH,
    DROPPED,
    FIRST_SAMPLE,
    HEIGHT,
    KEPT,
    LARGEST,
    LINK,
    MERGES,
    SEEN,
    SIZE,
    WIDTH,
    MergeState,
    new_state,
)
from widetree.engines.updates import INVERTING, METHODS, ON_SQUARES

_ENTRIES_PER_CALL = 10**8
_FEW_FEATURES = 12
# Sweeps use one thread, so they stop at this many samples. Ward turns to rounds sooner.
_MOST_SWEPT = 150_000
_MOST_VALUES_FOR_WARD = 10**6


class WholeMatrix(Engine):
    name = "whole matrix"

    def cost(self, job: Job) -> Cost | None:
        cost = Cost(MATRIX_SLACK * job.memory.with_matrix, LIKE_MATRIX)
        return None if job.method == "single" else cost

    def run(self, job: Job) -> Merges:
        return link_square(job.distances.matrix(job.workers), job.method, job.workers, job.sizes)


class CentroidSweeps(Engine):
    name = "sweeps of centroids"

    def cost(self, job: Job) -> Cost | None:
        space, count = job.distances.coordinates, job.distances.count
        suits = job.method in ON_SQUARES and job.sizes is None and count <= _MOST_SWEPT
        if not suits or space is None or space.offsets is not None:
            return None
        memory = job.memory.common + count * (20 * space.features + 40)
        for_rounds = job.method == "ward" and count * space.features > _MOST_VALUES_FOR_WARD
        if space.features > _FEW_FEATURES or for_rounds:
            return Cost(memory, SLOWEST)
        return Cost(memory, QUICKER, "they are quicker than the matrix with so few features")

    def run(self, job: Job) -> Merges:
        assert job.distances.coordinates
        state = centroid_state(points := job.distances.coordinates.points)

        def drop_dead(live: Ints) -> None:
            for feature in state.screen.columns:
                feature[: len(live)] = feature[live]

        method, cost = job.method, points.features
        return _merge_all(state, method, cost, lambda width: width // 6 * (width > 500), drop_dead)


def merger(method: str) -> Callable[..., None]:
    return merge_closest if method in INVERTING else follow_chains


def link_square(
    square: Floats, method: str, workers: Workers, sizes: Floats | None = None
) -> Merges:
    """Return the merges, in order, of clusters of the given sizes. `square` is overwritten.

    For Ward it holds the squared distances between centroids.
    """
    state = new_state(square[None])
    if sizes is not None:
        state.weights[0, SIZE] = sizes
        for rows in spans(len(square), 2**16 // len(square)) if method == "ward" else ():
            square[rows] *= sizes[rows, None] * sizes

    def drop_dead(live: Ints) -> None:
        rows, _, slots, weights, counts = state
        problem = METHODS.index(method), rows[0], slots[0], weights[0], counts[0], live
        others = live[live != counts[0, LARGEST]]
        parts = [others[part] for part in spans(len(others), 256)]
        workers.run(partial(drop_dead_columns, *problem), parts)
        drop_dead_columns(*problem, counts[0, [LARGEST]])  # last, because the others read its row

    return _merge_all(state, method, 1, lambda width: width // 2 * (width > 2000), drop_dead)


def _merge_all(
    state: MergeState,
    method: str,
    cost: int,
    stretch: Callable[[int], int],
    drop_dead: Callable[[Ints], None],
) -> Merges:
    """Merge, and close the gaps after `stretch(width)` merges unless that is 0.

    A search reads `cost` values a slot.
    """
    slots, weights, counts = state.slots[0], state.weights[0], state.counts[0]
    found = []
    with progress("Merging", int(counts[WIDTH]) ** 2) as advance:
        while True:
            width = int(counts[WIDTH])
            goal = stretch(width) or width - 1
            visits = max(16, _ENTRIES_PER_CALL // (width * cost))
            while (done := counts[MERGES]) < goal:
                merger(method)(METHODS.index(method), *state, goal, visits)
                advance((width - done) ** 2 - (width - counts[MERGES]) ** 2)
            first, second = slots[FIRST_SAMPLE][slots[[KEPT, DROPPED], :goal]]
            found.append(Merges(first, second, weights[HEIGHT, :goal].copy()))
            if goal == width - 1:
                break
            alive = weights[SIZE, :width] > 0
            live = np.flatnonzero(alive)
            drop_dead(live)
            renumbered = np.cumsum(alive) - 1
            links = slots[LINK, live if method in INVERTING else slice(counts[CHAIN_LENGTH])]
            slots[LINK, : len(links)] = renumbered[links]
            slots[FIRST_SAMPLE, : len(live)] = slots[FIRST_SAMPLE, live]
            weights[[SIZE, BOUND], : len(live)] = weights[[SIZE, BOUND]][:, live]
            slots[SEEN] = 0
            counts[[MERGES, WIDTH, LARGEST]] = 0, len(live), renumbered[counts[LARGEST]]
    merges = Merges.joined(found)
    return merges if method in INVERTING else merges.sorted()
