"""The cures as distances: on the matrix where it fits, and for two of them also without it."""

from collections.abc import Iterator

import numpy as np

from widetree._runtime.arrays import Array, Floats, Ints
from widetree._runtime.errors import TooLargeError
from widetree._runtime.jit import kernel
from widetree._runtime.memory import budget, fits, reserve
from widetree._runtime.progress import progress
from widetree._runtime.workers import Workers, spans
from widetree.denoise.cures import CURES, MATRIX_LIMIT
from widetree.denoise.deflation import Noise, estimate_noise
from widetree.denoise.grading import grades_of
from widetree.denoise.madd import MADD_LIMIT
from widetree.distances.feature_sums import Euclidean
from widetree.distances.points import feature_means
from widetree.distances.precomputed import Stored
from widetree.distances.tiles import Distances, Index, fit_tiles
from widetree.neighbours.lists import Neighbours
from widetree.neighbours.lower_bounds import MOST_FEATURES, PAYS_FROM, Screen

# Samples, and the matrices that a cure holds at once.
_LIMITS = {"diffused": MATRIX_LIMIT, "madd": MADD_LIMIT}
_MATRICES = 8

# Screened lists are this much longer than wanted, so that they nearly always hold the true ones.
_SPARE_PLACES = 4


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


class Shifted(Distances):
    """Squared distances plus each end's offset, but at least `floor`; or the root of that.

    `grades` are one more feature of the samples.
    """

    def __init__(
        self,
        plain: Distances,
        offsets: Floats,
        grades: Floats | None = None,
        *,
        root: bool = False,
        floor: float = 0.0,
    ) -> None:
        self.plain, self.offsets, self.root, self.floor = plain, offsets, root, floor
        self.grades = np.zeros_like(offsets) if grades is None else grades
        self.size_like(plain)

    def tile(self, rows: Index, columns: Index) -> Floats:
        tile = self.plain.tile(rows, columns)
        self.shift(tile, rows, columns)
        return tile

    def shift(self, tile: Floats, rows: Index, columns: Index) -> None:
        down, across = (np.stack([self.offsets[at], self.grades[at]]) for at in (rows, columns))
        _shift(tile, down, across, self.floor, self.root)

    def allowed_workers(self, workers: Workers) -> Workers:
        return self.plain.allowed_workers(workers)


class _Screened(Shifted):
    can_screen = True

    def __init__(self, plain: Euclidean, offsets: Floats) -> None:
        super().__init__(plain, offsets, floor=-np.inf)
        self.screen = Screen(plain.points, offsets)

    def screened_tiles(self, rows: Ints, parts: list[Ints]) -> Iterator[tuple[Array, float]]:
        return self.screen.tiles(rows, parts, 1.0)


def _noise(plain: Distances, workers: Workers, memory: float | None) -> Noise:
    count = plain.count

    def searched(shifted: Shifted, length: int) -> Neighbours:
        search, everyone = Neighbours(shifted, length, workers), np.arange(count)
        with progress("Noise levels", count**2 / 2) as advance:
            search.introduce(everyone, everyone[:0], advance)
        return search

    def nearest(offsets: Floats, k: int) -> tuple[Ints, Floats]:
        if (
            isinstance(plain, Euclidean)
            and plain.points.features <= MOST_FEATURES
            and count > k + _SPARE_PLACES
            and fits(8 * count * plain.points.features, memory)
        ):
            search = searched(_Screened(plain, offsets), k + _SPARE_PLACES)
            _confirm(search, plain, offsets, k, workers)
        else:
            search = searched(Shifted(plain, offsets, floor=-np.inf), k)
        return search.lists.items[:, :k], search.lists.values[:, :k]

    return estimate_noise(_norms(plain, workers), nearest)


def _confirm(
    search: Neighbours, plain: Euclidean, offsets: Floats, k: int, workers: Workers
) -> None:
    """Replace screened bounds by true values, and search again where a list may be wrong."""
    values, items = search.lists
    floors, points = values[:, -1].copy(), plain.points

    def evaluate(rows: slice) -> None:
        listed = items[rows]
        gaps = (
            points.block(listed.ravel()).astype(np.float64, copy=False).reshape(*listed.shape, -1)
        )
        gaps -= points.block(rows)[:, None]
        exact = np.vecdot(gaps, gaps) + (offsets[rows, None] + offsets[listed])
        items[rows] = np.take_along_axis(listed, exact.argsort(axis=1), 1)
        values[rows] = np.sort(exact)

    workers.run(evaluate, spans(plain.count, 2**17 // (items.shape[1] * points.features)))
    search.screened = False
    search.renew(np.flatnonzero(values[:, k - 1] > floors), np.arange(plain.count))


def _norms(plain: Distances, workers: Workers) -> Floats:
    """Return each sample's squared distance from the centroid."""
    norms = np.zeros(plain.count)
    if isinstance(plain, Euclidean):
        unit = 1.0 if plain.points.scales is None else plain.points.scales[0]
        centre = feature_means(plain.points.values) * unit
        for rows, features, block in plain.points.blocks():
            centred = block - centre[features]
            norms[rows] += np.vecdot(centred, centred)
        return norms
    parts = spans(plain.count, plain.side())

    def row_means(rows: slice) -> None:
        if isinstance(plain, Stored):
            norms[rows] = plain.square[rows].mean(axis=1)
        else:
            norms[rows] = sum(plain.tile(rows, part).sum(axis=1) for part in parts) / plain.count

    workers.run(row_means, parts)
    norms -= norms.mean() / 2
    return norms


@kernel
def _shift(tile: Floats, down: Floats, across: Floats, floor: float, root: bool) -> None:
    offsets, grades = across[0], across[1]
    for i in range(len(tile)):
        row, offset, grade = tile[i], down[0, i], down[1, i]
        for j in range(len(row)):
            shifted = row[j] + (grade - grades[j]) ** 2 + (offset + offsets[j])
            shifted = shifted if shifted > floor else floor
            row[j] = np.sqrt(shifted) if root else shifted
