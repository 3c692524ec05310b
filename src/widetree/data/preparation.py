"""What is done to a data set before its distances are measured."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.errors import InputError, one_of, whole_number
from widetree._runtime.workers import Workers
from widetree.data.containers.conversion import as_dataset
from widetree.data.transforms import formulas
from widetree.data.transforms.automatic import chosen_transform
from widetree.data.transforms.counts import CountModel
from widetree.data.transforms.evidence import Evidence
from widetree.data.transforms.recipe import Recipe, least_value, refuse_negatives, with_features
from widetree.matrices.checks import dense_block, is_lazy, is_sparse, place
from widetree.matrices.dataset import Dataset
from widetree.matrices.feature_statistics import count_missing, moments
from widetree.metrics.metric import Metric, MetricLike
from widetree.metrics.registry import checked_metric

TRANSFORMS = ("auto", "none", "log2", "counts", "proportions", "clr")

_BYTES_WORTH_A_SCAN = 2**30
OFF_SWITCH = 'turn this off with --transform none, or transform="none" in Python'


@dataclass(frozen=True, eq=False)
class Prepared:
    """Data that are ready to cluster, and what was done to them.

    Attributes
    ----------
    dataset : Dataset
        The prepared data.
    steps : tuple of str
        A sentence for each thing that was done.
    record : dict
        The same as JSON values, as ``run.json`` holds them.
    recipe : Recipe
        The fitted preparation, whose ``apply`` prepares new samples in the same way.

    Examples
    --------
    >>> import widetree as wt
    >>> wt.prepare([[0, 1], [3, 7]], transform="log2").steps
    ('Transformed the values to log2(1 + x).',)
    """

    dataset: Dataset
    steps: tuple[str, ...]
    record: dict[str, Any]
    recipe: Recipe


def prepare(
    dataset: Any,
    *,
    transform: str = "auto",
    metric: MetricLike | None = None,
    top_features: int | None = None,
    standardise: bool = False,
    threads: int | None = None,
) -> Prepared:
    """Drop empty features, transform, keep the most variable features, then standardise.

    Parameters
    ----------
    dataset : Dataset, array, sparse matrix, data frame or AnnData
        Samples in rows, with NaN for missing values. It is not modified.
    transform : {"auto", "none", "log2", "counts", "proportions", "clr"}
        ``"auto"`` chooses ``"counts"`` for evident sequencing counts and ``"log2"`` for evident raw
        intensities, and leaves all else alone.
    metric : str, optional
        The metric that will be used. ``"auto"`` leaves sets as they are, and gives proportions to
        Bray-Curtis.
    top_features : int, optional
        How many of the most variable features to keep.
    standardise : bool
        Whether to give each feature mean 0 and variance 1.
    threads : int, optional
        How many threads to use; by default one a core.

    Returns
    -------
    Prepared
        The data, the steps taken and the fitted recipe.

    Raises
    ------
    InputError
        If the transform cannot take the values, a sample has none, or ``"auto"`` finds mixed
        evidence where the choice would change the clusters.

    References
    ----------
    Lun (2018), Overcoming systematic errors caused by log-transformation of normalized
    single-cell RNA sequencing data. Aitchison (1982), The statistical analysis of compositional
    data.

    Examples
    --------
    >>> import widetree as wt
    >>> wt.prepare([[1, 3], [20, 20]], transform="proportions").dataset.values
    array([[0.25, 0.75],
           [0.5 , 0.5 ]])
    """
    data = as_dataset(dataset)
    one_of("transform", transform, TRANSFORMS)
    if top_features is not None:
        top_features = whole_number("top_features", top_features, 1)
    metric = checked_metric("euclidean" if metric is None else metric)
    fitting = _Fitting(data, Recipe(data.feature_names), Workers(threads))
    if data.distances or metric.takes_distances:
        if transform not in ("auto", "none") or top_features or standardise:
            raise InputError("distances cannot be transformed, filtered or standardised")
    elif 0 not in data.values.shape:
        fitting.choose_transform(transform, metric)
        fitting.drop_empty_features()
        fitting.transform(automatic=transform == "auto")
        if top_features or standardise:
            fitting.select_and_scale(top_features, standardise, metric)
    done = fitting.recipe.transform
    record = {
        "transform_requested": transform,
        "transform": "log2" if done == "counts" else done,
        "recipe": done,
        "library_size": fitting.library_size,
        "missing_values": fitting.missing_values,
        "dropped_features": fitting.dropped_features,
        "top_features": top_features,
        "standardise": bool(standardise),
        "features": int(fitting.data.values.shape[1]),
        "steps": fitting.steps,
    }
    return Prepared(fitting.data, tuple(fitting.steps), record, fitting.recipe)


@dataclass
class _Fitting:
    """The data and the recipe so far. Each step adds to both, and says what it did."""

    data: Dataset
    recipe: Recipe
    workers: Workers
    steps: list[str] = field(default_factory=list)
    library_size: float | None = None
    missing_values: int | None = None
    dropped_features: list[str] = field(default_factory=list)

    def choose_transform(self, asked: str, metric: Metric) -> None:
        if asked == "none" or (asked == "auto" and metric.expects == "sets"):
            return
        evidence = Evidence.of(self.data.values) if asked in ("auto", "log2") else None
        if asked == "auto" and metric.expects == "shares":
            if evidence is None or not evidence.may_be_counts:
                return
            asked = "proportions"
        if asked == "auto" and (evidence is None or evidence.reading()[0] == "none"):
            return
        least, chosen = least_value(self.data, self.workers), asked
        if evidence is not None and asked == "auto":
            chosen = chosen_transform(self.data, evidence, least)
        if chosen == "log2" and evidence is not None and evidence.has_background:
            self.recipe = replace(self.recipe, background=evidence.background)
        elif chosen != "none":
            refuse_negatives(least, chosen)
        undetected = (
            asked != chosen == "log2" and evidence is not None and evidence.undetected_zeros
        )
        self.recipe = replace(self.recipe, transform=chosen, undetected_zeros=undetected)
        if undetected:
            self.data = replace(self.data, values=formulas.zeros_as_missing(self.data.values))

    def drop_empty_features(self) -> None:
        data, values = self.data, self.data.values
        samples, features = values.shape
        if values.dtype.kind != "f":
            self.missing_values = 0
            return
        costly = is_lazy(values) or (not is_sparse(values) and values.nbytes > _BYTES_WORTH_A_SCAN)
        # An empty feature shows in the first sample, so that is all that must be read.
        if costly and not np.isnan(dense_block(values, slice(0, 1))).any():
            return
        by_sample, by_feature = count_missing(values)
        if len(empty := np.flatnonzero(by_sample == features)):
            others = f", nor do {len(empty) - 1:,} more" if len(empty) > 1 else ""
            raise InputError(
                f"{place('sample', empty[0], data.sample_names)} has no values{others}; "
                "remove it from the data"
            )
        dropped = [data.feature_names[at] for at in np.flatnonzero(by_feature == samples).tolist()]
        missing = int(by_sample.sum()) - samples * len(dropped)
        self.missing_values, self.dropped_features = missing, dropped
        if dropped:
            self.steps.append(f"Dropped {_counted(len(dropped), 'feature')} with no values.")
            self.recipe = replace(self.recipe, measured=np.flatnonzero(by_feature < samples))
            self.data = with_features(data, self.recipe.measured)
        if missing:
            share = missing / (samples * (features - len(dropped)))
            self.steps.append(
                f"Compared each pair of samples on the features that both have, because of "
                f"{_counted(missing, 'missing value')} ({100 * share:.2g}%)."
            )

    def transform(self, automatic: bool) -> None:
        values, depths = self.data.values, None
        if self.recipe.transform == "none":
            return
        if self.recipe.transform == "counts":
            model, depths = CountModel.fitted(values, self.workers)
            self.recipe = replace(self.recipe, counts=model)
            self.library_size = float(model.depth * model.profile.sum())
        elif self.recipe.transform == "clr":
            shares = formulas.proportions(values, self.data.sample_names)
            shares = shares.data if is_sparse(shares) else shares
            self.recipe = replace(self.recipe, undetected_share=shares[shares > 0].min().item() / 2)
        self.data = self.recipe.transformed(self.data, self.workers, depths)
        self.steps.insert(0, _described(self.recipe, depths, automatic))

    def select_and_scale(self, top_features: int | None, standardise: bool, metric: Metric) -> None:
        least_value(self.data, self.workers)
        spread = moments(self.data.values)
        mean, deviation = spread.mean, spread.deviation
        if top_features is not None and top_features < len(mean):
            kept = spread.most_variable(top_features)
            self.steps.append(f"Kept the {len(kept):,} most variable of {len(mean):,} features.")
            self.recipe = replace(self.recipe, selected=kept)
            self.data, mean, deviation = with_features(self.data, kept), mean[kept], deviation[kept]
        if standardise:
            # Centring would fill a sparse matrix, and changes no difference between samples.
            uncentred = is_sparse(self.data.values) and metric.shift_invariant
            scale = np.where(deviation > 0, deviation, 1)
            self.recipe = replace(self.recipe, centre=None if uncentred else mean, scale=scale)
            self.data = self.recipe.standardised(self.data)
            self.steps.append(
                "Scaled each feature to variance 1, without centring, to keep the data sparse."
                if uncentred
                else "Standardised each feature to mean 0 and variance 1."
            )


def _described(recipe: Recipe, depths: Floats | None, automatic: bool) -> str:
    kind = "counts"
    if depths is not None:
        sequenced = depths[depths > 0] if depths.any() else np.ones(1)
        fold = sequenced.max() / sequenced.min()
        done = (
            f"corrected each sample for its library size (a {fold:,.1f}-fold range) and took log2, "
            "as the mean after thinning the reads to a common depth"
        )
    elif recipe.transform == "log2":
        kind, done = "raw intensities", "transformed the values to log2(1 + x)"
        if recipe.background:
            done = (
                "took the generalised log2, which keeps negative values and is linear within the "
                f"background of {recipe.background:.3g}"
            )
        done += ", with zeros as missing (not detected)" * recipe.undetected_zeros
    elif recipe.transform == "clr":
        done = (
            "took centred log-ratios, with any zero as half the least proportion "
            f"({recipe.undetected_share:.2g})"
        )
    else:
        done = "divided each sample by its total, to give proportions"
    if automatic:
        return f"The values look like {kind}, so widetree {done} ({OFF_SWITCH})."
    return f"{done[0].upper()}{done[1:]}."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
