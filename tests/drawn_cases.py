"""Trees and data that the tests of the figures and of the report share."""

import numpy as np
from scipy.cluster.hierarchy import linkage

from widetree.matrices.dataset import Dataset
from widetree.tree.tree import Tree

HOSTILE = (
    "</script><script>window.hacked=1</script>",
    '<img src=x onerror="window.hacked=1">',
    r"$x$ and $\frac$",
    "=1+1",
    "@SUM(A1);-2",
    'comma, "quote"',
    "two\nlines",
    "_hidden",
    "Пациент β",
    "{{ 7 * 7 }} <!--",
    "007",
    "a long name " * 20 + "end",
)


def grouped(samples=40, groups=3, features=30, names=(), method="ward", seed=0):
    """Return a Dataset of well-separated groups, with two annotations, and its tree."""
    rng = np.random.default_rng(seed)
    group = np.arange(samples) % groups
    values = rng.normal(size=(samples, features)) + 3 * rng.normal(size=(groups, features))[group]
    annotations = {
        "Kind": [f"kind {number}" for number in group],
        "Age": [f"{age:.1f}" for age in rng.uniform(20, 80, samples)],
    }
    dataset = Dataset(values, names or [f"s{i:03}" for i in range(samples)], (), annotations)
    return dataset, Tree.from_linkage(linkage(values, method), dataset.sample_names)


def chain(samples):
    """Return the deepest tree: each merge adds one sample."""
    newest = np.arange(1, samples)
    earlier = np.where(newest == 1, 0, samples + newest - 2)
    return Tree.from_linkage(np.column_stack([earlier, newest, newest, newest + 1]))


def balanced(samples, names=None, seed=0):
    """Return a shallow tree of any size at once: shuffled samples pair off, then the pairs do."""
    rng = np.random.default_rng(seed)
    nodes = np.concatenate([rng.permutation(samples), np.arange(samples, 2 * samples - 2)])
    heights = np.cumsum(rng.exponential(size=samples - 1)) ** 4
    return Tree.from_linkage(np.column_stack([nodes.reshape(-1, 2), heights, heights]), names)
