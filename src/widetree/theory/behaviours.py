"""The five ways in which a tree can treat known groups."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.errors import InputError
from widetree._runtime.jit import kernel
from widetree.matrices.dataset import is_unknown
from widetree.tree.supplied import as_tree
from widetree.tree.tree import Tree


class Behaviour(StrEnum):
    """How a tree treats known groups. Each member is also a string.

    X is the group, if any, that is complete before any other merge.

    Attributes
    ----------
    A
        Every group is a branch of its own, and there is no X.
    A_STAR
        "A*": every group is a branch of its own, and X forms first.
    B
        The other samples join X one by one, in a chain.
    AB
        Another sample joins X at once, but some pair up later.
    OTHER
        "other": none of these.

    References
    ----------
    Borysov, Hannig and Marron (2014), "Asymptotics of hierarchical clustering for growing
    dimension", Journal of Multivariate Analysis 124, 465-479.

    Examples
    --------
    >>> import widetree as wt
    >>> wt.Behaviour("A*").separates, wt.Behaviour.B == "B"
    (True, True)
    """

    A = "A"
    A_STAR = "A*"
    B = "B"
    AB = "AB"
    OTHER = "other"

    def __repr__(self) -> str:
        return repr(self.value)

    @property
    def separates(self) -> bool:
        """Whether every group is a branch of its own: the theorems' behaviour (A)."""
        return self in (Behaviour.A, Behaviour.A_STAR)


BEHAVIOURS = tuple(Behaviour)
_A, _A_STAR, _B, _AB, _OTHER = range(5)
_MIXED = -1


def behaviour(tree_or_Z: Tree | ArrayLike, groups: Iterable[Any]) -> Behaviour:
    """Say whether a tree separates known groups, or chains one on to another.

    Parameters
    ----------
    tree_or_Z : Tree or array_like
        A tree, or SciPy's linkage matrix.
    groups : iterable
        Each sample's group, as any kind of label.

    Returns
    -------
    Behaviour
        A, A*, B, AB or other.

    Raises
    ------
    InputError
        Unless every sample has a label, and there are at least two groups, each of at least two
        samples.

    References
    ----------
    Borysov, Hannig and Marron (2014), "Asymptotics of hierarchical clustering for growing
    dimension", Journal of Multivariate Analysis 124, 465-479.

    Examples
    --------
    >>> import widetree as wt
    >>> model = wt.Mixture.isotropic((10, 10), 1000, means=(0, 1), variances=(1, 4))
    >>> wt.behaviour(wt.linkage(model.draw(), "average"), model.groups)
    'B'
    """
    tree = as_tree(tree_or_Z)
    codes = _group_codes(groups, tree.n_samples)
    return BEHAVIOURS[int(classify_stack(tree.to_linkage()[None], codes)[0])]


def classify_stack(linkages: Floats, groups: Ints) -> Ints:
    """Return an index into BEHAVIOURS for each of (b, n - 1, 4) valid linkage matrices.

    `groups` numbers each sample's group from 0.
    """
    owners = np.empty(2 * len(groups) - 1, np.int64)
    owners[: len(groups)] = groups
    found = np.empty(len(linkages), np.int64)
    _classify(np.ascontiguousarray(linkages), np.bincount(groups), owners, found)
    return found


@kernel
def _classify(linkages: Floats, sizes: Ints, owners: Ints, found: Ints) -> None:
    merges = linkages.shape[1]
    for tree in range(len(linkages)):
        made = owners[merges + 1 :]
        mixed = 0
        for step in range(merges):
            left = owners[int(linkages[tree, step, 0])]
            right = owners[int(linkages[tree, step, 1])]
            made[step] = left if left == right else _MIXED
            mixed += made[step] == _MIXED
        run = 0
        while made[run] == made[0] and made[run] != _MIXED:
            run += 1
        x_first = run > 0 and run == sizes[made[0]] - 1
        if mixed == len(sizes) - 1:
            found[tree] = _A_STAR if x_first else _A
        elif x_first and made[run] == _MIXED:
            found[tree] = _B if run + mixed == merges else _AB
        else:
            found[tree] = _OTHER


def _group_codes(groups: Iterable[Any], samples: int) -> Ints:
    try:
        labels = groups.tolist() if isinstance(groups, np.ndarray) else list(groups)
        sizes = Counter(labels)
    except TypeError as error:
        raise InputError(f"groups must hold one label a sample: {error}") from error
    if len(labels) != samples:
        raise InputError(f"groups has {len(labels):,} labels for {samples:,} samples")
    for label, size in sizes.items():
        if is_unknown(label):
            sample = next(i for i, other in enumerate(labels) if other is label)
            raise InputError(f"groups has no label for sample {sample}")
        if size < 2:
            raise InputError(f"groups must each have at least 2 samples; {label!r} has 1")
    if len(sizes) < 2:
        raise InputError("groups must name at least 2 groups; got 1")
    codes = {label: code for code, label in enumerate(sizes)}
    return np.array([codes[label] for label in labels], np.int64)
