"""Clusters as centroids, in which a search sweeps them all and no distance is stored.

The sweep runs in float32, and only shortlists. With u = 2^-24 and d features, rounding moves a
distance t from the centroid y by at most u(2|y| + t), and summing the squares moves it by about
(d + 6)ut/2. Whatever twice those margins cannot rule out is measured in float64.
"""

import math
from typing import NamedTuple

import numpy as np

from widetree._runtime.arrays import Array, Floats, Ints
from widetree._runtime.instructions import lesser
from widetree._runtime.jit import inlined
from widetree.distances.points import Points
from widetree.engines.pairwise.state import FIRST_SAMPLE, SIZE, WIDTH, MergeState, new_state
from widetree.engines.updates import WARD, centroid_gap, move_centroid

_BLOCK = 512
_ROUNDING = 2.0**-23
_LEAST_MARGIN = 1e-15  # covers underflow, and the rounding of float64


class SweepBuffers(NamedTuple):
    """`columns[:, slot]` is (centroid - origin) * scale, padded, then half of 1 / size."""

    columns: Array
    origin: Floats
    scale: float
    own: Array
    swept: Array
    block_least: Array


def centroid_state(points: Points) -> MergeState:
    """Make each point a cluster, whose row is its first sample and its drift from that."""
    count, features = points.count, points.features
    centroids = np.zeros((count, 2, features))
    for rows, part, block in points.blocks():
        centroids[rows, 0, part] = block
    samples = centroids[:, 0]
    origin = np.median(samples[:: -(-count // 64)], axis=0)
    scale = 1 / (float(np.ptp(samples, axis=0).max()) or 1.0)
    columns = np.zeros((features + features % 2 + 1, count), np.float32)
    for feature in range(features):
        columns[feature] = (samples[:, feature] - origin[feature]) * scale
    columns[-1] = 0.5
    spaces = (np.empty(length, np.float32) for length in (len(columns), count, count // _BLOCK + 1))
    return new_state(centroids[None], SweepBuffers(columns, origin, scale, *spaces))


@inlined
def centroid_distance(
    method: int, rows: Floats, slots: Ints, weights: Floats, a: int, b: int
) -> float:
    first, second, squared = rows[slots[FIRST_SAMPLE, a]], rows[slots[FIRST_SAMPLE, b]], 0.0
    for feature in range(rows.shape[2]):
        squared += centroid_gap(first, second, feature) ** 2
    size_a, size_b = weights[SIZE, a], weights[SIZE, b]
    return 2 * size_a * size_b * squared / (size_a + size_b) if method == WARD else squared


@inlined
def _sweep(ward: bool, screen: SweepBuffers, width: int) -> float:
    """Fill in the rough distances from `screen.own`, and return the least."""
    columns, own, least = screen.columns, screen.own, np.float32(np.inf)
    for start in range(0, width, _BLOCK):
        swept = screen.swept[start : min(start + _BLOCK, width)]
        for j in range(len(swept)):
            swept[j] = 0
        for feature in range(0, len(columns) - 1, 2):
            x, y = own[feature], own[feature + 1]
            xs, ys = columns[feature, start:], columns[feature + 1, start:]
            for j in range(len(swept)):
                swept[j] += (xs[j] - x) * (xs[j] - x) + (ys[j] - y) * (ys[j] - y)
        halves, half, low = columns[-1, start:], own[-1], np.float32(np.inf)
        for j in range(len(swept)):
            swept[j] = value = swept[j] / (half + halves[j]) if ward else swept[j]
            low = lesser(low, value)
        screen.block_least[start // _BLOCK] = low
        least = lesser(least, low)
    return float(least)


@inlined
def nearest_centroid(
    method: int,
    rows: Floats,
    screen: SweepBuffers,
    slots: Ints,
    weights: Floats,
    counts: Ints,
    slot: int,
) -> tuple[int, float]:
    columns, own, length = screen.columns, screen.own, 0.0
    for feature in range(len(columns)):
        own[feature] = columns[feature, slot]
        length += np.float64(own[feature]) ** 2 if feature + 1 < len(columns) else 0.0
    columns[0, slot] = np.inf
    least = _sweep(method == WARD, screen, counts[WIDTH])
    columns[0, slot] = own[0]
    most_weight = 2 * weights[SIZE, slot] if method == WARD else 1.0
    shift = (2 * _ROUNDING * math.sqrt(length) + _LEAST_MARGIN) * math.sqrt(most_weight)
    reach = ((math.sqrt(least) + 2 * shift) * (1 + (len(columns) + 8) * _ROUNDING)) ** 2
    nearest, best = -1, np.inf
    for start in range(0, counts[WIDTH] if least < np.inf else 0, _BLOCK):
        if screen.block_least[start // _BLOCK] <= reach:
            swept = screen.swept[start : min(start + _BLOCK, counts[WIDTH])]
            for j in range(len(swept)):
                if swept[j] <= reach:
                    distance = centroid_distance(method, rows, slots, weights, slot, start + j)
                    if distance == 0:
                        return start + j, distance
                    if distance < best:
                        nearest, best = start + j, distance
    return nearest, best


@inlined
def merge_centroids(
    rows: Floats, screen: SweepBuffers, slots: Ints, a: int, b: int, share: float, size: float
) -> None:
    centroid = rows[slots[FIRST_SAMPLE, a]]
    move_centroid(centroid, rows[slots[FIRST_SAMPLE, b]], share)
    for feature in range(rows.shape[2]):
        centred = centroid[0, feature] - screen.origin[feature] + centroid[1, feature]
        screen.columns[feature, a] = centred * screen.scale
    screen.columns[-1, a], screen.columns[0, b] = 0.5 / size, np.inf
