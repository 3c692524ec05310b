"""How a linkage's memory budget is shared between its tables, its tiles and its matrix."""

from dataclasses import dataclass
from typing import Self

from widetree._runtime.memory import SMALL_JOB, budget, reserve
from widetree._runtime.workers import Workers
from widetree.distances.precomputed import Stored
from widetree.distances.tiles import Distances, fit_tiles

_BYTES_PER_SAMPLE = 96
_LEAST_BYTES = 32_000
_SLACK = 1.02


@dataclass(frozen=True)
class MemoryShares:
    """Sizes in bytes. `without_matrix` is what the tables and tiles leave of `allowed`."""

    job: str
    allowed: int
    matrix: int
    with_matrix: int
    without_matrix: int

    @classmethod
    def allotted(
        cls, distances: Distances, method: str, memory: float | None, workers: Workers
    ) -> Self:
        """Refuse a budget too small for any engine, and fit the tiles and threads to it."""
        count = distances.count
        job = f"{method} linkage of {count:,} samples"
        matrix, tables = 8 * count**2, _BYTES_PER_SAMPLE * count
        allowed = 16 * SMALL_JOB
        if memory is not None or matrix >= SMALL_JOB:
            reserve(min(matrix + tables, 2 * tables + _LEAST_BYTES), job, memory)
            allowed = budget(memory)
        new_matrix = 0 if isinstance(distances, Stored) else matrix
        with_matrix = new_matrix + tables
        if _SLACK * with_matrix > allowed:
            for_tiles = (allowed - tables) // 3
        else:
            for_tiles = allowed - tables - (0 if method == "single" else new_matrix)
        tiles = fit_tiles(distances, for_tiles, workers)
        return cls(job, allowed, matrix, with_matrix, allowed - tables - tiles)

    @property
    def holds_matrix(self) -> bool:
        return _SLACK * self.with_matrix <= self.allowed

    def require_matrix(self, advice: str) -> None:
        if not self.holds_matrix:
            reserve(self.with_matrix, self.job, self.allowed, advice)
