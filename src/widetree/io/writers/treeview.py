"""CDT, GTR and ATR files for Java TreeView."""

import csv
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from widetree._runtime.errors import InputError
from widetree._runtime.workers import spans
from widetree.data.containers.conversion import as_dataset
from widetree.io.spreadsheet import inert_cells
from widetree.io.writers.staging import protecting, staged
from widetree.matrices.checks import dense_block
from widetree.matrices.dataset import Dataset
from widetree.tree.tree import Tree

_BLOCK_VALUES = 2**18
_ON_ONE_LINE = str.maketrans("\t\r\n", "   ")


def write_treeview(
    prefix: str | os.PathLike[str],
    dataset: Any,
    sample_tree: Tree | ArrayLike,
    feature_tree: Tree | ArrayLike | None = None,
) -> list[Path]:
    """Write PREFIX.cdt, PREFIX.atr and, given a tree of the features, PREFIX.gtr.

    TreeView wants similarities, so a merge at height h is written as 1 - h / (the greatest h).

    Parameters
    ----------
    prefix : str or path
        The path of the files, without their ending.
    dataset : Dataset, data frame or array
        The values, with a row for each sample.
    sample_tree : Tree or array
        The tree of the samples, or its linkage matrix.
    feature_tree : Tree or array, optional
        The tree of the features, or its linkage matrix.

    Returns
    -------
    list of Path
        The files written. They replace the whole of an earlier export with this prefix.

    Raises
    ------
    InputError
        If a tree does not fit the data, or if a file in the way is the data's own file or was
        not written by widetree.

    Examples
    --------
    >>> import tempfile
    >>> import widetree as wt
    >>> X = [[0.0, 1.0], [0.5, 1.0], [4.0, 3.0]]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     files = wt.write_treeview(f"{folder}/run", X, wt.linkage(X, "average"))
    >>> [file.name for file in files]
    ['run.cdt', 'run.atr']
    """
    data, stem = as_dataset(dataset), Path(prefix)
    sample_tree = _as_tree(sample_tree)
    feature_tree = None if feature_tree is None else _as_tree(feature_tree)
    trees = {"samples": sample_tree, "features": feature_tree}
    for (what, tree), count in zip(trees.items(), data.values.shape, strict=True):
        if tree is not None and tree.n_samples != count:
            raise InputError(f"the tree has {tree.n_samples:,} leaves for {count:,} {what}")
    contents = {
        f"{stem.name}.cdt": _table(data, sample_tree, feature_tree),
        f"{stem.name}.atr": _merges(sample_tree, "ARRY"),
    }
    if feature_tree is not None:
        contents[f"{stem.name}.gtr"] = _merges(feature_tree, "GENE")
    with protecting(data.source), staged(stem.parent) as folder:
        for name, rows in contents.items():
            with (folder / name).open("w", encoding="utf-8", errors="replace", newline="") as file:
                csv.writer(file, delimiter="\t", lineterminator="\n").writerows(rows)
    return [stem.parent / name for name in contents]


def _as_tree(tree: Tree | ArrayLike) -> Tree:
    return tree if isinstance(tree, Tree) else Tree.from_linkage(tree)


def _merges(tree: Tree, leaf: str) -> Iterator[Sequence[object]]:
    def name(node: int) -> str:
        return f"{leaf}{node}X" if node < tree.n_samples else f"NODE{node - tree.n_samples + 1}X"

    similarities = (1 - tree.monotone_heights / (tree.monotone_heights.max() or 1)).tolist()
    for merge, (left, right) in enumerate(tree.children.tolist()):
        yield name(tree.n_samples + merge), name(left), name(right), similarities[merge]


def _table(data: Dataset, sample_tree: Tree, feature_tree: Tree | None) -> Iterator[list[object]]:
    samples = sample_tree.leaf_order
    features = np.arange(data.values.shape[1]) if feature_tree is None else feature_tree.leaf_order
    lead = ["UNIQID", "NAME", "GWEIGHT"]
    if feature_tree is not None:
        lead.insert(0, "GID")
    padding = [""] * (len(lead) - 1)
    yield [*lead, *_texts(data.sample_names[at] for at in samples)]
    yield ["AID", *padding, *(f"ARRY{at}X" for at in samples)]
    for heading, texts in data.annotations.items():
        yield [*_texts([heading]), *padding, *_texts(texts[at] for at in samples)]
    yield ["EWEIGHT", *padding, *[1] * len(samples)]
    for part in spans(len(features), _BLOCK_VALUES // len(samples)):
        chosen = features[part]
        block = dense_block(data.values, slice(None), chosen).astype(np.float64)[samples].T
        rows = block.tolist()
        for row, column in np.argwhere(np.isnan(block)).tolist():
            rows[row][column] = ""
        names = _texts(data.feature_names[at] for at in chosen.tolist())
        for feature, name, cells in zip(chosen.tolist(), names, rows, strict=True):
            identifier = [] if feature_tree is None else [f"GENE{feature}X"]
            yield [*identifier, name, name, 1, *cells]


def _texts(texts: Iterable[str]) -> list[str]:
    return inert_cells(text.translate(_ON_ONE_LINE) for text in texts)
