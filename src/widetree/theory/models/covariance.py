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
    """A diagonal, spiked or AR(1) covariance, for one group of a `Mixture`.

    Parameters
    ----------
    variances : float or sequence of float
        The features' variances, or one for all.
    spikes : sequence of float
        These replace the first variances.
    growth : float
        The spikes are multiplied by the dimension to this power, which is between -2 and 2.
    correlation : float
        Features i and j have this correlation to the power `abs(i - j)`.

    Raises
    ------
    InputError
        If a number is out of range, all variances are 0, or a correlation comes with spikes or
        unequal variances.

    Examples
    --------
    >>> import widetree as wt
    >>> wt.Covariance(1, spikes=[50]).trace(100)
    149.0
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
        if self.correlation and not self.has_equal_variances:
            raise InputError("correlations need one variance for all features, and no spikes")

    @property
    def has_equal_variances(self) -> bool:
        """Whether all features have the same variance."""
        return self.is_spiked and len(self.spikes) == 0

    @property
    def is_spiked(self) -> bool:
        """Whether all features but the spikes have the same variance."""
        return bool(self.variances.min() == self.variances.max())

    def diagonal(self, start: int, stop: int, dimension: int) -> Floats:
        """Return the variances of a range of features.

        Parameters
        ----------
        start : int
            The first feature.
        stop : int
            One past the last feature.
        dimension : int
            The number of features, d.

        Returns
        -------
        ndarray of float
            One variance for each feature in the range.

        Examples
        --------
        >>> import widetree as wt
        >>> wt.Covariance(1, spikes=[50]).diagonal(0, 3, 100).tolist()
        [50.0, 1.0, 1.0]
        """
        diagonal = repeated(self.variances, start, stop)
        spikes = self._spikes_at(dimension)[start:stop]
        diagonal[: len(spikes)] = spikes
        return diagonal

    def trace(self, dimension: int) -> float:
        """Return tr(Sigma), the total variance.

        Parameters
        ----------
        dimension : int
            The number of features, d.

        Returns
        -------
        float
            The sum of the eigenvalues.

        Examples
        --------
        >>> import widetree as wt
        >>> wt.Covariance(2).trace(100)
        200.0
        """
        return self._power_sum(dimension, 1)

    def squared_trace(self, dimension: int) -> float:
        """Return tr(Sigma^2), which sets how much squared distances vary.

        Parameters
        ----------
        dimension : int
            The number of features, d.

        Returns
        -------
        float
            The sum of the squared eigenvalues.

        Examples
        --------
        >>> import widetree as wt
        >>> wt.Covariance(2).squared_trace(100)
        400.0
        """
        ratio = self.correlation**2
        if ratio == 0:
            return self._power_sum(dimension, 2)
        neighbours = ratio * (dimension - _geometric_sum(ratio, dimension)) / (1 - ratio)
        return float(self.variances[0] ** 2 * (dimension + 2 * neighbours))

    def kurtosis_weight(self, dimension: int) -> float:
        """Return what the entries' excess kurtosis is multiplied by in Var |x - mu|^2.

        Parameters
        ----------
        dimension : int
            The number of features, d.

        Returns
        -------
        float
            The sum of the fourth powers of the column norms of the Cholesky factor.

        Examples
        --------
        >>> import widetree as wt
        >>> wt.Covariance(2).kurtosis_weight(100)
        400.0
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
