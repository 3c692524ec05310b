"""Which columns of numbers are not measurements, judged by their names and values together.

Each sign counts as points: a name outside the table's pattern, a telling heading, numbers of
another kind, and numbers on another scale. Three make a column annotation, and two leave it in
doubt. Scale alone never counts, since one gene or library may dwarf the rest.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from widetree._runtime.arrays import Array, Matrix
from widetree.data import headings
from widetree.data.column_names import ColumnNames
from widetree.data.column_values import ColumnValues, contrasts

_PLAIN, _DOUBTFUL = 3, 2
_END = 20  # Annotation stands beside the data: further in, only an odd name draws a look.
_MOST_COMPARED = 300
_FEW, _MANY = 10, 50


@dataclass(frozen=True)
class Verdict:
    """The positions of the columns that plainly are not data, and of those that may not be."""

    aside: Sequence[int] = ()
    doubtful: Sequence[int] = ()


def judge(values: Matrix, names: Sequence[str], are_samples: bool) -> Verdict:
    """Judge named columns, which are either samples or features."""
    count = len(names)
    pattern = ColumnNames(names, are_samples)
    in_series = pattern.in_series()
    ends = sorted({*range(count)[:_END], *range(count)[-_END:]})
    certain = _mask(count, _known_by_heading(values, names, ends, are_samples))
    if certain.all():
        return Verdict()
    covariate = _mask(count, [at for at in ends if headings.is_about_subjects(names[at])])
    voters = ~certain & ~covariate
    outside = np.zeros(count, bool)
    if voters.any():
        outside = pattern.outsiders(voters) & ~in_series
    hinted = _hinted(names, np.flatnonzero(outside | _mask(count, ends)))
    suspects = np.flatnonzero((outside | hinted | (_mask(count, ends) & ~in_series)) & ~certain)
    body = np.flatnonzero(~(certain | outside | hinted))
    points = np.where(certain, _PLAIN, 0)
    if len(suspects) and len(body) >= (2 if are_samples else 3):
        points[suspects] = _points(values, names, suspects, body, outside, hinted, are_samples)
    if (points >= _PLAIN).any():
        # An odd name further out than annotation is cut off from the data by it.
        inside = np.flatnonzero(~outside & (points < _PLAIN))
        plain = np.flatnonzero(points >= _PLAIN)
        for at in np.flatnonzero(outside & (points == 1)) if len(inside) else ():
            points[at] += (
                ((at < plain) & (plain < inside[0])) | ((inside[-1] < plain) & (plain < at))
            ).any()
    aside, doubtful = np.flatnonzero(points >= _PLAIN), np.flatnonzero(points == _DOUBTFUL)
    if (points[~certain] >= _PLAIN).sum() > _MANY:  # a second block of measurements, perhaps
        aside, doubtful = np.flatnonzero(certain), np.flatnonzero(~certain & (points >= _DOUBTFUL))
    if are_samples and not len(doubtful):
        doubtful = _second_quantity(values, names, np.flatnonzero(points < _PLAIN))
    return Verdict(aside.tolist(), doubtful.tolist())


def _points(
    values: Matrix,
    names: Sequence[str],
    suspects: Array,
    body: Array,
    outside: Array,
    hinted: Array,
    are_samples: bool,
) -> list[int]:
    def spaced(columns: Array) -> Array:
        return columns[:: -(-len(columns) // _MOST_COMPARED)]

    found = {}
    unnamed = suspects[~(outside | hinted)[suspects]]
    reference = ColumnValues(values, spaced(body))
    named = suspects[(outside | hinted)[suspects]]
    found.update(
        zip(
            named,
            contrasts(ColumnValues(values, named), reference, are_samples, hinted[named]),
            strict=True,
        )
    )
    # The other suspects are part of the body, so the outermost are compared with it less them.
    reach = min(_END, max(1, len(body) // 5))
    outer = np.intersect1d(unnamed, np.r_[body[:reach], body[-reach:]])
    if len(outer) and len(inner := np.setdiff1d(body, outer)) >= 2:
        inner_values = ColumnValues(values, spaced(inner))
        outer_values = ColumnValues(values, outer)
        found.update(
            zip(
                outer,
                contrasts(outer_values, inner_values, are_samples, hinted[outer]),
                strict=True,
            )
        )
        one_unit = inner_values.of_one_scale, inner_values.of_one_kind
    else:
        one_unit = reference.of_one_scale, reference.of_one_kind
    one_scale, one_kind = one_unit
    several = are_samples or len(body) >= _FEW
    # In a table of mixed units, to be unlike the others is to be like them.
    uniform = are_samples or (one_kind and (len(body) >= _MANY or (several and one_scale)))
    points = []
    for at in suspects:
        contrast = found.get(at)
        coded = headings.describes_samples(names[at]) and not are_samples
        if contrast is None or not (uniform or ((outside[at] or coded) and (several or one_scale))):
            points.append(0)
            continue
        by_name = int(outside[at]) + int(hinted[at])
        by_values = contrast.kind + contrast.scale
        if not by_name:
            clear = contrast.kind == 2 and by_values > 2
            points.append(_PLAIN if clear else min(_DOUBTFUL, by_values) if contrast.kind else 0)
        elif not by_values:
            known = headings.is_about_subjects(names[at]) and (outside[at] or names[at].istitle())
            points.append(0 if not several else _PLAIN if known else by_name)
        else:
            points.append(by_name + by_values if outside[at] or contrast.kind else 0)
    return points


def _known_by_heading(
    values: Matrix, names: Sequence[str], ends: Sequence[int], are_samples: bool
) -> list[int]:
    """Find totals, what is said of genes, and identifiers or classes that are whole numbers."""
    known = [at for at in ends if are_samples and headings.describes_features(names[at])]
    known += [len(names) - 1] * headings.is_summary(names[-1])
    # Among the words of a vocabulary, "class" is one more.
    vocabulary = len(names) > _MANY and all(
        names[at].isalpha() and names[at].islower() for at in ends
    )
    coded = [
        at
        for at in ((0, len(names) - 1) if vocabulary else ends)
        if headings.is_key(names[at], first=at == 0)
        or (not are_samples and headings.is_class(names[at]))
    ]
    whole = ColumnValues(values, coded).whole
    return known + [at for at, is_whole in zip(coded, whole, strict=True) if is_whole]


def _hinted(names: Sequence[str], looked_at: Array) -> Array:
    """Mark the headings with a word such as "length" or "score" that most others lack."""
    words = {at: headings.telling_words(names[at]) for at in looked_at}
    uses = Counter(word for found in words.values() for word in found)
    rare = {word for word, count in uses.items() if 2 * count < len(words) or count == 1}
    return _mask(len(names), [at for at, found in words.items() if found and found <= rare])


def _second_quantity(values: Matrix, names: Sequence[str], columns: Array) -> Array:
    """Find counts beside another measure of the same samples, as in a_count, a_tpm, b_count..."""
    if 4 <= len(columns) <= 10 * _MOST_COMPARED and values.shape[0] >= _FEW:
        summary = ColumnValues(values, columns)
        blocks = [columns[summary.varies & (summary.whole == whole)] for whole in (True, False)]
        if min(map(len, blocks)) >= 2:
            words = [[set(headings.words(names[at])) for at in block] for block in blocks]
            for own, other in (words, words[::-1]):
                if set.intersection(*own) - set.union(*other):
                    return min(blocks, key=len)
    return columns[:0]


def _mask(count: int, marked: Sequence[int]) -> Array:
    mask = np.zeros(count, bool)
    mask[list(marked)] = True
    return mask
