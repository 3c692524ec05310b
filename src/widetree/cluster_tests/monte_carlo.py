"""The simulated test of one node: its statistics ranked among those of rotated samples."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.seeds import stream
from widetree._runtime.workers import Workers
from widetree.cluster_tests.node_samples import (
    NodeReader,
    NodeSample,
    TreeBuilder,
    between_directions,
)
from widetree.cluster_tests.noise_equalising import levelled
from widetree.cluster_tests.rotation import Spectrum, rotated
from widetree.cluster_tests.split_strength import SPLITS, patterns
from widetree.distances.gram import lengths_about, squared_from_gram
from widetree.metrics.differences import EUCLIDEAN

# Skewed, heavy-tailed features gather samples into loose cliques, one for each feature. They show
# as unequal noise that sits in few features, and a split must then beat the Gaussian's by a margin.
# Several splits together pick up any departure from a Gaussian, so they need a wider margin, and
# always some. The margins were set on log-normal data.
_HEAVY_CONCENTRATION = 0.12
_MARGIN_OF_ONE = 0.13
_MARGIN_OF_SEVERAL = 0.6
_LEAST_MARGIN_OF_SEVERAL = 0.07

_FEWEST_EXCEEDANCES = 5
_ENTRIES_A_TASK = 100_000
_WARD = TreeBuilder("ward", EUCLIDEAN)

Statistics = Callable[[Floats, Floats, TreeBuilder], Floats]


@dataclass(frozen=True)
class Null:
    """One Gaussian fitted to a sample, and how to score the trees grown on its draws.

    `statistics` maps stacks of patterns and of compared distances to a row of numbers each. For an
    angular metric, row i's squared length is `offset + 2 lean[i]` plus that about the mean.
    `tail_evidence`, from 0 to 1, is the evidence of heavy tails.
    """

    recipe: TreeBuilder
    statistics: Statistics
    pattern: Floats
    spectrum: Spectrum
    lean: Floats
    offset: float | None
    tail_evidence: float

    @classmethod
    def fitted(
        cls, sample: NodeSample, sampler: NodeReader, recipe: TreeBuilder, statistics: Statistics
    ) -> Self:
        gram, spectrum, scales, excess = levelled(sample.squared)
        lean, offset = np.zeros(len(gram)), None
        if sample.lengths is not None:
            beyond = sample.lengths**2 - lengths_about(sample.squared)
            offset = float(beyond.mean())
            lean = (beyond - offset) / (2 * scales)
        concentration = sampler.concentration(sample.rows) if excess else 0
        tail_evidence = excess * math.sqrt(min(1, concentration / _HEAVY_CONCENTRATION))
        return cls(recipe, statistics, patterns(gram[None]), spectrum, lean, offset, tail_evidence)

    def observed(self, sample: NodeSample) -> Floats:
        """Return the statistics of the sample itself."""
        return self.statistics(self.pattern, sample.compared[None].copy(), self.recipe)


def simulated_p_value(
    null: Null,
    observed: Floats,
    replicates: int,
    level: float | None,
    key: tuple[int, ...],
    workers: Workers,
    advance: Callable[[float], None],
) -> tuple[float, int]:
    """Return the p-value and the number of replicates drawn. `advance` receives shares of the work.

    With a `level`, drawing stops once the p-value can no longer fall to it (Besag and Clifford).
    """
    sizes = _batch_sizes(replicates, max(4, _ENTRIES_A_TASK // null.pattern.size))
    tasks = [(*key, number, size) for number, size in enumerate(sizes)]
    enough = math.inf
    if level is not None:
        enough = max(_FEWEST_EXCEEDANCES, math.floor(level * (replicates + 1) + 1e-9))
    drawn, done = [observed], 0
    while True:
        # Rounds grow, so that a clear null stops early and a long run keeps the threads busy.
        pending = tasks if level is None else tasks[done : 2 * done + 2]
        for statistics in workers.map(_draw, null, pending):
            drawn.append(statistics)
            advance(1 / len(tasks))
        done += len(pending)
        scores = _scores(np.concatenate(drawn), null.tail_evidence)
        beaten = np.flatnonzero(scores[1:] >= scores[0] - 1e-9)
        if len(beaten) >= enough:
            advance(1 - done / len(tasks))
            return enough / (beaten[int(enough) - 1] + 1), len(scores) - 1
        if done == len(tasks):
            return (1 + len(beaten)) / len(scores), replicates


def _batch_sizes(replicates: int, most: int) -> list[int]:
    """Start small, because most tests stop early."""
    sizes, left = [], replicates
    while left:
        sizes.append(min(most, left, max(10, replicates - left)))
        left -= sizes[-1]
    return sizes


def _draw(null: Null, task: tuple[int, ...]) -> Floats:
    *key, count = task
    grams, leans = rotated(null.spectrum, null.lean, stream(*key), count)
    compared = squared_from_gram(grams)
    if null.offset is not None:
        norms = np.diagonal(grams, axis1=1, axis2=2)
        squares = np.maximum(null.offset + 2 * leans + norms, 1e-12 * norms.max())
        compared = between_directions(compared, np.sqrt(squares))
    pattern = patterns(grams)
    statistics = null.statistics(pattern, compared, null.recipe)
    if null.tail_evidence and null.recipe.method != _WARD.method:
        # Other linkages may only peel a Gaussian, and a margin on no strength at all is no margin.
        by_ward = null.statistics(pattern, squared_from_gram(grams), _WARD)
        statistics = np.maximum(statistics, by_ward)
    return statistics


def _scores(statistics: Floats, tail_evidence: float) -> Floats:
    """Return each row's most unusual statistic. The data's row is the first."""
    discounted = statistics.copy()
    discounted[0, 0] /= 1 + _MARGIN_OF_ONE * math.sqrt(tail_evidence)
    # Cliques are loose, so splits that explain nearly all of the pattern need no margin.
    explained = np.max(statistics**2 / SPLITS[: statistics.shape[1]], axis=1, keepdims=True)
    margin = _LEAST_MARGIN_OF_SEVERAL + _MARGIN_OF_SEVERAL * tail_evidence
    discounted[:, 1:] /= 1 + margin * np.clip(2 - 2 * explained, 0, 1)
    standard = (discounted - statistics.mean(axis=0)) / (statistics.std(axis=0) + 1e-6)
    scores: Floats = standard.max(axis=1)
    return scores
