import tracemalloc

import numpy as np
import pytest
import scipy.sparse
import slow_cures
from replay import assert_same_tree, replay
from samples import METHODS, TIE_FREE, TIED, chaining, gaussian
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import widetree as wt
from widetree._runtime.workers import Workers
from widetree.distances.feature_sums import Euclidean
from widetree.distances.points import Coordinates, Points
from widetree.distances.shifted import Shifted
from widetree.engines import selection
from widetree.engines.engine import QUICKER, Cost, Engine
from widetree.engines.linkage import link
from widetree.engines.merges import linkage_matrix
from widetree.engines.selection import choose_plan
from widetree.neighbours.lower_bounds import Screen


def with_engine(X, method, metric, memory, engine):
    # Sweeps take no weights, so these keep the other engines on data with few features.
    weights = None if engine == "sweeps" else np.ones(len(X))
    Z, sentence = link(X, method, metric, Workers(), memory=memory, weights=weights)
    assert engine in sentence
    return Z


@pytest.mark.parametrize("make", TIE_FREE)
@pytest.mark.parametrize(
    ("method", "metric", "features", "engine"),
    [
        ("ward", "euclidean", 20, "rounds on centroids"),
        ("ward", "euclidean", 2, "rounds on centroids"),
        ("average", "sqeuclidean", 20, "rounds on centroids"),
        ("weighted", "sqeuclidean", 20, "rounds on centroids"),
        ("ward", "euclidean", 300, "recomputed"),
        ("average", "euclidean", 20, "recomputed"),
        ("weighted", "euclidean", 20, "recomputed"),
        ("complete", "cityblock", 20, "recomputed"),
        ("single", "euclidean", 20, "spanning"),
        ("ward", "euclidean", 1, "sweeps"),
        ("ward", "euclidean", 11, "sweeps"),
        ("centroid", "euclidean", 2, "sweeps"),
        ("centroid", "euclidean", 45, "sweeps"),
        ("median", "euclidean", 20, "sweeps"),
    ],
)
def test_every_engine_gives_the_same_tree(make, method, metric, features, engine):
    X = make(500, features)
    if make.__name__ == "offset" and metric == "cityblock":
        X = X / 1e3  # rounding at 3e8 makes city-block distances tie
    Z = with_engine(X, method, metric, 1e6, engine)
    assert_same_tree(Z, hierarchy.linkage(X, method, metric))


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_angles_need_no_matrix(metric):
    X = gaussian(500, 20) + 1
    Z = with_engine(X, "average", metric, 1e6, "centroids")
    assert_same_tree(Z, hierarchy.linkage(X, "average", metric))


@pytest.mark.parametrize("make", TIED)
@pytest.mark.parametrize(
    ("method", "metric"),
    [
        ("ward", "euclidean"),
        ("average", "sqeuclidean"),
        ("complete", "hamming"),
        ("average", "cityblock"),
    ],
)
def test_ties_and_duplicates_within_a_budget(make, method, metric):
    X = make(120, 4)
    Z = with_engine(X, method, metric, 100_000, "rounds")
    replay(Z, squareform(pdist(X, metric)), method)


@pytest.mark.parametrize("make", TIED)
@pytest.mark.parametrize("method", ["ward", "centroid", "median"])
def test_ties_and_duplicates_in_sweeps(make, method):
    X = make(120, 4)
    Z = with_engine(X, method, "euclidean", 100_000, "sweeps")
    replay(Z, squareform(pdist(X)), method, tie_rule=method == "median" and (X % 1 == 0).all())


@pytest.mark.parametrize("method", ["ward", "centroid", "median"])
@pytest.mark.parametrize("seed", range(4))
def test_sweeps_miss_nothing_that_single_precision_blurs(method, seed):
    rng = np.random.default_rng(seed)
    scales = 10.0 ** rng.integers(-9, 3, (3, 1500, 1))
    X = sum(scale * gaussian(40, 3, seed)[rng.integers(40, size=1500)] for scale in scales)
    X[0] = 1e14
    Z = with_engine(X, method, "euclidean", None, "sweeps")
    expected = hierarchy.linkage(pdist(X), method)
    np.testing.assert_allclose(hierarchy.cophenet(Z), hierarchy.cophenet(expected), rtol=1e-9)


def test_fingerprints_within_a_budget():
    X = gaussian(120, 200) > 1
    Z = with_engine(X, "average", "jaccard", 100_000, "recomputed")
    replay(Z, squareform(pdist(X, "jaccard")), "average")


@pytest.mark.parametrize("method", ["ward", "average"])
def test_condensed_and_sparse_input_within_a_budget(method):
    X = gaussian(400, 30) * (gaussian(400, 30, 1) > 0)
    for given in (pdist(X), scipy.sparse.csr_array(X)):
        assert_same_tree(wt.linkage(given, method, memory=8e5), hierarchy.linkage(X, method))


@pytest.mark.parametrize("method", ["ward", "average", "single"])
@pytest.mark.parametrize("memory", [None, 1.5e6])
def test_deflation_follows_its_definition_on_every_path(method, memory):
    X = chaining(600, 50) + 2 * gaussian(3, 50, 5)[np.arange(600) % 3]
    deflated = squareform(slow_cures.deflated(X), checks=False)
    assert (deflated < pdist(X, "sqeuclidean")).any()
    expected = hierarchy.linkage(np.sqrt(deflated), method)
    Z = wt.linkage(X, method, "deflated", memory=memory)
    np.testing.assert_allclose(hierarchy.cophenet(Z), hierarchy.cophenet(expected), rtol=1e-9)


