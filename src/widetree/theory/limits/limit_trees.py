"""The tree that a mixture's samples give as the dimension grows."""

from dataclasses import dataclass

import numpy as np

from widetree._runtime import memory, seeds
from widetree._runtime.arrays import Floats
from widetree._runtime.errors import one_of
from widetree.engines.batches import link_stack
from widetree.engines.updates import METHODS
from widetree.theory.behaviours import BEHAVIOURS, Behaviour, classify_stack
from widetree.theory.models.mixture import Mixture, as_mixture
from widetree.tree.tree import Tree

_TRIALS = 48
_GROUP_JITTER, _SAMPLE_JITTER = 1e-10, 1e-12


@dataclass(frozen=True)
class LimitTree:
    """A limit tree, and what changes when the ties of its distances are broken in other ways.

    `limit_tree` returns it. Samples of one group are always interchangeable.

    Attributes
    ----------
    tree : Tree
        The tree of the limit distances.
    possible : tuple of Behaviour
        The behaviours found as the ties are broken.
    separated : tuple of bool or None
        Whether each group is a branch of its own, or None where that is left to chance.
    tied : bool
        Whether the way in which the groups join is left to chance too.

    Examples
    --------
    >>> import widetree as wt
    >>> model = wt.Mixture.isotropic((10, 10), 1000, means=(0, 1), variances=(1, 4))
    >>> wt.limit_tree(model, "average").possible
    ('B',)
    """

    tree: Tree
    possible: tuple[Behaviour, ...]
    separated: tuple[bool | None, ...]
    tied: bool


def limit_tree(model: Mixture, method: str) -> LimitTree:
    """Build the tree that a model's samples give as the dimension grows.

    It links the limit of the squared distances, tr(Sigma_i) + tr(Sigma_j) + |mu_i - mu_j|^2, and
    links it again with tiny changes to find ties.

    Parameters
    ----------
    model : Mixture
        The groups, with their means and covariances.
    method : str
        The linkage: "single", "complete", "average", "weighted", "centroid", "median" or "ward".

    Returns
    -------
    LimitTree
        The tree, and which of its features are left to chance.

    Raises
    ------
    InputError
        If `model` is not a Mixture or the linkage is unknown.
    TooLargeError
        If the samples' distances do not fit in the memory budget.

    Examples
    --------
    >>> import widetree as wt
    >>> three = wt.Mixture.isotropic((5, 6, 7), 10**6, means=(0, 3, 4), variances=(1, 2, 10))
    >>> wt.limit_tree(three, "average").separated
    (True, True, False)
    """
    method, samples = one_of("method", method, METHODS), sum(as_mixture(model).sizes)
    memory.reserve(56 * samples**2, f"the limit tree of {samples:,} samples")
    groups, rng = model.groups, seeds.stream(0)
    limit = model.traces[:, None] + model.traces + model.mean_gaps
    exact = _link(limit[groups][:, groups], method)

    possible, branches, shapes = set(), set(), set()
    # Noise moves single distances, and also all the distances of a sample together.
    jitters = [_jitter(rng, (samples, columns), _SAMPLE_JITTER) for columns in (samples, 1)]
    for trial in range(_TRIALS):
        # Moving whole groups finds a boundary however seldom noise alone would cross it.
        moved = limit * _jitter(rng, limit.shape, _GROUP_JITTER * (trial % 2))
        shuffled = rng.permutation(groups)
        linkage = _link(moved[shuffled][:, shuffled] * jitters[trial // 2 % 2], method)
        possible.add(BEHAVIOURS[classify_stack(linkage[None], shuffled)[0]])
        members = _members(linkage, np.eye(len(limit))[shuffled])
        pure = np.count_nonzero(members, axis=1) == 1
        branches.add(tuple((members[pure] == model.sizes).any(axis=0).tolist()))
        shapes.add(frozenset(map(bytes, members[~pure])))
    return LimitTree(
        Tree.from_linkage(exact),
        tuple(label for label in BEHAVIOURS if label in possible),
        tuple(seen[0] if len(set(seen)) == 1 else None for seen in zip(*branches, strict=True)),
        len(shapes) > 1,
    )


def _link(squared: Floats, method: str) -> Floats:
    np.fill_diagonal(squared, 0)
    linkage: Floats = link_stack(np.ascontiguousarray(squared)[None], method, squared=True)[0]
    return linkage


def _jitter(rng: np.random.Generator, shape: tuple[int, ...], amount: float) -> Floats:
    steps = rng.uniform(-amount, amount, shape)
    return 1 + (steps + steps.T)


def _members(linkage: Floats, leaves: Floats) -> Floats:
    """Return how many samples of each group are under each merge."""
    tree = Tree.from_linkage(linkage)
    before = np.pad(np.cumsum(leaves[tree.leaf_order], axis=0), ((1, 0), (0, 0)))
    starts, sizes = tree.starts[len(leaves) :], tree.sizes[len(leaves) :]
    members: Floats = before[starts + sizes] - before[starts]
    return members
