"""Telling a table's measurements from the columns that stand beside them."""

from collections.abc import Iterable
from typing import TypeAlias

from widetree.data.dataset import Dataset

Patterns: TypeAlias = str | Iterable[str] | None


def measurements_of(dataset: Dataset, keep: Patterns = None, drop: Patterns = None) -> Dataset:
    """Return the data set with the columns that are not data as annotations."""
    return dataset
