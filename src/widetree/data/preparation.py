"""What is done to a data set before its distances are measured."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from widetree._runtime.arrays import Ints, Matrix
from widetree._runtime.errors import InputError, one_of, whole_number
from widetree._runtime.memory import reserve
from widetree._runtime.workers import Workers
from widetree.data import transforms
from widetree.data.checks import check_values, dense_block, is_lazy, is_sparse, place
from widetree.data.dataset import Dataset
from widetree.data.features import count_missing, moments
from widetree.data.frames import as_dataset

TRANSFORMS = ("auto", "none", "log2")

_METRICS_OF_SETS = frozenset(
    {"jaccard", "tanimoto", "hamming", "dice", "matching", "yule"}
    | {"rogerstanimoto", "russellrao", "sokalsneath"}
)
_BARE_FORMATS = (None, "npy", "FPS")
_FORMATS_OF_COUNTS = ("10x", "featureCounts")
_FORMATS_OF_GENES = ("GCT 1.2", "GCT 1.3", "GEO series matrix", "cBioPortal", "PCL", "CDT")
_PLAIN_FORMATS = ("CSV", "TSV", "Parquet", "xlsx", "xlsm", "xlsb", "xls", "ods")
# A plain table with fewer features than this is not evidently expression.
_FEWEST_GENES = 20
_BYTES_WORTH_A_SCAN = 2**30


@dataclass(frozen=True, eq=False)
class Prepared:
    """The data to cluster, a sentence for each thing done to it, and the same as JSON values."""

    dataset: Dataset
    steps: tuple[str, ...]
    record: dict[str, Any]


def prepare(
    dataset: Any,
    *,
    transform: str = "auto",
    metric: Any = None,
    top_features: int | None = None,
    standardise: bool = False,
    threads: int | None = None,
) -> Prepared:
    """Drop empty features, take logarithms, keep the most variable features, then standardise.

    `transform="auto"` takes logarithms only of a file's evidently unlogged expression values, and
    never for a `metric` that compares sets. Missing values stay NaN. The input is not modified.
    """
    data, workers = as_dataset(dataset), Workers(threads)
    one_of("transform", transform, TRANSFORMS)
    if top_features is not None:
        top_features = whole_number("top_features", top_features, 1)
    steps: list[str] = []
    record: dict[str, Any] = {
        "transform_requested": transform,
        "transform": "none",
        "library_size": None,
        "missing_values": None,
        "dropped_features": [],
        "top_features": top_features,
        "standardise": bool(standardise),
    }
    if data.distances or metric == "precomputed":
        if transform == "log2" or top_features or standardise:
            raise InputError("distances cannot be transformed, filtered or standardised")
    elif 0 not in data.values.shape:
        data = _without_empty_features(data, steps, record)
        if transform == "log2":
            data = _logged_on_request(data, workers, steps, record)
        elif transform == "auto" and not (isinstance(metric, str) and metric in _METRICS_OF_SETS):
            data = _logged_if_evident(data, workers, steps, record)
        if top_features or standardise:
            data = _selected_and_scaled(data, top_features, standardise, workers, steps)
    record |= {"features": int(data.values.shape[1]), "steps": steps}
    return Prepared(data, tuple(steps), record)


def _without_empty_features(data: Dataset, steps: list[str], record: dict[str, Any]) -> Dataset:
    values = data.values
    samples, features = values.shape
    if values.dtype.kind != "f":
        record["missing_values"] = 0
        return data
    costly = is_lazy(values) or (not is_sparse(values) and values.nbytes > _BYTES_WORTH_A_SCAN)
    # An empty feature shows in the first sample, so that is all that must be read.
    if costly and not np.isnan(dense_block(values, slice(0, 1))).any():
        return data
    by_sample, by_feature = count_missing(values)
    if (by_sample == features).any():
        empty = np.flatnonzero(by_sample == features)
        others = f", nor do {len(empty) - 1:,} more" if len(empty) > 1 else ""
        raise InputError(
            f"{place('sample', empty[0], data.sample_names)} has no values{others}; "
            "remove it from the data"
        )
    dropped = [data.feature_names[at] for at in np.flatnonzero(by_feature == samples).tolist()]
    missing = int(by_sample.sum()) - samples * len(dropped)
    record |= {"missing_values": missing, "dropped_features": dropped}
    if dropped:
        steps.append(f"Dropped {_counted(len(dropped), 'feature')} with no values.")
        data = _keeping(data, np.flatnonzero(by_feature < samples))
    if missing:
        share = missing / (samples * (features - len(dropped)))
        steps.append(
            f"Compared each pair of samples on the features that both have, because of "
            f"{_counted(missing, 'missing value')} ({100 * share:.2g}%)."
        )
    return data


def _logged_if_evident(
    data: Dataset, workers: Workers, steps: list[str], record: dict[str, Any]
) -> Dataset:
    if data.source is None or data.format in _BARE_FORMATS or is_lazy(data.values):
        return data
    if data.format in _PLAIN_FORMATS and data.values.shape[1] < _FEWEST_GENES:
        return data
    scale = transforms.Scale.of(data.values)
    known_counts = data.format in _FORMATS_OF_COUNTS and scale.least >= 0 and scale.greatest > 10
    # No logarithm reaches the hundreds, so where the format says expression, the range suffices.
    known_unlogged = data.format in _FORMATS_OF_GENES and scale.least >= 0 and scale.peak > 100
    if not (scale.unlogged or known_counts or known_unlogged):
        return data
    _checked_least(data, workers)
    record["transform"] = "log2"
    if known_counts or scale.counts:
        factors, record["library_size"] = transforms.library_factors(data.values)
        steps.append(
            "The values look like counts, so each sample was scaled to the median library size "
            f"({record['library_size']:,.0f}) and transformed to log2(1 + x)."
        )
        return replace(data, values=transforms.log2(data.values, workers, factors))
    steps.append(
        f"The values look like unlogged expression (up to {scale.greatest:,.0f}), so they were "
        f"transformed to log2(1 + x){', with negative values taken as 0' * (scale.least < 0)}."
    )
    return replace(data, values=transforms.log2(data.values, workers))


def _logged_on_request(
    data: Dataset, workers: Workers, steps: list[str], record: dict[str, Any]
) -> Dataset:
    least = _checked_least(data, workers)
    if least < 0 and (is_lazy(data.values) or not transforms.Scale.of(data.values).unlogged):
        raise InputError(
            f"log2 needs values of 0 or more, but these go down to {least:.6g} and may be "
            "logarithms already; use the transform none"
        )
    record["transform"] = "log2"
    steps.append(
        f"Transformed the values to log2(1 + x){', with negative values taken as 0' * (least < 0)}."
    )
    return replace(data, values=transforms.log2(data.values, workers))


def _selected_and_scaled(
    data: Dataset, top_features: int | None, standardise: bool, workers: Workers, steps: list[str]
) -> Dataset:
    _checked_least(data, workers)
    spread = moments(data.values)
    mean, deviation = spread.mean, spread.deviation
    if top_features is not None and top_features < len(mean):
        kept = spread.most_variable(top_features)
        steps.append(f"Kept the {len(kept):,} most variable of {len(mean):,} features.")
        data, mean, deviation = _keeping(data, kept), mean[kept], deviation[kept]
    if not standardise:
        return data
    values = data.values
    deviation = np.where(deviation > 0, deviation, 1)
    if is_sparse(values):
        values = values.astype(np.float64)
        values.data /= deviation[values.indices]
        steps.append(
            "Scaled each feature to variance 1, without centring, to keep the data sparse."
        )
        return replace(data, values=values)
    if not is_lazy(values):
        reserve(8 * values.size, "standardising", advice="keep fewer features")
    values = values - mean
    values /= deviation
    steps.append("Standardised each feature to mean 0 and variance 1.")
    return replace(data, values=values)


def _checked_least(data: Dataset, workers: Workers) -> float:
    values = data.values
    if is_sparse(values) and values.shape[0] > 1 and not np.isinf(values.data).any():
        return float(np.fmin.reduce(values.data, initial=0))
    return check_values(
        values,
        allow_missing=True,
        sample_names=data.sample_names,
        feature_names=data.feature_names,
        workers=workers,
    ).least


def _keeping(data: Dataset, features: Ints) -> Dataset:
    values: Matrix = data.values
    if isinstance(values, np.ndarray):
        reserve(values.itemsize * len(values) * len(features), "selecting features")
    names = [data.feature_names[at] for at in features.tolist()]
    return replace(data, values=values[:, features], feature_names=names)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
