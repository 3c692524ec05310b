"""Distances between clusters, recomputed on demand rather than stored."""

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.remote import Evolving
from widetree.distances.tiles import Distances


class Clusters(Distances, Evolving):
    """Items are clusters, each known by its first sample. `apply` takes the next `Merges`.

    For Ward a tile holds the squared distances between centroids, yet to be weighted by `sizes`.
    """

    def __init__(self, samples: Distances, method: str, sizes: Floats | None) -> None:
        self.method, self.history = method, []
        self.sizes = np.ones(samples.count) if sizes is None else sizes.copy()
        self.size_like(samples)

    @property
    def ward_sizes(self) -> Floats | None:
        return self.sizes if self.method == "ward" else None

    def __setstate__(self, state: dict[str, object]) -> None:
        # Arrays reach a Dask worker read-only, and `apply` writes to them.
        for name, value in state.items():
            writable = np.require(value, requirements="W") if type(value) is np.ndarray else value
            setattr(self, name, writable)
