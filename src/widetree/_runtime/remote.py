"""Running tasks on a Dask cluster."""

import math
import pickle
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from widetree._runtime.errors import InputError
from widetree._runtime.progress import log

_ATTEMPTS = 3
_BUNDLE_SECONDS = 0.15
_LARGEST_BUNDLE = 8
_RECOUNT_SECONDS = 1.0
_CHAPTER_BYTES = 2**17
_catching_up = threading.Lock()


class Evolving:
    """A shared value whose changes travel in its place: each worker replays them on its copy."""

    history: list[Any]

    def apply(self, change: Any) -> None:
        """Make a change. Overriding methods call this last."""
        self.history.append(change)


@dataclass(frozen=True, repr=False)
class _Parcel:
    """Keeps Dask from looking inside a value for tasks, keys or collections."""

    content: Any


class Cluster:
    """A Dask client, and the shared values that its workers already hold."""

    def __init__(self, client: Any) -> None:
        if not hasattr(client, "scatter"):
            raise InputError(f"client must be a dask.distributed.Client; got {client!r}")
        self.client = client
        self._slots, self._counted_at = 1, -math.inf
        self._summons: Any = None
        self._sent: dict[int, tuple[Any, Any]] = {}
        self._chapters: dict[int, list[list[Any]]] = {}

    @property
    def slots(self) -> int:
        """How many tasks can run at once. It changes as a cluster grows and shrinks."""
        if time.monotonic() > self._counted_at + _RECOUNT_SECONDS:
            self._slots = max(1, sum(self.client.nthreads().values()))
            self._counted_at = time.monotonic()
        return self._slots

    def map(
        self, function: Callable[[Any, Any], Any], shared: Any, tasks: Iterable[Any]
    ) -> Iterator[Any]:
        """Yield `function(shared, task)` in order, with a few bundles a worker in flight."""
        chapters, recent = self._history(shared)
        seconds_each, submitted = _BUNDLE_SECONDS, 0

        def submit(bundle: list[Any]) -> Any:
            held = [self._send(value) for value in (shared, *chapters)]
            key = f"widetree-task-{uuid.uuid4().hex}"
            return self.client.submit(_open, _Parcel((function, bundle, recent)), *held, key=key)

        def collect(bundle: list[Any], future: Any) -> list[Any]:
            nonlocal seconds_each
            # Dask reruns a lost worker's tasks, but cancels them if it held the only copy of data.
            for _ in range(_ATTEMPTS):
                with suppress(CancelledError):
                    future.exception()
                if not future.cancelled():
                    break
                future = submit(bundle)
            outcomes, seconds = future.result()
            seconds_each = max(seconds / len(bundle), _BUNDLE_SECONDS / _LARGEST_BUNDLE)
            return list(outcomes)

        pending: deque[tuple[list[Any], Any]] = deque()
        tasks = iter(tasks)
        # Short tasks travel together to spare the scheduler, but never so many that workers idle.
        while bundle := list(
            islice(tasks, 1 + int(min(_BUNDLE_SECONDS / seconds_each, submitted / 8 / self.slots)))
        ):
            pending.append((bundle, submit(bundle)))
            submitted += len(bundle)
            if len(pending) > 3 * self.slots:
                yield from collect(*pending.popleft())
        while pending:
            yield from collect(*pending.popleft())

    def forget(self) -> None:
        """Let the workers drop the shared values."""
        self._sent.clear()
        self._chapters.clear()
        self._summons = None

    def _history(self, shared: Any) -> tuple[list[list[Any]], list[Any]]:
        """Split a value's changes into chapters, each sent once, and a few that ride with tasks."""
        if not isinstance(shared, Evolving):
            return [], []
        chapters = self._chapters.setdefault(id(shared), [])
        recent = shared.history[sum(map(len, chapters)) :]
        if len(pickle.dumps(recent)) > _CHAPTER_BYTES:
            chapters.append(recent)
            recent = []
        return chapters, recent

    def _send(self, value: Any) -> Any:
        known = self._sent.get(id(value))
        if known is None or known[1].status != "finished":
            self._wait_for_a_worker()
            key = f"widetree-data-{uuid.uuid4().hex}"
            future = self.client.scatter({key: _Parcel(value)}, broadcast=True)[key]
            known = self._sent[id(value)] = (value, future)
        return known[1]

    def _wait_for_a_worker(self) -> None:
        """An adaptive cluster starts a worker for a task, but not for data.

        Holding the task's result keeps the cluster from shrinking to nothing between rounds.
        """
        if not self.client.nthreads():
            log.info("Waiting for the Dask cluster to start a worker.")
        if self._summons is None:
            self._summons = self.client.submit(int, key=f"widetree-start-{uuid.uuid4().hex}")
        self._summons.result()


def _open(call: _Parcel, shared: _Parcel, *chapters: _Parcel) -> tuple[list[Any], float]:
    function, bundle, recent = call.content
    if isinstance(shared.content, Evolving):
        changes = [change for chapter in chapters for change in chapter.content] + recent
        with _catching_up:
            for change in changes[len(shared.content.history) :]:
                shared.content.apply(change)
    start = time.perf_counter()
    return [function(shared.content, task) for task in bundle], time.perf_counter() - start
