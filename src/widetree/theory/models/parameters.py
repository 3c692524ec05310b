"""Checks of the numbers that describe a model."""

import math
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from widetree._runtime.arrays import Floats, frozen
from widetree._runtime.errors import InputError, whole_number

# Past this, float64 no longer resolves the noise in a sum over the features.
MOST_FEATURES = 10**14


def number_between(name: str, value: object, above: float, below: float) -> float:
    """Return `value` if it is a real number strictly between the two limits."""
    if isinstance(value, Real) and not isinstance(value, bool) and above < float(value) < below:
        return float(value)
    raise InputError(f"{name} must be a number above {above:g} and below {below:g}; got {value!r}")


def number_row(name: str, values: Any, least: float, most: float) -> Floats:
    """Return a read-only copy of a number or a row of numbers, all from `least` to `most`."""
    try:
        row = np.array(values, np.float64, ndmin=1)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from error
    if row.ndim != 1:
        raise InputError(f"{name} must be a number or a row of numbers; got shape {row.shape}")
    outside = row[~((row >= least) & (row <= most))]
    if len(outside):
        raise InputError(f"{name} must be from {least:g} to {most:g}; got {outside[0]:g}")
    return frozen(row)


def per_group(name: str, values: Any, groups: int) -> list[Any]:
    """Return one entry for each group. A lone value serves them all."""
    if not isinstance(values, Iterable) or getattr(values, "ndim", 1) == 0:
        return [values] * groups
    entries = list(values)
    if len(entries) != groups:
        raise InputError(
            f"{name} must have one entry for each of the {groups} groups; got {len(entries)}"
        )
    return entries


def checked_sizes(sizes: Any) -> tuple[int, ...]:
    entries = list(sizes) if isinstance(sizes, Iterable) else [sizes]
    if len(entries) < 2:
        raise InputError(f"sizes must list at least 2 groups; got {sizes!r}")
    return tuple(whole_number("each of sizes", size, 2, 10**15) for size in entries)


def checked_dimension(dimension: object) -> int:
    if isinstance(dimension, float) and dimension.is_integer():  # as in 1e12
        dimension = int(dimension)
    return whole_number("dimension", dimension, 1, MOST_FEATURES)


def check_lengths(name: str, rows: list[Floats], dimension: int) -> None:
    for group, row in enumerate(rows):
        if len(row) not in (1, dimension):
            raise InputError(
                f"{name}[{group}] has {len(row):,} values for a dimension of {dimension:,}"
            )


def one_each(name: str, values: Any, groups: int) -> list[float]:
    row = number_row(name, per_group(name, values, groups), -math.inf, math.inf)
    return [float(value) for value in row]
