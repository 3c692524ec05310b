"""Where each pair of known groups lies against the linkages' boundaries."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.errors import InputError, limited_count
from widetree._runtime.workers import Workers, spans
from widetree.diagnosis.group_moments import (
    FEWEST_FOR_INTERVALS,
    estimate_moments,
    mean_gap_intervals,
    trace_gap_margins,
)
from widetree.diagnosis.pair_model import FittedPair, fit_pair, fit_spectrum
from widetree.engines.batches import link_stack
from widetree.engines.updates import METHODS
from widetree.theory.behaviours import BEHAVIOURS, Behaviour, classify_stack
from widetree.theory.limits.thresholds import limit_threshold
from widetree.theory.simulation.counting import MOST_REPLICATES, Experiment, count_behaviours
from widetree.theory.simulation.samplers import sample_groups

# The theorems need squared lengths to vary little beside the gaps: here, by a tenth at most.
STEADY = 0.1

# The default simulation draws about this many distances.
_SIMULATED = 10**7


@dataclass(frozen=True, eq=False, repr=False)
class Pair:
    """Two groups, the quieter first.

    What needs four samples in each group is None without them.

    Attributes
    ----------
    groups, sizes, traces : tuple
        Each group's name, number of samples, and total variance tr S.
    mean_gap : float
        An estimate of ``|mu1 - mu2|^2`` without bias, so it can be negative.
    trace_gap : float
        An estimate of ``|tr S1 - tr S2|``.
    mean_gap_interval, trace_gap_interval : tuple of float or None
        Their 95% confidence intervals.
    effective_dimension : float or None
        The number of independent features that the noise behaves like.
    fluctuation : float or None
        The standard deviation of a sample's squared length, over the larger gap.
    predicted, observed : dict
        Each linkage's Behaviour as the dimension grows, and on these two groups alone.
    model : object or None
        The fitted model that `simulate` draws from.
    seed : int
        The seed behind `probabilities`.

    References
    ----------
    Egashira, Yata and Aoshima, Hierarchical clustering and its asymptotic behaviors in
    high-dimensional settings.

    Examples
    --------
    >>> import numpy as np
    >>> import widetree as wt
    >>> X = np.random.default_rng(0).normal(size=(20, 500))
    >>> X[10:] *= 2
    >>> (pair,) = wt.diagnose(X, ["quiet"] * 10 + ["noisy"] * 10).pairs
    >>> pair.groups, pair.trace_gap > pair.mean_gap
    (('quiet', 'noisy'), True)
    """

    groups: tuple[str, str]
    sizes: tuple[int, int]
    traces: tuple[float, float]
    mean_gap: float
    trace_gap: float
    mean_gap_interval: tuple[float, float] | None
    trace_gap_interval: tuple[float, float] | None
    effective_dimension: float | None
    fluctuation: float | None
    predicted: dict[str, Behaviour]
    observed: dict[str, Behaviour]
    model: FittedPair | None
    seed: int

    @property
    def assumptions_met(self) -> bool | None:
        """Whether the data look steady enough for the limit theorems to apply."""
        return None if self.fluctuation is None else self.fluctuation <= STEADY

    @property
    def risk(self) -> tuple[bool, float]:
        """A key that sorts pairs from the safest to those deepest in average linkage's failure."""
        depth = (self.trace_gap - self.mean_gap) / self.traces[1] if self.traces[1] else 0.0
        return self.model is not None and self.predicted["average"] == Behaviour.B, depth

    @property
    def thresholds(self) -> dict[str, float]:
        """The mean gap that each linkage needs to separate the groups as the dimension grows."""
        return {method: limit_threshold(method, *self.traces, self.sizes[0]) for method in METHODS}

    @cached_property
    def probabilities(self) -> dict[str, dict[Behaviour, float]]:
        """Each linkage's chance of each behaviour at this dimension, simulated on first use."""
        return {} if self.model is None else self.simulate(seed=self.seed)

    @property
    def probability(self) -> dict[str, float]:
        """Each linkage's chance of its predicted behaviour at this dimension."""
        return {method: row[self.predicted[method]] for method, row in self.probabilities.items()}

    def simulate(
        self,
        replicates: int | None = None,
        seed: int = 0,
        *,
        threads: int | None = None,
        client: Any = None,
    ) -> dict[str, dict[Behaviour, float]]:
        """Return `probabilities` from a chosen number of draws of the fitted model.

        Parameters
        ----------
        replicates : int, optional
            Up to 100,000,000. The default is 1,000 up to 100 samples, falling to 25 for more.
        seed : int
            The same seed gives the same result on any number of threads.
        threads : int, optional
            By default, one for each usable core.
        client : dask.distributed.Client, optional
            A cluster to build the trees on.

        Returns
        -------
        dict
            For each linkage, the share of the draws that showed each behaviour.

        Raises
        ------
        InputError
            If a group has too few samples to fit the model.
        TooLargeError
            If `replicates` is past the limit, or the simulation cannot fit.

        Examples
        --------
        >>> import numpy as np
        >>> import widetree as wt
        >>> X = np.random.default_rng(0).normal(size=(20, 500))
        >>> X[10:] *= 2
        >>> (pair,) = wt.diagnose(X, ["quiet"] * 10 + ["noisy"] * 10).pairs
        >>> pair.simulate(10)["average"][pair.predicted["average"]]
        1.0
        """
        if self.model is None:
            raise InputError(f"simulating needs {FEWEST_FOR_INTERVALS} samples in each group")
        if replicates is None:
            replicates = min(1000, max(25, _SIMULATED // sum(self.model.sizes) ** 2))
        replicates = limited_count("replicates", replicates, 1, MOST_REPLICATES)
        with Workers(threads, client) as workers:
            experiment = Experiment(self.model.sampler(), METHODS)
            (counts,) = count_behaviours([experiment], replicates, seed, workers)
        return {
            method: dict(zip(BEHAVIOURS, (row / replicates).tolist(), strict=True))
            for method, row in zip(METHODS, counts, strict=True)
        }

    def __repr__(self) -> str:
        outcomes = "; ".join(
            f"{method} predicted {self.predicted[method]}, observed {self.observed[method]}"
            for method in ("average", "ward")
        )
        return (
            f"Pair({self.groups[0]!r} and {self.groups[1]!r}: mean gap {self.mean_gap:.4g}, "
            f"trace gap {self.trace_gap:.4g}; {outcomes})"
        )


def diagnose_pairs(
    squared: Floats,
    starts: Ints,
    names: Sequence[str],
    sizes: Sequence[int],
    unit: float,
    features: float,
    seed: int,
    workers: Workers,
) -> tuple[Pair, ...]:
    """Diagnose each pair of groups, from squared distances in multiples of `unit`.

    Group g has `sizes[g]` samples, of which `starts[g]` to `starts[g + 1]` are in the matrix.
    """
    moments = estimate_moments(squared, starts)
    lows, highs = mean_gap_intervals(moments)
    margins, traces, squares = trace_gap_margins(moments), moments.traces, moments.squares
    spreads = np.sqrt(np.maximum(moments.length_variances, 2 * squares))
    spectra = {
        group: fit_spectrum(moments, group, features)
        for group in np.flatnonzero(moments.sizes >= FEWEST_FOR_INTERVALS).tolist()
    }
    pairs = []
    for either, observed in sorted(_observed(squared, starts, workers).items()):
        g, h = sorted(either, key=traces.__getitem__)
        mean_gap, trace_gap = float(moments.mean_gaps[g, h]), float(traces[h] - traces[g])
        mean_ends = trace_ends = dimension = fluctuation = model = None
        unequal = trace_gap > 0
        if g in spectra and h in spectra:
            margin = float(margins[g, h])
            unequal = trace_gap > margin
            mean_ends = float(lows[g, h]) * unit, float(highs[g, h]) * unit
            trace_ends = max(0.0, trace_gap - margin) * unit, (trace_gap + margin) * unit
            total = traces[g] ** 2 + traces[h] ** 2
            dimension = min(max(1.0, _ratio(total, squares[g] + squares[h])), float(features))
            fluctuation = _ratio(max(spreads[g], spreads[h]), max(mean_gap, trace_gap))
            model = fit_pair(moments, (g, h), [spectra[g], spectra[h]])
        predicted = {
            method: _limit(
                mean_gap > limit_threshold(method, traces[g], traces[h], sizes[g]), unequal
            )
            for method in METHODS
        }
        pairs.append(
            Pair(
                groups=(names[g], names[h]),
                sizes=(sizes[g], sizes[h]),
                traces=(float(traces[g]) * unit, float(traces[h]) * unit),
                mean_gap=mean_gap * unit,
                trace_gap=trace_gap * unit,
                mean_gap_interval=mean_ends,
                trace_gap_interval=trace_ends,
                effective_dimension=dimension,
                fluctuation=fluctuation,
                predicted=predicted,
                observed=observed,
                model=model,
                seed=seed,
            )
        )
    return tuple(pairs)


def _limit(separated: bool, unequal: bool) -> Behaviour:
    """With equal noise neither group goes first, whatever the mean gap."""
    if separated:
        return Behaviour.A_STAR if unequal else Behaviour.A
    return Behaviour.B if unequal else Behaviour.OTHER


def _observed(
    squared: Floats, starts: Ints, workers: Workers
) -> dict[tuple[int, int], dict[str, Behaviour]]:
    """Cluster each pair of groups alone. Pairs of one total size share their calls."""
    members = np.split(np.arange(len(squared)), starts[1:-1])
    by_size = defaultdict(list)
    for g, h in itertools.combinations(range(len(members)), 2):
        by_size[len(members[g]) + len(members[h])].append((g, h))

    def trees(batch: list[tuple[int, int]]) -> Floats:
        both = np.array([np.concatenate([members[g], members[h]]) for g, h in batch])
        stack = squared[both[:, :, None], both[:, None]]
        return np.stack([link_stack(stack.copy(), method, True) for method in METHODS], axis=1)

    batches = [
        same[part] for size, same in by_size.items() for part in spans(len(same), 2**18 // size**2)
    ]
    observed = {}
    for batch, linkages in zip(batches, workers.map_here(trees, batches), strict=True):
        for (g, h), of_pair in zip(batch, linkages, strict=True):
            found = classify_stack(of_pair, sample_groups((len(members[g]), len(members[h]))))
            observed[g, h] = {m: BEHAVIOURS[code] for m, code in zip(METHODS, found, strict=True)}
    return observed


def _ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom > 0 else math.inf
