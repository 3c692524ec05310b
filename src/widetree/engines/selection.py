"""The choice of engine: the quickest that can run a job within its memory budget."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from widetree._runtime.arrays import Floats
from widetree._runtime.memory import reserve
from widetree._runtime.workers import Workers
from widetree.distances.tiles import Distances
from widetree.engines.budget import MemoryShares
from widetree.engines.engine import Engine, Job
from widetree.engines.merges import Merges
from widetree.engines.pairwise.merge_loop import CentroidSweeps, WholeMatrix
from widetree.engines.rounds.centroids import RoundsOnCentroids
from widetree.engines.rounds.members import RoundsOnTiles
from widetree.engines.spanning_tree import SpanningTree

# Of two at the same pace, the earlier is chosen.
ENGINES: tuple[Engine, ...] = (
    SpanningTree(),
    WholeMatrix(),
    RoundsOnTiles(),
    CentroidSweeps(),
    RoundsOnCentroids(),
)

_ADVICE = "Ward, average, complete, weighted and single linkage need no matrix"


class EngineChoice(NamedTuple):
    engine: str
    reason: str
    run: Callable[[], Merges]


def choose_plan(
    distances: Distances, method: str, sizes: Floats | None, memory: float | None, workers: Workers
) -> EngineChoice:
    """Choose an engine, and shrink the tiles and the number of threads to suit the budget."""
    shares = MemoryShares.allotted(distances, method, memory, workers)
    job = Job(distances, method, sizes, shares, workers)
    costs = {e: cost for e in ENGINES if (cost := e.cost(job)) and cost.memory <= shares.allowed}
    engine = min(costs, key=lambda e: costs[e].pace, default=WholeMatrix())
    if not costs:
        reserve(shares.with_matrix, shares.job, shares.allowed, _ADVICE)
    advantage = costs[engine].advantage if costs else ""
    return EngineChoice(engine.name, advantage or shares.verdict(), partial(engine.run, job))
