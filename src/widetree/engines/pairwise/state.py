"""The state of a clustering in progress.

Clusters live in slots. A merged cluster takes the lower slot, so slots stay in the order of each
cluster's first sample.
"""

from typing import Any, NamedTuple

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.jit import kernel

# The fields of `slots`, `weights` and `counts`. Packed fields keep kernels quick to compile.
FIRST_SAMPLE, SEEN, LINK, KEPT, DROPPED = range(5)
SIZE, BOUND, HEIGHT, SHARE, CORRECTION = range(5)
MERGES, WIDTH, CHAIN_LENGTH, LARGEST = range(4)

# Kernels raise this rather than write out of bounds, should a NaN ever get past the checks.
NOT_FINITE = "some distances are beyond floating-point range; rescale the data"


class MergeState(NamedTuple):
    """A stack of problems. The first axis of each array but `screen` is the problem.

    `rows` has a row a sample: of distances (see `lazy_rows`) or, with a `screen`, of coordinates
    (see `centroid_sweeps`).
    """

    rows: Floats
    screen: Any
    slots: Ints
    weights: Floats
    counts: Ints


def new_state(rows: Floats, screen: Any = None) -> MergeState:
    """Take over a stack of rows, with each sample a cluster."""
    shape = len(rows), 5, rows.shape[1]
    slots, weights = np.empty(shape, np.int64), np.empty(shape)
    counts = np.zeros((len(rows), 4), np.int64)
    _start(slots, weights, counts)
    return MergeState(rows, screen, slots, weights, counts)


@kernel
def _start(slots: Ints, weights: Floats, counts: Ints) -> None:
    for problem in range(len(slots)):
        counts[problem, WIDTH] = slots.shape[2]
        for slot in range(slots.shape[2]):
            slots[problem, FIRST_SAMPLE, slot], slots[problem, SEEN, slot] = slot, 0
            slots[problem, LINK, slot] = slot
            weights[problem, SIZE, slot], weights[problem, BOUND, slot] = 1.0, -np.inf
