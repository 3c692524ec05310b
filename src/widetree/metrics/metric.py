"""What a metric is: how it measures, and what it supports."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from widetree._runtime.arrays import Floats, Matrix
from widetree._runtime.errors import InputError
from widetree._runtime.workers import Workers
from widetree.distances.tiles import Distances
from widetree.matrices.checks import Extent


class Samples(NamedTuple):
    """A checked matrix, with the names for messages and the resources for measuring it."""

    values: Matrix
    extent: Extent
    names: Sequence[str]
    feature_names: Sequence[str]
    workers: Workers
    memory: float | None


class Metric:
    """A way to compare samples. A new one needs a `name`, `distances` and a line in the registry.

    Other code asks a metric these questions, and never its name or class.

    Attributes
    ----------
    name, words, description : str
        What users type, what a summary calls it, and any sentences for a methods section.
    ward, centroids : bool
        Whether Ward's linkage, and centroid and median linkage, have a meaning with it.
    missing_values, sparse : bool
        Whether it takes such input.
    fitted : bool
        Adding a sample changes the distances between the others, so samples take no weights.
    expects : str
        What automatic preparation should hand it: "measurements", "sets" or "shares".
    shift_invariant : bool
        Adding a constant to a feature changes nothing, so sparse data need no centring.
    takes_distances, is_function, euclidean : bool
        The input holds the distances; the user's code computes them; they are Euclidean ones.
    from_squares, root : bool
        `of_squares` gives it from squared Euclidean distances; it is the root of what that gives.
    angular, centres_features, ranked, centres_rows : bool
        It is 1 - cosine, after those of the three steps that are set.
    of_bits : bool
        It takes only 0 and 1, and its values are the squares of Euclidean distances.
    noise_aware, corrects_noise : bool
        It allows for unequal noise; it does so by removing the differences.
    embeds : bool
        Its distances carry the `embedding` whose coordinates they are between.
    """

    name = words = description = ""
    ward = centroids = missing_values = fitted = shift_invariant = False
    sparse = True
    expects: Literal["measurements", "sets", "shares"] = "measurements"
    takes_distances = is_function = euclidean = from_squares = root = False
    angular = centres_features = ranked = centres_rows = False
    of_bits = noise_aware = corrects_noise = embeds = False

    @property
    def testable(self) -> bool:
        """Whether it has significance tests, whose null is drawn as inner products."""
        return self.from_squares or self.angular or self.of_bits

    def distances(self, samples: Samples, squared: bool) -> Distances:
        """Measure. `squared` asks for the squared Euclidean distances that Ward's linkage needs."""
        raise NotImplementedError

    def small(self, rows: Floats, squared: bool) -> Floats | None:
        """Return the matrix of a few finite rows at once, or None to leave it to `distances`."""
        return None

    def of_squares(self, stack: Floats, workers: Workers, /) -> Floats:
        """Turn a (b, n, n) stack of squared Euclidean distances into its own, perhaps in place."""
        return stack

    def extended(self, both: Matrix, fitted: Matrix) -> tuple[Matrix, "Metric"]:
        """Return the values and metric that compare new samples, stacked under the fitted ones."""
        if self.fitted:
            raise InputError(f"predict cannot extend the metric {self.name!r} to new samples")
        return both, self


class Precomputed(Metric):
    name, words, sparse = "precomputed", "the distances supplied", False
    ward = centroids = takes_distances = True


MetricLike: TypeAlias = str | Callable[..., float] | Metric
