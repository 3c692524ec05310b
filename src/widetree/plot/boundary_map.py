"""What the plot of the data against the boundaries shows, for matplotlib and for the report.

Both axes are square-root scales from 0, which keep the boundaries straight and Ward's clear of
the axis. Nothing here imports matplotlib.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree.diagnosis.diagnose import Diagnosis
from widetree.diagnosis.pairs import Pair
from widetree.plot import palette

_POINTS, _AVERAGE, _WARD = (palette.CLUSTERS[at] for at in (0, 1, 5))
_MOST_NAMED = 6
_MOST_SAMPLES = 2000
_FEW_PAIRS = 15


@dataclass(frozen=True)
class Region:
    """The wedge between two lines from the origin, given by their slopes."""

    lower: float
    upper: float
    colour: str
    label: str
    opacity: float = 0.2


@dataclass(frozen=True, eq=False)
class MapPoints:
    """Rows of (noise gap, mean gap), for the pairs or samples numbered in `indices`."""

    gaps: Floats
    indices: Ints
    radius: float
    colour: str
    label: str


@dataclass(frozen=True, eq=False)
class BoundaryMap:
    """`intervals[pair, axis]` holds the ends of a bar, and `chance` the noise gap within chance.

    `pairs` names the groups behind each point, and `named` lists those that fit beside it.
    """

    limits: tuple[float, float]
    axis_labels: tuple[str, str]
    regions: tuple[Region, ...]
    points: tuple[MapPoints, ...]
    intervals: Floats
    interval_opacity: float
    chance: float | None
    pairs: tuple[tuple[str, str], ...] = ()
    named: tuple[int, ...] = ()

    def ticks(self, axis: int) -> list[float]:
        limit = self.limits[axis]
        ticks = (float(f"{limit * share:.1g}") for share in (0, 0.04, 0.15, 0.4, 0.8))
        return sorted({tick for tick in ticks if tick <= limit})


def boundary_map(diagnosis: Diagnosis) -> BoundaryMap:
    """Place each pair of groups or, without groups, each sample against the quietest tenth."""
    typical = float(np.median(diagnosis.noise)) or float(diagnosis.noise.max()) or 1.0
    if diagnosis.pairs:
        # Estimates for groups of two or three would crowd out those that mean something.
        sound = [pair for pair in diagnosis.pairs if pair.model]
        return _of_pairs(sound or diagnosis.pairs, typical)
    return _of_samples(diagnosis, typical)


def _of_pairs(pairs: Sequence[Pair], typical: float) -> BoundaryMap:
    gaps = _shown([(pair.trace_gap, pair.mean_gap) for pair in pairs], typical)
    intervals = [
        (p.trace_gap_interval or (p.trace_gap,) * 2, p.mean_gap_interval or (p.mean_gap,) * 2)
        for p in pairs
    ]
    ends = _shown(intervals, typical)
    few = len(pairs) <= _FEW_PAIRS
    limits = _limits(*(ends.max(axis=(0, 2)) if few else gaps.max(axis=0)).tolist())
    label = "pair of groups, with 95% intervals"
    points = MapPoints(gaps, np.arange(len(pairs)), 2.5 if few else 1.4, _POINTS, label)
    # Name the pairs deepest in the failing region, leaving out names that would collide.
    places = np.sqrt(gaps / limits)
    named: list[int] = []
    for at in np.argsort(gaps[:, 1] - gaps[:, 0], kind="stable").tolist():
        if (abs(places[named] - places[at]) > (0.6, 0.06)).any(axis=1).all():
            named.append(at)
        if len(named) == _MOST_NAMED:
            break
    return BoundaryMap(
        limits,
        _axis_labels("between two groups"),
        _regions([pair.sizes[0] for pair in pairs]),
        (points,),
        ends,
        0.7 if few else 0.15,
        None,
        tuple(pair.groups for pair in pairs),
        tuple(named),
    )


def _of_samples(diagnosis: Diagnosis, typical: float) -> BoundaryMap:
    gaps = _shown(np.column_stack([diagnosis.noise_gaps, diagnosis.mean_gaps]), typical)
    chance = float(_shown(diagnosis.chance_gap, typical))
    points = []
    for chosen, colour, label in (
        (np.flatnonzero(~diagnosis.outliers), _POINTS, "sample"),
        (np.flatnonzero(diagnosis.outliers), palette.INK, "outlier"),
    ):
        if len(chosen):
            shown = np.random.default_rng(0).permutation(chosen)[:_MOST_SAMPLES]
            points.append(
                MapPoints(gaps[shown], shown, 2.1 if len(gaps) <= 200 else 1.1, colour, label)
            )
    return BoundaryMap(
        _limits(max(float(gaps[:, 0].max()), chance), float(gaps[:, 1].max())),
        _axis_labels("from the quietest samples"),
        _regions([diagnosis.quiet_samples]),
        tuple(points),
        np.empty((0, 2, 2)),
        0.0,
        chance,
    )


def _regions(quieter_sizes: Sequence[int]) -> tuple[Region, ...]:
    """Ward's boundary depends on the size of the quieter group, so several pairs give a band."""
    steepest, flattest = 1 / min(quieter_sizes), 1 / max(quieter_sizes)
    ward = "Ward's method fails too" if steepest == flattest else "Ward's may fail too"
    return (
        Region(steepest, 1.0, _AVERAGE, "average and single linkage chain"),
        Region(0.0, steepest, _WARD, ward),
        Region(0.0, flattest, _WARD, ""),
    )


def _limits(right: float, top: float) -> tuple[float, float]:
    right = 1.15 * right or 1.0
    return right, max(1.3 * top, right)


def _axis_labels(against: str) -> tuple[str, str]:
    return f"Noise gap {against} (median noise = 1)", f"Squared mean gap {against}"


def _shown(gaps: object, typical: float) -> Floats:
    """Estimates below zero are drawn at zero, as are the squares that extreme data overflow."""
    with np.errstate(all="ignore"):
        return np.asarray(np.nan_to_num(np.maximum(np.asarray(gaps) / typical, 0), posinf=0))
