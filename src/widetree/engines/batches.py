"""Many small trees in one call, for simulation and resampling."""

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.errors import InputError, one_of
from widetree._runtime.jit import kernel
from widetree.engines.merges import number_nodes
from widetree.engines.pairwise.merge_loop import merger
from widetree.engines.pairwise.state import (
    BOUND,
    DROPPED,
    FIRST_SAMPLE,
    HEIGHT,
    KEPT,
    LINK,
    NOT_FINITE,
    new_state,
)
from widetree.engines.spanning_tree import prim
from widetree.engines.updates import BY_ORDER, INVERTING, METHODS, ON_SQUARES


def link_stack(stack: Floats, method: str, squared: bool = False) -> Floats:
    """Return the linkage matrix of each symmetric matrix of a stack, which is overwritten.

    `squared` says that the stack holds the squares of the dissimilarities.
    """
    one_of("method", method, METHODS)
    stack = np.require(stack, np.float64, ["C", "W"])
    on_squares = method in ON_SQUARES or (squared and method in BY_ORDER)
    if on_squares != squared:
        (np.square if on_squares else np.sqrt)(stack, out=stack)
    if stack.size and not np.isfinite(stack.max()):
        raise InputError(NOT_FINITE)
    return link_checked_stack(stack, method, on_squares)


def link_checked_stack(stack: Floats, method: str, squared: bool) -> Floats:
    """Link finite matrices that are squared, or not, as the method needs."""
    state = _, _, slots, weights, _ = new_state(stack)
    steps = stack.shape[1] - 1
    if method == "single":
        _span_each(stack, slots, weights)
    else:
        merger(method)(METHODS.index(method), *state, steps, 2**62)
    matrices, parents = np.empty((len(stack), steps, 4)), np.empty(2 * steps + 1, np.int64)
    if method in INVERTING:
        orders = np.ascontiguousarray(slots[:, FIRST_SAMPLE, :steps])  # 0, 1, 2, ...
    else:
        orders = weights[:, HEIGHT, :steps].argsort()
    if _assemble(slots, weights, orders, squared, parents, matrices) and method not in INVERTING:
        keys = slots[:, DROPPED, :steps], slots[:, KEPT, :steps], weights[:, HEIGHT, :steps]
        _assemble(slots, weights, np.lexsort(keys), squared, parents, matrices)
    return matrices


@kernel
def _span_each(stack: Floats, all_slots: Ints, all_weights: Floats) -> None:
    for problem in range(len(stack)):
        square, slots, weights = stack[problem], all_slots[problem], all_weights[problem]
        edges = slots[KEPT], slots[DROPPED], weights[HEIGHT]
        prim(square, square, weights[BOUND], slots[LINK], *edges)


@kernel
def _assemble(
    slots: Ints, weights: Floats, orders: Ints, squared: bool, parents: Ints, matrices: Floats
) -> bool:
    """Write the merges in the given orders, and say whether any heights in a row were tied."""
    tied = False
    for problem in range(len(matrices)):
        matrix, previous = matrices[problem], np.nan
        for row in range(len(matrix)):
            step = orders[problem, row]
            height = weights[problem, HEIGHT, step]
            tied, previous = tied | (height == previous), height
            matrix[row, 0] = slots[problem, KEPT, step]
            matrix[row, 1] = slots[problem, DROPPED, step]
            matrix[row, 2] = np.sqrt(max(height, 0.0)) if squared else height
        number_nodes(matrix, parents)
    return tied
