"""Squared distances between the samples of a mixture, drawn without drawing the data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeAlias

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.jit import kernel
from widetree._runtime.normals import normals
from widetree.theory.simulation.wishart import wishart_factors

# Given a generator and (replicates, samples), returns what each sample's variance is multiplied by.
ScaleLaw: TypeAlias = Callable[[np.random.Generator, tuple[int, int]], Floats]


class Sampler(Protocol):
    """A source of distance matrices, whose samples come group by group."""

    @property
    def sizes(self) -> tuple[int, ...]: ...

    @property
    def width(self) -> int:
        """About how many numbers are drawn for a sample."""

    def squared_distances(self, rng: np.random.Generator, replicates: int) -> Floats:
        """Return a fresh (replicates, n, n) stack of squared Euclidean distances."""


@dataclass(frozen=True, eq=False)
class GramSampler:
    """Gaussian groups in q explicit coordinates, and an isotropic remainder of any dimension.

    A sample of group g is `means[g] + z @ loadings[g]` in the explicit coordinates, for standard
    normal z. `means` is (groups, q); `loadings` is (groups, r, q), or (groups, q) for independent
    coordinates with these standard deviations. The sample has the variance `variances[g]` in each
    of `dimension` further coordinates, which need not be a whole number. `scales` multiplies the
    whole covariance of each sample by a random number, for heavy tails.
    """

    sizes: tuple[int, ...]
    means: Floats
    loadings: Floats
    variances: Floats
    dimension: float
    scales: ScaleLaw | None = None

    @property
    def width(self) -> int:
        return int(min(sum(self.sizes), self.dimension) + self.means.shape[1])

    @cached_property
    def _gaps(self) -> Floats:
        gaps: Floats = np.square(self.means[:, None] - self.means).sum(axis=2, dtype=np.float64)
        return gaps

    def squared_distances(self, rng: np.random.Generator, replicates: int) -> Floats:
        groups, explicit = sample_groups(self.sizes), self.means.shape[1]
        shape = replicates, len(groups)
        scales = np.ones(shape) if self.scales is None else np.sqrt(self.scales(rng, shape))
        deviations = scales * np.sqrt(self.variances)[groups]
        factors = wishart_factors(rng, deviations, self.dimension, spare=explicit)
        noise = self._explicit_noise(rng, replicates, groups) * scales[..., None]
        factors[..., factors.shape[2] - explicit :] = noise
        centred = self.means - self.means[0]
        along = noise.reshape(scales.size, explicit) @ centred.T
        return add_means(factors @ factors.mT, along.reshape(*shape, -1), self._gaps, groups)

    def _explicit_noise(self, rng: np.random.Generator, replicates: int, groups: Ints) -> Floats:
        drawn = normals(rng, replicates, len(groups), self.loadings.shape[1])
        if self.loadings.ndim == 2:
            return np.multiply(drawn, self.loadings[groups], out=drawn)
        parts = np.split(drawn, np.cumsum(self.sizes[:-1]), axis=1)
        return np.concatenate(list(map(np.matmul, parts, self.loadings)), axis=1)


def sample_groups(sizes: tuple[int, ...]) -> Ints:
    """Return the group of each sample, from 0."""
    return np.repeat(np.arange(len(sizes), dtype=np.int64), sizes)


def add_means(gram: Floats, along: Floats, gaps: Floats, groups: Ints) -> Floats:
    """Turn Gram matrices of noise into squared distances between samples, in place.

    `along[replicate, sample, group]` is the product of a sample's noise with a group's mean.
    Keeping the means out of the Gram matrix keeps distances within a group exact at any gap.
    """
    _add_means(gram, along, gaps, groups, np.empty((len(gaps), len(groups))))
    return gram


@kernel
def _add_means(gram: Floats, along: Floats, gaps: Floats, groups: Ints, halves: Floats) -> None:
    count = len(groups)
    for replicate in range(len(gram)):
        matrix = gram[replicate]
        # What a sample adds to its distance from any member of another group.
        for i in range(count):
            own, products = groups[i], along[replicate, i]
            for other in range(len(gaps)):
                shift = gaps[own, other] / 2 + 2 * (products[own] - products[other])
                halves[other, i] = matrix[i, i] + shift
        for i in range(count):
            theirs = halves[groups[i]]
            for j in range(i):
                value = max(halves[groups[j], i] + theirs[j] - 2 * matrix[i, j], 0.0)
                matrix[i, j] = value
                matrix[j, i] = value
            matrix[i, i] = 0.0
