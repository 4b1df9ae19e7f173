"""The Textual app that shows a class's table, and reads the drop box again every second."""

import signal

from textual import events

from handfit.app.lessons.class_table import ClassTable
from handfit.app.terminal.canvas_app import CanvasApp
from handfit.plot.canvas import Canvas


class ClassScreen(CanvasApp):
    def __init__(self, table: ClassTable, seven_bit: bool) -> None:
        super().__init__()
        self._table, self._seven_bit = table, seven_bit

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
        self._table.draw(canvas := Canvas.blank(*self.size, self._seven_bit, self.cells.palette > 0))
        self.show(canvas)
