"""The null model: the same covariance, with the samples mixed by a random rotation.

Given their mean and covariance, samples from any one Gaussian have a Gram matrix U L U^T whose
eigenvectors U are uniform among the orthonormal frames orthogonal to the constant. Redrawing U
therefore gives an exact null with nothing to estimate, at a cost free of the dimension.
"""

import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.normals import normals

_NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class Spectrum:
    """The n - 1 eigenvalues, ascending, and the eigenvectors of a centred Gram matrix."""

    values: Floats
    vectors: Floats

    @classmethod
    def of(cls, gram: Floats) -> Self:
        # Sinking the constant vector keeps it apart from the other eigenvalues near zero.
        depth = 2 * np.linalg.norm(gram) / len(gram)
        values, vectors = np.linalg.eigh(gram - depth)
        return cls(values[1:], vectors[:, 1:])

    @property
    def signature(self) -> int:
        """A number that varies between data sets, but not with their order, shift or scale.

        It goes into the random stream. Otherwise every data set of one size would meet the same
        rotations under the default seed, and their luck would raise or lower all those p-values.
        """
        shares = self.values[-4:] / np.abs(self.values).sum()
        return zlib.crc32(np.rint(1e4 * np.pi * shares).astype("<i8").tobytes())


def rotated(
    spectrum: Spectrum, lean: Floats, rng: np.random.Generator, count: int
) -> tuple[Floats, Floats]:
    """Return `count` null Gram matrices, and `lean`, a value a sample, rotated with each."""
    kept = np.abs(spectrum.values) > _NEGLIGIBLE * spectrum.values[-1]
    drawn = normals(rng, count, len(lean), kept.sum())
    frames, triangles = np.linalg.qr(drawn - drawn.mean(axis=1, keepdims=True))
    signs = np.sign(np.diagonal(triangles, axis1=1, axis2=2))
    grams = (frames * spectrum.values[kept]) @ frames.mT
    return grams, (frames @ (signs * (lean @ spectrum.vectors[:, kept]))[..., None])[..., 0]
