"""Reads folders of labelled data sets, and draws the subsamples that methods are scored on.

A folder holds NAME.npz files (X, samples by features, and y, their classes) and a manifest.csv
with the columns name, study and scale, and either log (the classic panel) or kind.
"""

import csv
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from widetree._runtime.arrays import Array, Floats, Ints

# How many 80% subsamples each panel's sets get, and the most rows in one.
PANELS = {"classic": (12, 300), "small": (8, 500), "large": (3, 3000)}


@dataclass(frozen=True)
class LabelledSet:
    """Samples with known classes, numbered from 0. Sets of one study share samples."""

    name: str
    study: str
    panel: str
    scale: str
    kind: str
    file: Path

    @property
    def held_out(self) -> bool:
        """A hash of the study's name fixes the half on which no method or constant is chosen."""
        return hashlib.sha256(self.study.encode()).digest()[0] % 2 == 1

    @property
    def raw(self) -> Array:
        return np.load(self.file)["X"]

    @cached_property
    def classes(self) -> Ints:
        return np.unique(np.load(self.file)["y"], return_inverse=True)[1]

    @property
    def values(self) -> Floats:
        """The values that every method is given: logged, as the field would have them."""
        values = self.raw.astype(np.float64)
        if self.kind == "text" and self.scale == "counts":
            values = np.log1p(values) * np.log(len(values) / np.maximum((values > 0).sum(0), 1))
            return values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-300)
        if self.scale == "counts" and self.panel != "classic":
            totals = values.sum(axis=1, keepdims=True)
            return np.log2(1 + values * (np.median(totals) / totals))
        logged = self.kind == "unlogged" or self.scale in ("intensity", "fpkm")
        return np.log2(1 + np.maximum(values, 0)) if logged else values

    def subsamples(self, draws: int | None = None, most: int | None = None) -> list[Ints]:
        rng, count = np.random.default_rng(0), len(self.classes)
        size = min(round(0.8 * count), most or PANELS[self.panel][1])
        draws = draws or PANELS[self.panel][0]
        return [np.sort(rng.choice(count, size, replace=False)) for _ in range(draws)]


def labelled_sets(*folders: str | Path) -> Iterator[LabelledSet]:
    for folder in folders:
        with Path(folder, "manifest.csv").open(newline="", encoding="utf-8") as manifest:
            rows = list(csv.DictReader(manifest))
        for row in rows:
            if "log" in row:
                panel, kind = "classic", "unlogged" if row["log"] == "True" else ""
            else:
                panel, kind = "small" if int(row["n"]) <= 1000 else "large", row["kind"]
            file = Path(folder, f"{row['name']}.npz")
            yield LabelledSet(row["name"], row["study"], panel, row["scale"], kind, file)


def by_study(scores: Iterable[tuple[LabelledSet, float]]) -> dict[str, float]:
    """Average some scores within each study."""
    studies = defaultdict(list)
    for labelled, score in scores:
        studies[labelled.study].append(score)
    return {study: float(np.mean(found)) for study, found in studies.items()}
