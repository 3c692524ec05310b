"""Telling a frame's data, names and annotations apart."""

from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

from widetree._runtime.arrays import Array, Matrix
from widetree._runtime.errors import InputError
from widetree.data.columns import headings
from widetree.data.columns.selection import Selection
from widetree.data.containers.frame_libraries import Frame
from widetree.matrices.dataset import Dataset
from widetree.matrices.fingerprints import is_bit_string
from widetree.matrices.quoting import as_label
from widetree.matrices.vectors import (
    as_vector,
    first_filled,
    is_fingerprint,
    is_vector,
    stack_vectors,
)

# Shorter strings of zeros and ones, beside columns of numbers, are codes.
_FEWEST_BITS = 8
_UUID_BYTES = 16

Cells = Mapping[int, Sequence[Any]]


def split_frame(frame: Frame, selection: Selection) -> tuple[Dataset, Selection | None]:
    """Return a frame's contents, and the selection that its features have yet to undergo.

    If a column of vectors is the data, the features are no columns, and that selection is None.
    """
    selection.refuse("layer")
    columns = range(len(frame.headings))
    cells = {column: frame.cells(column) for column in columns if column not in frame.numeric}
    if chosen := _chosen_vectors(frame, cells, selection):
        column, values, features = chosen
        for option, pattern in selection.unmatched([*frame.headings, *frame.index]):
            raise InputError(f"{option} pattern {pattern!r} matches no column")
        others = {at: cells[at] if at in cells else frame.cells(at) for at in columns}
        del others[column]
        labels = _labels(frame, others)
        names = _take_names(frame, labels, sorted(labels, key=headings.is_identifier, reverse=True))
        notes = [f"Took column {frame.headings[column]!r} as the data."] * (len(columns) > 1)
        return Dataset(values, names, features, labels, notes=notes), None

    kept, allowed = selection.kept(frame.headings), selection.allowed(frame.headings)
    converted = {
        column: numbers
        for column in cells
        if column not in frame.categorical and (heading := frame.headings[column]) in allowed
        if (numbers := _as_numbers(heading, cells[column], heading in kept)) is not None
    }
    cells = {column: cells[column] for column in cells if column not in converted}
    if _starts_with_ids(frame) and frame.headings[0] not in kept:
        cells = {0: frame.cells(0), **cells}
    numeric = [column for column in columns if column not in cells]
    if not numeric:
        raise InputError("the table has no column of numbers")
    values = _side_by_side(frame, numeric, converted) if converted else frame.numbers(numeric)
    labels = _labels(frame, cells)
    names = _take_names(frame, labels, list(labels))
    features = [frame.headings[column] for column in numeric]
    left = selection.left_for(features, [*frame.index, *(frame.headings[at] for at in cells)])
    return Dataset(values, names, features, labels), left


def _as_texts(cells: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell) for cell in cells]


def _side_by_side(frame: Frame, columns: list[int], converted: Mapping[int, Array]) -> Array:
    return np.column_stack(
        [converted[at] if at in converted else frame.numbers([at]) for at in columns]
    )


def _chosen_vectors(
    frame: Frame, cells: Cells, selection: Selection
) -> tuple[int, Matrix, Sequence[str]] | None:
    """Return the column of vectors that is the data, its matrix and its features' names."""
    found = {frame.headings[at]: at for at in cells if is_vector(first_filled(cells[at]))}
    if selection.representation is not None and selection.representation not in found:
        known = ", ".join(map(repr, found)) or "none"
        raise InputError(
            f"representation must name a column of vectors (the table has {known}); "
            f"got {selection.representation!r}"
        )
    allowed = sorted(selection.allowed(frame.headings).intersection(found), key=found.__getitem__)
    asked = [selection.representation] if selection.representation in found else allowed
    if selection.representation is None and not selection.kept(frame.headings):
        asked = _likely_vectors(frame, {heading: cells[found[heading]] for heading in allowed})
    if not asked:
        return None
    if len(asked) > 1:
        raise InputError(
            f"the columns {', '.join(map(repr, asked))} all hold vectors; choose one with "
            f"--representation (in Python, representation={asked[0]!r})"
        )
    heading = str(asked[0])
    try:
        values, features = stack_vectors(cells[found[heading]])
    except InputError as error:
        raise InputError(f"column {heading!r}: {error}") from error
    _refuse_rivals(frame, heading, values.shape[1], selection)
    return found[heading], values, features


def _likely_vectors(frame: Frame, columns: Mapping[str, Sequence[Any]]) -> list[Any]:
    """Prefer embeddings and fingerprints to lists of whole numbers, which may be tokens."""
    plain, whole = [], []
    for heading, cells in columns.items():
        first = first_filled(cells)
        if is_bit_string(first):
            coded = len(first) < _FEWEST_BITS and len(frame.numeric) > 0
            if len(frame.headings) == 1 or not (coded or headings.is_identifier(heading)):
                plain.append(heading)
        elif is_fingerprint(first) or not _is_whole(first):
            plain.append(heading)
        elif len({len(cell) for cell in cells if is_vector(cell)}) == 1 or not frame.numeric:
            whole.append(heading)
    return plain or whole


