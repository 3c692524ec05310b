"""The options that describe a mixture, for predict, simulate and plan."""

import argparse
from typing import TYPE_CHECKING, Any

from widetree._runtime.errors import InputError

if TYPE_CHECKING:
    from widetree.theory.models.mixture import Mixture


def add_model_options(parser: argparse.ArgumentParser, dimensions: bool = False) -> None:
    model = parser.add_argument_group("model", "Give one value a group, or one for all groups.")
    add = model.add_argument
    add("--sizes", type=count, nargs="+", required=True, metavar="N", help="samples in each group")
    add(
        "-d",
        "--dimension",
        type=count,
        nargs="+" if dimensions else 1,
        required=True,
        metavar="D",
        help="features, such as 4000 or 1e12" + "; several make a grid" * dimensions,
    )
    add(
        "--means",
        type=numbers,
        nargs="+",
        default=[[0.0]],
        metavar="M",
        help="the mean of every feature (default: 0), or a pattern such as 1,0,0 that repeats",
    )
    add(
        "--variances",
        type=numbers,
        nargs="+",
        default=[[1.0]],
        metavar="V",
        help="the variance of every feature (default: 1), or a pattern that repeats",
    )
    add("--correlations", type=float, nargs="+", default=[0.0], metavar="R", help="AR(1) features")
    add(
        "--spikes",
        type=numbers,
        nargs="+",
        default=[[]],
        metavar="S",
        help="leading eigenvalues, such as 500,100",
    )
    add("--growth", type=float, default=0.0, help="spikes grow as the dimension to this power")
    add(
        "--distribution",
        default="gaussian",
        help="gaussian (default), t, independent-t, uniform, laplace or exponential",
    )
    add("--degrees-of-freedom", type=float, metavar="DF", help="for t and independent-t")


def read_model(options: argparse.Namespace) -> "Mixture":
    """Return the model at the first of its dimensions."""
    import numpy as np

    from widetree.theory.models.covariance import Covariance
    from widetree.theory.models.mixture import Mixture
    from widetree.theory.models.parameters import per_group

    def each(name: str) -> list[Any]:
        given, groups = getattr(options, name), len(options.sizes)
        return given * groups if len(given) == 1 else per_group(name, given, groups)

    means, variances, spikes = each("means"), each("variances"), each("spikes")
    periods = {len(row) for row in means + variances} - {1}
    if len(periods) > 1:
        raise InputError(f"the patterns of means and variances differ in length: {sorted(periods)}")
    # The model starts with whole patterns, and room for its spikes.
    period = max(periods, default=1)
    start = period * (max(map(len, spikes)) + 1)

    def tiled(row: list[float]) -> Any:
        return row if len(row) == 1 else np.resize(row, start)

    covariances = [
        Covariance(tiled(row), spikes=leading, growth=options.growth, correlation=correlation)
        for row, leading, correlation in zip(variances, spikes, each("correlations"), strict=True)
    ]
    return Mixture(
        options.sizes,
        start,
        list(map(tiled, means)),
        covariances,
        distribution=options.distribution,
        degrees_of_freedom=options.degrees_of_freedom,
    ).with_dimension(options.dimension[0])


def count(text: str) -> int:
    """Read a whole number, which may be written as 1e6."""
    value = float(text)
    if not value.is_integer():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(value)


def numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]
