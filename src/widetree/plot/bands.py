"""What runs along the leaves of a figure: cluster numbers, annotation strips and names."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from widetree._runtime.arrays import Floats, Ints
from widetree.plot import palette
from widetree.plot.frame import PanelledAxes, Side
from widetree.plot.lettering import literal, shortened
from widetree.plot.strips import Key, Strip
from widetree.tree.layout import MIXED, TreeLayout, edges_of_runs

SMALLEST_FONT = 4.5

_DIGIT_WIDTH = 0.64  # of the font size
_MOST_VECTOR_BOXES = 2000
_MOST_NAMES = 130
LONGEST_SIDE = 14_000.0  # points; PDF viewers stop at 200 inches


def natural_width(layout: TreeLayout, names: bool | None, size: float) -> float:
    """Return the points over which a new figure spreads the leaves."""
    for_names = 0.8 * size * layout.width
    if names or (names is not False and layout.tree.n_samples <= _MOST_NAMES):
        return float(np.clip(for_names, min(24 + layout.width / 2, 50) * size, LONGEST_SIDE))
    return 62 * size


def keys_for(layout: TreeLayout, strips: Sequence[Strip]) -> list[Key]:
    """Return the key to the clusters, if each has its own colour, and those of the strips."""
    keys = [strip.key for strip in strips]
    labels, sizes = np.unique(layout.node_labels[: layout.tree.n_samples], return_counts=True)
    if labels[0] == MIXED or np.count_nonzero(labels) > len(palette.CLUSTERS):
        return keys
    entries = sorted(zip(labels.tolist(), sizes.tolist(), strict=True), key=lambda e: e[0] == 0)
    colours = tuple(palette.cluster_colour(label) for label, _ in entries)
    names = tuple(f"{label or 'unassigned'} (n = {size:,})" for label, size in entries)
    return [Key("Cluster", colours, names), *keys]


def draw_clusters(
    frame: PanelledAxes, side: Side, layout: TreeLayout, width: float, size: float
) -> None:
    """Draw the clusters' band. If one is too narrow for its number, all numbers go beneath."""
    if layout.run_labels[0] == MIXED:
        return
    scale = width / layout.width
    assigned = layout.run_labels > 0
    labels = layout.run_labels[assigned].tolist()
    lefts, rights = (ends[assigned] for ends in layout.extents(layout.run_edges))
    centres = (lefts + rights) / 2
    needs = np.array([(_DIGIT_WIDTH * len(str(label)) + 0.3) * size / scale for label in labels])
    fits = needs <= rights - lefts
    shrink = min(1.0, layout.width / needs.sum()) if labels else 1.0
    beneath = not fits.all() and shrink * size >= SMALLEST_FONT

    band_height, row_height = (1.0 if beneath else 1.5) * size, 2.1 * size * beneath
    panel = frame.panel(side, band_height + row_height, space=4 if side == "bottom" else 2)
    panel.set_ylim(-row_height / band_height, 1)
    colours = [palette.cluster_colour(label) for label in layout.run_labels.tolist()]
    _draw_boxes(panel, layout, layout.run_edges, colours)
    _draw_heading(panel, "Cluster", size)
    style: dict[str, Any] = literal([], size) | {
        "ha": "center",
        "va": "center_baseline",
        "clip_on": True,
    }
    if beneath:
        places = _without_overlap(centres, needs * shrink, layout.width)
        leaders = [
            [(centre, 0), (centre, -0.2), (place, -0.75), (place, -0.9)]
            for centre, place in zip(centres, places, strict=True)
        ]
        inks = [palette.cluster_colour(label) for label in labels]
        panel.add_collection(LineCollection(leaders, colors=inks, linewidths=0.7), autolim=False)
        for label, place in zip(labels, places, strict=True):
            panel.text(place, -1.5, str(label), **style).set_fontsize(shrink * size)
    else:
        for run in np.flatnonzero(fits):
            ink = palette.text_colour(palette.cluster_colour(labels[run]))
            panel.text(centres[run], 0.5, str(labels[run]), **style).set_color(ink)


