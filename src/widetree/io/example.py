"""The built-in example. nci60/NOTICE gives its source and licence."""

from collections import Counter
from importlib.resources import files

import numpy as np

from widetree.matrices.dataset import Dataset


def example() -> Dataset:
    """Return the NCI60 cancer cell lines: 64 samples by 6,830 log ratios (Ross et al. 2000)."""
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
