"""One-line errors from whatever goes wrong in reading a file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from widetree._runtime.errors import InputError, WidetreeError


@contextmanager
def library_errors(format: str) -> Iterator[None]:
    """Catch what another library raises on a damaged file, which can be anything."""
    try:
        yield
    except (WidetreeError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a Rust library is not an Exception
        reason = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise InputError(f"this is not a readable {format} file ({reason})") from error


@contextmanager
def errors_naming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put a file's name on what goes wrong in reading it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{os.fspath(path)}: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {os.fspath(path)}: {error.strerror or error}") from error
