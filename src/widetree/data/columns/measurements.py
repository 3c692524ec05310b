"""Telling a table's measurements from the columns that stand beside them."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from widetree._runtime.arrays import Matrix
from widetree._runtime.errors import InputError
from widetree.data.columns import headings
from widetree.data.columns.judgement import judge
from widetree.data.columns.selection import Selection, matching
from widetree.matrices.checks import is_sparse
from widetree.matrices.dataset import Dataset, Positions
from widetree.matrices.quoting import as_label, listed, quoted

_MOST_ANNOTATIONS = 200
KEEP_ALL = "--keep '*' (in Python, keep=\"*\")"


def measurements_of(
    data: Dataset, selection: Selection, *, judged: bool = True, axis: str = "column"
) -> Dataset:
    """Return a data set in which the features that are not data have become annotations.

    Those are the ones that `selection` leaves out and, if `judged`, those that are plainly unlike
    the rest. `axis` is what a message calls a feature.
    """
    if not (judged or selection.keep or selection.drop):
        return data
    if data.distances:
        return without_other_samples(data, selection, data.annotations, judged=False)
    aside, notes = _not_data(
        data.values, data.feature_names, data.annotations, selection, judged=judged, axis=axis
    )
    if not aside:
        return data
    names, moved = data.feature_names, aside
    if len(aside) > _MOST_ANNOTATIONS:  # unwanted measurements, which would be slow as text
        moved = [
            at
            for at in aside
            if headings.is_class(names[at]) or headings.is_about_subjects(names[at])
        ]
    labels = {heading: list(texts) for heading, texts in data.annotations.items()}
    block = _columns_at(data.values, moved)
    for at, cells in zip(moved, (block.toarray() if is_sparse(block) else block).T, strict=True):
        # NumPy writes single precision as it was typed, where Python would add digits.
        numbers = cells.astype(str).astype(float) if cells.dtype == np.float32 else cells
        headings.add_label(labels, names[at], list(map(as_label, numbers.tolist())))
    kept = _others(len(names), aside)
    return replace(
        data,
        values=_columns_at(data.values, kept),
        feature_names=[names[at] for at in kept],
        annotations=labels,
        notes=[*data.notes, *notes],
    )


def without_other_samples(
    data: Dataset, selection: Selection, text_headings: Collection[str], *, judged: bool
) -> Dataset:
    """Leave out the columns that are not data, where the table's columns are the samples."""
    aside, notes = _not_data(
        data.values.T, data.sample_names, text_headings, selection, judged=judged, are_samples=True
    )
    if not aside:
        return data
    kept = _others(len(data.sample_names), aside)
    names, values = [data.sample_names[at] for at in kept], _columns_at(data.values.T, kept).T
    return replace(
        data,
        values=_columns_at(values, kept) if data.distances else values,
        sample_names=names,
        feature_names=names if data.distances else data.feature_names,
        annotations={key: [texts[at] for at in kept] for key, texts in data.annotations.items()},
        notes=[*data.notes, *notes],
    )


def _not_data(
    values: Matrix,
    names: Sequence[str],
    text_headings: Collection[str],
    selection: Selection,
    *,
    judged: bool,
    are_samples: bool = False,
    axis: str = "column",
) -> tuple[list[int], list[str]]:
    """Return the positions of the columns that are not data, and notes that say so.

    `text_headings` are those of the table's other columns.
    """
    unwanted = _unwanted(names, text_headings, selection)
    if len(unwanted) == len(names) > 0:
        raise InputError(f"keep and drop leave no {axis} of data")
    notes = []
    if unwanted:
        left_out = listed([names[at] for at in unwanted], 8)
        notes.append(f"As asked, these {axis}s are not data: {left_out}.")
    if selection.keep or not judged or isinstance(names, Positions) or 0 in values.shape:
        return unwanted, notes
    rest = _others(len(names), unwanted)
    if unwanted:
        values, names = _columns_at(values, rest), [names[at] for at in rest]
    verdict = judge(values, names, are_samples)
    if verdict.doubtful:
        raise _in_doubt([names[at] for at in verdict.doubtful], axis)
    if verdict.aside:
        notes.append(
            f"Took {axis}s of numbers as annotation, not data: "
            f"{listed([names[at] for at in verdict.aside], 8)}. "
            f"To read them as data, add {KEEP_ALL}."
        )
    return sorted([*unwanted, *(rest[at] for at in verdict.aside)]), notes


def _others(count: int, positions: Sequence[int]) -> list[int]:
    return sorted(set(range(count)).difference(positions))


def _columns_at(values: Matrix, positions: Sequence[int]) -> Matrix:
    return values[:, list(positions)] if is_sparse(values) else values.take(positions, axis=1)


def _unwanted(
    names: Sequence[str], text_headings: Collection[str], selection: Selection
) -> list[int]:
    if not selection.keep and not selection.drop:
        return []
    for option, pattern in selection.unmatched(names):
        # Text, and the column that names the rows, are no data in any case.
        text = matching(pattern, text_headings) or (pattern and headings.is_identifier(pattern))
        if not (option == "drop" and text):
            raise InputError(
                f"{option} pattern {quoted(pattern)} matches no column of numbers; "
                f"they are {listed(names, 8)}"
            )
    allowed = selection.allowed(names)
    return [at for at, name in enumerate(names) if name not in allowed]


def _in_doubt(names: Sequence[str], axis: str) -> InputError:
    subject = f"{axis} {listed(names)} is" if len(names) == 1 else f"{axis}s {listed(names, 8)} are"
    return InputError(
        f"{subject} unlike the other {axis}s, and may not be data. Leave out what is not data "
        f"with --drop {quoted(names[0])} (in Python, drop={list(names[:8])}), or read every "
        f"{axis} of numbers as data with {KEEP_ALL}"
    )
