"""The options that say which part of a container holds the data."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Self, TypeAlias

from widetree._runtime.errors import InputError

Patterns: TypeAlias = str | Iterable[str] | None

_HOLDERS = {
    "layer": "AnnData, .npz and 10x data",
    "representation": "AnnData, and tables with a column of vectors",
}


@dataclass(frozen=True)
class Selection:
    """A choice of matrix, and shell patterns for the columns to keep and to drop."""

    layer: str | None = None
    representation: str | None = None
    keep: Sequence[str] = ()
    drop: Sequence[str] = ()

    @classmethod
    def of(
        cls, layer: str | None, representation: str | None, keep: Patterns, drop: Patterns
    ) -> Self:
        for option, name in zip(_HOLDERS, (layer, representation), strict=True):
            if not isinstance(name, str | None):
                raise InputError(f"{option} must be a name; got {type(name).__name__}")
        return cls(layer, representation, _as_patterns("keep", keep), _as_patterns("drop", drop))

    def refuse(self, *options: str) -> None:
        """Refuse the options that the input has no use for."""
        for option in options:
            if getattr(self, option) is not None:
                raise InputError(f"{option} applies only to {_HOLDERS[option]}; leave it out")

    def unmatched(self, headings: Collection[str]) -> list[tuple[str, str]]:
        """Return each pattern that matches no heading, after the name of its option."""
        exact = set(headings)
        return [
            (option, pattern)
            for option, patterns in (("keep", self.keep), ("drop", self.drop))
            for pattern in patterns
            if pattern not in exact and not matching(pattern, headings)
        ]

    def kept(self, headings: Sequence[str]) -> set[str]:
        """Return the headings that `keep` singles out, which "*" does not."""
        return _matched([pattern for pattern in self.keep if pattern != "*"], headings)

    def allowed(self, headings: Sequence[str]) -> set[str]:
        """Return the headings of the columns that may be data."""
        kept = _matched(self.keep, headings) if self.keep else set(headings)
        return kept - _matched(self.drop, headings)

    def left_for(self, features: Collection[str], others: Collection[str]) -> Self:
        """Forget the `drop` patterns that match only columns which are already set aside."""
        aside = {one for one in self.drop if matching(one, others) and not matching(one, features)}
        return replace(self, drop=[pattern for pattern in self.drop if pattern not in aside])


def matching(pattern: str, names: Collection[str]) -> list[int]:
    """Find the names that equal a pattern or, if none does, those that fit it."""
    same = [at for at, name in enumerate(names) if name == pattern]
    if same and pattern != "*":
        return same
    # Headings hold units in brackets more often than patterns hold sets of characters.
    for reading in (pattern.replace("[", "[[]"), pattern):
        if found := [at for at, name in enumerate(names) if fnmatchcase(name, reading)]:
            break
    return found


def _as_patterns(option: str, patterns: Patterns) -> list[str]:
    if not isinstance(patterns, Iterable | None):
        raise InputError(f"{option} must be a pattern or a list of patterns; got {patterns!r}")
    if patterns is None:
        return []
    return [patterns] if isinstance(patterns, str) else list(map(str, patterns))


def _matched(patterns: Sequence[str], headings: Sequence[str]) -> set[str]:
    exact = set(patterns).intersection(headings) - {"*"}  # a list may name thousands of genes
    return exact.union(
        headings[at] for one in set(patterns) - exact for at in matching(one, headings)
    )
