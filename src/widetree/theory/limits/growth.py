"""What Borysov, Hannig and Marron say of samples that grow with the dimension d."""

import math
from numbers import Real

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.errors import InputError
from widetree.theory.behaviours import Behaviour
from widetree.theory.models.parameters import number_between


def asymptotic_setting(alpha: float, beta: float) -> str:
    """Name the asymptotic setting of groups that grow with the dimension d.

    Parameters
    ----------
    alpha : float
        The quieter group has `d**alpha` samples.
    beta : float
        The other group has `d**beta` samples.

    Returns
    -------
    str
        "A1" if an exponent is infinite, which stands for a fixed dimension. "A2", "A3" or "A4" if
        the samples grow faster than d, as fast, or more slowly. "A5" if they are fixed.

    Raises
    ------
    InputError
        If an exponent is negative or not a number.

    References
    ----------
    Borysov, Hannig and Marron (2014), "Asymptotics of hierarchical clustering for growing
    dimension", Journal of Multivariate Analysis 124, 465-479.

    Examples
    --------
    >>> import widetree as wt
    >>> wt.asymptotic_setting(0.2, 0.5)
    'A4'
    """
    for name, value in (("alpha", alpha), ("beta", beta)):
        if not (isinstance(value, Real) and float(value) >= 0):
            raise InputError(f"{name} must be a number of at least 0; got {value!r}")
    rate = max(alpha, beta)
    if rate > 1:
        return "A1" if rate == math.inf else "A2"
    if rate == 1:
        return "A3"
    return "A4" if rate > 0 else "A5"


def ward_region(alpha: float, beta: float, equal_means: bool) -> Behaviour | None:
    """Say how Ward's linkage fails below its threshold, when groups grow with the dimension d.

    Parameters
    ----------
    alpha : float
        The quieter group has `d**alpha` samples.
    beta : float
        The other group has `d**beta` samples.
    equal_means : bool
        Whether the two groups have the same mean.

    Returns
    -------
    Behaviour or None
        B or AB, or None in the gap that the theorem leaves between them.

    Raises
    ------
    InputError
        Unless both exponents are at least 0 and below 1.

    References
    ----------
    Borysov, Hannig and Marron (2014), "Asymptotics of hierarchical clustering for growing
    dimension", Journal of Multivariate Analysis 124, 465-479, Theorem 2.

    Examples
    --------
    >>> import widetree as wt
    >>> wt.ward_region(0.1, 0.2, equal_means=False), wt.ward_region(0.1, 0.9, equal_means=False)
    ('B', 'AB')
    """
    asymptotic_setting(alpha, beta)
    number_between("the larger of alpha and beta", max(alpha, beta), -1, 1)
    to_chain, to_branch = map(float, region_limits(alpha, beta, equal_means))
    # Rounding must not move a point such as (0.1, 0.4) off the line that it lies on.
    if round(to_chain, 12) < 1:
        return Behaviour.B
    return Behaviour.AB if round(to_branch, 12) > 1 else None


def region_limits(
    alpha: float | Floats, beta: float | Floats, equal_means: bool
) -> tuple[Floats, Floats]:
    """Return the two numbers of Theorem 2: B if the first is below 1, AB if the second is above."""
    a, b = np.asarray(alpha), np.asarray(beta)
    if equal_means:
        return np.maximum(5 * b - 2 * a, 2 * a + b), np.maximum(4 * b - 2 * a, 2 * a)
    return 3 * b - 2 * a, 2 * b - 2 * a


def noise_over_margin(alpha: float | Floats, beta: float | Floats) -> Floats:
    """Return the power of d by which noise, d^(-1/2), exceeds Ward's least margin, n / (n + m)^2.

    Unless it is negative, simulation does not bear out Theorem 2's B.
    """
    return np.asarray(2 * np.maximum(alpha, beta) - alpha - 0.5)
