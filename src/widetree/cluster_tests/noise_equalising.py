"""Evening out the samples' noise levels, so that noisy samples do not pass for a cluster."""

from typing import NamedTuple

import numpy as np

from widetree._runtime.arrays import Floats
from widetree.cluster_tests.rotation import Spectrum
from widetree.distances.gram import gram_from_squared, lengths_about

# Noise levels count as unequal when their variance is this many standard errors above a Gaussian's.
_EVIDENCE = 2.0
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
    noise, excess = _noise_energies(squared, spectrum)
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


def _noise_energies(squared: Floats, spectrum: Spectrum) -> tuple[Floats, float]:
    """Return what the others cannot predict of each sample, and how much of its spread is real.

    The prediction is a ridge regression, so shared directions and clusters are not noise.
    """
    count = len(squared)
    values = np.maximum(spectrum.values, 0)
    nearest = np.partition(squared, 1)[:, 1]
    ridge = max(np.median(nearest) / 2, 1e-10 * values[-1])
    unexplained = ridge / (values + ridge)
    residuals = spectrum.vectors**2 @ unexplained * count / (count - 1)
    noise = ridge * np.maximum(1 / residuals - 1, 1e-10)
    # A few samples predict each other poorly, but those with a close neighbour are not noisy.
    own = np.maximum(nearest - nearest.min() / 2, 1e-10 * ridge)
    noise = np.minimum(noise, np.median(noise) * np.maximum(1, own / np.median(own)))
    by_chance = 2 * unexplained.var() / (count + 1) * (1 + _EVIDENCE * np.sqrt(2 / count))
    spread = np.var(ridge / (ridge + noise))
    return noise, 1 - by_chance / spread if spread > by_chance + 1e-20 else 0.0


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
