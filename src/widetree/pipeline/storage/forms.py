"""The forms in which values are stored, from which the schema is built."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from widetree._runtime.arrays import Array, frozen


@dataclass(frozen=True)
class Form:
    """How a value becomes JSON values and arrays, and is checked and rebuilt from them.

    `read` is also given the number of samples, against which it checks shapes and row numbers.
    """

    write: Callable[[Any], Any]
    read: Callable[[Any, int], Any]
    attribute: str | None = None

    def held_in(self, attribute: str) -> Self:
        """Name the attribute that holds the value, where it differs from the stored key."""
        return replace(self, attribute=attribute)


def require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"expected {what}")


def plain(kind: type) -> Form:
    def read(stored: Any, samples: int) -> Any:
        require(type(stored) is kind, kind.__name__)
        return stored

    return Form(kind, read)


TEXT, INTEGER, FLAG = plain(str), plain(int), plain(bool)
# JSON has no infinity or NaN, so they are stored as text.
NUMBER = Form(
    lambda number: float(number) if math.isfinite(number) else str(float(number)),
    lambda stored, _: float(stored),
)
# Nested lists, for tiny arrays that would otherwise fill the archive with thousands of members.
NUMBERS = Form(
    lambda array: np.frompyfunc(NUMBER.write, 1, 1)(array).tolist(),
    lambda stored, _: frozen(np.array(stored, np.float64)),
)


def optional(form: Form) -> Form:
    return Form(
        lambda value: None if value is None else form.write(value),
        lambda stored, samples: None if stored is None else form.read(stored, samples),
    )


def sequence(form: Form, length: int | None = None) -> Form:
    def read(stored: Any, samples: int) -> tuple[Any, ...]:
        require(type(stored) is list and length in (None, len(stored)), "a list of another length")
        return tuple(form.read(item, samples) for item in stored)

    return Form(lambda items: [form.write(item) for item in items], read)


def mapping(form: Form) -> Form:
    return Form(
        lambda items: {key: form.write(item) for key, item in items.items()},
        lambda stored, samples: {key: form.read(item, samples) for key, item in stored.items()},
    )


def record(build: Callable[..., Any], /, **forms: Form) -> Form:
    """An object, with a form for each stored key. `build` takes its attributes by name."""
    parts = [(key, form.attribute or key, form) for key, form in forms.items()]
    return Form(
        lambda value: {key: form.write(getattr(value, name)) for key, name, form in parts},
        lambda stored, samples: build(
            **{name: form.read(stored[key], samples) for key, name, form in parts}
        ),
    )


def array(dtype: type, fits: Callable[[Array, int], object], what: str) -> Form:
    """An array that `fits` the number of samples."""

    def read(stored: Array, samples: int) -> Array:
        require(stored.dtype == dtype and fits(stored, samples), what)
        return stored

    return Form(lambda values: np.asarray(values, dtype), read)


def per_sample(dtype: type) -> Form:
    return array(dtype, lambda values, samples: values.shape == (samples,), "one value a sample")


LABELS = array(
    np.int64,
    lambda labels, samples: (
        labels.shape == (samples,) and 0 <= labels.min() <= labels.max() <= samples
    ),
    "one label a sample",
)
ROWS = array(
    np.int64,
    lambda rows, samples: rows.ndim == 1 and ((rows >= 0) & (rows < samples)).all(),
    "row numbers",
)
