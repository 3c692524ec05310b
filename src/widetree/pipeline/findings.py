"""What is learnt from a tree and its data, each part computed on first use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from widetree._runtime.arrays import Floats, Ints, frozen
from widetree._runtime.errors import InputError
from widetree._runtime.seeds import stream
from widetree._runtime.workers import Workers
from widetree.cluster_tests.significance import Significance, significance
from widetree.diagnosis.diagnose import Diagnosis, diagnose
from widetree.distances.feature_sums import FEW_SAMPLES
from widetree.distances.precomputed import Stored
from widetree.distances.shared_pass import SharedPass
from widetree.distances.tiles import Distances
from widetree.engines.batches import link_stack
from widetree.engines.updates import ON_SQUARES
from widetree.matrices.dataset import Dataset
from widetree.metrics.metric import Metric, MetricLike
from widetree.metrics.registry import distances_for
from widetree.pipeline import wording
from widetree.pipeline.settings import Settings
from widetree.tree.tree import Tree, without_small
from widetree.validation.silhouette import best_k_by_silhouette, silhouettes_and_medoids

_MOST_RECLUSTERED = 2000


_Found = TypeVar("_Found")
_NAMES: list[str] = []


class Silhouettes(NamedTuple):
    widths: Floats
    medoids: Ints


def finding(compute: Callable[["Findings"], _Found]) -> "cached_property[_Found]":
    """Mark what a result stores. A loaded result, perhaps of another algorithm, never computes."""
    name = compute.__name__
    _NAMES.append(name)

    @wraps(compute)
    def compute_unless_loaded(findings: "Findings") -> _Found:
        if findings.loaded:
            raise InputError(f"this result was saved without {name}; cluster the data again")
        return compute(findings)

    return cached_property(compute_unless_loaded)


@dataclass(eq=False)
class Findings:
    data: Dataset
    tree: Tree
    settings: Settings
    metric: Metric
    passes: SharedPass
    threads: int | None = None
    client: Any = None
    remarks: Sequence[str] = ()
    loaded: bool = False

    @classmethod
    def restored(
        cls, data: Dataset, tree: Tree, settings: Settings, found: Mapping[str, Any]
    ) -> Self:
        """Hold the findings of a saved result, by name."""
        findings = cls(data, tree, settings, Metric(), SharedPass(None), loaded=True)
        vars(findings).update(found)
        return findings

    @property
    def lacks(self) -> tuple[str, ...]:
        return tuple(name for name in _NAMES if self.loaded and name not in vars(self))

    @finding
    def labels(self) -> Ints:
        k, height, min_size = self.settings.k, self.settings.height, self.settings.min_size
        if k is not None or height is not None:
            return frozen(self.tree.cut(k, height=height, min_size=min_size))
        if self.significance is not None:
            labels = self.significance.labels
        else:
            with Workers(self.threads) as workers:
                distances = self._distances(workers)
                k = best_k_by_silhouette(distances, self.tree, workers, self.settings.seed)
            labels = self.tree.cut(k)
        return frozen(without_small(labels, min_size))

    @finding
    def summary(self) -> str:
        cut = self.settings.k is not None or self.settings.height is not None
        significance = None if cut else self.significance
        found = wording.summary(self.settings, self.labels, significance, self._cut_is_tied())
        return " ".join([found, *self.remarks])

    @finding
    def diagnosis(self) -> Diagnosis:
        with self.passes.reusing():
            return diagnose(self.data, self.settings.groups, **self._arguments())

    @finding
    def significance(self) -> Significance | None:
        if not self.metric.testable:
            return None
        with self.passes.reusing():
            return significance(self.data, self.settings.alpha, **self._arguments())

    @finding
    def silhouettes(self) -> Silhouettes:
        with Workers(self.threads) as workers:
            widths, medoids = silhouettes_and_medoids(
                self._distances(workers), self.labels, workers, self.settings.seed
            )
        return Silhouettes(frozen(widths), frozen(np.asarray(medoids)))

    def _cut_is_tied(self) -> bool:
        """Whether breaking ties another way would change a cut by k or height."""
        k, height, method = self.settings.k, self.settings.height, self.settings.method
        count = self.tree.n_samples
        if k is not None and self.tree.cut_is_tied(k):
            return True
        if (k is None and height is None) or count > _MOST_RECLUSTERED or self.metric.is_function:
            return False
        # A tie can decide a cut yet leave no trace in the heights, so try other orders.
        squared = method in ON_SQUARES
        with Workers(self.threads) as workers, self.passes.reusing():
            distances = distances_for(self.data.values, self.metric, workers, squared)
            square = distances.matrix(workers)
        labels = self.tree.cut(k, height=height)
        for order in (np.arange(count)[::-1], stream(0).permutation(count)):
            Z = link_stack(square[np.ix_(order, order)][None], method, squared)[0]
            other = Tree.from_linkage(Z).cut(int(labels.max()))
            if len(np.unique(labels[order] * (count + 1) + other)) > labels.max():
                return True
        return False

    def _distances(self, workers: Workers) -> Distances:
        """The distances for silhouettes. Those of the noise corrections would flatter them."""
        metric: MetricLike = "euclidean" if self.metric.corrects_noise else self.metric
        with self.passes.reusing():
            distances = distances_for(self.data.values, metric, workers)
            if distances.count > FEW_SAMPLES:
                return distances
            return Stored(distances.matrix(workers), distances.unit)

    def _arguments(self) -> dict[str, Any]:
        running = getattr(self.client, "status", None) == "running"
        return {
            "tree": self.tree,
            "method": self.settings.method,
            "metric": self.metric,
            "seed": self.settings.seed,
            "threads": self.threads,
            "client": self.client if running else None,
        }
