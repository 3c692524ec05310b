"""Sharing one pass over wide data between a tree, its tests, its diagnosis and its silhouettes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from widetree._runtime.arrays import Floats
from widetree.distances.points import Points


class SharedPass:
    """The distance matrices of one data set, kept while `reusing` is in force."""

    def __init__(self, values: object) -> None:
        self.values = values
        self.matrices: dict[tuple[object, ...], Floats] = {}

    @contextmanager
    def reusing(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[SharedPass | None] = ContextVar("passes", default=None)


def reused(points: Points, compute: Callable[[], Floats], kind: str = "sqeuclidean") -> Floats:
    """Return a fresh copy of one kind of distances of the points, computing them at most once."""
    passes = _current.get()
    if passes is None or passes.values is not points.values:
        return compute()
    adjustments = points.origin, points.shifts, points.scales
    key = kind, *(None if part is None else hash(part.tobytes()) for part in adjustments)
    if key not in passes.matrices:
        passes.matrices[key] = compute()
    return passes.matrices[key].copy()
