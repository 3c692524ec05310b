"""Finding the header, names and label rows of a table whose format does not fix them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_high

from widetree._runtime.errors import InputError
from widetree.data.columns import headings
from widetree.io.tables.cells import (
    is_comment,
    is_fractional,
    is_numeral,
    is_text,
    is_whole,
    is_word,
    name_pattern,
)
from widetree.io.tables.grid import Grid, columns_of, trimmed
from widetree.io.tables.layout import Layout
from widetree.io.tables.non_data_rows import without_non_data_rows
from widetree.io.tables.stacked_headers import row_levels_end, stacked_header
from widetree.matrices.quoting import listed

# Enough columns to judge a row by.
_JUDGED = 200

Rows = Sequence[Sequence[str]]


def find_layout(grid: Grid, first_data: int = 0) -> Layout:
    """Work out a plain table's layout from its first rows, its last, and a sample of the rest.

    The rows before `first_data` are known to hold no data.
    """
    sample = _data_rows(grid)
    width = median_high(len(trimmed(cells)) for cells in sample)
    sample = [cells + [""] * (width - len(cells)) for cells in sample]
    margin = next(at for at in range(width) if any(cells[at].strip() for cells in sample))
    end = min(width, margin + _JUDGED)
    numeric = [
        column
        for column, cells in enumerate(columns_of(sample, end)[margin:], margin)
        if any(map(is_numeral, cells)) and not is_text(cells)
    ] or [width - 1]
    judged = [column for column in numeric if column > margin] or numeric

    top = _skip_titles(grid, width, judged)
    first = grid.cells(top)
    below = [cells for cells in sample if trimmed(list(cells)) != trimmed(first)] or sample
    header: list[str] = []
    short = _is_short_header(first, below)
    if not short and (layout := _under_stacked_header(grid, top, below, margin, width)):
        judged = [column for column in judged if column >= layout.lead] or judged
        return without_non_data_rows(grid, layout, judged)
    notes = grid.note_on_titles(top)
    if short or top < first_data or _is_header(first + [""] * width, below, margin, judged):
        header = trimmed(first)
        header[0] = header[0].removeprefix("#")
        header = [""] * short + header
        width = max(len(header), width)
        header += [""] * (width - len(header))
    else:
        width = max(width, min(map(len, sample)))
        while not any(cells[width - 1].strip() for cells in sample):
            width -= 1
        notes.append(f"Found no header: line {grid.lines[top]} is read as data.")
    named = short or _has_names(header, below, margin)
    lead = margin + named
    judged = [column for column in numeric if column >= lead] or judged

    start = top + bool(header)
    if named and header:
        lead = _annotation_end(header, below, lead)
        lead = row_levels_end(grid, start, header, margin, lead)
    names = margin if named else None
    layout = Layout(header, width, start, len(grid), lead, names, strict=False, notes=notes)
    return without_non_data_rows(grid, layout, judged)


def _under_stacked_header(
    grid: Grid, top: int, sample: Rows, margin: int, width: int
) -> Layout | None:
    first = grid.cells(top) + [""] * width
    sample = sample[len(sample) // 2 :]  # well below the header
    lead = margin + 1
    while lead < width - 1 and is_text(cells[lead] for cells in sample):
        lead += 1
    unnamed = not _has_names(first, sample, margin)
    found = stacked_header(grid, top, margin, lead, width, indexed=unnamed)
    if found is None and unnamed:
        found = stacked_header(grid, top, margin, margin, width)
    if found is None or found.names is None:
        return found
    lead = _annotation_end(found.header, sample, found.lead)
    return replace(found, lead=row_levels_end(grid, found.start, found.header, margin, lead))


def _data_rows(grid: Grid) -> list[list[str]]:
    """Return a sample of rows that hold numbers, without titles, headers and remarks."""
    sampled = grid.sample(0, len(grid))
    rows = [
        cells
        for cells in sampled
        if any(map(is_numeral, cells[1:_JUDGED] or cells)) or any(map(is_numeral, cells[-3:]))
    ]
    rows = [cells for cells in rows if not is_comment(cells[0])] or rows
    if not rows:
        raise InputError(
            f"found no rows of numbers; line {grid.lines[-1]} reads {listed(grid.cells(-1))}"
        )
    # Unless it stands under a header, the first may be a header of numbers, or a dated title.
    at = sampled.index(rows[0])
    under_header = at and len(trimmed(sampled[at - 1])) >= max(2, len(trimmed(rows[-1])))
    starts_with_data = under_header and not any(map(is_word, rows[0][1:9]))
    return rows if len(rows) == 1 or starts_with_data else rows[1:]


def _skip_titles(grid: Grid, width: int, judged: list[int]) -> int:
    """Return the first row that reaches across the table."""
    for row in range(len(grid) - 1):
        cells = grid.cells(row)
        filled = [cell for cell in cells if cell.strip()]
        if not _reaches_across(cells, width, judged):
            # A row of data that is short, or mostly missing, is no title.
            numbers = sum(map(is_numeral, filled[:_JUDGED]))
            is_data = numbers > 1 and numbers >= len(filled[:_JUDGED]) - 1
            if not is_data or is_comment(cells[0]):
                continue
            return row
        following = grid.cells(row + 1)
        apart = grid.follows_blank(row + 1) and not grid.follows_blank(min(row + 2, len(grid) - 1))
        doubtful = is_comment(cells[0]) or (width < 6 and len(filled) < width) or apart
        headed = headings.is_identifier(cells[0]) and len(filled) >= width
        if headed or not (cells[0].strip() and doubtful and _is_better_header(following, judged)):
            return row
    return len(grid) - 1


def _is_better_header(cells: list[str], judged: list[int]) -> bool:
    names = [cells[at] for at in judged if at < len(cells)]
    if is_comment(cells[0]):
        return True
    if len(set(names)) < len(judged) or headings.describes_samples(cells[0]):
        return False
    return all(map(is_word, names)) or (
        headings.is_identifier(cells[0]) and not is_fractional(names)
    )


def _reaches_across(cells: list[str], width: int, judged: list[int]) -> bool:
    if len(trimmed(cells)) < width - 1 and (len(cells) < width or len(trimmed(cells)) < 3):
        return False
    if len(trimmed(cells)) == width - 1 and all(map(str.strip, trimmed(cells))):
        return True
    return 2 * sum(at < len(cells) and bool(cells[at].strip()) for at in judged) > len(judged)


def _is_short_header(first: list[str], sample: Rows) -> bool:
    """Recognise R's header, which has no cell above the row names."""
    count = len(trimmed(first))
    longer = [cells[count] for cells in sample if len(trimmed(list(cells))) == count + 1]
    if 2 * len(longer) <= len(sample) and not (
        len(longer) > 1 and all(len(cells) > len(first) for cells in sample)
    ):
        return False
    if len(first) > count and any(len(cells) <= len(first) for cells in sample):
        # Padded by a spreadsheet, or else the last column has no heading or no value here.
        beside_names = is_text(cells[0] for cells in sample) and not is_text(longer)
        return beside_names and is_word(first[min(1, count - 1)]) and bool(first[0].strip())
    return bool(first[0].strip())


