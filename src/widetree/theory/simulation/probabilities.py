"""The probability of each behaviour at a finite dimension."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from widetree._runtime.errors import InputError, limited_count, one_of, whole_number
from widetree._runtime.workers import Workers
from widetree.engines.updates import METHODS
from widetree.metrics.registry import METRICS
from widetree.theory.behaviours import BEHAVIOURS, Behaviour
from widetree.theory.models.mixture import Mixture, as_mixture
from widetree.theory.models.parameters import number_between
from widetree.theory.simulation.counting import MOST_REPLICATES, Experiment, count_behaviours
from widetree.theory.simulation.mixture_samplers import sampler_for

if TYPE_CHECKING:
    import polars

MOST_SETTINGS = 10**5


@dataclass(frozen=True, repr=False)
class Simulation:
    """How often each behaviour occurred. `simulate` returns it.

    Attributes
    ----------
    method : str
        The linkage.
    counts : dict
        The number of trees with each Behaviour.
    confidence : float
        The level of the intervals, which are Clopper and Pearson's.

    Examples
    --------
    >>> import widetree as wt
    >>> model = wt.Mixture.isotropic((10, 10), 1000, means=(0, 1), variances=(1, 4))
    >>> result = wt.simulate(model, "average", replicates=100)
    >>> result.counts["B"], round(result.intervals["B"][0], 3)
    (100, 0.964)
    """

    method: str
    counts: dict[Behaviour, int]
    confidence: float = 0.95

    @property
    def replicates(self) -> int:
        """The number of trees simulated."""
        return sum(self.counts.values())

    @property
    def probabilities(self) -> dict[Behaviour, float]:
        """The share of the trees with each behaviour."""
        return {label: count / self.replicates for label, count in self.counts.items()}

    @property
    def intervals(self) -> dict[Behaviour, tuple[float, float]]:
        """The lower and upper confidence limits of each behaviour's probability."""
        return {label: self._interval(count) for label, count in self.counts.items()}

    @property
    def separation(self) -> float:
        """The probability of A or A*: that every group is a branch of its own."""
        return self._separated / self.replicates

    @property
    def separation_interval(self) -> tuple[float, float]:
        """The lower and upper confidence limits of `separation`."""
        return self._interval(self._separated)

    @property
    def _separated(self) -> int:
        return sum(count for label, count in self.counts.items() if label.separates)

    def _interval(self, count: int) -> tuple[float, float]:
        from scipy.special import betaincinv

        tail, rest = (1 - self.confidence) / 2, self.replicates - count
        lower = float(betaincinv(count, rest + 1, tail)) if count else 0.0
        upper = float(betaincinv(count + 1, rest, 1 - tail)) if rest else 1.0
        return lower, upper

    def __repr__(self) -> str:
        shares = ", ".join(f"{label} {p:.3f}" for label, p in self.probabilities.items())
        return f"Simulation({self.method}, {self.replicates:,} replicates: {shares})"


def simulate(
    model: Mixture,
    method: str,
    replicates: int = 1000,
    seed: int = 0,
    *,
    metric: str = "euclidean",
    confidence: float = 0.95,
    threads: int | None = None,
    client: Any = None,
) -> Simulation:
    """Estimate the probability of each behaviour, for trees of data from a model.

    Isotropic and spiked Gaussian groups cost the same at any dimension. A seed gives the same
    counts on any number of threads.

    Parameters
    ----------
    model : Mixture
        The groups, with their means and covariances.
    method : str
        The linkage: "single", "complete", "average", "weighted", "centroid", "median" or "ward".
    replicates : int
        How many trees to simulate for each setting.
    seed : int
        The random seed.
    metric : str
        "euclidean", or a metric that allows for noise, such as the default's "diffused".
    confidence : float
        The level of the intervals, between 0 and 1.
    threads : int, optional
        How many threads to use. The default is one for each core.
    client : distributed.Client, optional
        A Dask client on which to simulate.

    Returns
    -------
    Simulation
        The counts, probabilities and intervals.

    Raises
    ------
    InputError
        If `model` is not a Mixture, the linkage is unknown or a number is out of range.
    TooLargeError
        Past 10^8 replicates, 10^12 numbers in all, or 3 x 10^8 values in a replicate whose data
        must be drawn.

    References
    ----------
    Borysov, Hannig and Marron (2014), "Asymptotics of hierarchical clustering for growing
    dimension", Journal of Multivariate Analysis 124, 465-479, Tables B.1 and B.2.

    Examples
    --------
    >>> import widetree as wt
    >>> model = wt.Mixture.isotropic((10, 10), 1000, means=(0, 1), variances=(1, 4))
    >>> wt.simulate(model, "ward", replicates=100).separation
    1.0
    """
    jobs, workers = [(model, [method])], Workers(threads, client)
    return simulate_each(jobs, replicates, seed, confidence, workers, metric)[0][0]


