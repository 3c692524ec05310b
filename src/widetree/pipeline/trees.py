"""Building the tree of a run, and the neighbour graph by which its levels are judged."""

from typing import NamedTuple

import numpy as np

from widetree._runtime.arrays import Ints
from widetree._runtime.progress import log
from widetree._runtime.workers import Workers
from widetree.denoise.diffusion import rank_weights
from widetree.denoise.embedding import Embedding, Squared, embed
from widetree.denoise.noise import NOISY_GROUP
from widetree.engines.defaults import DEFAULT_METHOD
from widetree.engines.linkage import link
from widetree.matrices.dataset import Dataset
from widetree.metrics.metric import Metric
from widetree.metrics.registry import dataset_distances
from widetree.neighbours.graph import Graph
from widetree.neighbours.search import nearest_neighbours
from widetree.tree.tree import Tree
from widetree.validation.levels import choose_levels


class Built(NamedTuple):
    """A tree, a sentence on its engine, and the default's coordinates if it was built on them."""

    tree: Tree
    engine: str
    embedding: Embedding | None


def build(
    data: Dataset, method: str, metric: Metric, workers: Workers, memory: float | None
) -> Built:
    """Build the tree that a linkage and a metric name."""
    names = {"sample_names": data.sample_names, "feature_names": data.feature_names}
    options = {"memory": memory, "allow_missing": True, "announce": log.info, **names}
    matrix, engine = link(data.values, method, metric, workers, **options)  # type: ignore[arg-type]
    embedding = dataset_distances(data, metric, workers, True).embedding if metric.embeds else None
    return Built(Tree.from_linkage(matrix, data.sample_names), engine, embedding)


def unchained(
    average: Built, data: Dataset, metric: Metric, workers: Workers, memory: float | None
) -> Built:
    """Return Ward's tree of the default's coordinates, unless average linkage has its clusters too.

    Average linkage has heights in the metric's own units, but it often adds samples one by one.
    """
    if average.tree.n_samples < 2 * NOISY_GROUP:  # too few to tell a noisy group from a quiet one
        return average
    embedding = embed(Squared(dataset_distances(data, metric, workers, False)), workers, memory)
    matrix, engine = link(
        embedding.coordinates, DEFAULT_METHOD, "euclidean", workers, memory=memory
    )
    matrix[:, 2] *= embedding.unit
    tree = Tree.from_linkage(matrix, data.sample_names)
    levels = choose_levels(tree, singletons(tree), embedding.graph, tested=False)
    labels = levels.labellings[levels.best]
    clusters = int(labels.max())
    same = len(np.unique(labels * (clusters + 1) + average.tree.cut(clusters))) == clusters
    return average if same else Built(tree, engine, embedding)


def singletons(tree: Tree) -> Ints:
    return tree.starts[: tree.n_samples] + 1


def neighbour_graph(data: Dataset, metric: Metric, workers: Workers) -> Graph:
    """Link each sample to its nearest by a metric, as the default does by its scores."""
    distances = dataset_distances(data, metric, workers, metric.ward and not metric.takes_distances)
    strengths = rank_weights(distances.count)
    return Graph.of_lists(nearest_neighbours(distances, len(strengths), workers)[0], strengths)
