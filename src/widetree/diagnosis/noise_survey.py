"""The noise level of every sample, from work that grows linearly with their number."""

import math
from dataclasses import dataclass

import numpy as np

from widetree._runtime.arrays import Floats, Ints, Matrix
from widetree._runtime.progress import progress
from widetree._runtime.seeds import stream
from widetree._runtime.workers import Workers, spans
from widetree.diagnosis.chaining import chance_variances
from widetree.diagnosis.noise_levels import NEGLIGIBLE, NoiseModel, fit_noise
from widetree.distances.tiles import Distances
from widetree.matrices.checks import dense_block, is_lazy, is_sparse

# Up to this many samples the diagnosis sees every distance. Above it, it draws this many.
LANDMARKS = 1000

_NOISIEST = 10
_SUSPECTS = 200
_BLOCK_ROWS = 1024


@dataclass(frozen=True, eq=False)
class Survey:
    """What is known of each sample's noise. Squared lengths are in multiples of `unit`.

    `variances` are those that the logs of `levels` have by chance. `noise_gaps` and `mean_gaps`
    compare each sample with the quietest tenth. `squared` holds the distances between `rows`: every
    sample, or the landmarks and the noisiest of the others.
    """

    unit: float
    levels: Floats
    variances: Floats
    dimension: float
    noise_gaps: Floats
    mean_gaps: Floats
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
    count = distances.count
    rows = np.sort(stream(seed, 0).permutation(count)[:LANDMARKS])
    squared = distances.matrix(workers, None if count <= LANDMARKS else rows)
    unit = _typical(squared)
    squared /= unit
    # A copy of a sample would pass for structure, and leave both with no noise.
    originals, copy_of = np.unique((squared <= NEGLIGIBLE).argmax(axis=1), return_inverse=True)
    to_landmarks = squared if len(originals) == len(rows) else squared[:, originals]
    model = fit_noise(to_landmarks[originals], math.inf if values is None else values.shape[1])
    core = np.argsort(model.levels, kind="stable")[: max(2, len(originals) // 10)]

    levels, to_core, leverages = np.zeros((3, count))
    levels[rows], leverages[rows] = model.levels[copy_of], model.leverages[copy_of]
    others_in_core = np.maximum(len(core) - np.isin(copy_of, core), 1)
    to_core[rows] = to_landmarks[:, core].sum(axis=1) / others_in_core
    examined, scores = rows, model.scores(to_landmarks)
    if count > LANDMARKS:
        placer = _Placer(distances, unit, rows[originals], model, core)
        others = np.setdiff1d(np.arange(count), rows, assume_unique=True)
        tasks = [others[part] for part in spans(len(others), min(_BLOCK_ROWS, distances.side()))]
        with progress("Noise levels", len(tasks)) as advance:
            for task, found in zip(tasks, workers.map(_place, placer, tasks), strict=True):
                levels[task], to_core[task] = found
                advance(1)
        suspects = others[np.argsort(-levels[others], kind="stable")[:_SUSPECTS]]
        examined = np.concatenate([rows, suspects])
        scores = np.concatenate([scores, model.scores(placer.squared(suspects))])
        rows = examined[: LANDMARKS + _NOISIEST]
        added = distances.tile(rows[LANDMARKS:], rows) / unit
        squared = np.block([[squared, added[:, :LANDMARKS].T], [added]])
        squared = np.maximum(squared, squared.T)

    spikiness = np.zeros(count)
    if values is not None:
        found_spikiness = _spikiness(
            values, examined, originals, model, scores, distances.unit, workers
        )
        spikiness[:] = np.median(found_spikiness)
        spikiness[examined] = found_spikiness
    quiet = model.levels[core].mean()
    variances = chance_variances(model.dimension, leverages, spikiness)
    core_trace = to_core[rows[originals[core]]].mean() / 2
    gaps = levels - quiet, to_core - levels - core_trace
    return Survey(unit, levels, variances, model.dimension, *gaps, rows, squared)


def _typical(squared: Floats) -> float:
    some = squared[:: max(1, len(squared) // 16)]
    typical = float(np.median(some[some > 0])) if some.any() else 1.0
    return max(typical, 1e-60 * float(squared.max()))  # keeps a remote sample's powers in range


@dataclass(frozen=True)
class _Placer:
    distances: Distances
    unit: float
    landmarks: Ints
    model: NoiseModel
    core: Ints

    def squared(self, rows: Ints) -> Floats:
        block = self.distances.tile(rows, self.landmarks)
        block /= self.unit
        return block


def _place(placer: _Placer, rows: Ints) -> tuple[Floats, Floats]:
    squared = placer.squared(rows)
    levels = placer.model.levels_of(squared)
    nearest = squared.argmin(axis=1)
    copies = squared[np.arange(len(rows)), nearest] <= NEGLIGIBLE
    levels[copies] = placer.model.levels[nearest[copies]]
    return levels, squared[:, placer.core].mean(axis=1)


def _spikiness(
    values: Matrix,
    rows: Ints,
    landmarks: Ints,
    model: NoiseModel,
    scores: Floats,
    unit: float,
    workers: Workers,
) -> Floats:
    """Return the sum of the squared shares that the features have in each row's noise.

    `landmarks` are positions in `rows`.
    """
    basis = np.zeros((1 + scores.shape[1], len(rows)))
    basis[0, landmarks], basis[1:, landmarks] = model.centre, model.axes.T
    coordinates = np.column_stack([np.ones(len(rows)), scores])
    every = len(rows) == values.shape[0] and len(rows) <= LANDMARKS
    chosen: slice | Ints = slice(None) if every else rows
    if is_sparse(values):
        values, chosen = values[chosen].tocsc(), slice(None)

    def moments(features: slice) -> Floats:
        block = dense_block(values, chosen, features).astype(np.float64)
        if unit != 1:
            block /= unit
        missing = np.isnan(block)
        if has_gaps := missing.any():
            means = np.sum(block, 0, where=~missing) / np.maximum((~missing).sum(axis=0), 1)
            np.copyto(block, means, where=missing)
        block -= coordinates @ (basis @ block)
        if has_gaps:
            block[missing] = 0
        np.square(block, out=block)
        return np.array([block.sum(axis=1), np.vecdot(block, block)])

    parts = spans(values.shape[1], (2**23 if is_lazy(values) else 2**16) // len(rows))
    squares, fourths = np.sum(list(workers.map_here(moments, parts)), axis=0)
    spikiness: Floats = fourths / np.maximum(np.square(squares), np.finfo(float).tiny)
    return spikiness
