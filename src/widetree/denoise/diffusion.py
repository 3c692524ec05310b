"""Diffused distances: deflated distances, with close calls settled by the neighbour graph.

Samples from which random walks end in different places are pushed apart. The push is a multiple of
the typical gap between near and less near neighbours, so it is slight where the structure is clear.
It vanishes where the walks mix, as they do inside one cloud of noise, and in low dimension.
Samples of different noise levels are pushed apart too, but only if neighbours share their levels.
"""

from collections.abc import Callable

import numpy as np

from widetree._runtime.arrays import Array, Floats
from widetree._runtime.workers import Workers, spans
from widetree.denoise.deflation import ROUNDING, deflate, diagonal, ratio
from widetree.denoise.noise_agreement import VOTERS, credit, in_steps, unlikeness
from widetree.distances.ranks import lowest_places

# The gap runs from the third neighbour, past the partners in a group of three, to the seventh.
_NEAR, _FAR = 2, 6
# The push between samples whose walks never meet, in gaps.
_PUSH = 64
# In ten dimensions or fewer the gap is about this share of the distance or more: no push is given.
_LOW_DIMENSION = 1 / 3
# The push between different levels, as a share of that between walks that never meet.
_LEVEL_SHARE = 1 / 8
_BAND = 256


def diffused(squared: Floats, workers: Workers) -> Floats:
    """Turn a stack of squared Euclidean distance matrices into squared diffused ones, in place."""
    distinct = squared > 0
    plain_total = _total(squared)
    offsets = deflate(squared, passes=2)
    if squared.shape[-1] <= _FAR + 1:
        return squared
    total = _total(squared)

    others = squared.copy()
    diagonal(others)[...] = np.inf
    nearest = np.sort(np.partition(others, _FAR, axis=-1)[..., : _FAR + 1])
    near, far = nearest[..., [_NEAR]], nearest[..., [_FAR]]
    gap = np.median(far - near, axis=-2, keepdims=True)
    ceiling = np.maximum(_LOW_DIMENSION * np.median(near, axis=-2, keepdims=True), gap)
    strength = _PUSH * gap * (1 - ratio(gap, ceiling) ** 2)
    if not strength.any():
        return squared

    # Without this, samples in dense regions would be everyone's neighbours.
    others -= nearest.mean(axis=-1)[..., None, :] / 2
    tolerance = ROUNDING * far
    if offsets.any():
        levels = np.median(near, axis=-2) / 2 - offsets
        apart = _apart_by_level(levels, others, tolerance) * (strength * _LEVEL_SHARE)
        squared += apart
        others += apart
    ranks = _by_rows(
        lambda rows: _ranks(others[..., rows, :], tolerance[..., rows, :]), others, workers
    )
    steps = _by_rows(lambda rows: _steps(ranks, rows), ranks, workers)
    ends = _walk_ends(steps, 1 - ratio(total, plain_total), workers)
    ends /= np.linalg.norm(ends, axis=-1, keepdims=True)
    push = np.matmul(ends, ends.swapaxes(-1, -2), out=others)
    np.subtract(1, push, out=push)
    push *= strength
    np.add(squared, push, out=squared, where=distinct & (push > 0))
    # Keeping the total sum of squares keeps heights comparable with Euclidean ones.
    squared *= ratio(total, _total(squared))
    return squared


def _apart_by_level(levels: Floats, others: Floats, tolerance: Floats) -> Floats:
    """Return how far each pair's noise levels differ, from 0 to 1, if levels go with the groups."""
    steps, count = in_steps(levels), levels.shape[-1]
    unlike = unlikeness(steps[..., None], steps[..., None, :])
    voters = others <= np.partition(others, VOTERS - 1)[..., [VOTERS - 1]] + tolerance
    among_neighbours = _total(unlike * voters) / _total(voters)
    unlike *= credit(among_neighbours, _total(unlike) / (count * (count - 1)))
    return unlike


def _by_rows(compute: Callable[[slice], Floats], like: Floats, workers: Workers) -> Floats:
    """Assemble a stack of matrices from bands of rows, which threads share if there are several."""
    bands = spans(like.shape[-1], _BAND)
    found = list(workers.map_here(compute, bands))
    return found[0] if len(found) == 1 else np.concatenate(found, axis=-2)


def _total(stack: Array) -> Floats:
    return np.asarray(stack.sum(axis=(-2, -1), keepdims=True))


def _ranks(values: Floats, tolerance: Floats) -> Floats:
    """Rank each row from 1. Ties share their lowest rank, so the order of samples is immaterial."""
    order, places = lowest_places(values, values.shape[-1]), np.arange(1.0, values.shape[-1] + 1)
    rises = np.diff(np.take_along_axis(values, order, axis=-1)) > tolerance
    if not rises.all():
        places = np.maximum.accumulate(np.insert(rises, 0, True, axis=-1) * places, axis=-1)
    ranks = np.empty_like(values)
    np.put_along_axis(ranks, order, places, axis=-1)
    return ranks


def _steps(ranks: Floats, rows: slice) -> Floats:
    """Return transition probabilities: i steps to j with weight exp(-sqrt(rank_ij rank_ji) / 2).

    Staying put is as likely as the likeliest step.
    """
    weights = np.sqrt(ranks[..., rows, :] * ranks[..., rows].mT)
    weights -= weights.min(axis=-1, keepdims=True)
    # The cap keeps products of weights clear of subnormal numbers, which are slow.
    np.minimum(weights, 80, out=weights)
    weights /= -2
    np.exp(weights, out=weights)
    diagonal(weights[..., rows])[...] = 1
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def _walk_ends(steps: Floats, removed: Floats, workers: Workers) -> Floats:
    """Return where walks end: after 8 steps with probability `removed`, and otherwise after 32.

    Long walks never split one large cloud. Short ones keep apart groups that strong noise blurs.
    """

    def doubled(walks: Floats) -> Floats:
        return _by_rows(lambda rows: walks[..., rows, :] @ walks, walks, workers)

    short = doubled(doubled(doubled(steps)))
    ends = doubled(doubled(short))
    ends *= 1 - removed
    short *= removed
    ends += short
    return ends
