"""The default's coordinates at any size: from products, a neighbour search and a sparse graph."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from widetree._runtime.arrays import Bools, Floats, Index, Ints
from widetree._runtime.memory import fits, reserve
from widetree._runtime.workers import Workers, spans
from widetree.denoise import diffusion, eigenpairs
from widetree.denoise.noise import (
    ROUNDING,
    Noise,
    held_if_cheap,
    noise_of,
    shared_range,
    squared_lengths,
)
from widetree.distances.feature_sums import Euclidean
from widetree.distances.tiles import Distances, positions
from widetree.matrices.checks import is_sparse
from widetree.matrices.feature_statistics import feature_means
from widetree.neighbours.graph import Graph
from widetree.neighbours.search import nearest_neighbours

# Up to this many samples, whole eigendecompositions are quicker.
_MOST_DENSE = 400
# The share that may be dropped of the variance outside the leading eighth of the axes.
_DROPPED = 1e-3
# How many times farther out than any group a sample is remote.
_REMOTE = 100
_BYTES_A_SAMPLE = 6000
_BLOCK_VALUES = 2**19


class Embedding(NamedTuple):
    """Coordinates in multiples of `unit`, and the neighbour graph that shaped them."""

    coordinates: Floats
    unit: float
    graph: Graph


def embed(plain: Distances, workers: Workers, memory: float | None) -> Embedding:
    """Find the coordinates of samples with these squared distances.

    The samples are put in an order that depends only on their values, with one of each set of
    copies, so that the order of the rows changes nothing and copies stay at distance 0.
    """
    count = plain.count
    needed = count * min(_BYTES_A_SAMPLE, 64 * count)
    reserve(needed, f"the diffused metric on {count:,} samples", memory, 'use "deflated"')
    plain = held_if_cheap(plain, workers, memory)
    lengths = squared_lengths(plain, workers)
    reach = _distances_to(plain, int(lengths.argmin()))
    shared = shared_range(reach)[1].item()
    if shared > 0 and (remote := reach > _REMOTE**2 * shared).any():
        return _with_remote(plain, remote, reach, workers, memory)
    rows, places = _distinct_in_order(plain, lengths)
    if len(rows) == 1:
        return Embedding(np.zeros((count, 1)), plain.unit, Graph(rows[:0], rows[:0], np.empty(0)))
    if len(rows) <= _MOST_DENSE:
        coordinates, square = diffusion.stack_coordinates(plain.matrix(workers, rows))
        first, second = np.nonzero(np.triu(square))
        graph = Graph(first, second, 2 * square[first, second])
    else:
        ordered = _in_order(plain, rows, memory)
        if len(rows) == count:  # then the diagnosis can share the search
            whole = noise_of(plain, workers, memory)
            levels, near = whole.levels[rows], places[whole.neighbours[rows]]
            noise = Noise(levels, near, whole.scatter, whole.lengths[rows])
        else:
            noise = noise_of(ordered, workers, memory)
        coordinates, graph = _large_coordinates(ordered, noise, workers, memory)
    used = np.flatnonzero(coordinates.any(axis=0)) if coordinates.any() else np.arange(1)
    return Embedding(coordinates[np.ix_(places, used)], plain.unit, graph.renumbered(rows))


def _with_remote(
    plain: Distances, remote: Bools, reach: Floats, workers: Workers, memory: float | None
) -> Embedding:
    """Give each remote sample an axis of its own. Among the rest, it would leave them no digits."""
    rest = np.flatnonzero(~remote)
    near, _, graph = embed(_in_order(plain, rest, memory), workers, memory)
    coordinates = np.zeros((plain.count, near.shape[1] + remote.sum()))
    coordinates[rest, : near.shape[1]] = near
    coordinates[remote, near.shape[1] :] = np.diag(np.sqrt(reach[remote]))
    return Embedding(coordinates, plain.unit, graph.renumbered(rest))


def _distances_to(plain: Distances, row: int) -> Floats:
    parts = spans(plain.count, plain.side())
    return np.concatenate([plain.tile(part, np.array([row]))[:, 0] for part in parts])


def _large_coordinates(
    plain: Distances, noise: Noise, workers: Workers, memory: float | None
) -> tuple[Floats, Graph]:
    from scipy.sparse import csr_array

    count, wanted = plain.count, diffusion.COMPONENTS + 1
    weights, removed = diffusion.sample_weights(noise), noise.removable[:, None]
    products = _gram_products(plain, workers)

    def weighted_gram(block: Floats) -> Floats:
        block = block * weights[:, None]
        block -= block.mean(axis=0)
        image = products(block) - removed * block
        return np.asarray((image - image.mean(axis=0)) * weights[:, None])

    scores = diffusion.scores_of(
        *eigenpairs.of_operator(weighted_gram, count, wanted, workers), weights, noise
    )
    scores = scores[:, scores.any(axis=0)] if scores.any() else scores

    lifted, strengths = diffusion.on_sphere(scores), diffusion.rank_weights(count)
    near, _ = nearest_neighbours(lifted, len(strengths), workers, memory=memory)
    graph = Graph.of_lists(near, strengths)
    links: Any = csr_array((graph.weights / 2, (graph.first, graph.second)), (count, count))
    links = links + links.T
    roots = np.sqrt(links.sum(axis=1))[:, None]
    step = (links / roots / roots.T).tocsr().astype(np.float32)
    steady = roots / np.linalg.norm(roots)

    def stepped(block: Floats) -> Floats:
        moved = np.ascontiguousarray(block, np.float32)
        for _ in range(diffusion.STEPS):
            moved = step @ moved
        return moved.astype(np.float64)

    def walk(block: Floats) -> Floats:
        halves = np.array_split(block - steady @ (steady.T @ block), 2, axis=1)
        return np.hstack(list(workers.map_here(stepped, halves)))

    modes = eigenpairs.of_operator(walk, count, wanted, workers)
    coordinates = diffusion.combined(scores, walk(roots * lifted) / roots, *modes)
    # The blocks overlap, so many principal axes hold almost nothing and only slow the engines.
    variances, axes = np.linalg.eigh(coordinates.T @ coordinates)
    return coordinates @ axes[
        :, np.cumsum(variances) >= _DROPPED * variances[: len(variances) * 7 // 8].sum()
    ], graph


def _gram_products(plain: Distances, workers: Workers) -> Callable[[Floats], Floats]:
    """Return what multiplies centred columns by the Gram matrix, up to a constant in each."""
    if plain.coordinates is None:
        parts = spans(plain.count, plain.side())

        def by_tiles(block: Floats) -> Floats:
            def band(rows: slice) -> Floats:
                if plain.square is not None:
                    return plain.square[rows] @ block / -2
                return np.asarray(sum(plain.tile(rows, part) @ block[part] for part in parts) / -2)

            return np.vstack(list(plain.allowed_workers(workers).map_here(band, parts)))

        return by_tiles
    points = plain.coordinates.points
    unit = 1.0 if points.scales is None else points.scales[0]
    if is_sparse(points.values):
        values = points.values.astype(np.float64) * unit
        return lambda block: np.asarray(values @ (values.T @ block))
    centre = feature_means(points.values) * unit
    parts = spans(plain.count, _BLOCK_VALUES // points.features)

    def by_features(block: Floats) -> Floats:
        sums = workers.map_here(lambda rows: (points.block(rows) - centre).T @ block[rows], parts)
        loadings = sum(sums)
        bands = workers.map_here(lambda rows: (points.block(rows) - centre) @ loadings, parts)
        return np.vstack(list(bands))

    return by_features


def _distinct_in_order(plain: Distances, lengths: Floats) -> tuple[Ints, Ints]:
    """Return one row of each set of copies, in an order of their own, and each row's place."""
    keys = lengths + _distances_to(plain, int(lengths.argmax())) / np.pi
    order = np.argsort(keys, kind="stable")
    same = np.diff(keys[order]) <= 1e-9 * np.abs(keys[order[1:]])
    suspects = np.flatnonzero(same)
    for part in spans(len(suspects), 64):
        between = plain.tile(order[suspects[part]], order[suspects[part] + 1]).diagonal()
        same[suspects[part]] = between <= ROUNDING**2 * lengths.mean()
    places = np.empty(plain.count, np.int64)
    places[order] = np.cumsum(np.append(0, ~same))
    return order[np.append(True, ~same)], places


