"""Telling a table's measurements from the columns that stand beside them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import TypeAlias

import numpy as np

from widetree._runtime.arrays import Matrix
from widetree._runtime.errors import InputError
from widetree.data.columns import headings
from widetree.data.columns.judgement import judge
from widetree.matrices.checks import is_sparse
from widetree.matrices.dataset import Dataset, Positions
from widetree.matrices.quoting import as_label, listed, quoted

Patterns: TypeAlias = str | Iterable[str] | None

_MOST_ANNOTATIONS = 200
KEEP_ALL = "--keep '*' (in Python, keep=\"*\")"


def measurements_of(dataset: Dataset, keep: Patterns = None, drop: Patterns = None) -> Dataset:
    """Return a data set in which the columns that are not data have become annotations.

    Parameters
    ----------
    dataset : Dataset
        Samples in rows. Columns without names are never judged.
    keep : str or list of str, optional
        Shell patterns. Only the columns that match are data, and they are not judged.
    drop : str or list of str, optional
        Shell patterns for columns that are not data.

    Returns
    -------
    Dataset
        With a note of what was set aside; `dataset` itself if nothing was.

    Raises
    ------
    InputError
        If a column is in doubt, a pattern matches nothing, or no column is left.

    Examples
    --------
    >>> data = Dataset(np.eye(3), feature_names=["a", "b", "c"])
    >>> measurements_of(data, drop="b").feature_names
    ('a', 'c')
    """
    names = dataset.feature_names
    judged = not dataset.distances and names != dataset.sample_names
    aside, notes = not_data(dataset.values, names, dataset.annotations, keep, drop, judged=judged)
    return features_as_annotations(dataset, aside, notes)


def not_data(
    values: Matrix,
    names: Sequence[str],
    text_headings: Collection[str],
    keep: Patterns,
    drop: Patterns,
    *,
    are_samples: bool = False,
    judged: bool = True,
    axis: str = "column",
) -> tuple[list[int], list[str]]:
    """Return the positions of the columns that are not data, and notes that say so.

    `text_headings` are those of the table's other columns, and `axis` is what a message calls one.
    """
    unwanted = _unwanted(names, text_headings, keep, drop)
    if len(unwanted) == len(names) > 0:
        raise InputError(f"keep and drop leave no {axis} of data")
    notes = []
    if unwanted:
        left_out = listed([names[at] for at in sorted(unwanted)], 8)
        notes.append(f"As asked, these {axis}s are not data: {left_out}.")
    if as_patterns("keep", keep) or not judged or isinstance(names, Positions) or 0 in values.shape:
        return sorted(unwanted), notes
    rest = [at for at in range(len(names)) if at not in unwanted]
    rest_names = [names[at] for at in rest]
    verdict = judge(columns_at(values, rest) if unwanted else values, rest_names, are_samples)
    if verdict.doubtful:
        raise _in_doubt([rest_names[at] for at in verdict.doubtful], axis)
    if verdict.aside:
        notes.append(
            f"Took {axis}s of numbers as annotation, not data: "
            f"{listed([rest_names[at] for at in verdict.aside], 8)}. "
            f"To read them as data, add {KEEP_ALL}."
        )
    return sorted(unwanted.union(rest[at] for at in verdict.aside)), notes


def features_as_annotations(data: Dataset, aside: Sequence[int], notes: Sequence[str]) -> Dataset:
    """Move the features at some positions to the annotations."""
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
    block = columns_at(data.values, moved)
    for at, cells in zip(moved, (block.toarray() if is_sparse(block) else block).T, strict=True):
        # NumPy writes single precision as it was typed, where Python would add digits.
        numbers = cells.astype(str).astype(float) if cells.dtype == np.float32 else cells
        headings.add_label(labels, names[at], list(map(as_label, numbers.tolist())))
    kept = others(len(names), aside)
    return replace(
        data,
        values=columns_at(data.values, kept),
        feature_names=[names[at] for at in kept],
        annotations=labels,
        notes=[*data.notes, *notes],
    )


def others(count: int, positions: Sequence[int]) -> list[int]:
    return sorted(set(range(count)).difference(positions))


def columns_at(values: Matrix, positions: Sequence[int]) -> Matrix:
    return values[:, list(positions)] if is_sparse(values) else values.take(positions, axis=1)


def as_patterns(option: str, patterns: Patterns) -> list[str]:
    """Return the patterns of `keep` or `drop` as a list."""
    if patterns is None or isinstance(patterns, str):
        return [] if patterns is None else [patterns]
    if not isinstance(patterns, Iterable):
        raise InputError(f"{option} must be a pattern or a list of patterns; got {patterns!r}")
    return list(map(str, patterns))


def matching(pattern: str, names: Iterable[str]) -> list[int]:
    """Find the names that equal a pattern or, if none does, those that fit it."""
    names = list(names)
    same = [at for at, name in enumerate(names) if name == pattern]
    if same and pattern != "*":
        return same
    # Headings hold units in brackets more often than patterns hold sets of characters.
    for reading in (pattern.replace("[", "[[]"), pattern):
        if found := [at for at, name in enumerate(names) if fnmatchcase(name, reading)]:
            break
    return found


def _unwanted(
    names: Sequence[str], text_headings: Collection[str], keep: Patterns, drop: Patterns
) -> set[int]:
    chosen: dict[str, set[int]] = {"keep": set(), "drop": set()}
    for option, given in (("keep", keep), ("drop", drop)):
        if not (patterns := as_patterns(option, given)):
            continue
        exact = set(patterns).intersection(names) - {"*"}  # a list may name thousands of genes
        chosen[option].update(at for at, name in enumerate(names) if name in exact)
        for pattern in (pattern for pattern in patterns if pattern not in exact):
            chosen[option].update(found := matching(pattern, names))
            # Text, and the column that names the rows, are no data in any case.
            text = matching(pattern, text_headings) or (pattern and headings.is_identifier(pattern))
            if not found and not (option == "drop" and text):
                raise InputError(
                    f"{option} pattern {quoted(pattern)} matches no column of numbers; "
                    f"they are {listed(names, 8)}"
                )
    left_out = others(len(names), list(chosen["keep"])) if chosen["keep"] else []
    return chosen["drop"].union(left_out)


def _in_doubt(names: Sequence[str], axis: str) -> InputError:
    subject = f"{axis} {listed(names)} is" if len(names) == 1 else f"{axis}s {listed(names, 8)} are"
    return InputError(
        f"{subject} unlike the other {axis}s, and may not be data. Leave out what is not data "
        f"with --drop {quoted(names[0])} (in Python, drop={list(names[:8])}), or read every "
        f"{axis} of numbers as data with {KEEP_ALL}"
    )
