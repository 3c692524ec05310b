"""Evening out the samples' noise levels, so that noisy samples do not pass for a cluster."""

from typing import NamedTuple

import numpy as np

from widetree._runtime.arrays import Floats
from widetree.cluster_tests.rotation import Spectrum
from widetree.denoise.noise import noise_in
from widetree.distances.gram import gram_from_squared, lengths_about

# Equal levels seldom have this share of their variance beyond the scatter of their estimates.
_CHANCE_EXCESS = 0.2
_IMPUTATIONS = 3


class Levelled(NamedTuple):
    """A centred Gram matrix with one noise level, after dividing the samples by `scales`.

    `excess` is the share of the variance of their noise levels that one Gaussian does not explain.
    """

    gram: Floats
    spectrum: Spectrum
    scales: Floats
    excess: float


def levelled(squared: Floats) -> Levelled:
    """Level the samples that have these squared distances.

    Samples that one Gaussian explains are left alone, which keeps the test exact. Otherwise those
    noisier than the median are drawn in towards the centre, and all get the same noise energy.
    """
    count = len(squared)
    gram = gram_from_squared(squared, lengths_about(squared))
    spectrum = Spectrum.of(gram)
    noise, excess = _noise_energies(squared)
    if excess == 0:
        return Levelled(gram, spectrum, np.ones(count), 0.0)
    typical = np.median(noise)
    scales = np.maximum(1, noise / typical) ** (excess / 2)
    # Left in, the noise energies would leak into every entry through the mean.
    quiet = squared - noise - noise[:, None]
    np.fill_diagonal(quiet, 0)
    lengths = lengths_about(quiet, scales**-2 / np.sum(scales**-2))
    gram = gram_from_squared(quiet, lengths) / scales / scales[:, None]
    energy = np.mean(np.diagonal(gram) + noise / scales**2)
    gram = _with_diagonal_of_signal(u_centred(gram))
    gram += max(0, energy - np.trace(gram) / count) * (np.eye(count) - 1 / count)
    return Levelled(gram, Spectrum.of(gram), scales, float(excess))


def u_centred(matrices: Floats) -> Floats:
    """Return symmetric matrices with no diagonal and with rows that sum to zero.

    Adding a_i + a_j to the entries changes nothing, so neither do the samples' noise energies.
    """
    count = matrices.shape[-1]
    sums = matrices.sum(axis=-1) - np.diagonal(matrices, axis1=-2, axis2=-1)
    effects = (sums - sums.sum(axis=-1, keepdims=True) / (2 * count - 2)) / (count - 2)
    centred: Floats = matrices - effects[..., None]
    centred -= effects[..., None, :]
    centred[..., np.arange(count), np.arange(count)] = 0
    return centred


def _noise_energies(squared: Floats) -> tuple[Floats, float]:
    """Return each sample's noise energy, and the share of their variance that is not chance."""
    noise = noise_in(squared)
    typical = np.median(noise.levels)
    squares = (noise.levels - typical) ** 2
    if typical <= 0 or squares.max() <= (1e-9 * typical) ** 2:
        return noise.levels, 0.0
    excess = float(1 - np.minimum(squares, noise.scatter**2).sum() / squares.sum())
    return noise.levels, excess if excess > _CHANCE_EXCESS else 0.0


def _with_diagonal_of_signal(hollow: Floats) -> Floats:
    """Fill the diagonal from the eigenvalues that stand out of the noise, which is symmetric."""
    count = len(hollow)
    gram = hollow
    for _ in range(_IMPUTATIONS):
        spectrum = Spectrum.of(gram)
        signal = np.where(spectrum.values > -spectrum.values[0], spectrum.values, 0)
        norms = spectrum.vectors**2 @ signal
        effects = (norms - norms.sum() / (2 * count - 2)) / (count - 2)
        gram = hollow - effects - effects[:, None]
        np.fill_diagonal(gram, norms)
    return gram
