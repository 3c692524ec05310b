"""Parsing many plainly written numbers at once, with Arrow's CSV reader.

Arrow releases the GIL, rounds correctly, rejects a number with anything stuck to it, and works in a
forked process. It has a fixed cost for each column, so all the cells are given to it as one.
"""

import functools

from widetree._runtime.arrays import Floats
from widetree._runtime.memory import reserve_addresses
from widetree.io.cells import MISSING

_MISSING = sorted({spelt for word in MISSING for spelt in (word, word.upper(), word.title())})


@functools.cache
def load_parser() -> None:
    """Load Arrow, or refuse: short of addresses for its libraries and threads, it would abort."""
    reserve_addresses(0.3e9, "reading text")
    import pyarrow.csv  # noqa: F401


def parse_numbers(cells: bytes, decimal: str, out: Floats) -> bool:
    """Fill `out` from text with a cell on each line. Return False unless all are plain."""
    import pyarrow as pa
    from pyarrow import csv

    # Arrow's own allocator claims a gigabyte of addresses, which `ulimit -v` counts.
    pool = pa.system_memory_pool()
    try:
        table = csv.read_csv(
            pa.BufferReader(cells),
            csv.ReadOptions(use_threads=False, block_size=len(cells), column_names=["value"]),
            csv.ParseOptions(delimiter="\t", quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types={"value": pa.float64()}, null_values=_MISSING, decimal_point=decimal
            ),
            memory_pool=pool,
        )
    except pa.ArrowInvalid:
        return False
    if table.num_rows != out.size:
        return False
    # A column's own to_numpy would import pandas, which takes longer than reading most files.
    (batch,) = table.combine_chunks(pool).to_batches()
    out[:] = batch.to_tensor(null_to_nan=True, memory_pool=pool).to_numpy().reshape(out.shape)
    return True
