"""Tabulates what the automatic transform does to labelled sets and to files.

Usage: python benchmarks/check_transform.py FILES FOLDER...

FILES holds files and their expected.csv (see check_files.py). For FOLDER, see labelled_sets.py.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

from labelled_sets import labelled_sets

import widetree as wt

CHOICES = ("counts", "log2", "none", "stops")


def choice(data: object) -> str:
    try:
        return wt.prepare(data).record["recipe"]
    except wt.InputError:
        return "stops"


def main(files: Path, *folders: Path) -> None:
    scales, named = defaultdict(list), defaultdict(list)
    for labelled in labelled_sets(*folders):
        scales[labelled.scale].append(choice(labelled.raw))
    print(f"| The manifest's scale | {' | '.join(CHOICES)} |\n{'| --- ' * 5}|")
    for scale, found in sorted(scales.items(), key=lambda item: -len(item[1])):
        print(f"| {scale} | {' | '.join(str(found.count(each) or '') for each in CHOICES)} |")
    with (files / "expected.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            if row["n_features"]:
                named[choice(wt.read(files / row["file"], row["samples_axis"]))].append(row["file"])
    print("\n| Choice | Files |\n| --- | --- |")
    for chosen, names in named.items():
        print(f"| {chosen} | {', '.join(f'`{name}`' for name in names)} |")


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])) if len(sys.argv) > 2 else __doc__)
