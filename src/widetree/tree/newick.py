"""Newick text."""

import re
from collections.abc import Sequence

import numpy as np

from widetree._runtime.arrays import Floats, Ints

# Quotes are a last resort, since ape and ete3 keep them as part of the name. The standard reads a
# bare underscore as a space, but ape, ete3 and Biopython all keep it.
_BARE = re.compile(r"""[^\s\0-\x1f()\[\]'":;,]+""")
_LINE_BREAKS = re.compile(r"[\r\n]+")


def newick(children: Ints, heights: Floats, names: Sequence[str]) -> str:
    count = len(names)
    pairs = children.tolist()
    node_heights = np.concatenate([np.zeros(count), heights])
    lengths = (heights[:, None] - node_heights[children]).tolist()
    parts = []
    pending: list[int | str] = [";", 2 * count - 2]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            parts.append(item)
        elif item < count:
            parts.append(_quoted(names[item]))
        else:
            (left, right), (to_left, to_right) = pairs[item - count], lengths[item - count]
            pending += [f":{to_right!r})", right, f":{to_left!r},", left, "("]
    return "".join(parts)


def _quoted(name: str) -> str:
    if _BARE.fullmatch(name):
        return name
    # The format allows no line break in a label, even in quotes.
    return "'" + _LINE_BREAKS.sub(" ", name).replace("'", "''") + "'"
