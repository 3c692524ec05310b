"""Graded distances: deflated distances, with each sample's noise level as one more feature.

Deflation discards the levels, yet where each group has its own, they place the noisiest samples
better than their distances do. Unlike diffusion, this needs no matrix.
"""

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.workers import Workers
from widetree.denoise.deflation import Noise, add_offsets, noise_in
from widetree.denoise.noise_agreement import VOTERS, credit, in_steps, unlikeness

# What a difference of one step adds to a squared distance, in gaps between neighbours.
_PUSH = 4
# So that a few odd samples cannot become a main cluster, the levels are read at evenly spaced
# ranks, and neither those beyond the ends nor more than a few steps between two of them count.
_RANKS = 64
_WIDEST = 2


def grades_of(noise: Noise) -> Floats:
    """Return each sample's value of the feature: 0 unless neighbours share their levels."""
    steps = in_steps(noise.levels)
    count = steps.shape[-1]
    marks = np.sort(steps)[..., (2 * np.arange(_RANKS) + 1) * count // (2 * _RANKS)]
    theirs = np.take_along_axis(steps[..., None, :], noise.neighbours[..., :VOTERS], axis=-1)
    among_neighbours = unlikeness(steps[..., None], theirs).mean(axis=(-2, -1))
    among_all = unlikeness(marks[..., None], marks[..., None, :]).mean(axis=(-2, -1))
    weight = credit(among_neighbours[..., None], among_all[..., None]) * _PUSH * noise.gap
    grades = np.zeros_like(steps)
    for at in np.ndindex(steps.shape[:-1]):
        if weight[at] > 0 and noise.offsets[at].any():
            rises = np.minimum(np.diff(marks[at], prepend=marks[at][0]), _WIDEST)
            grades[at] = np.interp(steps[at], marks[at], rises.cumsum()) * np.sqrt(weight[at])
    return grades


def graded(squared: Floats, _: Workers) -> Floats:
    """Turn a stack of squared Euclidean distance matrices into squared graded ones, in place."""
    noise = noise_in(squared)
    grades = grades_of(noise)
    squared += np.square(grades[..., None] - grades[..., None, :])
    add_offsets(squared, noise.offsets)
    return squared
