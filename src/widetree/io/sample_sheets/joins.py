"""Which column of a sample sheet names the samples, and which of its rows is whose."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

from widetree._runtime.errors import InputError
from widetree.data.columns import headings
from widetree.matrices.quoting import listed

_ENDINGS = re.compile(r"(?i)(\.(bam|sam|cram|cel|fastq|fq|txt|gz|raw|mzml|wiff|d|dia))+$")
_QUANTITY = re.compile(r"(?i)^(?:LFQ[ ._]intensity|intensity|iBAQ)[ ._]")
_SYMBOL = re.compile(r"[^\w\s./\\:-]")
_SAMPLE = re.compile(r"samples?(?:ids?|names?|no|number|identifier)?")


@dataclass(frozen=True)
class Join:
    """The row of each sample, or -1, if the column of `keys` under `heading` names the samples.

    `respelt` pairs the names with keys that match only loosely, and `refused` those that were
    too close to call.
    """

    heading: str
    keys: Sequence[str]
    rows: list[int]
    respelt: Sequence[tuple[str, str]] = ()
    refused: Sequence[tuple[str, str]] = ()

    @cached_property
    def found(self) -> int:
        """How many rows of the sheet belong to a sample."""
        return len(set(self.rows) - {-1})

    @property
    def complete(self) -> bool:
        return -1 not in self.rows

    def contradiction(self, columns: Mapping[str, Sequence[str]]) -> str | None:
        """Find a sample that is listed twice with different values."""
        if self.found == len(self.keys):
            return None
        used = {self.keys[row]: row for row in self.rows if row >= 0}
        for row, key in enumerate(self.keys):
            other = used.get(key, row)
            if other != row and any(texts[row] != texts[other] for texts in columns.values()):
                return key
        return None


def joins_of(names: Sequence[str], columns: Mapping[str, Sequence[str]]) -> list[Join]:
    """Return a join for each column that holds any of the names, the fullest first."""
    names = list(names)
    joins = [_exactly(heading, keys, names) for heading, keys in columns.items()]
    if not any(join.complete and headings.is_identifier(join.heading) for join in joins):
        spelt = {name: _loosely(name) for name in names}
        joins = [join if join.complete else _respelt(join, names, spelt) for join in joins]
    return sorted((join for join in joins if join.found), key=lambda join: -join.found)


def chosen(joins: Sequence[Join], columns: Mapping[str, Sequence[str]], index: str | None) -> Join:
    """Choose among joins, of which the fullest is first. `index` heads a data frame's index.

    Run orders and row numbers fit numbered samples as well as their names do, so the count of
    matches never decides between two columns that both fit.
    """
    fitting = [join for join in joins if 2 * join.found >= joins[0].found]
    claims = [_claim(join, index) for join in fitting]
    fitting = [join for join, claim in zip(fitting, claims, strict=True) if claim == max(claims)]
    possible = [join for join in fitting if join.contradiction(columns) is None]
    if not possible:
        twice = fitting[0].contradiction(columns)
        raise InputError(f"the annotations list {twice!r} twice, with different values")
    best, *others = possible
    rivals = [
        join.heading
        for join in others
        if any(row not in (-1, own) for row, own in zip(join.rows, best.rows, strict=True))
    ]
    if rivals:
        raise InputError(
            f"columns {listed([best.heading, *rivals], 5)} of the annotations each hold the "
            "samples' names, in different orders; head the right one, and no other, 'sample'"
        )
    return best


def _claim(join: Join, index: str | None) -> int:
    """Rank how plainly a column says that it names the samples."""
    heading = headings.key(join.heading)
    if _SAMPLE.fullmatch(heading):
        return 2
    counts = list(join.keys) == [str(row + 1) for row in range(len(join.keys))]
    return int(join.heading == index or (heading in ("id", "name") and not counts))


def _exactly(heading: str, keys: Sequence[str], names: list[str]) -> Join:
    if list(keys) == names:  # even names that repeat then have a row each
        return Join(heading, keys, list(range(len(names))))
    rows = {key: row for row, key in enumerate(keys) if key}
    return Join(heading, keys, [rows.get(name, -1) for name in names])


def _respelt(join: Join, names: list[str], spelt: Mapping[str, str]) -> Join:
    """Pair the names and keys that are left over, where tools seem to have changed one."""
    left = {key: row for row, key in enumerate(join.keys) if key and key not in spelt}
    keys: dict[str, list[str]] = {}
    for key in left:
        keys.setdefault(_loosely(key), []).append(key)
    unmatched = dict.fromkeys(name for name, row in zip(names, join.rows, strict=True) if row < 0)
    uses = Counter(spelt[name] for name in unmatched)
    respelt, refused = {}, []
    for name in unmatched:
        near = keys.get(spelt[name], []) if spelt[name] else []
        if len(near) == 1 == uses[spelt[name]]:
            # Where other names match exactly, case has a meaning: c1ccccc1 is not C1CCCCC1.
            by_case = join.found and _stem(name).lower() == _stem(near[0]).lower()
            if (by_case and _stem(name) != _stem(near[0])) or _symbols_differ(name, near[0]):
                refused.append((name, near[0]))
            else:
                respelt[name] = near[0]
    rows = [
        left[respelt[name]] if name in respelt else row
        for name, row in zip(names, join.rows, strict=True)
    ]
    return Join(join.heading, join.keys, rows, list(respelt.items()), refused)


def _symbols_differ(name: str, key: str) -> bool:
    """Tell CD4+ from CD4-, and C=C from C#C. R turns any symbol into a dot."""
    dotted = any(re.sub(r"\W", ".", _stem(a)) == _stem(b) for a, b in ((name, key), (key, name)))
    renamed = _ENDINGS.search(name) or _ENDINGS.search(key)  # folders may hold any symbol
    compared = (_stem(name), _stem(key)) if renamed else (name, key)
    return not dotted and _SYMBOL.findall(compared[0]) != _SYMBOL.findall(compared[1])


def _stem(name: str) -> str:
    """Undo what tools add to names: folders, file endings, MaxQuant's quantity and R's X."""
    stem = _ENDINGS.sub("", name.replace("\\", "/").rpartition("/")[2])
    return normalize("NFKC", re.sub(r"^X(?=\d)", "", _QUANTITY.sub("", stem)))


def _loosely(name: str) -> str:
    return re.sub(r"[\W_]", ".", _stem(name).lower())


def paired(pairs: Sequence[tuple[str, str]]) -> str:
    """Quote the first few pairs of a sample's name and a sheet's, for a note."""
    shown = ", ".join(f"{listed([name])} with {listed([key])}" for name, key in pairs[:5])
    return f"{shown} and {len(pairs) - 5:,} more" if len(pairs) > 5 else shown
