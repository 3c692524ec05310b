"""The tables of MaxQuant and DIA-NN, which put samples in columns among many other columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

from widetree._runtime.errors import InputError
from widetree.data.columns import headings
from widetree.data.columns.selection import matching
from widetree.io.formats.data_file import DataFile
from widetree.io.tables.grid import Grid, trimmed
from widetree.io.tables.layout import Layout
from widetree.io.tables.non_data_rows import without_non_data_rows
from widetree.io.tables.parsing import parse_table
from widetree.io.tables.table import Table
from widetree.matrices.quoting import listed

_FIRST_HEADINGS = re.compile(r"(?i)protein.(?:ids|group)|sequence|genes")

# The headings that may name the rows, best first.
_MAXQUANT_NAMES = ("proteinids", "majorityproteinids", "sequence")
_DIANN_NAMES = ("precursorid", "proteingroup", "genes")

# MaxQuant's columns for each sample, best first. R writes points for their spaces.
_QUANTITIES = [
    re.compile(pattern.replace(" ", "[ ._]"), re.IGNORECASE)
    for pattern in (
        r"LFQ intensity .+",
        # Beside the channels of each experiment, there may be their sums over all experiments.
        r"Reporter intensity corrected \d+ .+",
        r"Reporter intensity corrected \d+",
        r"Reporter intensity \d+(?: .+)?",
        r"Intensity .+",
        r"iBAQ (?!peptides$).+",
    )
]
_FLAGS = {"reverse", "decoy", "contaminant", "potentialcontaminant", "onlyidentifiedbysite"}

_DIANN_ANNOTATIONS = {
    *_DIANN_NAMES,
    *("proteinids", "proteinnames", "firstproteindescription", "nsequences", "proteotypic"),
    *("nproteotypicsequences", "strippedsequence", "modifiedsequence", "precursorcharge"),
}
_RUN_FILE = re.compile(r"(?i).+\.(?:raw|d|mzml|wiff|dia)")


def read_proteomics(file: DataFile, grid: Grid) -> Table | None:
    """Read a table whose headings are MaxQuant's or DIA-NN's; return None for any other."""
    for row in range(min(10, len(grid))):
        if not _FIRST_HEADINGS.search(grid.rows[row], 0, 500):
            continue
        header = list(map(str.strip, trimmed(grid.cells(row))))
        keys = list(map(headings.key, header))
        maxquant = _read_maxquant(grid, row, header, keys, file.selection.keep)
        if table := maxquant or _read_diann(grid, row, header, keys):
            return table
    return None


def _read_maxquant(
    grid: Grid, top: int, header: list[str], keys: list[str], keep: Sequence[str]
) -> Table | None:
    names = _first_of(_MAXQUANT_NAMES, keys)
    if names is None or not _best_quantity(header, range(len(header))):
        return None
    if keys[names] == "sequence" and "proteins" not in keys:
        return None
    if not keep and "ratiohl" in keys:
        raise InputError(
            "this MaxQuant table is of a SILAC experiment, whose ratios or intensities may be "
            'the data; choose with --keep (in Python, keep=), as in "Ratio H/L normalized *"'
        )
    columns = _quantity_columns(header, keep)
    flags = [at for at, key in enumerate(keys) if key in _FLAGS]

    def is_wanted(row: int) -> bool:
        cells = grid.cells(row) + [""] * len(header)
        flagged = any(cells[at].strip() == "+" for at in flags)
        return not (flagged or cells[names].startswith(("REV__", "CON__")))

    rows = list(filter(is_wanted, range(top + 1, len(grid))))
    shown = listed([header[at] for at in columns], 2)
    notes = [f"Read the columns {shown}; --keep (in Python, keep=) chooses others."]
    if unwanted := len(grid) - top - 1 - len(rows):
        notes.append(
            f"Left out {unwanted:,} rows that are reversed, contaminants "
            "or only identified by site."
        )
    grid, width = grid.take(rows), len(header)
    layout = Layout(header, width, 0, len(rows), width, names, notes=notes, data=columns)
    layout = without_non_data_rows(grid, layout, columns)
    return replace(parse_table(grid, layout, "MaxQuant", "columns"), row_labels={})


def _quantity_columns(header: Sequence[str], keep: Sequence[str]) -> list[int]:
    """Return the best kind of quantity among the columns asked for, or else all of those."""
    columns: set[int] = set()
    for pattern in keep or ["*"]:
        if not (matched := matching(pattern, header)):
            raise InputError(
                f"keep={pattern!r} matches no column of this MaxQuant table, which has "
                f"{listed([header[at] for at in _best_quantity(header, range(len(header)))])}"
            )
        columns.update(_best_quantity(header, matched) or matched)
    return sorted(columns)


def _best_quantity(header: Sequence[str], among: Sequence[int]) -> list[int]:
    kinds = ([at for at in among if kind.fullmatch(header[at])] for kind in _QUANTITIES)
    return next(filter(None, kinds), [])


def _read_diann(grid: Grid, top: int, header: list[str], keys: list[str]) -> Table | None:
    if {"run", "proteingroup", "precursorid"} <= set(keys):
        raise InputError(
            "this is DIA-NN's main report, which has a row for each precursor in each run; "
            "give the report.pg_matrix.tsv beside it, or have DIA-NN write that with --matrices"
        )
    names = _first_of(_DIANN_NAMES, keys)
    known = [at for at, key in enumerate(keys) if key in _DIANN_ANNOTATIONS]
    runs = [at for at, heading in enumerate(header) if _RUN_FILE.fullmatch(heading)]
    # Runs may have been renamed, but "Genes" alone could head any table.
    if names is None or not (runs or {"proteingroup", "nsequences"} & set(keys)):
        return None
    lead = next((at for at in range(len(keys)) if at not in known), len(keys))
    if lead <= names or (not runs and lead < 2):
        return None
    layout = Layout(header, len(header), top + 1, len(grid), lead, names, strict=False, ragged=True)
    layout = without_non_data_rows(grid, layout, range(lead, len(header)))
    return parse_table(grid, layout, "DIA-NN", "columns")


def _first_of(wanted: Sequence[str], keys: Sequence[str]) -> int | None:
    return next((keys.index(key) for key in wanted if key in keys), None)
