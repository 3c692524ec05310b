"""What one run of `cluster` found. `Result` adds its figures and files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.version import __version__
from widetree.cluster_tests.node_samples import no_test
from widetree.cluster_tests.significance import Significance
from widetree.data.transforms.recipe import Recipe
from widetree.diagnosis.diagnose import Diagnosis
from widetree.matrices.dataset import Dataset
from widetree.pipeline.findings import Findings
from widetree.pipeline.omitted_values import has_values
from widetree.pipeline.settings import Settings
from widetree.tree.tree import Tree

# Raise this in a release in which the same data and options can give another result.
ALGORITHM_VERSION = 2


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Run:
    """The attributes and findings of a `Result`, which describes them."""

    dataset: Dataset
    tree: Tree
    labels: Ints
    settings: Settings
    preparation: Mapping[str, Any]
    engine: str
    built_by: str
    methods: str
    _findings: Findings
    fitted_preparation: Recipe | None = None
    version: str = __version__
    algorithm_version: int = ALGORITHM_VERSION

    @property
    def sample_names(self) -> Sequence[str]:
        """The samples' names, in the input's order."""
        return self.tree.names

    @property
    def n_clusters(self) -> int:
        """The number of clusters, not counting unassigned samples."""
        return int(self.labels.max())

    @property
    def lacks(self) -> tuple[str, ...]:
        """The names of what a saved result does not hold. Clustering again gives them."""
        held = {
            "values": has_values(self.dataset),
            "fitted_preparation": self.fitted_preparation is not None,
        }
        return (*(name for name in held if not held[name]), *self._findings.lacks)

    @property
    def levels(self) -> tuple[Ints, ...]:
        """A few nested labellings, from coarse to fine. `labels` is one of them."""
        return self._findings.levels

    @property
    def coordinates(self) -> Floats | None:
        """The coordinates of which the default tree is Ward's linkage; None for other trees."""
        return self._findings.coordinates

    @property
    def diagnosis(self) -> Diagnosis:
        """Whether the tree follows noise instead of groups."""
        return self._findings.diagnosis

    @property
    def significance(self) -> Significance:
        """The tests of the tree's nodes. Raises InputError if the metric has no test."""
        if self._findings.significance is None:
            raise no_test(self.settings.metric)
        return self._findings.significance

    @property
    def silhouettes(self) -> Floats:
        """How well each sample fits its cluster, from -1 to 1, or NaN where that is undefined."""
        return self._findings.silhouettes.widths

    @property
    def medoids(self) -> Ints:
        """The most central sample of each cluster, in the order of their numbers."""
        return self._findings.silhouettes.medoids

    @property
    def summary(self) -> str:
        """The clusters found, and how they were chosen."""
        return self._findings.summary

    def table(self) -> dict[str, list[Any]]:
        """Return the columns of clusters.csv, ready for `pandas.DataFrame` or Polars.

        Returns
        -------
        dict
            A list under each heading, with one entry a sample, in the input's order.

        Examples
        --------
        >>> import widetree as wt
        >>> wt.cluster([[0.0], [1.0], [8.0], [9.5]], 2, "average").table()["cluster"]
        [1, 1, 2, 2]
        """
        count = self.tree.n_samples
        columns: dict[str, list[Any]] = {
            "sample": list(self.sample_names),
            "cluster": self.labels.tolist(),
            "leaf_position": (self.tree.starts[:count] + 1).tolist(),
            "silhouette": [
                None if np.isnan(width) else width for width in self.silhouettes.tolist()
            ],
            "medoid": np.isin(np.arange(count), self.medoids).tolist(),
            "noise": self.diagnosis.noise.tolist(),
            "outlier": self.diagnosis.outliers.tolist(),
        }
        if not self.settings.is_cut and "levels" not in self.lacks:
            columns |= {f"level_{at}": level.tolist() for at, level in enumerate(self.levels, 1)}
        for heading, texts in self.dataset.annotations.items():
            while heading in columns:
                heading += "_annotation"
            columns[heading] = list(texts)
        return columns
