"""`widetree cluster`."""

import argparse
from pathlib import Path
from typing import Any

from widetree.cli.input import add_input_options, read_input
from widetree.cli.resources import add_resource_options, memory_size

_OUTPUTS = ("clusters.csv", "tree.nwk", "run.json", "report.html", "result.npz")
_FIGURES = ("dendrogram", "heatmap", "boundaries")
_TREEVIEW = ("treeview.cdt", "treeview.atr")
_PASSED_ON = (
    *("method", "metric", "optimal_ordering", "transform", "top_features", "standardise"),
    *("k", "height", "min_size", "alpha", "groups", "seed", "threads", "memory", "client"),
)


def add_commands(commands: Any) -> None:
    summary = "cluster the samples of a file, and write a table, a tree and a report"
    parser = commands.add_parser("cluster", help=summary, description=f"{summary.capitalize()}.")
    add_input_options(parser)
    tree = parser.add_argument_group("tree (with neither option, the noise-corrected default)")
    tree.add_argument(
        "--method",
        metavar="M",
        help="single, complete, average, weighted, ward, centroid or median",
    )
    tree.add_argument(
        "--metric",
        metavar="M",
        help="euclidean, cosine, correlation, spearman, centred-correlation, cityblock, jaccard, "
        "tanimoto, diffused, graded, deflated, madd, precomputed, or another of SciPy's",
    )
    tree.add_argument(
        "--optimal-ordering", action="store_true", help="put the most similar leaves side by side"
    )
    clusters = parser.add_argument_group("clusters (by default, the best supported level)")
    cut = clusters.add_mutually_exclusive_group()
    cut.add_argument(
        "-k",
        type=_count_or_finest,
        help="cut into exactly K clusters, or with finest, at every significant split",
    )
    cut.add_argument("--height", type=float, metavar="H", help="keep the merges at or below H")
    clusters.add_argument(
        "--min-size", type=int, default=1, metavar="N", help="leave smaller groups in cluster 0"
    )
    clusters.add_argument("--alpha", type=float, default=0.05, help="the tests' level (0.05)")
    clusters.add_argument("--groups", metavar="NAME", help="the annotation to diagnose")
    clusters.add_argument("--seed", type=int, default=0, help="the random seed (0)")
    output = parser.add_argument_group("output")
    output.add_argument(
        "--out", default="widetree-out", metavar="DIR", help="the folder to write (widetree-out)"
    )
    output.add_argument(
        "--figures",
        action="append",
        default=[],
        choices=("png", "svg", "pdf"),
        help="also write the dendrogram, heatmap and boundary plot; repeat for more formats",
    )
    output.add_argument("--treeview", action="store_true", help="also write files for TreeView")
    add_resource_options(parser).add_argument(
        "--memory",
        type=memory_size,
        metavar="SIZE",
        help="a budget such as 8GB (what is available)",
    )
    parser.set_defaults(run=_run)


def _count_or_finest(text: str) -> int | str:
    try:
        return text if text == "finest" else int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a number or finest; got {text!r}") from None


def _run(options: argparse.Namespace) -> None:
    from widetree.io.writers.staging import check_output

    folder = Path(options.out)
    check_output(folder, _output_names(options))
    data = read_input(options)
    from widetree.pipeline.clustering import cluster

    result = cluster(data, **{name: getattr(options, name) for name in _PASSED_ON})
    steps = [step for step in result.preparation["steps"] if step not in result.summary]
    print(*steps, f"Built the tree by {result.built_by}.", result.summary, sep="\n", flush=True)
    print(result.diagnosis.verdict, flush=True)
    written = result.save(folder, figures=options.figures, treeview=options.treeview)
    print(f"Wrote {', '.join(file.name for file in written)} to {folder}.")
    stems = (*_FIGURES, "treeview")
    older = {file for stem in stems for file in folder.glob(f"{stem}.*")} - set(written)
    if older:
        print(f"Not from this run: {', '.join(sorted(file.name for file in older))}.")


def _output_names(options: argparse.Namespace) -> list[str]:
    figures = [f"{name}.{format}" for name in _FIGURES for format in options.figures]
    return [*_OUTPUTS, *figures, *(_TREEVIEW if options.treeview else ())]
