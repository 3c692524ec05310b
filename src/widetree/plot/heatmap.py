"""The heatmap, clustered on both axes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, to_hex
from numpy.typing import ArrayLike

from widetree._runtime.arrays import Array, Floats, Ints
from widetree._runtime.errors import InputError
from widetree.data.containers.conversion import as_dataset
from widetree.plot import bands, branches, palette
from widetree.plot.frame import PanelledAxes, hide_decorations
from widetree.plot.heatmap_cells import DEFAULT_FEATURES, HeatmapCells, heatmap_cells
from widetree.plot.legends import Legends
from widetree.plot.lettering import checked_size
from widetree.plot.strips import Key, strips_for
from widetree.tree.layout import TreeLayout, lay_out
from widetree.tree.tree import Tree

_MOST_COLUMNS = 1000
_MOST_NAMED_ROWS = 80
_MOST_VECTOR_CELLS = 2500


def plot_heatmap(
    dataset: Any,
    tree: Tree,
    labels: ArrayLike | None = None,
    *,
    annotations: Mapping[str, Any] | None = None,
    p_values: Mapping[int, float] | None = None,
    max_features: int = DEFAULT_FEATURES,
    standardise: bool | None = None,
    cmap: str | Colormap | None = None,
    sample_names: bool | None = None,
    feature_names: bool | None = None,
    legend: bool = True,
    title: str | None = None,
    font_size: float = 8.0,
    ax: Axes | None = None,
) -> Axes:
    """Draw the most variable features under the samples' tree.

    The features are ordered by Ward linkage on their z-scores. A Dataset of distances is drawn as
    it is, with the tree on both axes.

    Parameters
    ----------
    dataset : Dataset, array or data frame
        The data, with samples in rows.
    tree : Tree
        The tree of the samples.
    labels : array_like of int, optional
        Each sample's cluster, from 1, with 0 for unassigned. Clusters are coloured and numbered.
    annotations : mapping or data frame, optional
        One value a sample under each heading, drawn as coloured strips. The default is the data's
        own.
    p_values : mapping, optional
        The p-value to write at each node. One that would collide with a larger node's is left out.
    max_features : int
        How many features to show, up to 5,000: those of greatest variance.
    standardise : bool, optional
        Whether to show each feature's z-scores instead of its values. The default is to do so
        unless the data are binary.
    cmap : str or matplotlib.colors.Colormap, optional
        The colours of the cells.
    sample_names : bool, optional
        Whether to write the samples' names. By default they appear if they would be legible.
    feature_names : bool, optional
        Whether to write the features' names. By default they appear if they would be legible.
    legend : bool
        Whether to draw the keys to the colours.
    title : str, optional
        Text above the figure.
    font_size : float
        In points, from 1 to 100. Strips, legends and a new figure scale with it.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is sized to suit.

    Returns
    -------
    matplotlib.axes.Axes
        The cells' axes.

    Raises
    ------
    InputError
        If the data, labels, annotations or p-values do not fit the tree, or `cmap` is unknown.

    Examples
    --------
    >>> import widetree as wt
    >>> values = [[1.0, 2.0, 9.0], [1.5, 2.0, 8.0], [7.0, 6.0, 1.0]]
    >>> tree = wt.Tree.from_linkage(wt.linkage(values, "ward"))
    >>> ax = wt.plot_heatmap(values, tree, tree.cut(2))
    >>> ax.figure.savefig("heatmap.png")
    """
    size = checked_size(font_size)
    dataset = as_dataset(dataset)
    layout = lay_out(tree, labels, split=True)
    grid = heatmap_cells(dataset, layout, _MOST_COLUMNS, max_features, standardise)
    key = grid.key if cmap is None else _recoloured(grid.key, cmap)
    strips = strips_for(dataset.annotations if annotations is None else annotations, tree.n_samples)
    p_values = branches.checked_p_values(p_values, tree)

    rows = 1.0 if grid.rows is None else grid.rows.width
    width = bands.natural_width(layout, sample_names, size)
    height = 44 * size
    if dataset.distances:
        height = width
    elif feature_names or (feature_names is None and rows <= _MOST_NAMED_ROWS):
        height = float(np.clip(height, 0.8 * size * rows, 2.2 * size * rows))
    frame = PanelledAxes(ax, width, min(height, bands.LONGEST_SIDE))
    ax = frame.ax
    hide_decorations(ax)
    _draw_cells(ax, grid, layout, key)

    tree_height = (13 if p_values else 10) * size if frame.grows else 0.2 * frame.height
    tree_width = 7 * size if frame.grows else 0.09 * frame.width
    above = tree_height + (3 + 1.3 * len(strips)) * size
    keys = [key, *bands.keys_for(layout, strips)]
    if (grid.steps == palette.MISSING).any():
        keys.insert(1, Key("", key.colours[palette.MISSING :], ("missing",)))
    legends = Legends(frame, keys if legend else [], frame.height + above * frame.grows, size)
    width, height = frame.width, frame.height
    if not frame.grows:
        width = max(width - legends.width - tree_width - 5 * size, size)
        height = max(height - above - 4 * size, size)

    bands.draw_strips(frame, "top", layout, strips, size)
    bands.draw_clusters(frame, "top", layout, width, size)
    top = frame.panel("top", tree_height, space=4)
    branches.draw_branches(top, layout, width)
    branches.draw_height_axis(top, size, ticks=4)
    if p_values:
        branches.draw_p_values(top, layout, p_values, (width, tree_height), size)
    if grid.rows is not None:
        branches.draw_branches(frame.panel("left", tree_width), grid.rows, height, sideways=True)

    if name_size := bands.name_size(width / layout.width, size, sample_names):
        bands.draw_leaf_names(frame, layout, name_size)
    if grid.row_names and (name_size := bands.name_size(height / rows, size, feature_names)):
        places = np.array([0.5]) if grid.rows is None else grid.rows.x[grid.rows.tree.leaf_order]
        bands.draw_names(ax, "y", places, grid.row_names, name_size)
    elif not dataset.distances and height > 0.55 * size * len(grid.caption):
        ax.yaxis.set(visible=True, ticks=[], label_position="right")
        ax.set_ylabel(grid.caption, fontsize=size, color=palette.INK, rotation=270, va="bottom")
    legends.place()
    frame.set_title(title, size)
    frame.fit()
    return ax


def _draw_cells(ax: Axes, grid: HeatmapCells, layout: TreeLayout, key: Key) -> None:
    opaque = np.pad(palette.channels(key.colours), ((0, 0), (0, 1)), constant_values=255)
    cells, x = _with_gaps(opaque[grid.steps], 1, layout, grid.column_edges)
    y = np.array([0.0, 1.0])
    if grid.rows is not None:
        cells, y = _with_gaps(cells, 0, grid.rows, grid.row_edges)
    if grid.steps.size <= _MOST_VECTOR_CELLS:
        # Outlines hide the seams that PDF viewers show between cells.
        ax.pcolormesh(x, y, cells / 255, edgecolors="face", linewidth=0.2)
    else:
        ax.pcolorfast(x, y, cells)
    ax.set(xlim=(0, x[-1]), ylim=(y[-1], 0))


def _with_gaps(cells: Array, axis: int, layout: TreeLayout, edges: Ints) -> tuple[Array, Floats]:
    """Insert clear cells between blocks, and return the cells with their edges on that axis."""
    lefts, rights = layout.extents(edges)
    before = np.searchsorted(edges, layout.block_edges[1:-1])
    places = np.append(np.insert(lefts, before, rights[before - 1]), rights[-1])
    return np.insert(cells, before, 0, axis), places


def _recoloured(key: Key, cmap: str | Colormap) -> Key:
    if not isinstance(cmap, Colormap) and cmap not in colormaps:
        raise InputError(f"cmap must be a matplotlib colormap or its name; got {cmap!r}")
    shades = colormaps.get_cmap(cmap)(np.linspace(0, 1, palette.MISSING))
    return replace(key, colours=(*map(to_hex, shades), key.colours[palette.MISSING]))
