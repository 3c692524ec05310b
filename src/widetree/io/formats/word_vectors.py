"""Word vectors as text: word2vec and fastText, which declare their size, and GloVe."""

import re
from collections.abc import Sequence

import numpy as np

from widetree._runtime.errors import InputError
from widetree._runtime.memory import reserve
from widetree.io.formats.data_file import DataFile
from widetree.io.tables.arrow_numbers import load_parser, parse_numbers
from widetree.io.tables.table import Table
from widetree.matrices.quoting import quoted

_SIZE = re.compile(r"\s*([0-9]{1,12})[ \t]+([0-9]{1,6})\s*")
_FILE_NAME = re.compile(r"glove|word2vec|\.(?:vec|w2v)\b", re.IGNORECASE)
_ENTRY = re.compile(r"[^ \t]++(?: -?[0-9][0-9.e+-]*+){2,}+ ?\n?")
_BLOCK_VALUES = 2**18


def read_word_vectors(file: DataFile) -> Table | None:
    """Read a word and its numbers from each line. Return None if the text is something else.

    A word may be a number, a quotation mark, a comma or "#", so no rule for tables applies.
    """
    lines, named = file.lines, _FILE_NAME.search(file.path.name) is not None
    if (size := _SIZE.fullmatch(lines[0])) and len(lines) > 1:
        count, width = map(int, size.groups())
        entries = _entries(lines, 1)
        # Two numbers over rows of three cells may also be R's header, which is one cell short.
        declared = named or width > 2 or count == len(entries)
        if not (declared and width > 1 and len(_cells(lines[1])) == width + 1):
            return None
        if count != len(entries):
            raise InputError(f"the file declares {count:,} words, but has {len(entries):,}")
        return _table(entries, width, "word2vec", "rows")
    if not _ENTRY.fullmatch(lines[0]) or not _starts_as_glove(lines[0], named):
        return None
    entries = _entries(lines, 0)
    if not named and not all(_ENTRY.fullmatch(line) for _, line in entries):
        return None
    # Without the name, these may as well be genes whose samples have no header.
    return _table(entries, len(_cells(lines[0])) - 1, "GloVe", "rows" if named else None)


def _starts_as_glove(line: str, named: bool) -> bool:
    """Tell a word's vector from a row of plain numbers, and from a header of rising ones."""
    word, *cells = _cells(line)
    if named:
        return any("." in cell for cell in cells)
    negative = [cell.startswith("-") for cell in cells]
    mixed = negative not in (sorted(negative), sorted(negative, reverse=True))
    return mixed and not re.fullmatch(r'[-+]?\.?\d.*|".+"|(?i:nan?)', word)


def _entries(lines: Sequence[str], start: int) -> list[tuple[int, str]]:
    return [(at, line) for at, line in enumerate(lines[start:], start + 1) if line.strip(" \n")]


def _cells(line: str) -> list[str]:
    """Split at plain spaces and tabs only: other kinds of space occur within words."""
    return line.rstrip(" \t\n").replace("\t", " ").split(" ")


def _table(entries: list[tuple[int, str]], width: int, format: str, samples: str | None) -> Table:
    reserve(8 * len(entries) * width, f"{len(entries):,} vectors of {width:,} numbers")
    load_parser()
    values, words = np.empty((len(entries), width)), []
    step = max(1, _BLOCK_VALUES // width)
    for start in range(0, len(entries), step):
        block = [
            (number, *_split(number, line, width)) for number, line in entries[start : start + step]
        ]
        words += [word for _, word, _ in block]
        if not _parse(" ".join(text for _, _, text in block), values[start : start + step]):
            number, word, _ = next(one for one in block if not _parse(one[2], values[:1]))
            raise InputError(f"line {number} ({quoted(word)}) holds something that is no number")
    return Table(values, format, words, samples=samples)


def _split(number: int, line: str, width: int) -> tuple[str, str]:
    """Return a line's word, which may hold spaces, and the text of its numbers."""
    line = line.rstrip(" \t\n").replace("\t", " ")
    spaces = line.count(" ") - width
    *word, text = line.split(" ", max(spaces, 0) + 1)
    if spaces < 0 or (spaces and re.fullmatch(r"-?\d+\.\d.*", word[-1])):
        raise InputError(f"line {number} has {width + spaces:,} numbers, but needs {width:,}")
    return " ".join(word), text


def _parse(text: str, out: np.ndarray) -> bool:
    return parse_numbers(text.replace(" ", "\t").encode() + b"\n", "\t", ".", out.reshape(1, -1))
