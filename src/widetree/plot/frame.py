"""An axes with panels hung on its sides, all fitted into the space that it was given."""

from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import (
    Affine2D,
    Bbox,
    ScaledTranslation,
    Transform,
    blended_transform_factory,
)
from numpy.typing import ArrayLike

from widetree._runtime.arrays import Floats
from widetree.plot.lettering import literal

Side = Literal["top", "bottom", "left"]

_POINTS_PER_INCH = 72
_BORDER = 8.0
_DOTS_PER_INCH = 150


class PanelledAxes:
    """Lengths are in points, so panels keep their thickness when the figure is resized.

    Without `ax`, a new figure gives the main axes `width` by `height` and grows around the panels.
    With it, the axes shrinks until the panels fit where it stood.
    """

    def __init__(self, ax: Axes | None, width: float, height: float) -> None:
        self.grows = ax is None
        if ax is None:
            from matplotlib import pyplot

            inches = width / _POINTS_PER_INCH, height / _POINTS_PER_INCH
            figure = pyplot.figure(figsize=inches, dpi=_DOTS_PER_INCH, layout="none")
            figure.subplots_adjust(0, 0, 1, 1)
            ax = figure.add_subplot()
        elif isinstance(ax.get_axes_locator(), _Inset):  # cleared, and now drawn in again
            ax.set_axes_locator(None)  # type: ignore[arg-type]
            ax.apply_aspect()
        self.ax = ax
        self._figure = ax.figure.figure
        self.width, self.height = map(float, self._in_points(ax.bbox.size))
        if self._figure.get_layout_engine() is not None:  # which will reclaim the default margins
            self.width, self.height = 1.25 * self.width, 1.2 * self.height
        self.taken = {"top": 0.0, "bottom": 0.0, "left": 0.0}

    def panel(self, side: Side, thickness: float, space: float = 2.0) -> Axes:
        """Hang a bare axes beyond the earlier ones on a side. It pans and zooms with the main."""
        near = self.taken[side] + space
        self.taken[side] = near + thickness
        start = near if side == "top" else -near - thickness
        points = self.from_corner(0, int(side == "top"))
        if side == "left":
            across = blended_transform_factory(points, self.ax.transAxes)
            panel = self.ax.inset_axes((start, 0, thickness, 1), transform=across, sharey=self.ax)
        else:
            along = blended_transform_factory(self.ax.transAxes, points)
            panel = self.ax.inset_axes((0, start, 1, thickness), transform=along, sharex=self.ax)
        hide_decorations(panel)
        return panel

    def from_corner(self, x: int, y: int) -> Transform:
        """Return the transform of points measured from a corner of the main axes."""
        to_dots = Affine2D().scale(1 / _POINTS_PER_INCH) + self._figure.dpi_scale_trans
        return to_dots + ScaledTranslation(x, y, self.ax.transAxes)  # type: ignore[arg-type]

    def margins(self) -> Floats:
        """Return how far everything reaches past the left, bottom, right and top of the axes."""
        whole = self.ax.get_tightbbox()
        assert whole is not None
        return self._in_points(np.subtract(whole.extents, self.ax.bbox.extents) * [-1, -1, 1, 1])

    def right_margin(self) -> float:
        """Names beneath the axes are slow to measure, and never reach past its right."""
        shown = self.ax.xaxis.get_visible()
        self.ax.xaxis.set_visible(False)
        margin = float(self.margins()[2])
        self.ax.xaxis.set_visible(shown)
        return margin

    def set_title(self, title: str | None, size: float) -> None:
        if title:
            self.ax.set_title(
                title, y=1, pad=self.taken["top"] + size, **literal([title], 1.3 * size)
            )

    def fit(self) -> None:
        """Make room for the panels and legends, unless the figure's layout engine will."""
        if self._figure.get_layout_engine() is not None:
            return
        margins = self.margins()
        if self.grows:
            margins += _BORDER
            size = margins[:2] + margins[2:] + (self.width, self.height)
            self._figure.set_size_inches(*size / _POINTS_PER_INCH)
        inset = _Inset(self.ax, margins.reshape(2, 2) / _POINTS_PER_INCH)
        self.ax.set_axes_locator(inset)
        self.ax.apply_aspect(inset(self.ax, None))

    def _in_points(self, dots: ArrayLike) -> Floats:
        return np.asarray(dots, np.float64) * (_POINTS_PER_INCH / self._figure.dpi)


class _Inset:
    """Keeps an axes some inches inside its slot, wherever `tight_layout` or resizing moves that."""

    def __init__(self, ax: Axes, margins: Floats) -> None:
        self._margins = margins
        self.get_subplotspec = ax.get_subplotspec  # tight_layout asks the locator for it

    def __call__(self, ax: Any, _: object) -> Bbox:
        slot = ax.get_position(original=True)
        shares = self._margins * ax.figure.dpi / ax.figure.bbox.size
        shares *= np.minimum(1, 0.85 * np.array(slot.size) / np.maximum(shares.sum(axis=0), 1e-9))
        return Bbox(slot.get_points() + shares * [[1], [-1]])


def hide_decorations(ax: Axes) -> None:
    """Remove the background, frame, grid and ticks that the style would draw."""
    ax.set_facecolor("none")
    ax.spines[:].set_visible(False)
    ax.grid(False)
    ax.xaxis.set_visible(False)
    ax.yaxis.set_visible(False)
