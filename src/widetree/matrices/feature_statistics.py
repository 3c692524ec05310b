"""Statistics of features, for every kind of matrix, a block at a time."""

from dataclasses import dataclass

import numpy as np

from widetree._runtime.arrays import Array, Floats, Ints, Matrix
from widetree.matrices.checks import blocks, is_sparse


@dataclass(frozen=True)
class FeatureMoments:
    """Each feature's mean and sample standard deviation over the values that it has."""

    mean: Floats
    deviation: Floats

    def most_variable(self, count: int) -> Ints:
        return np.sort(np.argsort(-self.deviation, kind="stable")[:count])


def count_missing(values: Matrix) -> tuple[Ints, Ints]:
    """Return how many values each sample lacks, and how many each feature lacks."""
    by_sample, by_feature = (np.zeros(count, np.int64) for count in values.shape)
    if is_sparse(values):
        gaps = np.flatnonzero(np.isnan(values.data))
        np.add.at(by_sample, np.searchsorted(values.indptr, gaps, "right") - 1, 1)
        np.add.at(by_feature, values.indices[gaps], 1)
        return by_sample, by_feature
    for rows, features, block in blocks(values):
        if (gaps := np.isnan(block)).any():
            by_sample[rows] += gaps.sum(axis=1)
            by_feature[features] += gaps.sum(axis=0)
    return by_sample, by_feature


def moments(values: Matrix) -> FeatureMoments:
    """Work within each feature's own range, so that offsets and extreme scales do no harm."""
    if is_sparse(values):
        return _sparse_moments(values)
    width = values.shape[1]
    least, greatest = np.full(width, np.inf), np.full(width, -np.inf)
    for _, features, block in blocks(values):
        least[features] = np.fmin(least[features], np.fmin.reduce(block))
        greatest[features] = np.fmax(greatest[features], np.fmax.reduce(block))
    unit = np.where(greatest > least, greatest - least, 1)
    count, total, squares = np.zeros((3, width))
    for _, features, block in blocks(values):
        shifted = block - least[features]
        shifted /= unit[features]
        count[features] += len(block)
        if (gaps := np.isnan(shifted)).any():
            shifted[gaps] = 0
            count[features] -= gaps.sum(axis=0)
        total[features] += shifted.sum(axis=0)
        squares[features] += np.einsum("ij,ij->j", shifted, shifted)
    return _from_sums(least, unit, count, total, squares)


def _sparse_moments(values: Matrix) -> FeatureMoments:
    samples, width = values.shape
    gaps = np.isnan(values.data)
    count = samples - np.bincount(values.indices[gaps], minlength=width)
    features, stored = values.indices[~gaps], values.data[~gaps].astype(np.float64)
    # A feature with implicit zeros is measured from 0, and any other from one of its values.
    origin, unit = np.zeros((2, width))
    origin[features] = stored
    origin[np.bincount(features, minlength=width) < count] = 0
    stored -= origin[features]
    np.maximum.at(unit, features, np.abs(stored))
    unit[unit == 0] = 1
    stored /= unit[features]
    total, squares = (np.bincount(features, terms, width) for terms in (stored, stored**2))
    return _from_sums(origin, unit, count.astype(np.float64), total, squares)


def _from_sums(
    origin: Array, unit: Array, count: Array, total: Array, squares: Array
) -> FeatureMoments:
    mean = total / np.maximum(count, 1)
    variance = np.maximum(squares - total * mean, 0) / np.maximum(count - 1, 1)
    return FeatureMoments(origin + unit * mean, unit * np.sqrt(variance))


def feature_means(values: Matrix) -> Floats:
    """Return each feature's mean over the values that it has, or 0 if it has none."""
    count, width = values.shape
    if is_sparse(values):
        gaps = np.isnan(values.data)
        totals = np.bincount(values.indices, np.where(gaps, 0, values.data), width)
        present = count - np.bincount(values.indices[gaps], minlength=width)
        return np.asarray(totals / np.maximum(present, 1))
    totals, present = np.zeros(width), np.full(width, count)
    for _, features, block in blocks(values):
        if np.isnan(sums := block.sum(axis=0, dtype=np.float64)).any():
            sums = np.nansum(block, 0, np.float64)
            present[features] -= np.isnan(block).sum(axis=0)
        totals[features] += sums
    return np.asarray(totals / np.maximum(present, 1))


def is_binary(values: Matrix) -> bool:
    """Say whether the values are 0 and 1, with some of each, apart from any that are missing."""
    parts = [values.data] if is_sparse(values) else (block for _, _, block in blocks(values))
    ones = gaps = 0
    for part in parts:
        ones += (own := int(np.count_nonzero(part == 1)))
        gaps += (missing := int(np.count_nonzero(part != part)))
        if own + missing != np.count_nonzero(part):
            return False
    return bool(0 < ones < np.prod(values.shape) - gaps)
