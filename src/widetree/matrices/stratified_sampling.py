"""Bounded random samples that depend on what the rows hold, and not on where they stand."""

import numpy as np

from widetree._runtime.arrays import Array, Ints


def shuffled(keys: Array, rng: np.random.Generator) -> Ints:
    """Return the rows in a random order, which follows their `keys` if the rows are moved."""
    return rng.permutation(np.argsort(keys, kind="stable"))


def stratified_sample(groups: Ints, order: Ints, total: int, fewest: int) -> tuple[Ints, Ints]:
    """Return `samples` and `starts`, with group g's draw in `samples[starts[g] : starts[g + 1]]`.

    Each group gives its first rows in `order`. Groups are numbered from 0, and a negative number is
    no group. Small groups go in whole, and the others share the rest of `total` equally, but get at
    least `fewest` each.
    """
    order = order[groups[order] >= 0]
    ordered = order[np.argsort(groups[order], kind="stable")]
    sizes = np.bincount(groups[ordered])
    ascending = np.sort(sizes)
    shares = (total - np.cumsum(ascending) + ascending) // np.arange(len(sizes), 0, -1)
    kept = np.minimum(sizes, max(fewest, shares.max()))
    ranks = np.arange(len(ordered)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return ordered[ranks < np.repeat(kept, sizes)], np.concatenate([[0], np.cumsum(kept)])
