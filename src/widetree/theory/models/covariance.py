"""The covariance of one group, in a form whose traces cost nothing at any dimension."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from widetree._runtime.arrays import Floats
from widetree._runtime.errors import InputError
from widetree.theory.models.parameters import number_between, number_row

# Within these limits, fourth powers summed over every feature are still finite and not zero.
LEAST_VARIANCE, MOST_VARIANCE = 1e-100, 1e100


@dataclass(frozen=True, eq=False, init=False)
class Covariance:
    """A diagonal, spiked or AR(1) covariance.

    `variances` repeats along the features. `spikes`, times the dimension to the power `growth`,
    replace the first variances. With a `correlation`, features i and j have that correlation to
    the power |i - j|.
    """

    variances: Floats
    spikes: Floats
    growth: float
    correlation: float

    def __init__(
        self,
        variances: ArrayLike = 1.0,
        *,
        spikes: ArrayLike = (),
        growth: float = 0.0,
        correlation: float = 0.0,
    ) -> None:
        vars(self).update(
            variances=number_row("variances", variances, 0, MOST_VARIANCE),
            spikes=number_row("spikes", spikes, 0, MOST_VARIANCE),
            growth=number_between("growth", growth, -2, 2),
            correlation=number_between("correlations", correlation, -1, 1),
        )
        if self.variances.max(initial=0) < LEAST_VARIANCE:
            raise InputError(f"variances must not all be 0, or below {LEAST_VARIANCE:g}")
        if self.correlation and not self.is_level:
            raise InputError("correlations need one variance for all features, and no spikes")

    @property
    def is_level(self) -> bool:
        """Whether all features have the same variance."""
        return self.is_spiked and len(self.spikes) == 0

    @property
    def is_spiked(self) -> bool:
        """Whether all features but the spikes have the same variance."""
        return bool(self.variances.min() == self.variances.max())

    def diagonal(self, start: int, stop: int, dimension: int) -> Floats:
        """Return the variances of the features from `start` to `stop`."""
        diagonal = repeated(self.variances, start, stop)
        spikes = self._spikes_at(dimension)[start:stop]
        diagonal[: len(spikes)] = spikes
        return diagonal

    def trace(self, dimension: int) -> float:
        return self._power_sum(dimension, 1)

    def squared_trace(self, dimension: int) -> float:
        """Return tr(Sigma^2)."""
        ratio = self.correlation**2
        if ratio == 0:
            return self._power_sum(dimension, 2)
        neighbours = ratio * (dimension - _geometric_sum(ratio, dimension)) / (1 - ratio)
        return float(self.variances[0] ** 2 * (dimension + 2 * neighbours))

    def kurtosis_weight(self, dimension: int) -> float:
        """Return what the entries' excess kurtosis is multiplied by in Var |x - mu|^2.

        That is the sum of the fourth powers of the column norms of the Cholesky factor.
        """
        ratio = self.correlation**2
        if ratio == 0:
            return self._power_sum(dimension, 2)
        first = _geometric_sum(ratio, dimension)
        rest = dimension - 2 * first + _geometric_sum(ratio**2, dimension)
        return float(self.variances[0] ** 2 * (first**2 + rest))

    def _spikes_at(self, dimension: int) -> Floats:
        spikes: Floats = self.spikes * float(dimension) ** self.growth
        return spikes

    def _power_sum(self, dimension: int, power: int) -> float:
        counts = repeats(len(self.variances), len(self.spikes), dimension)
        return float(counts @ self.variances**power + (self._spikes_at(dimension) ** power).sum())


def repeated(pattern: Floats, start: int, stop: int) -> Floats:
    """Return the features from `start` to `stop` of a pattern that repeats along its last axis."""
    return pattern[..., np.arange(start, stop) % pattern.shape[-1]]


def repeats(period: int, start: int, stop: int) -> Floats:
    """Count how often each place of a repeating pattern occurs from `start` to `stop`."""
    places = np.arange(period)
    counts = (stop - places - 1) // period - (start - places - 1) // period
    return counts.astype(np.float64)


def _geometric_sum(ratio: float, terms: int) -> float:
    return -math.expm1(terms * math.log(ratio)) / (1 - ratio) if ratio > 0 else 1.0
