"""The report: one HTML page that holds its own data, style and script."""

import base64
import functools
import hashlib
from pathlib import Path

import jinja2
import numpy as np

from widetree._runtime.version import __version__
from widetree.matrices.dataset import Dataset
from widetree.plot import palette
from widetree.plot.boundary_map import boundary_map
from widetree.plot.heatmap_cells import HeatmapCells, heatmap_cells
from widetree.plot.strips import Strip, brief, strips_for
from widetree.report.content import ReportContent
from widetree.report.payload import payload
from widetree.report.tables import tables_for
from widetree.tree.layout import lay_out

_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPTS = "model.js", "chart.js", "controls.js"
_MOST_COLUMNS = 5000


def render(content: ReportContent) -> str:
    """Return the page. Write it as UTF-8."""
    dataset, significance = content.dataset, content.significance
    layout = lay_out(content.tree, content.labels, split=True)
    grid = heatmap_cells(dataset, layout, _MOST_COLUMNS)
    strips = strips_for(dataset.annotations, content.tree.n_samples)
    p_values = {test.node: test.p_value for test in significance.nodes} if significance else {}
    script = "\n".join(['"use strict";', *map(_text_of, _SCRIPTS)])
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    samples, features = dataset.values.shape
    return _template().render(
        content=content,
        title=f"Clusters in {dataset.file_name}" if dataset.source else "Clusters",
        shape=(
            f"Distances between {samples:,} samples"
            if dataset.distances
            else f"{samples:,} samples, {features:,} feature{'s' * (features != 1)}"
        ),
        captions=_captions(dataset, grid, strips),
        boundaries=content.diagnosis and boundary_map(content.diagnosis),
        palette=palette,
        tables=tables_for(content),
        data=payload(layout, strips, grid, p_values),
        style=_text_of("report.css"),
        script=script,
        script_hash=f"sha256-{digest}",  # the only script that the page may run
        version=__version__,
    )


def _captions(dataset: Dataset, grid: HeatmapCells, strips: tuple[Strip, ...]) -> list[str]:
    ordered = grid.rows is not None and not dataset.distances
    captions = [f"{grid.caption}{', ordered by Ward linkage on their z-scores' * ordered}."]
    if (widest := np.diff(grid.column_edges).max()) > 1:
        captions.append(f"Each column averages up to {widest:,} neighbouring samples.")
    if (grid.steps == palette.MISSING).any():
        captions.append("Grey cells are missing.")
    drawn = {strip.key.heading for strip in strips}
    if left_out := [heading for heading in dataset.annotations if heading not in drawn]:
        more = f" and {len(left_out) - 10:,} more" if len(left_out) > 10 else ""
        captions.append(f"Annotations not drawn: {', '.join(left_out[:10])}{more}.")
    return captions


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["brief"] = brief
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.get_template("report.html")


def _text_of(name: str) -> str:
    return (_TEMPLATES / name).read_text(encoding="utf-8")