@pytest.mark.parametrize("method", ["ward", "average", "single"])
@pytest.mark.parametrize("memory", [None, 1.5e6])
@pytest.mark.parametrize("graded", [False, True])
def test_engines_honour_offsets_and_grades(method, memory, graded):
    X, rng = gaussian(600, 50), np.random.default_rng(2)
    offsets, grades = -rng.uniform(0, 10, 600), graded * rng.normal(size=600)
    X[-2:], offsets[-2:], grades[-2:] = X[0], offsets[0], grades[0]
    squared = pdist(np.column_stack([X, grades]), "sqeuclidean")
    squared = np.maximum(squared + squareform(offsets + offsets[:, None], checks=False), 0)
    expected = hierarchy.linkage(np.sqrt(squared) if method == "ward" else squared, method)
    shifted = Shifted(Euclidean(Points(X)), offsets, grades)
    plan = choose_plan(shifted, method, None, memory, Workers())
    assert ("centroids" in plan.engine) == bool(memory and method != "single")
    heights = hierarchy.cophenet(linkage_matrix(plan.run()))
    power = 2 if method == "ward" else 1
    np.testing.assert_allclose(heights, hierarchy.cophenet(expected) ** power, rtol=1e-9)


@pytest.mark.parametrize("method", ["ward", "average", "single"])
@pytest.mark.parametrize("metric", ["deflated", "graded"])
def test_cures_do_not_depend_on_the_path(method, metric):
    """This checks agreement alone, on data with copies. The two tests above check values."""
    groups = np.arange(480) % 3
    X = gaussian(480, 1500) * (1 + groups[:, None]) + gaussian(3, 1500, 5)[groups]
    X[-2:] = X[0]
    on_the_matrix = wt.linkage(X, method, metric)
    assert (wt.linkage(X, method, "graded") != wt.linkage(X, method, "deflated")).any()
    Z = wt.linkage(X, method, metric, memory=1.3e6)
    np.testing.assert_allclose(hierarchy.cophenet(Z), hierarchy.cophenet(on_the_matrix), rtol=1e-9)


def test_a_new_engine_is_chosen_by_what_it_says(monkeypatch):
    class Quick(Engine):
        name = "quick"

        def cost(self, job):
            return Cost(5e6, QUICKER, "it is quick") if job.method == "average" else None

        def run(self, job):
            return job.method

    def plan(method, memory):
        return choose_plan(Euclidean(Points(gaussian(50, 20))), method, None, memory, Workers())

    monkeypatch.setattr(selection, "ENGINES", (*selection.ENGINES, Quick()))
    chosen = plan("average", 5e6)
    assert (chosen.engine, chosen.reason, chosen.run()) == ("quick", "it is quick", "average")
    assert plan("average", 4e6).engine == plan("complete", 5e6).engine == "whole matrix"


@pytest.mark.parametrize("make", TIE_FREE)
def test_the_screen_never_exceeds_the_true_distance(make):
    X, everyone = make(200, 300), np.arange(200)
    offsets = gaussian(200, 1)[:, 0] * 100
    ((tile, factor),) = Screen(Coordinates(Points(X)), offsets).tiles(everyone, [everyone])
    true = squareform(pdist(X, "sqeuclidean")) + offsets + offsets[:, None]
    assert (tile.astype(float) * factor <= true).all()


@pytest.mark.parametrize(
    ("method", "metric"),
    [
        ("ward", "euclidean"),
        ("complete", "cityblock"),
        ("single", "cosine"),
        ("median", "euclidean"),
    ],
)
def test_the_budget_is_kept(method, metric):
    X, budget = gaussian(3000, 30), 12e6
    wt.linkage(X[:500], method, metric, memory=1e6)  # loads the kernels
    tracemalloc.start()
    wt.linkage(X, method, metric, memory=budget)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= budget


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("memory", [None, 4e5])
def test_weights_stand_for_copies(method, memory):
    X = gaussian(300, 10)
    weights = np.random.default_rng(1).integers(1, 4, 300)
    if memory and method in ("centroid", "median"):
        with pytest.raises(MemoryError, match=r"needs 7\d\d\.\d kB"):
            wt.linkage(X, method, weights=weights, memory=memory)
        return
    firsts = np.cumsum(weights) - weights
    expanded = squareform(hierarchy.cophenet(hierarchy.linkage(np.repeat(X, weights, 0), method)))
    Z = wt.linkage(X, method, weights=weights, memory=memory)
    np.testing.assert_allclose(squareform(hierarchy.cophenet(Z)), expanded[np.ix_(firsts, firsts)])


@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
def test_memory_maps_and_dask_arrays_stream(tmp_path, metric):
    import dask.array

    X = gaussian(40, 250_000)
    np.save(tmp_path / "wide.npy", X)
    mapped = np.load(tmp_path / "wide.npy", mmap_mode="r")
    expected = hierarchy.linkage(X, "average", metric)
    for given in (mapped, dask.array.from_array(mapped, chunks=(20, 30_000), name=False)):
        assert_same_tree(wt.linkage(given, "average", metric), expected)
