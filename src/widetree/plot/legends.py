"""The keys to a figure's colours, in columns at its right."""

from collections.abc import Sequence

from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.collections import PatchCollection
from matplotlib.offsetbox import AnchoredOffsetbox, DrawingArea, HPacker, TextArea, VPacker
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from widetree.plot import palette
from widetree.plot.frame import PanelledAxes
from widetree.plot.lettering import literal, shortened
from widetree.plot.strips import Key, brief

# Lengths in multiples of the font size.
_LINE = 1.3
_RAMP_WIDTH = 8.5
_RAMP_LINES = 2


class Legends:
    """Built before the rest of a figure, whose size depends on their `width` in points."""

    def __init__(
        self, frame: PanelledAxes, keys: Sequence[Key], height: float, size: float
    ) -> None:
        self._frame, self._size = frame, size
        columns = self._columns(keys, max(6, int(height / (_LINE * size))))
        stacks: list[Artist] = [
            VPacker(children=column, align="left", pad=0, sep=0.3 * size)
            for column in columns
            if column
        ]
        self._box = AnchoredOffsetbox(
            "upper left",
            child=HPacker(children=stacks, align="top", pad=0, sep=1.2 * size),
            pad=0,
            borderpad=0,
            frameon=False,
        )
        self._box.set_figure(frame.ax.figure)
        self._box.set_bbox_to_anchor(Bbox.from_bounds(0, 0, 0, 0), frame.from_corner(1, 1))
        self.width = 0.0
        if stacks:
            self.width = self._box.get_window_extent().width * 72 / frame.ax.figure.dpi + 1.5 * size

    def place(self) -> None:
        """Add the legends, clear of all that has been drawn."""
        if self.width:
            frame = self._frame
            corner = frame.right_margin() + 1.5 * self._size, frame.taken["top"]
            self._box.set_bbox_to_anchor(Bbox.from_bounds(*corner, 0, 0), frame.from_corner(1, 1))
            self._box.set_clip_on(False)
            frame.ax.add_artist(self._box)

    def _columns(self, keys: Sequence[Key], most_lines: int) -> list[list[Artist]]:
        columns: list[list[Artist]] = [[]]
        used = 0
        for key in keys:
            lines = 1 + (len(key.names) or _RAMP_LINES)
            if used and used + 1 + lines > most_lines:
                columns.append([])
                used = 0
            elif used:
                columns[-1].append(DrawingArea(1, 0.4 * self._size))
                used += 1
            if key.heading:
                columns[-1].append(self._text(key.heading, bold=True))
            columns[-1].append(
                self._ramp(key) if key.limits else self._swatches(key, most_lines - 1)
            )
            used += lines
        return columns

    def _swatches(self, key: Key, most_lines: int) -> Artist:
        side = 0.95 * self._size
        rows: list[Artist] = []
        for name, colour in zip(key.names, key.colours, strict=True):
            swatch = DrawingArea(side, side, ydescent=0.15 * side)
            swatch.add_artist(Rectangle((0, -0.15 * side), side, side, fc=colour, lw=0))
            rows.append(HPacker(children=[swatch, self._text(name)], pad=0, sep=side / 2))
        tall = -(-len(rows) // -(-len(rows) // most_lines))
        stacks: list[Artist] = [
            VPacker(children=rows[start : start + tall], align="left", pad=0, sep=0.3 * side)
            for start in range(0, len(rows), tall)
        ]
        return HPacker(children=stacks, align="top", pad=0, sep=side)

    def _ramp(self, key: Key) -> Artist:
        assert key.limits is not None
        width, height = _RAMP_WIDTH * self._size, self._size
        colours = key.colours[: palette.MISSING : 4]
        # Each shade runs to the end under the later ones, so that no seam shows between them.
        lefts = [width * step / len(colours) for step in range(len(colours))]
        shades = [Rectangle((left, 0), width - left, height) for left in lefts]
        bar = DrawingArea(width, 2.2 * height, ydescent=1.2 * height)
        bar.add_artist(PatchCollection(shades, facecolors=colours, linewidths=0))
        for x, side, limit in zip((0, width), ("left", "right"), key.limits, strict=True):
            bar.add_artist(
                Text(x, -0.3 * height, brief(limit), ha=side, va="top", **literal([], self._size))
            )
        return bar

    def _text(self, text: str, bold: bool = False) -> TextArea:
        style = literal([text], self._size)
        if bold and style["fontfamily"] == rcParams["font.family"]:  # fallbacks may have no bold
            style["fontweight"] = "bold"
        return TextArea(shortened(text), textprops=style)
