"""A matrix with the names and annotations of its samples."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, overload

from widetree._runtime.arrays import Matrix
from widetree._runtime.errors import InputError
from widetree.matrices.checks import as_matrix


@dataclass(frozen=True)
class Positions(Sequence[str]):
    """The names "0", "1", ... of an axis that has none, made on demand."""

    length: int

    def __len__(self) -> int:
        return self.length

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[str, ...]: ...
    def __getitem__(self, index: int | slice) -> str | tuple[str, ...]:
        chosen = range(self.length)[index]
        return tuple(map(str, chosen)) if isinstance(chosen, range) else str(chosen)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Samples in rows, features in columns, and NaN where a value is missing.

    `read` and `example` return one. Make one yourself to give an array names and annotations.

    Parameters
    ----------
    values : array, tensor, sparse matrix or Dask array
        Real numbers in two dimensions. A NumPy array is not copied.
    sample_names, feature_names : sequence of str, optional
        By default, the positions "0", "1" and so on.
    annotations : mapping, optional
        One text a sample under each heading, with "" for unknown.
    distances : bool
        Whether `values` is a square matrix of distances between the samples.
    source, format : str, optional
        The file that was read, and its format.
    notes : sequence of str
        What the reader set aside or assumed.

    Attributes
    ----------
    values, sample_names, feature_names, annotations, distances, source, format, notes
        As given, with sparse values in CSR form and names as text. They cannot be reassigned.

    Raises
    ------
    InputError
        If the values are not a table of real numbers, or names or annotations do not fit it.

    Examples
    --------
    >>> import widetree as wt
    >>> data = wt.Dataset([[1, 2, 3], [4, 5, 6]], ["a", "b"], annotations={"dose": [0, 10]})
    >>> data, data.annotations
    (Dataset(2 samples x 3 features), {'dose': ('0', '10')})
    """

    values: Matrix
    sample_names: Sequence[str] = ()
    feature_names: Sequence[str] = ()
    annotations: Mapping[str, Sequence[str]] = field(default_factory=dict)
    distances: bool = False
    source: str | None = None
    format: str | None = None
    notes: Sequence[str] = ()

    def __post_init__(self) -> None:
        values = as_matrix(self.values)
        samples, features = values.shape
        normalised = {
            "values": values,
            "sample_names": as_names("sample_names", self.sample_names, samples),
            "feature_names": as_names("feature_names", self.feature_names, features),
            "annotations": {
                str(heading): as_names(f"annotation {heading!r}", texts, samples)
                for heading, texts in self.annotations.items()
            },
            "notes": tuple(self.notes),
        }
        for name, value in normalised.items():
            object.__setattr__(self, name, value)

    @property
    def file_name(self) -> str | None:
        """The last part of `source`. Outputs quote this, as they may be passed on to others."""
        # Either slash, since a result saved on Windows can be opened anywhere.
        return re.split(r"[\\/]", str(self.source).rstrip("\\/"))[-1] if self.source else None

    def annotation(self, heading: object) -> Sequence[str]:
        """Return the annotation that a `groups` argument names.

        Parameters
        ----------
        heading : str
            A key of `annotations`.

        Returns
        -------
        sequence of str
            One text a sample.

        Raises
        ------
        InputError
            If there is no such annotation. The message lists those that there are.

        Examples
        --------
        >>> Dataset([[1], [2]], annotations={"sex": ["F", "M"]}).annotation("sex")
        ('F', 'M')
        """
        if not isinstance(heading, str) or heading not in self.annotations:
            known = ", ".join(map(repr, self.annotations)) or "none"
            raise InputError(
                f"groups must name an annotation (the data have {known}); got {heading!r}"
            )
        return self.annotations[heading]

    def first_grouping(self) -> str | None:
        """Find the first annotation that looks like classes, rather than names or measurements.

        Returns
        -------
        str or None
            The heading of the first with 2 to 60 classes that average two samples or more.

        Examples
        --------
        >>> labels = {"donor": ["a", "b", "c", "d"], "sex": ["F", "F", "M", "M"]}
        >>> Dataset([[1], [2], [3], [4]], annotations=labels).first_grouping()
        'sex'
        """
        for heading, texts in self.annotations.items():
            known = [text for text in texts if text]
            if 2 <= len(set(known)) <= min(len(known) / 2, 60):
                return heading
        return None

    def __str__(self) -> str:
        samples, features = self.values.shape
        shape = (
            f"distances between {samples:,} samples"
            if self.distances
            else f"{samples:,} samples x {features:,} features"
        )
        return f"{shape} from {self.file_name} ({self.format})" if self.source else shape

    def __repr__(self) -> str:
        return f"Dataset({self})"


def as_names(what: str, names: Any, count: int) -> Sequence[str]:
    """Return `count` names as text, or their positions if none are given."""
    if names is None or len(names) == 0:
        return Positions(count)
    if len(names) != count:
        raise InputError(f"{what} has {len(names):,} entries, but {count:,} are needed")
    return names if isinstance(names, Positions) else tuple(map(str, names))


def is_unknown(label: object) -> bool:
    return label is None or str(label == label) != "True"  # NaN and pandas' NA equal nothing
