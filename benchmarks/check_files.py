"""Checks that each file in a folder reads as the folder's expected.csv says.

Usage: python benchmarks/check_files.py FOLDER
"""

import csv
import math
import re
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from widetree import InputError
from widetree.io.reading import read
from widetree.io.sample_sheets.annotate import load_sheet
from widetree.matrices.checks import is_sparse


def faults(path: Path, expected: Mapping[str, str]) -> list[str]:
    """Return how the reading of one file departs from its row of expected.csv."""
    axis = expected["samples_axis"]
    if expected["format"] == "CLS":
        count = int(expected["checked_value"].split()[0])
        return [] if len(load_sheet(path)) == count else ["number of labels"]
    try:
        data = read(path, ask=lambda _: axis)
    except InputError as error:
        return [str(error)] if expected["n_samples"] else []
    if not expected["n_samples"]:
        return ["should be refused"]
    values = data.values.toarray() if is_sparse(data.values) else data.values
    names, features = list(data.sample_names), list(data.feature_names)
    found = {
        "n_samples": len(names),
        "n_features": len(features),
        "first_samples": " | ".join(names[:3]),
        "n_missing": np.isnan(values).sum(),
        "duplicate_feature_names": len(features) - len(set(features)),
    }
    wrong = [
        f"{key} is {value}, not {expected[key]}"
        for key, value in found.items()
        if expected[key] and expected[key] != str(value)
    ]
    place, number = expected["checked_value"].rsplit(" = ", 1)
    if cell := re.fullmatch(r"sample\[(\d+)\] (.*), feature\[(\d+)\] (.*)", place):
        row, column = int(cell[1]), int(cell[3])
        if (names[row], features[column]) != (cell[2], cell[4]):
            wrong.append(f"{place} is named {names[row]}, {features[column]}")
    else:
        row, column = map(names.index, place[2:-1].split(","))
        wrong += [] if data.distances else ["not read as distances"]
    if not math.isclose(values[row, column], float(number), rel_tol=1e-8):
        wrong.append(f"{place} is {values[row, column]}, not {number}")
    return wrong


def main(folder: Path) -> int:
    with (folder / "expected.csv").open(newline="") as file:
        results = {row["file"]: faults(folder / row["file"], row) for row in csv.DictReader(file)}
    for name, wrong in results.items():
        print(f"{name}: {'; '.join(wrong) or 'as expected'}")
    return int(any(results.values()))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
