"""The pattern that a table's column names follow, and the names that break it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from widetree._runtime.arrays import Bools

_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:\.\d+)?")
_FIRST_WORD, _LAST_WORD = re.compile(r"^[^\W\d_]{2,}[\W_]"), re.compile(r"[\W_][^\W\d_]{2,}\W?$")
_MOST_SCATTERED = 20


class ColumnNames:
    """Names reduced to their stems, in which every number is written 0: GENE12 is GENE0."""

    def __init__(self, names: Sequence[str], are_samples: bool) -> None:
        self._are_samples = are_samples
        lines = "\n".join([name.replace("\n", " ") for name in names])
        self._stems = _NUMBER.sub("0", lines).split("\n")
        self._distinct = {stem: at for at, stem in enumerate(dict.fromkeys(self._stems))}
        self._codes = np.fromiter(map(self._distinct.__getitem__, self._stems), np.intp)

    def in_series(self) -> Bools:
        """Mark the names that are numbered along with others, as in ctrl_1, ctrl_2."""
        return np.bincount(self._codes)[self._codes] >= (2 if self._are_samples else 3)

    def outsiders(self, voters: Bools) -> Bools:
        """Mark the names that lack a trait which most of the `voters` share."""
        outside = np.zeros(len(self._stems), bool)
        for has in self._traits(voters) if voters.any() else ():
            if has[voters].sum() < max(2, 0.6 * voters.sum()):
                continue
            # Many exceptions among the others show that the trait is no rule.
            at_ends = np.logical_and.accumulate(~has) | np.logical_and.accumulate(~has[::-1])[::-1]
            if (~has & ~at_ends).sum() <= min(_MOST_SCATTERED, max(2, 0.1 * len(has))):
                outside |= ~has
        return outside

    def _traits(self, voters: Bools) -> Iterator[Bools]:
        numbered = self._where(lambda stem: "0" in stem)
        if self._are_samples:
            yield numbered
            yield numbered | self._where(str.isalpha)
        # Gene symbols are in capitals or start with one, but for the likes of C1orf43 and mt-Co1.
        yield numbered | self._where(lambda stem: stem[:1].isupper())
        capitals = self._where(str.isupper)
        if capitals[voters].mean() > 0.6:
            yield numbered | capitals
        some = [self._stems[at] for at in np.flatnonzero(voters)[:: max(1, len(voters) // 200)]]
        if usual := _commonest(some, len(some)):
            yield self._codes == self._distinct[usual]
        for word in (_FIRST_WORD, _LAST_WORD):
            parts = [found[0] for found in map(word.search, some) if found]
            if part := _commonest(parts, len(some)):
                yield self._where(re.compile(re.escape(part)).search)

    def _where(self, test: Callable[[str], object]) -> Bools:
        """Mark the names whose stems pass a test. Thousands of names may share a few stems."""
        return np.fromiter(map(test, self._distinct), bool)[self._codes]


def _commonest(parts: list[str], among: int) -> str:
    """Return the part that most of some names have, if there is one."""
    return next((part for part, count in Counter(parts).most_common(1) if 2 * count > among), "")
