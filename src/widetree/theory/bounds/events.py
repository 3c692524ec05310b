"""The unlucky events of the proofs: that one of many squared distances is too long or too short."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from widetree._runtime.arrays import Floats
from widetree._runtime.errors import InputError, TooLargeError
from widetree.theory.bounds.tails import chernoff_bound, exact_tails, second_moment_bound
from widetree.theory.models.mixture import Mixture, as_mixture

TAILS = ("lemmas", "exact")

_MOST_EXACT_TERMS = 32
MOST_KINDS = 250_000


@dataclass(frozen=True)
class DistanceLaw:
    """Squared distances of several kinds, exp(`log_counts`) of each.

    Each is |X|^2 for X normal with the given variance, and a mean whose powers average as given.
    """

    dimension: int
    log_counts: Floats
    variances: Floats
    mean_squares: Floats
    mean_fourths: Floats

    @property
    def centres(self) -> Floats:
        """The expected squared distances, per feature."""
        return self.variances + self.mean_squares

    def log_any(self, a: float, upper: bool, tails: str) -> float:
        """Bound log P(any distance is above `a` per feature), or below it if not `upper`."""
        if upper or tails == "exact":
            terms = chernoff_bound(a, self.dimension, self.variances, self.mean_squares, upper)
        else:
            moments = self.variances, self.mean_squares, self.mean_fourths
            terms = second_moment_bound(a, self.dimension, *moments)
        if tails == "exact":
            # The smaller terms keep Chernoff's bound, which hardly changes the sum.
            top = np.argsort(terms + self.log_counts)[-_MOST_EXACT_TERMS:]
            moments_of_top = self.variances[top], self.mean_squares[top]
            terms[top] = np.fmin(terms[top], exact_tails(a, self.dimension, *moments_of_top, upper))
        return float(np.logaddexp.reduce(terms + self.log_counts))


@dataclass(frozen=True)
class TwoGroups:
    """Isotropic Gaussian groups: X of n samples, and Y of m whose variance is no smaller."""

    n: int
    m: int
    dimension: int
    x_variance: float
    y_variance: float
    mean_square: float
    mean_fourth: float

    @classmethod
    def of(cls, model: Mixture) -> Self:
        if len(as_mixture(model).sizes) != 2 or not model.is_isotropic_gaussian:
            raise InputError("model must have two isotropic Gaussian groups for the bounds")
        x, y = np.argsort(model.traces, kind="stable")
        sums = model.traces[x], model.traces[y], model.mean_gap, model.quartic_gaps[0, 1]
        averages = (float(total / model.dimension) for total in sums)
        return cls(model.sizes[x], model.sizes[y], model.dimension, *averages)

    def x_pairs(self) -> DistanceLaw:
        return self._distances(_log_choose(self.n, 2), 2 * self.x_variance)

    def y_pairs(self) -> DistanceLaw:
        return self._distances(_log_choose(self.m, 2), 2 * self.y_variance)

    def cross_pairs(self) -> DistanceLaw:
        return self._distances(math.log(self.n * self.m), self.x_variance + self.y_variance, 1.0)

    def x_clusters(self) -> DistanceLaw:
        """Ward's squared distances between any two disjoint parts of X."""
        return self._distances(_log_disjoint_pairs(self.n), 2 * self.x_variance)

    def y_clusters(self) -> DistanceLaw:
        return self._distances(_log_disjoint_pairs(self.m), 2 * self.y_variance)

    def cross_clusters(self, x_sizes: range, y_sizes: range) -> DistanceLaw:
        """Ward's squared distances between a part of X and a part of Y, of these sizes."""
        _check_kinds(len(x_sizes) * len(y_sizes))
        i, j = np.meshgrid(np.array(x_sizes, np.float64), np.array(y_sizes, np.float64))
        weight = 2 * i * j / (i + j)
        variances = weight * (self.x_variance / i + self.y_variance / j)
        return self._distances(_log_choose(self.n, i) + _log_choose(self.m, j), variances, weight)

    def mixed_to_y(self, most_joined: int) -> DistanceLaw:
        """Ward's squared distances from X, with up to `most_joined` of Y, to one more of Y."""
        _check_kinds(most_joined + 1)
        joined = np.arange(most_joined + 1, dtype=np.float64)
        size = self.n + joined
        weight = 2 * size / (size + 1)
        centroid = (self.n * self.x_variance + joined * self.y_variance) / size**2
        log_counts = _log_choose(self.m, joined) + np.log(self.m - joined)
        variances = weight * (centroid + self.y_variance)
        return self._distances(log_counts, variances, weight * (self.n / size) ** 2)

    def _distances(
        self, log_counts: ArrayLike, variances: ArrayLike, gap_weights: ArrayLike = 0.0
    ) -> DistanceLaw:
        counts, spreads, weights = map(np.ravel, (log_counts, variances, gap_weights))
        squares, fourths = weights * self.mean_square, weights**2 * self.mean_fourth
        return DistanceLaw(self.dimension, counts, spreads, squares, fourths)


def _log_choose(n: int, k: float | Floats) -> Floats:
    if np.ndim(k) == 0 and k == 2:  # the difference below is not accurate for huge n
        return np.array(math.log(math.comb(n, 2)))
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def _log_disjoint_pairs(n: int) -> float:
    """Return the logarithm of (3^n - 2^(n + 1) + 1) / 2."""
    return n * math.log(3) + math.log((1 - 2 * (2 / 3) ** n + 3.0**-n) / 2)


def _check_kinds(kinds: int) -> None:
    if kinds > MOST_KINDS:
        raise TooLargeError(
            f"Ward's bound sums {kinds:,} terms for these sizes; the limit is {MOST_KINDS:,}"
        )
