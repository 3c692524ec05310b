"""How many features, how many samples or how large a gap a linkage needs to separate groups."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from widetree._runtime.errors import limited_count, one_of
from widetree.theory.limits.prediction import predict
from widetree.theory.models.mixture import Mixture, as_mixture
from widetree.theory.models.parameters import number_between
from widetree.theory.simulation.counting import MOST_REPLICATES, check_work
from widetree.theory.simulation.mixture_samplers import is_dimension_free
from widetree.theory.simulation.probabilities import Simulation, simulate

QUANTITIES = ("features", "samples", "gap")

_HUGE_DIMENSION = 10**12
_MOST_DRAWN = 3 * 10**6  # values a replicate, where the search has to draw the data
_SAMPLES_SEARCHED = 500
_MOST_SAMPLES = 20_000  # about what one simulation of 2,000 replicates may hold
_PRECISION = 0.01


@dataclass(frozen=True)
class Plan:
    """What it takes for a linkage to separate the groups. `plan` returns it.

    Attributes
    ----------
    vary : str
        What was varied: "features", "samples" or "gap".
    needed : float or None
        The least features, samples in all, or mean gap that reach the target. None if none does.
    at_most : int or None
        Where more samples do harm, the most that still reach the target.
    probability : float
        The target.
    summary : str
        The answer in a sentence or two.
    model : Mixture
        The model at `needed`, or the best that was tried.
    simulation : Simulation
        The simulation of that model.

    Examples
    --------
    >>> import widetree as wt
    >>> model = wt.Mixture.isotropic((10, 10), 1000, means=(0, 1), variances=(1, 4))
    >>> answer = wt.plan(model, "average", replicates=100)
    >>> answer.needed is None, answer.summary[:29]
    (True, 'No number of features will do')
    """

    vary: str
    needed: float | None
    at_most: int | None
    probability: float
    summary: str
    model: Mixture
    simulation: Simulation


def plan(
    model: Mixture,
    method: str,
    vary: str = "features",
    probability: float = 0.95,
    *,
    most: int | None = None,
    replicates: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    client: Any = None,
) -> Plan:
    """Find how many features, how many samples or how large a gap would separate the groups.

    A value passes when the lower end of its simulated 95% interval reaches `probability`, so the
    answer errs on the safe side. Groups keep their proportions.

    Parameters
    ----------
    model : Mixture
        The groups, with their means and covariances.
    method : str
        The linkage: "single", "complete", "average", "weighted", "centroid", "median" or "ward".
    vary : {"features", "samples", "gap"}
        What to search over. The rest of the model stays fixed.
    probability : float
        How often every group must be a branch of its own.
    most : int, optional
        Where the search ends. The default is 500 samples, or 10^12 features (fewer where the data
        must be drawn).
    replicates : int, optional
        How many trees to simulate for each value. The default is 2,000, or more for a target near
        1.
    seed : int
        The random seed.
    threads : int, optional
        How many threads to use. The default is one for each core.
    client : distributed.Client, optional
        A Dask client on which to simulate.

    Returns
    -------
    Plan
        The least value that passes, with its model and simulation.

    Raises
    ------
    InputError
        If an argument is out of range, or the replicates are too few to show the target.
    TooLargeError
        Past 20,000 samples, 10^12 features or the limits of `simulate`.

    Examples
    --------
    >>> import widetree as wt
    >>> model = wt.Mixture.isotropic((10, 10), 1000, means=(0, 1), variances=(1, 4))
    >>> answer = wt.plan(model, "ward", vary="features", replicates=200)
    >>> answer.needed < 1000, answer.simulation.separation > 0.95
    (True, True)
    """
    model, vary = as_mixture(model), one_of("vary", vary, QUANTITIES)
    target = number_between("probability", probability, 0, 0.99999)
    # With fewer replicates, not even unbroken success would pass.
    fewest = math.ceil(math.log(0.025) / math.log(target))
    if replicates is None:
        replicates = max(2000, 10 * fewest)
    replicates = limited_count("replicates", replicates, fewest, MOST_REPLICATES)
    # The search ends in a full run, on at least this many samples.
    samples = 2 * len(model.sizes) if vary == "samples" else sum(model.sizes)
    check_work(replicates * samples**2)

    run = partial(simulate, method=method, seed=seed, threads=threads, client=client)
    search = _Bisection(run, target, replicates)
    if vary == "features":
        return _plan_features(search, model, method, most)
    if vary == "samples":
        return _plan_samples(search, model, method, most)
    return _plan_gap(search, model, method)


@dataclass
class _Bisection:
    run: Callable[..., Simulation]
    target: float
    replicates: int
    tried: list[tuple[Mixture, Simulation]] = field(default_factory=list)

    def passes(self, model: Mixture) -> bool:
        """Simulate `model`, stopping early when a short run leaves no doubt."""
        count = 50
        while count < self.replicates:
            short = self.run(model, replicates=count, confidence=0.9999)
            lower, upper = short.separation_interval
            if not lower < self.target < upper:
                self.tried.append((model, short))
                return lower >= self.target
            count *= 4
        full = self.run(model, replicates=self.replicates)
        self.tried.append((model, full))
        return full.separation_interval[0] >= self.target

    def bisect(
        self, build: Callable[[Any], Mixture], good: float, bad: float, precision: float
    ) -> Any:
        """Bisect to the last value that passes. Whole numbers stay whole."""
        while abs(good - bad) > precision * good:
            middle = math.sqrt(good) * math.sqrt(bad)
            if isinstance(good, int) and (middle := round(middle)) in (good, bad):
                break
            good, bad = (middle, bad) if self.passes(build(middle)) else (good, middle)
        return good

    def least_passing(
        self, build: Callable[[Any], Mixture], ladder: list[Any], precision: float
    ) -> Any:
        """Return the least value that passes, or None. Success need not rise along the ladder."""
        for step, value in enumerate(ladder):
            if self.passes(build(value)):
                return self.bisect(build, value, ladder[max(step - 1, 0)], precision)
        return None

    def found(
        self, vary: str, needed: float, model: Mixture, summary: str, at_most: int | None = None
    ) -> Plan:
        simulation = self.run(model, replicates=self.replicates)
        return Plan(vary, needed, at_most, self.target, summary, model, simulation)

    def not_found(self, vary: str, summary: str) -> Plan:
        model, best = max(self.tried, key=lambda each: each[1].separation)
        simulation = self.run(model, replicates=best.replicates)
        if simulation.separation > 0:
            summary += f" The best that was tried gave {simulation.separation:.1%}."
        return Plan(vary, None, None, self.target, summary, model, simulation)

    def goal(self, method: str) -> str:
        return f"for {method} linkage to separate the groups {100 * self.target:g}% of the time"


def _plan_features(search: _Bisection, model: Mixture, method: str, most: int | None) -> Plan:
    least = max(1, *(len(each.spikes) for each in model.covariances))
    if most is None:
        drawn = max(model.dimension, _MOST_DRAWN // sum(model.sizes))
        most = _HUGE_DIMENSION if is_dimension_free(model) else drawn
    most = limited_count("most", most, least, _HUGE_DIMENSION)
    needed = search.least_passing(model.with_dimension, _ladder(least, most, 3), _PRECISION)
    goal = search.goal(method)
    if needed is not None:
        summary = f"It takes {needed:,} feature{'s' * (needed > 1)} {goal}."
        return search.found("features", needed, model.with_dimension(needed), summary)

    limit = predict(model.with_dimension(_HUGE_DIMENSION), method)
    if not any(label.separates for label in limit.possible):
        gap, threshold = limit.mean_gap / _HUGE_DIMENSION, limit.threshold / _HUGE_DIMENSION
        reason = f"the mean gap per feature is {gap:.4g}, and the threshold is {threshold:.4g}"
        summary = f"No number of features will do {goal}: {reason}."
    elif limit.behaviour == "undetermined" and most == _HUGE_DIMENSION:
        summary = f"No number of features will do {goal}. {' '.join(limit.notes)}"
    else:
        summary = f"Up to {most:,} features, where the search ended, are too few {goal}."
    return search.not_found("features", summary)


def _plan_samples(search: _Bisection, model: Mixture, method: str, most: int | None) -> Plan:
    smallest, total = min(model.sizes), sum(model.sizes)

    def build(size: int) -> Mixture:
        return model.with_sizes([round(size * each / smallest) for each in model.sizes])

    most = min(max(_SAMPLES_SEARCHED, total), _MOST_SAMPLES) if most is None else most
    most = limited_count("most", most, sum(build(2).sizes), _MOST_SAMPLES)
    ladder = _ladder(2, max(2, most * smallest // total), 1.5)
    size, goal = search.least_passing(build, ladder, _PRECISION), search.goal(method)
    if size is None:
        summary = f"No number of samples up to {most:,} will do {goal}."
        limit = predict(model, method)
        if method != "ward" and limit.margin <= 0:
            summary += " More samples do not lower its threshold."
        elif len(model.sizes) == 2 and limit.threshold > limit.mean_gap > 0:
            enough = limit.threshold * model.sizes[limit.pair[0]] / limit.mean_gap
            summary += f" Its threshold needs over {enough:,.0f} samples in the quieter group."
        return search.not_found("samples", summary)

    sizes = build(size).sizes
    summary = f"It takes {sum(sizes):,} samples ({' + '.join(map(str, sizes))}) {goal}."
    good, at_most = size, None
    for larger in (step for step in ladder if step > size):
        if not search.passes(build(larger)):
            at_most = sum(build(search.bisect(build, good, larger, 5 * _PRECISION)).sizes)
            summary += f" With more than {at_most:,}, the probability falls short again."
            break
        good = larger
    return search.found("samples", sum(sizes), build(size), summary, at_most)


def _plan_gap(search: _Bisection, model: Mixture, method: str) -> Plan:
    # The search runs up from well inside the noise, to far beyond any threshold.
    low, high = math.sqrt(model.squared_traces.min()) / 1e3, float(model.traces.max()) * 1e6
    ladder = [low * 4**step for step in range(math.ceil(math.log(high / low, 4)))]
    needed, goal = (
        search.least_passing(model.with_gap, ladder, _PRECISION / 10),
        search.goal(method),
    )
    if needed is None:
        return search.not_found("gap", f"No mean gap up to {ladder[-1]:.3g} will do {goal}.")
    shift = math.sqrt(needed / model.dimension)
    summary = f"It takes a mean gap of {needed:.5g}, or {shift:.4g} in every feature, {goal}."
    return search.found("gap", needed, model.with_gap(needed), summary)


def _ladder(least: int, most: int, factor: float) -> list[int]:
    steps = math.ceil(math.log(most / least, factor))
    return sorted({min(round(least * factor**step), most) for step in range(steps)} | {most})
