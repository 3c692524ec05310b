"""The one estimate of each sample's noise, which the cures, the diagnosis and the tests all use.

In high dimension |x_i - x_j|^2 is close to signal + r_i + r_j, where r_i is sample i's noise
energy. For two other samples a and b, the product (x_i - x_a) . (x_i - x_b) holds r_i but not their
noise, and holds no signal if either shares the mean of i (Li, Kluger and Landa, arXiv:2507.18520).
So a and b are its nearest neighbours, once the last estimate of their noise is taken off.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.jit import kernel
from widetree._runtime.memory import budget, fits
from widetree._runtime.workers import Workers, spans
from widetree.distances.gram import lengths_about
from widetree.distances.precomputed import Stored
from widetree.distances.shared_pass import remembered
from widetree.distances.tiles import Distances, fit_tiles
from widetree.matrices.feature_statistics import feature_means
from widetree.neighbours.lower_bounds import PAYS_FROM
from widetree.neighbours.search import nearest_neighbours

# A level counts as noise only if this many samples come near it. Fewer are distant, not noisy.
NOISY_GROUP = 4

# Squared distances below this share of the mean squared length are between copies.
ROUNDING = 1e-11
# A sample is compared with its nearest neighbour and each of the next seven.
_NEAREST = 8
# How many copies of a sample the search by tiles can see past.
_SPARE_PLACES = 2
_FEW_SAMPLES = 1000

# From offsets to each sample's nearest others by squared distance plus the other's offset,
# with those sums, and the squared distances from the first of them to the rest.
_Search: TypeAlias = Callable[[Floats], tuple[Ints, Floats, Floats]]


class Noise(NamedTuple):
    """Noise energies, as squared lengths. Any leading axes stack separate data sets.

    `neighbours` are each sample's three nearest after correction. `scatter` is how far equal levels
    can seem to differ by chance. `lengths` are the squared distances from the centroid.
    """

    levels: Floats
    neighbours: Ints
    scatter: Floats
    lengths: Floats

    @property
    def capped(self) -> Floats:
        """The levels without any lone excess, which is distance rather than noise."""
        typical = np.median(self.levels, axis=-1, keepdims=True)
        shared = shared_range(self.levels)[1]
        # The cap lies twice as far above the shared level, on a log scale, as the median is below.
        growth = np.divide(shared, typical, out=np.ones_like(shared), where=typical > 0)
        return np.asarray(np.minimum(self.levels, shared * growth**2))

    @property
    def removable(self) -> Floats:
        """The capped levels, but equal to their median if they are within `scatter` of it."""
        levels = self.capped
        excess = levels - np.median(self.levels, axis=-1, keepdims=True)
        return np.asarray(levels - excess * self.by_chance(np.abs(excess)))

    def by_chance(self, size: Floats) -> Floats:
        """Return the share of a difference of this size that `scatter` explains, at most 1."""
        return np.square(self.scatter / np.maximum(size, self.scatter + 1e-300))


def shared_range(levels: Floats) -> tuple[Floats, Floats]:
    """Return the least and the greatest level that a group of samples reaches."""
    ordered, rank = np.sort(levels), max(1, min(NOISY_GROUP, levels.shape[-1] // 2))
    return ordered[..., [rank - 1]], ordered[..., [-rank]]


def noise_in(squared: Floats) -> Noise:
    """Estimate the noise from a matrix of squared Euclidean distances, or a stack of them."""
    lengths = lengths_about(squared)
    stack = np.ascontiguousarray(squared).reshape(-1, *squared.shape[-2:])

    def search(offsets: Floats) -> tuple[Ints, Floats, Floats]:
        values = np.full((*stack.shape[:2], _NEAREST), np.inf)
        rows = np.zeros(values.shape, np.int64)
        copies = ROUNDING * np.abs(lengths.reshape(len(stack), -1)).mean(axis=1)
        _nearest_in(stack, offsets.reshape(stack.shape[:2]), copies, rows, values)
        across = stack[np.arange(len(stack))[:, None, None], rows[..., :1], rows[..., 1:]]
        shape = lengths.shape
        return rows.reshape(*shape, -1), values.reshape(*shape, -1), across.reshape(*shape, -1)

    return _estimate(lengths, search)


def noise_of(plain: Distances, workers: Workers, memory: float | None = None) -> Noise:
    """Estimate the noise from squared Euclidean distances, with no matrix unless they hold one."""
    origin = plain.coordinates.points.values if plain.coordinates else plain.origin
    return remembered(origin, ("noise", plain.unit), lambda: _noise_of(plain, workers, memory))


def held_if_cheap(
    plain: Distances, workers: Workers, memory: float | None, samples_a_feature: int = 4
) -> Distances:
    """Hold the matrix where it is small, and quicker than several passes over the data."""
    count, space = plain.count, plain.coordinates
    narrow = space is not None and count > max(_FEW_SAMPLES, samples_a_feature * space.features)
    if narrow or count >= PAYS_FROM or not fits(20 * count**2, memory):
        fit_tiles(plain, budget(memory) // 3, workers)
        return plain
    held = Stored(plain.matrix(workers), plain.unit)
    held.origin = space.points.values if space else None
    return held


def _noise_of(plain: Distances, workers: Workers, memory: float | None) -> Noise:
    if plain.square is not None or plain.count <= _NEAREST + _SPARE_PLACES:
        return noise_in(plain.matrix(workers) if plain.square is None else plain.square)
    lengths = squared_lengths(plain, workers)

    def search(offsets: Floats) -> tuple[Ints, Floats, Floats]:
        k, options = (
            _NEAREST + _SPARE_PLACES,
            {"offsets": offsets, "memory": memory, "label": "Noise"},
        )
        rows, values = nearest_neighbours(plain, k, workers, **options)  # type: ignore[arg-type]
        values = values - offsets[:, None]
        values[values - offsets[rows] <= ROUNDING * lengths.mean()] = np.inf
        order = np.argsort(values, kind="stable")[:, :_NEAREST]
        rows, values = np.take_along_axis(rows, order, 1), np.take_along_axis(values, order, 1)

        def between(part: slice) -> Floats:
            tile = plain.tile(rows[part, 0].copy(), rows[part, 1:].ravel())
            return np.array(np.einsum("iij->ij", tile.reshape(len(tile), -1, _NEAREST - 1)))

        return rows, values, np.concatenate(list(workers.map_here(between, spans(len(rows), 64))))

    return _estimate(lengths, search)


def squared_lengths(plain: Distances, workers: Workers) -> Floats:
    """Return each sample's squared distance from the centroid."""
    if plain.square is not None:
        return lengths_about(plain.square)
    lengths = np.zeros(plain.count)
    if plain.coordinates:
        points = plain.coordinates.points
        unit = 1.0 if points.scales is None else points.scales[0]
        centre = feature_means(points.values) * unit
        for rows, features, block in points.blocks():
            centred = block - centre[features]
            lengths[rows] += np.vecdot(centred, centred)
        return lengths
    parts = spans(plain.count, plain.side())

    def row_means(rows: slice) -> None:
        lengths[rows] = sum(plain.tile(rows, part).sum(axis=1) for part in parts) / plain.count

    workers.run(row_means, parts)
    lengths -= lengths.mean() / 2
    return lengths


