"""Euclidean distances with every sample's noise cut to the quietest level, and its grade added."""

import numpy as np

from widetree._runtime.arrays import Floats
from widetree.denoise.noise import NOISY_GROUP, Noise, shared_range

# Levels count as evidence once neighbours differ this many times less than any two samples do.
AGREEMENT = 1.8

_MARKS = 64


def offsets_of(noise: Noise) -> Floats:
    """Return what to add to each sample's squared distances: minus its excess noise."""
    quiet, loud = shared_range(noise.levels)
    # Levels that differ by no more than the estimates' own scatter are left alone.
    return np.asarray(np.minimum(quiet - noise.capped, 0) * (1 - noise.by_chance(loud - quiet)))


def grades_of(noise: Noise) -> Floats:
    """Return the noise level as a feature, in units of the signal's radius.

    Where each group has a level of its own, the levels place the noisiest samples better than their
    distances do. Where they vary within groups, neighbours do not share them, and the grade is 0.
    """
    count = noise.levels.shape[-1]
    if count < 2 * NOISY_GROUP:
        return np.zeros_like(noise.levels)
    shared = noise.levels.clip(*shared_range(noise.levels))
    logs = np.log(shared + 1e-3 * noise.lengths.mean(axis=-1, keepdims=True) + 1e-300)
    logs -= logs.mean(axis=-1, keepdims=True)
    logs /= logs.std(axis=-1, keepdims=True) + 1e-9
    marked = min(count, _MARKS)
    marks = np.sort(logs)[..., (2 * np.arange(marked) + 1) * count // (2 * marked)]
    first, second = np.triu_indices(marked, 1)
    theirs = np.take_along_axis(logs[..., None, :], noise.neighbours, axis=-1)
    among_all = _typical_size(marks[..., None, first] - marks[..., None, second])
    agreement = among_all / _typical_size(logs[..., None] - theirs)
    # Where the signal is far above the scatter of the distances, they need no such help.
    need = noise.by_chance(np.square(signal_radius(noise)))
    # With no ceiling, a ladder of many close levels would drown the groups' means.
    weight = np.clip(np.square(agreement / AGREEMENT) - 1, 0, AGREEMENT**3)
    return np.asarray(logs * weight * need)


def signal_radius(noise: Noise) -> Floats:
    """Return the root mean square distance from the centroid, without the noise."""
    signal = (noise.lengths - noise.removable).mean(axis=-1, keepdims=True)
    return np.asarray(np.sqrt(np.maximum(signal, 0)))


def _typical_size(differences: Floats) -> Floats:
    """A geometric mean, which the few neighbours in other groups hardly sway."""
    return np.asarray(np.exp(np.log(np.abs(differences) + 0.01).mean(axis=(-2, -1)))[..., None])
