"""The dendrogram."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from widetree.plot import bands, branches
from widetree.plot.frame import PanelledAxes, hide_decorations
from widetree.plot.legends import Legends
from widetree.plot.lettering import checked_size
from widetree.plot.strips import strips_for
from widetree.tree.layout import lay_out
from widetree.tree.tree import Tree


def plot_dendrogram(
    tree: Tree,
    labels: ArrayLike | None = None,
    *,
    annotations: Mapping[str, Any] | None = None,
    p_values: Mapping[int, float] | None = None,
    sample_names: bool | None = None,
    legend: bool = True,
    title: str | None = None,
    font_size: float = 8.0,
    ax: Axes | None = None,
) -> Axes:
    """Draw a tree, with its clusters, annotations and p-values.

    Parameters
    ----------
    tree : Tree
        The tree of the samples.
    labels : array_like of int, optional
        Each sample's cluster, from 1, with 0 for unassigned. Clusters are coloured and numbered.
    annotations : mapping or data frame, optional
        One value a sample under each heading, drawn as coloured strips.
    p_values : mapping, optional
        The p-value to write at each node. One that would collide with a larger node's is left out.
    sample_names : bool, optional
        Whether to write the samples' names. By default they appear if they would be legible.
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
        The tree's axes, in which y is the height and leaf i from the left lies at x = i + 0.5.

    Raises
    ------
    InputError
        If `tree` is not a Tree, or the labels, annotations or p-values do not fit it.

    Examples
    --------
    >>> import widetree as wt
    >>> tree = wt.Tree.from_linkage([[0, 1, 1.0, 2], [2, 3, 4.0, 3]])
    >>> ax = wt.plot_dendrogram(tree, tree.cut(2), annotations={"Site": ["gut", "gut", "skin"]})
    >>> ax.figure.savefig("tree.pdf")
    """
    size = checked_size(font_size)
    layout = lay_out(tree, labels)
    strips = strips_for(annotations, tree.n_samples)
    p_values = branches.checked_p_values(p_values, tree)
    frame = PanelledAxes(ax, bands.natural_width(layout, sample_names, size), 26 * size)
    ax = frame.ax
    hide_decorations(ax)
    ax.set_xlim(0, layout.width)

    below = (3 + 1.3 * len(strips)) * size
    keys = bands.keys_for(layout, strips) if legend else []
    legends = Legends(frame, keys, frame.height + below * frame.grows, size)
    width = frame.width if frame.grows else max(frame.width - legends.width - 6 * size, size)
    branches.draw_branches(ax, layout, width)
    branches.draw_height_axis(ax, size, ticks=6)
    bands.draw_clusters(frame, "bottom", layout, width, size)
    bands.draw_strips(frame, "bottom", layout, strips, size)
    if name_size := bands.name_size(width / layout.width, size, sample_names):
        bands.draw_leaf_names(frame, layout, name_size)
    if p_values:
        height = frame.height if frame.grows else max(frame.height - frame.margins()[1], size)
        branches.draw_p_values(ax, layout, p_values, (width, height), size)
    legends.place()
    frame.set_title(title, size)
    frame.fit()
    return ax
