import numpy as np
import pytest
from samples import gaussian
from scipy.spatial.distance import squareform

import widetree as wt
from widetree._runtime.workers import Workers
from widetree.engines.pairwise.merge_loop import link_square


def with_value(X, place, value):
    X = X.copy()
    X[place] = value
    return X


SQUARE = squareform([2.0, 5, 6])


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (with_value(gaussian(900, 3000), (817, 2011), np.nan), {}, "row 817, column 2011 is nan"),
        (with_value(gaussian(5, 3).T, (2, 4), -np.inf), {}, "row 2, column 4 is -inf"),
        ([1, 2, 3, 4, np.inf, 6], {}, "row 1, column 3 is inf"),
        ([1, -2, 3], {"method": "ward"}, "row 0, column 2 is -2"),
        (np.ma.masked_equal([[1, 2], [3, 4], [5, 6]], 4), {}, "row 1, column 1 is nan"),
        (np.zeros((0, 3)), {}, "at least 2 samples; got 0"),
        (np.zeros((1, 3)), {}, "at least 2 samples; got 1"),
        (np.zeros((3, 0)), {}, "at least 1 feature"),
        ([], {}, "at least 2 samples"),
        ([1.0, 2], {}, "no such number"),
        (np.zeros((2, 2, 2)), {}, "two dimensions"),
        (3.0, {}, "two dimensions"),
        ([[1, 2], [3]], {}, "table of numbers"),
        ([["a", "b"], ["c", "d"]], {}, "table of numbers"),
        (np.ones((3, 2), complex), {}, "real numbers"),
        (gaussian(4, 2), {"method": "wart"}, "one of single, complete"),
        (gaussian(4, 2), {"metric": "euclidian"}, "one of euclidean"),
        (gaussian(4, 2), {"method": "ward", "metric": "cityblock"}, "Euclidean geometry"),
        (gaussian(4, 2), {"method": "centroid", "metric": "cosine"}, "Euclidean geometry"),
        (gaussian(4, 2), {"metric": "precomputed"}, "square matrix"),
        (1 - SQUARE / 10, {"metric": "precomputed"}, "similarities"),
        (with_value(SQUARE, (0, 2), 7), {"metric": "precomputed"}, "row 0, column 2 is 7"),
        ([[1, 2], [0, 0], [2, 1]], {"metric": "cosine"}, "row 1 is all zeros"),
        ([[1, 2], [0, -1], [2, 1]], {"metric": "tanimoto"}, "row 1, column 1 is -1"),
        ([[0, 1], [0.5, 1], [1, 1]], {"metric": "jaccard"}, "row 1, column 0 is 0.5"),
        ([[0], [1e-200], [1]], {}, "rows 0 and 1 differ by too little"),
        ([1e-200, 1, 1], {"method": "ward"}, "rows 0 and 1 differ by too little"),
        ([[0], [1e200]], {"metric": "sqeuclidean"}, "beyond floating-point range"),
        ([[-1.5e308], [1.5e308]], {}, "beyond floating-point range"),
        (gaussian(4, 9) * 1e-320, {"metric": "correlation"}, "row 0 is at the edge"),
        (gaussian(4, 2), {"threads": 0}, "threads must be"),
        (gaussian(4, 2), {"memory": "1GB"}, "memory must be"),
        (gaussian(4, 2), {"client": "somewhere"}, "client must be"),
        (gaussian(4, 2), {"weights": [1, 2]}, "one number a sample"),
        (gaussian(4, 2), {"weights": [1, 2, 0, 1]}, "row 2 is 0"),
        (gaussian(4, 2), {"weights": [1, 2, 1, 1], "metric": "deflated"}, "takes no weights"),
    ],
)
def test_bad_input_is_refused_with_its_cause(y, options, message):
    with pytest.raises(wt.InputError, match=message):
        wt.linkage(y, **options)


@pytest.mark.parametrize("method", ["average", "centroid"])
def test_the_kernels_stop_on_a_matrix_of_nan(method):
    with pytest.raises(ValueError, match="beyond floating-point range"):
        link_square(np.full((9, 9), np.nan), method, Workers())


def test_a_job_too_large_names_the_size_needed():
    with pytest.raises(MemoryError, match=r"needs 32\.0 TB"):
        wt.linkage(np.arange(2e6)[:, None], "centroid")
    with pytest.raises(MemoryError, match=r"needs .* kB"):
        wt.linkage(gaussian(1000, 2), "average", memory=1000)
    with pytest.raises(MemoryError, match="limited to"):
        wt.linkage(gaussian(20_000, 2), "average", "madd")
