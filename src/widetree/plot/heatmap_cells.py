"""The cells of a heatmap: features chosen and ordered, samples binned, values as bytes.

The figure and the report both draw this grid. Nothing here imports matplotlib.
"""

from dataclasses import dataclass

import numpy as np

from widetree._runtime.arrays import Array, Floats, Ints, Matrix
from widetree._runtime.errors import InputError, whole_number
from widetree._runtime.workers import spans
from widetree.engines.linkage import linkage
from widetree.matrices.checks import dense_block
from widetree.matrices.dataset import Dataset
from widetree.matrices.feature_statistics import moments
from widetree.plot import palette
from widetree.plot.strips import Key
from widetree.tree.layout import TreeLayout, lay_out
from widetree.tree.tree import Tree

DEFAULT_FEATURES = 200

_MOST_FEATURES = 5000
_MOST_DISTANCE_BINS = 600
_BLOCK_VALUES = 2**22


@dataclass(frozen=True, eq=False)
class HeatmapCells:
    """`steps[row, column]` indexes `key.colours`.

    Column j averages the leaves from `column_edges[j]` to `column_edges[j + 1]`, and rows follow
    the leaves of `rows` likewise. `rows` is None for a single feature, which has no tree.
    """

    steps: Array
    key: Key
    column_edges: Ints
    row_edges: Ints
    rows: TreeLayout | None
    row_names: tuple[str, ...]
    caption: str


def heatmap_cells(
    dataset: Dataset,
    layout: TreeLayout,
    most_columns: int,
    max_features: int = DEFAULT_FEATURES,
    standardise: bool | None = None,
) -> HeatmapCells:
    """Return a heatmap's cells. By default features are standardised unless they are all 0 or 1."""
    samples = dataset.values.shape[0]
    if samples != layout.tree.n_samples:
        raise InputError(
            f"the data have {samples:,} samples (rows), but the tree has {layout.tree.n_samples:,}"
        )
    max_features = whole_number("max_features", max_features, 1, _MOST_FEATURES)
    if dataset.distances:
        return _distance_grid(dataset.values, layout)
    return _feature_grid(dataset, layout, layout.bins(most_columns), max_features, standardise)


def _feature_grid(
    dataset: Dataset, layout: TreeLayout, edges: Ints, max_features: int, standardise: bool | None
) -> HeatmapCells:
    samples, features = dataset.values.shape
    chosen = np.arange(features)
    if features > max_features:
        chosen = moments(dataset.values).most_variable(max_features)
    means, scores = np.empty((2, len(chosen), len(edges) - 1))
    binary = True
    for part in spans(len(chosen), _BLOCK_VALUES // samples):
        block = dense_block(dataset.values, slice(None), chosen[part])
        block = np.ascontiguousarray(block[layout.tree.leaf_order].T, np.float64)
        block[np.isinf(block)] = np.nan
        binary = binary and bool(((block == 0) | (block == 1) | np.isnan(block)).all())
        means[part] = _bin_means(block, edges)
        scores[part] = _bin_means(_z_scores(block), edges)

    rows = _feature_layout(scores)
    order = np.arange(1) if rows is None else rows.tree.leaf_order
    if not binary if standardise is None else standardise:
        cells = scores[order]
        reach = min(3.0, max(0.5, np.ceil(2 * _limits(np.abs(cells))[1]) / 2))
        key = _key("z-score", palette.DIVERGING, -reach, reach)
    else:
        cells = means[order]
        low, high = (0.0, 1.0) if binary else _limits(cells)
        reach = max(-low, high)
        key = (
            _key("Value", palette.DIVERGING, -reach, reach)
            if low < 0 < high
            else _key("Value", palette.SEQUENTIAL, low, high)
        )
    caption = f"All {features:,} features" if features > 1 else "The only feature"
    if len(chosen) < features:
        caption = f"The {len(chosen):,} most variable of {features:,} features"
    names = tuple(dataset.feature_names[feature] for feature in chosen[order].tolist())
    assert key.limits is not None
    steps = palette.steps(cells, *key.limits)
    return HeatmapCells(steps, key, edges, np.arange(len(names) + 1), rows, names, caption)


def _distance_grid(values: Matrix, layout: TreeLayout) -> HeatmapCells:
    order, edges = layout.tree.leaf_order, layout.bins(_MOST_DISTANCE_BINS)
    bins = len(edges) - 1
    cells = np.empty((bins, bins))
    for part in spans(bins, _BLOCK_VALUES // (len(order) * np.diff(edges).max())):
        row_edges = edges[part.start : part.stop + 1]
        block = dense_block(values, order[row_edges[0] : row_edges[-1]])
        narrowed = _bin_means(block[:, order].astype(np.float64, copy=False), edges)
        cells[part] = _bin_means(narrowed.T, row_edges - row_edges[0]).T
    # In high dimension the diagonal's zeros are far below all else, and would flatten the ramp.
    low, high = _limits(cells[~np.eye(bins, dtype=bool)])
    low = low if low < high else 0.0
    names = tuple(layout.tree.names[i] for i in order.tolist()) if bins == len(order) else ()
    key = _key("Distance", palette.SEQUENTIAL[::-1], low, high)
    steps = palette.steps(cells, low, high)
    return HeatmapCells(steps, key, edges, edges, layout, names, "Distances between the samples")


def _feature_layout(scores: Floats) -> TreeLayout | None:
    if len(scores) < 2:
        return None
    profiles = np.nan_to_num(scores)
    if profiles.shape[0] == profiles.shape[1]:  # a square table could be taken for distances
        profiles = np.pad(profiles, ((0, 0), (0, 1)))
    return lay_out(Tree.from_linkage(linkage(profiles, "ward")))


def _bin_means(block: Floats, edges: Ints) -> Floats:
    """Average each row over the stretches between `edges`, leaving out missing values."""
    if len(edges) > block.shape[1]:
        return block
    known = ~np.isnan(block)
    counts = np.add.reduceat(known, edges[:-1], axis=1, dtype=np.int64)
    sums = np.add.reduceat(np.where(known, block, 0.0), edges[:-1], axis=1)
    means: Floats = np.divide(sums, counts, out=np.full(sums.shape, np.nan), where=counts > 0)
    return means


def _z_scores(block: Floats) -> Floats:
    """Standardise each row. Scaling first keeps the squares of huge and tiny values in range."""
    whole = np.array([0, block.shape[1]])
    scores = block - np.fmin.reduce(block, axis=1, keepdims=True)
    reach = np.fmax.reduce(scores, axis=1, keepdims=True)
    scores /= np.where(reach > 0, reach, 1.0)
    scores -= _bin_means(scores, whole)
    known = np.count_nonzero(~np.isnan(scores), axis=1, keepdims=True)
    spread = np.sqrt(_bin_means(scores * scores, whole) * known / np.maximum(known - 1, 1))
    scores /= np.where(spread > 0, spread, 1.0)
    return scores


def _limits(cells: Floats) -> tuple[float, float]:
    """Return the range of all but the most extreme values, which would wash out the rest."""
    known = cells[np.isfinite(cells)]
    if not known.size:
        return 0.0, 1.0
    low, high = np.quantile(known, [0.01, 0.99])
    return (float(low), float(high)) if low < high else (float(known.min()), float(known.max()))


def _key(heading: str, stops: tuple[str, ...], low: float, high: float) -> Key:
    return Key(heading, palette.ramp(stops, palette.OTHER), limits=(float(low), float(high)))
