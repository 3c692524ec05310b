"""Silhouettes and medoids."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from widetree._runtime.arrays import Array, Floats, Ints
from widetree._runtime.errors import InputError
from widetree._runtime.progress import progress
from widetree._runtime.seeds import stream
from widetree._runtime.workers import Workers, spans
from widetree.distances.tiles import Corner, Distances, upper_pairs
from widetree.matrices.stratified_sampling import shuffled, stratified_sample
from widetree.tree.layout import edges_of_runs

# Up to this many samples every pair is compared. Above it, a sample meets a few thousand others,
# and at least one of every cluster.
EXACT_LIMIT = 5000

_FEWEST_REFERENCES = 1000
# Clusters up to this size are compared whole with their own members, and with other samples.
_WHOLE_WITHIN, _WHOLE_BETWEEN = 1000, 128
# A few members of every cluster, the scouts, pick the clusters that a sample is compared with.
_SCOUTS, _SCOUTS_PER_CLUSTER, _NEAR_CLUSTERS = 2000, 16, 8
_MEDOID_CANDIDATES = 64
_BLOCK_ROWS = 256
_TILE_SIDE = 768
_FEW_CLUSTERS = 200

Shared = TypeVar("Shared")
Task = TypeVar("Task")


@dataclass(frozen=True)
class _References:
    """The samples that stand for each cluster: `samples[starts[c] : starts[c + 1]]` for c."""

    distances: Distances
    clusters: Ints
    samples: Ints
    starts: Ints

    def of(self, cluster: int) -> Ints:
        return self.samples[self.starts[cluster] : self.starts[cluster + 1]]


def silhouettes_and_medoids(
    distances: Distances, labels: Ints, workers: Workers, seed: int = 0, keys: Array | None = None
) -> tuple[Floats, Ints]:
    """Return each sample's silhouette, and each cluster's medoid in order of label.

    Label 0 means unassigned. The silhouette is NaN for such samples and where there is only one
    cluster, and 0 for a sample alone in its cluster. `keys`, from `content_keys`, make the result
    independent of the order of the rows.

    Above `EXACT_LIMIT` assigned samples, a cluster of up to 1,000 still has its exact medoid and
    own distances. Other means are taken over at least 128 members, or all of a smaller cluster,
    which `seed` draws. The nearest other cluster is then the best of
    the eight that seem nearest, from a look at some members of every cluster.
    """
    labels = np.asarray(labels)
    if labels.shape != (distances.count,):
        raise InputError(f"labels must hold one number for each of {distances.count:,} samples")
    silhouettes = np.full(len(labels), np.nan)
    assigned = np.flatnonzero(labels)
    if len(assigned) == 0:
        return silhouettes, assigned
    clusters = np.full(len(labels), -1)
    clusters[assigned] = np.unique(labels[assigned], return_inverse=True)[1]
    sizes = np.bincount(clusters[assigned])
    keys = np.arange(len(labels)) if keys is None else keys
    order = shuffled(keys, stream(seed, 0))
    members = _References(distances, clusters, *stratified_sample(clusters, order, 0, len(order)))
    rows = members.samples
    if len(rows) > EXACT_LIMIT:
        own, other = _estimated_means(members, workers)
    elif len(sizes) <= _FEW_CLUSTERS:
        own, other = _split_off_own(_exact_means(members, workers), clusters[rows])
    else:
        own, other = np.hstack(_by_blocks(_own_and_nearest, members, rows, workers))
    if len(sizes) > 1:
        silhouettes[rows] = _silhouettes(own, other, sizes[clusters[rows]])
    return silhouettes, _medoids(members, own, keys, workers)


def _estimated_means(members: _References, workers: Workers) -> tuple[Floats, Floats]:
    """Return each member's mean distances to its own and to the nearest other cluster."""
    distances, clusters, rows = members.distances, members.clusters, members.samples
    count, total = len(members.starts) - 1, max(_FEWEST_REFERENCES, EXACT_LIMIT**2 // len(rows))

    def draw(total: int, fewest: int) -> _References:
        return _References(distances, clusters, *stratified_sample(clusters, rows, total, fewest))

    references, groups = draw(total, _WHOLE_BETWEEN), map(members.of, range(count))
    within = [
        (group, group if len(group) <= _WHOLE_WITHIN else references.of(cluster))
        for cluster, group in enumerate(groups)
    ]
    own = _means_over(distances, within, workers)
    if count == 1:
        return own, own
    if count > _NEAR_CLUSTERS + 1:
        scouts = draw(min(max(total, _SCOUTS), _SCOUTS_PER_CLUSTER * count), 1)
        near = np.vstack(_by_blocks(_near_clusters, scouts, rows, workers))
    else:
        near = (clusters[rows, None] + np.arange(1, count)) % count
    by_cluster = np.argsort(near, axis=None, kind="stable")
    askers = np.split(rows[by_cluster // near.shape[1]], np.cumsum(np.bincount(near.ravel()))[:-1])
    means = np.empty(near.shape)
    between = [(group, references.of(cluster)) for cluster, group in enumerate(askers)]
    means.flat[by_cluster] = _means_over(distances, between, workers)
    return own, means.min(axis=1)


def _medoids(members: _References, own: Floats, keys: Array, workers: Workers) -> Ints:
    """Where `own` distances are estimates, compare the likeliest medoids with the whole cluster."""
    rows, starts = members.samples, members.starts
    # Rounding must not choose between tied members, such as those of a pair.
    least = np.repeat(np.minimum.reduceat(own, starts[:-1]), np.diff(starts))
    scores = np.maximum(own, least * (1 + 1e-12))
    ranked = rows[np.lexsort((keys[rows], scores, members.clusters[rows]))]
    medoids: Ints = ranked[starts[:-1]]
    if len(rows) > EXACT_LIMIT:
        for cluster in np.flatnonzero(np.diff(starts) > _WHOLE_WITHIN).tolist():
            likeliest = ranked[starts[cluster] : starts[cluster + 1]][:_MEDOID_CANDIDATES]
            means = _means_over(members.distances, [(likeliest, members.of(cluster))], workers)
            medoids[cluster] = likeliest[means.argmin()]
    return medoids


def _means_over(distances: Distances, pairs: list[tuple[Ints, Ints]], workers: Workers) -> Floats:
    """For each (rows, columns) in turn, give each row's mean distance to the other columns."""
    tasks = [
        (rows[part], columns)
        for rows, columns in pairs
        for part in spans(len(rows), max(_MEDOID_CANDIDATES, _TILE_SIDE**2 // len(columns)))
    ]
    return np.concatenate(_with_progress(_row_means, distances, tasks, workers))


def _row_means(distances: Distances, task: tuple[Ints, Ints]) -> Floats:
    rows, columns = task
    sums, counts = np.zeros(len(rows)), np.full(len(rows), len(columns))
    for part in spans(len(columns), _TILE_SIDE**2 // len(rows)):
        tile, itself = distances.tile(rows, columns[part]), rows[:, None] == columns[part]
        tile /= len(columns)  # so that sums of huge distances stay finite
        tile[itself] = 0
        sums += tile.sum(axis=1)
        counts -= itself.sum(axis=1)
    means: Floats = sums / np.maximum(counts, 1) * len(columns)
    return means


def _by_blocks(
    job: Callable[[_References, Ints], Array], references: _References, rows: Ints, workers: Workers
) -> list[Array]:
    height = min(_BLOCK_ROWS, max(16, 2**21 // len(references.samples)))
    return _with_progress(job, references, [rows[at] for at in spans(len(rows), height)], workers)


def _with_progress(
    job: Callable[[Shared, Task], Array], shared: Shared, tasks: list[Task], workers: Workers
) -> list[Array]:
    results = []
    with progress("Silhouettes", len(tasks)) as advance:
        for result in workers.map(job, shared, tasks):
            results.append(result)
            advance(1)
    return results


def _exact_means(references: _References, workers: Workers) -> Floats:
    """Return each reference's mean distance to the others of each cluster, from half the pairs."""
    clusters, sizes = references.clusters[references.samples], np.diff(references.starts)
    count = len(clusters)
    corners = upper_pairs(spans(count, min(_TILE_SIDE, max(128, -(-count // 2)))))
    sums = np.zeros((count, len(sizes)))
    with progress("Silhouettes", len(corners)) as advance:
        for corner, found in zip(corners, workers.map(_sums, references, corners), strict=True):
            for own, others, part in zip(corner, corner[::-1], found, strict=False):
                sums[own, clusters[others.start] : clusters[others.stop - 1] + 1] += part
            advance(1)
    means: Floats = (
        sums / np.maximum(sizes - (clusters[:, None] == np.arange(len(sizes))), 1) * count
    )
    return means


def _sums(references: _References, corner: Corner) -> list[Floats]:
    """Sum a tile by cluster: for its rows and, off the diagonal, for its columns."""
    rows, columns = (references.samples[side] for side in corner)
    on_diagonal = corner[0] == corner[1]
    tile = references.distances.tile(rows, rows if on_diagonal else columns)
    tile /= len(references.samples)  # so that sums of huge distances stay finite
    down, across = (edges_of_runs(references.clusters[side])[:-1] for side in (rows, columns))
    if on_diagonal:
        np.fill_diagonal(tile, 0)
        return [np.add.reduceat(tile, across, axis=1)]
    by_column = [block.sum(axis=0) for block in np.split(tile, down[1:])]
    return [np.add.reduceat(tile, across, axis=1), np.column_stack(by_column)]


def _own_and_nearest(references: _References, rows: Ints) -> Floats:
    return np.array(_split_off_own(_means_to_all(references, rows), references.clusters[rows]))


def _near_clusters(scouts: _References, rows: Ints) -> Ints:
    means = _means_to_all(scouts, rows)
    means[np.arange(len(rows)), scouts.clusters[rows]] = np.inf
    return np.argpartition(means, _NEAR_CLUSTERS)[:, :_NEAR_CLUSTERS].copy()


def _means_to_all(references: _References, rows: Ints) -> Floats:
    """Return each row's mean distance to the other references of each cluster."""
    starts, columns = references.starts, references.samples
    block = references.distances.tile(rows, columns)
    block /= len(columns)  # so that sums of huge distances stay finite
    row, column = np.nonzero(rows[:, None] == columns)
    block[row, column] = 0
    counts = np.tile(np.diff(starts), (len(rows), 1))
    counts[row, references.clusters[rows[row]]] -= 1
    sums = np.add.reduceat(block, starts[:-1], axis=1)
    means: Floats = sums / np.maximum(counts, 1) * len(columns)
    return means


def _split_off_own(means: Floats, clusters: Ints) -> tuple[Floats, Floats]:
    place = np.arange(len(means)), clusters
    own = means[place]
    means[place] = np.inf
    return own, means.min(axis=1)


def _silhouettes(own: Floats, other: Floats, sizes: Ints) -> Floats:
    larger = np.maximum(own, other)
    defined = (larger > 0) & (sizes > 1)
    silhouettes: Floats = np.divide(other - own, larger, out=np.zeros(len(own)), where=defined)
    return silhouettes
