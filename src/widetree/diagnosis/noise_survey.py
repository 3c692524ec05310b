"""Every sample's noise level, with what a sample of the data says about how sure the levels are."""

import math
from dataclasses import dataclass

import numpy as np

from widetree._runtime.arrays import Floats, Ints, Matrix
from widetree._runtime.seeds import stream
from widetree._runtime.workers import Workers, spans
from widetree.denoise.noise import noise_in, noise_of
from widetree.diagnosis import noise_chance
from widetree.distances.content_keys import content_keys
from widetree.distances.tiles import Distances
from widetree.matrices.stratified_sampling import shuffled

# Up to this many samples the diagnosis holds every distance. Above it, it draws this many.
LANDMARKS = 1000

_NOISIEST = 10
_SUSPECTS = 200
_BLOCK_ROWS = 1024


@dataclass(frozen=True, eq=False)
class Survey:
    """What is known of each sample's noise. Squared lengths are in multiples of `unit`.

    `levels` are the `estimates` with their shortfall added back, so that they can be
    compared by ratio, and `variances` are those that their logs have by chance, of which
    `smooth_variances` leave out what wild entries add. `noise_gaps` and `mean_gaps` compare each
    sample with the quietest tenth. `order` is a shuffle of the samples. `squared` holds the
    distances between `rows`: every sample, or the first in that order and the noisiest others.
    """

    unit: float
    estimates: Floats
    levels: Floats
    variances: Floats
    smooth_variances: Floats
    dimension: float
    noise_gaps: Floats
    mean_gaps: Floats
    order: Ints
    rows: Ints
    squared: Floats

    @property
    def chance_gap(self) -> float:
        """About the greatest noise gap that equal noise would give."""
        quiet = self.levels[0] - self.noise_gaps[0]
        deviations = 1.75 + math.sqrt(2 * math.log(len(self.levels)))  # the tenth, to the greatest
        return float(quiet * math.expm1(deviations * math.sqrt(min(np.median(self.variances), 1))))


def survey_noise(
    distances: Distances, values: Matrix | None, workers: Workers, seed: int
) -> Survey:
    """Survey squared Euclidean distances, and the matrix that they came from if there is one."""
    count, rng = distances.count, stream(seed, 0)
    if count <= LANDMARKS:
        squared = distances.matrix(workers)
        noise = noise_in(squared)
        # Sums of the squares would often tie in discrete data.
        order, rows = shuffled(np.sqrt(squared).sum(axis=1), rng), np.arange(count)
        examined = order
    else:
        noise = noise_of(distances, workers)
        order = shuffled(content_keys(distances, values), rng)
        others = order[LANDMARKS:]
        suspects = others[np.argsort(-noise.levels[others], kind="stable")[:_SUSPECTS]]
        examined = np.concatenate([order[:LANDMARKS], suspects])
        rows = examined[: LANDMARKS + _NOISIEST]
        squared = distances.matrix(workers, rows)
    unit = _typical(squared)
    squared /= unit
    estimates = noise.levels / unit

    def between(some: Ints, others: Ints) -> Floats:
        if count <= LANDMARKS:
            return squared[some[:, None], others]
        return distances.tile(some, others) / unit

    sides = noise_chance.sides_of(between, np.arange(count), noise.neighbours)
    levels, disagreement = noise_chance.restored(estimates, noise.neighbours, sides)
    triangles = np.column_stack([examined, noise.neighbours[examined, :2]])
    alignment, spikes = np.zeros((2, count))
    dimension, aligned = noise_chance.dimension_and_alignment(between, triangles)
    alignment[:], alignment[examined] = aligned[:LANDMARKS].mean(), aligned
    if values is not None:
        dimension = min(dimension, values.shape[1])
        spiky = noise_chance.spikiness(values, triangles, distances.unit * unit**0.5, workers)
        spikes[:], spikes[examined] = np.median(spiky), spiky
    smooth = np.maximum(2 / dimension * np.square(alignment), disagreement)
    variances = smooth + noise_chance.spike_variances(spikes, dimension)

    drawn = order[:LANDMARKS]  # ties go by this order, and not by rounding
    core = drawn[np.argsort(levels[drawn].round(9), kind="stable")[: max(2, len(drawn) // 10)]]
    parts = [np.arange(part.start, part.stop) for part in spans(count, _BLOCK_ROWS)]
    sums = workers.map_here(lambda part: between(part, core).sum(axis=1), parts)
    to_core = np.concatenate(list(sums)) / (len(core) - np.isin(np.arange(count), core))
    gaps = levels - levels[core].mean(), to_core - levels - to_core[core].mean() / 2
    return Survey(
        unit, estimates, levels, variances, smooth, dimension, *gaps, order, rows, squared
    )


def _typical(squared: Floats) -> float:
    some = squared[:: max(1, len(squared) // 16)]
    typical = float(np.median(some[some > 0])) if some.any() else 1.0
    return max(typical, 1e-60 * float(squared.max()))  # keeps a remote sample's powers in range
