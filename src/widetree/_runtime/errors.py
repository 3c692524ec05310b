"""The errors that users can act on, and the argument checks that raise them."""

import importlib
from collections.abc import Collection
from numbers import Integral
from types import ModuleType


class WidetreeError(Exception):
    """An error whose message is meant for the user."""


class InputError(WidetreeError, ValueError):
    """The data or an argument cannot be used.

    It is also a `ValueError`. The message names the cause, the place and the option that settles
    it.

    Examples
    --------
    >>> import widetree as wt
    >>> try:
    ...     wt.Tree.from_linkage([[0, 1, 0.5, 2]]).cut(3)
    ... except wt.InputError as error:
    ...     print(error)
    k must be a whole number from 1 to 2; got 3
    """


class TooLargeError(WidetreeError, MemoryError):
    """The job is past the memory budget or a stated limit.

    It is also a `MemoryError`, and is raised before the work begins.

    Examples
    --------
    >>> import widetree as wt
    >>> model = wt.Mixture.isotropic((5, 5), 100)
    >>> try:
    ...     wt.simulate(model, "ward", replicates=10**9)
    ... except wt.TooLargeError as error:
    ...     print(error)
    replicates is past the limit of 100,000,000; ask for fewer
    """


class CountTooLargeError(InputError, TooLargeError):
    """An argument asks for more work than a stated limit allows."""


class MissingExtraError(WidetreeError, ImportError):
    """An optional dependency is not installed.

    It is also an `ImportError`. The message gives the command that installs the dependency.

    Examples
    --------
    >>> import widetree as wt
    >>> try:
    ...     estimator = wt.AgglomerativeClustering()
    ... except wt.MissingExtraError as error:
    ...     print(error)
    """


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs the extra '{extra}' (widetree[{extra}]): "
            f'run pip install ".[{extra}]" in your copy of widetree'
        ) from error


def one_of(name: str, value: object, options: Collection[str]) -> str:
    """Return `value` if it is among `options`."""
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} must be one of {', '.join(options)}; got {value!r}")
    return value


def whole_number(name: str, value: object, least: int, most: int | None = None) -> int:
    """Return `value` if it is an integer from `least` to `most`."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    allowed = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
    raise InputError(f"{name} must be a whole number {allowed}; got {value!r}")


def limited_count(name: str, value: object, least: int, limit: int) -> int:
    """Return `value`, an amount of work, if it is an integer from `least` to a stated `limit`."""
    if isinstance(value, Integral) and int(value) > limit:
        raise CountTooLargeError(f"{name} is past the limit of {limit:,}; ask for fewer")
    return whole_number(name, value, least, limit)
