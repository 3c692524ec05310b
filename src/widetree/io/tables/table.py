"""A file's contents as they lie in it, before the samples' axis is chosen."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from widetree._runtime.arrays import Matrix
from widetree.data.columns.measurements import (
    Patterns,
    as_patterns,
    columns_at,
    features_as_annotations,
    matching,
    not_data,
    others,
)
from widetree.data.containers.distance_tables import as_distances
from widetree.matrices.dataset import Dataset
from widetree.matrices.quoting import listed

AXES = ("rows", "columns")


@dataclass(frozen=True, eq=False)
class Table:
    """Numbers with the names and labels of both axes. An axis without names has none listed.

    `samples` is the axis that the format prescribes. In a `plain` table, no format tells which
    columns of numbers are data, so they are judged.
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
        """Return the data with the given axis as samples, less the columns that are not data."""
        keep, drop = as_patterns("keep", keep), as_patterns("drop", drop)
        if restored := self._with_kept_labels(keep):
            return restored.dataset(samples, source, keep, drop)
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
            aside = not_data(
                data.values, data.feature_names, self.row_labels, keep, drop, judged=self.plain
            )
            data = features_as_annotations(data, *aside)
        else:
            data = self._with_samples_in_columns(data, keep, drop)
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

    def _with_kept_labels(self, keep: list[str]) -> Self | None:
        """Take back the numbers that a reader set aside, if `keep` asks for them by name."""
        found, numbers = [*self.row_labels], {}
        for at in sorted({at for pattern in set(keep) - {"*"} for at in matching(pattern, found)}):
            with suppress(ValueError):
                numbers[found[at]] = [float(text or "nan") for text in self.row_labels[found[at]]]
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

    def _with_samples_in_columns(self, data: Dataset, keep: list[str], drop: list[str]) -> Dataset:
        """Leave out the columns that are not samples, then the rows that describe the samples."""
        names = data.sample_names
        rows = [
            pattern
            for pattern in drop
            if not matching(pattern, [*names, *self.row_labels])
            and matching(pattern, [*self.row_names, *self.column_labels])
        ]
        drop = [pattern for pattern in drop if pattern not in rows]
        aside, notes = not_data(
            data.values.T, names, self.row_labels, keep, drop, are_samples=True, judged=self.plain
        )
        if aside:
            data = _samples_at(data, others(len(names), aside), notes)
        judged = self.plain and "*" not in keep
        aside, notes = not_data(
            data.values, data.feature_names, data.annotations, None, rows, judged=judged, axis="row"
        )
        return features_as_annotations(data, aside, notes)


def _samples_at(data: Dataset, kept: list[int], notes: Sequence[str]) -> Dataset:
    names = [data.sample_names[at] for at in kept]
    values = columns_at(data.values.T, kept).T
    return replace(
        data,
        values=columns_at(values, kept) if data.distances else values,
        sample_names=names,
        feature_names=names if data.distances else data.feature_names,
        annotations={
            heading: [texts[at] for at in kept] for heading, texts in data.annotations.items()
        },
        notes=[*data.notes, *notes],
    )
