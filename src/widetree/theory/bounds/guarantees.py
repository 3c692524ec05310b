"""Guaranteed lower bounds on P(A) and P(B) at a finite dimension."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, softmax

from widetree._runtime.arrays import Floats
from widetree._runtime.errors import one_of
from widetree.theory.behaviours import Behaviour
from widetree.theory.bounds.events import MOST_KINDS, TAILS, DistanceLaw, TwoGroups
from widetree.theory.limits.thresholds import limit_threshold
from widetree.theory.models.mixture import Mixture
from widetree.theory.models.parameters import number_between

BOUNDED_METHODS = ("single", "complete", "average", "weighted", "ward")

_LOGITS = np.linspace(-30, 30, 21)


@dataclass(frozen=True)
class Bound:
    """A proven lower bound on the probability of a behaviour. `bound` returns it.

    Attributes
    ----------
    behaviour : Behaviour
        B, or A, which here stands for A or A*.
    probability : float
        The behaviour is at least this likely. 0 means that the argument says nothing.
    log_failure : float
        A bound on the logarithm of the probability of anything else. It stays informative where
        `probability` rounds to 1.
    method : str
        The linkage.
    tails : str
        "lemmas" or "exact", as asked for.
    constants : tuple of float
        The levels that the argument chose, as squared distances per feature.

    Examples
    --------
    >>> import widetree as wt
    >>> model = wt.Mixture.isotropic((10, 10), 1000, means=(0, 1), variances=(1, 4))
    >>> result = wt.bound(model.with_dimension(10**6), "single")
    >>> result.behaviour, result.probability, result.log_failure < -1000
    ('B', 1.0, True)
    """

    behaviour: Behaviour
    probability: float
    log_failure: float
    method: str
    tails: str
    constants: tuple[float, ...]


@dataclass(frozen=True, order=True)
class _Risk:
    log_failure: float
    constants: tuple[float, ...] = ()

    def __add__(self, other: "_Risk") -> "_Risk":
        total = float(np.logaddexp(self.log_failure, other.log_failure))
        return _Risk(total, self.constants + other.constants)


def has_bound(model: Mixture, method: str) -> bool:
    """Say whether the lemmas cover this model and linkage."""
    return method in BOUNDED_METHODS and len(model.sizes) == 2 and model.is_isotropic_gaussian


def bound(model: Mixture, method: str, tails: str = "lemmas") -> Bound:
    """Bound the probability of separation above a linkage's threshold, or of a chain below it.

    Parameters
    ----------
    model : Mixture
        Two isotropic Gaussian groups.
    method : str
        The linkage: "single", "complete", "average", "weighted" or "ward".
    tails : {"lemmas", "exact"}
        Use Lemmas 2 and 3, or the tighter chi-squared tails.

    Returns
    -------
    Bound
        The behaviour, and a probability that it is sure to reach.

    Raises
    ------
    InputError
        For any other model or linkage.
    TooLargeError
        If Ward's bound would sum more than 250,000 terms.

    References
    ----------
    Borysov, Hannig and Marron (2014), "Asymptotics of hierarchical clustering for growing
    dimension", Journal of Multivariate Analysis 124, 465-479, proofs of Theorems 1 and 2, with the
    corrections that the page on theory lists.

    Examples
    --------
    >>> import widetree as wt
    >>> model = wt.Mixture.isotropic((10, 10), 1000, means=(0, 1), variances=(1, 4))
    >>> wt.bound(model.with_dimension(10_000), "single", tails="exact").probability > 0.999
    True
    """
    method, tails = one_of("method", method, BOUNDED_METHODS), one_of("tails", tails, TAILS)
    groups = TwoGroups.of(model)
    above = groups.mean_square > limit_threshold(
        method, groups.x_variance, groups.y_variance, groups.n
    )
    if method == "ward":
        risk = _ward_separates(groups, tails) if above else _ward_chains(groups, tails)
    elif above:
        risk = _divide([groups.x_pairs(), groups.y_pairs()], [groups.cross_pairs()], tails)
    else:
        risk = _chains(groups, method, tails)
    log_failure = min(risk.log_failure, 0.0)
    behaviour = Behaviour.A if above else Behaviour.B
    constants = risk.constants if math.isfinite(risk.log_failure) else ()
    return Bound(behaviour, abs(math.expm1(log_failure)), log_failure, method, tails, constants)


def lemma_4(
    model: Mixture, a1: float, a2: float, a3: float, a4: float, tails: str = "lemmas"
) -> tuple[float, ...]:
    """Bound the chances of the four unlucky events in the proof for Ward's linkage.

    X is the quieter group and Y the other. The levels are Ward's squared distances per feature.

    Parameters
    ----------
    model : Mixture
        Two isotropic Gaussian groups.
    a1 : float
        The first event is that two parts of X are more than this apart.
    a2 : float
        The second is that a part of X is within this of a sample of Y.
    a3 : float
        The third is that X with part of Y is more than this from another sample of Y.
    a4 : float
        The fourth is that two parts of Y are within this.
    tails : {"lemmas", "exact"}
        Use Lemmas 2 and 3, or the tighter chi-squared tails.

    Returns
    -------
    tuple of float
        Upper bounds on the natural logarithms of the four probabilities.

    Raises
    ------
    InputError
        For any other model, or a level that is not positive.
    TooLargeError
        If a group has more than 250,000 samples.

    References
    ----------
    Borysov, Hannig and Marron (2014), "Asymptotics of hierarchical clustering for growing
    dimension", Journal of Multivariate Analysis 124, 465-479, Lemma 4, (A.9) to (A.12).

    Examples
    --------
    >>> import widetree as wt
    >>> model = wt.Mixture.isotropic((10, 10), 1000, means=(0, 1), variances=(1, 4))
    >>> [log < -5 for log in wt.lemma_4(model, 3, 4, 12, 5)]
    [True, True, True, True]
    """
    groups, tails = TwoGroups.of(model), one_of("tails", tails, TAILS)
    events = (
        ("a1", a1, groups.x_clusters(), True),
        ("a2", a2, groups.cross_clusters(_up_to(groups.n), _up_to(1)), False),
        ("a3", a3, groups.mixed_to_y(groups.m - 1), True),
        ("a4", a4, groups.y_clusters(), False),
    )
    return tuple(
        min(distances.log_any(number_between(name, a, 0, math.inf), upper, tails), 0.0)
        for name, a, distances, upper in events
    )


def _chains(groups: TwoGroups, method: str, tails: str) -> _Risk:
    cross, y_pairs = groups.cross_pairs(), groups.y_pairs()
    # The weight of X in the mixed cluster's distance to a sample, when two samples of Y are left.
    joined = groups.m - 2
    weight = {
        "single": 1.0,
        "average": groups.n / (groups.n + joined),
        "weighted": 0.5**joined,
        "complete": float(joined == 0),
    }[method]
    # The level that divides X's pairs from cross pairs is below the later one that Y's pairs clear.
    x_first = _divide([groups.x_pairs()], [cross], tails)
    if weight == 1:
        return x_first + _divide([cross], [y_pairs], tails)
    return x_first + _joins_singly(cross, y_pairs, weight, tails)


def _joins_singly(cross: DistanceLaw, y_pairs: DistanceLaw, weight: float, tails: str) -> _Risk:
    """The mixed cluster's distances average in distances within Y, so those are capped too."""
    near, far = math.sqrt(cross.centres[0]), math.sqrt(y_pairs.centres[0])
    slack = weight * (far - near)
    if slack <= 0:
        return _Risk(math.inf)

    def risk(logits: Floats) -> _Risk:
        for_cross, for_least, for_greatest = slack * softmax([*logits, 0])
        a3, a4 = (near + for_cross / weight) ** 2, (far - for_least) ** 2
        a5 = (far + for_greatest / (1 - weight)) ** 2
        longest = _Risk(cross.log_any(a3, True, tails), (float(a3),))
        least = _Risk(y_pairs.log_any(a4, False, tails), (float(a4),))
        return longest + least + _Risk(y_pairs.log_any(a5, True, tails), (float(a5),))

    simplex = -np.eye(3, 2, -1)
    best = minimize(  # type: ignore[call-overload]
        lambda at: risk(at).log_failure,
        simplex[0],
        method="Nelder-Mead",
        options={"initial_simplex": simplex, "xatol": 1e-3, "fatol": 1e-3},
    )
    return risk(best.x)


