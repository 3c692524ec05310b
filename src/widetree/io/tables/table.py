"""A file's contents as they lie in it, before the samples' axis is chosen."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from widetree._runtime.arrays import Matrix
from widetree.data.columns.measurements import measurements_of, without_other_samples
from widetree.data.columns.selection import Selection
from widetree.data.containers.distance_tables import as_distances
from widetree.matrices.dataset import Dataset
from widetree.matrices.quoting import listed

AXES = ("rows", "columns")


@dataclass(frozen=True, eq=False)
class Table:
    """Numbers with the names and labels of both axes. An axis without names has none listed.

    `samples` is the axis that the format prescribes. In a `plain` table, no format tells which
    columns of numbers are data, so they are judged. If the reader has applied some of the user's
    selection, `pending` is the rest.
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
    pending: Selection | None = None

    def names(self, axis: str) -> Sequence[str]:
        return self.row_names if axis == "rows" else self.column_names

    def dataset(self, samples: str, source: str, selection: Selection) -> Dataset:
        """Return the data with the given axis as samples, less the columns that are not data."""
        if restored := self._with_kept_labels(selection):
            return restored.dataset(samples, source, selection)
        notes = list(self.notes)
        if self.plain and self.samples is None:
            for axis, labels in zip(AXES, (self.column_labels, self.row_labels), strict=True):
                if labels:
                    notes.append(f"Took {axis} as annotation, not data: {listed([*labels], 8)}.")
        if samples == "rows":
            parts = self.values, self.row_names, self.column_names, self.row_labels
        else:
            parts = self.values.T, self.column_names, self.row_names, self.column_labels
        data = Dataset(*parts, self.distances, source, self.format, notes)
        if samples == "rows" and not self.distances:
            data = measurements_of(data, selection, judged=self.plain)
        else:
            data = self._with_samples_in_columns(data, selection)
        notes, names = list(data.notes), data.sample_names
        if self.plain and "" in (data.feature_names if samples == "rows" else names):
            notes.append("A column of numbers has no heading, and is read as data.")
        if self.names(samples) and (repeats := len(names) - len(set(names))):
            notes.append(f"{repeats:,} sample names repeat an earlier one; every sample is kept.")
        return data if len(notes) == len(data.notes) else replace(data, notes=notes)

    def or_distances(self) -> Self:
        """Recognise a table of distances, whole or one triangle, by its names and diagonal."""
        filled = as_distances(self.values, self.row_names, self.column_names)
        if filled is None:
            return self
        return replace(self, values=filled, samples="rows", plain=False, distances=True)

    def _with_kept_labels(self, selection: Selection) -> Self | None:
        """Take back the numbers that a reader set aside, if `keep` asks for them by name."""
        kept, numbers = selection.kept([*self.row_labels]), {}
        for heading in filter(kept.__contains__, self.row_labels):
            with suppress(ValueError):
                numbers[heading] = [float(text or "nan") for text in self.row_labels[heading]]
        if not numbers or not self.plain or not self.column_names:
            return None
        return replace(
            self,
            values=np.column_stack([*numbers.values(), self.values]),
            column_names=[*numbers, *self.column_names],
            row_labels={key: texts for key, texts in self.row_labels.items() if key not in numbers},
            column_labels={
                key: [*[""] * len(numbers), *texts] for key, texts in self.column_labels.items()
            },
        )

    def _with_samples_in_columns(self, data: Dataset, selection: Selection) -> Dataset:
        """Leave out the columns that are not samples, then the rows that describe the samples."""
        of_columns = selection.left_for(
            [*data.sample_names, *self.row_labels], [*self.row_names, *self.column_labels]
        )
        of_rows = Selection(drop=[one for one in selection.drop if one not in of_columns.drop])
        data = without_other_samples(data, of_columns, self.row_labels, judged=self.plain)
        judged = self.plain and "*" not in selection.keep
        return measurements_of(data, of_rows, judged=judged, axis="row")
