"""A simulated p-value that draws only as many null sets as its verdict needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.seeds import stream
from widetree._runtime.workers import Workers, spans

# A p-value within this factor of its level is borderline, and drawing goes on while it may be.
BORDERLINE = 3
LEAST_P_VALUE = 1e-18

_FIRST_ROUND = 6
_ENTRIES_A_TASK = 50_000


class NullModel(Protocol):
    """A population fitted to `count` samples. In a table of statistics, the data's row is first."""

    @property
    def count(self) -> int: ...

    def draw(self, rng: np.random.Generator, replicates: int) -> Floats:
        """Return a row of statistics for each null set."""

    def discounted(self, statistics: Floats) -> Floats:
        """Return the statistics less any margins by which the data must win."""


@dataclass(frozen=True)
class Effort:
    """At most `replicates` draws for a test at `level`. An `exact` one never extrapolates."""

    replicates: int
    level: float | None
    exact: bool = False


def simulated_p_value(
    null: NullModel,
    observed: Floats,
    effort: Effort,
    key: tuple[int, ...],
    workers: Workers,
    advance: Callable[[float], None],
) -> tuple[float, int]:
    """Return the p-value and the number of replicates drawn. `advance` receives shares of the work.

    With a level, the rounds grow until the p-value is clearly on one side of it.
    """
    level, most = effort.level, effort.replicates
    batch = max(3, _ENTRIES_A_TASK // null.count**2)
    rows, drawn = [observed], 0
    while True:
        more = most if level is None else min(max(_FIRST_ROUND, drawn // 2), most - drawn)
        tasks = [(*key, drawn + part.start, part.stop - part.start) for part in spans(more, batch)]
        for statistics in workers.map(_draw, null, tasks):
            rows.append(statistics)
            advance(len(statistics) / most)
        drawn += more
        statistics = np.concatenate(rows)
        discounted = null.discounted(statistics)
        scores = (discounted - statistics.mean(axis=0)) / (statistics.std(axis=0) + 1e-6)
        scores = scores.max(axis=1)
        beaten = int(np.count_nonzero(scores[1:] >= scores[0] - 1e-9))
        p_value = (1 + beaten) / (1 + drawn)
        reachable = (1 + beaten) / (1 + most)
        if not beaten and not effort.exact:
            beyond = _deviations_beyond(discounted[0], statistics[1:], null.count)
            p_value = min(p_value, _tail(beyond, drawn))
            reachable = min(reachable, _tail(beyond, most) / BORDERLINE)
        if level is None or drawn == most:
            return p_value, drawn
        unlikely = beaten >= 1.5 + 2 * level * drawn
        if reachable > level or unlikely or (not effort.exact and p_value <= level / BORDERLINE):
            advance(1 - drawn / most)
            return p_value, drawn


def _draw(null: NullModel, task: tuple[int, ...]) -> Floats:
    *key, replicates = task
    return null.draw(stream(*key), replicates)


def _deviations_beyond(observed: Floats, drawn: Floats, count: int) -> float:
    """Return how many standard deviations above the draws the most unusual statistic lies."""
    if not drawn.all():
        return 0.0  # trees that mostly chain have a spread that says nothing of their tail
    statistics = np.vstack([observed, drawn])
    # The first is a correlation, whose approach to 1 is what counts.
    statistics[:, 0] = -np.log(np.maximum(1 - statistics[:, 0], 1e-12))
    # Any split's strength varies by about 1 / count, so a smaller spread is luck.
    spreads = np.maximum(statistics[1:].std(axis=0, ddof=1), 0.5 / count)
    return max(0.0, float(np.max((statistics[0] - statistics[1:].mean(axis=0)) / spreads)))


def _tail(deviations: float, drawn: int) -> float:
    """Return a generous chance of lying so far out.

    The tail is taken to be exponential, which is heavier than the null's, with a scale that so few
    draws leave uncertain. That makes it a power law, which steepens as draws are added.
    """
    return max(float((1 + 2 * deviations / drawn) ** (-drawn / 2)), LEAST_P_VALUE)
