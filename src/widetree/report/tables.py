"""The report's tables of evidence: node tests, pairs of groups and outliers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from widetree.cluster_tests.significance import NodeTest, Significance
from widetree.diagnosis.diagnose import Diagnosis
from widetree.diagnosis.pairs import Pair
from widetree.plot.strips import brief
from widetree.report.content import ReportContent
from widetree.theory.behaviours import Behaviour

_MOST_ROWS = 200
_OUTCOMES = {
    Behaviour("A"): "separates",
    Behaviour("A*"): "separates",
    Behaviour("B"): "chains",
    Behaviour("AB"): "partly chains",
    Behaviour("other"): "mixes",
}


@dataclass(frozen=True)
class EvidenceTable:
    """`numeric` names the headings whose columns are aligned right."""

    id: str
    title: str
    note: str
    headings: tuple[str, ...]
    numeric: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]


def tables_for(content: ReportContent) -> list[EvidenceTable]:
    significance, diagnosis = content.significance, content.diagnosis
    tables = []
    if significance is not None and significance.nodes:
        tables.append(_tests(content, significance))
    if diagnosis is not None and diagnosis.pairs:
        tables.append(_pairs(diagnosis))
    if diagnosis is not None and diagnosis.outliers.any():
        tables.append(_outliers(content, diagnosis))
    return tables


def _tests(content: ReportContent, significance: Significance) -> EvidenceTable:
    def row(test: NodeTest) -> tuple[str, ...]:
        return (
            _clusters(np.unique(content.labels[content.tree.members(test.node)]).tolist()),
            f"{test.size:,}",
            f"{test.p_value:.2g}",
            f"{test.level:.2g}",
            "splits" if test.significant else "no evidence of a split",
        )

    note = (
        "Each test asks whether the samples under a branch could be one population. A branch "
        "splits if its p-value is within its level, which is set so that the chance of any false "
        f"split is at most {significance.alpha:g}."
    )
    numeric = "Samples", "p-value", "Level"
    return EvidenceTable(
        "tests",
        "Significance tests",
        note + _truncation(len(significance.nodes)),
        ("Branch", *numeric, "Result"),
        numeric,
        [row(test) for test in significance.nodes[:_MOST_ROWS]],
    )


def _clusters(labels: list[int]) -> str:
    assigned = [label for label in labels if label]
    if len(assigned) < 2:
        return f"cluster {assigned[0]}" if assigned else "unassigned samples"
    if len(assigned) > 2 and assigned[-1] - assigned[0] == len(assigned) - 1:
        return f"clusters {assigned[0]} to {assigned[-1]}"
    return f"clusters {_listed(assigned[:-1])} and {assigned[-1]}"


def _pairs(diagnosis: Diagnosis) -> EvidenceTable:
    pairs = sorted(diagnosis.pairs, key=lambda p: (p.model is None, p.mean_gap - p.trace_gap))
    note = (
        "Average linkage separates two groups only if their squared mean gap exceeds their noise "
        "gap; Ward's method needs less. Brackets hold 95% intervals. Outcomes are for ordinary "
        "Euclidean trees of the two groups alone: the prediction is the limit as the dimension "
        "grows. The pairs most at risk come first."
    )
    if diagnosis.skipped_groups:
        note += f" Groups too small to compare: {_listed(diagnosis.skipped_groups)}."
    numeric = "Squared mean gap", "Noise gap", "Effective dimension"
    headings = "Quieter group", "Noisier group", *numeric, "Assumptions met", "Average", "Ward"
    rows = [_pair_row(pair) for pair in pairs[:_MOST_ROWS]]
    return EvidenceTable(
        "pairs", "Known groups", note + _truncation(len(pairs)), headings, numeric, rows
    )


def _pair_row(pair: Pair) -> tuple[str, ...]:
    return (
        *(f"{name}\nn = {size:,}" for name, size in zip(pair.groups, pair.sizes, strict=True)),
        _estimate(pair.mean_gap, pair.mean_gap_interval),
        _estimate(pair.trace_gap, pair.trace_gap_interval),
        "unknown" if pair.effective_dimension is None else brief(pair.effective_dimension),
        {True: "yes", False: "doubtful", None: "unknown"}[pair.assumptions_met],
        *(
            f"predicted: {_outcome(pair.predicted[method])}\n"
            f"observed: {_outcome(pair.observed[method])}"
            for method in ("average", "ward")
        ),
    )


def _outcome(behaviour: Behaviour) -> str:
    return _OUTCOMES[behaviour] + ("" if behaviour == "other" else f" ({behaviour})")


def _estimate(value: float, interval: tuple[float, float] | None) -> str:
    return brief(value) + (f"\n({brief(interval[0])} to {brief(interval[1])})" if interval else "")


def _outliers(content: ReportContent, diagnosis: Diagnosis) -> EvidenceTable:
    samples = np.flatnonzero(diagnosis.outliers)
    samples = samples[np.argsort(-diagnosis.noise[samples], kind="stable")]
    with np.errstate(all="ignore"):
        ratios = diagnosis.noise / np.median(diagnosis.noise)
    note = (
        "These samples are far noisier than those like them. They are still in the tree: check "
        "their quality before you rely on their places."
    )
    rows = [
        (content.tree.names[i], str(content.labels[i] or "unassigned"), brief(ratios[i]))
        for i in samples[:_MOST_ROWS].tolist()
    ]
    numeric = "Cluster", "Noise (median = 1)"
    note += _truncation(len(samples))
    return EvidenceTable("outliers", "Outlying samples", note, ("Sample", *numeric), numeric, rows)


def _truncation(count: int) -> str:
    return f" The first {_MOST_ROWS} of {count:,} are listed." if count > _MOST_ROWS else ""


def _listed(items: Iterable[object], most: int = 10) -> str:
    texts = list(map(str, items))
    return ", ".join(texts[:most]) + (", …" if len(texts) > most else "")
