"""Lines of text from a file that may be compressed."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from pathlib import Path
from typing import Any, TextIO

from widetree._runtime.errors import InputError, TooLargeError
from widetree._runtime.memory import reserve

_STEP = 2**25
_LONGEST_LINE = 50_000_000
_LINE_OVERHEAD = 60  # the bytes of an empty str in a list
_ADVICE = "save the matrix as .npy, which is read from disk as needed"


def read_lines(path: Path) -> list[str]:
    """Return the lines of a UTF-8 file with their line ends. Other bytes show as \\xNN."""
    with path.open("rb") as stored:
        try:
            with io.TextIOWrapper(_unpacked(stored), "utf-8-sig", "backslashreplace") as text:
                text._CHUNK_SIZE = 2**18  # type: ignore[attr-defined]  # 8 kB is slower
                lines = _within_limits(text, stored, path)
        except (EOFError, OSError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
            raise InputError(f"the file is damaged or cut short ({error})") from error
    if not any(map(str.strip, lines)):
        raise InputError("the file is empty")
    return lines


def _within_limits(text: TextIO, stored: io.BufferedReader, path: Path) -> list[str]:
    lines: list[str] = []
    held = checked = 0
    while line := text.readline(_LONGEST_LINE):
        if len(lines) < 2 and "\0" in line:
            raise InputError(
                "this is not UTF-8 text or another known format; save it as CSV UTF-8, for example"
            )
        if len(line) == _LONGEST_LINE:
            raise TooLargeError(
                f"line {len(lines) + 1} of {path} is longer than the limit of {_LONGEST_LINE:,} "
                f"characters; if the file has not lost its line ends, {_ADVICE}"
            )
        lines.append(line)
        held += len(line) + _LINE_OVERHEAD
        if held > checked + _STEP and stored.seekable():
            # The part read so far tells how large a compressed file will be.
            whole, checked = held * path.stat().st_size / stored.tell(), held
            reserve(2 * whole - held, f"reading {path}", advice=_ADVICE)
    return lines


def _unpacked(stored: io.BufferedReader) -> Any:
    start = stored.peek(10)
    if start.startswith(b"\x1f\x8b"):
        return gzip.open(stored)
    if start.startswith(b"BZh") and start[4:10] == b"1AY&SY":
        return bz2.open(stored)
    if start.startswith(b"\xfd7zXZ"):
        return lzma.open(stored)
    if start.startswith(b"PK\x03\x04"):
        try:
            archive = zipfile.ZipFile(stored)
            names = [
                name
                for name in archive.namelist()
                if not name.endswith("/") and not name.startswith("__MACOSX")
            ]
            if len(names) == 1:
                return archive.open(names[0])
        except (RuntimeError, ValueError) as error:  # a password, or an unknown method
            raise InputError(f"the archive cannot be opened ({error})") from error
        raise InputError(f"the archive holds {len(names)} files; unpack it and give one")
    return stored
