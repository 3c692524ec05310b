import multiprocessing
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from replay import assert_same_tree
from samples import gaussian
from scipy.cluster import hierarchy
from threadpoolctl import threadpool_info

import widetree as wt


def ward_of(seed):
    return wt.linkage(gaussian(600, 60, seed), "ward")


def test_calls_from_several_threads_leave_blas_as_it_was():
    ward_of(0)
    before = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        for seed, Z in enumerate(pool.map(ward_of, range(8))):
            assert_same_tree(Z, hierarchy.linkage(gaussian(600, 60, seed), "ward"))
    assert threadpool_info() == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_calls_from_forked_processes():
    expected = [ward_of(seed) for seed in range(2)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        np.testing.assert_array_equal(pool.map_async(ward_of, range(2)).get(120), expected)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("method", ["single", "ward", "complete"])
def test_ctrl_c_stops_a_job_that_would_take_hours(method):
    script = f"""
import signal, threading, numpy as np, widetree as wt
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
X = np.random.default_rng(0).normal(size=(1_000_000, 20)).astype("f4")
wt.linkage(X[:500], "{method}", memory=1e6)
threading.Timer(1.5, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)).start()
wt.linkage(X, "{method}")
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=180)
    assert run.returncode == -signal.SIGINT, run.stderr
