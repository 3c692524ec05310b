"""What every reader is given: a file, and the user's choices within it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from widetree.data.columns.selection import Selection
from widetree.io.tables.lines import read_lines

_COMPRESSED = (".gz", ".bz2", ".xz", ".zip")


@dataclass(frozen=True)
class DataFile:
    """A file to read. Its text is loaded once, however many readers look at it."""

    path: Path
    selection: Selection

    @property
    def suffix(self) -> str:
        """The ending that tells the format, which comes before that of any compression."""
        name = Path(self.path.name.lower())
        return Path(name.stem).suffix if name.suffix in _COMPRESSED else name.suffix

    @cached_property
    def lines(self) -> list[str]:
        return read_lines(self.path)
