"""The sizes of blocks, tiles and tasks change no result."""

import re
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import gaussian

import widetree as wt

SIZES = re.compile(r"_(BLOCK_(VALUES|CELLS|ROWS|FEATURES)|TILE_SIDE|STEPS_PER_TASK)")
X = gaussian(23, 40)
COUNTS = np.random.default_rng(0).poisson(np.geomspace(0.1, 500, 150), (23, 150))


def read_back(folder):
    header = ",".join(f"G{at}" for at in range(40))
    np.savetxt(folder / "table.csv", X, delimiter=",", header=header, comments="")
    return wt.read(folder / "table.csv", samples="rows").values


JOBS = {
    "reading": read_back,
    "counts": lambda _: wt.prepare(COUNTS, transform="counts").dataset.values,
    "logarithms": lambda _: wt.prepare(COUNTS, transform="log2").dataset.values,
    "ordering": lambda _: wt.linkage(X, "average", optimal_ordering=True),
    "silhouettes": lambda _: wt.cluster(X, 3, "average", "cityblock").silhouettes,
}


@pytest.mark.parametrize("job", JOBS)
def test_tiny_blocks_give_the_same_result(monkeypatch, tmp_path, job):
    usual = JOBS[job](tmp_path)
    modules = [module for name, module in sys.modules.items() if name.startswith("widetree.")]
    sizes = [(module, name) for module in modules for name in vars(module) if SIZES.fullmatch(name)]
    assert sizes
    for module, name in sizes:
        monkeypatch.setattr(module, name, 7)
    assert_allclose(JOBS[job](tmp_path), usual, rtol=1e-10)
