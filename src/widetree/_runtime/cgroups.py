"""The memory and processor limits that a container or batch system sets, in cgroups 1 and 2."""

import math
from collections.abc import Iterator
from pathlib import Path

_ROOT = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")

# Each limit's file, and that of the usage which it bounds. Past `high`, the job is throttled.
_MEMORY_FILES = (
    ("memory.max", "memory.current"),
    ("memory.high", "memory.current"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes"),
)
# Caches that the kernel gives up on demand. Version 1 counts a group's descendants in `total_`.
_CACHES = ("active_file", "inactive_file", "slab_reclaimable")


def free_memory() -> float:
    """Return the bytes left under the tightest limit, counting caches as free."""
    free = math.inf
    for folder in _folders("memory"):
        for limit_name, usage_name in _MEMORY_FILES:
            for limit in _numbers(folder / limit_name):
                used = sum(_numbers(folder / usage_name)) - _cached(folder)
                free = min(free, limit - max(used, 0))
    return free


def cpu_quota() -> float:
    """Return how many cores' worth of time the tightest quota allows."""
    cores = math.inf
    for folder in _folders("cpu"):
        match _numbers(
            folder / "cpu.max", folder / "cpu.cfs_quota_us", folder / "cpu.cfs_period_us"
        ):
            case [quota, period]:
                cores = min(cores, quota / period)
    return cores


def _folders(controller: str) -> Iterator[Path]:
    """Yield this process's groups and their ancestors. A container may see only the topmost."""
    for line in _text(_MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            # Controllers that share a mount go by their joint name, or by a link for each.
            for mount in {controllers, controllers and controller}:
                yield from (_ROOT / mount / group for group in (own, *own.parents))


def _cached(folder: Path) -> int:
    counts = dict(line.split() for line in _text(folder / "memory.stat").splitlines())
    return sum(int(counts.get(f"total_{name}", counts.get(name, 0))) for name in _CACHES)


def _numbers(*files: Path) -> list[int]:
    """Read the files' numbers, leaving out "max" and -1, which mean that there is no limit."""
    return [int(word) for file in files for word in _text(file).split() if word.isdigit()]


def _text(file: Path) -> str:
    try:
        return file.read_text(errors="surrogateescape")
    except OSError:  # the controller is off, or hidden from this process
        return ""
