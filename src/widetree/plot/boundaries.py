"""Where the data lie against the boundaries of behaviour B."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter

from widetree._runtime.arrays import Floats
from widetree.diagnosis.diagnose import Diagnosis
from widetree.plot import palette
from widetree.plot.boundary_map import BoundaryMap, boundary_map
from widetree.plot.frame import PanelledAxes
from widetree.plot.lettering import literal, shortened

_FONT_SIZE = 9


def plot_boundaries(diagnosis: Diagnosis, ax: Axes | None = None) -> Axes:
    """Plot the difference in mean against the difference in noise.

    With groups, a point is a pair of groups with its 95% intervals. Without, it is a sample,
    compared with the quietest tenth. Below a linkage's line, noise decides where it is placed.

    Parameters
    ----------
    diagnosis : Diagnosis
        What `diagnose` returned.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is sized to suit.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn in.

    References
    ----------
    Borysov, Hannig and Marron (2014), "Asymptotics of hierarchical clustering for growing
    dimension", Journal of Multivariate Analysis 124, 465-479, Theorems 1 and 2.

    Examples
    --------
    >>> import widetree as wt
    >>> model = wt.Mixture.isotropic((10, 10), 1000, means=(0, 1), variances=(1, 4))
    >>> ax = wt.plot_boundaries(wt.diagnose(model.draw(), model.groups))
    >>> ax.figure.savefig("boundaries.png")
    """
    chart = boundary_map(diagnosis)
    frame = PanelledAxes(ax, 330, 270)
    ax = frame.ax
    _draw_points(ax, chart)
    _draw_regions(ax, chart)
    ax.set_xscale("function", functions=(_root, _square))
    ax.set_yscale("function", functions=(_root, _square))
    for number, axis in enumerate((ax.xaxis, ax.yaxis)):
        axis.set_ticks(chart.ticks(number))
        axis.set_major_formatter(FormatStrFormatter("%g"))
        axis.set_label_text(chart.axis_labels[number], fontsize=_FONT_SIZE)
    ax.set(xlim=(0, chart.limits[0]), ylim=(0, chart.limits[1]))
    ax.tick_params(labelsize=_FONT_SIZE)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(
        loc="lower left", bbox_to_anchor=(0, 1.01), ncols=2, frameon=False, fontsize=_FONT_SIZE - 1
    )
    frame.fit()
    return ax


def _draw_points(ax: Axes, chart: BoundaryMap) -> None:
    first = chart.points[0]
    if chart.pairs:
        bars = {"color": first.colour, "linewidth": 1, "alpha": chart.interval_opacity}
        ax.hlines(first.gaps[:, 1], *chart.intervals[:, 0].T, **bars)  # type: ignore[arg-type]
        ax.vlines(first.gaps[:, 0], *chart.intervals[:, 1].T, **bars)  # type: ignore[arg-type]
    for points in chart.points:
        x, y = points.gaps.T
        area = (2 * points.radius) ** 2
        ax.scatter(x, y, area, points.colour, lw=0, clip_on=False, zorder=3, label=points.label)
    for at in chart.named:
        text = " / ".join(map(shortened, chart.pairs[at]))
        leftwards = first.gaps[at, 0] > chart.limits[0] / 4
        ax.annotate(
            text,
            first.gaps[at],
            (-4 if leftwards else 4, 4),
            textcoords="offset points",
            ha="right" if leftwards else "left",
            **literal([text], _FONT_SIZE - 1),
        )


def _draw_regions(ax: Axes, chart: BoundaryMap) -> None:
    across = np.array([0, chart.limits[0]])
    for region in chart.regions:
        below, above, colour = across * region.lower, across * region.upper, region.colour
        ax.fill_between(
            across, below, above, fc=colour, alpha=region.opacity, zorder=0.5, label=region.label
        )
        if region.label:
            ax.plot(across, above, color=colour, linewidth=1.2, zorder=0.7)
    if chart.chance is not None:
        label = "noise gap within chance"
        ax.axvspan(0, chart.chance, fc=palette.UNKNOWN, alpha=0.8, zorder=0.9, label=label)


def _root(values: Floats) -> Floats:
    return np.asarray(np.sign(values) * np.sqrt(np.abs(values)))


def _square(values: Floats) -> Floats:
    return np.asarray(values * np.abs(values))
