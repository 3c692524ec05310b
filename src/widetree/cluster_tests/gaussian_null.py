"""The Gaussian null of one node: the statistics of its samples, and of rotations of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from widetree._runtime.arrays import Floats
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

_FEW_ROWS = 8

_WARD = TreeBuilder("ward", EUCLIDEAN)

Statistics = Callable[[Floats, Floats, TreeBuilder], Floats]


@dataclass(frozen=True)
class GaussianNull:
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
        cls, sample: NodeSample, reader: NodeReader, recipe: TreeBuilder, statistics: Statistics
    ) -> Self:
        gram, spectrum, scales, excess = levelled(sample.squared)
        lean, offset = np.zeros(len(gram)), None
        if sample.lengths is not None:
            beyond = sample.lengths**2 - lengths_about(sample.squared)
            offset = float(beyond.mean())
            lean = (beyond - offset) / (2 * scales)
        # Rows that are mostly zeros have heavy tails even if their noise levels look alike.
        zeros = float(np.mean(reader.block(sample.rows[:_FEW_ROWS]) == 0))
        uneven = max(excess, 2 * zeros - 1)
        concentration = reader.concentration(sample.rows) if uneven else 0
        tail_evidence = uneven * math.sqrt(min(1, concentration / _HEAVY_CONCENTRATION))
        return cls(recipe, statistics, patterns(gram[None]), spectrum, lean, offset, tail_evidence)

    def observed(self, sample: NodeSample) -> Floats:
        """Return the statistics of the sample itself."""
        return self.statistics(self.pattern, sample.compared[None].copy(), self.recipe)

    @property
    def count(self) -> int:
        return len(self.lean)

    def draw(self, rng: np.random.Generator, replicates: int) -> Floats:
        grams, leans = rotated(self.spectrum, self.lean, rng, replicates)
        compared = squared_from_gram(grams)
        if self.offset is not None:
            norms = np.diagonal(grams, axis1=1, axis2=2)
            squares = np.maximum(self.offset + 2 * leans + norms, 1e-12 * norms.max())
            compared = between_directions(compared, np.sqrt(squares))
        pattern = patterns(grams)
        statistics = self.statistics(pattern, compared, self.recipe)
        if self.tail_evidence and self.recipe.method != _WARD.method:
            # Other linkages may only peel a Gaussian, and a margin on no strength is no margin.
            by_ward = self.statistics(pattern, squared_from_gram(grams), _WARD)
            statistics = np.maximum(statistics, by_ward)
        return statistics

    def discounted(self, statistics: Floats) -> Floats:
        discounted = statistics.copy()
        discounted[0, 0] /= 1 + _MARGIN_OF_ONE * math.sqrt(self.tail_evidence)
        # Cliques are loose, so splits that explain nearly all of the pattern need no margin.
        explained = np.max(statistics**2 / SPLITS[: statistics.shape[1]], axis=1, keepdims=True)
        margin = _LEAST_MARGIN_OF_SEVERAL + _MARGIN_OF_SEVERAL * self.tail_evidence
        discounted[:, 1:] /= 1 + margin * np.clip(2 - 2 * explained, 0, 1)
        return discounted