def _is_header(first: list[str], sample: Rows, margin: int, judged: list[int]) -> bool:
    corner = first[margin].strip()
    cells = [first[column].strip() for column in judged]
    words, numerals = sum(map(is_word, cells)), sum(map(is_numeral, cells))
    names = [row[margin] for row in sample]
    if words > numerals or is_comment(corner):
        return True
    if not is_text(names):
        if is_word(corner):
            return not re.match(r"[-+]?\d", corner)
        counting = [str(at + (corner == "1")) for at in range(len(trimmed(first)) - (not corner))]
        if trimmed(first)[not corner :] != counting:
            if corner:  # wavelengths or times, over rows that are not in order
                ordered = [_is_monotonic([row[at] for at in judged]) for row in (first, sample[-1])]
                return len(cells) > 9 and ordered == [True, False]
            return words > 0 or (len(set(cells)) == len(cells) and not is_fractional(names))
        # pandas heads unnamed columns 0, 1, 2, which a small table of whole numbers might hold too.
        whole = all(is_whole(row[column]) for row in sample for column in judged)
        return (
            not corner or not whole or (len(counting) > 20 and sample[0][0] != str(len(counting)))
        )
    if headings.is_identifier(corner):
        return True
    if name_pattern(corner) in set(map(name_pattern, names)) and re.search(r"\d", corner):
        return False
    if words:
        return True
    if len(set(cells)) < len(cells):
        return False
    return not is_fractional(cells) or (len(cells) > 4 and _is_monotonic(cells))


def _has_names(header: list[str], sample: Rows, margin: int) -> bool:
    cells = [row[margin].strip() for row in sample]
    if is_text(cells) or (header and _heads_identifiers(header[margin], cells)):
        return True
    others = [cell for row in sample for cell in row[margin + 1 : margin + 20] if is_numeral(cell)]
    if len(header) < margin + 2 or not others or is_fractional(cells):
        return False
    if any(re.match(r"0\d", cell) for cell in cells):
        return True
    if name_pattern(header[margin]) == name_pattern(header[margin + 1]):
        return False
    distinct = len(set(cells)) == len(cells) >= 10
    return distinct and sum(map(is_whole, others)) * 2 < len(others)


def _heads_identifiers(heading: str, cells: Sequence[str]) -> bool:
    """A column of fractions headed "protein" is a measurement; one headed "ID" is not."""
    certain = not heading.strip() or headings.key(heading).endswith(("id", "name"))
    return headings.is_identifier(heading) and (certain or not is_fractional(cells))


def _annotation_end(header: Sequence[str], sample: Rows, lead: int) -> int:
    """Pass the columns that describe the rows, which may hold numbers, text or both."""
    columns = columns_of(sample, min(len(header), _JUDGED))
    texts = [at for at, cells in enumerate(columns) if len(cells) > 1 and is_text(cells)]
    while lead < len(columns) - 1 and header[lead].strip():
        heading, cells = header[lead], columns[lead]
        placed = headings.key(heading).startswith(("chr", "seqname", "strand", "entrez"))
        if not (
            _heads_identifiers(heading, cells)
            or (placed and headings.describes_features(heading))
            or (lead in texts and not any(map(is_numeral, cells)))
        ):
            break
        lead += 1
    return lead


def _is_monotonic(cells: list[str]) -> bool:
    try:
        numbers = [float(cell.replace(",", ".")) for cell in cells]
    except ValueError:
        return False
    rising = sorted(set(numbers))
    return numbers in (rising, rising[::-1])
