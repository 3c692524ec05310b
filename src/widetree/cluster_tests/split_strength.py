"""How strong a tree's splits are: the statistic of the significance tests.

A split's strength is the correlation between the samples' inner products and those of two tight
groups, both U-centred. Like SigClust's index it grows with the sum of squares between the groups,
but it ignores each sample's own noise energy, so a lone outlier has no strength.
"""

from typing import Any

import numpy as np

from widetree._runtime.arrays import Bools, Floats, Ints
from widetree._runtime.jit import kernel
from widetree.cluster_tests.noise_equalising import u_centred

SPLITS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48])

_POLISHES = 4


def patterns(grams: Floats) -> Floats:
    """Return a stack of Gram matrices U-centred and scaled to unit norm, or to zero if flat."""
    hollow = u_centred(grams)
    flat = hollow.reshape(len(grams), -1)
    norms = np.sqrt(np.vecdot(flat, flat))
    rounding = 1e-10 * np.abs(np.trace(grams, axis1=1, axis2=2))
    hollow /= np.where(norms > rounding, norms, np.inf)[:, None, None]
    return hollow


def merge_strengths(pattern: Floats, children: Ints) -> tuple[Floats, Floats]:
    """Return the strength of each merge in a stack of trees, and each tree's strongest contrast."""
    trees, count, _ = pattern.shape
    strengths, contrasts = np.zeros((trees, count - 1)), np.zeros((trees, count))
    links = np.empty((4, 2 * count), np.int64)
    _score_merges(pattern.copy(), children, links, np.empty(2 * count), strengths, contrasts)
    return strengths, contrasts


def strength_of(pattern: Floats, sides: Bools) -> Floats:
    """Return the strengths of (trees, splits, samples) splits in two."""
    count = sides.shape[-1]
    members = sides.astype(np.float64)
    left = members.sum(axis=-1)
    # Rows sum to zero, so one side's sum gives the other two.
    within = np.vecdot(members @ pattern, members)
    usable = (left > 1) & (left < count - 1)
    left = np.where(usable, left, 2)
    return np.where(usable, _strength(within, within, -within, left, count - left, count), 0)


def polished(pattern: Floats, contrasts: Floats) -> Floats:
    """Return the best strength that a few steps of 2-means reach from each tree's contrasts."""
    count = pattern.shape[-1]
    left = np.arange(1, count)
    best = np.zeros(contrasts.shape[:-1])
    for _ in range(_POLISHES):
        scores = contrasts @ pattern
        ascending = np.sort(scores, axis=-1)
        between = np.cumsum(ascending[..., :-1], axis=-1) ** 2 / (left * (count - left))
        cut = 1 + np.argmax(between[..., 1:-1], axis=-1, keepdims=True)
        sides = scores > np.take_along_axis(ascending, cut, axis=-1)
        best = np.maximum(best, strength_of(pattern, sides))
        contrasts = sides.astype(np.float64)
    strongest: Floats = best.max(axis=-1)
    return strongest


def tree_statistics(pattern: Floats, children: Ints) -> Floats:
    """Return, for each tree, the total strength of its best few splits, for each few in `SPLITS`.

    Polishing removes the luck of greedy merging, but cannot credit a tree for a split that it
    missed altogether.
    """
    count = pattern.shape[-1]
    strengths, contrasts = merge_strengths(pattern, children)
    totals = np.cumsum(np.sort(strengths)[:, ::-1], axis=1)
    statistics = totals[:, SPLITS[: np.searchsorted(SPLITS, count // 3, "right")] - 1]
    best = totals[:, 0]
    statistics[:, 0] = np.clip(polished(pattern, contrasts[:, None]), best, 2 * best)
    return statistics


def _strength(first: Any, second: Any, cross: Any, a: Any, b: Any, n: int) -> Any:
    """Return the strength of splitting a samples from b, given the sums within and across them."""
    gain = (first * b / a + second * a / b - 2 * cross) / (a + b)
    fourth_powers = (b * b / a + a * a / b) / (a + b) ** 2
    return gain / np.sqrt(1 - 1 / (n - 1) - (fourth_powers - 1 / n) * n / (n - 2))


_compiled_strength = kernel(_strength)


@kernel
def _score_merges(
    pattern: Floats,
    children: Ints,
    links: Ints,
    within: Floats,
    strengths: Floats,
    contrasts: Floats,
) -> None:
    # A cluster is a linked list of samples, whose head's row holds the sum of their rows.
    head, tail, size, following = links[0], links[1], links[2], links[3]
    count = pattern.shape[1]
    for tree in range(pattern.shape[0]):
        for sample in range(count):
            head[sample], tail[sample], size[sample], within[sample] = sample, sample, 1, 0.0
        best, strongest = 0, -1.0
        for merge in range(count - 1):
            left, right, node = children[tree, merge, 0], children[tree, merge, 1], count + merge
            kept, absorbed = pattern[tree, head[left]], pattern[tree, head[right]]
            cross, sample = 0.0, head[right]
            for _ in range(size[right]):
                cross += kept[sample]
                sample = following[sample]
            for sample in range(count):
                kept[sample] += absorbed[sample]
            following[tail[left]] = head[right]
            head[node], tail[node], size[node] = head[left], tail[right], size[left] + size[right]
            within[node] = within[left] + within[right] + 2 * cross
            if size[left] > 1 and size[right] > 1:
                strength = _compiled_strength(
                    within[left], within[right], cross, size[left], size[right], count
                )
                strengths[tree, merge] = strength
                if strength > strongest:
                    best, strongest = merge, strength
        for side in range(2):
            node = children[tree, best, side]
            sample = head[node]
            for _ in range(size[node]):
                contrasts[tree, sample] = (2 * side - 1) / size[node]
                sample = following[sample]
