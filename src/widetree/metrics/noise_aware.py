"""The metrics that allow for unequal noise."""

import numpy as np

from widetree._runtime.arrays import Matrix
from widetree._runtime.errors import TooLargeError
from widetree._runtime.memory import fits, reserve
from widetree.denoise.deflation import deflated
from widetree.denoise.diffusion import diffused
from widetree.denoise.grading import graded
from widetree.denoise.madd import MADD_LIMIT, madd
from widetree.denoise.shifted_distances import deflated_distances
from widetree.distances.precomputed import Stored
from widetree.distances.tiles import Distances
from widetree.metrics.differences import EUCLIDEAN
from widetree.metrics.metric import Metric, Samples

DIFFUSED_LIMIT = 1_000

# The bytes a pair in the matrices that `of_squares` holds at once.
_PAIR_BYTES = 64


class _OfEuclidean(Metric):
    """Applies `of_squares` to the whole matrix. One without `most_samples` can also do without."""

    ward = centroids = missing_values = fitted = shift_invariant = True
    from_squares = root = noise_aware = corrects_noise = True
    most_samples, grades = 0, False

    def distances(self, samples: Samples, squared: bool) -> Distances:
        plain, workers, memory = EUCLIDEAN.distances(samples, True), samples.workers, samples.memory
        count, needed = plain.count, _PAIR_BYTES * plain.count**2
        if 0 < self.most_samples < count:
            raise TooLargeError(
                f"the {self.name} metric takes cubic time and is limited to {self.most_samples:,} "
                f'samples; got {count:,}. The metrics "graded" and "deflated" have no limit'
            )
        if not self.most_samples and (count > 500 or not fits(needed, memory)):
            return deflated_distances(plain, self.grades, squared, workers, memory)
        reserve(needed, f"the {self.name} metric on {count:,} samples", memory)
        (own,) = self.of_squares(plain.matrix(workers)[None], workers)
        return Stored(own if squared else np.sqrt(own, out=own), plain.unit)

    def extended(self, both: Matrix, fitted: Matrix) -> tuple[Matrix, Metric]:
        return (both, EUCLIDEAN) if self.corrects_noise else super().extended(both, fitted)


class Diffused(_OfEuclidean):
    name, of_squares, most_samples = "diffused", staticmethod(diffused), DIFFUSED_LIMIT
    description = (
        "Squared Euclidean distances were corrected for unequal noise by subtracting each sample's "
        "excess noise energy, estimated from its inner products with the other samples. They were "
        "then increased for pairs of samples from which random walks on the nearest-neighbour "
        "graph end apart and, if neighbours shared noise levels, for pairs whose levels differed."
    )


class Graded(_OfEuclidean):
    name, of_squares, grades = "graded", staticmethod(graded), True
    description = (
        "Squared Euclidean distances were corrected for unequal noise by subtracting each sample's "
        "excess noise energy, estimated from its inner products with the other samples. If "
        "neighbouring samples shared noise levels, the logarithm of the level was added as a "
        "feature."
    )


class Deflated(_OfEuclidean):
    name, of_squares = "deflated", staticmethod(deflated)
    description = (
        "Each sample's noise energy was estimated as its squared distance from the centroid less "
        "its largest centred inner product with another sample. Its excess over that of the "
        "quietest samples was subtracted from the sample's squared Euclidean distances."
    )


class Madd(_OfEuclidean):
    name, of_squares, most_samples, corrects_noise = "madd", staticmethod(madd), MADD_LIMIT, False
    description = (
        "Samples were compared by the mean absolute difference of their Euclidean distances to all "
        "other samples (MADD; Sarkar and Ghosh, 2019). This separates groups that differ in "
        "variance as well as groups that differ in mean."
    )
