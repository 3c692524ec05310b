"""Between squared Euclidean distances and the Gram matrix."""

import numpy as np

from widetree._runtime.arrays import Floats


def lengths_about(squared: Floats, shares: Floats | None = None) -> Floats:
    """Return the squared distances from the centroid, or from the mean with the given shares."""
    shares = np.full(squared.shape[-1], 1 / squared.shape[-1]) if shares is None else shares
    lengths: Floats = squared @ shares
    lengths -= (lengths @ shares)[..., None] / 2
    return lengths


def gram_from_squared(squared: Floats, lengths: Floats) -> Floats:
    """Return the inner products about the point from which `lengths` are measured."""
    gram: Floats = lengths[:, None] + lengths
    gram -= squared
    gram /= 2
    return gram


def squared_from_gram(gram: Floats) -> Floats:
    """Return the squared distances that inner products imply, for one matrix or a stack."""
    halves = np.diagonal(gram, axis1=-2, axis2=-1) / 2
    squared: Floats = halves[..., :, None] + halves[..., None, :]
    squared -= gram
    squared *= 2
    return np.maximum(squared, 0, out=squared)
