"""Where a grid has its header, names, labels and numbers."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    """The parts of a grid.

    Rows `start` to `stop` hold the data. `header` has a heading for each of `width` columns, or
    none. Columns before `lead` are not data, and `names` is the one that names the rows. In a
    `strict` layout, all the others must hold numbers, or those in `data` if it lists any. The
    columns' annotations are in `label_rows`, or already taken from the header as `labels`.
    """

    header: Sequence[str]
    width: int
    start: int
    stop: int
    lead: int
    names: int | None
    label_rows: Sequence[int] = ()
    strict: bool = True
    ragged: bool = False
    notes: Sequence[str] = ()
    data: Sequence[int] = ()
    labels: Sequence[tuple[str, Sequence[str]]] = ()

    def heading(self, column: int) -> str:
        return self.header[column].strip() if self.header else ""
