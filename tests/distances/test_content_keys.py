import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist

from widetree._runtime.workers import Workers
from widetree.distances.content_keys import content_keys
from widetree.metrics.registry import distances_for

BITS = np.random.default_rng(0).random((500, 60)) < 0.3
ORDER = np.random.default_rng(1).permutation(500)


def test_keys_follow_the_rows_in_every_type_and_layout():
    distances = distances_for(BITS, "euclidean", Workers(1))
    keys = content_keys(distances, BITS)
    assert len(set(keys)) == len(keys)
    moved = BITS[ORDER]
    for values in (np.asfortranarray(moved), np.where(moved, 1, -0.0), sparse.csr_array(moved)):
        np.testing.assert_array_equal(content_keys(distances, values), keys[ORDER])


def test_keys_of_supplied_distances_follow_the_samples():
    before, after = (
        content_keys(distances_for(pdist(rows), "precomputed", Workers(1)), None)
        for rows in (BITS, BITS[ORDER])
    )
    assert len(set(before)) == len(before)
    np.testing.assert_array_equal(after, before[ORDER])