def _is_whole(cell: Any) -> bool:
    if isinstance(cell, str):
        return "." not in cell
    try:
        return as_vector(cell).dtype.kind != "f"
    except (TypeError, ValueError):  # reported with its row, once the column is chosen
        return False


def _refuse_rivals(frame: Frame, heading: str, length: int, selection: Selection) -> None:
    """Refuse to pass over columns of numbers that were asked for, or that may be the data."""
    numeric = [frame.headings[column] for column in sorted(frame.numeric)]
    allowed = selection.allowed(frame.headings)
    if heading not in allowed or selection.kept(frame.headings).intersection(numeric):
        raise InputError(
            f"the data are either the vectors in {heading!r} or columns of numbers; "
            "keep, drop and representation must agree on one of the two"
        )
    rivals = [name for name in numeric if name in allowed and not headings.is_identifier(name)]
    if selection.representation is None and len(rivals) >= length:
        raise InputError(
            f"the data may be the {len(rivals):,} columns of numbers, or the vectors of "
            f"{length:,} in {heading!r}; add --drop or --representation with that name "
            f"(in Python, drop={heading!r} or representation={heading!r})"
        )


def _as_numbers(heading: str, cells: Sequence[Any], kept: bool) -> Array | None:
    """Read numbers stored as objects or text. One typo must not drop a feature silently."""
    filled = {row: cell for row, cell in enumerate(cells) if not _is_gap(cell)}
    sizes = {len(cell) if isinstance(cell, bytes) else 0 for cell in filled.values()}
    if len(sizes) == 1 and sizes.pop() > _UUID_BYTES:
        raise InputError(
            f"column {heading!r} holds bytes, which may be packed vectors; cluster "
            f"wt.unpack_bits of that column if they are bits, or add drop={heading!r}"
        )
    typed = all(isinstance(cell, Number | np.bool_) for cell in filled.values())
    wanted = typed or kept
    if not wanted and (headings.is_identifier(heading) or headings.describes_features(heading)):
        return None
    words = [row for row, cell in filled.items() if not _is_number(cell)]
    if 2 * len(words) >= len(filled):
        return None
    if words:
        raise InputError(
            f"column {heading!r} holds numbers, but row {words[0]} is {str(cells[words[0]])!r}; "
            f"correct that value, or set the column aside with drop={heading!r}"
        )
    numbers = np.full(len(cells), np.nan)
    numbers[list(filled)] = [float(cell) for cell in filled.values()]
    # Whole numbers stored as text are codes, such as those of batches.
    return numbers if wanted or (numbers % 1 > 0).any() else None


def _is_gap(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and cell.strip() in ("", "NA"))


def _is_number(cell: Any) -> bool:
    if not isinstance(cell, str):
        return isinstance(cell, Number | np.bool_) and not isinstance(cell, complex)
    try:
        float(cell)
    except ValueError:
        return False
    return "_" not in cell


def _starts_with_ids(frame: Frame) -> bool:
    """Say whether the first column numbers the rows, under a heading such as "id"."""
    if 0 not in frame.numeric or len(frame.numeric) < 2 or frame.index:
        return False
    if not headings.is_identifier(frame.headings[0]):
        return False
    whole = np.isfinite(numbers := frame.numbers([0])) & (numbers == np.rint(numbers))
    return bool(whole.all()) and len(set(frame.cells(0))) == len(numbers)


def _labels(frame: Frame, cells: Cells) -> dict[str, list[str]]:
    labels: dict[str, list[str]] = {}
    for column, contents in cells.items():
        if is_vector(first := first_filled(contents)) and not is_bit_string(first):
            continue
        texts = list(map(as_label, contents)) if column in frame.numeric else _as_texts(contents)
        headings.add_label(labels, frame.headings[column], texts)
    return labels


def _take_names(frame: Frame, labels: dict[str, list[str]], order: list[str]) -> Sequence[str]:
    """Name the rows by the index, or else by the first label that tells them all apart."""
    if len(frame.index) == 1:
        return _as_texts(*frame.index.values())
    if frame.index:
        before = set(labels)
        for heading, cells in frame.index.items():
            headings.add_label(labels, heading, _as_texts(cells))
        order = [heading for heading in labels if heading not in before]
    counts = {frame.headings[column] for column in frame.numeric}
    for heading in order:
        may_name = heading not in counts or headings.is_identifier(heading)
        if may_name and len(set(labels[heading])) == len(labels[heading]):
            return labels.pop(heading)
    if frame.index:
        return [" ".join(parts) for parts in zip(*(labels[at] for at in order), strict=True)]
    return _as_texts(frame.row_numbers)
