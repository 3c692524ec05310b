"""The options that say which data to read and how to prepare it."""

import argparse
import sys
from typing import TYPE_CHECKING

from widetree._runtime.errors import InputError
from widetree.matrices.quoting import listed

if TYPE_CHECKING:
    from widetree.matrices.dataset import Dataset


def add_input_options(parser: argparse.ArgumentParser) -> None:
    """Add the file, and the options for `read` and `prepare`."""
    data = parser.add_argument_group("data")
    data.add_argument("file", nargs="?", metavar="FILE", help="a data file, or a 10x folder")
    data.add_argument("--example", action="store_true", help="use the NCI60 cancer cell lines")
    data.add_argument(
        "--samples",
        choices=("rows", "columns"),
        help="which axis of the file holds the samples, where its format does not say",
    )
    data.add_argument(
        "--annotations",
        metavar="FILE",
        help="a sample sheet (CSV, TSV or xlsx), joined by name, or a CLS file",
    )
    data.add_argument("--sheet", metavar="NAME", help="which sheet of a workbook to read")
    data.add_argument(
        "--keep",
        action="append",
        metavar="PATTERN",
        help="use only the columns that match, such as 'LFQ intensity *'; may be repeated",
    )
    data.add_argument(
        "--drop",
        action="append",
        metavar="PATTERN",
        help="do not use the columns that match as data; may be repeated",
    )
    data.add_argument(
        "--layer", metavar="NAME", help="a layer of an .h5ad file (or raw), or an array of an .npz"
    )
    data.add_argument(
        "--representation",
        metavar="NAME",
        help="an embedding to cluster: a key of an .h5ad file's obsm, or a column of lists",
    )
    preparation = parser.add_argument_group("preparation")
    preparation.add_argument(
        "--transform",
        choices=("auto", "none", "log2", "counts", "proportions", "clr"),
        default="auto",
        help="auto, the default, normalises sequencing counts and logs raw intensities; "
        "other data are left alone",
    )
    preparation.add_argument(
        "--top-features", type=int, metavar="N", help="keep only the N most variable features"
    )
    preparation.add_argument(
        "--standardise",
        "--standardize",
        action="store_true",
        help="give each feature mean 0 and variance 1",
    )


def read_input(options: argparse.Namespace) -> "Dataset":
    """Read the data, unprepared, and print what was read."""
    if options.example == (options.file is not None):
        raise InputError("give either a FILE or --example")
    from widetree.data.containers.conversion import as_dataset
    from widetree.io.example import example
    from widetree.io.reading import read
    from widetree.io.sample_sheets.annotate import annotate

    choices = {name: getattr(options, name) for name in ("layer", "representation", "keep", "drop")}
    if options.example:
        if options.sheet is not None:
            raise InputError("only a workbook has sheets")
        data = as_dataset(example(), **choices)
        data = annotate(data, options.annotations) if options.annotations else data
    else:
        at_terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
        choices |= {"sheet": options.sheet, "ask": _ask_for_axis if at_terminal else None}
        data = read(options.file, options.samples, options.annotations, **choices)
    print(_summary(data), *data.notes, sep="\n", flush=True)
    return data


def _summary(data: "Dataset") -> str:
    count, width = data.values.shape
    samples = f"{count:,} samples ({listed(data.sample_names)})"
    what = f"distances between {samples}" if data.distances else f"{samples} x {width:,} features"
    return f"Read {what} from {data.source} ({data.format})."


def _ask_for_axis(question: str) -> str:
    print(f"In this table, {question}", file=sys.stderr)
    while True:
        print("Type rows or columns: ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            raise InputError("no answer; add --samples rows or --samples columns")
        for axis in ("rows", "columns"):
            if line.strip() and axis.startswith(line.strip().lower()):
                return axis
