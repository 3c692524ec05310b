"""Values that are missing because they lie below a detection limit.

Each sample has a limit of its own, and one with a high limit shows only its high values. Samples
with like limits then resemble each other, but only in the features that come near those limits.
"""

import numpy as np

from widetree._runtime.arrays import Matrix
from widetree.matrices.feature_statistics import count_missing, feature_means

_BANDS = 20
# The share of missing values that a band may have beyond the baseline, besides chance.
_SLACK = 0.01
# Two samples need about this many features in common for their distance to be of any use.
_FEWEST_SHARED = 5


def uncensored(values: Matrix) -> Matrix:
    """Return the features that no detection limit touches, or `values` itself if that is all."""
    count, width = values.shape
    if width < _BANDS or values.dtype.kind != "f":
        return values
    missing = count_missing(values)[1] / count
    if not missing.any():
        return values
    means = np.where(missing < 1, feature_means(values), -np.inf)
    bands = np.array_split(np.argsort(means, kind="stable"), _BANDS)
    # What the most abundant features lack is missing at random.
    abundant = missing[np.concatenate(bands[-_BANDS // 4 :])]
    baseline = abundant.mean()
    kept = np.ones(width, bool)
    for band in bands:
        if missing[band].mean() <= baseline + _SLACK + 4 * abundant.std() / np.sqrt(len(band)):
            break
        kept[band] = missing[band] == 0
    if kept.all():
        return values
    clear = values[:, np.flatnonzero(kept)]
    fewest = kept.sum() - count_missing(clear)[0].max()
    return clear if fewest**2 >= _FEWEST_SHARED * kept.sum() else values
