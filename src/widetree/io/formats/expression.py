"""Tables of gene expression, whose formats put samples in columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

from widetree._runtime.errors import InputError
from widetree.data.columns import headings
from widetree.io.formats.data_file import DataFile
from widetree.io.tables.cells import is_missing, is_numeral
from widetree.io.tables.grid import Grid, split, trimmed
from widetree.io.tables.layout import Layout
from widetree.io.tables.non_data_rows import without_non_data_rows
from widetree.io.tables.parsing import parse_table
from widetree.io.tables.table import Table

_FEATURE_COUNTS = ["geneid", "chr", "start", "end", "strand", "length"]
_CBIOPORTAL_NAMES = {"hugosymbol", "entrezgeneid", "compositeelementref", "entitystableid"}
_CBIOPORTAL_KEYS = {
    *_CBIOPORTAL_NAMES,
    *("cytoband", "locusid", "geneid", "name", "description", "url", "transcriptid"),
}
_GEO_BEGIN, _GEO_END = "!series_matrix_table_begin", "!series_matrix_table_end"
_GEO_LABELS = re.compile(r"!Sample_(title|source_name|characteristics|organism)(?:_ch(\d))?")


def read_gct(file: DataFile) -> Table | None:
    """Read GCT 1.2 or 1.3, whose second line gives the table's size."""
    if not re.fullmatch(r'"?#1\.[23]["\s,;]*', next(filter(str.strip, file.lines))):
        return None
    grid = Grid.from_lines(file.lines)
    version = grid.rows[0].strip('"#\n\t ,;')
    sizes = re.findall(r'[^\s,;"]+', grid.rows[1]) if len(grid) > 2 else []
    if len(sizes) not in (2, 4) or not all(re.fullmatch("[0-9]{1,12}", size) for size in sizes):
        raise InputError("a GCT file needs a line of sizes and a header after its version")
    rows, columns, *annotations = map(int, sizes)
    label_columns, label_rows = annotations or (1, 0)
    header = trimmed(grid.cells(2))
    lead, start = 1 + label_columns, 3 + label_rows
    if len(grid) - start < rows or len(header) - lead != columns:
        raise InputError(
            f"line {grid.lines[1]} declares {rows:,} rows and {columns:,} samples, but the file "
            f"has {max(0, len(grid) - start):,} and {max(0, len(header) - lead):,}; "
            "it is cut short, or was edited without correcting that line"
        )
    layout = Layout(header, len(header), start, len(grid), lead, 0, range(3, start), ragged=True)
    table = parse_table(grid, layout, f"GCT {version}", "columns")
    labels = {
        heading: ["" if text == "-666" else text for text in texts]  # CMap's mark for unknown
        for heading, texts in table.column_labels.items()
    }
    extra = len(table.values) - rows
    notes = [f"The file has {extra:,} more rows than it declares; all were read."] if extra else []
    return replace(table, column_labels=labels, notes=notes)


def read_series_matrix(file: DataFile) -> Table | None:
    """Read a GEO series matrix, with the sample descriptions that vary as annotations."""
    lines, openings = file.lines, ("!Series_", "!Sample_", _GEO_BEGIN)
    if not any(line.lstrip('"').startswith(openings) for line in lines[:9]):
        return None
    marks = {
        mark: at
        for at, line in enumerate(lines)
        for mark in (_GEO_BEGIN, _GEO_END)
        if line.startswith(mark, line.startswith('"'))
    }
    if len(marks) < 2:
        absent = _GEO_END if _GEO_BEGIN in marks else _GEO_BEGIN
        raise InputError(f"the GEO series matrix has no {absent} line; it may be cut short")
    begin = marks[_GEO_BEGIN] + 1
    body = lines[begin : marks[_GEO_END]]
    if sum(1 for line in body if not line.isspace()) < 2:
        raise InputError(
            "the table of this GEO series matrix is empty, as is usual for sequencing studies; "
            "use the counts among the series' supplementary files"
        )
    grid = Grid.from_lines(body, first=begin + 1)
    header = trimmed(grid.cells(0))
    layout = Layout(header, len(header), 1, len(grid), 1, 0, ragged=True)
    table = parse_table(grid, layout, "GEO series matrix", "columns")
    labels = _geo_labels(lines[:begin], grid.separator, len(table.column_names))
    return replace(table, column_labels=labels)


