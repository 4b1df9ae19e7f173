"""The Textual app: hands keys to the explorer, and its frames to the terminal."""

import asyncio
import os
import signal
from contextlib import suppress
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from handfit.app.explorer import Explorer
from handfit.app.prompt import Prompt
from handfit.app.terminal.hooks import HookedApp, SshDriver
from handfit.app.terminal.pace import Pace
from handfit.app.terminal.paint import difference, strip
from handfit.plot.canvas import Canvas

if TYPE_CHECKING:
    from handfit.app.terminal.line import Line

_LIST_MOVES = {"down": 1, "ctrl+n": 1, "up": -1, "ctrl+p": -1, "pagedown": 10, "pageup": -10}
_BACKED_UP_WAIT = 0.02


class Cells(Widget):
    """Shows the latest frame whenever Textual paints: at the start, on a resize and after `fg`."""

    def __init__(self, colour: bool) -> None:
        super().__init__()
        self.colour = colour
        self.canvas = Canvas.blank(0, 0)

    def render_lines(self, crop: Region) -> list[Strip]:
        rows = (
            strip(self.canvas, row, self.colour)
            if row < self.canvas.height and self.canvas.width
            else Strip([])
            for row in crop.line_range
        )
        return [row.crop_extend(crop.x, crop.right, None) for row in rows]


class Shell(HookedApp, inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    CSS = "Screen { overflow: hidden; } Cells { width: 1fr; height: 1fr; }"

    def __init__(self, explorer: Explorer) -> None:
        super().__init__(driver_class=SshDriver, ansi_color=True)
        self.explorer, self.session = explorer, explorer.session
        self.cells = Cells(
            colour=not os.environ.get("NO_COLOR") and not os.environ.get("TERM", "").startswith("vt1")
        )
        self._line: Line | None = None
        self._frame_due = False
        self._pace = Pace()
        self._alarm: asyncio.TimerHandle | None = None

    def compose(self) -> ComposeResult:
        yield self.cells

    async def on_mount(self) -> None:
        self.session.jobs.wake = self._frame_soon
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh(layout=True), immediate=True)
        if not self.is_headless:
            loop = asyncio.get_running_loop()
            loop.add_signal_handler(signal.SIGHUP, self._hang_up)
            for number in (signal.SIGTERM, signal.SIGINT):
                loop.add_signal_handler(number, self.exit, 128 + number)
        await self._show_frame()

    def on_resize(self) -> None:
        self._frame_soon()

    async def on_event(self, event: events.Event) -> None:
        """Each key is dealt with in full before the next, so none can overtake a dialog that is opening."""
        if isinstance(event, events.Key):
            self._pace.key()
            # Esc with a key hard on its heels arrives as alt and that key.
            escaped = event.key.startswith("alt+")
            for key in ["escape"] * escaped + [_key_name(event)]:
                await self._press(key)
        elif isinstance(event, events.Paste):
            if prompt := self.session.prompt:
                (line := await self._line_for(prompt)).insert_typed(event.text)
                prompt.type(line.value)
        elif isinstance(event, events.AppFocus | events.AppBlur):
            return  # nothing here looks different out of focus
        else:
            await super().on_event(event)
            return
        if self.message_queue_size:
            self._frame_soon()
        else:
            await self._show_frame()

    async def _press(self, key: str) -> None:
        session = self.session
        if session.prompt and key not in ("ctrl+c", "ctrl+z", "ctrl+l"):
            await self._press_in_prompt(session.prompt, key)
        else:
            self.explorer.press(key)
        request, session.request = session.request, None
        if request == "quit":
            self.exit(130 if key == "ctrl+c" else 0)
        elif request == "suspend":
            self.explorer.autosave.flush()
            self.action_suspend_process()
        elif request == "repaint":
            self.screen.refresh()
        if session.clipboard:
            self.copy_to_clipboard(session.clipboard.rstrip("\n"))
            session.clipboard = ""

    async def _press_in_prompt(self, prompt: Prompt, key: str) -> None:
        line = await self._line_for(prompt)
        if key in ("enter", "ctrl+j"):
            self.explorer.answer()
        elif key in ("escape", "ctrl+g"):
            self.session.prompt = None
        elif key in _LIST_MOVES:
            prompt.move(_LIST_MOVES[key])
        else:
            if key == "tab" and prompt.choice:
                line.replace_all(prompt.choice.fill or prompt.choice.value)
            elif len(key) == 1 or key == "space":
                line.insert_typed(key if len(key) == 1 else " ")
            else:
                await line.edit(key)
            prompt.type(line.value)

    async def _line_for(self, prompt: Prompt) -> "Line":
        if self._line is None:
            from handfit.app.terminal.line import Line  # not needed for the first screen

            self._line = Line()
            await self.mount(self._line)
        self._line.take_up(prompt)
        return self._line

    def _frame_soon(self) -> None:
        """From any thread. Keys that are already waiting share the frame."""
        if not self._frame_due:
            self._frame_due = True
            with suppress(RuntimeError):  # a worker may finish after the app has
                self.call_later(self._show_frame)

    async def _show_frame(self) -> None:
        self._frame_due = False
        # Draw only the latest state once the link has room, and so leave no backlog.
        if wait := _BACKED_UP_WAIT if self.is_backed_up else self._pace.wait():
            self.explorer.autosave.note()
            self._set_alarm(wait)
            return
        prompt = self.session.prompt
        selection = (await self._line_for(prompt)).selection if prompt else (0, 0)
        old, new = self.cells.canvas, self.explorer.frame(*self.size, selection)
        self.cells.canvas = new
        if self.is_headless or old.glyphs.shape != new.glyphs.shape:
            self.cells.refresh()
        else:
            self.send(changes := difference(old, new, self.cells.colour))
            self._pace.sent(changes)
        self._set_alarm(0 if self.session.prompt is not prompt else self.explorer.next_frame())

    def _set_alarm(self, seconds: float | None) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm = (
            None if seconds is None else asyncio.get_running_loop().call_later(seconds, self._frame_soon)
        )

    def _hang_up(self) -> None:
        """Any write to a lost terminal could block for ever, so keep the work and leave at once."""
        self.explorer.autosave.flush(even_unchanged=True)
        os._exit(128 + signal.SIGHUP)


def _key_name(event: events.Key) -> str:
    """A printable key goes by its character, as the command table has it."""
    name = event.key.removeprefix("alt+")
    return event.character if event.character and event.is_printable and name != "space" else name
