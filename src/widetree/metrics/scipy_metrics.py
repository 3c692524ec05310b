"""SciPy's other metrics, and the user's own functions."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform

from widetree._runtime.arrays import Floats, Index, Matrix
from widetree._runtime.errors import InputError
from widetree._runtime.memory import reserve
from widetree._runtime.workers import Workers
from widetree.distances.tiles import ROUNDED_ZERO, Distances, positions
from widetree.matrices.checks import dense_block, place
from widetree.metrics.differences import loaded
from widetree.metrics.metric import Metric, Samples
from widetree.metrics.small_inputs import of_condensed

_ALIASES = {"s": "seuclidean", "se": "seuclidean", "mah": "mahalanobis", "mahal": "mahalanobis"}
_OF_SETS = ("dice", "matching", "yule", "rogerstanimoto", "russellrao", "sokalsneath")
_OF_SHARES = ("braycurtis", "jensenshannon")


class ScipyMetric(Metric):
    def __init__(self, rule: str | Callable[..., float]) -> None:
        self.rule: Any = _ALIASES.get(rule, rule) if isinstance(rule, str) else rule
        self.is_function, self.fitted = callable(rule), self.rule in _ALIASES.values()
        self.name = str(getattr(rule, "__name__", "a function") if callable(rule) else self.rule)
        if rule in _OF_SETS or rule in _OF_SHARES:
            self.expects = "sets" if rule in _OF_SETS else "shares"

    def distances(self, samples: Samples, squared: bool) -> Distances:
        return ScipyDistances(loaded(samples.values), self.rule, samples.names)

    def small(self, rows: Floats, squared: bool) -> Floats | None:
        quick = not self.is_function and len(rows) * rows.size <= 10**6
        return of_condensed(pdist(rows, self.rule), squared) if quick else None


class ScipyDistances(Distances):
    def __init__(self, values: Matrix, metric: Any, names: Sequence[str]) -> None:
        self.values, self.metric, self.names = values, metric, names
        self.count, features = values.shape
        self.options = _fitted_options(values, metric)
        self.row_bytes = 8 * features
        self.largest_side = min(self.largest_side, 2**21 // features)
        per_feature = features if "VI" in self.options else 10 if metric == "jensenshannon" else 1
        self.cost = features * per_feature + (50_000 if callable(metric) else 5)

    def allowed_workers(self, workers: Workers) -> Workers:
        """A user's function need not be thread-safe."""
        return Workers(1) if callable(self.metric) and workers.cluster is None else workers

    def tile(self, rows: Index, columns: Index) -> Floats:
        first = dense_block(self.values, rows).astype(np.float64)
        tile: Floats
        if rows is columns:
            tile = squareform(pdist(first, self.metric, **self.options))
        else:
            second = dense_block(self.values, columns).astype(np.float64)
            tile = cdist(first, second, self.metric, **self.options)
        if not np.isfinite(tile).all():
            row_numbers, column_numbers = (positions(at, self.count) for at in (rows, columns))
            tile[row_numbers[:, None] == column_numbers] = 0
            for a, b in np.argwhere(~np.isfinite(tile))[:1]:
                raise InputError(
                    f"the {getattr(self.metric, '__name__', self.metric)} distance between "
                    f"{place('row', row_numbers[a], self.names)} and "
                    f"{place('row', column_numbers[b], self.names)} is {tile[a, b]}"
                )
        tile[(tile < 0) & (tile > -ROUNDED_ZERO)] = 0
        return tile


@functools.cache
def scipy_knows(metric: Any) -> bool:
    try:
        pdist(np.array([[0.0, 1], [1, 0], [1, 1]]), metric)
    except ValueError:
        return False
    return True


def _fitted_options(values: Matrix, metric: object) -> dict[str, Any]:
    """Fit, on all rows, what SciPy would otherwise fit on each tile's."""
    variances = metric == "seuclidean"
    if not variances and metric != "mahalanobis":
        return {}
    samples, features = values.shape
    reserve(16 * samples * features, f"the {metric} metric")
    whole = dense_block(values, slice(None)).astype(np.float64)
    if variances:
        spread = whole.var(axis=0, ddof=1)
        if not spread.all():
            raise InputError(f"column {spread.argmin()} is constant, so {metric} is undefined")
        return {"V": spread}
    if samples <= features:
        raise InputError(f"{metric} needs more samples than features; got {samples} x {features}")
    try:
        return {"VI": np.linalg.inv(np.atleast_2d(np.cov(whole.T))).T.copy()}
    except np.linalg.LinAlgError as error:
        raise InputError(f"{metric} is undefined: the features' covariance is singular") from error
