"""The laws of a mixture's noise. Each has mean 0 and variance 1 in every entry."""

import math
from dataclasses import dataclass

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.errors import InputError, one_of
from widetree._runtime.normals import normals
from widetree.theory.models.parameters import number_between

_EXCESS_KURTOSIS = {"gaussian": 0.0, "t": 0.0, "uniform": -1.2, "laplace": 3.0, "exponential": 6.0}
DISTRIBUTIONS = (*_EXCESS_KURTOSIS, "independent-t")


@dataclass(frozen=True)
class Distribution:
    """A law: "gaussian", "t" (multivariate: one random scale a sample), or independent entries."""

    name: str = "gaussian"
    degrees_of_freedom: float | None = None

    def __post_init__(self) -> None:
        if one_of("distribution", self.name, DISTRIBUTIONS) in ("t", "independent-t"):
            number_between("degrees_of_freedom", self.degrees_of_freedom, 2, math.inf)
        elif self.degrees_of_freedom is not None:
            raise InputError(f"degrees_of_freedom is for t and independent-t, not {self.name}")

    def __str__(self) -> str:
        return self.name + (f"({self._degrees:g})" if self.degrees_of_freedom else "")

    @property
    def is_elliptical(self) -> bool:
        """Whether a sample is Gaussian once its scale is known."""
        return self.name in ("gaussian", "t")

    def entries(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        """Draw independent entries, before any scale."""
        match self.name:
            case "uniform":
                return rng.uniform(-math.sqrt(3), math.sqrt(3), shape)
            case "laplace":
                return rng.laplace(0, math.sqrt(0.5), shape)
            case "exponential":
                return rng.standard_exponential(shape) - 1
            case "independent-t":
                return rng.standard_t(self._degrees, shape) * math.sqrt(1 - 2 / self._degrees)
            case _:
                return normals(rng, *shape)

    def scales(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        """Draw what each sample's covariance is multiplied by."""
        if self.name == "t":
            return (self._degrees - 2) / rng.chisquare(self._degrees, shape)
        return np.ones(shape)

    def norm_variance(self, trace: float, squared_trace: float, kurtosis_weight: float) -> float:
        """Return K = Var |x - mu|^2."""
        if self.degrees_of_freedom is None:
            return 2 * squared_trace + _EXCESS_KURTOSIS[self.name] * kurtosis_weight
        if self._degrees <= 4:
            return math.inf
        scale_variance = 2 / (self._degrees - 4)
        if self.name == "t":
            return 2 * squared_trace + scale_variance * (trace**2 + 2 * squared_trace)
        return 2 * squared_trace + 3 * scale_variance * kurtosis_weight

    @property
    def _degrees(self) -> float:
        return self.degrees_of_freedom or math.inf
