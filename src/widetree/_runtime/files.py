"""Writing files so that a failure leaves the earlier ones intact."""

import os
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from widetree._runtime.errors import InputError


@contextmanager
def staged(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty folder whose files move into `folder` only if the block succeeds."""
    target = Path(folder)
    new = [path for path in (target, *target.parents) if not os.path.lexists(path)]
    try:
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target, prefix=".partial-") as scratch:
            yield Path(scratch)
            files = sorted(Path(scratch).iterdir())
            for file in files:
                if (target / file.name).is_dir():
                    raise InputError(f"cannot write {target / file.name}: it is a folder")
            with _uninterrupted():
                for file in files:
                    file.replace(target / file.name)
    except OSError as error:
        raise OSError(error.errno, f"cannot write to {target}: {error.strerror}") from error
    finally:
        with suppress(OSError):  # rmdir takes only the folders that stayed empty
            for path in new:
                path.rmdir()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ignore Ctrl-C for a moment, so that old and new files are never mixed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
