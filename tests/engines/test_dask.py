import threading

import numpy as np
import pytest
from distributed import Client, LocalCluster
from samples import chaining, gaussian
from scipy.cluster.hierarchy import linkage

import widetree as wt
from widetree.cli.main import main

pytestmark = pytest.mark.xdist_group("dask")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def tasks_run(client):
    return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)


@pytest.mark.parametrize(
    ("shape", "method", "metric", "memory"),
    [
        ((60, 80_000), "average", "correlation", None),
        ((1600, 60), "complete", "euclidean", None),
        ((1600, 60), "single", "euclidean", None),
        ((1200, 30), "ward", "euclidean", 8e6),
        ((1200, 30), "ward", "deflated", 8e6),
        ((1200, 30), "average", "cityblock", 8e6),
    ],
)
def test_linkage_on_workers_equals_the_local_one(client, shape, method, metric, memory):
    X, before = chaining(*shape), tasks_run(client)
    remote = wt.linkage(X, method, metric, memory=memory, client=client)
    assert tasks_run(client) > before
    np.testing.assert_array_equal(remote, wt.linkage(X, method, metric, memory=memory))


def test_a_dask_array_on_workers(client):
    import dask.array

    X = dask.array.random.default_rng(0).normal(size=(50, 200_000), chunks=(50, 50_000))
    remote = wt.linkage(X, "ward", client=client)
    np.testing.assert_allclose(remote, linkage(X.compute(), "ward"), rtol=1e-12)


def test_simulation_and_significance_on_workers(client):
    model = wt.Mixture.isotropic((10, 20), 100, (0, 1.5), (1, 10))
    remote, local = (wt.simulate(model, "ward", 3000, client=c) for c in (client, None))
    assert remote.probabilities == local.probabilities
    X = gaussian(30, 200) + np.arange(30)[:, None] % 2
    remote, local = (wt.significance(X, client=c) for c in (client, None))
    assert remote.nodes == local.nodes


def test_the_command_takes_a_scheduler(client, tmp_path):
    np.save(tmp_path / "data.npy", gaussian(300, 40))
    for name, extra in {"local": [], "remote": ["--scheduler", client.scheduler.address]}.items():
        arguments = [str(tmp_path / "data.npy"), "-k", "3", "--out", str(tmp_path / name)]
        assert main(["cluster", *arguments, *extra]) == 0
    local, remote = ((tmp_path / name / "tree.nwk").read_text() for name in ("local", "remote"))
    assert local == remote


def test_a_worker_lost_mid_run(client):
    X, before = chaining(3000, 30), tasks_run(client)
    finished, lost = threading.Event(), []

    def kill_a_worker():
        while not finished.wait(0.01) and not lost:
            if tasks_run(client) > before + 30:
                lost.append(next(iter(client.run(lambda: None))))
                client.restart_workers(lost)

    killer = threading.Thread(target=kill_a_worker)
    killer.start()
    try:
        remote = wt.linkage(X, "ward", memory=2e7, client=client)
        was_lost = bool(lost)
    finally:
        finished.set()
        killer.join()
    assert was_lost
    np.testing.assert_array_equal(remote, wt.linkage(X, "ward", memory=2e7))
