"""Chemical fingerprints in the FPS format."""

import re

import numpy as np

from widetree._runtime.errors import InputError
from widetree._runtime.memory import reserve
from widetree.io.formats.data_file import DataFile
from widetree.io.tables.table import Table
from widetree.matrices.quoting import quoted


def read_fps(file: DataFile) -> Table | None:
    """Read a hexadecimal fingerprint and a name from each line, into one byte a bit."""
    if file.suffix != ".fps" and not file.lines[0].startswith("#FPS1"):
        return None
    bits = None
    names: list[str] = []
    packed: list[bytes] = []
    for number, line in enumerate(file.lines, 1):
        if line.startswith("#") or line.isspace():
            if declared := re.fullmatch(r"#num_bits=([0-9]{1,9})\s*", line):
                bits = int(declared[1])
            continue
        digits, *rest = line.strip().split("\t") if "\t" in line else line.strip().split(None, 1)
        try:
            fingerprint = bytes.fromhex(digits)
        except ValueError as error:
            raise InputError(f"line {number}: {quoted(digits)} is not hexadecimal") from error
        if not packed:
            size = len(fingerprint) if bits is None else -(-bits // 8)
        if len(fingerprint) != size:
            raise InputError(f"line {number} has {len(fingerprint):,} bytes, but needs {size:,}")
        packed.append(fingerprint)
        names.append(rest[0].strip() if rest else str(len(names)))
    if not packed:
        raise InputError("the file holds no fingerprints")
    reserve(9 * size * len(packed), f"unpacking {len(packed):,} fingerprints")
    table = np.frombuffer(b"".join(packed), np.uint8).reshape(len(packed), size)
    values = np.unpackbits(table, axis=1, count=bits and min(bits, 8 * size), bitorder="little")
    return Table(values, "FPS", names, samples="rows")
