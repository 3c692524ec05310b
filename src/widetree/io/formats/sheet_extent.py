"""A check on an xlsx sheet before it is loaded, since calamine stores every cell of its area."""

import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from widetree._runtime.errors import InputError
from widetree._runtime.memory import reserve
from widetree.matrices.quoting import quoted

_CELL_BYTES = 32
_HARMLESS_CELLS = 2**21
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')
# A cell with nothing but a format closes its own tag.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?:[^<>]*? )?r="([A-Z]+)(\d+)"[^<>]*(?<!/)>(?!</)')


def check_extent(path: Path, sheet: str) -> None:
    """Refuse a sheet that is huge only because of a cell far from the others."""
    with zipfile.ZipFile(path) as archive:
        if (part := _part_of(archive, sheet)) is None:
            return
        with archive.open(part) as xml:
            text = xml.read(2**16)
            if declared := _DIMENSION.search(text):
                area = _column(declared[1]) * int(declared[2])
                if area <= max(_HARMLESS_CELLS, part.file_size // 10):
                    return
            # The declared area may be absent, or count cells that have only a format.
            count, lowest, rightmost = 0, (b"A", b"1"), (b"A", b"1")
            while text:
                more = xml.read(2**22)
                end = text.rfind(b"<c ") if more else len(text)
                cells = _FILLED_CELL.findall(text, 0, end if end > 0 else len(text))
                count += len(cells)
                lowest = max([lowest, *cells[-1:]], key=lambda cell: int(cell[1]))
                rightmost = max([rightmost, *cells], key=lambda cell: (len(cell[0]), cell[0]))
                text = (text[end:] if end > 0 else b"") + more
    area = _column(rightmost[0]) * int(lowest[1])
    if area > max(_HARMLESS_CELLS, 50 * count):
        places = " and ".join(dict.fromkeys(b"".join(at).decode() for at in (lowest, rightmost)))
        raise InputError(
            f"sheet {quoted(sheet)} has only {count:,} filled cells, but reaches to {places}; "
            "delete the stray cells, or choose another sheet with --sheet (in Python, sheet=)"
        )
    reserve(_CELL_BYTES * area, f"reading sheet {quoted(sheet)}", advice="save it as CSV")


def _part_of(archive: zipfile.ZipFile, sheet: str) -> zipfile.ZipInfo | None:
    """Find a sheet's XML in the archive. ODS and binary workbooks have none."""
    parts = {part.filename: part for part in archive.infolist()}
    if "xl/workbook.xml" not in parts:
        return None
    book, links = (
        ElementTree.fromstring(archive.read(name))
        for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    entry = next(entry for entry in book.iterfind(".//{*}sheet") if entry.get("name") == sheet)
    wanted = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == wanted)
    return parts.get(target[1:] if target.startswith("/") else f"xl/{target}")


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