def simulate_grid(
    models: Mixture | Iterable[Mixture],
    methods: str | Iterable[str] = METHODS,
    replicates: int = 1000,
    seed: int = 0,
    *,
    dimensions: Iterable[int] | None = None,
    confidence: float = 0.95,
    threads: int | None = None,
    client: Any = None,
) -> "polars.DataFrame":
    """Simulate several models, dimensions and linkages, and return one table.

    The linkages share each model's draws, which sharpens comparisons between them.

    Parameters
    ----------
    models : Mixture or iterable of Mixture
        The models to draw from.
    methods : str or iterable of str
        The linkages. The default is all seven.
    replicates : int
        How many trees to simulate for each setting.
    seed : int
        The random seed.
    dimensions : iterable of int, optional
        Simulate each model at each of these, instead of at its own.
    confidence : float
        The level of the intervals, between 0 and 1.
    threads : int, optional
        How many threads to use. The default is one for each core.
    client : distributed.Client, optional
        A Dask client on which to simulate.

    Returns
    -------
    polars.DataFrame
        A row for each model, dimension, method and behaviour, with its `count`, its `probability`
        and the limits `lower` and `upper`.

    Raises
    ------
    InputError
        If a list is empty, or an argument is one that `simulate` refuses.
    TooLargeError
        Past 10^5 models times dimensions, or the limits of `simulate`.

    Examples
    --------
    >>> import widetree as wt
    >>> model = wt.Mixture.isotropic((10, 10), 1000, means=(0, 1), variances=(1, 4))
    >>> table = wt.simulate_grid(model, ["average", "ward"], 100, dimensions=[10**6])
    >>> table.filter(behaviour="B").select("method", "probability").rows()
    [('average', 1.0), ('ward', 0.0)]
    """
    import polars

    models = models if isinstance(models, Iterable) else [models]
    given = list(map(as_mixture, islice(models, MOST_SETTINGS + 1)))
    names = [methods] if isinstance(methods, str) else list(methods)
    widths = None if dimensions is None else list(islice(dimensions, MOST_SETTINGS + 1))
    if not given or not names or widths == []:
        raise InputError("models, methods and dimensions must not be empty")
    count = len(given) * len(widths or [None])
    limited_count("the number of models times dimensions", count, 1, MOST_SETTINGS)
    settings = [
        (index, model.with_dimension(dimension))
        for index, model in enumerate(given)
        for dimension in widths or [model.dimension]
    ]
    jobs = [(model, names) for _, model in settings]
    results = simulate_each(jobs, replicates, seed, confidence, Workers(threads, client))
    return polars.DataFrame(
        [
            {
                "model": index,
                "sizes": " ".join(map(str, model.sizes)),
                "dimension": model.dimension,
                "mean_gap": model.mean_gap,
                "trace_gap": float(np.ptp(model.traces)),
                "method": simulation.method,
                "behaviour": label.value,
                "count": simulation.counts[label],
                "probability": simulation.probabilities[label],
                "lower": lower,
                "upper": upper,
            }
            for (index, model), simulations in zip(settings, results, strict=True)
            for simulation in simulations
            for label, (lower, upper) in simulation.intervals.items()
        ]
    )


def simulate_each(
    jobs: Sequence[tuple[Mixture, Sequence[str]]],
    replicates: int,
    seed: int,
    confidence: float,
    workers: Workers,
    metric: str = "euclidean",
) -> list[list[Simulation]]:
    """Return a simulation for each method of each (model, methods), as one parallel job."""
    replicates = limited_count("replicates", replicates, 1, MOST_REPLICATES)
    seed = whole_number("seed", seed, 0)
    confidence = number_between("confidence", confidence, 0, 1)
    usable = {name: each for name, each in METRICS.items() if each.euclidean or each.noise_aware}
    one_of("metric", metric, usable)
    with workers:
        experiments = [
            Experiment(
                sampler_for(as_mixture(model)),
                tuple(one_of("method", method, METHODS) for method in methods),
                (index,),
                usable[metric],
            )
            for index, (model, methods) in enumerate(jobs)
        ]
        totals = count_behaviours(experiments, replicates, seed, workers)
    return [
        [
            Simulation(method, dict(zip(BEHAVIOURS, row, strict=True)), confidence)
            for method, row in zip(experiment.methods, counts.tolist(), strict=True)
        ]
        for experiment, counts in zip(experiments, totals, strict=True)
    ]
