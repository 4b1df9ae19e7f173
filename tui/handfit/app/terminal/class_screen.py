"""The Textual app that shows a class's table, and reads the drop box again every second."""

import signal

from textual import events
from textual.app import ComposeResult

from handfit.app.lessons.class_table import ClassTable
from handfit.app.terminal.hooks import HookedApp, SshDriver
from handfit.app.terminal.paint import difference
from handfit.app.terminal.shell import CanvasWidget, Shell, palette_of
from handfit.plot.canvas import Canvas


class ClassScreen(HookedApp, inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    CSS = Shell.CSS

    def __init__(self, table: ClassTable, seven_bit: bool) -> None:
        super().__init__(driver_class=SshDriver, ansi_color=True)
        self._table, self._seven_bit = table, seven_bit
        self._cells = CanvasWidget(palette_of(self))

    def compose(self) -> ComposeResult:
        yield self._cells

    def on_mount(self) -> None:
        signal.signal(signal.SIGTERM, lambda number, _: self.call_later(self.exit, 128 + number))
        self.set_interval(1, self._read)

    def on_resize(self) -> None:
        self.call_later(self._show)

    def on_key(self, event: events.Key) -> None:
        if event.key in ("q", "ctrl+c"):
            self.exit(0)
        else:
            self._table.press(event.key)
            self._show()

    def _read(self) -> None:
        self._table.read()
        self._show()

    def _show(self) -> None:
        old, new = self._cells.canvas, Canvas.blank(*self.size, self._seven_bit, self._cells.palette > 0)
        self._table.draw(new)
        self._cells.canvas = new
        if old.glyphs.shape == new.glyphs.shape:
            self.send(difference(old, new, self._cells.palette))
        else:
            self._cells.refresh()
