"""The quickest exact sampler for each kind of Mixture."""

from dataclasses import dataclass

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.errors import TooLargeError
from widetree.theory.models.covariance import repeated, repeats
from widetree.theory.models.mixture import Mixture
from widetree.theory.models.noise_blocks import noise_blocks
from widetree.theory.simulation.samplers import GramSampler, Sampler, add_means

# The most values in one replicate's data: drawing them takes a second or two.
MOST_DRAWN = 3 * 10**8


def is_dimension_free(model: Mixture) -> bool:
    """Say whether a replicate costs the same at any dimension."""
    spiked = all(each.is_spiked and not each.correlation for each in model.covariances)
    return spiked and model.distribution.is_elliptical


def sampler_for(model: Mixture) -> Sampler:
    """Return a sampler whose distances have exactly the law of the model's."""
    if is_dimension_free(model):
        return _gram_sampler(model)
    if sum(model.sizes) * model.dimension > MOST_DRAWN:
        raise TooLargeError(
            f"this model is simulated by drawing its data, so dimension can be at most "
            f"{MOST_DRAWN // sum(model.sizes):,}; isotropic and spiked Gaussians have no limit"
        )
    return DataSampler(model)


def _gram_sampler(model: Mixture) -> GramSampler:
    """Keep the spikes' coordinates, and rotate the rest so that the means need only a few."""
    dimension = model.dimension
    spikes = max(len(each.spikes) for each in model.covariances)
    differences = model.means - model.means[0]
    counts = repeats(differences.shape[1], spikes, dimension)
    rest = (differences * np.sqrt(counts))[:, counts > 0]
    rotated = np.linalg.qr(rest[1:].T).R.T
    means = np.hstack([repeated(differences, 0, spikes), np.pad(rotated, ((1, 0), (0, 0)))])
    explicit = means.shape[1]
    return GramSampler(
        model.sizes,
        means,
        np.sqrt([each.diagonal(0, explicit, dimension) for each in model.covariances]),
        np.array([each.variances[0] for each in model.covariances]),
        dimension - explicit,
        model.distribution.scales if model.distribution.name == "t" else None,
    )


@dataclass(frozen=True)
class DataSampler:
    """Draws the data a block of features at a time, and keeps only their products."""

    model: Mixture

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.model.sizes

    @property
    def width(self) -> int:
        return self.model.dimension

    def squared_distances(self, rng: np.random.Generator, replicates: int) -> Floats:
        groups, law = self.model.groups, (self.model.distribution, self.model.covariances)
        differences = self.model.means - self.model.means[0]
        gram = np.zeros((replicates, len(groups), len(groups)))
        along = np.zeros((replicates, len(groups), len(differences)))
        for part, noise in noise_blocks(*law, groups, self.width, rng, replicates):
            gram += noise @ noise.mT
            along += noise @ repeated(differences, part.start, part.stop).T
        return add_means(gram, along, self.model.mean_gaps.copy(), groups)
