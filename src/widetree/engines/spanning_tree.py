"""Single linkage in one pass over the tiles, with no matrix.

Its merges are the edges of the minimum spanning tree. An edge that is not in its own tile's
spanning tree is not in the whole one, so each tile is reduced to a few edges while it is in cache.
"""

import numpy as np

from widetree._runtime.arrays import Bools, Floats, Ints
from widetree._runtime.jit import kernel
from widetree._runtime.progress import progress
from widetree._runtime.workers import spans
from widetree.distances.tiles import Corner, Distances, transpose, upper_pairs
from widetree.engines.engine import QUICKER, Cost, Engine, Job
from widetree.engines.merges import Merges, root_of
from widetree.engines.tie_rule import least_edge


class SpanningTree(Engine):
    name = "spanning tree"

    def cost(self, job: Job) -> Cost | None:
        cost = Cost(job.memory.common, QUICKER, "single linkage needs no matrix")
        return cost if job.method == "single" else None

    def run(self, job: Job) -> Merges:
        distances, workers = job.distances, job.workers
        if distances.is_wide or distances.count <= distances.side():
            return _edges(distances.matrix(workers), np.arange(distances.count)).sorted()
        corners = upper_pairs(spans(distances.count, distances.side()))
        edges: list[Merges] = []
        waiting = 0
        with progress("Single linkage", len(corners)) as advance:
            for found in distances.allowed_workers(workers).map(_tile_tree, distances, corners):
                edges.append(found)
                waiting += len(found.heights)
                if waiting > 4 * distances.count:
                    edges, waiting = [_forest(edges, distances.count)], 0
                advance(1)
        return _forest(edges, distances.count)


def _forest(parts: list[Merges], count: int) -> Merges:
    edges = Merges.joined(parts).sorted()
    needed = np.zeros(len(edges.heights), bool)
    _kruskal(edges.first, edges.second, np.arange(count), needed)
    return edges.take(needed)


@kernel
def _kruskal(first: Ints, second: Ints, parents: Ints, needed: Bools) -> None:
    for edge in range(len(first)):
        a, b = root_of(parents, first[edge]), root_of(parents, second[edge])
        needed[edge] = a != b
        parents[max(a, b)] = min(a, b)


def _tile_tree(distances: Distances, corner: Corner) -> Merges:
    rows, columns = corner
    sides = corner[:1] if rows is columns else corner
    samples = np.concatenate([np.arange(side.start, side.stop) for side in sides])
    return _edges(distances.tile(rows, columns), samples)


def _edges(tile: Floats, samples: Ints) -> Merges:
    flipped = tile
    if len(samples) > len(tile):
        transpose(tile, flipped := np.empty(tile.shape[::-1]), 0, 0, False)
    links, first, second = np.empty((3, len(samples)), np.int64)
    keys, heights = np.empty((2, len(samples)))
    prim(tile, flipped, keys, links, first, second, heights)
    return Merges(samples[first[:-1]], samples[second[:-1]], heights[:-1])


@kernel
def prim(
    tile: Floats,
    flipped: Floats,
    keys: Floats,
    links: Ints,
    first: Ints,
    second: Ints,
    heights: Floats,
) -> None:
    """List a spanning tree's edges. The vertices are the rows and then, if others, the columns."""
    height, first_column = len(tile), len(keys) - tile.shape[1]
    for vertex in range(len(keys)):
        keys[vertex], links[vertex] = np.inf, 0
    vertex = 0
    for step in range(len(keys) - 1):
        keys[vertex] = np.nan  # never again closer, equal or least
        row, at = (tile[vertex], first_column) if vertex < height else (flipped[vertex - height], 0)
        their_keys, their_links = keys[at:], links[at:]
        for j in range(len(row)):
            value, key, link = row[j], their_keys[j], their_links[j]
            closer = (value < key) | ((value == key) & (vertex < link))
            their_keys[j] = value if closer else key
            their_links[j] = vertex if closer else link
        vertex = least_edge(keys, links)
        first[step], second[step] = min(vertex, links[vertex]), max(vertex, links[vertex])
        heights[step] = keys[vertex]