def draw_strips(
    frame: PanelledAxes, side: Side, layout: TreeLayout, strips: Sequence[Strip], size: float
) -> None:
    """Draw the annotations, which read from top to bottom on either side."""
    if not strips:
        return
    pitch = 1.2
    panel = frame.panel(side, (pitch * len(strips) - 0.2) * 1.1 * size)
    panel.set_ylim(-pitch * (len(strips) - 1), 1)
    for row, strip in enumerate(strips):
        codes = strip.codes[layout.tree.leaf_order]
        edges = np.union1d(edges_of_runs(codes), layout.block_edges)
        colours = palette.channels(strip.key.colours)[codes[edges[:-1]]] / 255
        _draw_boxes(panel, layout, edges, colours, -pitch * row)
        _draw_heading(panel, strip.key.heading, size, -pitch * row)


def draw_names(
    ax: Axes,
    axis: Literal["x", "y"],
    places: Floats,
    names: Sequence[str],
    size: float,
    pad: float = 3,
) -> None:
    """Write names as tick labels: beneath the axes along x, or at its right along y."""
    names = [shortened(name) for name in names]
    scale = ax.xaxis if axis == "x" else ax.yaxis
    scale.set_visible(True)
    # Ticks are slow to restyle, so this comes before they are made.
    if axis == "y":
        scale.set_tick_params(labelleft=False, labelright=True)
    scale.set_tick_params(which="both", length=0, pad=pad)
    scale.set_ticks(places, names, **literal(names, size))


def draw_leaf_names(frame: PanelledAxes, layout: TreeLayout, size: float) -> None:
    """Write the samples' names beneath everything else."""
    tree = layout.tree
    names = [tree.names[sample] for sample in tree.leaf_order.tolist()]
    is_horizontal = size * (max(map(len, names)) + 1) <= frame.width / layout.width
    frame.ax.tick_params(axis="x", rotation=0 if is_horizontal else 90)
    draw_names(frame.ax, "x", layout.x[tree.leaf_order], names, size, frame.taken["bottom"] + 3)


def name_size(pitch: float, size: float, wanted: bool | None) -> float:
    """Return the font size for names `pitch` points apart, or 0 to leave them out."""
    fitting = min(size, 0.9 * pitch)
    if wanted is None:
        wanted = fitting >= min(size, SMALLEST_FONT)
    return max(fitting, 1.0) if wanted else 0.0


def _draw_boxes(
    panel: Axes, layout: TreeLayout, edges: Ints, colours: Sequence[str] | Floats, base: float = 0.0
) -> None:
    lefts, rights = layout.extents(edges)
    boxes = np.empty((len(lefts), 4, 2))
    boxes[..., 0] = np.column_stack([lefts, lefts, rights, rights])
    boxes[..., 1] = base, base + 1, base + 1, base
    collection = PolyCollection(
        boxes,  # type: ignore[arg-type]
        facecolors=colours,
        linewidths=0,
        antialiaseds=False,
        rasterized=len(boxes) > _MOST_VECTOR_BOXES,
    )
    panel.add_collection(collection, autolim=False)


def _draw_heading(panel: Axes, heading: str, size: float, base: float = 0.0) -> None:
    panel.annotate(
        shortened(heading),
        (0, base + 0.5),
        (-5, 0),
        xycoords=("axes fraction", "data"),
        textcoords="offset points",
        ha="right",
        va="center_baseline",
        **literal([heading], size),
    )


def _without_overlap(wanted: Floats, widths: Floats, total_width: float) -> Floats:
    """Return centres near the wanted ones, in the same order, at which no two boxes overlap."""
    packed = np.cumsum(widths) - widths / 2
    slack = wanted - packed
    rising = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return np.asarray(packed + np.clip(rising, 0, max(0.0, total_width - widths.sum())))
