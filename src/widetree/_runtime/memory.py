"""How much memory a job may take."""

import math
from numbers import Real
from pathlib import Path

import psutil

from widetree._runtime.errors import InputError, TooLargeError

# Jobs below this size are not worth asking the system about.
SMALL_JOB = 64 * 2**20

_CGROUP_ROOT = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")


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
    if (room := address_room()) < needed:
        raise TooLargeError(
            f"{job} needs {in_words(needed)} of address space for its libraries, but the limit "
            f"(ulimit -v) leaves {in_words(max(room, 0))}"
        )


def address_room() -> float:
    """Return the bytes left under `ulimit -v`, which counts even memory that is never touched."""
    if psutil.LINUX:
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            return limit - process.memory_info().vms
    return math.inf


def _available() -> float:
    room = _container_room() if psutil.LINUX else []
    return max(0, min(psutil.virtual_memory().available, address_room(), *room))


def _container_room() -> list[int]:
    """Return the room left under each cgroup limit, version 1 or 2, above this process."""
    room = []
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else []:
        _, controller, path = line.split(":", 2)
        if controller == "":
            limit_name, usage_name, cache_name = "max", "current", "inactive_file"
        elif controller == "memory":
            limit_name, usage_name = "limit_in_bytes", "usage_in_bytes"
            cache_name = "total_inactive_file"
        else:
            continue
        own = Path(path.lstrip("/"))
        for folder in (_CGROUP_ROOT / controller / group for group in (own, *own.parents)):
            limit_file = folder / f"memory.{limit_name}"
            if limit_file.exists() and (limit := limit_file.read_text().strip()) != "max":
                usage = int((folder / f"memory.{usage_name}").read_text())
                stat = folder / "memory.stat"
                words = stat.read_text().split() if stat.exists() else []
                cache = dict(zip(words[::2], words[1::2], strict=True)).get(cache_name, 0)
                room.append(int(limit) - usage + int(cache))
    return room
