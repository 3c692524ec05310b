import numpy as np
import pytest
from scipy.spatial.distance import squareform

import widetree as wt
from widetree.engines.updates import METHODS


@pytest.mark.parametrize("size", [10, 100, 1000])
def test_a_height_allows_for_rounding(size):
    for shared in range(size - 9, size):
        bits = np.arange(size) < np.array([[size], [shared]])
        tree = wt.Tree.from_linkage(wt.linkage(bits, "average", "jaccard"))
        height = 1 - shared / size
        assert tree.cut(height=height).tolist() == [1, 1]
        assert tree.cut(height=height * (1 - 1e-10)).tolist() == [1, 2]


def test_the_allowance_follows_the_scale():
    tree = wt.Tree.from_linkage([[0, 1, 1e-30, 2], [2, 3, 1e30, 3]])
    heights = -np.inf, 0, 1e-30, 1e30, np.inf
    assert [tree.cut(height=height).max() for height in heights] == [3, 3, 2, 1, 1]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "distances",
    [
        np.array([-2e-16, 0.3, 0.3]),
        np.array([-1.2e-7, 0.3, 0.3], np.float32),
        np.array([-2e-16, -2e-16, 0]),
    ],
)
def test_distances_negative_by_rounding_merge_at_zero(method, distances):
    for given in (distances, squareform(distances) - 2e-16 * np.eye(3)):
        heights = wt.linkage(given, method, "precomputed")[:, 2]
        assert heights[0] == 0 and heights[1] >= 0


def test_a_function_negative_by_rounding_merges_at_zero():
    Z = wt.linkage([[0.0], [0], [1]], "average", lambda a, b: abs(a - b).sum() - 2e-16)
    assert Z[0, 2] == 0


def test_truly_negative_distances_are_kept():
    assert wt.linkage([-0.5, 0.3, 0.4])[:, 2].tolist() == [-0.5, 0.3]
