"""Values and names as text, for annotations and messages."""

import math
import re
from collections.abc import Sequence

# Samples are often named by the paths of their files. A ratio such as "CD4/CD8" is no path.
_FOLDERS = re.compile(r"^(?:(?:[A-Za-z]:|~)?[/\\].*[/\\]|.*[/\\](?=[^/\\]+\.[A-Za-z]\w{0,4}$))")


def as_label(value: object) -> str:
    """Write a typed value as it would be typed."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def listed(names: Sequence[str], most: int = 3) -> str:
    """Quote the first few names, without their folders, for a message."""
    shown = ", ".join(quoted(_FOLDERS.sub("", name) or name) for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")
