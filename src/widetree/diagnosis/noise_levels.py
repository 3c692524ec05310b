"""Each sample's noise level: the part of its squared length that no other sample shares.

This is factor analysis with the samples as variables. Whatever samples have in common (cluster
means, correlated features) makes the Gram matrix's leading factors, and the noise is the rest of
its diagonal. No clustering is involved, so none can bias the estimates.
"""

import math
from dataclasses import dataclass

import numpy as np

from widetree._runtime.arrays import Floats
from widetree.diagnosis.eigenpairs import count_clear, leading_eigenpairs
from widetree.distances.gram import gram_from_squared, lengths_about

# Typical squared distances are scaled to 1, so anything under this is rounding.
NEGLIGIBLE = 1e-14

_MOST_FACTORS = 64
_ROUNDS = 5
# A factor with more of its weight than this on one sample is that sample's noise.
_PRIVATE = 0.7
# A level is never put below this share of the sample's distance from what the others predict.
_LEAST_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class NoiseModel:
    """The noise of some landmark samples, and the structure that they share.

    `levels` and `leverages` belong to the landmarks, and `dimension` is the noise's effective one.
    The shared structure is the flat through `centre @ landmarks` along `axes.T @ landmarks`.
    `lengths` are the landmarks' squared distances from that centre, and `strengths` say how well
    each axis is known.
    """

    levels: Floats
    leverages: Floats
    dimension: float
    centre: Floats
    axes: Floats
    lengths: Floats
    strengths: Floats

    def scores(self, squared: Floats) -> Floats:
        """Return samples' coordinates in the flat, from their squared distances to landmarks."""
        return (self.lengths @ self.axes - squared @ self.axes) / 2

    def levels_of(self, squared: Floats) -> Floats:
        """Return the noise of samples that are not landmarks, from the same distances."""
        squares = np.square(self.scores(squared))
        residual = squared @ self.centre - self.lengths @ self.centre - squares.sum(axis=1)
        residual *= 1 + len(self.strengths) / self.dimension
        # The flat is itself placed with noise, which adds to the residual.
        misplacement = np.square(self.centre) @ self.levels + squares @ (1 / self.strengths)
        levels: Floats = np.maximum(residual - misplacement, _LEAST_SHARE * residual)
        return np.maximum(levels, NEGLIGIBLE)


def fit_noise(squared: Floats, features: float) -> NoiseModel:
    """Fit distinct samples, given their squared distances and the most features they may have."""
    count = len(squared)
    if count < 3:
        centre, levels = np.full(count, 1 / count), np.full(count, squared.max() / 2 + NEGLIGIBLE)
        return NoiseModel(
            levels, np.zeros(count), 1.0, centre, np.empty((count, 0)), levels / 2, levels[:0]
        )
    levels = _levels_from_neighbours(squared)
    most = min(_MOST_FACTORS, (count - 1) // 3)
    vectors = None
    for turn in range(_ROUNDS):
        weights = levels**-0.5
        gram, centre, lengths = _whitened_gram(squared, weights)
        width = min(3 * most, _MOST_FACTORS + 8) if vectors is None else vectors.shape[1]
        values, vectors = leading_eigenpairs(gram, width, vectors, 1 if turn else 2)
        if turn == 0 and (rank := int((values > 1e-13 * gram.trace()).sum())) < len(values):
            # Data of few dimensions must leave half of them, and at least three, as noise.
            most = min(most, rank // 2, max(0, rank - 3))
        clear = count_clear(gram, values[:most], features)
        shared = np.flatnonzero(np.square(vectors[:, :clear]).max(axis=0) < _PRIVATE)
        strengths, factors = values[shared], vectors[:, shared]
        leverages = np.minimum(centre + np.square(factors).sum(axis=1), 1 - 1e-6)
        spare = 1 - leverages
        left = np.maximum(gram.diagonal() - np.square(factors) @ strengths, 1e-6 * spare) / spare
        levels = np.maximum(levels * left * np.maximum(1, _LEAST_SHARE / spare), NEGLIGIBLE)
    dimension = min(_residual_dimension(gram, strengths, factors, centre, left), features)
    levels *= 1 + len(shared) / dimension  # the factors take their share of the noise too
    axes = weights[:, None] * factors / np.sqrt(strengths)
    return NoiseModel(levels, leverages, dimension, centre, axes, lengths, strengths)


def _levels_from_neighbours(squared: Floats) -> Floats:
    """Start from (x - y) . (x - z), for y and z nearest x: their own noise cancels from it."""
    every = np.arange(len(squared))
    others = squared.copy()
    others[every, every] = np.inf
    first = others.argmin(axis=1)
    others[every, first] = np.inf
    second = others.argmin(axis=1)
    nearest = squared[every, first]
    product = (nearest + squared[every, second] - squared[first, second]) / 2
    levels: Floats = np.maximum(product, nearest / 20 + NEGLIGIBLE)
    return levels


def _whitened_gram(squared: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the Gram matrix about the precision-weighted mean, its rows scaled by `weights`."""
    centre = np.square(weights) / (weights @ weights)
    lengths = lengths_about(squared, centre)
    gram = gram_from_squared(squared, lengths)
    gram *= weights[:, None]
    gram *= weights
    return gram, centre, lengths


def _residual_dimension(
    gram: Floats, strengths: Floats, factors: Floats, centre: Floats, left: Floats
) -> float:
    """Return tr(S)^2 / tr(S^2) of the noise: 1 over the mean squared correlation of residuals."""
    count = len(gram)
    rest = count - 1 - len(strengths)
    freedom = rest * (rest + 1) - 2 * count
    if freedom <= 0:
        return np.inf
    fitted = np.column_stack([np.sqrt(centre), factors])
    correlations = gram - (factors * strengths) @ factors.T
    correlations /= np.sqrt(np.outer(left, left))
    correlations += fitted @ fitted.T  # fitting alone correlates the residuals by minus this
    np.fill_diagonal(correlations, 0)
    squares = max(float(np.vdot(correlations, correlations)), NEGLIGIBLE)
    # With few samples, err by a standard error towards fewer dimensions and so fewer alarms.
    return max(1.0, freedom / squares / (1 + 2 / math.sqrt(freedom)))
