"""Squared distances with an offset for each sample."""

from dataclasses import replace

import numpy as np

from widetree._runtime.arrays import Floats, Index
from widetree._runtime.jit import kernel
from widetree._runtime.workers import Workers
from widetree.distances.tiles import Distances


class Shifted(Distances):
    """Squared distances plus each end's offset, but at least `floor`; or the root of that.

    `grades` are one more feature of the samples.
    """

    def __init__(
        self,
        plain: Distances,
        offsets: Floats,
        grades: Floats | None = None,
        *,
        root: bool = False,
        floor: float = 0.0,
    ) -> None:
        self.plain, self.offsets, self.root, self.floor = plain, offsets, root, floor
        self.grades = np.zeros_like(offsets) if grades is None else grades
        self.size_like(plain)
        space = plain.coordinates
        if space and space.factor == 1 and not space.root and space.offsets is None and floor == 0:
            grades = grades if self.grades.any() else None
            self.coordinates = replace(space, root=root, offsets=offsets, grades=grades)

    def tile(self, rows: Index, columns: Index) -> Floats:
        tile = self.plain.tile(rows, columns)
        self.shift(tile, rows, columns)
        return tile

    def shift(self, tile: Floats, rows: Index, columns: Index) -> None:
        down, across = (np.stack([self.offsets[at], self.grades[at]]) for at in (rows, columns))
        _shift(tile, down, across, self.floor, self.root)

    def allowed_workers(self, workers: Workers) -> Workers:
        return self.plain.allowed_workers(workers)


@kernel
def _shift(tile: Floats, down: Floats, across: Floats, floor: float, root: bool) -> None:
    offsets, grades = across[0], across[1]
    for i in range(len(tile)):
        row, offset, grade = tile[i], down[0, i], down[1, i]
        for j in range(len(row)):
            shifted = row[j] + (grade - grades[j]) ** 2 + (offset + offsets[j])
            shifted = shifted if shifted > floor else floor
            row[j] = np.sqrt(shifted) if root else shifted
