"""Names in several levels, such as conditions above hours, on either axis of a table.

pandas writes them for a MultiIndex, and people type them with merged cells.
"""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from widetree.data.columns import headings
from widetree.io.tables.cells import (
    is_comment,
    is_fractional,
    is_label,
    is_missing,
    is_whole,
    is_word,
    name_pattern,
)
from widetree.io.tables.grid import Grid, split, trimmed
from widetree.io.tables.layout import Layout

_MOST_LEVELS = 6
_DESIGN = re.compile(r"(?:hour|day|week|minute|rep(?:licate)?|run|visit|plate|lane|donor)s?")
_SUBJECT = re.compile(r"(?i)sample|subject|patient|cell|run|library")

Level = Sequence[str]
Labels = Sequence[tuple[str, Level]]


def stacked_header(
    grid: Grid, row: int, margin: int, lead: int, width: int, *, indexed: bool = False
) -> Layout | None:
    """Find a header of several rows that takes in `row`, the first that reaches across the table.

    The table starts in column `margin`. Its numbers start at `lead` or later, which is `margin`
    too if the rows have no names. With `indexed`, only a header that names its index counts.
    """
    first = max(0, row - _MOST_LEVELS)
    rows: list[list[str]] = []
    for at in range(first, min(len(grid), row + _MOST_LEVELS + 2)):
        rows.append([*map(str.strip, grid.cells(at)), *[""] * width][:width])
        is_usual = at == row == 0 and _are_distinct([rows[0][lead:]]) and all(rows[0][lead:])
        if is_usual and not _SUBJECT.match(_corner(rows[0], lead)):
            return None
    for top in range(first, min(row + 1, len(grid) - 2)):
        below = rows[top - first :]
        if grid.follows_blank(top + 1) or is_comment(below[0][0]):
            continue
        ends_at = [at for at in range(2, len(below)) if grid.follows_blank(top + at)]
        count, corner = _count_levels(below, margin, lead, ends_at)
        stop = top + count + bool(corner)
        if count > 1 and row < stop < len(grid):
            if indexed and not corner:
                return None
            header, labels, lead = _combined(below[:count], corner, lead)
            names, notes = margin if lead > margin else None, grid.note_on_titles(top)
            return Layout(
                header,
                width,
                stop,
                len(grid),
                lead,
                names,
                strict=False,
                notes=notes,
                labels=labels,
            )
    return None


def names_from(levels: Sequence[Level]) -> tuple[list[str], int | None]:
    """Return the level that tells all apart and its number, or else the levels joined."""
    unique = [at for at, level in enumerate(levels) if all(level) and _are_distinct([level])]
    if not unique:
        varied = [level for level in levels if len(set(level)) > 1] or levels
        return ["_".join(filter(None, parts)) for parts in zip(*varied, strict=True)], None
    number = max(unique, key=lambda at: is_word(levels[at][0]))
    return list(levels[number]), number


def row_levels(columns: Sequence[Level]) -> list[Level]:
    """Return as many leading columns as it takes to tell the rows apart, or none if they cannot."""
    for count in range(2, len(columns) + 1):
        if _are_distinct([columns[count - 1]]):
            return list(columns[:count])
        if _are_distinct(levels := _spread(columns[:count])):
            return levels
    return []


def row_levels_end(grid: Grid, start: int, header: Level, margin: int, lead: int) -> int:
    """Pass the columns of numbers, such as replicates, that count the rows within each group."""
    rows = [split(row[:500], grid.separator) for row in grid.rows[start : start + 100]]
    while rows and lead < min(len(header), *map(len, rows), margin + _MOST_LEVELS) - 1:
        *levels, data = _spread(list(zip(*rows, strict=False))[margin : lead + 2])
        *upper, lower = levels
        named = _heads_design(header[lead]) and _are_distinct(levels)
        if _are_distinct(upper) or not (named or _is_crossed(upper, lower, data)):
            break
        lead += 1
    return lead


def _count_levels(
    rows: Sequence[Level], margin: int, lead: int, blanks: Sequence[int]
) -> tuple[int, Level]:
    """Return how many of the rows are levels, and the row of index names under them, if any."""
    if sum(map(bool, rows[0][lead:])) < 2:
        return 0, ()
    index_names = _index_names(rows, margin, lead) if lead > margin else ()
    lead = max(lead, len(trimmed(list(index_names))))
    levels = [row[lead:] for row in rows]

    def tell_apart(count: int) -> bool:
        return _are_distinct(_spread(levels[:count]))

    grouped = not _are_distinct([levels[0]]) or not all(levels[0])
    count = 1
    while count < len(rows) - 1 and (grouped if count == 1 else not tell_apart(count)):
        heading = _corner(rows[count], lead) if lead > margin else None
        if not _is_level(heading, levels[: count + 1], levels[-1]):
            break
        count += 1
    # pandas ends its header with the index's names or, in a workbook, with a blank row.
    end = rows.index(index_names) if index_names else blanks[0] if blanks and grouped else 0
    corners = [_corner(row, lead) for row in rows[: end or 1]]
    is_series = any(corner[-1:].isdigit() for corner in corners[count:])
    if end and not is_series and (grouped or _SUBJECT.match(corners[0])):
        certain = any(map(headings.is_identifier, filter(None, index_names)))
        unlike = all(_is_unlike_data(level, levels[-1]) for level in levels[count:end])
        if certain or end == count or (unlike and _level_name(corners[0])):
            return end, index_names
    return (count if tell_apart(count) else 0), ()


