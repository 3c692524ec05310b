"""The immutable tree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from widetree._runtime.arrays import Bools, Floats, Ints, frozen
from widetree._runtime.errors import InputError, whole_number
from widetree._runtime.workers import Workers
from widetree.matrices.dataset import as_names
from widetree.tree.newick import newick
from widetree.tree.validity import checked_linkage

# Heights that differ by less than this share are the same height, rounded differently.
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """An immutable binary tree over named samples. Make one with `Tree.from_linkage`.

    Nodes are numbered as in SciPy: samples are 0 to n - 1, and merge i makes node n + i.

    Attributes
    ----------
    children : ndarray of int
        The left and right node of each merge, with shape (n - 1, 2).
    heights : ndarray of float
        The height of each merge.
    names : sequence of str
        The name of each sample.

    Examples
    --------
    >>> import widetree as wt
    >>> Z = wt.linkage([[0.0], [1.0], [5.0]], "single")
    >>> tree = wt.Tree.from_linkage(Z, ["a", "b", "c"])
    >>> tree
    Tree(3 samples, root at height 4)
    >>> tree.leaf_order.tolist()
    [2, 0, 1]
    """

    children: Ints
    heights: Floats
    names: Sequence[str]

    def __post_init__(self) -> None:
        object.__setattr__(self, "children", frozen(self.children))
        object.__setattr__(self, "heights", frozen(self.heights))

    @classmethod
    def from_linkage(cls, Z: ArrayLike, names: Sequence[str] | None = None) -> Self:
        """Build a tree from SciPy's linkage matrix.

        Parameters
        ----------
        Z : array_like
            A row for each merge: its two nodes, its height and its size.
        names : sequence of str, optional
            One name for each sample. The default is their positions, from "0".

        Returns
        -------
        Tree
            The same merges, in the same order.

        Raises
        ------
        InputError
            If `Z` does not describe a tree, or the number of names is wrong.

        Examples
        --------
        >>> import widetree as wt
        >>> wt.Tree.from_linkage([[0, 1, 1.0, 2], [2, 3, 4.0, 3]]).n_samples
        3
        """
        children, heights, sizes = checked_linkage(Z)
        tree = cls(children, heights, as_names("names", names, len(heights) + 1))
        if sizes is not None:
            vars(tree)["sizes"] = frozen(sizes)
        return tree

    @property
    def n_samples(self) -> int:
        """The number of samples, or leaves."""
        return len(self.heights) + 1

    @property
    def root(self) -> int:
        """The number of the node that holds every sample."""
        return 2 * len(self.heights)

    @cached_property
    def sizes(self) -> Ints:
        """The number of samples under each node."""
        sizes = [1] * self.n_samples
        for left, right in zip(*self.children.T.tolist(), strict=True):
            sizes.append(sizes[left] + sizes[right])
        return frozen(np.array(sizes, np.int64))

    @cached_property
    def starts(self) -> Ints:
        """Where each node's samples begin in `leaf_order`."""
        starts, above = np.zeros(self.root + 1, np.int64), np.full(self.root + 1, self.root)
        starts[self.children[:, 1]] = self.sizes[self.children[:, 0]]
        above[self.children] = np.arange(self.n_samples, self.root + 1)[:, None]
        # Sum the offsets up to the root, with a stride that doubles each time.
        while above.min() < self.root:
            starts += starts[above]
            above = above[above]
        return frozen(starts)

    @cached_property
    def leaf_order(self) -> Ints:
        """The samples from left to right."""
        order = np.empty(self.n_samples, np.int64)
        order[self.starts[: self.n_samples]] = np.arange(self.n_samples)
        return frozen(order)

    @cached_property
    def monotone_heights(self) -> Floats:
        """The greatest height at or under each merge: its height, unless heights invert."""
        if (np.diff(self.heights) >= 0).all():
            return self.heights
        peaks = [-math.inf] * self.n_samples
        for (left, right), height in zip(self.children.tolist(), self.heights, strict=True):
            peaks.append(max(height, peaks[left], peaks[right]))
        return frozen(np.array(peaks[self.n_samples :]))

    def members(self, node: int) -> Ints:
        """Return the samples under a node.

        Parameters
        ----------
        node : int
            A sample or a merge, from 0 to `root`.

        Returns
        -------
        ndarray of int
            The samples' positions in the data, in leaf order.

        Raises
        ------
        InputError
            If the tree has no such node.

        Examples
        --------
        >>> import widetree as wt
        >>> tree = wt.Tree.from_linkage([[0, 1, 1.0, 2], [2, 3, 4.0, 3]])
        >>> tree.members(3).tolist()
        [0, 1]
        """
        node = whole_number("node", node, 0, self.root)
        return self.leaf_order[self.starts[node] : self.starts[node] + self.sizes[node]]

    def cut(self, k: int | None = None, *, height: float | None = None, min_size: int = 1) -> Ints:
        """Return each sample's cluster, numbered from 1 in leaf order.

        Parameters
        ----------
        k : int, optional
            Cut into exactly this many clusters.
        height : float, optional
            Or keep the merges at or below this height. A merge that agrees with it to 12 digits
            is at it, so `1 - 0.8` keeps a merge at 0.2.
        min_size : int
            Samples in smaller clusters get the label 0, and do not count towards `k`.

        Returns
        -------
        ndarray of int
            One label for each sample.

        Raises
        ------
        InputError
            Unless exactly one of `k` and `height` is given, or if no cut gives `k` clusters.

        Examples
        --------
        >>> import widetree as wt
        >>> tree = wt.Tree.from_linkage([[0, 1, 0.2, 2], [2, 3, 0.9, 3]])
        >>> tree.cut(height=1 - 0.8).tolist()
        [2, 2, 1]
        """
        min_size = whole_number("min_size", min_size, 1, self.n_samples)
        if (k is None) == (height is None):
            raise InputError("give either k or height")
        if k is not None:
            k, undone = whole_number("k", k, 1, self.n_samples), np.zeros(self.n_samples - 1, bool)
            count = k - 1 if min_size == 1 else self._count_to_undo(k, min_size)
            undone[self.top_down[:count]] = True
        elif isinstance(height, Real) and not math.isnan(height):
            level = float(height)
            undone = (self.monotone_heights > level) & ~np.isclose(
                self.monotone_heights, level, _ROUNDING, atol=0
            )
        else:
            raise InputError(f"height must be a number; got {height!r}")
        return self.labels_without(undone, min_size)

    def labels_without(self, undone: Bools, min_size: int = 1) -> Ints:
        """Return the clusters that are left when some merges are undone, at whatever heights.

        Parameters
        ----------
        undone : ndarray of bool
            True for each merge to undo. Every merge above a marked one must be marked too.
        min_size : int
            Samples in smaller clusters get the label 0.

        Returns
        -------
        ndarray of int
            Each sample's cluster, numbered from 1 in leaf order.

        Examples
        --------
        >>> import widetree as wt
        >>> tree = wt.Tree.from_linkage([[0, 1, 1.0, 2], [2, 3, 4.0, 3]])
        >>> tree.labels_without(tree.heights > 2).tolist()
        [2, 2, 1]
        """
        begins = np.zeros(self.n_samples, np.int64)
        begins[self.starts[self.children[undone, 1]]] = 1
        return without_small(np.cumsum(begins)[self.starts[: self.n_samples]], min_size)

    def cut_is_tied(self, k: int) -> bool:
        """Say whether the cut into k clusters falls between merges of equal height.

        Parameters
        ----------
        k : int
            The number of clusters.

        Returns
        -------
        bool
            True if the heights alone do not settle which merges the cut undoes.

        Raises
        ------
        InputError
            Unless `k` is from 1 to the number of samples.

        Examples
        --------
        >>> import widetree as wt
        >>> wt.Tree.from_linkage([[0, 1, 1.0, 2], [2, 3, 1.0, 3]]).cut_is_tied(2)
        True
        """
        if whole_number("k", k, 1, self.n_samples) in (1, self.n_samples):
            return False
        kept, undone = self.heights[self.top_down[[k - 1, k - 2]]]
        return math.isclose(kept, undone, rel_tol=_ROUNDING)

    def cophenetic(self) -> Floats:
        """Return the height at which each pair of samples joins.

        Returns
        -------
        ndarray of float
            A condensed vector, in the order of SciPy's `pdist`.

        Raises
        ------
        TooLargeError
            If the vector does not fit in the memory budget.

        Examples
        --------
        >>> import widetree as wt
        >>> tree = wt.Tree.from_linkage([[0, 1, 1.0, 2], [2, 3, 4.0, 3]])
        >>> tree.cophenetic().tolist()
        [1.0, 4.0, 4.0]
        """
        from widetree.tree.cophenetic import cophenetic

        return cophenetic(self.heights, self.starts[self.children[:, 1]], self.starts)

    def optimally_ordered(self, distances: ArrayLike, *, threads: int | None = None) -> Self:
        """Flip branches so that the distances between neighbouring leaves have the least sum.

        Parameters
        ----------
        distances : array_like
            The distances between the samples, as a condensed vector or a square matrix.
        threads : int, optional
            How many threads to use. The default is one for each core.

        Returns
        -------
        Tree
            A tree with the same clusters and heights.

        Raises
        ------
        InputError
            If the distances have the wrong shape or are not finite.
        TooLargeError
            If two square matrices of the samples do not fit in the memory budget.

        References
        ----------
        Bar-Joseph, Gifford and Jaakkola (2001), "Fast optimal leaf ordering for hierarchical
        clustering", Bioinformatics 17, supplement 1.

        Examples
        --------
        >>> import widetree as wt
        >>> tree = wt.Tree.from_linkage([[0, 1, 1.0, 2], [2, 3, 4.0, 3]])
        >>> tree.optimally_ordered([1.0, 5.0, 4.0]).leaf_order.tolist()
        [2, 1, 0]
        """
        from widetree.tree.ordering import best_flips

        flips = best_flips(self.children, self.starts, self.sizes, distances, Workers(threads))
        children = np.where(flips[:, None], self.children[:, ::-1], self.children)
        return type(self)(children, self.heights, self.names)

    def to_linkage(self) -> Floats:
        """Return SciPy's linkage matrix.

        Returns
        -------
        ndarray of float
            A row for each merge: its two nodes, its height and its size.

        Examples
        --------
        >>> import widetree as wt
        >>> tree = wt.Tree.from_linkage([[0, 1, 1.0, 2], [2, 3, 4.0, 3]])
        >>> tree.to_linkage().tolist()
        [[0.0, 1.0, 1.0, 2.0], [2.0, 3.0, 4.0, 3.0]]
        """
        return np.column_stack([self.children, self.heights, self.sizes[self.n_samples :]])

    def to_newick(self) -> str:
        """Return the tree as Newick text, which tree viewers and phylogenetics packages read.

        Returns
        -------
        str
            A branch's length is the difference of the heights at its ends. Names are quoted only
            where the format needs it.

        Examples
        --------
        >>> import widetree as wt
        >>> tree = wt.Tree.from_linkage([[0, 1, 1.0, 2], [2, 3, 4.0, 3]])
        >>> tree.to_newick()
        '(2:4.0,(0:1.0,1:1.0):3.0);'
        """
        return newick(self.children, self.heights, self.names)

    @cached_property
    def top_down(self) -> Ints:
        """The merges in the order in which a cut undoes them."""
        return frozen(np.argsort(self.monotone_heights, kind="stable")[::-1])

    def _count_to_undo(self, k: int, min_size: int) -> int:
        """Count the merges to undo for k clusters of at least `min_size`."""
        large_children = (self.sizes[self.children[self.top_down]] >= min_size).sum(axis=1)
        large = self.sizes[self.n_samples + self.top_down] >= min_size
        counts = np.cumsum(np.concatenate([[1], large_children - large]))
        if counts.max() < k:
            raise InputError(
                f"no cut gives {k} clusters of at least {min_size} samples; "
                f"the most is {counts.max()}"
            )
        return int(np.argmax(counts == k))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Tree)
            and np.array_equal(self.children, other.children)
            and np.array_equal(self.heights, other.heights)
            and tuple(self.names) == tuple(other.names)
        )

    def __hash__(self) -> int:
        return hash(self.children.tobytes())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.children, self.heights, self.names)

    def __repr__(self) -> str:
        return f"Tree({self.n_samples:,} samples, root at height {self.heights[-1]:.6g})"


def without_small(labels: Ints, min_size: int) -> Ints:
    """Give the label 0 to clusters of fewer than `min_size`, and renumber the rest in order."""
    large = np.bincount(labels) >= min_size
    renumbered: Ints = (np.where(large, np.cumsum(large), 0))[labels]
    return renumbered
