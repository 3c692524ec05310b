"""Knowing widetree's files by their contents, where no manifest lists them.

Version 0.2.0 kept no manifest, and copying a folder's visible files leaves it behind.
"""

import csv
import json
import re
import shutil
import zipfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

_CLUSTER_COLUMNS = "sample,cluster,leaf_position,silhouette,medoid,noise,outlier"
_LEAF = r"(?:'(?:[^']|'')*+'|[^\s(),:;']++)"
_FIGURES = (".png", ".svg", ".pdf")

_Test = Callable[[Path], bool]


class _Run(NamedTuple):
    """A test for each file that a command writes, its main file first, and its figures."""

    files: dict[str, _Test]
    figures: Sequence[str] = ()
    dpi: int = 0


def main_file(names: Collection[str]) -> str:
    """Return the name that a kind of run always writes, and is known by."""
    mains = [next(iter(run.files)) for run in _RUNS]
    known = (name for main in (*mains, "*.cdt") for name in names if fnmatchcase(name, main))
    return next(known, min(names, default=""))


def recognise(
    folder: Path, names: Collection[str], known_runs: Collection[str | None]
) -> Iterator[tuple[Path, str | None]]:
    """Yield widetree's files among `names`, each with the main file of its run.

    Runs in `known_runs` are in the manifest already. Nothing proves who drew a figure, so it is
    given no run: it may be replaced, but is never removed as out of date.
    """
    exports = [
        _Run({name: _is_cdt, f"{name[:-3]}atr": _is_merges, f"{name[:-3]}gtr": _is_merges})
        for name in sorted(names)
        if name.endswith(".cdt")
    ]
    for run in (*exports, *_RUNS):
        main = next(iter(run.files))
        if main in known_runs:
            continue
        found = [
            name for name in run.files if name in names and _passes(run.files[name], folder / name)
        ]
        yield from ((folder / name, main) for name in found)
        for name in run.figures if found else ():
            if name in names and _is_figure(folder / name, run.dpi):
                yield folder / name, None


def remove_abandoned_scratch(folder: Path) -> None:
    """Remove the scratch folders that killed runs of version 0.2.0 left."""
    outputs = {name for run in _RUNS for name in (*run.files, *run.figures)}
    for scratch in folder.glob(".partial-*"):
        files = (file for file in scratch.rglob("*") if not file.is_dir())
        if all(file.name in outputs or file.suffix in (".cdt", ".atr", ".gtr") for file in files):
            shutil.rmtree(scratch, ignore_errors=True)


def _passes(test: _Test, file: Path) -> bool:
    with suppress(OSError, ValueError, LookupError, TypeError, csv.Error, zipfile.BadZipFile):
        return file.is_file() and test(file)
    return False


