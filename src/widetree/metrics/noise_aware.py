"""The metrics that allow for unequal noise."""

import numpy as np

from widetree._runtime.arrays import Floats, Matrix
from widetree._runtime.errors import TooLargeError
from widetree._runtime.memory import reserve
from widetree._runtime.workers import Workers, spans
from widetree.denoise.deflation import grades_of, offsets_of, signal_radius
from widetree.denoise.diffusion import COMPONENTS, STEPS, stack_coordinates
from widetree.denoise.embedding import Embedding, embed
from widetree.denoise.madd import MADD_LIMIT, madd
from widetree.denoise.noise import Noise, held_if_cheap, noise_in, noise_of
from widetree.distances.feature_sums import Euclidean
from widetree.distances.gram import squared_from_gram
from widetree.distances.points import Points
from widetree.distances.precomputed import Stored
from widetree.distances.shared_pass import remembered
from widetree.distances.shifted import Shifted
from widetree.distances.tiles import Distances
from widetree.metrics.differences import EUCLIDEAN
from widetree.metrics.metric import Metric, Samples

_NOISE = (
    "Each sample's noise energy was estimated from its distances to its nearest neighbours, and "
)


class _OfEuclidean(Metric):
    ward = centroids = missing_values = fitted = shift_invariant = True
    from_squares = root = noise_aware = corrects_noise = True

    def extended(self, both: Matrix, fitted: Matrix) -> tuple[Matrix, Metric]:
        return (both, EUCLIDEAN) if self.corrects_noise else super().extended(both, fitted)


class Diffused(_OfEuclidean):
    name, words, embeds = "diffused", "diffused coordinates", True
    description = (
        f"{_NOISE}removed before taking up to {COMPONENTS} principal components, with the noise "
        "level as one more if neighbours shared it. To these scores were added their means over "
        f"{STEPS}-step random walks on the nearest-neighbour graph, and that graph's slow "
        "eigenvectors. The samples were compared by Euclidean distance in those coordinates."
    )

    def distances(self, samples: Samples, squared: bool) -> Distances:
        def compute() -> Embedding:
            return embed(EUCLIDEAN.distances(samples, True), samples.workers, samples.memory)

        return Embedded(remembered(samples.values, ("embedding",), compute), squared)

    def of_squares(self, stack: Floats, workers: Workers, /) -> Floats:
        coordinates, _ = stack_coordinates(stack)
        return squared_from_gram(coordinates @ coordinates.mT)


class Embedded(Euclidean):
    """The distances between the coordinates of an embedding."""

    def __init__(self, embedding: Embedding, squared: bool) -> None:
        super().__init__(Points(embedding.coordinates), root=not squared, unit=embedding.unit)
        self.embedding = embedding


class Deflated(_OfEuclidean):
    name = "deflated"
    description = (
        f"{_NOISE}its excess over that of the quietest samples was subtracted from the sample's "
        "squared Euclidean distances."
    )

    def grades(self, noise: Noise) -> Floats:
        return np.zeros_like(noise.levels)

    def distances(self, samples: Samples, squared: bool) -> Distances:
        workers, memory = samples.workers, samples.memory
        # The linkage reads the same matrix, so holding it pays on narrower data too.
        plain = EUCLIDEAN.distances(samples, True)
        plain = held_if_cheap(plain, workers, memory, samples_a_feature=64)
        noise = noise_of(plain, workers, memory)
        shifted = Shifted(plain, offsets_of(noise), self.grades(noise), root=not squared)
        if (square := plain.square) is None:
            return shifted
        parts = spans(plain.count, 256)
        workers.run(lambda rows: shifted.shift(square[rows], rows, slice(None)), parts)
        return Stored(square, plain.unit)

    def of_squares(self, stack: Floats, workers: Workers, /) -> Floats:
        noise = noise_in(stack)
        offsets, grades = offsets_of(noise)[..., None], self.grades(noise)[..., None]
        stack += np.square(grades - grades.mT) + (offsets + offsets.mT)
        return np.maximum(stack, 0, out=stack)


class Graded(Deflated):
    name = "graded"
    description = (
        f"{Deflated.description} If neighbouring samples shared noise levels, the logarithm of the "
        "level was added as a feature."
    )

    def grades(self, noise: Noise) -> Floats:
        return grades_of(noise) * signal_radius(noise)


class Madd(_OfEuclidean):
    name, of_squares, corrects_noise = "madd", staticmethod(madd), False
    description = (
        "Samples were compared by the mean absolute difference of their Euclidean distances to all "
        "other samples (MADD; Sarkar and Ghosh, 2019). This separates groups that differ in "
        "variance as well as groups that differ in mean."
    )

    def distances(self, samples: Samples, squared: bool) -> Distances:
        plain, workers = EUCLIDEAN.distances(samples, True), samples.workers
        if plain.count > MADD_LIMIT:
            raise TooLargeError(
                f"the madd metric takes cubic time and is limited to {MADD_LIMIT:,} samples; got "
                f'{plain.count:,}. The metrics "diffused", "graded" and "deflated" have no limit'
            )
        reserve(64 * plain.count**2, f"the madd metric on {plain.count:,} samples", samples.memory)
        (own,) = madd(plain.matrix(workers)[None], workers)
        return Stored(own if squared else np.sqrt(own, out=own), plain.unit)
