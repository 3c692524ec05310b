"""The check of a tree that the user supplies with the data."""

from typing import Any

from widetree._runtime.errors import InputError
from widetree.matrices.dataset import Dataset
from widetree.tree.tree import Tree


def as_tree(tree_or_Z: Any) -> Tree:
    return tree_or_Z if isinstance(tree_or_Z, Tree) else Tree.from_linkage(tree_or_Z)


def tree_for(tree_or_Z: Any, dataset: Dataset) -> Tree:
    """Return a Tree with a leaf for each sample of the data. A linkage matrix takes their names."""
    tree, count = as_tree(tree_or_Z), dataset.values.shape[0]
    if tree.n_samples != count:
        raise InputError(f"the tree has {tree.n_samples:,} samples, but the data have {count:,}")
    return tree if tree is tree_or_Z else Tree(tree.children, tree.heights, dataset.sample_names)
