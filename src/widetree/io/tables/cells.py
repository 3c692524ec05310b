"""What the text of one cell means."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import filterfalse

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "null", "none", "[not available]"}
    | {"#n/a", "#n/d", "#nv", "#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!"}
)
# What a spreadsheet shows for a formula that failed, in any language.
_FORMULA_ERROR = re.compile(r"#[\xa1\xbf]?[\w/]+[!?]|err:\d{3}")

_NUMERAL = re.compile(
    r"-?\d++(?:\.\d++)?"  # the usual case, first for speed
    r"|(?!\d{1,2}\.\d{1,2}\.\d{4}$)"  # not a date
    r"[-+\u2212<>\u2264\u2265~$\u20ac\xa3('\s]*+"
    r"(?:[.,]?\d[\d.,'\u2019\s]*+(?:[eE][-+]?\d+)?[-%)*\u20ac]?|(?i:inf|infinity))\s*"
)
_PLAIN_NUMBERS = re.compile(r"(?:-?[0-9]++(?:\.[0-9]++)?+(?:\n|$))++")
_SPACED = re.compile(r"[-+]?\d{1,3}(?:[ \xa0\u202f'\u2019]\d{3})+(?:[.,]\d+)?")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[{other}]\d+)?")
    for mark, other in (".,", ",.")
}
_DECIMAL = {mark: re.compile(rf"[-+]?\d*[{mark}]\d+(?:[eE][-+]?\d+)?") for mark in ".,"}


def is_missing(cell: str) -> bool:
    word = cell.strip().lower()
    return word in MISSING or _FORMULA_ERROR.fullmatch(word) is not None


def is_comment(cell: str) -> bool:
    return cell.startswith("#") and not is_missing(cell)


def is_numeral(cell: str) -> bool:
    """Say whether a cell is meant as a number, in any notation, readable or not."""
    return _NUMERAL.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return not (is_numeral(cell) or is_missing(cell))


def is_label(cell: str) -> bool:
    """Say whether a cell is a word, and not a faulty number such as "1.5x" or "####"."""
    return is_word(cell) and not re.match(r"-?\d+\.\d|#[\w#]", cell)


def name_pattern(name: str) -> str:
    """Return what a name shares with the others of a numbered series."""
    return re.sub(r"\d+", "0", name.strip())


def is_whole(cell: str) -> bool:
    return cell.strip().removeprefix("-").isdecimal()


def is_text(cells: Iterable[str]) -> bool:
    """Say whether cells are labels, as opposed to numbers with some mistakes among them."""
    cells = list(cells)
    if _PLAIN_NUMBERS.fullmatch("\n".join(cells)):
        return False
    others = list(filterfalse(_NUMERAL.fullmatch, cells))
    return len(set(filterfalse(is_missing, others))) > len(cells) - len(others)


def is_fractional(cells: Sequence[str]) -> bool:
    """Say whether most of the numbers among the cells have a fractional part."""
    numerals = [cell for cell in cells if is_numeral(cell)]
    return 2 * sum(bool(re.search(r"[.,]\d*[1-9]", cell)) for cell in numerals) > len(numerals)


def label_cells(cells: Sequence[str]) -> list[str]:
    """Blank the cells that say "unknown". "None" is a label: no treatment, for example."""
    labels = {
        cell: "" if is_missing(cell) and cell.lower() != "none" else cell.strip()
        for cell in set(cells)
    }
    return list(map(labels.__getitem__, cells))


@dataclass(frozen=True)
class Notation:
    """How a table writes its numbers. `grouped` allows the other mark between thousands."""

    decimal: str = "."
    grouped: bool = False

    @property
    def other_mark(self) -> str:
        return "," if self.decimal == "." else "."

    def number(self, cell: str) -> float | None:
        """Return a cell's value, NaN if it is missing, or None if it is not a number."""
        text = cell.strip().replace("\u2212", "-")
        if self.other_mark in text and not is_missing(text):
            if not (self.grouped and _GROUPED[self.other_mark].fullmatch(text)):
                return None
            text = text.replace(self.other_mark, "")
        try:
            return None if "_" in text else float(text.replace(",", "."))
        except ValueError:
            if _SPACED.fullmatch(text):
                return float(re.sub(r"[^-\d.]", "", text.replace(",", ".")))
            return math.nan if is_missing(text) else None


def notation_of(cells: Sequence[str], separator: str) -> Notation:
    """Tell the notation from the cells that can be read in one way only.

    It takes two cells to depart from the usual, so that one typo stays an error.
    """
    if separator != ";" and not re.search(r",|\.\d{3}\.", "\n".join(cells)):
        return Notation()
    marked = [cell.strip() for cell in cells if "," in cell or "." in cell]
    marked = [re.sub(r"[^-\d.,]", "", cell) if _SPACED.fullmatch(cell) else cell for cell in marked]
    decimal = {mark: [cell for cell in marked if _DECIMAL[mark].fullmatch(cell)] for mark in ".,"}
    grouped = {mark: [cell for cell in marked if _GROUPED[mark].fullmatch(cell)] for mark in ".,"}
    votes = {
        mark: sum(not _GROUPED[mark].fullmatch(cell) for cell in decimal[mark])
        + sum(not _DECIMAL[other].fullmatch(cell) for cell in grouped[other])
        for mark, other in (".,", ",.")
    }
    # Among semicolons, 3.210 beside 122 may be a thousand times either: refuse it.
    doubtful = not votes["."] and 2 < len(grouped["."]) < sum(map(is_numeral, cells))
    usual = separator == ";" and (doubtful or len(decimal[","]) > len(decimal["."]))
    if usual or votes[","] > max(1, votes["."]):
        return Notation(",", len(grouped["."]) > 1 and votes[","] > 1)
    return Notation(".", len(grouped[","]) > 1 and votes["."] > 1)
