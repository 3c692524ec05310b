"""Deflated and graded distances of many samples."""

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.memory import budget, fits
from widetree._runtime.workers import Workers, spans
from widetree.denoise.deflation import Noise, estimate_noise
from widetree.denoise.grading import grades_of
from widetree.distances.precomputed import Stored
from widetree.distances.shifted import Shifted
from widetree.distances.tiles import Distances, fit_tiles
from widetree.matrices.feature_statistics import feature_means
from widetree.neighbours.lower_bounds import PAYS_FROM
from widetree.neighbours.search import nearest_neighbours


def deflated_distances(
    plain: Distances, graded: bool, squared: bool, workers: Workers, memory: float | None
) -> Distances:
    """Deflate squared Euclidean distances, and perhaps grade them, with one matrix at most."""
    count, matrix_bytes = plain.count, 8 * plain.count**2
    if count >= PAYS_FROM or not fits(1.5 * matrix_bytes, memory):
        fit_tiles(plain, budget(memory) // 3, workers)
    else:
        plain = Stored(plain.matrix(workers), plain.unit)
    noise = _noise(plain, workers, memory)
    grades = grades_of(noise) if graded else None
    shifted = Shifted(plain, noise.offsets, grades, root=not squared)
    if not isinstance(plain, Stored):
        return shifted
    square = plain.square
    workers.run(lambda rows: shifted.shift(square[rows], rows, slice(None)), spans(count, 256))
    return plain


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
