import math

import pytest

from widetree._runtime import cgroups, memory, workers


@pytest.fixture
def container(tmp_path, monkeypatch):
    def make(membership, files):
        for name, text in (files | {"own": membership}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        workers._cpu_quota.cache_clear()

    monkeypatch.setattr(cgroups, "_ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "_MEMBERSHIP", tmp_path / "own")
    yield make
    workers._cpu_quota.cache_clear()


def version_1(folder, limit, usage, stat=None):
    files = {"limit_in_bytes": limit, "usage_in_bytes": usage} | ({"stat": stat} if stat else {})
    return {f"{folder}/memory.{name}": text for name, text in files.items()}


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/jobs/7",
            {
                "jobs/7/memory.max": "max",
                "jobs/memory.max": 3_000_000,
                "jobs/memory.current": 2_500_000,
                "jobs/memory.stat": "anon 2000000\ninactive_file 500000",
            },
        ),
        (
            "0::/",
            {
                "memory.max": 4_000_000,
                "memory.current": 3_990_000,
                "memory.stat": "shmem 700000\nactive_file 900000\nslab_reclaimable 90000",
            },
        ),
        ("0::/a", {"a/memory.max": "max", "a/memory.high": 1_500_000, "a/memory.current": 500_000}),
        ("0::/", {"memory.max": 9_000_000, "memory.high": 1_000_000, "memory.current": 0}),
        ("5:cpu,cpuacct:/\n4:memory:/hidden/by/it", version_1("memory", 1_200_000, 200_000)),
        ("4:cpu,memory:/job", version_1("cpu,memory/job", 1_200_000, 200_000)),
        ("4:cpu,memory:/job", version_1("memory/job", 1_200_000, 200_000)),
        (
            "4:memory:/\n0::/",
            version_1("memory", 2_000_000, 2_000_000, "active_file 1\ntotal_active_file 1000000"),
        ),
    ],
)
def test_a_container_with_a_megabyte_to_spare(container, membership, files):
    container(membership, files)
    assert memory.budget(None) == memory.budget(1e12) == 900_000
    assert memory.budget(1000) == 1000


@pytest.mark.parametrize(
    ("membership", "files", "threads"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "5000 100000"}, 1),
        ("0::/a/b", {"a/b/cpu.max": "800000 100000", "a/cpu.max": "125000 50000"}, 3),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100_000}, 64),
        (
            "2:cpuset:/\n1:cpu,cpuacct:/docker/1",
            {"cpu,cpuacct/cpu.cfs_quota_us": 400_000, "cpu,cpuacct/cpu.cfs_period_us": 100_000},
            4,
        ),
    ],
)
def test_a_quota_sets_the_default_threads(container, monkeypatch, membership, files, threads):
    container(membership, files)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    assert workers.Workers().threads == threads
    assert workers.Workers(7).threads == 7


def test_files_that_are_absent_or_unreadable_set_no_limit(container):
    assert cgroups.free_memory() == cgroups.cpu_quota() == math.inf
    container("0::/", {"memory.max/not a file": "", "cpu.max/not a file": ""})
    assert cgroups.free_memory() == cgroups.cpu_quota() == math.inf
