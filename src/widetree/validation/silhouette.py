"""Silhouettes, medoids, and the number of clusters with the best silhouette."""

from dataclasses import dataclass

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.errors import InputError
from widetree._runtime.progress import progress
from widetree._runtime.seeds import stream
from widetree._runtime.workers import Workers, spans
from widetree.distances.tiles import Corner, Distances, upper_pairs
from widetree.matrices.stratified_sampling import stratified_sample
from widetree.tree.layout import edges_of_runs
from widetree.tree.tree import Tree

# Up to this many samples every pair is compared. Above it the work grows linearly at most.
EXACT_LIMIT = 5000
MOST_CLUSTERS = 20

_FEWEST_REFERENCES = 1000
_FEWEST_PER_CLUSTER = 32
_WINDOW = 2000
_BLOCK_ROWS = 256
_TILE_SIDE = 768
_FEW_CLUSTERS = 200


@dataclass(frozen=True)
class _References:
    """The samples that stand for each cluster: `samples[starts[c] : starts[c + 1]]` for c."""

    distances: Distances
    clusters: Ints
    samples: Ints
    starts: Ints
    reach: int


def silhouettes_and_medoids(
    distances: Distances, labels: Ints, workers: Workers, seed: int = 0
) -> tuple[Floats, Ints]:
    """Return each sample's silhouette, and each cluster's medoid in order of label.

    Label 0 means unassigned. The silhouette is NaN for such samples and where there is only one
    cluster, and 0 for a sample alone in its cluster.

    Above `EXACT_LIMIT` assigned samples, the mean distance to a cluster is estimated from a seeded
    sample of at least 32 of its members. Among more than 60 clusters, a sample's neighbour may then
    be sought only in those numbered nearest its own, which a tree's cut puts beside it.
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
    references = _choose_references(distances, clusters, seed)
    rows = assigned[np.argsort(clusters[assigned], kind="stable")]
    if len(references.samples) == len(rows) and len(sizes) <= _FEW_CLUSTERS:
        own, other = _split_off_own(_exact_means(references, workers), clusters[rows])
    else:
        parts = spans(len(rows), _BLOCK_ROWS)
        own, other = np.empty((2, len(rows)))
        with progress("Silhouettes", len(parts)) as advance:
            found = workers.map(_own_and_nearest, references, [rows[part] for part in parts])
            for part, means in zip(parts, found, strict=True):
                own[part], other[part] = means
                advance(1)
    if len(sizes) > 1:
        silhouettes[rows] = _silhouettes(own, other, sizes[clusters[rows]])
    return silhouettes, rows[np.lexsort((own, clusters[rows]))[np.cumsum(sizes) - sizes]]


def best_k_by_silhouette(distances: Distances, tree: Tree, workers: Workers, seed: int = 0) -> int:
    """Return the k up to `MOST_CLUSTERS` whose cut has the greatest mean silhouette.

    The answer is 1 if no cut has a positive mean. Above `EXACT_LIMIT` samples the mean is taken
    over that many of them, drawn by `seed`.
    """
    count = tree.n_samples
    most = min(MOST_CLUSTERS, count - 1)
    if most < 2:
        return 1
    finest = tree.cut(most) - 1
    sizes = np.bincount(finest)
    references = _choose_references(distances, finest, seed)
    if len(references.samples) == count:
        rows, means = references.samples, _exact_means(references, workers)
    else:
        rows = np.sort(stream(seed, 1).permutation(count)[:EXACT_LIMIT])
        tasks = [rows[part] for part in spans(len(rows), _BLOCK_ROWS)]
        means = np.concatenate(list(workers.map(_means_to_all, references, tasks)))
    others = sizes - (finest[rows, None] == np.arange(most))
    firsts = tree.leaf_order[np.cumsum(sizes) - sizes]
    scores = [0.0]
    for k in range(2, most + 1):
        # Each coarser cluster is a run of the finest ones.
        labels = tree.cut(k) - 1
        runs = np.searchsorted(labels[firsts], np.arange(k))
        counts = np.add.reduceat(others, runs, axis=1)
        merged = np.add.reduceat(means * others, runs, axis=1) / np.maximum(counts, 1)
        own, other = _split_off_own(merged, labels[rows])
        scores.append(_silhouettes(own, other, np.bincount(labels)[labels[rows]]).mean())
    return int(np.argmax(scores)) + 1


def _choose_references(distances: Distances, clusters: Ints, seed: int) -> _References:
    total = max(_FEWEST_REFERENCES, EXACT_LIMIT**2 // int((clusters >= 0).sum()))
    samples, starts = stratified_sample(clusters, total, _FEWEST_PER_CLUSTER, stream(seed, 0))
    return _References(distances, clusters, samples, starts, max(total, _WINDOW))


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


def _own_and_nearest(references: _References, rows: Ints) -> tuple[Floats, Floats]:
    """Return the mean distances to the own and the nearest cluster, for rows in cluster order."""
    clusters, starts, reach = references.clusters[rows], references.starts, references.reach
    begin = np.clip(starts[clusters[0]] - reach // 2, 0, max(0, starts[-1] - reach))
    end = max(begin + reach, starts[clusters[-1] + 1] + reach // 2)
    first, last = np.searchsorted(starts[1:], begin, "right"), np.searchsorted(starts[:-1], end)
    return _split_off_own(_mean_distances(references, rows, first, last), clusters - first)


def _means_to_all(references: _References, rows: Ints) -> Floats:
    return _mean_distances(references, rows, 0, len(references.starts) - 1)


def _mean_distances(references: _References, rows: Ints, first: int, last: int) -> Floats:
    """Return each row's mean distance to the other references of clusters `first` to `last` - 1."""
    starts = references.starts[first : last + 1]
    columns = references.samples[starts[0] : starts[-1]]
    block = references.distances.tile(rows, columns)
    block /= len(columns)  # so that sums of huge distances stay finite
    row, column = np.nonzero(rows[:, None] == columns)
    block[row, column] = 0
    counts = np.tile(np.diff(starts), (len(rows), 1))
    counts[row, references.clusters[rows[row]] - first] -= 1
    sums = np.add.reduceat(block, starts[:-1] - starts[0], axis=1)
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
