"""What a report says."""

from collections.abc import Sequence
from dataclasses import dataclass

from widetree._runtime.arrays import Ints
from widetree.cluster_tests.significance import Significance
from widetree.diagnosis.diagnose import Diagnosis
from widetree.matrices.dataset import Dataset
from widetree.tree.tree import Tree


@dataclass(frozen=True, eq=False, repr=False)
class ReportContent:
    """A clustering and its findings.

    `dataset` is the prepared data, with annotations. `headline` is one sentence on the clusters
    found, `steps` say what was read and done, and `methods` is the paragraph to paste.
    """

    dataset: Dataset
    tree: Tree
    labels: Ints
    headline: str
    steps: Sequence[str]
    methods: str
    diagnosis: Diagnosis | None = None
    significance: Significance | None = None

    def __repr__(self) -> str:
        return f"ReportContent({self.dataset!r}, {self.headline!r})"
