"""What is learnt from a tree and its data, each part computed on first use."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from widetree._runtime.arrays import Floats, Ints, frozen
from widetree._runtime.errors import InputError
from widetree._runtime.seeds import stream
from widetree._runtime.workers import Workers
from widetree.data.dataset import Dataset
from widetree.distances.base import Distances
from widetree.distances.cures import CORRECTIONS
from widetree.distances.featurewise import FEW_SAMPLES
from widetree.distances.metrics import Metric, distances_for
from widetree.distances.precomputed import Stored
from widetree.distances.reuse import Passes
from widetree.engines.stack import link_stack
from widetree.engines.updates import ON_SQUARES
from widetree.inference.diagnosis import Diagnosis, diagnose
from widetree.inference.node_samples import supports
from widetree.inference.significance import Significance, significance
from widetree.inference.silhouette import best_k_by_silhouette, silhouettes_and_medoids
from widetree.pipeline.settings import Settings
from widetree.tree.tree import Tree, without_small

_MOST_RECLUSTERED = 2000


@dataclass(eq=False)
class Findings:
    data: Dataset
    tree: Tree
    settings: Settings
    metric: Metric
    passes: Passes
    threads: int | None = None
    client: Any = None
    has_values: bool = True

    def whole_data(self) -> Dataset:
        if not self.has_values:
            raise InputError(
                "the data were too large to be saved with this result; to draw or write them, "
                "cluster them again"
            )
        return self.data

    @cached_property
    def testable(self) -> bool:
        return supports(self.metric)

    @cached_property
    def labels(self) -> Ints:
        k, height, min_size = self.settings.k, self.settings.height, self.settings.min_size
        if k is not None or height is not None:
            return frozen(self.tree.cut(k, height=height, min_size=min_size))
        if self.testable:
            labels = self.significance.labels
        else:
            with Workers(self.threads) as workers:
                distances = self._distances(workers)
                k = best_k_by_silhouette(distances, self.tree, workers, self.settings.seed)
            labels = self.tree.cut(k)
        return frozen(without_small(labels, min_size))

    @cached_property
    def diagnosis(self) -> Diagnosis:
        with self.passes.reusing():
            return diagnose(self.data, self.settings.groups, **self._arguments())

    @cached_property
    def significance(self) -> Significance:
        with self.passes.reusing():
            return significance(self.data, self.settings.alpha, **self._arguments())

    @cached_property
    def silhouettes_and_medoids(self) -> tuple[Floats, Ints]:
        with Workers(self.threads) as workers:
            widths, medoids = silhouettes_and_medoids(
                self._distances(workers), self.labels, workers, self.settings.seed
            )
        return frozen(widths), frozen(np.asarray(medoids))

    @cached_property
    def cut_is_tied(self) -> bool:
        """Whether breaking ties another way would change a cut by k or height."""
        k, height, method = self.settings.k, self.settings.height, self.settings.method
        count = self.tree.n_samples
        if k is not None and self.tree.cut_is_tied(k):
            return True
        if (k is None and height is None) or count > _MOST_RECLUSTERED or callable(self.metric):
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
        metric = "euclidean" if self.metric in CORRECTIONS else self.metric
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
