"""The test of one node, with its work bounded at any size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.errors import whole_number
from widetree._runtime.seeds import stream
from widetree._runtime.workers import Workers
from widetree.cluster_tests.binary_null import BinaryNull
from widetree.cluster_tests.gaussian_null import GaussianNull, Statistics
from widetree.cluster_tests.gradient import is_gradient
from widetree.cluster_tests.node_samples import NodeReader, NodeSample, TreeBuilder
from widetree.cluster_tests.remote_group import remote_group_p_value
from widetree.cluster_tests.sequential import BORDERLINE, Effort, simulated_p_value
from widetree.cluster_tests.split_bound import bounded_p_value
from widetree.matrices.dataset import Dataset

FEWEST_SAMPLES = 4
MOST_SAMPLES = 128
# The share of a node's level that goes to the bounds, where the simulation is used too.
BOUND_SHARE = 0.01

# A subsampled root that comes out neither clear nor hopeless is tested again on more samples.
_SECOND_LOOK = 256
_HOPEFUL = 0.25

# A borderline node draws null sets until they fill this many matrix entries, but at least the
# fewest. A set's fixed cost is that of some more samples.
_MOST_ENTRIES, _FEWEST_REPLICATES, _OVERHEAD = 500_000, 80, 16
# Where a node gets too few samples, or has under the least share of them, the bound stands alone.
_LEAST_SHARE = 0.001
_FEWEST_SAMPLED = 32
_GRADIENT_SAMPLES = 200

Observed = Callable[[GaussianNull, NodeSample], Floats]


@dataclass(frozen=True)
class Outcome:
    """A p-value, with the rows and the pattern behind it if it was simulated.

    `remote` numbers the small group that gave the p-value, if one did.
    """

    p_value: float
    replicates: int = 0
    rows: Ints | None = None
    pattern: Floats | None = None
    remote: int | None = None


def _fewer(samples: int, share: float) -> int:
    """Cost is cubic in the samples, so this keeps all the nodes' total the same at any size."""
    return int(samples * min(1, 2 * share) ** (1 / 3))


