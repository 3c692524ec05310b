"""The behaviour that the theorems promise as the dimension grows."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import Final, Literal

from widetree._runtime.errors import one_of
from widetree.engines.updates import METHODS
from widetree.theory.behaviours import BEHAVIOURS, Behaviour
from widetree.theory.limits.growth import asymptotic_setting, noise_over_margin, ward_region
from widetree.theory.limits.limit_trees import LimitTree, limit_tree
from widetree.theory.limits.thresholds import limit_threshold
from widetree.theory.models.mixture import Mixture, as_mixture

UNDETERMINED: Final = "undetermined"

_BORYSOV = "Borysov, Hannig and Marron (2014), Theorem "
_EGASHIRA = "Egashira, Yata and Aoshima, Theorem "
_ROUNDING = 1e-14


@dataclass(frozen=True)
class Prediction:
    """A limit behaviour, and why. `predict` returns it.

    Attributes
    ----------
    behaviour : Behaviour or "undetermined"
        What the tree does in the limit.
    method : str
        The linkage.
    threshold : float
        The mean gap that the groups in `pair` need to be separated.
    mean_gap : float
        The squared distance between their means.
    margin : float
        `mean_gap - threshold`.
    theorem : str
        The source of the prediction.
    setting : str
        The asymptotic setting, from "A1" to "A5".
    pair : tuple of int
        The two groups with the least margin, the quieter first.
    possible : tuple of Behaviour
        The behaviours that can occur in the limit.
    notes : tuple of str
        Caveats, such as an assumption that fails.
    limit : LimitTree or None
        The limit tree, for three or more groups.

    Examples
    --------
    >>> import widetree as wt
    >>> model = wt.Mixture.isotropic((10, 10), 1000, means=(0, 1), variances=(1, 4))
    >>> prediction = wt.predict(model, "average")
    >>> prediction.mean_gap, prediction.threshold, prediction.margin
    (1000.0, 3000.0, -2000.0)
    """

    behaviour: Behaviour | Literal["undetermined"]
    method: str
    threshold: float
    mean_gap: float
    margin: float
    theorem: str
    setting: str
    pair: tuple[int, int]
    possible: tuple[Behaviour, ...]
    notes: tuple[str, ...] = ()
    limit: LimitTree | None = None


def predict(model: Mixture, method: str, *, alpha: float = 0, beta: float = 0) -> Prediction:
    """Say whether a linkage separates a model's groups as the dimension d grows.

    The mean gaps and traces grow in proportion to d. By default the numbers of samples are fixed.

    Parameters
    ----------
    model : Mixture
        The groups, with their means and covariances.
    method : str
        The linkage: "single", "complete", "average", "weighted", "centroid", "median" or "ward".
    alpha : float
        The quieter group has `d**alpha` samples.
    beta : float
        The other group has `d**beta` samples.

    Returns
    -------
    Prediction
        The behaviour, the threshold that decides it and the theorem behind it.

    Raises
    ------
    InputError
        If `model` is not a Mixture, the linkage is unknown or an exponent is negative.

    References
    ----------
    Borysov, Hannig and Marron (2014), "Asymptotics of hierarchical clustering for growing
    dimension", Journal of Multivariate Analysis 124, 465-479, Theorems 1 and 2.

    Egashira, Yata and Aoshima, "Hierarchical clustering and its asymptotic behaviors in
    high-dimensional settings", Theorems 3.1 and 3.2.

    Examples
    --------
    >>> import widetree as wt
    >>> model = wt.Mixture.isotropic((10, 10), 1000, means=(0, 1), variances=(1, 4))
    >>> wt.predict(model, "average").behaviour, wt.predict(model, "ward").behaviour
    ('B', 'A*')
    """
    model, method = as_mixture(model), one_of("method", method, METHODS)
    setting = asymptotic_setting(alpha, beta)
    pairs = itertools.combinations(range(len(model.sizes)), 2)
    prediction = min(
        (_for_pair(model, method, pair, setting) for pair in pairs), key=lambda each: each.margin
    )
    if len(model.sizes) > 2:
        prediction = _for_many(prediction, model)
    if setting != "A5":
        prediction = _with_growth(prediction, model, alpha, beta)
    return _with_conditions(prediction, model)


def _for_pair(model: Mixture, method: str, pair: tuple[int, int], setting: str) -> Prediction:
    quiet, loud = sorted(pair, key=lambda group: model.traces[group])
    smaller, larger, gap = map(float, (*model.traces[[quiet, loud]], model.mean_gaps[pair]))
    equal = math.isclose(smaller, larger, rel_tol=_ROUNDING)
    if equal:  # either group may be the first
        smaller, (quiet, loud) = larger, sorted(pair, key=lambda group: -model.sizes[group])
    threshold = limit_threshold(method, smaller, larger, model.sizes[quiet])
    lowest = limit_threshold(method, smaller, larger, model.sizes[loud]) if equal else threshold
    tolerance = _ROUNDING * larger * (threshold > 0)
    if method == "ward":
        tolerance /= model.sizes[quiet]

    possible: tuple[Behaviour, ...]
    notes: tuple[str, ...] = ()
    if gap > threshold + tolerance:
        # A centroid draws in its whole group before any other pair forms.
        possible = (Behaviour.A,) if threshold == 0 else (Behaviour.A_STAR,)
    elif gap < lowest - tolerance:
        possible = (Behaviour.B,)
        if method == "complete" and model.sizes[loud] > 2:
            possible, notes = (Behaviour.B, Behaviour.AB), ("Ties decide between B and AB.",)
        elif method == "weighted":
            notes = ("The margin halves with each sample that joins, so B is reached very slowly.",)
    elif lowest + tolerance < gap < threshold - tolerance:
        possible = Behaviour.A_STAR, Behaviour.B
        notes = ("The traces are equal, and the outcome depends on which group forms first.",)
    else:
        possible, notes = BEHAVIOURS, ("On the boundary, the outcome stays random.",)
    margin = gap - threshold if abs(gap - threshold) > tolerance else 0.0
    theorem, pair = _theorem(model, method, setting), (quiet, loud)
    return Prediction(
        _only(possible), method, threshold, gap, margin, theorem, setting, pair, possible, notes
    )


def _theorem(model: Mixture, method: str, setting: str) -> str:
    if method not in ("single", "average", "ward"):
        return "derived from the limit of the distances"
    # Theorem 2 is stated for growing samples only.
    if method == "ward":
        return _EGASHIRA + "3.2" if setting == "A5" else _BORYSOV + "2"
    return _BORYSOV + "1" if model.is_isotropic_gaussian else _EGASHIRA + "3.1"


def _for_many(closest: Prediction, model: Mixture) -> Prediction:
    limit = limit_tree(model, closest.method)
    possible = limit.possible
    if possible == (Behaviour.A, Behaviour.A_STAR):  # equal traces: the theorems' (A)
        possible = (Behaviour.A,)
    tied = limit.tied or len(possible) > 1
    return replace(
        closest,
        behaviour=_only(possible),
        theorem="the limit tree",
        possible=possible,
        notes=("Ties leave the way in which the groups join to chance.",) if tied else (),
        limit=limit,
    )


def _with_growth(fixed: Prediction, model: Mixture, alpha: float, beta: float) -> Prediction:
    ward = fixed.method == "ward"
    covered = (
        model.is_isotropic_gaussian
        and len(model.sizes) == 2
        and fixed.method in ("single", "average", "ward")
        and fixed.setting in (("A4",) if ward else ("A2", "A3", "A4"))
    )
    if not covered:
        note = (
            "With growing samples the theorems cover two isotropic Gaussian groups: single and "
            "average linkage in settings A2 to A4, and Ward's in A4."
        )
        return _without_theorem(fixed, note)
    if not ward or fixed.behaviour == UNDETERMINED:
        return fixed
    if fixed.behaviour != Behaviour.B:
        note = "Simulation does not bear this out if n times the margin per feature stays bounded."
        return replace(fixed, notes=(note,) if alpha >= 0.5 else ())
    region = ward_region(alpha, beta, equal_means=fixed.mean_gap == 0)
    if region is None:
        note = "Theorem 2 leaves a gap here; its authors conjecture B."
        return replace(
            fixed, behaviour=UNDETERMINED, possible=(Behaviour.B, Behaviour.AB), notes=(note,)
        )
    doubted = noise_over_margin(alpha, beta) >= 0 if region == Behaviour.B else alpha >= 0.5
    note = "Noise outlasts Ward's margin at these rates, and simulation does not bear this out."
    return replace(fixed, behaviour=region, possible=(region,), notes=(note,) if doubted else ())


def _with_conditions(prediction: Prediction, model: Mixture) -> Prediction:
    if model.distribution.name == "t":
        note = "(A-ii) fails: each sample of a multivariate t keeps its own scale at any dimension."
        return _without_theorem(prediction, note)
    if any(each.growth >= 1 and each.spikes.any() for each in model.covariances):
        note = "(A-i) fails: a spike keeps its share of the trace at any dimension."
        return _without_theorem(prediction, note)
    doubtful = model.conditions.doubtful
    if doubtful and prediction.behaviour != UNDETERMINED:
        note = f"Not yet small at this dimension: the ratio of {', '.join(doubtful)}. Simulate too."
        return replace(prediction, notes=(*prediction.notes, note))
    return prediction


def _without_theorem(limit: Prediction, note: str) -> Prediction:
    return replace(
        limit, behaviour=UNDETERMINED, theorem="none", possible=BEHAVIOURS, notes=(note,)
    )


def _only(possible: tuple[Behaviour, ...]) -> Behaviour | Literal["undetermined"]:
    return possible[0] if len(possible) == 1 else UNDETERMINED
