"""Whether noise levels differ, which are outlying, and whether a tree follows them."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from widetree._runtime.arrays import Bools, Floats, Ints
from widetree.tree.tree import Tree

# Noise in fewer effective dimensions than this varies too much by chance to have a level.
_FEWEST_DIMENSIONS = 4

_LEVEL = 0.02
# Once a chain has begun, less evidence shows that it goes on.
_FURTHER_LEVEL = 0.05
# Chance variances are estimates, so differences must exceed them by this factor besides.
_MARGIN = 1.2
_UPPER_MERGES = 30
_LOOSE = 0.85
_FEWEST_FOR_OUTLIERS = 5


@dataclass(frozen=True)
class Chain:
    """A run of upper merges that each add a stray noisy sample or two to a quieter cluster.

    `steps` counts them, and is 0 if the tree does not chain. `sound_clusters` is the number of
    clusters in the cut just above the first step.
    """

    steps: int = 0
    sound_clusters: int = 0


def has_levels(variances: Floats) -> bool:
    """Say whether there are enough samples, and enough dimensions to their noise, for any test."""
    return len(variances) > 3 and bool(np.median(variances) < 2 / _FEWEST_DIMENSIONS)


def levels_differ(logs: Floats, variances: Floats, population: int, level: float = _LEVEL) -> bool:
    """Say whether log noise levels vary beyond chance, overall or in their noisiest sample.

    That sample may have been picked from a larger `population`.
    """
    deviations = (logs - np.average(logs, weights=1 / variances)) / np.sqrt(_MARGIN * variances)
    freedom = max(1, len(logs) - 1)
    skew = 2 / (9 * freedom)  # Wilson and Hilferty's quantile of chi-squared
    limit = freedom * (1 - skew + _normal_limit(level) * math.sqrt(skew)) ** 3
    return bool(
        deviations @ deviations > limit or deviations.max() > _normal_limit(level / population)
    )


def find_chain(tree: Tree, logs: Floats, variances: Floats, population: int) -> Chain:
    """Find the longest run from the root in which two merges in three are steps of a chain.

    Equal noise makes average linkage chain too, so a step counts only in a cluster whose levels
    differ beyond chance.
    """
    count = tree.n_samples
    upper = tree.top_down[: min(_UPPER_MERGES, max(2, count // 2))]
    steps = np.zeros(len(upper), bool)
    for place, merge in enumerate(upper):
        stray, bulk = sorted(tree.children[merge], key=tree.sizes.__getitem__)
        if _is_stray(tree, merge, stray, bulk):
            both, level = tree.members(count + merge), _FURTHER_LEVEL if steps.any() else _LEVEL
            noisier = logs[tree.members(stray)].mean() > logs[tree.members(bulk)].mean()
            steps[place] = noisier and levels_differ(logs[both], variances[both], population, level)
    so_far = np.cumsum(steps)
    length = so_far[3 * so_far >= 2 * np.arange(1, len(upper) + 1)].max(initial=0)
    return Chain(int(length), int(steps.argmax()) + 1) if length >= 2 else Chain()


def _is_stray(tree: Tree, merge: int, stray: int, bulk: int) -> bool:
    """A stray is one sample, or a few that are hardly closer to each other than to the bulk."""
    count, sizes = tree.n_samples, tree.sizes
    if sizes[stray] == 1:
        return bool(sizes[bulk] > 1)
    few = sizes[stray] <= min(sizes[bulk] // 4, max(2, count // 200))
    return bool(
        few and tree.monotone_heights[stray - count] >= _LOOSE * tree.monotone_heights[merge]
    )


def find_outliers(levels: Floats, variances: Floats, groups: Ints) -> Bools:
    """Mark levels far above the rest of their group, both for its spread and for chance.

    Samples in no group (a negative number), or in one too small, are compared with everyone.
    """
    logs = np.log(levels)
    chance = 3 * np.log1p(_normal_limit(_LEVEL / len(logs)) * np.sqrt(_MARGIN * variances / 9))
    outliers = _far_above(logs, chance)
    for group in np.flatnonzero(np.bincount(groups[groups >= 0]) >= _FEWEST_FOR_OUTLIERS):
        members = groups == group
        outliers[members] = _far_above(logs[members], chance[members])
    return outliers


def _far_above(logs: Floats, chance: Floats) -> Bools:
    lower, median, upper = np.sort(logs)[np.array([1, 2, 3]) * (len(logs) - 1) // 4]
    fence = np.maximum(max(upper + 2 * (upper - lower), median + math.log(1.25)), median + chance)
    far: Bools = logs > (fence if len(logs) >= _FEWEST_FOR_OUTLIERS else math.inf)
    return far


def _normal_limit(level: float) -> float:
    return -NormalDist().inv_cdf(level)
