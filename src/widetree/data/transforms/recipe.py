"""A preparation as fitted to one data set, which can be applied to new samples."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from widetree._runtime.arrays import Floats, Ints, Matrix
from widetree._runtime.errors import InputError
from widetree._runtime.memory import reserve
from widetree._runtime.workers import Workers
from widetree.data.containers.conversion import as_dataset
from widetree.data.transforms import formulas
from widetree.data.transforms.counts import CountModel, size_factors
from widetree.matrices.checks import check_values, is_lazy, is_sparse
from widetree.matrices.dataset import Dataset, Positions

_STORED = (
    *("measured", "transform", "undetected_zeros", "background", "undetected_share"),
    *("selected", "centre", "scale"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Recipe:
    """Everything that preparation learnt from the data.

    Attributes
    ----------
    feature_names : sequence of str
        The features of the raw data.
    measured : array of int or None
        Those that had any values, if not all did.
    transform : {"none", "log2", "counts", "proportions", "clr"}
        The transform.
    undetected_zeros : bool
        Whether zeros are missing values.
    background : float
        For ``"log2"`` of data with negative values, the size below which the scale is linear.
    counts : CountModel or None
        For ``"counts"``, the genes' means and the common depth.
    undetected_share : float
        For ``"clr"``, the proportion that stands for a zero.
    selected : array of int or None
        The most variable of the measured features, if only those are kept.
    centre, scale : array of float or None
        What standardising subtracts from each feature, and divides it by.

    Examples
    --------
    >>> import widetree as wt
    >>> recipe = wt.prepare([[1.0, 10], [2, 20], [3, 30]], standardise=True).recipe
    >>> recipe.apply([[4, 20]]).values
    array([[2., 0.]])
    """

    feature_names: Sequence[str]
    measured: Ints | None = None
    transform: str = "none"
    undetected_zeros: bool = False
    background: float = 0.0
    counts: CountModel | None = None
    undetected_share: float = 0.0
    selected: Ints | None = None
    centre: Floats | None = None
    scale: Floats | None = None

    def apply(self, X: Any, *, threads: int | None = None) -> Dataset:
        """Prepare new samples exactly as the original ones were.

        Parameters
        ----------
        X : array, sparse matrix, data frame, AnnData or Dataset
            Raw values, with samples in rows. Features are matched by name where both sets have
            names, and otherwise by position.
        threads : int, optional
            How many threads to use; by default one a core.

        Returns
        -------
        Dataset
            The prepared values. Features that `X` lacks are missing values, and a note names them.

        Raises
        ------
        InputError
            If the features cannot be matched, or the transform cannot take the values.
        """
        workers = Workers(threads)
        data = self._matched(as_dataset(X))
        if self.transform != "none" and not self.background:
            refuse_negatives(least_value(data, workers), self.transform)
        if self.undetected_zeros:
            data = replace(data, values=formulas.zeros_as_missing(data.values))
        data = self.transformed(with_features(data, self.measured), workers)
        return self.standardised(with_features(data, self.selected))

    def transformed(self, data: Dataset, workers: Workers, depths: Floats | None = None) -> Dataset:
        """Apply the transform to the measured features. `depths` are size factors, if known."""
        values = data.values
        if self.counts is not None:
            if depths is None:
                depths = size_factors(values, self.counts.profile, workers)
            values = self.counts.logged(values, depths, workers)
        elif self.background:
            values = formulas.generalised_log2(values, self.background)
        elif self.transform == "log2":
            values = formulas.log2(values, workers)
        elif self.transform != "none":
            values = formulas.proportions(values, data.sample_names)
        if self.undetected_share:
            values = formulas.centred_log_ratios(values, self.undetected_share)
        return data if values is data.values else replace(data, values=values)

    def standardised(self, data: Dataset) -> Dataset:
        """Centre and scale the selected features."""
        values = data.values
        if self.scale is None:
            return data
        if self.centre is None and is_sparse(values):
            values = values.astype(np.float64)
            values.data /= self.scale[values.indices]
            return replace(data, values=values)
        if not is_lazy(values):
            values = formulas.dense_copy(values, "standardising")
        if self.centre is not None:
            values -= self.centre
        values /= self.scale
        return replace(data, values=values)

    def stored(self) -> dict[str, Any]:
        """Return the recipe as JSON values and arrays."""
        named = not isinstance(self.feature_names, Positions)
        return {
            "features": len(self.feature_names),
            "feature_names": list(self.feature_names) if named else None,
            "count_profile": self.counts and self.counts.profile,
            "count_depth": self.counts and self.counts.depth,
        } | {name: getattr(self, name) for name in _STORED}

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> Self:
        """Rebuild a recipe from what `stored` returned."""
        profile = stored["count_profile"]
        return cls(
            tuple(stored["feature_names"] or ()) or Positions(stored["features"]),
            counts=None if profile is None else CountModel(profile, stored["count_depth"]),
            **{name: stored[name] for name in _STORED},
        )

    def _matched(self, data: Dataset) -> Dataset:
        wanted, given = self.feature_names, data.feature_names
        if isinstance(wanted, Positions) or isinstance(given, Positions):
            if len(given) != len(wanted):
                raise InputError(
                    f"the new samples have {len(given):,} features and the original ones "
                    f"{len(wanted):,}; without names on both, they cannot be matched"
                )
            return replace(data, feature_names=wanted)
        if tuple(given) == tuple(wanted):
            return data
        places = {key: place for place, key in enumerate(_with_repeat_numbers(given))}
        found = np.array([places.get(key, -1) for key in _with_repeat_numbers(wanted)])
        absent = np.flatnonzero(found < 0)
        if len(absent) == len(wanted):
            raise InputError(
                f"the new samples have none of the original features, such as {wanted[0]!r}; "
                f"their first is {given[0]!r}"
            )
        values, notes = data.values[:, found], list(data.notes)
        if len(absent):
            values = formulas.dense_copy(values, "marking the features that are absent")
            values[:, absent] = np.nan
            some = ", ".join(repr(wanted[at]) for at in absent[:5].tolist())
            notes.append(f"The new samples lack {len(absent):,} of the features, such as {some}.")
        return replace(data, values=values, feature_names=wanted, notes=notes)

    def __repr__(self) -> str:
        return f"Recipe(transform {self.transform}, for {len(self.feature_names):,} features)"


def with_features(data: Dataset, features: Ints | None) -> Dataset:
    """Keep some features, or all for None."""
    if features is None:
        return data
    values: Matrix = data.values
    if isinstance(values, np.ndarray):
        reserve(values.itemsize * len(values) * len(features), "selecting features")
    names = [data.feature_names[at] for at in features.tolist()]
    return replace(data, values=values[:, features], feature_names=names)


def least_value(data: Dataset, workers: Workers) -> float:
    """Return the least value, having refused infinite ones by their place."""
    values = data.values
    if is_sparse(values) and not np.isinf(values.data).any():
        return float(np.fmin.reduce(values.data, initial=0))
    return check_values(
        values[[0, 0]] if values.shape[0] == 1 else values,
        allow_missing=True,
        sample_names=data.sample_names,
        feature_names=data.feature_names,
        workers=workers,
    ).least


def refuse_negatives(least: float, transform: str) -> None:
    if least < 0:
        raise InputError(
            f"the transform {transform} needs values of 0 or more, but these go down to "
            f"{least:.6g} and may be logarithms already; use the transform none"
        )


def _with_repeat_numbers(names: Sequence[str]) -> list[tuple[str, int]]:
    """Tell apart the first, second and later features of one name."""
    seen: Counter[str] = Counter()
    keys = []
    for name in names:
        keys.append((name, seen[name]))
        seen[name] += 1
    return keys
