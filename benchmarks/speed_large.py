"""Jobs past the square matrix: time, and peak memory beyond the input, each in a new process.

Give a regular expression to run only some. All of them take about 35 minutes.
"""

import multiprocessing
import re
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import fastcluster
import numpy as np
import psutil

import widetree as wt


def embeddings(count, kind="plain"):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(count, 256))
    if kind == "chaining":
        X *= rng.uniform(1, 3, (count, 1))
    if kind == "grouped":
        X += rng.normal(size=(10, 256))[rng.integers(10, size=count)]
    return X


def fingerprints(count):
    """Analogue series: 2,000 scaffolds of about 45 bits, each member with its own changes."""
    rng = np.random.default_rng(0)
    bits = (rng.random((2000, 2048)) < 0.022)[rng.integers(2000, size=count)]
    for part in np.array_split(bits, 100):
        part &= rng.random(part.shape, np.float32) < 0.8
        part |= rng.random(part.shape, np.float32) < 0.006
    return bits


def wide_file(folder):
    X = np.lib.format.open_memmap(Path(folder, "wide.npy"), "w+", float, (500, 2_000_000))
    rng = np.random.default_rng(0)
    for row in X:
        rng.standard_normal(out=row)
    X.flush()
    return np.load(X.filename, mmap_mode="r")


def bare_products(X):
    return sum(block @ block.T for block in np.split(np.asarray(X), 100, axis=1))


def linking(make, method, metric="euclidean", **options):
    def prepare(_):
        X = make()
        wt.linkage(X[:1000], method, metric, memory=7e6)  # loads the kernels
        return partial(wt.linkage, X, method, metric, **options)

    return prepare


def peer(count, method):
    return lambda _: partial(fastcluster.linkage_vector, embeddings(count), method)


def streaming(kind):
    def prepare(stack):
        X = wide_file(stack.enter_context(tempfile.TemporaryDirectory()))
        wt.linkage(X[:, :5000], "average")
        if kind == "bare":
            return partial(bare_products, X)
        if kind == "dask":
            import dask.array

            X = dask.array.from_array(X, chunks=(500, 20_000), name=False)
        return partial(wt.linkage, X, "average")

    return prepare


def on_dask(method, workers):
    def prepare(stack):
        from distributed import Client

        options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
        client = stack.enter_context(Client(n_workers=workers, threads_per_worker=1, **options))
        X = embeddings(60_000)
        wt.linkage(X[:12_000], method, client=client)
        return partial(wt.linkage, X, method, client=client)

    return prepare


def whole_job(stack):
    X, folder = embeddings(100_000, "grouped"), stack.enter_context(tempfile.TemporaryDirectory())
    return lambda: wt.cluster(X).save(folder)


def jobs():
    for method in ("ward", "single"):
        yield f"{method}, 20,000 x 256", linking(partial(embeddings, 20_000), method)
        yield f"linkage_vector, {method}, 20,000 x 256", peer(20_000, method)
    for kind in ("plain", "chaining"):
        make = partial(embeddings, 100_000, kind)
        for method in ("ward", "single"):
            yield f"{method}, 100,000 x 256, {kind}", linking(make, method)
        # Only squared Euclidean distances see a sample's noise level.
        for metric in ("sqeuclidean", "cosine", "correlation")[: 3 if kind == "plain" else 1]:
            yield f"average, {metric}, 100,000 x 256, {kind}", linking(make, "average", metric)
    for method in ("average", "complete"):
        job = linking(partial(fingerprints, 100_000), method, "jaccard", memory=8e9)
        yield f"{method}, jaccard, 100,000 x 2,048 bits, 8 GB budget", job
    job = linking(partial(embeddings, 100_000), "average", memory=8e9)
    yield "average, euclidean, 100,000 x 256, 8 GB budget", job
    for kind in ("bare", "memory map", "dask"):
        yield f"500 x 2,000,000, {kind}", streaming(kind)
    for method in ("ward", "single"):
        for workers in (1, 2):
            yield f"{method}, 60,000 x 256, Dask workers: {workers}", on_dask(method, workers)
    yield "default wt.cluster and save, 100,000 x 256, grouped", whole_job


def allocated():
    """Resident memory, less mapped files."""
    memory = psutil.Process().memory_info()
    return memory.rss - memory.shared


def measure(name):
    with ExitStack() as stack:
        call = dict(jobs())[name](stack)
        sizes, finished = [allocated()], threading.Event()

        def watch():
            while not finished.wait(0.05):
                sizes.append(allocated())

        threading.Thread(target=watch, daemon=True).start()
        start = time.perf_counter()
        call()
        finished.set()
        return time.perf_counter() - start, max(sizes) - sizes[0]


if __name__ == "__main__":
    print("| Job | Seconds | Peak beyond the input (GB) |\n| --- | --- | --- |")
    for name, _ in jobs():
        if re.search(sys.argv[1] if len(sys.argv) > 1 else "", name):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                seconds, peak = pool.submit(measure, name).result()
            print(f"| {name} | {seconds:.3g} | {peak / 1e9:.2f} |", flush=True)
