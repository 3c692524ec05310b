"""The commands predict, simulate, plan and reproduce."""

import argparse
import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from widetree._runtime.errors import TooLargeError, one_of
from widetree.cli.models import add_model_options, count, read_model
from widetree.cli.resources import add_resource_options
from widetree.cli.tables import cell_text, print_json, print_table

if TYPE_CHECKING:
    from widetree.theory.models.mixture import Mixture


def add_commands(commands: Any) -> None:
    def add(name: str, summary: str, run: Any) -> Any:
        parser = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        parser.set_defaults(run=run)
        parser.add_argument("--json", action="store_true", help="print JSON")
        return parser

    predict = add("predict", "say what tree a model gives as the dimension grows", _predict)
    simulate = add("simulate", "estimate the probability of each behaviour", _simulate)
    plan = add("plan", "find the features, samples or gap that separate the groups", _plan)
    reproduce = add("reproduce", "write the papers' tables and figures", _reproduce)

    for parser in (predict, simulate, plan):
        add_model_options(parser, dimensions=parser is simulate)
        parser.add_argument(
            "--method",
            nargs="+",
            default=["ward"] if parser is plan else ["all"],
            metavar="M",
            help="single, complete, average, weighted, ward, centroid, median or all "
            f"(default: {'ward' if parser is plan else 'all'})",
        )
    for parser in (simulate, plan, reproduce):
        default = None if parser is plan else 1000
        parser.add_argument("--replicates", type=count, default=default, help="trees a setting")
        parser.add_argument("--seed", type=int, default=0, help="default: 0")
        add_resource_options(parser)

    predict.add_argument(
        "--alpha", type=float, default=0, help="the quieter group has d^ALPHA samples"
    )
    predict.add_argument("--beta", type=float, default=0, help="the other has d^BETA (default: 0)")
    simulate.add_argument("--confidence", type=float, default=0.95, help="default: 0.95")
    plan.add_argument(
        "--vary",
        nargs="+",
        choices=("features", "samples", "gap"),
        default=("features", "samples", "gap"),
        help="what may change (default: each in turn)",
    )
    plan.add_argument("--probability", type=float, default=0.95, help="the target (default: 0.95)")
    plan.add_argument("--most-features", type=count, metavar="D", help="end the search here")
    plan.add_argument("--most-samples", type=count, metavar="N", help="default: 500")
    reproduce.add_argument(
        "--out", default="reproduction", metavar="DIR", help="default: reproduction"
    )


def _predict(options: argparse.Namespace) -> None:
    model = read_model(options)
    records = [_prediction(model, method, options) for method in _methods(options)]
    facts = _facts(model)
    if options.json:
        return print_json({"model": facts, "predictions": records})
    for name, value in facts.items():
        print(f"{name.replace('_', ' '):<16}{cell_text(value)}")
    print()
    columns = ["method", "behaviour", "threshold", "margin", "guarantee", "separated", "theorem"]
    rows = [record | {"guarantee": _guarantee(record["bounds"])} for record in records]
    print_table(rows, [name for name in columns if any(row[name] is not None for row in rows)])
    notes: dict[str, list[str]] = {}
    for record in records:
        for note in record["notes"]:
            notes.setdefault(note, []).append(record["method"])
    for note, methods in notes.items():
        print(f"\n{', '.join(methods)}: {note}")


def _prediction(model: "Mixture", method: str, options: argparse.Namespace) -> dict[str, Any]:
    from widetree.theory.bounds.events import TAILS
    from widetree.theory.bounds.guarantees import bound, has_bound
    from widetree.theory.limits.prediction import predict

    prediction = predict(model, method, alpha=options.alpha, beta=options.beta)
    record = dict(vars(prediction))
    limit = record.pop("limit")
    record["separated"] = limit and limit.separated
    record["limit_tree"] = limit and limit.tree.to_newick()
    record["bounds"] = {}
    if has_bound(model, method):
        try:
            record["bounds"] = {tails: asdict(bound(model, method, tails)) for tails in TAILS}
        except TooLargeError as error:
            record["notes"] = (*prediction.notes, f"No guarantee: {error}.")
    return record


def _guarantee(bounds: Mapping[str, Any]) -> str | None:
    if not bounds or (best := bounds["exact"])["probability"] < 1e-4:
        return None
    return f"P({best['behaviour']}) >= {min(math.floor(best['probability'] * 1e4), 9999) / 1e4}"


def _facts(model: "Mixture") -> dict[str, Any]:
    return {
        "sizes": model.sizes,
        "dimension": model.dimension,
        "distribution": str(model.distribution),
        "mean_gaps": model.mean_gaps.tolist(),
        "traces": model.traces.tolist(),
        "squared_traces": model.squared_traces.tolist(),
        "norm_variances": model.norm_variances.tolist(),
        "conditions": asdict(model.conditions),
    }


def _simulate(options: argparse.Namespace) -> None:
    from widetree._runtime.memory import reserve_addresses

    reserve_addresses(1.3e9, "simulate")
    from widetree.theory.simulation.probabilities import simulate_grid

    table = simulate_grid(
        read_model(options),
        _methods(options),
        dimensions=options.dimension,
        confidence=options.confidence,
        **_simulation_keywords(options),
    ).drop("model")
    if options.json:
        return print_json(table.to_dicts())
    rows: dict[tuple[int, str], dict[str, Any]] = {}
    for record in table.iter_rows(named=True):
        key = record["dimension"], record["method"]
        row = rows.setdefault(key, {"dimension": key[0], "method": key[1]})
        row[record["behaviour"]] = "{probability:.3f} ({lower:.3f}-{upper:.3f})".format(**record)
    print_table(list(rows.values()), list(row))
    print(f"\n{options.replicates:,} replicates; {100 * options.confidence:g}% intervals.")


def _plan(options: argparse.Namespace) -> None:
    from widetree.theory.simulation.planning import plan

    model, records = read_model(options), []
    limits = {"features": options.most_features, "samples": options.most_samples, "gap": None}
    for method in _methods(options):
        for vary in options.vary:
            answer = plan(
                model,
                method,
                vary,
                options.probability,
                most=limits[vary],
                **_simulation_keywords(options),
            )
            if not options.json:
                print(answer.summary, flush=True)
            simulated = {
                "separation": answer.simulation.separation,
                "interval": answer.simulation.separation_interval,
            }
            parts = {"model": _facts(answer.model), "simulation": simulated}
            records.append({"method": method} | vars(answer) | parts)
    if options.json:
        print_json(records)


def _reproduce(options: argparse.Namespace) -> None:
    from widetree._runtime.memory import reserve_addresses

    reserve_addresses(1.9e9, "reproduce")
    from widetree.plot.reproduction import reproduce

    tables = reproduce(options.out, **_simulation_keywords(options))
    if options.json:
        names = "chi_squared", "degrees_of_freedom", "p_value"
        fit = {name: getattr(tables, name) for name in names}
        return print_json(fit | {"rows": tables.to_frame().to_dicts()})
    print(
        f"{len(tables.rows)} published rows: chi-squared {tables.chi_squared:.1f} on "
        f"{tables.degrees_of_freedom} degrees of freedom, p = {tables.p_value:.2g}.\n"
        f"The tables and figures are in {options.out}."
    )


def _simulation_keywords(options: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in ("replicates", "seed", "threads", "client")}


def _methods(options: argparse.Namespace) -> list[str]:
    from widetree.engines.updates import METHODS

    names = [one_of("method", name, (*METHODS, "all")) for name in options.method]
    return list(METHODS) if "all" in names else names
