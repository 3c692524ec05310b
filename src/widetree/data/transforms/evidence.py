"""Telling sequencing counts and raw intensities from other data, by their values alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from widetree._runtime.arrays import Floats, Ints, Matrix
from widetree.matrices.checks import dense_block, is_lazy

_ROWS, _RUNS, _RUN_LENGTH = 96, 16, 256

# Narrow tables are more often sales or measurements in mixed units than genes or proteins.
_FEW_FEATURES, _SOME_FEATURES, _MANY_FEATURES = 20, 50, 100
# The 99.5th percentile over the median is under 2 for pixels, and tens or hundreds for abundances.
_SOME_TAIL, _LONG_TAIL = 2.5, 4.0
# The means of genes span a factor of 20 or far more, and those of any abundances the second number.
_GENES_RANGE, _SOME_RANGE = 8.0, 2.5
# Logarithms stay below the first number, and embeddings and percentages below the second.
_LOG_RANGE, _EMBEDDING_RANGE = 30, 100
# A mass spectrometer's typical value is above this, and a typical count is below it.
_ION_CURRENT = 1e4
# Counts come down to this, unless a floor or a detection limit holds them up.
_FEW_READS = 5


@dataclass(frozen=True)
class Evidence:
    """What a fixed sample of the values looks like.

    `median`, `tail` and `lowest` are of the positive values: `tail` is their 99.5th percentile over
    the median. `floored` says that many sit on the lowest. `level_range` is the 95th percentile of
    the features' means over the 5th. `background` is the typical size of the negative values.
    """

    features: int
    greatest: float
    median: float
    tail: float
    lowest: float
    floored: bool
    whole_share: float
    has_zeros: bool
    negative_share: float
    background: float
    level_range: float
    depth_range: float
    spread_follows_level: bool
    smooth: bool

    @classmethod
    def of(cls, values: Matrix) -> Self | None:
        """Return None where a glance shows that the values are not abundances."""
        if values.shape[1] < _FEW_FEATURES or values.shape[0] < 2:
            return None
        sample = sample_of(values)
        has_zeros = not sample.all()
        sample[~np.isfinite(sample)] = 0
        greatest = float(sample.max())
        if not 3 < greatest < 1e30 or sample.min() < -1e30:
            return None
        if greatest <= _LOG_RANGE and (sample.min() < 0 or (sample != np.rint(sample)).any()):
            return None
        positive, negative = sample[sample > 0], sample[sample < 0]
        lowest, median, high = np.quantile(positive, [0, 0.5, 0.995]).tolist()
        means, deviations = sample.mean(axis=0), sample.std(axis=0)
        varying = (means > 0) & (deviations > 0)
        if varying.sum() < _FEW_FEATURES // 2:
            return None
        levels, spreads = np.log(means[varying]), np.log(deviations[varying])
        (of_levels, shared), (_, of_spreads) = np.cov(levels, spreads)
        depths = np.abs(sample[:, varying] / means[varying]).mean(axis=1)
        return cls(
            features=values.shape[1],
            greatest=greatest,
            median=median,
            tail=high / median,
            lowest=lowest,
            floored=lowest >= _FEW_READS and np.mean(positive == lowest).item() > 0.02,
            whole_share=float(np.mean(positive == np.rint(positive))),
            has_zeros=has_zeros,
            negative_share=len(negative) / sample.size,
            background=-float(np.median(negative)) if len(negative) else 0.0,
            level_range=float(np.exp(np.ptp(np.quantile(levels, [0.05, 0.95])))),
            depth_range=float(depths.max() / depths[depths > 0].min()),
            spread_follows_level=bool(
                shared > max(0.35 * of_levels, 0.6 * np.sqrt(of_levels * of_spreads))
                and np.median(spreads - levels) > np.log(0.03)
            ),
            smooth=_is_smooth(sample),
        )

    @property
    def undetected_zeros(self) -> bool:
        """Zeros far below every other value mean "not detected"."""
        return self.has_zeros and not self.negative_share and self.lowest > 10 * _FEW_READS

    @property
    def has_background(self) -> bool:
        """Old microarrays scatter their faint probes about 0, far below the bright ones."""
        return 0 < 20 * self.background < self.tail * self.median and self.negative_share < 0.55

    @property
    def may_be_counts(self) -> bool:
        """Enough, where the metric already says that the samples are compositions."""
        return self.reading()[0] == "counts" or (self.whole_share == 1 and not self.negative_share)

    def reading(self) -> tuple[str, bool]:
        """Return "counts", "log2" or "none", and whether the evidence for that is strong."""
        # A mass spectrometer's values are unmistakable even if all features have one level.
        huge = self.median > 100 * _ION_CURRENT and (
            self.undetected_zeros or self.tail > _SOME_TAIL
        )
        abundances = (
            self.tail > _SOME_TAIL and self.spread_follows_level and self.level_range > _SOME_RANGE
        )
        if self.smooth or not (abundances or huge):
            return "none", True
        long_tail = self.tail > _LONG_TAIL
        if self.negative_share:
            plain = self.has_background and self.greatest > 10 * _EMBEDDING_RANGE
            return ("log2", self.features >= 5 * _MANY_FEATURES) if plain else ("none", True)
        if self.features < _SOME_FEATURES:
            return ("log2", False) if self.median > 10 * _ION_CURRENT else ("none", True)
        if self.median > _ION_CURRENT or self.undetected_zeros:
            return "log2", long_tail or huge
        strong = long_tail and self.features >= _MANY_FEATURES
        if self.floored:
            return "log2", strong
        if self.whole_share > 0.8:
            like_genes = self.level_range > _GENES_RANGE or self.features >= 10 * _MANY_FEATURES
            return ("counts", strong) if like_genes else ("none", True)
        if self.greatest <= _EMBEDDING_RANGE:
            return ("none", True) if self.has_zeros else ("log2", False)
        return "counts" if self.has_zeros or self.depth_range > 2 else "log2", strong


def sample_of(values: Matrix) -> Floats:
    """Return some evenly spread rows and runs of features."""
    return dense_block(values, *_sampled(values)).astype(np.float64)


def _sampled(values: Matrix) -> tuple[slice, slice | Ints]:
    count, width = values.shape
    if is_lazy(values):  # a spread sample would compute every chunk
        return slice(_ROWS), slice(_RUNS * _RUN_LENGTH)
    rows = slice(None, None, -(-count // _ROWS))
    if width <= _RUNS * _RUN_LENGTH:
        return rows, slice(None)
    starts = np.linspace(0, width - _RUN_LENGTH, _RUNS, dtype=np.int64)
    return rows, (starts[:, None] + np.arange(_RUN_LENGTH)).ravel()


def _is_smooth(sample: Floats) -> bool:
    """Say whether neighbouring features are alike in level and move together, as pixels do.

    Either alone could come from a table that was sorted by abundance or by cluster.
    """

    def is_gradual(rows: Floats) -> bool:
        distant = rows - np.roll(rows, rows.shape[1] // 3, axis=1)
        return bool(np.square(np.diff(rows)).mean() < 0.3 * np.square(distant).mean())

    logs = np.arcsinh(sample[:: -(-len(sample) // 24)])
    return is_gradual(logs) and is_gradual(logs - logs.mean(axis=0))
