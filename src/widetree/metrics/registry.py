"""From a metric's name and the user's input to its distances."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from widetree._runtime.arrays import Matrix
from widetree._runtime.errors import InputError
from widetree._runtime.workers import Workers
from widetree.denoise.cures import CURES
from widetree.distances.precomputed import checked_precomputed, looks_like_distances
from widetree.distances.tiles import Distances
from widetree.matrices.checks import as_matrix, check_values
from widetree.metrics.plain import ORDINARY, loaded, loaded_if_small, ordinary_distances

Metric: TypeAlias = str | Callable[..., float]

METRICS = (*ORDINARY, *CURES, "precomputed")

# Under these, adding a sample changes the distances between the others.
FITTED_TO_SAMPLES = (*CURES, "centred-correlation", "seuclidean", "mahalanobis")

_ALIASES = {"s": "seuclidean", "se": "seuclidean", "mah": "mahalanobis", "mahal": "mahalanobis"}


def checked_metric(metric: object) -> Metric:
    """Return a function as it is, and a known name in lower case."""
    if callable(metric):
        return metric
    if isinstance(metric, str):
        name = metric.lower()
        if name in METRICS:
            return name
        from widetree.metrics.scipy_metrics import scipy_knows

        if scipy_knows(name):
            return _ALIASES.get(name, name)
    raise InputError(
        f"metric must be one of {', '.join(METRICS)}, another of SciPy's metrics or a function; "
        f"got {metric!r}"
    )


def distances_for(
    values: Matrix,
    metric: Metric,
    workers: Workers,
    squared: bool = False,
    *,
    memory: float | None = None,
    allow_missing: bool = True,
    sample_names: Sequence[str] = (),
    feature_names: Sequence[str] = (),
) -> Distances:
    """Check the input and return its distances, or with `squared` their Euclidean squares."""
    metric = checked_metric(metric)
    if metric == "precomputed":
        return checked_precomputed(values, squared, workers, sample_names)
    values = loaded_if_small(as_matrix(values))
    extent = check_values(
        values,
        allow_missing=allow_missing and metric in METRICS,
        sample_names=sample_names,
        feature_names=feature_names,
        workers=workers,
    )
    if not extent.missing and looks_like_distances(values, extent, workers):
        raise InputError(
            "this matrix is symmetric and non-negative with a zero diagonal, like distances: pass "
            'metric="precomputed". If its rows really are samples, append a column of zeros'
        )
    if callable(metric) or metric not in METRICS:
        from widetree.metrics.scipy_metrics import ScipyDistances

        return ScipyDistances(loaded(values), metric, sample_names)
    if metric in CURES:
        from widetree.denoise.shifted_distances import cured_distances

        plain = ordinary_distances(values, "euclidean", extent, True, sample_names)
        return cured_distances(plain, metric, squared, workers, memory)
    return ordinary_distances(values, metric, extent, squared, sample_names, feature_names)
