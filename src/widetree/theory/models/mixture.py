"""The model: groups of samples, each with a mean and a covariance."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from widetree._runtime import memory, seeds
from widetree._runtime.arrays import Floats, Ints, frozen
from widetree._runtime.errors import InputError
from widetree.theory.models.covariance import MOST_VARIANCE, Covariance, repeated, repeats
from widetree.theory.models.distributions import Distribution
from widetree.theory.models.noise_blocks import noise_blocks
from widetree.theory.models.parameters import (
    check_lengths,
    checked_dimension,
    checked_sizes,
    number_row,
    one_each,
    per_group,
)

# One entry a group, or one value for all groups.
PerGroup: TypeAlias = ArrayLike | Sequence[ArrayLike]

_MOST_MEAN = math.sqrt(MOST_VARIANCE)
_MOST_GAP = 1e150  # its square is finite
_SMALL_RATIO = 0.01


class NoiseKeywords(TypedDict, total=False):
    """The keywords that choose the noise's distribution."""

    distribution: str
    degrees_of_freedom: float | None


@dataclass(frozen=True)
class Conditions:
    """Ratios that the theorems need to be near 0, each for the pair of groups where it is largest.

    `condition_5` is sum((mu1 - mu2)^4) / |mu1 - mu2|^4, one over the number of features that carry
    the mean gap. With M the larger of the mean gap and the trace gap, `a_i` is tr(Sigma^2) / M^2
    and `a_ii` is K / M^2.
    """

    condition_5: float
    a_i: float
    a_ii: float

    @property
    def doubtful(self) -> tuple[str, ...]:
        """The names of the conditions whose ratios exceed 0.01."""
        ratios = {"(5)": self.condition_5, "(A-i)": self.a_i, "(A-ii)": self.a_ii}
        return tuple(name for name, ratio in ratios.items() if ratio > _SMALL_RATIO)


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Mixture:
    """A model of data: groups of samples, each with a mean and a covariance.

    `isotropic`, `diagonal`, `ar1`, `spiked` and `spectra` build the usual kinds. The rows of the
    `means` attribute repeat along the features.

    Parameters
    ----------
    sizes : iterable of int
        The number of samples in each group: at least two groups of at least two.
    dimension : int
        The number of features, d.
    means : float or sequence
        Each group's mean, as a vector or as one number for all features. A lone number serves all
        groups.
    covariances : Covariance or sequence of Covariance
        One for each group, or one for all.
    distribution : str
        "gaussian", the multivariate "t", or independent entries that are "uniform", "laplace",
        "exponential" or "independent-t". Each is scaled to the given covariances.
    degrees_of_freedom : float, optional
        Above 2. Only the two t distributions take it, and they need it.

    Raises
    ------
    InputError
        If a number is out of range, or a list does not fit the groups or the dimension.

    References
    ----------
    Borysov, Hannig and Marron (2014), "Asymptotics of hierarchical clustering for growing
    dimension", Journal of Multivariate Analysis 124, 465-479.

    Egashira, Yata and Aoshima, "Hierarchical clustering and its asymptotic behaviors in
    high-dimensional settings".

    Examples
    --------
    >>> import widetree as wt
    >>> covariances = [wt.Covariance(1), wt.Covariance(1, spikes=[9])]
    >>> model = wt.Mixture((5, 8), 100, (0, 1), covariances)
    >>> model.mean_gap, model.traces.tolist()
    (100.0, [100.0, 108.0])
    """

    sizes: tuple[int, ...]
    dimension: int
    means: Floats
    covariances: tuple[Covariance, ...]
    distribution: Distribution

    def __init__(
        self,
        sizes: Iterable[int],
        dimension: int,
        means: PerGroup,
        covariances: Covariance | Sequence[Covariance],
        *,
        distribution: str = "gaussian",
        degrees_of_freedom: float | None = None,
    ) -> None:
        sizes = checked_sizes(sizes)
        dimension = checked_dimension(dimension)
        rows = [
            number_row("means", mean, -_MOST_MEAN, _MOST_MEAN)
            for mean in per_group("means", means, len(sizes))
        ]
        covariances = tuple(per_group("covariances", covariances, len(sizes)))
        if not all(isinstance(covariance, Covariance) for covariance in covariances):
            raise InputError("covariances must be Covariance objects")
        check_lengths("means", rows, dimension)
        check_lengths("variances", [each.variances for each in covariances], dimension)
        vars(self).update(
            sizes=sizes,
            dimension=dimension,
            means=frozen(np.stack(np.broadcast_arrays(*rows))),
            covariances=covariances,
            distribution=Distribution(distribution, degrees_of_freedom),
        )
        self._check_spikes()

    @classmethod
    def isotropic(
        cls,
        sizes: Iterable[int],
        dimension: int,
        means: PerGroup = 0,
        variances: ArrayLike = 1,
        **law: Unpack[NoiseKeywords],
    ) -> Self:
        """Build groups whose features are independent and equally variable.

        Parameters
        ----------
        sizes : iterable of int
            The number of samples in each group: at least two groups of at least two.
        dimension : int
            The number of features, d.
        means : float or sequence
            Each group's mean, as a vector or as one number for all features. A lone number serves
            all groups.
        variances : float or sequence of float
            Each group's variance in every feature, or one for all groups.
        **law
            `distribution` and `degrees_of_freedom`, as for `Mixture`.

        Returns
        -------
        Mixture
            Group i has the covariance `variances[i]` times the identity.

        Raises
        ------
        InputError
            If a number is out of range, or a list does not fit the groups or the dimension.

        Examples
        --------
        >>> import widetree as wt
        >>> wt.Mixture.isotropic((5, 8), 100, means=(0, 1), variances=(1, 4)).traces.tolist()
        [100.0, 400.0]
        """
        return cls.ar1(sizes, dimension, means, variances, correlations=0, **law)

    @classmethod
    def diagonal(
        cls,
        sizes: Iterable[int],
        dimension: int,
        means: PerGroup,
        variances: PerGroup,
        **law: Unpack[NoiseKeywords],
    ) -> Self:
        """Build groups whose features are independent, each with a variance of its own.

        Parameters
        ----------
        sizes : iterable of int
            The number of samples in each group: at least two groups of at least two.
        dimension : int
            The number of features, d.
        means : float or sequence
            Each group's mean, as a vector or as one number for all features. A lone number serves
            all groups.
        variances : sequence
            For each group, a vector with one variance a feature, or one number for all.
        **law
            `distribution` and `degrees_of_freedom`, as for `Mixture`.

        Returns
        -------
        Mixture
            Group i has `variances[i]` on the diagonal of its covariance.

        Raises
        ------
        InputError
            If a number is out of range, or a list does not fit the groups or the dimension.

        Examples
        --------
        >>> import widetree as wt
        >>> wt.Mixture.diagonal((5, 8), 3, (0, 1), [[1, 2, 3], 1]).traces.tolist()
        [6.0, 3.0]
        """
        sizes = checked_sizes(sizes)
        covariances = [Covariance(row) for row in per_group("variances", variances, len(sizes))]
        return cls(sizes, dimension, means, covariances, **law)

    @classmethod
    def ar1(
        cls,
        sizes: Iterable[int],
        dimension: int,
        means: PerGroup = 0,
        variances: ArrayLike = 1,
        *,
        correlations: ArrayLike,
        **law: Unpack[NoiseKeywords],
    ) -> Self:
        """Build groups whose neighbouring features are correlated.

        Parameters
        ----------
        sizes : iterable of int
            The number of samples in each group: at least two groups of at least two.
        dimension : int
            The number of features, d.
        means : float or sequence
            Each group's mean, as a vector or as one number for all features. A lone number serves
            all groups.
        variances : float or sequence of float
            Each group's variance in every feature, or one for all groups.
        correlations : float or sequence of float
            Each group's correlation between neighbouring features, or one for all groups.
        **law
            `distribution` and `degrees_of_freedom`, as for `Mixture`.

        Returns
        -------
        Mixture
            In group i, features j and k have the correlation `correlations[i] ** abs(j - k)`.

        Raises
        ------
        InputError
            If a number is out of range, or a list does not fit the groups or the dimension.

        Examples
        --------
        >>> import widetree as wt
        >>> wt.Mixture.ar1((5, 8), 100, correlations=(0, 0.5)).squared_traces.round().tolist()
        [100.0, 166.0]
        """
        sizes = checked_sizes(sizes)
        levels = one_each("variances", variances, len(sizes))
        steps = one_each("correlations", correlations, len(sizes))
        covariances = [
            Covariance(level, correlation=step) for level, step in zip(levels, steps, strict=True)
        ]
        return cls(sizes, dimension, means, covariances, **law)

    @classmethod
    def spiked(
        cls,
        sizes: Iterable[int],
        dimension: int,
        means: PerGroup = 0,
        variances: ArrayLike = 1,
        *,
        spikes: PerGroup,
        growth: float = 0.0,
        **law: Unpack[NoiseKeywords],
    ) -> Self:
        """Build groups in which a few directions vary much more than the rest.

        Parameters
        ----------
        sizes : iterable of int
            The number of samples in each group: at least two groups of at least two.
        dimension : int
            The number of features, d.
        means : float or sequence
            Each group's mean, as a vector or as one number for all features. A lone number serves
            all groups.
        variances : float or sequence of float
            Each group's variance in every feature, or one for all groups.
        spikes : float or sequence
            Each group's first eigenvalues. They lie along the first features.
        growth : float
            The spikes are multiplied by the dimension to this power.
        **law
            `distribution` and `degrees_of_freedom`, as for `Mixture`.

        Returns
        -------
        Mixture
            Group i has the eigenvalues `spikes[i] * dimension**growth`, then `variances[i]`.

        Raises
        ------
        InputError
            If a number is out of range, or a list does not fit the groups or the dimension.

        Examples
        --------
        >>> import widetree as wt
        >>> wt.Mixture.spiked((5, 8), 100, spikes=[[50], [20, 10]]).traces.tolist()
        [149.0, 128.0]
        """
        sizes = checked_sizes(sizes)
        levels = one_each("variances", variances, len(sizes))
        rows = per_group("spikes", spikes, len(sizes))
        covariances = [
            Covariance(level, spikes=row, growth=growth)
            for level, row in zip(levels, rows, strict=True)
        ]
        return cls(sizes, dimension, means, covariances, **law)

    @classmethod
    def spectra(
        cls,
        sizes: Iterable[int],
        dimension: int,
        means: PerGroup,
        eigenvalues: PerGroup,
        **law: Unpack[NoiseKeywords],
    ) -> Self:
        """Build groups from the eigenvalues of their covariances, along axes that all share.

        Parameters
        ----------
        sizes : iterable of int
            The number of samples in each group: at least two groups of at least two.
        dimension : int
            The number of features, d.
        means : float or sequence
            Each group's mean, as a vector or as one number for all features. A lone number serves
            all groups.
        eigenvalues : sequence
            For each group, up to `dimension` eigenvalues.
        **law
            `distribution` and `degrees_of_freedom`, as for `Mixture`.

        Returns
        -------
        Mixture
            Group i has the eigenvalues `eigenvalues[i]`, then zeros.

        Raises
        ------
        InputError
            If a number is out of range, or a list does not fit the groups or the dimension.
        TooLargeError
            If a vector of `dimension` numbers for each group does not fit in the memory budget.

        Examples
        --------
        >>> import widetree as wt
        >>> wt.Mixture.spectra((5, 8), 100, (0, 1), [[3, 2], [9]]).traces.tolist()
        [5.0, 9.0]
        """
        sizes, dimension = checked_sizes(sizes), checked_dimension(dimension)
        memory.reserve(16 * dimension * len(sizes), f"spectra of {dimension:,} eigenvalues")
        rows = [
            number_row("eigenvalues", row, 0, MOST_VARIANCE)
            for row in per_group("eigenvalues", eigenvalues, len(sizes))
        ]
        if not all(row.any() and len(row) <= dimension for row in rows):
            raise InputError(
                f"eigenvalues must hold up to {dimension:,} numbers a group, not all of them 0"
            )
        padded = [np.pad(row, (0, dimension - len(row))) for row in rows]
        return cls.diagonal(sizes, dimension, means, padded, **law)

    def with_dimension(self, dimension: int) -> Self:
        """Return this model with more or fewer features.

        Parameters
        ----------
        dimension : int
            The number of features, d.

        Returns
        -------
        Mixture
            A copy, in which vectors of means and variances repeat or are cut short.

        Raises
        ------
        InputError
            If the dimension is out of range, or less than the number of spikes.

        Examples
        --------
        >>> import widetree as wt
        >>> wt.Mixture.isotropic((5, 8), 100, means=(0, 1)).with_dimension(400).mean_gap
        400.0
        """
        model = self._changed(dimension=checked_dimension(dimension))
        model._check_spikes()
        return model

    def with_sizes(self, sizes: Iterable[int]) -> Self:
        """Return this model with other numbers of samples in its groups.

        Parameters
        ----------
        sizes : iterable of int
            The number of samples in each group: at least two groups of at least two.

        Returns
        -------
        Mixture
            A copy with the same means and covariances.

        Raises
        ------
        InputError
            Unless there is one size of at least 2 for each group.

        Examples
        --------
        >>> import widetree as wt
        >>> wt.Mixture.isotropic((5, 8), 100).with_sizes((2, 3)).groups.tolist()
        [0, 0, 1, 1, 1]
        """
        entries = per_group("sizes", checked_sizes(sizes), len(self.sizes))
        return self._changed(sizes=tuple(entries))

    def with_gap(self, mean_gap: float) -> Self:
        """Return this model with its means stretched to a given distance.

        If all means are equal, they move apart in equal steps, evenly in every feature.

        Parameters
        ----------
        mean_gap : float
            The least squared distance between two groups' means.

        Returns
        -------
        Mixture
            A copy with the same covariances.

        Raises
        ------
        InputError
            If the gap is negative, or some of the means are equal and others are not.

        Examples
        --------
        >>> import widetree as wt
        >>> wt.Mixture.isotropic((5, 8), 100).with_gap(25).mean_gap
        25.0
        """
        (wanted,) = number_row("mean_gap", mean_gap, 0, _MOST_GAP)
        if not self.mean_gaps.any():
            steps = np.arange(len(self.sizes), dtype=np.float64)[:, None]
            return self._changed(means=frozen(steps * math.sqrt(wanted / self.dimension)))
        if self.mean_gap == 0:
            raise InputError("means must differ between all groups, or none, to be stretched")
        return self._changed(means=frozen(self.means * math.sqrt(wanted / self.mean_gap)))

    @property
    def groups(self) -> Ints:
        """Each sample's group, from 0, in the order of the rows of `draw`."""
        return np.repeat(np.arange(len(self.sizes), dtype=np.int64), self.sizes)

    @cached_property
    def mean_gaps(self) -> Floats:
        """|mu_i - mu_j|^2 for each pair of groups."""
        return self._difference_sums(2)

    @property
    def mean_gap(self) -> float:
        """The least mean gap between two groups."""
        return float(self.mean_gaps[~np.eye(len(self.sizes), dtype=bool)].min())

    @cached_property
    def quartic_gaps(self) -> Floats:
        """sum((mu_i - mu_j)^4) for each pair of groups: the left side of condition (5)."""
        return self._difference_sums(4)

    @cached_property
    def traces(self) -> Floats:
        """tr(Sigma) of each group."""
        return frozen(np.array([each.trace(self.dimension) for each in self.covariances]))

    @property
    def trace_gaps(self) -> Floats:
        """|tr(Sigma_i) - tr(Sigma_j)| for each pair of groups."""
        return np.abs(self.traces[:, None] - self.traces)

    @cached_property
    def squared_traces(self) -> Floats:
        """tr(Sigma^2) of each group."""
        return frozen(np.array([each.squared_trace(self.dimension) for each in self.covariances]))

    @cached_property
    def norm_variances(self) -> Floats:
        """K = Var |x - mu|^2 of each group."""
        weights = [each.kurtosis_weight(self.dimension) for each in self.covariances]
        moments = map(self.distribution.norm_variance, self.traces, self.squared_traces, weights)
        return frozen(np.array(list(moments)))

    @cached_property
    def conditions(self) -> Conditions:
        """How well the theorems' assumptions hold at this dimension."""
        apart = self.mean_gaps**2 > 0
        signals = np.maximum(self.mean_gaps, self.trace_gaps)
        np.fill_diagonal(signals, math.inf)
        weakest = signals.min(axis=1) ** 2
        with np.errstate(divide="ignore", over="ignore"):
            return Conditions(
                float((self.quartic_gaps[apart] / self.mean_gaps[apart] ** 2).max(initial=0)),
                float((self.squared_traces / weakest).max()),
                float((self.norm_variances / weakest).max()),
            )

    @property
    def is_isotropic_gaussian(self) -> bool:
        """Whether this is the model of Borysov, Hannig and Marron."""
        isotropic = all(
            each.has_equal_variances and not each.correlation for each in self.covariances
        )
        return isotropic and self.distribution.name == "gaussian"

    def draw(self, seed: int = 0) -> Floats:
        """Draw a data set from the model.

        Parameters
        ----------
        seed : int
            The random seed.

        Returns
        -------
        ndarray of float
            Samples by features. The rows come group by group, as `groups` says.

        Raises
        ------
        TooLargeError
            If the matrix does not fit in the memory budget.

        Examples
        --------
        >>> import widetree as wt
        >>> wt.Mixture.isotropic((5, 8), 100).draw(seed=1).shape
        (13, 100)
        """
        samples = sum(self.sizes)
        memory.reserve(8 * samples * self.dimension, f"a {samples:,} x {self.dimension:,} matrix")
        data = np.empty((samples, self.dimension))
        law, rng = (self.distribution, self.covariances), seeds.stream(seed)
        for part, noise in noise_blocks(*law, self.groups, self.dimension, rng, 1):
            data[:, part] = noise[0] + repeated(self.means, part.start, part.stop)[self.groups]
        return data

    def __repr__(self) -> str:
        return (
            f"Mixture(sizes={self.sizes}, dimension={self.dimension:,}, {self.distribution}, "
            f"traces=({', '.join(f'{trace:.6g}' for trace in self.traces)}), "
            f"mean_gap={self.mean_gap:.6g})"
        )

    def _changed(self, **changes: Any) -> Self:
        model = object.__new__(type(self))  # without the cached values
        vars(model).update({name: vars(self)[name] for name in self.__dataclass_fields__} | changes)
        return model

    def _check_spikes(self) -> None:
        most = max(len(each.spikes) for each in self.covariances)
        if most > self.dimension:
            raise InputError(f"spikes has {most:,} values for a dimension of {self.dimension:,}")

    def _difference_sums(self, power: int) -> Floats:
        counts = repeats(self.means.shape[1], 0, self.dimension)
        return frozen(np.array([(self.means - mean) ** power @ counts for mean in self.means]))


def as_mixture(model: object) -> Mixture:
    """Return `model` if it is a Mixture."""
    if not isinstance(model, Mixture):
        raise InputError(f"model must be a Mixture; got {type(model).__name__}")
    return model
