"""What an engine says of itself, so that one can be chosen without knowing how any works."""

from typing import NamedTuple, Protocol

from widetree._runtime.arrays import Floats
from widetree._runtime.workers import Workers
from widetree.distances.tiles import Distances
from widetree.engines.budget import MemoryShares
from widetree.engines.merges import Merges

# An engine's pace on a job, beside that of the whole matrix.
QUICKER, LIKE_MATRIX, SLOWER, SLOWEST = range(4)


class Job(NamedTuple):
    """One tree to build. `sizes` are the samples' weights, if they have any."""

    distances: Distances
    method: str
    sizes: Floats | None
    memory: MemoryShares
    workers: Workers


class Cost(NamedTuple):
    """The least memory in bytes, the pace, and any reason to prefer the engine to the matrix."""

    memory: float
    pace: int
    advantage: str = ""


class Engine(Protocol):
    """One way to turn distances into merges. `selection.ENGINES` lists them all."""

    name: str

    def cost(self, job: Job) -> Cost | None:
        """Return what the job would cost, or None if this engine cannot run it."""

    def run(self, job: Job) -> Merges:
        """Return the merges in order, with heights in the units of the tiles."""
