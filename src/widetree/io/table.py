"""A file's contents as they lie in it, before the samples' axis is chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from widetree._runtime.arrays import Matrix
from widetree.data import headings
from widetree.data.columns import Patterns
from widetree.data.dataset import Dataset
from widetree.io.cells import as_label, listed

AXES = ("rows", "columns")


@dataclass(frozen=True, eq=False)
class Table:
    """Numbers with the names and labels of both axes. An axis without names has none listed.

    `samples` is the axis that the format prescribes. In a `plain` table, nothing but a column's
    heading tells whether its numbers are data.
    """

    values: Matrix
    format: str
    row_names: Sequence[str] = ()
    column_names: Sequence[str] = ()
    row_labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    column_labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    samples: str | None = None
    plain: bool = False
    distances: bool = False
    notes: Sequence[str] = ()

    def names(self, axis: str) -> Sequence[str]:
        return self.row_names if axis == "rows" else self.column_names

    def dataset(
        self, samples: str, source: str, keep: Patterns = None, drop: Patterns = None
    ) -> Dataset:
        """Return the data with the given axis as samples."""
        table = self._without_annotation_columns(samples) if self.plain else self
        notes = list(table.notes)
        if self.plain and (self.samples is None or table is not self):
            for axis, labels in zip(AXES, (table.column_labels, table.row_labels), strict=True):
                if labels:
                    notes.append(f"Took {axis} as annotation, not data: {listed([*labels], 8)}.")
        if self.plain and "" in table.column_names:
            notes.append("A column of numbers has no heading, and is read as data.")
        if samples == "rows":
            parts = table.values, table.row_names, table.column_names, table.row_labels
        else:
            parts = table.values.T, table.column_names, table.row_names, table.column_labels
        if repeats := len(parts[1]) - len(set(parts[1])):
            notes.append(f"{repeats:,} sample names repeat an earlier one; every sample is kept.")
        return Dataset(*parts, self.distances, source, self.format, notes)

    def or_distances(self) -> Self:
        """Recognise a table of distances, whole or one triangle, by its names and diagonal."""
        values = self.values
        if len(values) < 2 or list(self.row_names) != list(self.column_names):
            return self
        if not self.row_names or (np.nan_to_num(values.diagonal()) != 0).any():
            return self
        filled = np.where(np.isnan(values), values.T, values)
        np.fill_diagonal(filled, 0)
        if not (filled >= 0).all() or not np.allclose(filled, filled.T, rtol=1e-6, atol=0):
            return self
        filled = np.maximum(filled, filled.T)
        return replace(self, values=filled, samples="rows", plain=False, distances=True)

    def _is_annotation(self, column: int, samples: str) -> bool:
        heading = self.column_names[column]
        if column == len(self.column_names) - 1 and headings.is_summary(heading):
            return True
        if samples == "columns" and headings.describes_features(heading):
            return True
        coded = samples == "rows" and headings.describes_samples(heading)
        if not (coded or (heading and headings.is_identifier(heading))):
            return False
        numbers = np.nan_to_num(self.values[:, column].astype(np.float64))
        return bool((numbers == np.rint(numbers)).all())

    def _without_annotation_columns(self, samples: str) -> Self:
        names = self.column_names
        # Annotation stands beside the data, so only the columns near either end need a look.
        ends = {*range(len(names))[:20], *range(len(names))[-20:]}
        aside = [column for column in sorted(ends) if self._is_annotation(column, samples)]
        if not aside or len(aside) == len(names):
            return self
        labels = {heading: list(texts) for heading, texts in self.row_labels.items()}
        for column in aside:
            texts = [as_label(value) for value in self.values[:, column].tolist()]
            headings.add_label(labels, names[column], texts)
        kept = [column for column in range(len(names)) if column not in aside]
        return replace(
            self,
            values=self.values.take(kept, axis=1),
            column_names=[names[column] for column in kept],
            row_labels=labels,
            column_labels={
                heading: [texts[column] for column in kept]
                for heading, texts in self.column_labels.items()
            },
        )
