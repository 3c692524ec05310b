"""Sharing one pass over wide data between a tree, its tests, its diagnosis and its silhouettes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar, cast

from widetree._runtime.arrays import Floats
from widetree.distances.points import Points

Found = TypeVar("Found")


class SharedPass:
    """What passes over one data set found, kept while `reusing` is in force."""

    def __init__(self, values: object) -> None:
        self.values = values
        self.found: dict[tuple[object, ...], object] = {}

    @contextmanager
    def reusing(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[SharedPass | None] = ContextVar("passes", default=None)


def remembered(values: object, key: tuple[object, ...], compute: Callable[[], Found]) -> Found:
    """Compute something about the data set in force at most once. Callers must not change it."""
    passes = _current.get()
    if passes is None or values is None or passes.values is not values:
        return compute()
    if key not in passes.found:
        passes.found[key] = compute()
    return cast(Found, passes.found[key])


def reused(points: Points, compute: Callable[[], Floats], kind: str = "sqeuclidean") -> Floats:
    """Return a fresh copy of one kind of distances of the points, computing them at most once."""
    adjustments = points.origin, points.shifts, points.scales
    key = kind, *(None if part is None else hash(part.tobytes()) for part in adjustments)
    matrix = remembered(points.values, key, compute)
    return matrix if _current.get() is None else matrix.copy()
