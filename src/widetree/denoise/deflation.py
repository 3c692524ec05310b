"""Deflated distances: Euclidean distances with every sample's noise cut to the quietest level.

In high dimension |x_i - x_j|^2 is close to signal + r_i + r_j, where r_i is sample i's noise
energy. Noise adds to a sample's squared length but not to its inner products with other samples, so
r_i is estimated as the squared length less the largest of those inner products.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from widetree._runtime.arrays import Array, Floats, Ints
from widetree._runtime.workers import Workers
from widetree.distances.gram import lengths_about
from widetree.distances.ranks import lowest_places

# nearest(offsets, k) gives the indices and values of each sample's k smallest
# |x_i - x_j|^2 + offsets[i] + offsets[j], j != i, ascending.
Nearest = Callable[[Floats, int], tuple[Ints, Floats]]

_CANDIDATES = 16
# So many samples must be about as noisy as each other for their distance to count as noise.
_NOISY_GROUP = 4
# Squared distances below this share of the squared lengths are rounding error.
ROUNDING = 1e-11


class Noise(NamedTuple):
    """What deflation learns. Any leading axes stack separate data sets.

    The `offsets` o <= 0 make max(|x_i - x_j|^2 + o_i + o_j, 0) deflated. `levels` are the noise
    energies as a sample's third neighbour shows them, which near-copies do not disturb.
    `neighbours` lists each sample's nearest, and `gap` is the typical step in squared distance
    from the first to the third.
    """

    offsets: Floats
    levels: Floats
    gap: Floats
    neighbours: Ints


def estimate_noise(norms: Floats, nearest: Nearest, passes: int = 1) -> Noise:
    """Estimate each sample's noise.

    `norms` holds the squared distances to the centroid, and `nearest` is called `passes` times.
    One pass underestimates the noise of groups that lie between others, and a second takes back
    much of that.
    """
    count = norms.shape[-1]
    if count < _NOISY_GROUP:
        zeros = np.zeros_like(norms)
        return Noise(zeros, zeros, zeros[..., :1], zeros[..., None].astype(np.int64))
    # Centring leaks 2/n of a sample's noise into its inner products; the factor takes that out.
    noise = lengths = norms * (count / (count - 2))
    for _ in range(passes):
        indices, values = nearest(-noise, min(_CANDIDATES, count - 1))
        squared = values + _pair_sums(noise, indices)
        # A copy shares its original's noise, so it tells nothing about it.
        copies = squared <= ROUNDING * _pair_sums(lengths, indices)
        values = np.sort(np.where(copies, np.inf, values), axis=-1)
        informed = np.isfinite(values[..., 2])
        values = np.where(informed[..., None], values, 0)
        noise, levels = noise + values[..., 0] / 2, noise + values[..., 2] / 2
    closest = np.where(copies, np.inf, squared).min(axis=-1)

    # The quietest level comes from the third closest sample, so that one close pair cannot set it.
    quiet = _ranked(closest, min(2, count // 2 - 1)) / 2
    quiet[np.isinf(quiet)] = 0
    noise = np.minimum(noise, closest - quiet)
    noise = np.where(informed, np.maximum(noise, quiet), quiet)
    loud = _ranked(noise, -min(_NOISY_GROUP, count // 2))
    typical = np.median(noise, axis=-1, keepdims=True)
    # Beyond a fence on the log scale, a sample is taken to be distant rather than noisy.
    excess = np.minimum(noise, loud * ratio(loud, typical) ** 2) - quiet
    # Levels that differ by no more than the estimates' own scatter are left alone.
    gap = np.median(values[..., 2] - values[..., 0], axis=-1, keepdims=True)
    scatter = np.log(count) * gap
    trust = 1 - ratio(scatter, np.maximum(loud - quiet, scatter)) ** 2
    return Noise(-trust * excess, levels, gap, indices)


def deflated(squared: Floats, _: Workers) -> Floats:
    """Deflate a stack of squared Euclidean distance matrices, in place."""
    deflate(squared, passes=1)
    return squared


def deflate(squared: Floats, passes: int) -> Floats:
    """Deflate a stack in place, and return the offsets."""
    offsets = noise_in(squared, passes).offsets
    add_offsets(squared, offsets)
    return offsets


def add_offsets(squared: Floats, offsets: Floats) -> None:
    if offsets.any():
        squared += offsets[..., None] + offsets[..., None, :]
        np.maximum(squared, 0, out=squared)


def noise_in(squared: Floats, passes: int = 1) -> Noise:
    """Estimate the noise from a stack of squared Euclidean distance matrices."""

    def nearest(offsets: Floats, k: int) -> tuple[Ints, Floats]:
        shifted = squared + offsets[..., None, :]
        diagonal(shifted)[...] = np.inf
        indices = lowest_places(shifted, k)
        return indices, np.take_along_axis(shifted, indices, axis=-1) + offsets[..., None]

    return estimate_noise(lengths_about(squared), nearest, passes)


def diagonal(stack: Array) -> Array:
    """Return a writable view of the diagonals of a stack of square matrices."""
    return np.asarray(np.einsum("...ii->...i", stack))


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Divide, giving 1 where `bottom` is 0."""
    return np.divide(top, bottom, out=np.ones_like(top), where=bottom > 0)


def _pair_sums(values: Floats, indices: Ints) -> Floats:
    return values[..., None] + np.take_along_axis(values[..., None, :], indices, axis=-1)


def _ranked(values: Floats, position: int) -> Floats:
    return np.partition(values, position, axis=-1)[..., [position]]
