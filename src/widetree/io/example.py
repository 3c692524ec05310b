"""The built-in example. nci60/NOTICE gives its source and licence."""

from collections import Counter
from importlib.resources import files

import numpy as np

from widetree.matrices.dataset import Dataset


def example() -> Dataset:
    """Return the NCI60 cancer cell lines: 64 samples by 6,830 log ratios.

    Returns
    -------
    Dataset
        The values, with each cell line's origin in the annotation "cancer type".

    References
    ----------
    Ross et al. (2000). Systematic variation in gene expression patterns in human cancer cell
    lines. Nature Genetics 24, 227-235.

    Examples
    --------
    >>> import widetree as wt
    >>> data = wt.example()
    >>> data.values.shape, list(data.annotations)
    ((64, 6830), ['cancer type'])
    """
    with (files("widetree.io") / "nci60" / "nci60.npz").open("rb") as file, np.load(file) as stored:
        values = stored["levels"][stored["codes"]].astype(np.float64)
        types = stored["types"].tolist()
    seen: Counter[str] = Counter()
    names = []
    for kind in types:
        seen[kind] += 1
        names.append(f"{kind}_{seen[kind]}")
    return Dataset(
        values,
        names,
        annotations={"cancer type": types},
        source="NCI60",
        format="built-in example",
        notes=["Cancer cell lines of Ross et al. (2000), as distributed in the ISLP package."],
    )
