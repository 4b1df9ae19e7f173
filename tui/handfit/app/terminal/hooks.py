"""Every use of Textual's private names. tests/app/test_terminal.py fails if they move."""

import os
import re
import select
import signal
from codecs import getincrementaldecoder
from contextlib import suppress
from typing import Any

from textual._xterm_parser import XTermParser
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver

_ESCAPE_WAIT = 0.03  # how often to ask the parser whether a lone Esc has waited long enough
_AFTER_LONE_ESCAPE = re.compile(r"(?<=\x1b)(?=[^\x1b\[O])")  # a key's own sequence goes on with [ or O
_FOCUS_IN = "\x1b[I"


def with_escapes_apart(text: str, previous: str) -> str:
    """Textual takes Esc and a quick key for one key, such as ctrl+left for Esc b, or drops the Esc.

    So a sequence that the explorer ignores is put between them. `previous` is the text that came last.
    """
    last = previous[-1:]
    return _AFTER_LONE_ESCAPE.sub(_FOCUS_IN, last + text).removeprefix(last)


class SshDriver(LinuxDriver):
    """Survives stray bytes, notices a lost connection, sleeps while idle, and asks the terminal nothing."""

    def __init__(self, app: App[Any], **options: Any) -> None:
        super().__init__(app, **options)
        self._woken, self._wake = os.pipe()

    @property
    def is_backed_up(self) -> bool:
        return self._writer_thread is not None and self._writer_thread._queue.qsize() > 1

    def run_input_thread(self) -> None:
        parser, decoder = XTermParser(), getincrementaldecoder("utf-8")(errors="ignore")
        quiet_turns, previous = 0, ""
        while True:
            ready = select.select(
                [self.fileno, self._woken], [], [], _ESCAPE_WAIT if quiet_turns < 10 else None
            )[0]
            if self._woken in ready:
                os.read(self._woken, 64)
                return
            quiet_turns = 0 if ready else quiet_turns + 1
            if ready:
                data = b""
                with suppress(OSError):
                    data = os.read(self.fileno, 4096)
                if not data:  # the terminal is gone, though SIGHUP may have been ignored or never sent
                    os.kill(os.getpid(), signal.SIGHUP)
                    return
                if text := decoder.decode(data):
                    for message in parser.feed(with_escapes_apart(text, previous)):
                        self.process_message(message)
                    previous = text
            for message in parser.tick():
                self.process_message(message)

    def stop_application_mode(self) -> None:
        self.write("\x1b[2J\x1b[H")  # a terminal with no alternate screen would keep the last frame
        super().stop_application_mode()

    def disable_input(self) -> None:
        if self._key_thread is not None and self._key_thread.is_alive():
            os.write(self._wake, b".")
        super().disable_input()

    # Old terminals print the tail of a query that they do not know.
    def _request_terminal_sync_mode_support(self) -> None:
        pass

    def _query_in_band_window_resize(self) -> None:
        pass


class HookedApp(App[int]):
    crash: Exception | None = None

    def send(self, sequence: str) -> None:
        """Straight to the terminal, in order with what Textual sends."""
        if self._driver is not None and sequence:
            self._driver.write(sequence)

    @property
    def is_backed_up(self) -> bool:
        """Whether the link has yet to take the last frames."""
        return isinstance(self._driver, SshDriver) and self._driver.is_backed_up

    def _handle_exception(self, error: Exception) -> None:
        """Leave quietly. Textual would print every local variable, and so the user's data."""
        if self.is_headless:
            super()._handle_exception(error)
        else:
            self.crash = self.crash or error
            self._close_messages_no_wait()
