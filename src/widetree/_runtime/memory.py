"""How much memory a job may take."""

import math
from numbers import Real

import psutil

from widetree._runtime import cgroups
from widetree._runtime.errors import InputError, TooLargeError

# Jobs below this size are not worth asking the system about.
SMALL_JOB = 64 * 2**20


def budget(memory: float | None) -> int:
    """Return the bytes that a job may allocate: `memory`, but no more than is available."""
    available = int(0.9 * _available())
    if memory is None:
        return available
    if not isinstance(memory, Real) or not 0 < memory < math.inf:
        raise InputError(f"memory must be a positive number of bytes; got {memory!r}")
    return min(int(memory), available)


def fits(needed: float, memory: float | None = None) -> bool:
    """Say whether `needed` bytes are within the budget."""
    return (memory is None and needed < SMALL_JOB) or needed <= budget(memory)


def reserve(needed: float, job: str, memory: float | None = None, advice: str = "") -> None:
    """Refuse a job that needs more than the budget, before it starts."""
    if not fits(needed, memory):
        raise TooLargeError(
            f"{job} needs {in_words(needed)} of memory, but only {in_words(budget(memory))} "
            f"may be used{advice and '; ' + advice}"
        )


def in_words(size: float) -> str:
    """Write a number of bytes as people say it."""
    for unit, scale in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return f"{size:.0f} bytes"


def reserve_addresses(needed: float, job: str) -> None:
    """Refuse a job whose libraries would not load: short of addresses, they abort or hang."""
    if (free := free_addresses()) < needed:
        raise TooLargeError(
            f"{job} needs {in_words(needed)} of address space for its libraries, but the limit "
            f"(ulimit -v) leaves {in_words(max(free, 0))}"
        )


def free_addresses() -> float:
    """Return the bytes left under `ulimit -v`, which counts even memory that is never touched."""
    if psutil.LINUX:
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            return limit - process.memory_info().vms
    return math.inf


def _available() -> float:
    return max(0, min(psutil.virtual_memory().available, free_addresses(), cgroups.free_memory()))
