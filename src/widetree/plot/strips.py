"""Annotations as rows of colour, for the figures and the report."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from widetree._runtime.arrays import Array, Floats
from widetree._runtime.errors import InputError
from widetree.matrices.dataset import as_names
from widetree.plot import palette

MOST_STRIPS = 8

_MOST_CODED_NUMBERS = 10
_BLANKS = {"", "nan", "None", "<NA>"}
_BLANK_NUMBERS = _BLANKS | {"NA", "N/A", "NaN"}


@dataclass(frozen=True)
class Key:
    """What colours mean: a name for each, or else the `limits` of a ramp from `palette.ramp`."""

    heading: str
    colours: tuple[str, ...]
    names: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Strip:
    """One annotation: the byte that indexes each sample's colour in the key, and any numbers."""

    key: Key
    codes: Array
    numbers: Floats | None = None


def strips_for(annotations: Mapping[str, Any] | None, samples: int) -> tuple[Strip, ...]:
    """Return up to MOST_STRIPS strips, passing over identifiers, which colours cannot show."""
    if annotations is None:
        return ()
    if not hasattr(annotations, "items"):
        raise InputError("annotations must map each heading to one value a sample")
    columns = [
        (str(heading), as_names(f"annotation {heading!r}", values, samples))
        for heading, values in annotations.items()
    ]
    crowded = len(columns) > MOST_STRIPS
    strips: list[Strip] = []
    for heading, texts in columns:
        if len(strips) == MOST_STRIPS:
            break
        counts = Counter(texts)
        numbers = _measurements(texts, counts)
        if numbers is not None:
            ramps_used = sum(strip.key.limits is not None for strip in strips)
            strips.append(_numeric(heading, numbers, ramps_used))
        elif _is_worth_drawing(len(counts), samples, crowded, heading == columns[0][0]):
            colours_used = sum(len(strip.key.names) for strip in strips)
            strips.append(_categorical(heading, texts, counts, colours_used))
    return tuple(strips)


def brief(number: float) -> str:
    """Write a number for a reader, to about three digits."""
    text = f"{number:,.0f}" if 999.5 <= abs(number) < 1e6 else f"{number + 0.0:.3g}"
    return text.replace("-", "\N{MINUS SIGN}")


def _is_worth_drawing(values: int, samples: int, crowded: bool, first: bool) -> bool:
    """When crowded, keep the room for what colours show best and for the user's own, the first."""
    most = len(palette.CATEGORIES)
    if not crowded:
        return values <= max(most, samples // 2)
    return 1 < values <= max(min(most, samples - 1), first * samples // 2)


def _measurements(texts: Sequence[str], counts: Counter[str]) -> Floats | None:
    """Return the numbers, unless some text is no number or a few whole numbers name groups."""
    try:
        number_of = {text: float(text) for text in counts if text not in _BLANK_NUMBERS}
    except ValueError:
        return None
    distinct = np.array(list(number_of.values()))
    if not np.isfinite(distinct).all() or len(distinct) < 2:
        return None
    if len(distinct) <= _MOST_CODED_NUMBERS and (distinct == distinct.round()).all():
        return None
    return np.array([number_of.get(text, np.nan) for text in texts])


def _numeric(heading: str, numbers: Floats, ramps_used: int) -> Strip:
    limits = float(np.nanmin(numbers)), float(np.nanmax(numbers))
    stops = palette.ANNOTATION_RAMPS[ramps_used % len(palette.ANNOTATION_RAMPS)]
    key = Key(heading, palette.ramp(stops, palette.UNKNOWN), limits=limits)
    return Strip(key, palette.steps(numbers, *limits), numbers)


def _categorical(
    heading: str, texts: Sequence[str], counts: Counter[str], colours_used: int
) -> Strip:
    known = [text for text, _ in counts.most_common() if text not in _BLANKS]
    names = sorted(known[: len(palette.CATEGORIES)], key=_natural_order)
    # Strips take fresh colours while those last, so that one colour means one thing.
    first = colours_used if colours_used + len(names) <= len(palette.CATEGORIES) else 0
    colours = list(palette.CATEGORIES[first : first + len(names)])
    code_of = {name: code for code, name in enumerate(names)}
    for name, colour, members in (
        ("other", palette.OTHER, known[len(names) :]),
        ("unknown", palette.UNKNOWN, list(_BLANKS & counts.keys())),
    ):
        if members:
            code_of |= dict.fromkeys(members, len(names))
            names.append(f"({name})" if name in code_of else name)
            colours.append(colour)
    codes = np.array([code_of[text] for text in texts], np.uint8)
    return Strip(Key(heading, tuple(colours), tuple(names)), codes)


def _natural_order(text: str) -> list[tuple[int, str]]:
    """Sort "day 2" before "day 10"."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [(len(part) * (index % 2), part) for index, part in enumerate(parts)]
