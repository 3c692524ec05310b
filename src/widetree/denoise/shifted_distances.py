"""The cures as distances: on the matrix where it fits, and for two of them also without it."""

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.errors import TooLargeError
from widetree._runtime.memory import budget, fits, reserve
from widetree._runtime.workers import Workers, spans
from widetree.denoise.cures import CURES, MATRIX_LIMIT
from widetree.denoise.deflation import Noise, estimate_noise
from widetree.denoise.grading import grades_of
from widetree.denoise.madd import MADD_LIMIT
from widetree.distances.precomputed import Stored
from widetree.distances.shifted import Shifted
from widetree.distances.tiles import Distances, fit_tiles
from widetree.matrices.feature_statistics import feature_means
from widetree.neighbours.lower_bounds import PAYS_FROM
from widetree.neighbours.search import nearest_neighbours

# Samples, and the matrices that a cure holds at once.
_LIMITS = {"diffused": MATRIX_LIMIT, "madd": MADD_LIMIT}
_MATRICES = 8


def cured_distances(
    plain: Distances, metric: str, squared: bool, workers: Workers, memory: float | None
) -> Distances:
    """Apply a cure to squared Euclidean distances."""
    count, matrix_bytes = plain.count, 8 * plain.count**2
    if count > _LIMITS.get(metric, count):
        raise TooLargeError(
            f"the {metric} metric takes cubic time and is limited to {_LIMITS[metric]:,} samples; "
            f'got {count:,}. The metrics "graded" and "deflated" have no limit'
        )
    if metric not in _LIMITS and (count > 500 or not fits(_MATRICES * matrix_bytes, memory)):
        if count >= PAYS_FROM or not fits(1.5 * matrix_bytes, memory):
            fit_tiles(plain, budget(memory) // 3, workers)
        else:
            plain = Stored(plain.matrix(workers), plain.unit)
        noise = _noise(plain, workers, memory)
        grades = grades_of(noise) if metric == "graded" else None
        shifted = Shifted(plain, noise.offsets, grades, root=not squared)
        if not isinstance(plain, Stored):
            return shifted
        square = plain.square
        workers.run(lambda rows: shifted.shift(square[rows], rows, slice(None)), spans(count, 256))
        return plain
    reserve(_MATRICES * matrix_bytes, f"the {metric} metric on {count:,} samples", memory)
    (cured,) = CURES[metric](plain.matrix(workers)[None], workers)
    return Stored(cured if squared else np.sqrt(cured, out=cured), plain.unit)


def _noise(plain: Distances, workers: Workers, memory: float | None) -> Noise:
    def nearest(offsets: Floats, k: int) -> tuple[Ints, Floats]:
        return nearest_neighbours(plain, k, workers, offsets=offsets, memory=memory, label="Noise")

    return estimate_noise(_norms(plain, workers), nearest)


def _norms(plain: Distances, workers: Workers) -> Floats:
    """Return each sample's squared distance from the centroid."""
    norms = np.zeros(plain.count)
    if plain.coordinates:
        points = plain.coordinates.points
        unit = 1.0 if points.scales is None else points.scales[0]
        centre = feature_means(points.values) * unit
        for rows, features, block in points.blocks():
            centred = block - centre[features]
            norms[rows] += np.vecdot(centred, centred)
        return norms
    parts = spans(plain.count, plain.side())

    def row_means(rows: slice) -> None:
        if plain.square is not None:
            norms[rows] = plain.square[rows].mean(axis=1)
        else:
            norms[rows] = sum(plain.tile(rows, part).sum(axis=1) for part in parts) / plain.count

    workers.run(row_means, parts)
    norms -= norms.mean() / 2
    return norms
