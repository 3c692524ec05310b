"""The diagnosis in two or three plain sentences: the tree, its context, and what to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from widetree.diagnosis.chaining import Chain
from widetree.diagnosis.pairs import Pair
from widetree.engines.defaults import DEFAULT_METHOD, DEFAULT_METRIC
from widetree.theory.behaviours import Behaviour

_LINKAGES = {"average": "average linkage", "ward": "Ward's method"}


@dataclass(frozen=True)
class VerdictFacts:
    """`chain` is of the user's tree if `tree_chosen`, and `euclidean` of the Euclidean trees.

    `same_as` names the Euclidean tree that the user's is, if any. `default` says that it was built
    with widetree's default method and metric.
    """

    samples: int
    identical: bool
    testable: bool
    unequal: bool
    noise_ratio: float
    outliers: Sequence[str]
    chain: Chain
    euclidean: Mapping[str, Chain]
    tree_chosen: bool
    same_as: str | None
    default: bool
    pairs: Sequence[Pair]


def verdict(found: VerdictFacts) -> str:
    """Write the verdict."""
    if found.identical:
        return "All samples are identical. The shape of the tree is arbitrary, so do not cut it."
    if found.samples < 4:
        return (
            f"With only {found.samples} samples, noise cannot be told from real differences. "
            "Read the tree as a summary of their distances, not as evidence of groups."
        )
    sentences = _tree(found), _groups(found.pairs) or _noise(found), _advice(found)
    return " ".join(f"{text[0].upper()}{text[1:]}." for text in sentences if text)


def _tree(found: VerdictFacts) -> str:
    subject = "this tree" if found.tree_chosen else "the ordinary Euclidean tree (average linkage)"
    chains, sound = found.chain.steps > 0, found.chain.sound_clusters
    if not chains:
        text = f"{subject} does not chain in order of noise"
    else:
        where = f"once cut into more than {sound} clusters, its" if sound > 1 else "its top"
        text = (
            f"{subject} chains in order of noise: {where} merges add noisy samples one by one "
            "instead of joining groups"
        )
    others = {_LINKAGES[m]: each for m, each in found.euclidean.items() if m != found.same_as}
    chaining = " and ".join(name for name, each in others.items() if each.steps)
    if not found.tree_chosen:
        if chains:
            return f"{text}; Ward's method {'does so too' if chaining else 'does not chain'}"
        return text + (", but Ward's method does" if chaining else ", nor does Ward's method")
    if chaining and not chains:
        return f"{text}, but an ordinary Euclidean tree by {chaining} would have"
    return text


def _noise(found: VerdictFacts) -> str:
    if not found.testable:
        return "the samples vary in too few directions for noise to dominate their distances"
    if not found.unequal:
        return "noise levels differ no more than chance allows"
    factor = (
        f"{found.noise_ratio:,.{max(0, 2 - (found.noise_ratio > 2) - (found.noise_ratio > 9))}f}"
    )
    return (
        f"noise is unequal: the noisiest samples have {factor} times the variance of the quietest"
    )


def _groups(pairs: Sequence[Pair]) -> str:
    if not pairs:
        return ""
    failing = _failing(pairs, "average")
    if not failing:
        among = "the groups" if len(pairs) == 1 else "any pair of groups"
        return f"unequal noise does not outweigh the difference in means between {among}"
    worst = max(failing, key=lambda pair: pair.risk)
    named = f"{worst.groups[0]!r} and the noisier {worst.groups[1]!r}"
    ward = len(_failing(pairs, "ward"))
    if len(pairs) == 1:
        who = "average linkage and Ward's method" if ward else "average linkage (not Ward's)"
        return (
            f"groups {named} differ more in noise than in mean, so {who} should fail to part them"
        )
    return (
        f"unequal noise should defeat average linkage on {len(failing)} of {len(pairs)} pairs of "
        f"groups (most of all {named}), and Ward's method on {ward or 'none'}"
    )


def _advice(found: VerdictFacts) -> str:
    at_risk = found.chain.steps or _failing(found.pairs, "average") or found.unequal
    cure = f"widetree's default (method {DEFAULT_METHOD}, metric {DEFAULT_METRIC})"
    if found.default:
        action = (
            "set the noisiest samples aside and cluster again"
            if found.chain.steps
            else "keep this tree, which is corrected for noise"
        )
    elif found.chain.steps:
        action = f"do not read clusters from those merges: use {cure}, which corrects for noise"
    elif at_risk:
        action = f"unequal noise can still misplace samples, so compare with {cure}"
    else:
        action = "no correction for noise is needed"
    if not (count := len(found.outliers)):
        return action
    names = ", ".join(map(repr, found.outliers[:3])) + (" and others" if count > 3 else "")
    return (
        f"{action}; check the {f'{count:,} outlying samples' if count > 1 else 'outlier'} {names}"
    )


def _failing(pairs: Sequence[Pair], method: str) -> list[Pair]:
    """Pairs too small to have intervals would raise false alarms, so they are not counted."""
    return [p for p in pairs if p.predicted[method] == Behaviour.B and p.model is not None]
