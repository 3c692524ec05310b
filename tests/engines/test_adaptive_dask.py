import numpy as np
from distributed import Client, LocalCluster
from samples import gaussian
from scipy.cluster.hierarchy import linkage

import widetree as wt


def test_an_adaptive_cluster_with_no_workers_scales_up():
    X = gaussian(1300, 20)
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
    with (
        LocalCluster(n_workers=0, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        cluster.adapt(minimum=0, maximum=2, interval="100ms")
        assert not client.nthreads()
        remote = wt.linkage(X, "complete", client=client)
        assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > 1
    np.testing.assert_allclose(remote, linkage(X, "complete"), rtol=1e-12)
