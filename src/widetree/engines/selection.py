"""The choice of engine, from the problem and the memory budget."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from widetree._runtime.arrays import Floats
from widetree._runtime.memory import in_words
from widetree._runtime.workers import Workers
from widetree.denoise.shifted_distances import Shifted
from widetree.distances.feature_sums import Euclidean
from widetree.distances.tiles import Distances
from widetree.engines.budget import MemoryShares
from widetree.engines.merges import Merges
from widetree.engines.pairwise.merge_loop import link_by_sweeps, link_square
from widetree.engines.rounds.centroids import Centroids
from widetree.engines.rounds.clusters import Clusters
from widetree.engines.rounds.members import Members
from widetree.engines.rounds.round_loop import link_in_rounds
from widetree.engines.spanning_tree import link_single
from widetree.engines.updates import INVERTING, ON_SQUARES
from widetree.neighbours.lower_bounds import PAYS_FROM

_LIST_LENGTH = 12
_FEW_FEATURES = 12
# Sweeps use one thread, so they stop at this many samples. Ward turns to rounds sooner.
_MOST_SWEPT = 150_000
_MOST_VALUES_FOR_WARD = 10**6


@dataclass(frozen=True)
class EngineChoice:
    engine: str
    reason: str
    run: Callable[[], Merges]


def choose_plan(
    distances: Distances, method: str, sizes: Floats | None, memory: float | None, workers: Workers
) -> EngineChoice:
    """Choose an engine, and shrink the tiles and the number of threads to suit the budget."""
    room = MemoryShares.allotted(distances, method, memory, workers)
    if method == "single":
        run = partial(link_single, distances, workers)
        return EngineChoice("spanning tree", "single linkage needs no matrix", run)
    if plan := _by_sweeps(distances, method, sizes, room):
        return plan
    if plan := _on_centroids(distances, method, sizes, room, workers):
        return plan
    if method in INVERTING:
        room.require_matrix("Ward, average, complete, weighted and single linkage need no matrix")
    elif not room.holds_matrix:
        clusters = Members(distances, method, sizes)
        in_rounds = _in_rounds(clusters, room.without_matrix, distances.count, workers)
        return EngineChoice("rounds on recomputed tiles", _reason(room), in_rounds)
    return EngineChoice(
        "whole matrix",
        _reason(room),
        lambda: link_square(distances.matrix(workers), method, workers, sizes),
    )


def _by_sweeps(
    distances: Distances, method: str, sizes: Floats | None, room: MemoryShares
) -> EngineChoice | None:
    if method not in ON_SQUARES or sizes is not None or not isinstance(distances, Euclidean):
        return None
    count, features = distances.count, distances.points.features
    if count > _MOST_SWEPT or count * (20 * features + 40) > room.without_matrix:
        return None
    for_rounds = method == "ward" and count * features > _MOST_VALUES_FOR_WARD
    if features <= _FEW_FEATURES and not for_rounds:
        reason = "they are quicker than the matrix with so few features"
    elif method in INVERTING and not room.holds_matrix:
        reason = _reason(room)
    else:
        return None
    return EngineChoice(
        "sweeps of centroids", reason, partial(link_by_sweeps, distances.points, method)
    )


def _on_centroids(
    distances: Distances, method: str, sizes: Floats | None, room: MemoryShares, workers: Workers
) -> EngineChoice | None:
    shifted = distances if isinstance(distances, Shifted) and not distances.root else None
    plain, count = distances if shifted is None else shifted.plain, distances.count
    linear = method in ("ward", "average", "weighted")
    if not linear or not isinstance(plain, Euclidean) or plain.root:
        return None
    left = room.without_matrix - count * (12 * plain.points.features + 40)
    if left <= room.allowed / 4 or (room.holds_matrix and count < PAYS_FROM):
        return None
    plain.largest_side = distances.largest_side
    # This balances the matrices' cost against that of touching every list each round, and on a
    # cluster against the wait for the workers.
    remote = workers.cluster is not None and count >= PAYS_FROM
    capacity = (10 if remote else 6) * math.isqrt(count)
    run = _in_rounds(Centroids(plain, shifted, method, sizes), left, capacity, workers)
    quicker = "they are quicker than the matrix at this size"
    return EngineChoice("rounds on centroids", quicker if room.holds_matrix else _reason(room), run)


def _in_rounds(clusters: Clusters, room: int, most: int, workers: Workers) -> Callable[[], Merges]:
    length = max(2, min(_LIST_LENGTH, room // (64 * clusters.count)))
    capacity = math.isqrt(int(0.11 * max(0, room - 16 * length * clusters.count)))
    return partial(link_in_rounds, clusters, max(16, min(capacity, most)), length, workers)


def _reason(room: MemoryShares) -> str:
    verdict = (
        "fits in memory" if room.holds_matrix else f"is past the {in_words(room.allowed)} budget"
    )
    return f"the distance matrix ({in_words(room.matrix)}) {verdict}"
