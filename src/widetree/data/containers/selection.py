"""The options that say which part of a container holds the data."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

from widetree._runtime.errors import InputError
from widetree.data.columns.measurements import Patterns, as_patterns, matching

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
        return cls(layer, representation, as_patterns("keep", keep), as_patterns("drop", drop))

    def refuse(self, *options: str) -> None:
        """Refuse the options that the input has no use for."""
        for option in options:
            if getattr(self, option) is not None:
                raise InputError(f"{option} applies only to {_HOLDERS[option]}; leave it out")

    def check_patterns(self, headings: Collection[str]) -> None:
        """Refuse a pattern that matches no column."""
        for option, patterns in (("keep", self.keep), ("drop", self.drop)):
            for pattern in patterns:
                if not matching(pattern, headings):
                    raise InputError(f"{option} pattern {pattern!r} matches no column")

    def kept(self, headings: Sequence[str]) -> set[str]:
        """Return the headings that `keep` singles out, which "*" does not."""
        return _matched([pattern for pattern in self.keep if pattern != "*"], headings)

    def allowed(self, headings: Sequence[str]) -> set[str]:
        """Return the headings of the columns that may be data."""
        return _matched(self.keep or ["*"], headings) - _matched(self.drop, headings)

    def left_for(self, features: Collection[str], others: Collection[str]) -> Self:
        """Forget the `drop` patterns that match only columns which are already set aside."""
        aside = {one for one in self.drop if matching(one, others) and not matching(one, features)}
        return replace(self, drop=[pattern for pattern in self.drop if pattern not in aside])


def _matched(patterns: Sequence[str], headings: Sequence[str]) -> set[str]:
    exact = set(patterns).intersection(headings) - {"*"}  # a list may name thousands of genes
    return exact.union(
        headings[at] for one in set(patterns) - exact for at in matching(one, headings)
    )
