"""The data as a saved result holds them: with their values, unless those are too large."""

from typing import Any

import numpy as np

from widetree._runtime.arrays import Matrix
from widetree._runtime.errors import InputError
from widetree.matrices.checks import is_sparse
from widetree.matrices.dataset import Dataset

# Larger data stay in their own file. Everything computed from them is stored all the same.
MOST_DATA_BYTES = 2**28


class DatasetWithoutValues(Dataset):
    """The names and annotations of data that were too large to store."""

    def __init__(self, shape: tuple[int, int], **described: Any) -> None:
        whole = Dataset(np.broadcast_to(0, shape), **described)
        vars(self).update(vars(whole), _text=str(whole))
        del vars(self)["values"]

    @property
    def values(self) -> Matrix:
        raise InputError(
            "the data were too large to be saved with this result; to use, draw or write their "
            "values, cluster them again"
        )

    def __str__(self) -> str:
        return f"{vars(self)['_text']}, without the values"


def has_values(data: Dataset) -> bool:
    return not isinstance(data, DatasetWithoutValues)


def values_are_stored(data: Dataset) -> bool:
    if not has_values(data):
        return False
    values = data.values.data if is_sparse(data.values) else data.values
    return bool(values.nbytes <= MOST_DATA_BYTES)
