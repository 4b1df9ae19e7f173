"""The Textual app: hands keys to the explorer, and its frames to the terminal."""

import asyncio
import os
import signal
import time
from contextlib import suppress

from textual import events

from handfit.app.explorer import Explorer
from handfit.app.terminal.canvas_app import CanvasApp
from handfit.app.terminal.keyboard import Keyboard

_BACKED_UP_WAIT = 0.02
_BYTES_PER_SECOND = 31_000  # a little under 256 kbit/s
_KEY_REPEAT = 0.045  # keys that come closer together than this are being held


class Pace:
    """Keeps a held key from queueing frames on a slow link, whose buffers cannot be seen from here."""

    def __init__(self) -> None:
        self._link_free = self._last_key = 0.0
        self._held = False

    def key(self) -> None:
        now = time.monotonic()
        self._held, self._last_key = now - self._last_key < _KEY_REPEAT, now
        if not self._held:
            self._link_free = 0.0

    def sent(self, frame: str) -> None:
        self._link_free = time.monotonic() + len(frame.encode()) / _BYTES_PER_SECOND

    def wait(self) -> float:
        """Seconds until such a link would have carried the last frame. A single press never waits."""
        return max(self._link_free - time.monotonic(), 0) if self._held else 0


class Shell(CanvasApp):
    def __init__(self, explorer: Explorer) -> None:
        super().__init__()
        self.explorer, self.session = explorer, explorer.session
        self.session.screen.colour = self.cells.palette > 0
        self.keyboard = Keyboard(self, explorer)
        self._frame_due = False
        self._pace = Pace()
        self._alarm: asyncio.TimerHandle | None = None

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
            await self.keyboard.take(event)
            self._obey()
        elif isinstance(event, events.Paste):
            await self.keyboard.paste(event.text)
        else:
            if not isinstance(event, events.AppFocus | events.AppBlur):  # nothing looks different for those
                await super().on_event(event)
            return
        if self.message_queue_size:
            self._frame_soon()
        else:
            await self._show_frame()

    def _obey(self) -> None:
        """Do what the commands have asked of the terminal."""
        session = self.session
        if session.requests.action == "quit":
            self.exit(session.requests.exit_status)
            return
        request, session.requests.action = session.requests.action, None
        if request == "suspend":
            self.explorer.autosave.flush()
            self.action_suspend_process()
        elif request == "repaint":
            self.screen.refresh()
        if session.requests.clipboard:
            self.copy_to_clipboard(session.requests.clipboard.rstrip("\n"))
            session.requests.clipboard = ""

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
        await self.keyboard.catch_up()
        prompt, selection = self.session.prompt, await self.keyboard.selection()
        self._pace.sent(self.show(self.explorer.frame(*self.size, selection)))
        self._obey()
        at_once = self.session.prompt is not prompt or self.keyboard.can_catch_up
        self._set_alarm(0 if at_once else self.explorer.next_frame())

    def _set_alarm(self, seconds: float | None) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm = (
            None if seconds is None else asyncio.get_running_loop().call_later(seconds, self._frame_soon)
        )

    def _hang_up(self) -> None:
        """Any write to a lost terminal could block for ever, so keep the work and leave at once."""
        try:
            self.explorer.autosave.flush(even_unchanged=True)
            self.explorer.close_lesson()
        finally:
            os._exit(128 + signal.SIGHUP)