def _index_names(rows: Sequence[Level], margin: int, lead: int) -> Level:
    """Find the row that has names over the first columns and nothing over the data."""
    for row, following in pairwise(rows[2:]):
        names = trimmed(list(row))[margin:]
        if names and all(map(is_word, names)) and margin + len(names) < len(row) - 1:
            beside = [above[lead : margin + len(names) - 1] for above in rows[:2]]
            is_name = name_pattern(names[0]) != name_pattern(following[margin])
            if is_name and not any(map(any, beside)) and len(names) <= _MOST_LEVELS:
                return row
    return ()


def _is_level(heading: str | None, levels: Sequence[Level], data: Level) -> bool:
    """Say whether the last of some rows names the columns, rather than holding their first data."""
    cells = [cell for cell in levels[-1][:200] if not is_missing(cell)]
    if not cells:
        return False
    if 2 * sum(map(is_label, cells)) > len(cells):
        return True
    if heading is not None:
        named = headings.is_identifier(heading) or headings.describes_samples(heading)
        if _heads_design(heading) or (named and not is_fractional(cells)):
            return True
    *upper, lower = _spread(levels)
    return _is_crossed(upper, lower, data)


def _heads_design(heading: str) -> bool:
    return headings.is_covariate(heading) or _DESIGN.fullmatch(headings.key(heading)) is not None


def _is_unlike_data(level: Level, data: Level) -> bool:
    """Say whether a row has words, or else numbers too round and few to be like the data."""
    cells = list(filter(None, level[:200]))
    if all(map(is_label, cells)):
        return True
    return is_fractional(data[:200]) and (all(map(is_whole, cells)) or len(set(cells)) < len(cells))


def _is_crossed(upper: Sequence[Level], lower: Level, data: Level) -> bool:
    """Say whether each group runs through the same values, as 6, 24, 72, 6, 24, 72 does."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for *group, cell in zip(*upper, lower, strict=True):
        groups.setdefault(tuple(group), []).append(cell)
    longest, *others = sorted(groups.values(), key=len, reverse=True)
    # Two groups of two small counts can agree by chance.
    needed = 2 if is_fractional(data[:200]) else 3
    return (
        len(set(longest)) == len(longest)
        and sum(len(run) for run in others if len(run) > 1) >= needed
        and all(run == longest[: len(run)] for run in others)
        and not any(map(is_missing, longest))
    )


def _combined(rows: Sequence[Level], index: Level, lead: int) -> tuple[Level, Labels, int]:
    """Return a heading for each column, the levels that are not those, and where data start."""
    lead = max(lead, len(trimmed(list(index))))
    while lead < len(rows[0]) - 1 and not any(row[lead] for row in rows):
        lead += 1
    corners = [_corner(row, lead) for row in rows]
    levels = _spread([row[lead:] for row in rows])
    names, used = names_from(levels)
    labels = [
        (_level_name(corner), [*[""] * lead, *level])
        for number, (corner, level) in enumerate(zip(corners, levels, strict=True))
        if number != used
    ]
    over_index = index or [next(filter(None, cells), "") for cells in zip(*rows[::-1], strict=True)]
    return [*over_index[:lead], *names], labels, lead


def _spread(levels: Sequence[Level]) -> list[Level]:
    """Repeat a group's name over the blanks that merged cells leave, in all levels but the last."""
    *upper, last = levels
    return [
        *(list(accumulate(level, _cell_or_previous)) for level in upper),
        last,
    ]


def _cell_or_previous(previous: str, cell: str) -> str:
    return cell or previous


def _are_distinct(levels: Sequence[Level]) -> bool:
    return len(set(zip(*levels, strict=True))) == len(levels[0])


def _corner(row: Level, lead: int) -> str:
    return next(filter(None, row[:lead]), "")


def _level_name(corner: str) -> str:
    """Return what a corner calls its level. "gene" heads the rows, not the level beside it."""
    return "" if headings.is_identifier(corner) and not _SUBJECT.match(corner) else corner
