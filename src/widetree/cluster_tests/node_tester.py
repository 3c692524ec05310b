"""The test of one node, with its work bounded at any size."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.errors import whole_number
from widetree._runtime.seeds import stream
from widetree._runtime.workers import Workers
from widetree.cluster_tests.monte_carlo import Null, Statistics, simulated_p_value
from widetree.cluster_tests.node_samples import NodeReader, NodeSample, TreeBuilder
from widetree.cluster_tests.split_bound import bounded_p_value
from widetree.matrices.dataset import Dataset

FEWEST_SAMPLES = 4
MOST_SAMPLES = 128

# A subsampled root that comes out neither clear nor hopeless is tested again on more samples.
_SECOND_LOOK = 320
_HOPEFUL = 0.25

_ROOT_REPLICATES = 199
_NODE_REPLICATES = 49
# Small nodes get more, because they cost little and a verdict then depends less on the seed.
_CHEAP_REPLICATES, _CHEAP_ENTRIES = 999, 500_000
# The share of a node's level that goes to the bound, where both it and the simulation are used.
_BOUND_SHARE = 0.01
# Below this level, the bound is tried first even on a small node.
_SMALL_LEVEL = 0.01
# By default a node below the root fills about this many matrix entries at most. A lower level needs
# more replicates, so they take fewer samples; where too few are left, the bound stands alone.
_MOST_ENTRIES = 100 * MOST_SAMPLES**2
_FEWEST_SAMPLED = 32
_MOST_REPLICATES = 20_000


@dataclass(frozen=True)
class Outcome:
    """A p-value, with the rows and the pattern behind it if it was simulated."""

    p_value: float
    replicates: int = 0
    rows: Ints | None = None
    pattern: Floats | None = None


class Tester:
    """What the tests of one data set share. `replicates` is None for as few as will do."""

    def __init__(
        self,
        data: Dataset,
        recipe: TreeBuilder,
        statistics: Statistics,
        replicates: int | None,
        seed: int,
        workers: Workers,
    ) -> None:
        if replicates is not None:
            replicates = whole_number("replicates", replicates, 1, 10**6)
        self._replicates, self._seed = replicates, whole_number("seed", seed, 0)
        self._recipe, self._statistics, self._workers = recipe, statistics, workers
        self.sampler = NodeReader(data, recipe.metric, workers)

    def test(
        self,
        number: int,
        rows: Ints,
        sides: tuple[Ints, Ints],
        level: float,
        advance: Callable[[float], None],
        observed: Callable[[Null, NodeSample], Floats] = Null.observed,
    ) -> Outcome:
        """Test whether some rows are one population. The root has the `number` 0.

        `sides` is the split of them, but for any outliers, that the bound is tried on.
        """
        rng = stream(self._seed, number)
        automatic = self._replicates is None
        bound, share = 1.0, 1.0
        if len(rows) > MOST_SAMPLES or (automatic and number > 0 and level < _SMALL_LEVEL):
            bound = min(1.0, bounded_p_value(self.sampler, *sides, rng) / _BOUND_SHARE)
            share -= _BOUND_SHARE
        needed = math.ceil(1 / (share * level))
        needed += 1 / needed / share > level  # by rounding
        most, replicates = MOST_SAMPLES, max(self._replicates or 0, needed - 1)
        if automatic:
            cheap = min(_CHEAP_REPLICATES, _CHEAP_ENTRIES // len(rows) ** 2)
            fewest = max(_NODE_REPLICATES, cheap) if number > 0 else _ROOT_REPLICATES
            # One less than a multiple of this many lets a p-value fall on the level itself.
            replicates = needed * math.ceil((fewest + 1) / needed) - 1
            if number > 0:
                affordable = math.isqrt(_MOST_ENTRIES // needed) * (needed <= _MOST_REPLICATES)
                most = min(most, affordable)
            if bound <= level / 100 or most < min(len(rows), _FEWEST_SAMPLED):
                advance(1)
                return Outcome(bound)
        shuffled = rng.permutation(rows)

        def look(most: int, replicates: int) -> Outcome:
            sample = self.sampler.sample(np.sort(shuffled[:most])).without_artefacts()
            if len(sample.rows) < FEWEST_SAMPLES or not sample.squared.any():
                advance(1)
                return Outcome(1.0)
            null = Null.fitted(sample, self.sampler, self._recipe, self._statistics)
            p_value, drawn = simulated_p_value(
                null,
                observed(null, sample),
                replicates,
                None if replicates == self._replicates else share * level,
                (self._seed, number, most, null.spectrum.signature),
                self._workers,
                advance,
            )
            return Outcome(p_value, drawn, sample.rows, null.pattern)

        outcome = look(most, replicates)
        if number == 0 and len(rows) > MOST_SAMPLES and level / 10 < outcome.p_value <= _HOPEFUL:
            # Adding the level that the first look spent keeps the two together valid.
            outcome = look(_SECOND_LOOK, 5 * needed if automatic else replicates)
            outcome = replace(outcome, p_value=outcome.p_value + level / 10)
        if bound < outcome.p_value / share:
            return Outcome(bound, outcome.replicates)
        return replace(outcome, p_value=float(outcome.p_value / share))
