"""The lines of a tree, its height axis and the p-values at its nodes."""

from collections.abc import Mapping
from numbers import Real

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from widetree._runtime.errors import InputError, whole_number
from widetree._runtime.workers import spans
from widetree.plot import palette
from widetree.plot.lettering import literal
from widetree.tree.layout import MIXED, TreeLayout, height_range
from widetree.tree.tree import Tree

# Few long paths draw and save far faster than many short ones, but Agg limits a path's size.
_LINES_PER_PATH = 1000


def draw_branches(ax: Axes, layout: TreeLayout, length: float, *, sideways: bool = False) -> None:
    """Draw a tree whose leaves spread over `length` points, along x or, sideways, along y."""
    tree, x = layout.tree, layout.x
    bottom, top = height_range(tree)
    heights = np.concatenate([np.full(tree.n_samples, bottom), tree.heights])
    lower = tree.children.ravel()
    upper = np.repeat(np.arange(tree.n_samples, tree.root + 1), 2)
    # Each node has a stem up to its parent's height; each merge has a bar between its children.
    lines = np.full((3 * len(tree.heights), 3, 2), np.nan)
    stems, bars = lines[: len(lower)], lines[len(lower) :]
    stems[:, :2, 0] = x[lower, None]
    stems[:, :2, 1] = np.column_stack([heights[lower], heights[upper]])
    bars[:, :2, 0] = x[tree.children]
    bars[:, :2, 1] = tree.heights[:, None]
    if sideways:
        lines = lines[..., ::-1]

    labels = np.concatenate([layout.node_labels[lower], layout.node_labels[tree.n_samples :]])
    labels = np.where(labels > 0, (labels - 1) % len(palette.CLUSTERS) + 1, labels)
    thin = float(np.clip(0.3 * length / tree.n_samples, 0.35, 1.2))
    # The few lines above the clusters stay visible however many leaves there are.
    is_bold = layout.node_labels[np.concatenate([upper, upper[::2]])] == MIXED
    is_bold &= 1 < len(layout.run_labels) < 100
    paths, colours, widths = [], [], []
    for bold, among in ((False, ~is_bold), (True, is_bold)):
        for label in np.unique(labels[among])[::-1].tolist():
            chosen = lines[among & (labels == label)]
            for part in spans(len(chosen), _LINES_PER_PATH):
                paths.append(chosen[part].reshape(-1, 2))
                colours.append(palette.cluster_colour(label))
                widths.append(max(thin, 0.9) if bold else thin)
    branches = LineCollection(paths, colors=colours, linewidths=widths, capstyle="projecting")
    ax.add_collection(branches, autolim=False)
    top += 0.03 * (top - bottom)
    if sideways:
        ax.set_xlim(top, bottom)
    else:
        ax.set_ylim(bottom, top)


def draw_height_axis(ax: Axes, size: float, ticks: int) -> None:
    ax.yaxis.set_visible(True)
    ax.yaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.yaxis.get_offset_text().set_fontsize(size)
    ax.tick_params(axis="y", left=True, labelsize=size, colors=palette.INK, width=0.6, length=2.5)
    ax.spines["left"].set(visible=True, linewidth=0.6, color=palette.INK, position=("outward", 4))
    ax.set_ylabel("Height", fontsize=size, color=palette.INK)


def checked_p_values(p_values: Mapping[int, float] | None, tree: Tree) -> Mapping[int, float]:
    p_values = p_values or {}
    for node, p_value in p_values.items():
        whole_number("a node in p_values", node, tree.n_samples, tree.root)
        if not (isinstance(p_value, Real) and 0 <= float(p_value) <= 1):
            raise InputError(f"the p-value of node {node} must be from 0 to 1; got {p_value!r}")
    return p_values


def draw_p_values(
    ax: Axes,
    layout: TreeLayout,
    p_values: Mapping[int, float],
    axes_size: tuple[float, float],
    size: float,
) -> None:
    """Write each p-value that clears those of larger nodes, given `axes_size` in points."""
    tree, (width, height) = layout.tree, axes_size
    bottom, top = ax.get_ylim()
    top += (top - bottom) * 1.4 * size / max(height, 3 * size)
    ax.set_ylim(bottom, top)
    heights = np.concatenate([np.full(tree.n_samples, bottom), tree.heights])
    across, up = layout.x / layout.width * width, (heights - bottom) / (top - bottom) * height
    stem_tops = up.copy()
    stem_tops[tree.children] = up[tree.n_samples :, None]

    style = literal([], 0.9 * size)
    style["bbox"] = {"boxstyle": "round,pad=0.1", "fc": "white", "ec": "none", "alpha": 0.75}
    written: list[tuple[float, float, float]] = []
    for node in sorted(p_values, key=lambda node: -tree.sizes[node]):
        text = f"p = {p_values[node]:.2g}" if p_values[node] > 0 else "p ≈ 0"
        half, level = 0.28 * size * len(text), float(up[node])
        # A stem rises from every node but the root, so the text takes the side with fewer lines.
        options = []
        for side in (0,) if node == tree.root else (1, -1):
            centre = float(across[node]) + side * (half + 1)
            if (side == 0 or half <= centre <= width - half) and all(
                abs(centre - other) > half + other_half or abs(level - other_level) > 1.2 * size
                for other, other_level, other_half in written
            ):
                hidden = (abs(across - centre) < half) & (up < level + size) & (stem_tops > level)
                options.append((np.count_nonzero(hidden), -side, centre))
        if options:
            _, leftwards, centre = min(options)
            written.append((centre, level, half))
            place = layout.x[node], heights[node]
            ax.plot(*place, "o", ms=2.5, color=palette.INK, scalex=False, scaley=False)
            ax.annotate(
                text,
                place,
                (-2.5 * leftwards, 2),
                textcoords="offset points",
                ha=("center", "right", "left")[leftwards],
                va="bottom",
                **style,
            )
