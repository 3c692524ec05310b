"""Tails of |X|^2 for X ~ N(mu, variance * I): Lemmas 1 to 3, and the exact values.

Every function returns a natural logarithm, and the level is `a` times the dimension.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from widetree._runtime.arrays import Array, Floats
from widetree._runtime.errors import InputError, whole_number
from widetree.theory.models.parameters import number_between, number_row

_NODES = 256
_REACH = 12.0  # in standard deviations of the integrand's peak


def lemma_1(t: float, second_moments: float) -> float:
    """Bound the chance that a sum of independent variables W >= 0 falls short of its mean.

    Parameters
    ----------
    t : float
        The shortfall.
    second_moments : float
        The sum of E W^2 over the variables.

    Returns
    -------
    float
        An upper bound on log P(sum(W - EW) <= -t).

    Raises
    ------
    InputError
        Unless both numbers are positive.

    References
    ----------
    Borysov, Hannig and Marron (2014), "Asymptotics of hierarchical clustering for growing
    dimension", Journal of Multivariate Analysis 124, 465-479, Lemma 1.

    Examples
    --------
    >>> import widetree as wt
    >>> wt.lemma_1(10, 25)
    -2.0
    """
    t = number_between("t", t, 0, math.inf)
    return float(_lemma_1(t, number_between("second_moments", second_moments, 0, math.inf)))


def lemma_2(
    a: float,
    dimension: int,
    variance: float,
    mean_square: float = 0.0,
    mean_fourth: float | None = None,
) -> float:
    """Bound the lower tail of |X|^2, for X normal with mean mu and independent features.

    Parameters
    ----------
    a : float
        The level per feature, above 0 and below `variance + mean_square`.
    dimension : int
        The number of features, d.
    variance : float
        The variance of each feature of X.
    mean_square : float
        The average of mu^2 over the features.
    mean_fourth : float, optional
        The average of mu^4 over the features. By default mu is the same in all.

    Returns
    -------
    float
        An upper bound on log P(|X|^2 < a d).

    Raises
    ------
    InputError
        If a number is out of its range.

    References
    ----------
    Borysov, Hannig and Marron (2014), "Asymptotics of hierarchical clustering for growing
    dimension", Journal of Multivariate Analysis 124, 465-479, Lemma 2.

    Examples
    --------
    >>> import widetree as wt
    >>> round(wt.lemma_2(0.5, 120, 1), 6)
    -5.0
    """
    _check(dimension, variance, mean_square)
    number_between("a", a, 0, variance + mean_square)
    fourth = mean_square**2 if mean_fourth is None else mean_fourth
    if number_row("mean_fourth", fourth, 0, math.inf)[0] < mean_square**2 * (1 - 1e-9):
        raise InputError(f"mean_fourth cannot be below the square of mean_square; got {fourth}")
    return float(second_moment_bound(a, dimension, variance, mean_square, fourth))


def lemma_3(a: float, dimension: int, variance: float, mean_square: float = 0.0) -> float:
    """Bound the upper tail of |X|^2, for X normal with mean mu and independent features.

    This is half the exponent printed in the paper, which is not a bound.

    Parameters
    ----------
    a : float
        The level per feature, above `variance + mean_square`.
    dimension : int
        The number of features, d.
    variance : float
        The variance of each feature of X.
    mean_square : float
        The average of mu^2 over the features.

    Returns
    -------
    float
        An upper bound on log P(|X|^2 > a d).

    Raises
    ------
    InputError
        If a number is out of its range.

    References
    ----------
    Borysov, Hannig and Marron (2014), "Asymptotics of hierarchical clustering for growing
    dimension", Journal of Multivariate Analysis 124, 465-479, Lemma 3.

    Examples
    --------
    >>> import widetree as wt
    >>> round(wt.lemma_3(2, 100, 1), 2)
    -15.34
    """
    _check(dimension, variance, mean_square)
    number_between("a", a, variance + mean_square, math.inf)
    return float(chernoff_bound(a, dimension, variance, mean_square, upper=True))


def log_tail(
    a: float, dimension: int, variance: float, mean_square: float = 0.0, *, upper: bool
) -> float:
    """Return an exact tail of |X|^2, for X normal with mean mu and independent features.

    It stays accurate where the probability itself would round to 0.

    Parameters
    ----------
    a : float
        The level per feature, above 0.
    dimension : int
        The number of features, d.
    variance : float
        The variance of each feature of X.
    mean_square : float
        The average of mu^2 over the features.
    upper : bool
        Whether to take the upper tail.

    Returns
    -------
    float
        log P(|X|^2 > a d) if `upper`, and otherwise log P(|X|^2 < a d).

    Raises
    ------
    InputError
        If a number is out of its range.

    Examples
    --------
    >>> import widetree as wt
    >>> round(wt.log_tail(3, 2, 1, upper=True), 6)
    -3.0
    """
    _check(dimension, variance, mean_square)
    number_between("a", a, 0, math.inf)
    return float(exact_tails(a, dimension, variance, mean_square, upper))


def second_moment_bound(
    a: float, dimension: int, variance: ArrayLike, mean_square: ArrayLike, mean_fourth: ArrayLike
) -> Floats:
    """Lemma 2 for arrays, unchecked: Lemma 1 applied to the squares of the features."""
    variance, mean_square = np.asarray(variance), np.asarray(mean_square)
    shortfall = np.maximum(variance + mean_square - a, 0)
    moments = 3 * variance**2 + 6 * variance * mean_square + np.asarray(mean_fourth)
    return dimension * _lemma_1(shortfall, moments)


def chernoff_bound(
    a: float, dimension: int, variance: ArrayLike, mean_square: ArrayLike, upper: bool
) -> Floats:
    """Lemma 3 for arrays, unchecked, or its mirror image for the lower tail."""
    level, shift = np.divide(a, variance), np.divide(mean_square, variance)
    saddle = (np.minimum if upper else np.maximum)(_radius(1.0, level, shift), 1)
    return np.asarray(np.minimum(dimension * _exponent(saddle, level, shift), 0))


def exact_tails(
    a: float, dimension: int, variance: ArrayLike, mean_square: ArrayLike, upper: bool
) -> Floats:
    """`log_tail` for arrays, unchecked.

    SciPy's tails underflow, and lose accuracy at huge degrees of freedom. This inverts the moment
    generating function along its path of steepest descent, where the midpoint rule converges
    geometrically.
    """
    level, shift = (np.divide(value, variance)[..., None] for value in (a, mean_square))
    # The path is taken for a level away from the mean, to keep clear of the pole at u = 1.
    mean, spread = 1 + shift, np.sqrt((2 + 4 * shift) / dimension)
    above = level > mean
    path = np.where(
        above, np.maximum(level, mean + spread / 2), np.minimum(level, mean - spread / 2)
    )
    peak = dimension * (path * _radius(1.0, path, shift) - 0.5)
    step = np.minimum(math.pi, _REACH / np.sqrt(peak)) / _NODES
    angle = step * (np.arange(_NODES) + 0.5)
    ratio = angle / np.sin(angle)
    radius = _radius(ratio, path, shift)
    u = radius * np.exp(1j * angle)
    stretch = (1 - ratio * np.cos(angle)) / (np.sin(angle) * (2 * path * radius - ratio))
    exponent = dimension * _exponent(u, level, shift)
    top = exponent.real.max(axis=-1, keepdims=True)
    integrand = np.exp(exponent - top) * u * (stretch + 1j) / (u - 1)
    area = np.abs(integrand.imag.sum(axis=-1, keepdims=True)) * step / math.pi
    outer = np.minimum(top + np.log(area), 0)
    with np.errstate(divide="ignore"):
        inner = np.log1p(-np.exp(outer))
    return np.asarray(np.where(above == upper, outer, inner)[..., 0])


def _lemma_1(t: float | Floats, second_moments: float | Floats) -> Floats:
    return np.asarray(-np.multiply(t, t / second_moments) / 2)


def _exponent(u: Array, level: Floats, shift: Floats) -> Array:
    """Return log(E exp(s |X|^2) / exp(s a d)) / d, at u = 1 - 2 s variance."""
    exponent: Array = ((u - 1) * (level - shift / u) - np.log(u)) / 2
    return exponent


def _radius(ratio: float | Floats, level: Floats, shift: Floats) -> Floats:
    """Return |u| on the path where `_exponent` is real, given angle / sin(angle)."""
    radius: Floats = (ratio + np.hypot(ratio, 2 * np.sqrt(shift) * np.sqrt(level))) / (2 * level)
    return radius


def _check(dimension: int, variance: float, mean_square: float) -> None:
    whole_number("dimension", dimension, 1)
    number_between("variance", variance, 0, math.inf)
    number_row("mean_square", mean_square, 0, np.finfo(float).max)
