"""The command diagnose."""

import argparse
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from widetree._runtime.errors import whole_number
from widetree.cli.input import add_input_options, read_input
from widetree.cli.resources import add_resource_options
from widetree.cli.tables import print_table
from widetree.matrices.quoting import listed

if TYPE_CHECKING:
    from widetree.diagnosis.diagnose import Diagnosis
    from widetree.diagnosis.pairs import Pair


def add_commands(commands: Any) -> None:
    summary = "say whether a tree of these data is an artefact of unequal noise"
    parser = commands.add_parser("diagnose", help=summary, description=f"{summary.capitalize()}.")
    parser.set_defaults(run=_diagnose)
    add_input_options(parser)
    add = parser.add_argument_group("diagnosis").add_argument
    add(
        "--groups",
        metavar="COLUMN",
        help="the annotation that holds known groups, or none (default: the first with groups)",
    )
    add("--method", metavar="M", help="the linkage of the tree to diagnose (default: average)")
    add("--metric", metavar="M", help="its metric (default: euclidean)")
    add(
        "--pairs",
        type=int,
        default=3,
        metavar="N",
        help="how many pairs of groups to print, those most at risk first (default: 3)",
    )
    add("--replicates", type=int, help="simulated trees a pair (default: up to 1,000, by size)")
    add("--out", metavar="DIR", help="write noise.csv, pairs.csv and boundaries.png here")
    add("--seed", type=int, default=0, help="default: 0")
    add_resource_options(parser)


def _diagnose(options: argparse.Namespace) -> None:
    from widetree.data.preparation import prepare
    from widetree.diagnosis.diagnose import diagnose
    from widetree.io.writers.staging import check_output

    shown = whole_number("--pairs", options.pairs, 0)
    if options.replicates is not None:
        whole_number("--replicates", options.replicates, 1)
    if options.out:
        check_output(options.out, ("noise.csv", "pairs.csv", "boundaries.png"))
    prepared = prepare(
        read_input(options),
        transform=options.transform,
        metric=options.metric,
        top_features=options.top_features,
        standardise=options.standardise,
        threads=options.threads,
    )
    for step in prepared.steps:
        print(step)
    data = prepared.dataset
    heading = data.first_grouping() if options.groups is None else options.groups
    if heading == "none" and heading not in data.annotations:
        heading = None
    found = diagnose(
        data,
        heading,
        method=options.method,
        metric=options.metric,
        seed=options.seed,
        threads=options.threads,
        client=options.client,
    )
    if heading is not None:
        print(f"Groups are from the annotation {heading!r}.")
    if found.skipped_groups:
        print(f"Groups too small to compare: {listed(found.skipped_groups)}.")
    print(f"\n{textwrap.fill(found.verdict, 100)}", flush=True)

    pairs = sorted(found.pairs, key=lambda pair: pair.risk, reverse=True)
    linkages = []
    for place, pair in enumerate(pairs if options.out else pairs[:shown]):
        linkages.append(_linkages(pair, options))
        if place < shown:
            _print_pair(pair, linkages[-1])
    if len(pairs) > shown:
        print(f"\nThese are {shown} of {len(pairs):,} pairs: --pairs prints more; --out saves all.")
    if options.out:
        _save(options.out, found, data.sample_names, list(zip(pairs, linkages, strict=True)))
        print(f"\nSaved in {options.out}.")


def _linkages(pair: "Pair", options: argparse.Namespace) -> list[dict[str, Any]]:
    from widetree.theory.behaviours import Behaviour

    chances = pair.model and pair.simulate(
        options.replicates, options.seed, threads=options.threads
    )
    return [
        {
            "method": method,
            "threshold": threshold,
            "predicted": pair.predicted[method],
            "probability": chances and chances[method][pair.predicted[method]],
            "observed": pair.observed[method],
        }
        | {f"P({each})": chances and chances[method][each] for each in Behaviour}
        for method, threshold in pair.thresholds.items()
    ]


def _print_pair(pair: "Pair", linkages: list[dict[str, Any]]) -> None:
    (quiet, noisy), (n, m) = pair.groups, pair.sizes
    print(f"\n{quiet!r} ({n:,} samples) and the noisier {noisy!r} ({m:,})")
    for name, estimate, ends in (
        ("mean gap", pair.mean_gap, pair.mean_gap_interval),
        ("trace gap", pair.trace_gap, pair.trace_gap_interval),
    ):
        interval = "" if ends is None else f" (95% interval {ends[0]:.6g} to {ends[1]:.6g})"
        print(f"{name:<21}{estimate:.6g}{interval}")
    if pair.fluctuation is None:
        print("Intervals and probabilities need 4 samples in each group.")
    else:
        print(f"{'effective dimension':<21}{pair.effective_dimension:,.0f}")
        unmet = "do not look met, so rely on the probabilities"
        met = "look met" if pair.assumptions_met else unmet
        print(f"{'assumptions':<21}{met} (fluctuation {pair.fluctuation:.2g})")
    rounded = [
        {
            name: round(cell, 3) if name[0] in "pP" and isinstance(cell, float) else cell
            for name, cell in row.items()
        }
        for row in linkages
    ]
    print_table(rounded, [name for name, cell in linkages[0].items() if cell is not None])


def _save(
    folder: str,
    found: "Diagnosis",
    names: Sequence[str],
    pairs: list[tuple["Pair", list[dict[str, Any]]]],
) -> None:
    from matplotlib.figure import Figure

    from widetree.io.spreadsheet import write_csv
    from widetree.io.writers.staging import staged
    from widetree.plot.boundaries import plot_boundaries

    figure = Figure((6.4, 5.2), layout="constrained")
    plot_boundaries(found, figure.add_subplot())
    rows = [_estimates(pair) | linkage for pair, linkages in pairs for linkage in linkages]
    noise: dict[str, Any] = {"sample": names, "noise": found.noise, "outlier": found.outliers}
    with staged(folder) as scratch:
        write_csv(scratch / "noise.csv", noise)
        if rows:
            write_csv(scratch / "pairs.csv", {key: [row[key] for row in rows] for key in rows[0]})
        figure.savefig(scratch / "boundaries.png", dpi=150)


def _estimates(pair: "Pair") -> dict[str, Any]:
    record: dict[str, Any] = {}
    record["quieter"], record["noisier"] = pair.groups
    record["quieter_size"], record["noisier_size"] = pair.sizes
    for gap in ("mean_gap", "trace_gap"):
        record[gap] = getattr(pair, gap)
        ends = getattr(pair, f"{gap}_interval")
        record[f"{gap}_low"], record[f"{gap}_high"] = ends or (None, None)
    for name in ("effective_dimension", "fluctuation", "assumptions_met"):
        record[name] = getattr(pair, name)
    return record
