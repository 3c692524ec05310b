"""A model of two groups that the theory's sampler can draw from.

Each group has a few strong directions, drawn explicitly, and an isotropic remainder of the same
effective dimension as the rest of its covariance.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from widetree._runtime.arrays import Floats
from widetree.diagnosis.eigenpairs import count_clear, leading_eigenpairs
from widetree.diagnosis.group_moments import GroupMoments
from widetree.theory.simulation.samplers import GramSampler, sample_groups

_MOST_DIRECTIONS = 10
# Few samples overstate weak directions, which the remainder describes better.
_MARGIN = 2.0


@dataclass(frozen=True, eq=False)
class GroupSpectrum:
    """One group's strong directions, as `weights` on its samples, and the moments of the rest.

    `scale_variance` is that of the log of a factor on each sample's covariance, for heavy tails.
    """

    weights: Floats
    variances: Floats
    trace: float
    square: float
    scale_variance: float


@dataclass(frozen=True, eq=False, repr=False)
class FittedPair:
    """`products` are the inner products of the mean difference and the groups' strong directions.

    The first `directions` of those belong to the first group. `traces` are the remainders', and
    `along` is each group's further variance along the mean difference.
    """

    sizes: tuple[int, int]
    products: Floats
    directions: int
    along: Floats
    traces: Floats
    dimension: float
    scale_variances: Floats

    def sampler(self) -> GramSampler:
        # Estimated products need not be those of real vectors: take the nearest that are.
        lengths = np.sqrt(self.products.diagonal())
        scale = np.where(lengths > 0, lengths, 1)
        cosines = np.clip(self.products / np.outer(scale, scale), -1, 1)
        np.fill_diagonal(cosines, 1)
        values, vectors = np.linalg.eigh(cosines)
        units = vectors * np.sqrt(np.maximum(values, 0))
        units /= np.linalg.norm(units, axis=1, keepdims=True)
        split = 1 + self.directions
        loadings = np.repeat((lengths[:, None] * units)[None], 2, axis=0)
        means = np.array([loadings[0, 0], np.zeros(len(units))])
        loadings[0, split:] = loadings[1, 1:split] = 0
        loadings[:, 0] = np.sqrt(self.along)[:, None] * units[0]
        spreads = np.sqrt(self.scale_variances)[sample_groups(self.sizes)]
        scales = functools.partial(_lognormal, spreads) if spreads.any() else None
        variances = self.traces / self.dimension
        return GramSampler(self.sizes, means, loadings, variances, self.dimension, scales)


def fit_spectrum(moments: GroupMoments, group: int, features: float) -> GroupSpectrum:
    """Find a group's strong directions. Sample eigenvalues overstate them by the noise floor."""
    members = slice(*moments.starts[group : group + 2])
    n, trace, square = members.stop - members.start, moments.traces[group], moments.squares[group]
    most = min(_MOST_DIRECTIONS, (n - 1) // 3)
    covariance = moments.gram[members, members] / (n - 1)
    values, vectors = leading_eigenpairs(covariance, 2 * most)
    count = count_clear(covariance, values[:most], features, _MARGIN)
    variances = np.maximum(values[:count] - (trace - values[:count].sum()) / (n - 1 - count), 0)
    left = max(trace - variances.sum(), 0.0)
    # Directions are drawn only as far as the unbiased tr S^2 has room for them.
    room = max(square - left**2 / features, 0.0)
    if (taken := variances @ variances) > room:
        variances *= math.sqrt(room / taken)
        left = trace - variances.sum()
    excess = moments.length_variances[group] - 2 * square
    heavy = trace > 0 and excess > 2 * square * 3 * math.sqrt(2 / (n - 1))
    return GroupSpectrum(
        vectors[:, :count] / math.sqrt(n - 1),
        variances,
        left,
        max(square - variances @ variances, left**2 / features),
        _log_scale_variance(covariance.diagonal(), square / trace**2) if heavy else 0.0,
    )


def fit_pair(
    moments: GroupMoments, pair: tuple[int, int], spectra: list[GroupSpectrum]
) -> FittedPair:
    """Place two groups' strong directions against each other and their mean difference."""
    members = [slice(*moments.starts[group : group + 2]) for group in pair]
    gap = max(moments.mean_gaps[pair], 0.0)
    split = 1 + len(spectra[0].variances)
    products = np.diag(np.concatenate([[gap], *(each.variances for each in spectra)]))
    cross = spectra[0].weights.T @ moments.gram[members[0], members[1]] @ spectra[1].weights
    products[1:split, split:] = cross
    along, places = np.zeros(2), (slice(1, split), slice(split, None))
    for side, (group, other) in enumerate((pair, pair[::-1])):
        wanted = min(max(moments.along[group, other], 0), gap * math.sqrt(moments.squares[group]))
        leaning = moments.projections[members[side], other] @ spectra[side].weights
        if (explained := leaning @ leaning) > wanted:
            leaning *= math.sqrt(wanted / explained)
        elif gap > 0:
            along[side] = min((wanted - explained) / gap, math.sqrt(spectra[side].square))
        products[0, places[side]] = -leaning if side else leaning
    traces = np.array([each.trace for each in spectra])
    along = np.minimum(along, traces)
    square = spectra[0].square + spectra[1].square
    return FittedPair(
        (int(moments.sizes[pair[0]]), int(moments.sizes[pair[1]])),
        products + np.triu(products, 1).T,
        split - 1,
        along,
        traces - along,
        max(1.0, float(traces @ traces / square)) if square > 0 else 1.0,
        np.array([each.scale_variance for each in spectra]),
    )


def _log_scale_variance(lengths: Floats, inverse_dimension: float) -> float:
    """Match the spread of log lengths, which one wild sample sways less than their variance."""
    n = len(lengths)
    spread = np.log(np.maximum(lengths, lengths.mean() / n)).var(ddof=1) * ((n - 1) / (n - 2)) ** 2
    return max(0.0, float(spread - 2 * inverse_dimension))


def _lognormal(spreads: Floats, rng: np.random.Generator, shape: tuple[int, int]) -> Floats:
    return rng.lognormal(-np.square(spreads) / 2, spreads, shape)