def _estimate(lengths: Floats, search: _Search) -> Noise:
    count = lengths.shape[-1]
    if count < NOISY_GROUP:
        zeros = np.zeros_like(lengths)
        return Noise(zeros, np.zeros((*lengths.shape, 3), np.int64), zeros[..., :1], lengths)
    # Centring takes about 2 / n from a sample's noise; the factor gives that back.
    most = np.maximum(lengths, 0) * (count / (count - 2))
    # From no noise the first search would find quiet samples, and from all noise outlying ones.
    levels = most / 2
    for _ in range(2):
        offsets = -levels - 1e-6 * most  # the last term breaks ties without regard to row order
        rows, values, across = search(offsets)
        sides = values - np.take_along_axis(offsets[..., None, :], rows, axis=-1)
        # What a and b share would pass for noise, so the mean over several b drops the extremes.
        products = np.sort(sides[..., :1] + sides[..., 1:] - across) / 2
        found, ranks = np.isfinite(products).sum(axis=-1, keepdims=True), np.arange(_NEAREST - 1)
        middle = (ranks >= (found > 2)) & (ranks < np.maximum(found - 1, 1))
        known = np.isfinite(values[..., 2])
        values = np.where(known[..., None], values, 0)
        levels = np.where(known, products.mean(axis=-1, where=middle).clip(0, most), 0)
    # The steps between the nearest of n samples are about 1 / ln n of their whole chance range.
    step = np.median(values[..., 2] - values[..., 0], axis=-1, keepdims=True)
    return Noise(levels, rows[..., :3], np.log(count) * step, lengths)


@kernel
def _nearest_in(stack: Floats, offsets: Floats, copies: Floats, rows: Ints, values: Floats) -> None:
    """A copy shares its original's noise, so it tells nothing about it and is passed over."""
    for problem in range(len(stack)):
        shifts = offsets[problem]
        for i in range(len(shifts)):
            squared, near, least = stack[problem, i], rows[problem, i], values[problem, i]
            last = np.inf
            for j in range(len(shifts)):
                value = squared[j] + shifts[j]
                if value < last and squared[j] > copies[problem] and j != i:
                    at = _NEAREST - 1
                    while at > 0 and value < least[at - 1]:
                        least[at], near[at] = least[at - 1], near[at - 1]
                        at -= 1
                    least[at], near[at] = value, j
                    last = least[_NEAREST - 1]
