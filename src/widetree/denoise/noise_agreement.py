"""Noise levels as evidence of a sample's group.

Where samples that are alike in signal also share a level, it is good evidence. Where levels vary
within the groups, it is none.
"""

import numpy as np

from widetree._runtime.arrays import Floats
from widetree.denoise.deflation import ratio

# How many of each sample's neighbours are asked for their level.
VOTERS = 5

# Noise levels whose logarithms differ by this much count as wholly different.
_STEP = 0.1
# Levels begin to count, and count in full, when neighbours share them this far beyond chance.
_SOME_AGREEMENT, _FULL_AGREEMENT = 0.45, 0.6


def in_steps(levels: Floats) -> Floats:
    steps: Floats = np.log(levels, out=np.zeros_like(levels), where=levels > 0) / _STEP
    return steps


def unlikeness(first: Floats, second: Floats) -> Floats:
    """Return how far levels, in steps, differ: from 0 to 1."""
    unlike: Floats = np.minimum(np.square(first - second), 1)
    return unlike


def credit(among_neighbours: Floats, among_all: Floats) -> Floats:
    """Return how much levels count, from 0 to 1, given their mean unlikeness."""
    agreement = 1 - ratio(among_neighbours, among_all)
    return np.asarray(np.interp(agreement, [_SOME_AGREEMENT, _FULL_AGREEMENT], [0, 1]))
