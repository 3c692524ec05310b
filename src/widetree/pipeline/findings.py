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
from widetree.denoise.embedding import Embedding
from widetree.diagnosis.diagnose import Diagnosis, diagnose
from widetree.distances.content_keys import content_keys
from widetree.distances.feature_sums import FEW_SAMPLES
from widetree.distances.precomputed import Stored
from widetree.distances.shared_pass import SharedPass
from widetree.distances.tiles import Distances
from widetree.engines.batches import link_stack
from widetree.engines.updates import ON_SQUARES
from widetree.matrices.dataset import Dataset
from widetree.metrics.metric import Metric, MetricLike
from widetree.metrics.registry import distances_for
from widetree.neighbours.graph import Graph
from widetree.pipeline import wording
from widetree.pipeline.settings import FINEST, Settings
from widetree.pipeline.trees import neighbour_graph, singletons
from widetree.tree.tree import Tree, without_small
from widetree.validation.levels import Levels, choose_levels
from widetree.validation.silhouette import silhouettes_and_medoids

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
    method: str = ""  # the linkage that goes with the metric, for the tests and the diagnosis
    embedding: Embedding | None = None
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
        return self._levels.labellings[self._levels.best]

    @finding
    def levels(self) -> tuple[Ints, ...]:
        return self._levels.labellings

    @finding
    def coordinates(self) -> Floats | None:
        return self.embedding and frozen(self.embedding.coordinates * self.embedding.unit)

    @finding
    def summary(self) -> str:
        significance = None if self.settings.is_cut else self.significance
        tied = self._cut_is_tied()
        found = wording.summary(self.settings, self.labels, self.levels, significance, tied)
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
            distances = self._distances(workers)
            values = None if self.metric.takes_distances else self.data.values
            widths, medoids = silhouettes_and_medoids(
                distances,
                self.labels,
                workers,
                self.settings.seed,
                keys=content_keys(distances, values),
            )
        return Silhouettes(frozen(widths), frozen(np.asarray(medoids)))

    @cached_property
    def _levels(self) -> Levels:
        k, height, min_size = self.settings.k, self.settings.height, self.settings.min_size
        if not isinstance(k, str) and self.settings.is_cut:
            return Levels((frozen(self.tree.cut(k, height=height, min_size=min_size)),), 0)
        tests = self.significance
        finest = singletons(self.tree) if tests is None else tests.labels
        levels = Levels((finest,), 0)
        if tests is None or tests.n_clusters > 2:
            levels = choose_levels(self.tree, finest, self._graph(), tests is not None)
        if k == FINEST and finest.max() > levels.labellings[-1].max():
            levels = Levels((*levels.labellings, finest), len(levels.labellings))
        elif k == FINEST:
            levels = Levels(levels.labellings, len(levels.labellings) - 1)
        large = (frozen(_without_small(labels, min_size)) for labels in levels.labellings)
        return Levels(tuple(large), levels.best)

    def _graph(self) -> Graph:
        if self.embedding is not None:
            return self.embedding.graph
        with Workers(self.threads) as workers, self.passes.reusing():
            return neighbour_graph(self.data, self.metric, workers)

    def _cut_is_tied(self) -> bool:
        """Whether breaking ties another way would change a cut by k or height."""
        k, height, method = self.settings.k, self.settings.height, self.settings.method
        count = self.tree.n_samples
        if isinstance(k, str) or not self.settings.is_cut:
            return False
        if k is not None and self.tree.cut_is_tied(k):
            return True
        if count > _MOST_RECLUSTERED or self.metric.is_function or self.embedding:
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
            "method": self.method,
            "metric": self.metric,
            "seed": self.settings.seed,
            "threads": self.threads,
            "client": self.client if running else None,
        }


def _without_small(labels: Ints, min_size: int) -> Ints:
    assigned = labels > 0
    kept = np.zeros_like(labels)
    kept[assigned] = without_small(labels[assigned] - 1, min_size)
    return kept
