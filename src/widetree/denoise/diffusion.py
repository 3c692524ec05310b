"""The default's coordinates, for stacks of small matrices. `embedding` does the same at any size.

1. Take the principal components of the samples, with each one's noise removed and the quiet ones
   weighted up, and add the noise grade as one more.
2. Lift those scores onto a sphere, which tames far samples, and link each sample to its neighbours.
3. Add the mean of the lifted scores at the end of a random walk, and the direction in which that
   walk's slow modes point. Both vanish in a cloud of noise, where walks mix quickly.

The walk is that of diffusion maps (Coifman and Lafon 2006). docs/cures.md tests each constant.
"""

import math

import numpy as np

from widetree._runtime.arrays import Floats
from widetree.denoise import eigenpairs
from widetree.denoise.deflation import grades_of
from widetree.denoise.noise import Noise, noise_in
from widetree.distances.ranks import lowest_places

# How many principal components, and how many slow modes, are kept.
COMPONENTS = 64
# The weight of the neighbour of rank k is exp(-k / (NEIGHBOURHOOD ln n)).
NEIGHBOURHOOD = 0.5
# The length of the walk.
STEPS = 16
# The weight of the plain scores beside the walk's, which keeps tiny, far groups apart.
PLAIN_SHARE = 0.08
# The slow modes count in full from this many samples, and less for fewer, where they are unsteady.
STEADY_SAMPLES = 700
# The walk counts in proportion to the variance beyond this many components. Ward's linkage needs no
# help on a line or a plane, where a walk would only blur neighbouring groups.
FLAT = 2


def stack_coordinates(squared: Floats) -> tuple[Floats, Floats]:
    """Return the coordinates and the neighbour graph of each matrix of squared distances."""
    count = squared.shape[-1]
    noise = noise_in(squared)
    weights, removed = sample_weights(noise), noise.removable
    gram = squared / -2
    gram[..., np.arange(count), np.arange(count)] = -removed
    gram -= gram.mean(axis=-1, keepdims=True)
    gram -= gram.mean(axis=-2, keepdims=True)
    gram *= weights[..., None] * weights[..., None, :]
    scores = scores_of(*eigenpairs.of_stack(gram, COMPONENTS + 1), weights, noise)

    lifted, strengths = on_sphere(scores), rank_weights(count)
    remoteness = -(lifted @ lifted.mT)
    remoteness[..., np.arange(count), np.arange(count)] = np.inf
    graph = np.zeros_like(remoteness)
    np.put_along_axis(graph, lowest_places(remoteness, len(strengths)), strengths / 2, axis=-1)
    graph = graph + graph.mT
    roots = np.sqrt(graph.sum(axis=-1, keepdims=True))
    steady = roots / np.linalg.norm(roots, axis=-2, keepdims=True)
    walk = np.linalg.matrix_power(graph / roots / roots.mT - steady * steady.mT, STEPS)
    modes = eigenpairs.of_stack(walk, COMPONENTS + 1)
    return combined(scores, walk @ (roots * lifted) / roots, *modes), graph


def sample_weights(noise: Noise) -> Floats:
    """Weight the samples by their precision, so that noisy ones cannot hide a quiet group."""
    floor = noise.scatter + 1e-9 * np.abs(noise.lengths).mean(axis=-1, keepdims=True) + 1e-300
    weights: Floats = (noise.removable + floor) ** -0.5
    weights /= weights.max(axis=-1, keepdims=True)
    return weights


def scores_of(values: Floats, vectors: Floats, weights: Floats, noise: Noise) -> Floats:
    """Return centred scores, from the eigenpairs of the weighted Gram matrix, with the grade."""
    scores = vectors * np.sqrt(_faded(values))[..., None, :] / weights[..., None]
    scores -= scores.mean(axis=-2, keepdims=True)
    return np.concatenate([scores, grades_of(noise)[..., None] * _radius(scores)], axis=-1)


def on_sphere(scores: Floats) -> Floats:
    """Project the scores onto a sphere from a point one typical length above their centre."""
    squares = np.vecdot(scores, scores)[..., None]
    height = np.median(squares, axis=-2, keepdims=True) + 1e-300
    above = np.broadcast_to(np.sqrt(height), squares.shape)
    return np.asarray(np.concatenate([scores, above], axis=-1) / np.sqrt(squares + height))


def rank_weights(count: int) -> Floats:
    """Return the weights of a sample's neighbours, nearest first, down to under 1%."""
    decay = NEIGHBOURHOOD * math.log(count)
    return np.exp(-np.arange(max(1, min(count - 1, int(5 * decay)))) / decay)


def combined(scores: Floats, smoothed: Floats, slowness: Floats, modes: Floats) -> Floats:
    """Join the scores to what the walk made of them, keeping the scores' sum of squares."""
    count, radius = scores.shape[-2], _radius(scores)
    variances = np.sort(np.square(scores).mean(axis=-2, keepdims=True))
    curved = variances[..., ::-1][..., FLAT:].sum(axis=-1, keepdims=True) / (
        np.square(radius) + 1e-300
    )
    modes = modes * _faded(slowness)[..., None, :]
    modes /= np.sqrt(np.vecdot(modes, modes) + 1 / count)[..., None]
    modes *= curved * min(1, count / STEADY_SAMPLES)
    plain = scores * (PLAIN_SHARE / (radius + 1e-300))
    joined: Floats = np.concatenate([plain, curved * smoothed, modes], axis=-1)
    joined -= joined.mean(axis=-2, keepdims=True)
    joined *= radius / (_radius(joined) + 1e-150)
    return joined


def _faded(values: Floats) -> Floats:
    """Lower eigenvalues by the first that is left out, so that their order there is moot."""
    floor = np.maximum(values[..., COMPONENTS:], 0).sum(axis=-1, keepdims=True)
    return np.where(values > floor + 1e-12 * values[..., :1].clip(0), values - floor, 0)


def _radius(scores: Floats) -> Floats:
    return np.asarray(np.sqrt(np.vecdot(scores, scores).mean(axis=-1))[..., None, None])
