"""What was asked of `cluster`, with the defaults filled in."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

from widetree._runtime.errors import InputError, whole_number
from widetree.cluster_tests.significance import checked_alpha
from widetree.matrices.dataset import Dataset
from widetree.metrics.metric import Metric

FINEST = "finest"


@dataclass(frozen=True)
class Settings:
    """`metric` is a name even if a function was given."""

    method: str
    metric: str
    k: int | str | None
    height: float | None
    min_size: int
    alpha: float
    groups: str | None
    optimal_ordering: bool
    seed: int

    @property
    def is_cut(self) -> bool:
        """Whether the user chose where to cut the tree."""
        return isinstance(self.k, int) or self.height is not None


def checked_settings(
    data: Dataset,
    method: str,
    metric: Metric,
    *,
    k: Any,
    height: Any,
    min_size: Any,
    alpha: Any,
    groups: str | None,
    optimal_ordering: bool,
    seed: Any,
) -> Settings:
    """Check every argument now, rather than after a long run."""
    count = data.values.shape[0]
    if count < 2:
        raise InputError(f"clustering needs at least 2 samples; got {count}")
    if k is not None and height is not None:
        raise InputError("give k or height, not both")
    if isinstance(k, str) and k != FINEST:
        raise InputError(f'k must be a whole number or "{FINEST}"; got {k!r}')
    if k == FINEST and not metric.testable:
        raise InputError(f'k="{FINEST}" needs tests, and the metric {metric.name!r} has none')
    if height is not None and not (isinstance(height, Real) and math.isfinite(height)):
        raise InputError(f"height must be a finite number; got {height!r}")
    if groups is not None:
        data.annotation(groups)
    return Settings(
        method,
        metric.name,
        k if k is None or isinstance(k, str) else whole_number("k", k, 1, count),
        None if height is None else float(height),
        whole_number("min_size", min_size, 1, count),
        checked_alpha(alpha),
        data.first_grouping() if groups is None else groups,
        bool(optimal_ordering),
        whole_number("seed", seed, 0),
    )