class Tester:
    """What the tests of one data set share.

    `replicates` is None for as few as will do. The random streams then follow from the data alone,
    so that neither the seed nor the order of the rows can tip a verdict.
    """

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
        seed = whole_number("seed", seed, 0)
        self.automatic = replicates is None
        self._replicates, self._seed = replicates, 0 if self.automatic else seed
        self._recipe, self._statistics, self._workers = recipe, statistics, workers
        self.reader = NodeReader(data, recipe.metric, workers)
        self.places = np.argsort(self.reader.random_order(self._seed))

    def shuffled(self, rows: Ints) -> Ints:
        """Put rows in a random order that does not depend on their order in the data."""
        return rows[np.argsort(self.places[rows])]

    def is_gradient(self, rows: Ints, first: Ints, share: float) -> bool:
        """Say whether parting `first` from the other rows only cuts through a continuum."""
        sample = self.reader.sample(
            self.shuffled(rows)[: max(_fewer(_GRADIENT_SAMPLES, share), 64)]
        )
        return is_gradient(sample, np.isin(sample.rows, first), stream(*self._key(rows)))

    def spread(self, rows: Ints) -> float:
        """Estimate the mean squared distance between two of the rows."""
        rows = self.shuffled(rows)[:_FEWEST_SAMPLED]
        return float(self.reader.between(rows, rows).sum() / max(1, len(rows) * (len(rows) - 1)))

    def test(
        self,
        sides: tuple[Ints, Ints],
        level: float,
        advance: Callable[[float], None] = lambda _: None,
        *,
        rows: Ints | None = None,
        share: float = 1.0,
        small_groups: Sequence[Ints] = (),
        observed: Observed = GaussianNull.observed,
    ) -> Outcome:
        """Test whether some rows, by default those of `sides`, are one population.

        `sides` is the split of them, but for any outliers, that the bound is tried on. The rows are
        a `share` of all samples, and hold `small_groups` that a subsample could miss.
        """
        rows = self.shuffled(np.concatenate(sides) if rows is None else rows)
        most = MOST_SAMPLES
        if self.automatic:
            most = _fewer(most, share) * (share >= _LEAST_SHARE)
        bound = Outcome(1.0)
        if bounded := self.automatic or len(rows) > most:
            missable = len(rows) > max(most, _FEWEST_SAMPLED)
            bound = self._bound(rows, sides, small_groups if missable else ())
        affordable = most >= min(len(rows), _FEWEST_SAMPLED)
        if self.automatic and (bound.p_value <= level / BORDERLINE or not affordable):
            advance(1)
            outcome = bound
        else:
            left = 1 - BOUND_SHARE * bounded
            outcome = self._simulated(rows, most, left * level, share == 1, advance, observed)
            outcome = replace(outcome, p_value=min(1.0, outcome.p_value / left))
            if bound.p_value < outcome.p_value:
                outcome = replace(bound, replicates=outcome.replicates)
        if self.reader.binary and outcome.p_value <= level:
            if outcome.remote is not None:
                rows = rows[np.argsort(~np.isin(rows, small_groups[outcome.remote]), kind="stable")]
            by_bits = self._binary_p_value(rows[: max(most, _FEWEST_SAMPLED)], level)
            outcome = replace(outcome, p_value=max(outcome.p_value, by_bits))
        return outcome

    def _bound(self, rows: Ints, sides: tuple[Ints, Ints], small_groups: Sequence[Ints]) -> Outcome:
        chances = [bounded_p_value(self.reader, *map(self.shuffled, sides))]
        for group in small_groups:
            rest = rows[~np.isin(rows, group)]
            chances.append(remote_group_p_value(self.reader, group, rest))
        best = int(np.argmin(chances))
        p_value = min(1.0, len(chances) * chances[best] / BOUND_SHARE)
        return Outcome(p_value, remote=best - 1 if best else None)

    def _simulated(
        self,
        rows: Ints,
        most: int,
        level: float,
        is_root: bool,
        advance: Callable[[float], None],
        observed: Observed,
    ) -> Outcome:
        def look(most: int) -> Outcome:
            sample = self.reader.sample(rows[:most]).without_artefacts()
            if len(sample.rows) < FEWEST_SAMPLES or not sample.squared.any():
                advance(1)
                return Outcome(1.0)
            null = GaussianNull.fitted(sample, self.reader, self._recipe, self._statistics)
            p_value, drawn = simulated_p_value(
                null,
                observed(null, sample),
                self._effort(null.count, level),
                (self._seed, null.count, null.spectrum.signature),
                self._workers,
                advance,
            )
            return Outcome(p_value, drawn, sample.rows, null.pattern)

        if not is_root or len(rows) <= most:
            return look(most)
        # The first look may reject at a third of the level, and the second has the rest.
        spent = level / BORDERLINE
        outcome = look(most)
        if spent < outcome.p_value <= _HOPEFUL:
            outcome = look(_SECOND_LOOK)
            outcome = replace(outcome, p_value=outcome.p_value + spent)
        return outcome

    def _binary_p_value(self, rows: Ints, level: float) -> float:
        null = BinaryNull.fitted(self.reader.block(rows), stream(*self._key(rows)))
        effort, key = self._effort(len(rows), level), (*self._key(rows), int(null.bits.sum()))
        return simulated_p_value(null, null.observed(), effort, key, self._workers, lambda _: None)[
            0
        ]

    def _effort(self, count: int, level: float) -> Effort:
        needed = math.ceil(1 / level)
        needed += 1 / needed > level  # by rounding
        if self._replicates is None:
            affordable = max(_FEWEST_REPLICATES, _MOST_ENTRIES // (count + _OVERHEAD) ** 2)
            return Effort(min(affordable, 20 * needed), level)
        if self._replicates >= needed - 1:
            return Effort(self._replicates, None, exact=True)
        return Effort(needed - 1, level, exact=True)

    def _key(self, rows: Ints) -> tuple[int, ...]:
        return self._seed, len(rows), int(self.places[rows].sum())
