"""The metrics by name, and the way from the user's input to its distances."""

from collections.abc import Callable, Sequence
from typing import Any

from widetree._runtime.arrays import Matrix
from widetree._runtime.errors import InputError
from widetree._runtime.memory import SMALL_JOB
from widetree._runtime.workers import Workers
from widetree.distances.precomputed import checked_precomputed, looks_like_distances
from widetree.distances.tiles import Distances
from widetree.matrices.checks import as_matrix, check_values
from widetree.matrices.dataset import Dataset
from widetree.metrics import angular, differences, noise_aware, overlap
from widetree.metrics.metric import Metric, MetricLike, Precomputed, Samples

_LISTED = (
    *(differences.EUCLIDEAN, differences.SquaredEuclidean()),
    *(angular.Cosine(), angular.Correlation(), angular.Spearman(), angular.CentredCorrelation()),
    *(differences.CityBlock(), differences.Chebyshev()),
    *(overlap.Hamming(), overlap.Jaccard(), overlap.TanimotoMetric()),
    *(noise_aware.Diffused(), noise_aware.Graded(), noise_aware.Deflated(), noise_aware.Madd()),
    Precomputed(),
)
METRICS: dict[str, Metric] = {metric.name: metric for metric in _LISTED}


def metric_names(wanted: Callable[[Metric], bool]) -> str:
    """List some of the metrics, for a message."""
    return ", ".join(name for name, metric in METRICS.items() if wanted(metric))


def checked_metric(metric: object) -> Metric:
    """Return the metric for a name, in any case, or for a function of two rows."""
    if isinstance(metric, Metric):
        return metric
    if isinstance(metric, str) and (found := METRICS.get(metric.lower())):
        return found
    from widetree.metrics.scipy_metrics import ScipyMetric, scipy_knows

    if callable(metric) or (isinstance(metric, str) and scipy_knows(metric.lower())):
        return ScipyMetric(metric if callable(metric) else metric.lower())
    raise InputError(
        f"metric must be one of {', '.join(METRICS)}, another of SciPy's metrics or a function; "
        f"got {metric!r}"
    )


def dataset_distances(
    data: Dataset, metric: MetricLike, workers: Workers, squared: bool
) -> Distances:
    """Return `distances_for` a data set, whose names any message then uses."""
    names: dict[str, Any] = {"sample_names": data.sample_names, "feature_names": data.feature_names}
    return distances_for(data.values, metric, workers, squared, **names)


def distances_for(
    values: Matrix,
    metric: MetricLike,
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
    if metric.takes_distances:
        return checked_precomputed(values, squared, workers, sample_names)
    values = differences.loaded(as_matrix(values), SMALL_JOB)
    extent = check_values(
        values,
        allow_missing=allow_missing and metric.missing_values,
        sample_names=sample_names,
        feature_names=feature_names,
        workers=workers,
    )
    if not extent.missing and looks_like_distances(values, extent, workers):
        raise InputError(
            "this matrix is symmetric and non-negative with a zero diagonal, like distances: pass "
            'metric="precomputed". If its rows really are samples, append a column of zeros'
        )
    samples = Samples(values, extent, sample_names, feature_names, workers, memory)
    return metric.distances(samples, squared)
