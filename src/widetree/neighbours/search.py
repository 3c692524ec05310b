"""The exact nearest neighbours of every sample."""

import numpy as np

from widetree._runtime.arrays import Floats, Ints, Matrix
from widetree._runtime.errors import InputError
from widetree._runtime.memory import budget, fits, reserve
from widetree._runtime.progress import progress
from widetree._runtime.workers import Workers, spans
from widetree.distances.feature_sums import Euclidean
from widetree.distances.points import Coordinates, Points
from widetree.distances.shifted import Shifted
from widetree.distances.tiles import Distances, fit_tiles
from widetree.neighbours.lists import Neighbours
from widetree.neighbours.lower_bounds import MOST_FEATURES, Screen

# Screened lists are this much longer than wanted, so that they nearly always hold the true ones.
_SPARE_PLACES = 4


def nearest_neighbours(
    samples: Distances | Matrix,
    k: int,
    workers: Workers,
    *,
    offsets: Floats | None = None,
    memory: float | None = None,
    label: str = "Neighbours",
) -> tuple[Ints, Floats]:
    """Find the `k` nearest other samples of every sample, exactly.

    Squared Euclidean distances are screened in single precision and confirmed in double.

    Parameters
    ----------
    samples : Distances or matrix
        Distances, or finite coordinates in rows, which stand for squared Euclidean distances.
    k : int
        The number of neighbours, from 1 to one less than the number of samples.
    workers : Workers
        Where the search runs. The result does not depend on it.
    offsets : ndarray, optional
        A number for each sample, which is added to all its distances. The sums may be negative.
    memory : float, optional
        The budget in bytes; by default, what is available.
    label : str
        The name on the progress bar.

    Returns
    -------
    rows, values : ndarray of shape (n, k)
        Each sample's neighbours, nearest first, and the distances to them with both ends' offsets,
        in the units of the tiles. Of equal values, that of the lower row comes first.

    Raises
    ------
    InputError
        If `k` is out of range.
    TooLargeError
        If the lists do not fit in the budget.

    Examples
    --------
    >>> rows, values = nearest_neighbours(np.array([[0.0], [2.0], [4.0]]), 1, Workers())
    >>> rows.tolist(), values.tolist()
    ([[1], [0], [1]], [[4.0], [4.0], [4.0]])
    """
    plain = samples if isinstance(samples, Distances) else Euclidean(Points(samples))
    count, space, length = plain.count, plain.coordinates, k + _SPARE_PLACES
    if not 0 < k < count:
        raise InputError(f"{count:,} samples have from 1 to {count - 1:,} neighbours; got {k}")
    reserve(16 * count * length, f"listing {k} neighbours of {count:,} samples", memory)
    offsets = np.zeros(count) if offsets is None else offsets
    shifted = Shifted(plain, offsets, floor=-np.inf)
    fit_tiles(shifted, budget(memory) // 3, workers)
    if space and count > length and _can_screen(space, memory):
        shifted.screened_tiles = Screen(space, offsets / space.factor).tiles
    search = Neighbours(shifted, length if shifted.screened_tiles else k, workers, ties_by_row=True)
    with progress(label, count**2 / 2) as advance:
        search.introduce(np.arange(count), np.arange(0), advance)
        if space and search.screened:
            _confirm(search, space, offsets, k)
    return search.lists.items[:, :k], search.lists.values[:, :k]


def _can_screen(space: Coordinates, memory: float | None) -> bool:
    suits = not space.root and space.offsets is None and space.features <= MOST_FEATURES
    return suits and fits(8 * space.points.count * space.features, memory)


def _confirm(search: Neighbours, space: Coordinates, offsets: Floats, k: int) -> None:
    """Replace screened bounds by true values, and search again where a list may be wrong."""
    values, items = search.lists
    floors = values[:, -1].copy()

    def evaluate(rows: slice) -> None:
        listed = np.sort(items[rows])
        gaps = space.block(listed.ravel()).astype(np.float64, copy=False).reshape(*listed.shape, -1)
        gaps -= space.block(rows)[:, None]
        exact = space.factor * np.vecdot(gaps, gaps) + (offsets[rows, None] + offsets[listed])
        items[rows] = np.take_along_axis(listed, exact.argsort(kind="stable"), 1)
        values[rows] = np.sort(exact)

    at_once = min(2**17, search.distances.largest_side**2) // space.features
    search.workers.run(evaluate, spans(len(items), at_once // items.shape[1]))
    search.screened = False
    search.renew(np.flatnonzero(values[:, k - 1] > floors), np.arange(len(items)))