def _geo_labels(lines: Sequence[str], separator: str, count: int) -> dict[str, list[str]]:
    labels: dict[str, list[str]] = {}
    for line in lines:
        if not (match := _GEO_LABELS.match(line.lstrip('"'))):
            continue
        # GEO shifts characteristics up where a sample lacks one, so each cell has its own key.
        for sample, cell in enumerate(split(line, separator)[1 : count + 1]):
            heading, text = match[1].replace("_", " "), cell.strip()
            if heading == "characteristics" and ":" in text:
                heading, text = map(str.strip, text.split(":", 1))
            if match[2] not in (None, "1"):
                heading += f" (channel {match[2]})"
            if text and (not is_missing(text) or text.lower() == "none"):
                texts = labels.setdefault(heading, [""] * count)
                texts[sample] = f"{texts[sample]}; {text}" if texts[sample] else text
    return {heading: texts for heading, texts in labels.items() if len(set(texts)) > 1}


def read_by_header(file: DataFile, grid: Grid) -> Table | None:
    """Read the formats that their first headings give away; return None for any other."""
    for row in range(min(20, len(grid))):
        header = trimmed(split(grid.rows[row][:500], grid.separator))
        # Rows of data, which are most of those tried, need only a glance.
        is_data = len(header) > 1 and is_numeral(header[1])
        keys = list(map(headings.key, header[: 3 if is_data else 20]))
        if keys[:6] == _FEATURE_COUNTS:
            return _after_header(grid, row, 6, "featureCounts")
        if len(header) > 1 and keys[0] in _CBIOPORTAL_NAMES:
            lead = next((at for at, key in enumerate(keys) if key not in _CBIOPORTAL_KEYS), 1)
            return _after_header(grid, row, lead, "cBioPortal")
        weighted = row + 1 < len(grid) and grid.rows[row + 1].lstrip('"').startswith("EWEIGHT")
        if "gweight" in keys or (len(keys) > 2 and (weighted or file.suffix in (".pcl", ".cdt"))):
            return _read_eisen(grid, row, file.suffix)
    return None


def _after_header(grid: Grid, row: int, lead: int, format: str) -> Table:
    header = trimmed(grid.cells(row))
    layout = Layout(header, len(header), row + 1, len(grid), lead, 0, strict=False)
    layout = without_non_data_rows(grid, layout, range(lead, len(header))[-200:])
    table = parse_table(grid, layout, format, "columns")
    # cBioPortal leaves the symbol blank where a gene has only an Entrez number.
    others = next(iter(table.row_labels.values()), table.row_names)
    names = [name or other for name, other in zip(table.row_names, others, strict=True)]
    return replace(table, row_names=names)


def _read_eisen(grid: Grid, row: int, suffix: str) -> Table:
    """Read PCL or CDT. Data start after the GWEIGHT column and the EWEIGHT row."""
    header = trimmed(grid.cells(row))
    keys = [headings.key(heading) for heading in header[:20]]
    names = int(keys[0] == "gid")
    lead = keys.index("gweight") + 1 if "gweight" in keys else names + 1
    while lead < len(keys) and keys[lead] in ("name", "description", "gorder"):
        lead += 1
    following = [grid.cells(at)[0].strip().upper() for at in range(row + 1, len(grid))[:50]]
    settings = [at for at, first in enumerate(following) if first in ("AID", "EWEIGHT", "EORDER")]
    start = row + 2 + settings[-1] if settings else row + 1
    label_rows = [row + 1 + at for at in range(start - row - 1) if at not in settings]
    layout = Layout(header, len(header), start, len(grid), lead, names, label_rows, ragged=True)
    # Without GWEIGHT, only their text tells the other columns from samples.
    layout = replace(layout, strict="gweight" in keys)
    clustered = names or "AID" in following or suffix == ".cdt"
    return parse_table(grid, layout, "CDT" if clustered else "PCL", "columns")
