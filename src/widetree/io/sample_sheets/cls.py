"""Class labels in the CLS format of GenePattern and GSEA."""

import re
from collections.abc import Sequence

from widetree._runtime.errors import InputError
from widetree.data.columns.headings import add_label

_SIZES = re.compile(r"([0-9]{1,9})\s+[0-9]+\s+1")


def is_cls(lines: Sequence[str], suffix: str) -> bool:
    first = next(filter(str.strip, lines)).strip()
    return suffix == ".cls" or first.lower() == "#numeric" or bool(_SIZES.fullmatch(first))


def read_cls(lines: Sequence[str]) -> tuple[dict[str, list[str]], str]:
    """Return one label a sample under "class", or each profile of a continuous file.

    With them comes a note on how the labels were read, with {} for the first sample's name.
    """
    first, *rest = filter(None, map(str.strip, lines))
    if first.lower() == "#numeric":
        return _profiles(rest), ""
    if not (sizes := _SIZES.fullmatch(first)):
        raise InputError("a CLS file must start with the numbers of samples and classes, then 1")
    classes = _fields(rest.pop(0)[1:]) if rest and rest[0].startswith("#") else []
    labels = [label for line in rest for label in _fields(line)]
    if len(labels) != int(sizes[1]):
        raise InputError(f"the CLS file declares {sizes[1]} samples, but labels {len(labels):,}")
    used = list(dict.fromkeys(labels))
    reading = ""
    if classes and not set(used) <= set(classes):
        if len(used) > len(classes):
            raise InputError(f"the CLS file names {len(classes)} classes, but uses {len(used)}")
        # Numbers from 0 index the names; any other labels take them in order of appearance.
        numbers = [str(number) for number in range(len(classes))]
        names = dict(zip(numbers if set(used) <= set(numbers) else used, classes, strict=False))
        reading = f"In the CLS file, sample {{}} has label {used[0]!r}, read as {names[used[0]]!r}"
        if names[used[0]] != classes[0]:
            reading += (
                f", as GenePattern counts classes from 0. GSEA would read {classes[0]!r}; "
                "write the classes' names as the labels to settle it"
            )
        reading += "."
        labels = [names[label] for label in labels]
    return {"class": labels}, reading


def _fields(line: str) -> list[str]:
    return [field.strip() for field in line.strip().split("\t" if "\t" in line.strip() else None)]


def _profiles(lines: list[str]) -> dict[str, list[str]]:
    profiles: dict[str, list[str]] = {}
    values: list[str] = []
    for line in lines:
        if line.startswith("#"):
            add_label(profiles, line[1:], values := [])
        else:
            values += line.split()
    if len(set(map(len, profiles.values()))) != 1:
        raise InputError("a numeric CLS file needs named profiles of equal length")
    return profiles
