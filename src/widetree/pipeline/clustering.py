"""The main job."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from widetree._runtime.errors import InputError
from widetree._runtime.workers import Workers
from widetree.data.containers.conversion import as_dataset
from widetree.data.preparation import prepare
from widetree.distances.shared_pass import SharedPass
from widetree.engines.defaults import DEFAULT_METHOD, method_and_metric
from widetree.engines.linkage import in_best_order, reserve_ordering
from widetree.matrices.dataset import Dataset
from widetree.matrices.feature_statistics import is_binary
from widetree.metrics.metric import MetricLike
from widetree.pipeline import wording
from widetree.pipeline.findings import Findings
from widetree.pipeline.result import Result
from widetree.pipeline.settings import checked_settings
from widetree.pipeline.trees import build, unchained


def cluster(
    X: Any,
    k: int | str | None = None,
    method: str | None = None,
    metric: MetricLike | None = None,
    transform: str = "auto",
    seed: int = 0,
    *,
    height: float | None = None,
    min_size: int = 1,
    alpha: float = 0.05,
    samples: str | None = None,
    annotations: Any = None,
    layer: str | None = None,
    representation: str | None = None,
    keep: str | Sequence[str] | None = None,
    drop: str | Sequence[str] | None = None,
    groups: str | None = None,
    top_features: int | None = None,
    standardise: bool = False,
    optimal_ordering: bool = False,
    threads: int | None = None,
    memory: float | None = None,
    client: Any = None,
) -> Result:
    """Read, prepare and cluster the samples of a file, array, sparse matrix, frame or AnnData.

    With neither `k` nor `height`, the clusters are the best supported level among the splits that
    pass significance tests at level `alpha`. With neither `method` nor `metric`, the tree is built
    by the default, which corrects for unequal noise. Data of only 0 and 1 get Jaccard distances.

    Parameters
    ----------
    X : path, array, sparse matrix, data frame, AnnData or Dataset
        The data. Except in a file, the rows are the samples.
    k : int or "finest", optional
        The number of clusters to cut the tree into, or "finest" for every supported split.
    method : str, optional
        Any method of `linkage`. Named alone, it uses Euclidean distances.
    metric : str or callable, optional
        A metric's name, or a function of two rows. Named alone, it gets Ward's linkage if it has a
        Euclidean geometry, and otherwise the default's tree of its distances, or average linkage
        if that has the same clusters. With "precomputed", X holds distances.
    transform : str
        Any transform of `prepare`. "auto" takes logarithms of evident counts and raw intensities.
    seed : int
        The same seed gives the same tests and diagnosis. The tree does not depend on it.
    height : float, optional
        The height to cut the tree at, instead of `k`.
    min_size : int
        Samples in smaller clusters than this are left unassigned, with the label 0.
    alpha : float
        The greatest chance that the tests make any false split.
    samples : {"rows", "columns"}, optional
        Where a file has its samples, as in `read`.
    annotations : path, data frame or mapping, optional
        A sample sheet, as in `read`.
    layer, representation : str, optional
        Which matrix of an AnnData to use, as in `read`.
    keep, drop : str or sequence of str, optional
        Columns to use as features, or to leave out, as in `read`.
    groups : str, optional
        The annotation whose groups the diagnosis compares; by default, the first that has groups.
    top_features : int, optional
        How many of the most variable features to keep.
    standardise : bool
        Whether to give each feature mean 0 and variance 1.
    optimal_ordering : bool
        Flip branches so that neighbouring leaves' distances have the least sum.
    memory : float, optional
        The budget in bytes; by default, what is available.
    threads : int, optional
        By default, one for each usable core. The result does not depend on it.
    client : dask.distributed.Client, optional
        A cluster to compute on.

    Returns
    -------
    Result
        The tree and the labels, with the diagnosis, tests and silhouettes computed on first use.

    Raises
    ------
    InputError
        If the data or an argument cannot be used, or both `k` and `height` are set.
    TooLargeError
        If the job cannot fit, or is past the limit of its metric or of optimal ordering.

    References
    ----------
    Ward (1963), Hierarchical grouping to optimize an objective function. Journal of the American
    Statistical Association 58, 236-244.

    Kimes, Liu, Hayes and Marron (2017), Statistical significance for hierarchical clustering.
    Biometrics 73, 811-821.

    Examples
    --------
    >>> import numpy as np
    >>> import widetree as wt
    >>> X = np.random.default_rng(0).normal(size=(12, 50))
    >>> X[6:] += 3
    >>> labels = wt.cluster(X).labels
    >>> (labels == labels[0]).astype(int).tolist()
    [1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0]
    """
    choices = {"layer": layer, "representation": representation, "keep": keep, "drop": drop}
    data = _dataset(X, samples, annotations, choices)
    untransformed = transform in ("auto", "none") and not standardise and not data.distances
    if method is None and metric is None and untransformed and is_binary(data.values):
        metric = "jaccard"
    free_choice = method is None and height is None
    method, metric = method_and_metric(data, method, metric, in_own_units=height is not None)
    if metric.takes_distances and not data.distances:
        data = replace(data, distances=True)
    settings = checked_settings(
        data,
        method,
        metric,
        k=k,
        height=height,
        min_size=min_size,
        alpha=alpha,
        groups=groups,
        optimal_ordering=optimal_ordering,
        seed=seed,
    )
    if optimal_ordering:
        reserve_ordering(data.values.shape[0], memory)
    prepared = prepare(
        data,
        transform=transform,
        metric=metric,
        top_features=top_features,
        standardise=standardise,
        threads=threads,
    )
    data = prepared.dataset
    passes = SharedPass(data.values)
    with Workers(threads, client) as workers, passes.reusing():
        built = build(data, method, metric, workers, memory)
        if free_choice and method != DEFAULT_METHOD:
            built = unchained(built, data, metric, workers, memory)
        tree = built.tree
        if optimal_ordering:
            tree = in_best_order(tree, data.values, metric, workers, memory)
    embedded = built.embedding is not None and not metric.embeds
    if embedded:
        settings = replace(settings, method=DEFAULT_METHOD)
    remarks = wording.unasked(data.notes, prepared.steps)
    steps = [*wording.unasked(data.notes, ()), *prepared.steps]
    findings = Findings(
        data, tree, settings, metric, passes, method, built.embedding, threads, client, remarks
    )
    return Result(
        dataset=data,
        tree=tree,
        labels=findings.labels,
        settings=settings,
        preparation=prepared.record,
        fitted_preparation=prepared.recipe,
        engine=built.engine,
        built_by=wording.recipe(settings.method, metric, embedded),
        methods=wording.methods(settings, metric, steps, tree.n_samples, embedded),
        _findings=findings,
    )


def _dataset(X: Any, samples: str | None, annotations: Any, choices: dict[str, Any]) -> Dataset:
    if isinstance(X, str | os.PathLike):
        from widetree.io.reading import read

        return read(X, samples, annotations, **choices)
    if samples not in (None, "rows"):
        raise InputError("samples applies to files; in an array or frame the rows are the samples")
    if annotations is None:
        return as_dataset(X, **choices)
    from widetree.io.sample_sheets.annotate import annotate

    return annotate(as_dataset(X, **choices), annotations)