def _start(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(4096)


def _table(heading: str) -> _Test:
    """Make a test for a CSV file whose whole first line matches a pattern."""
    line = f"\ufeff?{heading}\n"
    return lambda file: bool(re.match(line, _start(file).decode(errors="replace")))


def _is_record(file: Path) -> bool:
    record = json.loads(file.read_bytes())
    return all(key in record for key in ("format_version", "cluster_sizes", "engine", "methods"))


def _is_report(file: Path) -> bool:
    page = file.read_bytes()
    return b"<footer>Made by widetree " in page and page.rstrip().endswith(b"</html>")


def _is_archive(file: Path) -> bool:
    with zipfile.ZipFile(file) as archive, archive.open("description.npy") as description:
        return b'"format_version"' in description.read(4096)


def _stored_columns(folder: Path) -> list[list[str]] | None:
    """Return the names, clusters and annotations, if a result of format 1 is in the folder."""
    import numpy as np

    if not _passes(_is_archive, folder / "result.npz"):
        return None
    with np.load(folder / "result.npz") as arrays:
        description = json.loads(arrays["description"].tobytes())
        if description["format_version"] != 1:
            return None
        content = dict(description["content"]["dict"])
        labels = arrays[dict(content["found"]["dict"])["labels"]["array"]].tolist()
    data = content["dataset"]["Dataset"]
    names = data["sample_names"].get("tuple", range(len(labels)))
    annotations = [texts["tuple"] for _, texts in data["annotations"]["dict"]]
    return [list(map(_letters, column)) for column in (names, labels, *annotations)]


def _letters(text: object) -> str:
    """Drop what quoting a text for a spreadsheet or a tree file may change."""
    return re.sub(r"['?\s\ud800-\udfff]", "", str(text))


def _is_clusters(file: Path) -> bool:
    if not _start(file).decode("utf-8-sig", "replace").startswith(_CLUSTER_COLUMNS):
        return False
    if (stored := _stored_columns(file.parent)) is None:
        return _passes(_is_record, file.with_name("run.json"))
    with file.open(encoding="utf-8-sig", newline="") as stream:
        columns = [column[1:] for column in zip(*csv.reader(stream), strict=True)]
    return stored == [list(map(_letters, column)) for column in (*columns[:2], *columns[7:])]


def _is_tree(file: Path) -> bool:
    text = file.read_text("utf-8")
    leaves = re.findall(rf"\(*+({_LEAF})(?::[-+.e\d]++\)?)++(?:,|;\n\Z)", text)
    if (stored := _stored_columns(file.parent)) is not None:
        return sorted(map(_letters, leaves)) == sorted(stored[0])
    record = file.with_name("run.json")
    return _is_record(record) and len(leaves) == json.loads(record.read_bytes())["samples"]


def _is_cdt(file: Path) -> bool:
    """Tell it from Cluster 3.0's and Biopython's, which write each weight as 1.000000."""
    if not re.match(rb"(GID\t)?UNIQID\tNAME\tGWEIGHT\t", _start(file)):
        return False
    with file.open("rb") as lines:
        weights = next((line for line in lines if line.startswith(b"EWEIGHT\t")), b"")
    return bool(re.fullmatch(rb"EWEIGHT\t{2,3}(?:\t1)++\n", weights))


def _is_merges(file: Path) -> bool:
    merges = rb"(?:NODE\d+X(?:\t[A-Z]{4}\d+X){2}\t[-+.e\d]+\n)++"
    return _is_cdt(file.with_suffix(".cdt")) and bool(re.fullmatch(merges, file.read_bytes()))


def _is_figure(file: Path, dpi: int) -> bool:
    picture = file.read_bytes() if file.is_file() else b""
    resolution = b"pHYs" + round(dpi / 0.0254).to_bytes(4)  # a PNG counts pixels a metre
    return b"Matplotlib v" in picture and (file.suffix != ".png" or resolution in picture)


_RUNS = (
    _Run(
        {
            "clusters.csv": _is_clusters,
            "tree.nwk": _is_tree,
            "run.json": _is_record,
            "report.html": _is_report,
            "result.npz": _is_archive,
        },
        [name + ending for name in ("dendrogram", "heatmap", "boundaries") for ending in _FIGURES],
        dpi=200,
    ),
    _Run(
        {
            "noise.csv": _table("sample,noise,outlier"),
            "pairs.csv": _table(r"quieter,noisier,quieter_size,noisier_size,.*,P\(other\)"),
        },
        ["boundaries.png"],
        dpi=150,
    ),
    _Run(
        {
            "table_b1.csv": _table("table,linkage,mu,sigma2,n,m,d,A_published,.*,p_value"),
            "table_b2.csv": _table("table,linkage,mu,sigma2,n,m,d,A_published,.*,p_value"),
            "convergence.csv": _table("setting,method,limit,dimension,probability"),
            "convergence_rates.csv": _table("setting,method,limit,dimension_50,dimension_95,rate"),
            "phase_diagram.csv": _table("dimension,mean_gap,variance_gap,method,A,.*,other"),
        },
        [f"figure_{number}.png" for number in (1, 2, 3, 4)]
        + ["behaviours.png", "convergence.png", "goodness_of_fit.png", "phase_diagram.png"],
        dpi=130,
    ),
)
