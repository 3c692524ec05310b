"""Whether a tree is an artefact of unequal noise, with or without known groups."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from widetree._runtime.arrays import Bools, Floats, Ints, Matrix, frozen
from widetree._runtime.errors import InputError
from widetree._runtime.workers import Workers
from widetree.data.containers.conversion import as_dataset
from widetree.diagnosis.chaining import (
    Chain,
    find_chain,
    find_outliers,
    has_levels,
    levels_differ,
)
from widetree.diagnosis.noise_survey import LANDMARKS, Survey, survey_noise
from widetree.diagnosis.pairs import Pair, diagnose_pairs
from widetree.diagnosis.verdict import VerdictFacts, verdict
from widetree.engines.batches import link_stack
from widetree.engines.defaults import DEFAULT_METHOD, checked_pair
from widetree.engines.updates import ON_SQUARES
from widetree.matrices.dataset import Dataset, is_unknown
from widetree.matrices.stratified_sampling import stratified_sample
from widetree.metrics.metric import Metric, MetricLike
from widetree.metrics.registry import checked_metric, dataset_distances, distances_for
from widetree.tree.supplied import tree_for
from widetree.tree.tree import Tree

# Pairs grow with the square of this. Smaller groups than these are left out.
MOST_GROUPS = 60

_EUCLIDEAN_LINKAGES = ("average", "ward")


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """What `diagnose` found. Noise levels and gaps are squared Euclidean lengths.

    Attributes
    ----------
    verdict : str
        The finding and what to do, in two or three sentences.
    chaining : bool
        Whether the tree diagnosed adds noisy samples one by one instead of joining groups.
    ordinary_chaining : dict
        The same for the Euclidean trees, under "average" and "ward".
    unequal_noise : bool
        Whether the samples' noise levels differ beyond chance.
    effective_dimension : float
        The number of independent features that the noise behaves like.
    noise : ndarray
        Each sample's noise level: the estimate that the default and `deflated` correct for.
    outliers : ndarray of bool
        Whether each sample's level is far above the rest of its group.
    noise_gaps, mean_gaps : ndarray
        How each sample differs from the quietest tenth of the samples, in noise and in mean.
    chance_gap : float
        Noise gaps up to this would arise with equal noise.
    quiet_samples : int
        How many samples have a noise gap of no more than `chance_gap`.
    pairs : tuple of Pair
        Each pair of known groups.
    skipped_groups : tuple of str
        Groups that are in no pair: those of one sample, and any beyond the largest 60.

    Examples
    --------
    >>> import numpy as np
    >>> import widetree as wt
    >>> X = np.random.default_rng(0).normal(size=(20, 500))
    >>> X[10:] *= 2
    >>> found = wt.diagnose(X)
    >>> found.unequal_noise, found.ordinary_chaining["average"]
    (True, True)
    """

    verdict: str
    chaining: bool
    ordinary_chaining: dict[str, bool]
    unequal_noise: bool
    effective_dimension: float
    noise: Floats
    outliers: Bools
    noise_gaps: Floats
    mean_gaps: Floats
    chance_gap: float
    quiet_samples: int
    pairs: tuple[Pair, ...]
    skipped_groups: tuple[str, ...]

    def __repr__(self) -> str:
        return f"Diagnosis({self.verdict})"

    def __str__(self) -> str:
        return self.verdict


def diagnose(
    X: Any,
    groups: Iterable[Any] | str | None = None,
    *,
    tree: Any = None,
    method: str | None = None,
    metric: MetricLike | None = None,
    seed: int = 0,
    threads: int | None = None,
    client: Any = None,
) -> Diagnosis:
    """Estimate each sample's noise, and say whether a tree follows it instead of the groups.

    Parameters
    ----------
    X : array, sparse matrix, data frame, AnnData or Dataset
        Samples in rows. It is not transformed.
    groups : iterable or str, optional
        A label a sample, with None, NaN or "" for unknown, or the name of an annotation of X.
    tree : Tree or linkage matrix, optional
        The tree to diagnose. Without it, that is the one that `method` and `metric` build.
    method : str, optional
        By default "average", or "ward" for a metric that allows for unequal noise.
    metric : str or callable, optional
        By default "euclidean". With "precomputed", X holds Euclidean distances.
    seed : int
        The same seed draws the same samples of large data, and the same simulations.
    threads : int, optional
        By default, one for each usable core. The result does not depend on it.
    client : dask.distributed.Client, optional
        A cluster to compute on.

    Returns
    -------
    Diagnosis
        The verdict, each sample's noise, and a prediction for each pair of groups.

    Raises
    ------
    InputError
        If the data cannot be used, or `groups` or `tree` does not match their samples.

    References
    ----------
    Egashira, Yata and Aoshima, Hierarchical clustering and its asymptotic behaviors in
    high-dimensional settings.

    Examples
    --------
    >>> import numpy as np
    >>> import widetree as wt
    >>> X = np.random.default_rng(0).normal(size=(20, 500))
    >>> X[10:] *= 2
    >>> wt.diagnose(X).chaining
    True
    """
    dataset = as_dataset(X)
    count = dataset.values.shape[0]
    tree_chosen = not (tree is None and method is None and metric is None)
    metric = checked_metric("euclidean" if metric is None else metric)
    precomputed = dataset.distances or metric.takes_distances
    if tree is None and method is None:
        method = DEFAULT_METHOD if metric.noise_aware else "average"
    if method is not None:
        checked_pair(method, metric)
    tree = None if tree is None else tree_for(tree, dataset)
    names, codes, skipped = _known_groups(groups, dataset)
    plain = metric.euclidean or metric.takes_distances
    same_as = method if plain and method in _EUCLIDEAN_LINKAGES else None

    with Workers(threads, client) as workers:
        surveyed = "precomputed" if precomputed else "euclidean"
        distances = dataset_distances(dataset, surveyed, workers, squared=True)
        values = None if precomputed else dataset.values
        survey = survey_noise(distances, values, workers, seed)
        unit = survey.unit * distances.unit * distances.unit
        euclidean = {
            each: _chain_in(_tree_of(survey.squared.copy(), each, True), survey, survey.rows)
            for each in _EUCLIDEAN_LINKAGES
        }
        if tree is not None:
            chain = _chain_in(tree, survey, np.arange(count))
        elif same_as is not None:
            chain = euclidean[same_as]
        else:
            built = _build(values, survey, str(method), metric, workers)
            chain = _chain_in(built, survey, survey.rows)
        if same_as is not None:
            euclidean[same_as] = chain
        pairs: tuple[Pair, ...] = ()
        if len(names) > 1:
            rows, starts = stratified_sample(codes, survey.order, LANDMARKS, 1)
            if count <= LANDMARKS:
                squared = survey.squared[rows[:, None], rows]
            else:
                squared = distances.matrix(workers, rows) / survey.unit
            sizes = np.bincount(codes[codes >= 0]).tolist()
            features = math.inf if values is None else values.shape[1]
            pairs = diagnose_pairs(squared, starts, names, sizes, unit, features, seed, workers)

    testable = has_levels(survey.variances)
    unequal = testable and levels_differ(np.log(survey.levels), survey.variances, count)
    outliers = find_outliers(survey.levels, survey.smooth_variances, codes)
    worst_first = np.flatnonzero(outliers)[np.argsort(-survey.levels[outliers], kind="stable")]
    ascending, twentieth = np.sort(survey.levels), max(1, count // 20)
    findings = VerdictFacts(
        samples=count,
        identical=not survey.squared.any(),
        testable=testable,
        unequal=unequal,
        noise_ratio=ascending[-twentieth:].mean() / ascending[:twentieth].mean(),
        outliers=[dataset.sample_names[sample] for sample in worst_first.tolist()],
        chain=chain,
        euclidean=euclidean,
        tree_chosen=tree_chosen,
        same_as=same_as,
        default=metric.corrects_noise and method == DEFAULT_METHOD,
        pairs=pairs,
    )
    with np.errstate(over="ignore", invalid="ignore"):  # the squares of huge data are infinite
        return Diagnosis(
            verdict=verdict(findings),
            chaining=chain.steps > 0,
            ordinary_chaining={each: found.steps > 0 for each, found in euclidean.items()},
            unequal_noise=unequal,
            effective_dimension=float(survey.dimension),
            noise=frozen(np.where(survey.estimates > 0, survey.estimates * unit, 0)),
            outliers=frozen(outliers),
            noise_gaps=frozen(survey.noise_gaps * unit),
            mean_gaps=frozen(survey.mean_gaps * unit),
            chance_gap=survey.chance_gap * unit,
            quiet_samples=int((survey.noise_gaps <= survey.chance_gap).sum()),
            pairs=pairs,
            skipped_groups=skipped,
        )


def _chain_in(tree: Tree, survey: Survey, rows: Ints) -> Chain:
    if not has_levels(survey.variances):
        return Chain()
    logs = np.log(survey.levels[rows])
    return find_chain(tree, logs, survey.variances[rows], len(survey.levels))


def _tree_of(matrix: Floats, method: str, squared: bool) -> Tree:
    return Tree.from_linkage(link_stack(matrix[None], method, squared)[0])


def _build(
    values: Matrix | None, survey: Survey, method: str, metric: Metric, workers: Workers
) -> Tree:
    """Build the tree of the surveyed rows."""
    if metric.takes_distances or (metric.from_squares and metric.root):
        return _tree_of(metric.of_squares(survey.squared[None].copy(), workers)[0], method, True)
    if values is None:
        raise InputError(f"the metric {metric.name!r} needs features, but the data are distances")
    squared = method in ON_SQUARES
    chosen = values if values.shape[0] <= LANDMARKS else values[survey.rows]
    return _tree_of(
        distances_for(chosen, metric, workers, squared).matrix(workers), method, squared
    )


def _known_groups(
    groups: Iterable[Any] | str | None, dataset: Dataset
) -> tuple[list[str], Ints, tuple[str, ...]]:
    """Return the groups to compare, each sample's place among them or -1, and those left out."""
    count = dataset.values.shape[0]
    if groups is None:
        return [], np.full(count, -1), ()
    if isinstance(groups, str):
        groups = dataset.annotation(groups)
    if not isinstance(groups, Iterable) or getattr(groups, "ndim", 1) != 1:
        raise InputError("groups must hold one label a sample, or name an annotation")
    labels = ["" if is_unknown(label) else str(label) for label in groups]
    if len(labels) != count:
        raise InputError(f"groups has {len(labels):,} labels for {count:,} samples")
    sizes = Counter(filter(None, labels))
    ranked = sorted(sizes, key=lambda name: (-sizes[name], name))
    largest = {name for name in ranked[:MOST_GROUPS] if sizes[name] > 1}
    places = {name: place for place, name in enumerate(filter(largest.__contains__, sizes))}
    codes = np.array([places.get(label, -1) for label in labels], np.int64)
    return list(places), codes, tuple(name for name in sizes if name not in largest)
