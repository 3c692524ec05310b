"""The files of a result."""

import base64
import io
import json
import os
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from widetree._runtime.errors import one_of
from widetree._runtime.progress import log
from widetree.io.spreadsheet import csv_text
from widetree.io.writers.staging import protecting, staged
from widetree.io.writers.treeview import write_treeview
from widetree.pipeline.omitted_values import has_values, values_are_stored
from widetree.pipeline.run import Run
from widetree.pipeline.storage.archive import write_archive
from widetree.pipeline.storage.schema import FORMAT_VERSION, SETTINGS, TESTS, document_of

RESULT_FILE = "result.npz"
FIGURE_FORMATS = ("png", "svg", "pdf")


def write_outputs(
    run: Run,
    folder: str | os.PathLike[str],
    drawings: Mapping[str, Callable[[], Any]],
    figures: Collection[str],
    treeview: bool,
) -> list[Path]:
    formats = [figures] if isinstance(figures, str) else figures
    formats = [one_of("figures", format, FIGURE_FORMATS) for format in formats]
    texts = {
        "clusters.csv": csv_text(run.table()),
        "tree.nwk": run.tree.to_newick() + "\n",
        "run.json": json.dumps(_run_record(run), indent=2) + "\n",
    }
    if has_values(run.dataset):
        texts["report.html"] = _report(run)
    elif report := _own_report(Path(folder), texts["clusters.csv"]):
        texts["report.html"] = report
    with protecting(run.dataset.source), staged(folder) as scratch:
        for name, text in texts.items():
            # Excel takes a CSV for UTF-8 only if it starts with a byte order mark.
            encoding = "utf-8-sig" if name.endswith(".csv") else "utf-8"
            (scratch / name).write_text(text, encoding=encoding, errors="replace", newline="")
        write_archive(scratch / RESULT_FILE, document_of(run))
        for name, draw in drawings.items() if formats else ():
            _save_figure(draw, [(scratch / f"{name}.{format}", format) for format in formats], 200)
        if treeview:
            write_treeview(scratch / "treeview", run.dataset, run.tree)
        others = sorted(file.name for file in scratch.iterdir() if file.name not in texts)
    if "report.html" not in texts:
        log.warning("Left out report.html: it draws the data's values, which this result lacks.")
    elif has_values(run.dataset) and not values_are_stored(run.dataset):
        log.warning(
            f"The copy of the data was left out of {RESULT_FILE}, because it is too large. All the "
            "findings are stored; keep the input for whatever needs its values."
        )
    return [Path(folder, name) for name in (*texts, *others)]


def image_url(draw: Callable[[], Any]) -> str:
    """Return a figure as a data URL."""
    image = io.BytesIO()
    _save_figure(draw, [(image, "png")], 100)
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"


def _save_figure(draw: Callable[[], Any], targets: list[tuple[Any, str]], dpi: int) -> None:
    from matplotlib import pyplot

    figure = draw().figure
    try:
        for target, format in targets:
            figure.savefig(target, format=format, dpi=dpi, bbox_inches="tight")
    finally:
        pyplot.close(figure)


def _report(run: Run) -> str:
    from widetree.report.content import ReportContent
    from widetree.report.page import render

    data = run.dataset
    steps = [*data.notes, *run.preparation["steps"], f"Clustered {data} by {run.built_by}."]
    findings = run.diagnosis, run._findings.significance
    return render(
        ReportContent(data, run.tree, run.labels, run.summary, steps, run.methods, *findings)
    )


def _own_report(folder: Path, table: str) -> str | None:
    """Return the report in a folder that already holds this run, so that saving there keeps it."""
    with suppress(OSError, UnicodeError):
        if (folder / "clusters.csv").read_bytes().decode("utf-8-sig") == table:
            return (folder / "report.html").read_bytes().decode()
    return None


def _run_record(run: Run) -> dict[str, Any]:
    data, significance = run.dataset, run._findings.significance
    parameters = SETTINGS.write(run.settings)
    return {
        "version": run.version,
        "algorithm_version": run.algorithm_version,
        "format_version": FORMAT_VERSION,
        "seed": parameters.pop("seed"),
        "input": {"source": data.file_name, "format": data.format, "notes": data.notes},
        "samples": run.tree.n_samples,
        "values_stored": values_are_stored(data),
        "parameters": parameters,
        "preparation": run.preparation,
        "engine": run.engine,
        "clusters": run.n_clusters,
        "cluster_sizes": np.bincount(run.labels)[1:].tolist(),
        "summary": run.summary,
        "p_value": significance.p_value if significance else None,
        "tests": TESTS.write(significance.nodes) if significance else None,
        "verdict": run.diagnosis.verdict,
        "methods": run.methods,
    }