def _ward_chains(groups: TwoGroups, tails: str) -> _Risk:
    joins = _divide([groups.mixed_to_y(groups.m - 2)], [groups.y_pairs()], tails)
    return _ward_x_first(groups, tails) + joins


def _ward_separates(groups: TwoGroups, tails: str) -> _Risk:
    """Either X forms first and then Y avoids it, or all mixed merges are dearer than all pure."""
    whole_x = groups.cross_clusters(range(groups.n, groups.n + 1), _up_to(groups.m - 1))
    in_turn = _ward_x_first(groups, tails) + _divide([groups.y_clusters()], [whole_x], tails)
    too_many = groups.n * groups.m > MOST_KINDS and in_turn.log_failure < 0
    if too_many or groups.mean_square <= groups.y_variance - groups.x_variance:
        return in_turn
    mixed = groups.cross_clusters(_up_to(groups.n), _up_to(groups.m))
    return min(in_turn, _divide([groups.x_clusters(), groups.y_clusters()], [mixed], tails))


def _ward_x_first(groups: TwoGroups, tails: str) -> _Risk:
    to_y = groups.cross_clusters(_up_to(groups.n - 1), _up_to(1))
    return _divide([groups.x_clusters()], [to_y, groups.y_pairs()], tails)


def _divide(short: Sequence[DistanceLaw], long: Sequence[DistanceLaw], tails: str) -> _Risk:
    """Find the level that most surely has all of `short` below it and all of `long` above."""
    low = max(float(each.centres.max()) for each in short)
    high = min(float(each.centres.min()) for each in long)
    if low >= high:
        return _Risk(math.inf)

    def risk(logit: float) -> _Risk:
        a = low + (high - low) * float(expit(logit))
        terms = [each.log_any(a, True, tails) for each in short]
        terms += [each.log_any(a, False, tails) for each in long]
        return _Risk(float(np.logaddexp.reduce(terms)), (a,))

    start, step = min(_LOGITS, key=risk), _LOGITS[1] - _LOGITS[0]
    best = minimize_scalar(lambda at: risk(at).log_failure, bounds=(start - step, start + step))
    return min(risk(start), risk(best.x))


def _up_to(size: int) -> range:
    return range(1, size + 1)
