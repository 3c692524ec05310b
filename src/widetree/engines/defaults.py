"""Which linkages go with which metrics, and the defaults."""

from widetree._runtime.errors import InputError, one_of
from widetree.denoise.cures import CURES, DEFAULT_METHOD, default_metric
from widetree.engines.updates import METHODS, ON_SQUARES
from widetree.matrices.dataset import Dataset
from widetree.metrics.plain import ANGULAR
from widetree.metrics.registry import Metric, checked_metric


def method_and_metric(
    data: Dataset, method: str | None, metric: Metric | None, in_own_units: bool = False
) -> tuple[str, Metric]:
    """Complete a linkage and a metric. A linkage named alone means its usual Euclidean form.

    `in_own_units` asks for heights in the metric's units, which Ward's are not for angles.
    """
    metric = None if metric is None else checked_metric(metric)
    if data.distances:
        if metric not in (None, "precomputed"):
            raise InputError(f"{data.source or 'the input'} holds distances, so it takes no metric")
        metric = "precomputed"
    if metric is None and method is None:
        method = DEFAULT_METHOD
        metric = default_metric(data.values.shape[0])
    elif metric is None:
        metric = "euclidean"
    if method is None:
        geometric = metric != "precomputed" and metric in _metrics_for_squares("ward")
        method = "ward" if geometric and not (in_own_units and metric in ANGULAR) else "average"
    return method, checked_pair(method, metric)


def checked_pair(method: str, metric: Metric) -> Metric:
    """Refuse a linkage and a metric that have no meaning together, and return the metric."""
    one_of("method", method, METHODS)
    metric = checked_metric(metric)
    if method in ON_SQUARES and metric not in (allowed := _metrics_for_squares(method)):
        raise InputError(
            f"{method} linkage needs a Euclidean geometry, so its metric must be one of "
            f"{', '.join(allowed)}; got {metric!r}"
        )
    return metric


def _metrics_for_squares(method: str) -> tuple[str, ...]:
    """List the metrics that Ward, centroid or median linkage accepts."""
    angular = ANGULAR if method == "ward" else ("centred-correlation",)
    return ("euclidean", *angular, *CURES, "precomputed")
