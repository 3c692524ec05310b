"""The mean gap that each linkage needs to separate two groups as the dimension grows."""

from widetree._runtime.errors import one_of
from widetree.engines.updates import METHODS


def limit_threshold(method: str, smaller_trace: float, larger_trace: float, size: int) -> float:
    """Return the |mu1 - mu2|^2 above which the limit is A* and below which it is a chain.

    `size` counts the samples of the group with the smaller trace.
    """
    match one_of("method", method, METHODS):
        case "ward":
            return (larger_trace - smaller_trace) / size
        case "centroid":
            return larger_trace - smaller_trace / size
        case "median":
            return larger_trace - smaller_trace * (1 + 2 * 4.0 ** (1 - size)) / 3
        case _:
            return larger_trace - smaller_trace