def _in_order(plain: Distances, rows: Ints, memory: float | None) -> Distances:
    if plain.coordinates:
        points = plain.coordinates.points
        stored = points.values.data if is_sparse(points.values) else points.values
        if fits(4 * stored.nbytes, memory):
            scales = None if points.scales is None else points.scales[rows]
            return Euclidean(replace(points, values=points.values[rows], scales=scales))
    return _Reordered(plain, rows)


class _Reordered(Distances):
    def __init__(self, plain: Distances, rows: Ints) -> None:
        self.size_like(plain)
        self.plain, self.rows, self.count = plain, rows, len(rows)
        if plain.square is not None:
            self.square = plain.square[np.ix_(rows, rows)]

    def tile(self, rows: Index, columns: Index) -> Floats:
        down = self.rows[positions(rows, self.count)]
        across = down if rows is columns else self.rows[positions(columns, self.count)]
        return self.plain.tile(down, across)

    def allowed_workers(self, workers: Workers) -> Workers:
        return self.plain.allowed_workers(workers)


class Squared(Distances):
    """The squares of any distances, which `embed` then treats as classical scaling does."""

    def __init__(self, plain: Distances) -> None:
        self.size_like(plain)
        self.plain = plain

    def tile(self, rows: Index, columns: Index) -> Floats:
        return np.square(self.plain.tile(rows, columns))

    def allowed_workers(self, workers: Workers) -> Workers:
        return self.plain.allowed_workers(workers)
