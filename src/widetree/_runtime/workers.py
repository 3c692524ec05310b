"""Where tasks run: on local threads, or on a Dask cluster."""

import functools
import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from itertools import chain, islice
from typing import Any, Self, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from widetree._runtime import cgroups
from widetree._runtime.errors import whole_number
from widetree._runtime.remote import Cluster

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


class Workers:
    """A context in which tasks run in parallel, with BLAS held to one thread.

    Results come back in the order of the tasks. Callers split work without regard to the number
    of threads and keep a task well under a second, so results never depend on it and Ctrl-C
    answers quickly.
    """

    def __init__(self, threads: int | None = None, client: Any = None) -> None:
        self.threads = _usable_cores() if threads is None else whole_number("threads", threads, 1)
        self.cluster = None if client is None else Cluster(client)

    def __enter__(self) -> Self:
        _process.hold_blas()
        return self

    def __exit__(self, *_: object) -> None:
        _process.release_blas()
        if self.cluster is not None:
            self.cluster.forget()

    def map(
        self, function: Callable[[Shared, Task], Outcome], shared: Shared, tasks: Iterable[Task]
    ) -> Iterator[Outcome]:
        """Yield `function(shared, task)` for each task, from the cluster if there is one.

        `function` must be defined at module level and must not change `shared`, which travels to
        the cluster once. Between calls, `shared` may change only as `remote.Evolving` says.
        """
        if self.cluster is None:
            return self.map_here(functools.partial(function, shared), tasks)
        return self.cluster.map(functools.partial(_on_one_core, function), shared, tasks)

    def map_here(
        self, function: Callable[[Task], Outcome], tasks: Iterable[Task]
    ) -> Iterator[Outcome]:
        """Yield `function(task)` for each task, from this process's threads."""
        tasks = iter(tasks)
        opening = list(islice(tasks, self.threads + 1))
        tasks = chain(opening, tasks)
        if self.threads == 1 or len(opening) < 2 or hasattr(_this_thread, "abandoned"):
            yield from map(function, tasks)
            return
        pool = _process.pool(self.threads)
        pending: deque[Future[Outcome]] = deque()
        abandoned = threading.Event()

        def attempt(task: Task) -> Outcome:
            _this_thread.abandoned = abandoned
            return function(task)

        try:
            if len(opening) <= self.threads:
                # Doing one task here spares short jobs the wait for two threads to wake.
                pending.extend(pool.submit(attempt, task) for task in opening[1:])
                yield function(opening[0])
                tasks = iter(())
            for task in tasks:
                pending.append(pool.submit(attempt, task))
                if len(pending) > 2 * self.threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            abandoned.set()
            wait([future for future in pending if not future.cancel()])

    def run(self, function: Callable[[Task], object], tasks: Sequence[Task]) -> None:
        """Call `function(task)` for each task on this process's threads, for its effect."""
        deque(self.map_here(function, tasks), maxlen=0)


def stop_if_abandoned() -> None:
    """Call within a task that cannot be kept short, so that it ends when its caller has."""
    if hasattr(_this_thread, "abandoned") and _this_thread.abandoned.is_set():
        raise CancelledError


def spans(count: int, most: int) -> list[slice]:
    """Split `range(count)` into the fewest near-equal slices of at most `most` items."""
    parts = -(-count // max(1, most))
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


def _on_one_core(
    function: Callable[[Shared, Task], Outcome], shared: Shared, task: Task
) -> Outcome:
    with Workers(1):
        return function(shared, task)


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(cores or 1, _cpu_quota()))


class _Process:
    """The thread pools and the hold on BLAS that all callers in one process share."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._pools: dict[int, ThreadPoolExecutor] = {}
        self._holders = 0
        self._limit: Any = None

    def pool(self, threads: int) -> ThreadPoolExecutor:
        with self._lock:
            if threads not in self._pools:
                self._pools[threads] = ThreadPoolExecutor(threads, "widetree")
            return self._pools[threads]

    def hold_blas(self) -> None:
        with self._lock:
            if self._holders == 0:
                self._limit = _blas().limit(limits=1)
            self._holders += 1

    def release_blas(self) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                self._limit.restore_original_limits()


@functools.cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


# Once glibc has freed a block this large, it stops returning each tile's pages to the system.
np.empty(30 * 2**20, np.uint8)

_cpu_quota = functools.cache(cgroups.cpu_quota)  # reading it takes longer than a small tree
_this_thread = threading.local()
_process = _Process()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_process.reset)  # threads do not survive a fork
