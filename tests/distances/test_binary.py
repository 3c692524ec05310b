import numpy as np
import pytest
from scipy.sparse import csr_array

import widetree as wt
from widetree._runtime.workers import Workers
from widetree.metrics.registry import distances_for

RNG = np.random.default_rng(0)
BITS = RNG.random((20, 256)) < 0.2


def refusal(values, **names):
    with pytest.raises(wt.InputError, match="jaccard needs binary data") as caught:
        distances_for(values, "jaccard", Workers(1), **names)
    return str(caught.value)


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float64])
def test_packed_bits_are_offered_unpacking(dtype):
    assert "wt.unpack_bits(X)" in refusal(np.packbits(BITS, axis=1).astype(dtype))


@pytest.mark.parametrize("container", [np.asarray, csr_array])
@pytest.mark.parametrize("extra", [RNG.normal(7, 1, (20, 2)), RNG.integers(2, 200, (20, 2))])
def test_a_few_other_columns_are_named(container, extra):
    names = [*(f"bit{at}" for at in range(256)), "pIC50", "MW"]
    message = refusal(container(np.hstack([BITS, extra])), feature_names=names)
    assert all(word in message for word in ("'pIC50'", "'MW'", "drop"))
    assert "tanimoto" not in message and "unpack" not in message


def test_counts_are_offered_tanimoto():
    message = refusal(RNG.poisson(0.3, (20, 256)))
    assert "tanimoto" in message and "unpack" not in message and "drop" not in message
