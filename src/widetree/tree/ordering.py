"""Optimal leaf ordering, by the dynamic programme of Bar-Joseph, Gifford and Jaakkola (2001).

Leaves are numbered by their present position, so that every node is a range. `best[u, w]` is the
shortest path through the leaves of the node where u and w join that starts at u and ends at w.
"""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from widetree._runtime.arrays import Bools, Floats, Ints
from widetree._runtime.errors import InputError
from widetree._runtime.jit import inlined, kernel
from widetree._runtime.memory import reserve
from widetree._runtime.progress import progress
from widetree._runtime.workers import Workers, spans
from widetree.matrices.checks import as_numbers, check_values

_STEPS_PER_TASK = 2**25
_ROWS_TOGETHER = 8


def best_flips(
    children: Ints, starts: Ints, sizes: Ints, distances: ArrayLike, workers: Workers
) -> Bools:
    """Mark the merges whose children should swap sides."""
    count = len(children) + 1
    reserve(16 * count**2, f"optimal ordering of {count:,} samples")
    order = np.argsort(starts[:count])
    apart = _square(distances, count)[np.ix_(order, order)].astype(np.float64, copy=False)
    # Each node's (start, middle, end). A leaf has no middle.
    middles = np.concatenate([np.full(count, -1), starts[children[:, 1]]])
    ranges = list(zip(starts.tolist(), middles.tolist(), (starts + sizes).tolist(), strict=True))
    best = np.zeros((count, count))
    steps = sizes[children].prod(axis=1) * sizes[count:].astype(float)
    with progress("Ordering leaves", steps.sum()) as advance:
        for (left, right), work in zip(children.tolist(), steps.tolist(), strict=True):
            start, middle, end = ranges[left]
            halves = [(start, end)] if middle < 0 else [(start, middle), (middle, end)]
            most = max(_ROWS_TOGETHER, int(_STEPS_PER_TASK * (end - start) / work))
            tasks = [
                (low + part.start, low + part.stop, *other)
                for (low, high), other in zip(halves, halves[::-1], strict=True)
                for part in spans(high - low, most)
            ]
            allowed_workers = workers if work > _STEPS_PER_TASK / 8 else Workers(1)
            allowed_workers.run(partial(_extend, best, apart, ranges[right]), tasks)
            advance(work)
    return _trace_back(children, ranges, best, apart)


def _square(distances: ArrayLike, count: int) -> Floats:
    square: Floats = as_numbers(distances)
    if square.shape == (count * (count - 1) // 2,):
        from scipy.spatial.distance import squareform

        square = squareform(square)
    if square.shape != (count, count):
        raise InputError(
            f"distances must be a condensed vector or a square matrix for {count:,} samples; "
            f"got shape {square.shape}"
        )
    check_values(square)
    return square


def _extend(
    best: Floats, apart: Floats, right: tuple[int, int, int], task: tuple[int, int, int, int]
) -> None:
    _paths(best, apart, *task, *right, np.empty((_ROWS_TOGETHER, right[2] - right[0])))


@inlined
def _relax(target: Floats, lengths: Floats, extra: float) -> None:
    for j in range(len(target)):
        length = lengths[j] + extra
        target[j] = length if length < target[j] else target[j]


@kernel
def _paths(
    best: Floats,
    apart: Floats,
    first: int,
    last: int,
    far_start: int,
    far_end: int,
    start: int,
    middle: int,
    end: int,
    entering: Floats,
) -> None:
    """Fill `best` for the left leaves from `first` to `last`, whose paths leave by a far leaf."""
    for top in range(first, last, len(entering)):
        height = min(len(entering), last - top)
        for i in range(height):
            for j in range(end - start):
                entering[i, j] = best[top + i, start + j] = np.inf
        for leaving in range(far_start, far_end):
            for i in range(height):
                _relax(entering[i], apart[leaving, start:end], best[top + i, leaving])
        for entry in range(start, end):
            low, high = (
                (start, end) if middle < 0 else (middle, end) if entry < middle else (start, middle)
            )
            for i in range(height):
                _relax(best[top + i, low:high], best[entry, low:high], entering[i, entry - start])
        for j in range(start, end):
            for i in range(height):
                best[j, top + i] = best[top + i, j]


def _trace_back(
    children: Ints, ranges: list[tuple[int, int, int]], best: Floats, apart: Floats
) -> Bools:
    count = len(best)

    def far_side(node: int, leaf: int) -> slice:
        start, middle, end = ranges[node]
        if middle < 0:
            return slice(start, end)
        return slice(middle, end) if leaf < middle else slice(start, middle)

    def least(lengths: Floats, rows: slice, columns: slice) -> tuple[int, int]:
        row, column = divmod(int(lengths.argmin()), lengths.shape[1])
        return rows.start + row, columns.start + column

    flips = np.zeros(count - 1, bool)
    left_half, right_half = slice(0, ranges[-1][1]), slice(ranges[-1][1], count)
    ends = {2 * count - 2: least(best[left_half, right_half], left_half, right_half)}
    for merge in range(count - 2, -1, -1):
        first, last = ends.pop(count + merge)
        flips[merge] = first > last
        head, tail = children[merge, ::-1] if first > last else children[merge]
        exits, entries = far_side(head, first), far_side(tail, last)
        lengths = best[first, exits, None] + apart[exits, entries] + best[last, entries]
        leaving, entry = least(lengths, exits, entries)
        ends[head], ends[tail] = (first, leaving), (entry, last)
    return flips
