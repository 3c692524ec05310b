"""The hidden list, in each output folder, of the files that widetree wrote there."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from widetree.io.writers.unlisted_files import main_file, recognise

MANIFEST = ".widetree.json"


class Entry(NamedTuple):
    sha256: str | None
    main_file: str | None  # of the run that wrote it, such as clusters.csv


class Manifest:
    """Which of a folder's files are widetree's, and which of those belong together."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        present = {file.name for file in folder.iterdir()}
        listed = {name: entry for name, entry in _read(folder).items() if name in present}
        known_runs = {entry.main_file for entry in listed.values()}
        self.entries = {
            file.name: Entry(checksum(file), main)
            for file, main in recognise(folder, present - listed.keys(), known_runs)
        } | listed

    def owns(self, name: str) -> bool:
        """Say whether the file is just as widetree left it."""
        written = self.entries[name].sha256 if name in self.entries else None
        return written is not None and written == checksum(self.folder / name)

    def outdated_by(self, files: Sequence[Path]) -> list[str]:
        """Name the files of the last run of this kind that have no successor among `files`."""
        names = [file.name for file in files]
        main = main_file(names)
        return [
            name
            for name, entry in self.entries.items()
            if entry.main_file == main and name not in names and self.owns(name)
        ]

    def updated(self, files: Sequence[Path]) -> str:
        """Return the text of the list once `files` have arrived."""
        main, gone = main_file([file.name for file in files]), self.outdated_by(files)
        entries = {name: entry for name, entry in self.entries.items() if name not in gone}
        entries |= {file.name: Entry(checksum(file), main) for file in files}
        listed = {name: entries[name]._asdict() for name in sorted(entries)}
        return json.dumps({"files": listed}, indent=2) + "\n"


def checksum(path: Path) -> str | None:
    """Return a plain file's SHA-256. Links and folders, which widetree never writes, have none."""
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read(folder: Path) -> dict[str, Entry]:
    try:
        listed = json.loads((folder / MANIFEST).read_bytes())["files"]
        return {name: Entry(**entry) for name, entry in listed.items()}
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        return {}  # the files are then judged by their contents
