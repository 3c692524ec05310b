"""Values and names as text, for annotations and messages."""

import math
from collections.abc import Sequence


def as_label(value: object) -> str:
    """Write a typed value as it would be typed."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def listed(names: Sequence[str], most: int = 3) -> str:
    """Quote the first few names, for a message."""
    shown = ", ".join(quoted(name) for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")
