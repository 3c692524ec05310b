"""Counting the behaviours of trees built from a sampler's draws."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from widetree._runtime import memory, seeds
from widetree._runtime.arrays import Ints
from widetree._runtime.errors import TooLargeError
from widetree._runtime.progress import progress
from widetree._runtime.workers import Workers, spans
from widetree.engines.batches import link_stack
from widetree.metrics.differences import EUCLIDEAN
from widetree.metrics.metric import Metric
from widetree.theory.behaviours import BEHAVIOURS, classify_stack
from widetree.theory.simulation.samplers import Sampler, sample_groups

MOST_REPLICATES = 10**8

_BATCH_VALUES = 2**17  # a batch's matrices stay in cache
_TASK_VALUES = 2**18
_MOST_VALUES = 10**12


@dataclass(frozen=True)
class Experiment:
    """Trees by each of `methods` from the same draws. `key` picks the seed's random stream."""

    sampler: Sampler
    methods: tuple[str, ...]
    key: tuple[int, ...] = ()
    metric: Metric = EUCLIDEAN

    @property
    def values(self) -> int:
        """About how many numbers one replicate handles."""
        samples = sum(self.sampler.sizes)
        return samples * max(samples, self.sampler.width)


def check_work(work: int) -> None:
    """Refuse a simulation that would handle too many numbers."""
    if work > _MOST_VALUES:
        raise TooLargeError(
            f"this simulation handles {work:.1e} numbers, and the limit is {_MOST_VALUES:.0e}; "
            "ask for fewer replicates"
        )


def count_behaviours(
    experiments: Sequence[Experiment], replicates: int, seed: int, workers: Workers
) -> list[Ints]:
    """Return, for each experiment, a (methods, BEHAVIOURS) array of counts."""
    samples = max(sum(experiment.sampler.sizes) for experiment in experiments)
    work = replicates * sum(experiment.values for experiment in experiments)
    check_work(work)
    matrices = 12 if any(experiment.metric.noise_aware for experiment in experiments) else 4
    needed = matrices * 8 * samples**2 * workers.threads + 300 * work / _TASK_VALUES
    memory.reserve(needed, f"simulating {samples:,} samples")
    tasks = [
        (index, number, part.stop - part.start)
        for index, experiment in enumerate(experiments)
        for number, part in enumerate(spans(replicates, _TASK_VALUES // experiment.values))
    ]
    totals = [np.zeros((len(each.methods), len(BEHAVIOURS)), np.int64) for each in experiments]
    with progress("Simulating", work) as advance:
        outcomes = workers.map(_count, (experiments, seed), tasks)
        for (index, _, size), counts in zip(tasks, outcomes, strict=True):
            totals[index] += counts
            advance(size * experiments[index].values)
    return totals


def _count(shared: tuple[Sequence[Experiment], int], task: tuple[int, int, int]) -> Ints:
    experiments, seed = shared
    index, number, replicates = task
    experiment = experiments[index]
    rng = seeds.stream(seed, *experiment.key, number)
    groups = sample_groups(experiment.sampler.sizes)
    counts = np.zeros((len(experiment.methods), len(BEHAVIOURS)), np.int64)
    for batch in spans(replicates, _BATCH_VALUES // experiment.values):
        squared = experiment.sampler.squared_distances(rng, batch.stop - batch.start)
        squared = experiment.metric.of_squares(squared, Workers(1))
        for row, method in enumerate(experiment.methods):
            found = classify_stack(link_stack(squared.copy(), method, squared=True), groups)
            counts[row] += np.bincount(found, minlength=len(BEHAVIOURS))
    return counts
