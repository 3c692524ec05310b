"""A document of JSON values and arrays, in a NumPy archive with checksums and no pickles."""

import json
import zipfile
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np

from widetree._runtime.arrays import Array, frozen

Document: TypeAlias = dict[str, Any]
_Keys: TypeAlias = tuple[str | int, ...]

_DESCRIPTION = "description"


def write_archive(file: Path, document: Document) -> None:
    """Write each array as a member named by its keys, and all else as JSON."""
    arrays: dict[_Keys, Array] = {}
    description = _without_arrays(document, (), arrays)
    with zipfile.ZipFile(file, "w") as archive:
        description["arrays"] = [
            {"keys": keys, "crc32": _write_member(archive, _name(keys), array)}
            for keys, array in arrays.items()
        ]
        text = json.dumps(description)
        _write_member(archive, _DESCRIPTION, np.frombuffer(text.encode(), np.uint8))


class Archive:
    """An archive opened for reading. Any damage raises an error."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._zip = zipfile.ZipFile(stream)
        # NumPy reads only as far as an array's header says, which can skip the ZIP's checksum.
        if (member := self._zip.testzip()) is not None:
            raise ValueError(f"{member} fails its checksum")
        self.description: Document = json.loads(self.array(_DESCRIPTION).tobytes())

    def array(self, name: str) -> Array:
        with self._zip.open(f"{name}.npy") as member:
            return frozen(np.lib.format.read_array(member, allow_pickle=False))

    def document(self) -> Document:
        """Put each array back in its place in the description."""
        for entry in self.description["arrays"]:
            name = _name(entry["keys"])
            if entry["crc32"] != self._zip.getinfo(f"{name}.npy").CRC:
                raise ValueError(f"{name} is not the array that was saved")
            *parents, last = entry["keys"]
            holder = self.description
            for key in parents:
                holder = holder[key]
            holder[last] = self.array(name)
        return self.description


def _without_arrays(value: Any, keys: _Keys, arrays: dict[_Keys, Array]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[keys] = value
        return None
    if isinstance(value, dict):
        return {key: _without_arrays(part, (*keys, key), arrays) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [
            item if type(item) is str else _without_arrays(item, (*keys, at), arrays)
            for at, item in enumerate(value)
        ]
    return value.item() if isinstance(value, np.generic) else value


def _name(keys: _Keys) -> str:
    return ".".join(map(str, keys))


def _write_member(archive: zipfile.ZipFile, name: str, array: Array) -> int:
    """Write one array, and return the checksum of its header and contents."""
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        np.lib.format.write_array(member, array, allow_pickle=False)
    return archive.getinfo(f"{name}.npy").CRC
