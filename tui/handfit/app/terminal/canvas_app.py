"""A Textual app whose whole screen is one canvas."""

import os

from textual.app import ComposeResult
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from handfit.app.terminal.hooks import HookedApp, SshDriver
from handfit.app.terminal.paint import Palette, difference, strip
from handfit.plot.canvas import Canvas


class CanvasWidget(Widget):
    """Shows the latest frame whenever Textual paints: at the start, on a resize and after `fg`."""

    def __init__(self, palette: Palette) -> None:
        super().__init__()
        self.palette = palette
        self.canvas = Canvas.blank(0, 0)

    def render_lines(self, crop: Region) -> list[Strip]:
        rows = (
            strip(self.canvas, row, self.palette)
            if row < self.canvas.height and self.canvas.width
            else Strip([])
            for row in crop.line_range
        )
        return [row.crop_extend(crop.x, crop.right, None) for row in rows]


class CanvasApp(HookedApp, inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    CSS = "Screen { overflow: hidden; } CanvasWidget { width: 1fr; height: 1fr; }"

    def __init__(self) -> None:
        super().__init__(driver_class=SshDriver, ansi_color=True)
        is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM", "").startswith("vt1")
        has_many = self.console.color_system in ("256", "truecolor")
        self.cells = CanvasWidget(0 if is_plain else 256 if has_many else 16)

    def compose(self) -> ComposeResult:
        yield self.cells

    def show(self, new: Canvas) -> str:
        """Returns what it sent."""
        old, self.cells.canvas = self.cells.canvas, new
        if self.is_headless or old.glyphs.shape != new.glyphs.shape:
            self.cells.refresh()
            return ""
        self.send(changes := difference(old, new, self.cells.palette))
        return changes
