"""Drawing a mixture's noise, a block of features at a time."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from widetree._runtime.arrays import Floats, Ints
from widetree._runtime.jit import kernel
from widetree.theory.models.covariance import Covariance
from widetree.theory.models.distributions import Distribution

_BLOCK_VALUES = 2**16


def noise_blocks(
    distribution: Distribution,
    covariances: Sequence[Covariance],
    groups: Ints,
    dimension: int,
    rng: np.random.Generator,
    replicates: int,
) -> Iterator[tuple[slice, Floats]]:
    """Yield (features, noise), where noise is (replicates, samples, a few features)."""
    shape = replicates, len(groups)
    step = max(256, _BLOCK_VALUES // math.prod(shape))
    scales = np.sqrt(distribution.scales(rng, shape))
    correlations = np.array([each.correlation for each in covariances])[groups]
    previous = np.empty(shape)
    for start in range(0, dimension, step):
        stop = min(start + step, dimension)
        noise = distribution.entries(rng, (*shape, stop - start))
        if correlations.any():
            _autoregress(noise, correlations, previous, start == 0)
        diagonals = [each.diagonal(start, stop, dimension) for each in covariances]
        noise *= np.sqrt(diagonals)[groups]
        if distribution.name == "t":
            noise *= scales[..., None]
        yield slice(start, stop), noise


@kernel
def _autoregress(noise: Floats, correlations: Floats, previous: Floats, first: bool) -> None:
    for replicate in range(len(noise)):
        for sample in range(len(correlations)):
            row, correlation = noise[replicate, sample], correlations[sample]
            fresh = math.sqrt(1 - correlation**2)
            value = row[0] if first else previous[replicate, sample]
            for feature in range(int(first), len(row)):
                value = correlation * value + fresh * row[feature]
                row[feature] = value
            previous[replicate, sample] = value
