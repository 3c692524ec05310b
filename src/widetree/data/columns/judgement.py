"""Which columns of numbers are not measurements, judged by their names and values together.

Each sign counts for points: a name outside the table's pattern, a telling heading, numbers of
another kind, and numbers on another scale. Three points make a column annotation, and two leave it
in doubt. Scale alone never counts, since one gene or library may dwarf the rest.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from widetree._runtime.arrays import Bools, Ints, Matrix
from widetree.data.columns import headings
from widetree.data.columns.name_patterns import ColumnNames
from widetree.data.columns.value_contrast import ColumnValues, Contrast, contrasts

_PLAIN, _DOUBTFUL = 3, 2
_END = 20  # Annotation stands beside the data: further in, only an odd name draws a look.
_MOST_COMPARED = 300
_SEVERAL, _MANY = 10, 50


@dataclass(frozen=True)
class Verdict:
    """The positions of the columns that plainly are not data, and of those that may not be."""

    aside: Sequence[int] = ()
    doubtful: Sequence[int] = ()


def judge(values: Matrix, names: Sequence[str], are_samples: bool) -> Verdict:
    """Judge named columns, which are either samples or features."""
    count = len(names)
    ends = sorted({*range(count)[:_END], *range(count)[-_END:]})
    certain = _mask(count, _known_by_heading(values, names, ends, are_samples))
    if certain.all():
        return Verdict()
    pattern = ColumnNames(names, are_samples)
    lone = ~certain & ~pattern.in_series()
    covariates = _mask(count, [at for at in ends if headings.is_about_subjects(names[at])])
    outside = lone & pattern.outsiders(~certain & ~covariates)
    hinted = _hinted(names, np.flatnonzero(~certain & (outside | _mask(count, ends))))
    body = np.flatnonzero(~(certain | outside | hinted))
    # The outermost columns are suspects too, whatever their names, unless they are numbered.
    reach = min(_END, max(1, len(body) // 5)) if len(body) > 3 else 0
    outermost = lone & _mask(count, [*body[:reach], *body[len(body) - reach :]])
    suspects, body = np.flatnonzero(outside | hinted | outermost), body[~outermost[body]]

    points = np.where(certain, _PLAIN, 0)
    if len(suspects) and len(body) >= 2:
        measured = ColumnValues(values, body[:: -(-len(body) // _MOST_COMPARED)])
        width = len(body) + int(outermost.sum())
        found = contrasts(ColumnValues(values, suspects), measured, are_samples, hinted[suspects])
        for at, contrast in zip(suspects.tolist(), found, strict=True):
            if are_samples or _can_stand_out(names[at], outside[at], measured, width):
                several = are_samples or width >= _SEVERAL
                points[at] = _points(names[at], outside[at], hinted[at], contrast, several)
                # Unlike a gene among genes, a plain word has no reason to dwarf equal features.
                if not are_samples and measured.of_one_scale and names[at].islower():
                    points[at] = max(points[at], contrast.scale * several)
    points[_cut_off(points, outside) & (points == 1)] = _DOUBTFUL
    if (points[~certain] >= _PLAIN).sum() > _MANY:  # a second block of measurements, perhaps
        points[~certain] = points[~certain].clip(max=_DOUBTFUL)
    doubtful = np.flatnonzero(points == _DOUBTFUL)
    if are_samples and not len(doubtful):
        doubtful = _second_quantity(values, names, np.flatnonzero(points < _PLAIN))
    return Verdict(np.flatnonzero(points >= _PLAIN).tolist(), doubtful.tolist())


def _can_stand_out(name: str, outside: bool, features: ColumnValues, width: int) -> bool:
    """In a table of mixed units, to be unlike the other features is to be like them."""
    if features.of_one_scale:
        return outside or headings.is_about_subjects(name) or width >= _SEVERAL
    if features.of_one_kind:
        return width >= (_SEVERAL if outside else _MANY)
    return outside and width >= _MANY


def _points(name: str, outside: bool, hinted: bool, contrast: Contrast, several: bool) -> int:
    by_name, by_values = int(outside) + int(hinted), contrast.kind + contrast.scale
    # No gene is written Age or age, though one may be written AGE.
    if several and headings.is_about_subjects(name) and (outside or name.istitle()):
        return _PLAIN
    worded = hinted and not name.isupper()
    if not (outside or worded or contrast.kind) or not (by_values or several):
        return 0
    if not by_name and contrast.kind < 2:
        return min(_DOUBTFUL, by_values)
    return by_name + by_values


def _known_by_heading(
    values: Matrix, names: Sequence[str], ends: Sequence[int], are_samples: bool
) -> list[int]:
    """Find totals, what is said of genes, and identifiers or classes that are whole numbers."""
    last = len(names) - 1
    known = [at for at in ends if are_samples and headings.describes_features(names[at])]
    known += [last] * headings.is_summary(names[last])
    # Among the words of a vocabulary, "class" is one more.
    vocabulary = last > _MANY and all(names[at].isalpha() and names[at].islower() for at in ends)
    coded = [
        at
        for at in ((0, last) if vocabulary else ends)
        if headings.is_key(names[at], first=at == 0)
        or (not are_samples and headings.is_class(names[at]))
    ]
    whole = ColumnValues(values, coded).whole
    return known + [at for at, is_whole in zip(coded, whole, strict=True) if is_whole]


def _hinted(names: Sequence[str], looked_at: Ints) -> Bools:
    """Mark the headings with a word such as "length" or "score" that most others lack."""
    words = {at: headings.telling_words(names[at]) for at in looked_at.tolist()}
    uses = Counter(word for found in words.values() for word in found)
    rare = {word for word, count in uses.items() if 2 * count < len(words) or count == 1}
    return _mask(len(names), [at for at, found in words.items() if found and found <= rare])


def _cut_off(points: Ints, outside: Bools) -> Bools:
    """Mark the odd names at either end that have annotation between them and the data."""
    marked = np.zeros(len(points), bool)
    for order in (slice(None), slice(None, None, -1)):
        plain = points[order] >= _PLAIN
        margin = np.logical_and.accumulate(plain | outside[order])
        marked[order][: np.flatnonzero(plain & margin).max(initial=0)] = True
    return marked


def _second_quantity(values: Matrix, names: Sequence[str], columns: Ints) -> Ints:
    """Find another measure of the same samples, as in a_count, a_tpm, b_count, b_tpm."""
    if not 4 <= len(columns) <= 10 * _MOST_COMPARED or values.shape[0] < _SEVERAL:
        return columns[:0]
    summary = ColumnValues(values, columns)
    half = len(columns) // 2
    narrow, wide = np.sort(summary.spread)[half - 1 : half + 1]
    for by_scale, marked in enumerate([summary.whole, summary.spread < wide / 100]):
        blocks = columns[summary.varies & marked], columns[summary.varies & ~marked]
        if min(map(len, blocks)) < 2 or (by_scale and narrow > wide / 100):
            continue
        words = [[set(headings.words(names[at])) for at in block] for block in blocks]
        used = [set.union(*block) for block in words]
        titled = set.intersection(*words[0]) - used[1] or set.intersection(*words[1]) - used[0]
        # Blanks are faint too, but share no word with the samples.
        if titled and (not by_scale or used[0] & used[1]):
            return np.asarray(min(blocks, key=len))
    return columns[:0]


def _mask(count: int, marked: Sequence[int]) -> Bools:
    mask = np.zeros(count, bool)
    mask[list(marked)] = True
    return mask
