"""How a linkage's memory budget is shared between its tiles, its matrix and the rest."""

from typing import NamedTuple, Self

from widetree._runtime.memory import SMALL_JOB, budget, in_words, reserve
from widetree._runtime.workers import Workers
from widetree.distances.tiles import Distances, fit_tiles

_BYTES_PER_SAMPLE = 96
_LEAST_BYTES = 32_000
MATRIX_SLACK = 1.02


class MemoryShares(NamedTuple):
    """Sizes in bytes.

    Every engine takes `common`, for tiles and a few numbers a sample. `with_matrix` is the least
    that a job on the whole `matrix` takes.
    """

    job: str
    allowed: int
    matrix: int
    with_matrix: int
    common: int

    @classmethod
    def allotted(
        cls, distances: Distances, method: str, memory: float | None, workers: Workers
    ) -> Self:
        """Refuse a budget too small for any engine, and fit the tiles and threads to it."""
        count = distances.count
        job = f"{method} linkage of {count:,} samples"
        matrix, per_sample = 8 * count**2, _BYTES_PER_SAMPLE * count
        allowed = 16 * SMALL_JOB
        if memory is not None or matrix >= SMALL_JOB:
            reserve(min(matrix + per_sample, 2 * per_sample + _LEAST_BYTES), job, memory)
            allowed = budget(memory)
        new_matrix = matrix if distances.square is None else 0
        with_matrix = new_matrix + per_sample
        if MATRIX_SLACK * with_matrix > allowed:
            for_tiles = (allowed - per_sample) // 3
        else:
            for_tiles = allowed - per_sample - (0 if method == "single" else new_matrix)
        tiles = fit_tiles(distances, for_tiles, workers)
        return cls(job, allowed, matrix, with_matrix, per_sample + tiles)

    @property
    def holds_matrix(self) -> bool:
        return MATRIX_SLACK * self.with_matrix <= self.allowed

    def verdict(self) -> str:
        past = f"is past the {in_words(self.allowed)} budget"
        fit = "fits in memory" if self.holds_matrix else past
        return f"the distance matrix ({in_words(self.matrix)}) {fit}"
