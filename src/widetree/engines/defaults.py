"""Which linkages go with which metrics, and the defaults."""

from widetree._runtime.errors import InputError, one_of
from widetree.engines.updates import METHODS, ON_SQUARES
from widetree.matrices.dataset import Dataset
from widetree.metrics.metric import Metric, MetricLike
from widetree.metrics.registry import checked_metric, metric_names

DEFAULT_METHOD, DEFAULT_METRIC = "ward", "diffused"


def method_and_metric(
    data: Dataset, method: str | None, metric: MetricLike | None, in_own_units: bool = False
) -> tuple[str, Metric]:
    """Complete a linkage and a metric. A linkage named alone means its usual Euclidean form.

    `in_own_units` asks for heights in the metric's units, which Ward's are not for angles.
    """
    if metric is None:
        usual = DEFAULT_METRIC if method is None else "euclidean"
        metric = "precomputed" if data.distances else usual
    metric = checked_metric(metric)
    if data.distances and not metric.takes_distances:
        raise InputError(f"{data.source or 'the input'} holds distances, so it takes no metric")
    if method is None:
        ward = metric.ward and not (metric.takes_distances or (in_own_units and metric.angular))
        method = DEFAULT_METHOD if ward else "average"
    return method, checked_pair(method, metric)


def checked_pair(method: str, metric: MetricLike) -> Metric:
    """Refuse a linkage and a metric that have no meaning together, and return the metric."""
    one_of("method", method, METHODS)
    metric = checked_metric(metric)
    if method in ON_SQUARES and not _has_geometry(method, metric):
        raise InputError(
            f"{method} linkage needs a Euclidean geometry, so its metric must be one of "
            f"{metric_names(lambda other: _has_geometry(method, other))}; got {metric.name!r}"
        )
    return metric


def _has_geometry(method: str, metric: Metric) -> bool:
    return metric.ward if method == "ward" else metric.centroids
