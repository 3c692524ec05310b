"""Unbiased estimates of known groups' moments from their distances, and intervals for the gaps."""

from dataclasses import dataclass

import numpy as np

from widetree._runtime.arrays import Floats, Ints

# Groups with fewer samples have a mean and a trace, but no estimate of their uncertainty.
FEWEST_FOR_INTERVALS = 4

_TINY = 1e-100


@dataclass(frozen=True, eq=False)
class GroupMoments:
    """Estimates for groups with covariances S and means mu. NaN marks a group that is too small.

    By group: `traces` (tr S) and `length_variances` (of |x - mu|^2). By pair of groups (g, h):
    `mean_gaps` (|mu_g - mu_h|^2), `products` (tr S_g S_h) and `along` (d' S_g d, for d the
    difference of the means). By sample: `gram`, the inner products of deviations from the group's
    mean, and `projections[i, h]`, the deviation's product with its group's mean less h's.
    """

    starts: Ints
    traces: Floats
    length_variances: Floats
    mean_gaps: Floats
    products: Floats
    along: Floats
    gram: Floats
    projections: Floats

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    @property
    def squares(self) -> Floats:
        """tr S^2 of each group."""
        return np.maximum(self.products.diagonal(), 0)


def estimate_moments(squared: Floats, starts: Ints) -> GroupMoments:
    """Estimate from squared distances in which group g is `starts[g]` to `starts[g + 1]`."""
    sizes, firsts = np.diff(starts), starts[:-1]
    groups = np.repeat(np.arange(len(sizes)), sizes)
    to_group = np.add.reduceat(squared, firsts, axis=1) / sizes
    between = np.add.reduceat(to_group, firsts) / sizes[:, None]
    traces = between.diagonal() * sizes / (2 * (sizes - 1))
    centred = to_group - between[groups]
    gram = (centred[:, groups] + to_group[:, groups].T - squared) / 2
    products = np.add.reduceat(np.add.reduceat(np.square(gram), firsts, axis=1), firsts)

    n = np.where(sizes >= FEWEST_FOR_INTERVALS, sizes, np.nan)
    a, b = traces * (n - 1), products.diagonal().copy()
    q = np.add.reduceat(np.square(gram.diagonal()), firsts)
    squares = ((n - 1) * (n - 2) * b + a**2 - n * (n - 1) * q) / (n * (n - 1) * (n - 2) * (n - 3))
    excess = (n * (n + 1) * q / (n - 1) - 2 * b - a**2) / ((n - 2) * (n - 3))
    products /= np.outer(sizes - 1, sizes - 1)
    np.fill_diagonal(products, squares)

    # Scaled so, a sample's mean distance within its group cancels its own squared length.
    own = centred[np.arange(len(groups)), groups] * (n / (n - 2))[groups]
    projections = (centred - own[:, None]) / 2
    along = np.add.reduceat(np.square(projections), firsts) / (n - 1)[:, None]
    along -= products / sizes + (squares / (n - 2))[:, None]
    mean_gaps = between - traces - traces[:, None]
    return GroupMoments(
        starts, traces, 2 * squares + excess, mean_gaps, products, along, gram, projections
    )


def trace_gap_margins(moments: GroupMoments) -> Floats:
    """Return half the width of each pair's 95% interval for the difference of traces (Welch)."""
    n = moments.sizes
    variances = np.maximum(moments.length_variances, 0) / n + 2 * moments.squares / (n * (n - 1))
    total = variances + variances[:, None]
    margins: Floats = _t_quantile(total, np.square(variances[:, None]) / (n[:, None] - 1))
    return margins * np.sqrt(total)


def mean_gap_intervals(moments: GroupMoments) -> tuple[Floats, Floats]:
    """Return the ends of each pair's 95% interval for the mean gap.

    The estimate's variance is `fixed + slope * gap`, so the interval is all the gaps within reach
    of the estimate by their own variance. A symmetric one fails where a few directions dominate.
    """
    n, gaps = moments.sizes, moments.mean_gaps
    own = 2 * moments.squares / (n * (n - 1))
    fixed = own + own[:, None] + 4 * np.maximum(moments.products, 0) / np.outer(n, n)
    halves = 4 * moments.along / n[:, None]
    slope = np.maximum(halves + halves.T, 0) / np.maximum(gaps, np.sqrt(fixed) + _TINY)
    shares = np.maximum(halves, 0)
    total = fixed + shares + shares.T
    reach = np.square(_t_quantile(total, np.square(shares + own[:, None]) / (n[:, None] - 1)))
    middle = gaps + reach * slope / 2
    half = np.sqrt(reach * (fixed + slope * np.maximum(gaps, 0)) + np.square(reach * slope / 2))
    return middle - half, middle + half


def _t_quantile(total: Floats, uncertainty: Floats) -> Floats:
    """Return Student's 97.5% point at Satterthwaite's degrees of freedom for a summed variance."""
    from scipy.special import stdtrit

    freedom = np.square(total) / (uncertainty + uncertainty.T + _TINY)
    return np.asarray(stdtrit(np.clip(freedom, 3, 1e6), 0.975))
