"""The table of metrics that compare two rows with no regard to the other samples' noise."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from widetree._runtime.arrays import Matrix
from widetree._runtime.errors import InputError
from widetree._runtime.memory import SMALL_JOB, reserve
from widetree.distances.difference_kernels import ABSOLUTES, LARGEST, MISMATCHES
from widetree.distances.feature_sums import FEW_SAMPLES, Euclidean, Folded
from widetree.distances.missing_values import PairwiseComplete
from widetree.distances.points import Points, safe_unit, unit_rows
from widetree.distances.ranks import ranks
from widetree.distances.tiles import Distances
from widetree.matrices.checks import Extent, blocks, is_lazy, place
from widetree.matrices.feature_statistics import feature_means
from widetree.metrics.binary_check import is_binary, why_not_binary

ANGULAR = ("cosine", "correlation", "spearman", "centred-correlation")
ORDINARY = (
    "euclidean",
    "sqeuclidean",
    *ANGULAR,
    "cityblock",
    "chebyshev",
    "hamming",
    "jaccard",
    "tanimoto",
)


def ordinary_distances(
    values: Matrix,
    metric: str,
    extent: Extent,
    squared: bool,
    names: Sequence[str] = (),
    feature_names: Sequence[str] = (),
) -> Distances:
    """Return the distances of a checked matrix.

    With `squared`, they are the squared Euclidean distances between the rows that the metric
    compares, which for the angular metrics have length 1.
    """
    if metric in ("hamming", "jaccard", "tanimoto"):
        return _overlap(loaded(values), metric, extent, names, feature_names)
    if values.shape[0] > FEW_SAMPLES or extent.missing or metric == "spearman":
        values = loaded(values)
    if metric in ANGULAR:
        return _angular(values, metric, extent, squared, names)
    unit = safe_unit(extent.magnitude)
    points = _scaled(values, unit)
    if metric in ("cityblock", "chebyshev"):
        if extent.missing:
            return PairwiseComplete(points, metric, names, unit=unit)
        return Folded(points, ABSOLUTES if metric == "cityblock" else LARGEST, unit=unit)
    root = metric == "euclidean" and not squared
    if not (root or squared):
        if not 1e-150 < unit < 1e150:
            raise InputError(
                f"values of size {extent.magnitude:.0e} have squares beyond floating-point range; "
                "rescale the data"
            )
        unit *= unit
    if extent.missing:
        return PairwiseComplete(points, "sqeuclidean", names, root=root, unit=unit)
    return Euclidean(points, root=root, unit=unit)


def loaded(values: Matrix, unless_over: float = np.inf) -> Matrix:
    """Compute a Dask array, for work that reads it many times."""
    if not is_lazy(values) or values.nbytes > unless_over:
        return values
    reserve(2 * values.nbytes, "loading this Dask array")
    return np.asarray(values)


def loaded_if_small(values: Matrix) -> Matrix:
    return loaded(values, SMALL_JOB)


def _scaled(values: Matrix, unit: float) -> Points:
    return Points(values, scales=None if unit == 1 else np.full(values.shape[0], 1 / unit))


def _angular(
    values: Matrix, metric: str, extent: Extent, squared: bool, names: Sequence[str]
) -> Distances:
    points = Points(ranks(values) if metric == "spearman" else values)
    if metric == "centred-correlation":
        points = replace(points, origin=feature_means(values))
    if not extent.missing:
        points = unit_rows(points, metric != "cosine", metric, names)
        return Euclidean(points, factor=1 if squared else 0.5)
    if metric != "spearman":
        points = replace(points, scales=_scaled(values, safe_unit(extent.magnitude)).scales)
    kind = "cosine" if metric == "cosine" else "correlation"
    return PairwiseComplete(points, kind, names, factor=2 if squared else 1)


def _overlap(
    values: Matrix, metric: str, extent: Extent, names: Sequence[str], feature_names: Sequence[str]
) -> Distances:
    from widetree.distances.set_overlap import Bits, Tanimoto

    binary = is_binary(values, extent)
    if metric == "jaccard" and not binary:
        reason = why_not_binary(values, extent, names, feature_names)
        raise InputError(f"jaccard needs binary data, but {reason}")
    if metric == "tanimoto" and extent.least < 0:
        rows, features, block = next(found for found in blocks(values) if (found[2] < 0).any())
        row, column = np.argwhere(block < 0)[0]
        raise InputError(
            f"tanimoto needs counts, but {place('row', rows.start + row, names)}, "
            f"column {features.start + column} is {block[row, column]:g}"
        )
    points = _scaled(values, 1 if metric == "hamming" else safe_unit(extent.magnitude))
    if extent.missing:
        return PairwiseComplete(points, "hamming" if metric == "hamming" else "tanimoto", names)
    if binary:
        return Bits(values, jaccard=metric != "hamming")
    if metric == "hamming":
        return Folded(points, MISMATCHES, divisor=values.shape[1])
    return Tanimoto(points)
