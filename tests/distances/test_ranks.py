import numpy as np
import pytest

from widetree.distances.ranks import lowest_places


@pytest.mark.parametrize(("width", "count"), [(1, 1), (2, 2), (16, 3), (17, 16), (1025, 1025)])
def test_lowest_places_are_those_of_a_stable_sort(width, count):
    rng = np.random.default_rng(width)
    values = rng.normal(size=(2, 5, width)) * 10.0 ** rng.integers(-300, 300, width)
    for special in (0.0, np.inf, -np.inf, 1.5):
        values[rng.random(values.shape) < 0.1] = special
    expected = values.argsort(kind="stable")[..., :count]
    np.testing.assert_array_equal(lowest_places(values, count), expected)
