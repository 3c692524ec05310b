"""A bounded random sample of each of several groups."""

import numpy as np

from widetree._runtime.arrays import Ints


def stratified_sample(
    groups: Ints, total: int, fewest: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Return `samples` and `starts`, with group g's draw in `samples[starts[g] : starts[g + 1]]`.

    Groups are numbered from 0, and a negative number is no group. Small groups go in whole, and the
    others share the rest of `total` equally, but get at least `fewest` each.
    """
    shuffled = rng.permutation(np.flatnonzero(groups >= 0))
    ordered = shuffled[np.argsort(groups[shuffled], kind="stable")]
    sizes = np.bincount(groups[ordered])
    ascending = np.sort(sizes)
    shares = (total - np.cumsum(ascending) + ascending) // np.arange(len(sizes), 0, -1)
    kept = np.minimum(sizes, max(fewest, shares.max()))
    ranks = np.arange(len(ordered)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    samples = ordered[ranks < np.repeat(kept, sizes)]
    return samples[np.lexsort((samples, groups[samples]))], np.concatenate([[0], np.cumsum(kept)])
