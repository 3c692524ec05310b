"""Exchanging a set of files for another, in steps that a later process can undo."""

import json
import os
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from widetree.io.writers.manifest import checksum

_SCRATCH = ".partial-widetree-save"


class Swap:
    """The scratch folder of a save. Its owner must hold the folder's lock.

    Every old file leaves before the first new one arrives, so the folder never shows files of two
    runs. For as long as the journal exists, the exchange is unfinished and `tidy` reverses it.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Not mkdtemp: on Windows its owner-only access would stay with the files.
        self.scratch = folder / _SCRATCH
        self.incoming = self.scratch / "new"
        self.outgoing = self.scratch / "old"
        self.journal = self.scratch / "journal.json"

    @staticmethod
    def is_incoming(path: Path) -> bool:
        return path == Swap(path.parent.parent).incoming

    def commit(self, stale: Iterable[str]) -> None:
        """Move the incoming files into the folder, and take out those named in `stale`."""
        arrivals = {file.name: checksum(file) for file in sorted(self.incoming.iterdir())}
        self.outgoing.mkdir()
        draft = self.journal.with_suffix(".draft")
        draft.write_text(json.dumps(arrivals), "utf-8")
        draft.replace(self.journal)
        with _uninterrupted():
            try:
                for name in (*arrivals, *stale):
                    if os.path.lexists(self.folder / name):
                        (self.folder / name).replace(self.outgoing / name)
                for name in arrivals:
                    (self.incoming / name).replace(self.folder / name)
            except OSError as error:
                advice = "if it is open in another program, close it"
                message = f"{name} cannot be replaced ({error.strerror or error}); {advice}"
                raise OSError(error.errno, message) from error
            self.journal.unlink()

    def tidy(self) -> None:
        """Undo an unfinished exchange, and remove the scratch folder."""
        with _uninterrupted():
            if self.journal.exists():
                self._undo()
                self.journal.unlink()
            shutil.rmtree(self.scratch, ignore_errors=True)

    def _undo(self) -> None:
        arrivals = json.loads(self.journal.read_bytes())
        for file in sorted(self.folder.iterdir()):
            arrived = file.name in arrivals and not (self.incoming / file.name).exists()
            # Since a run was killed, the user may have changed a file or put in their own.
            if arrived and checksum(file) == arrivals[file.name]:
                shutil.move(file, self.incoming / file.name)
        for file in sorted(self.outgoing.iterdir()):
            if not os.path.lexists(self.folder / file.name):
                shutil.move(file, self.folder / file.name)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ignore Ctrl-C for a moment, so that it cannot leave the folder half changed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
