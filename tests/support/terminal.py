"""A program on a real pseudo-terminal, with pyte as the screen."""

import fcntl
import os
import select
import struct
import subprocess
import sys
import termios
import time

import pyte

HANDFIT = [sys.executable, "-m", "handfit"]
UP, DOWN, RIGHT, LEFT = (f"\x1b[{letter}" for letter in "ABCD")


class Pty:
    def __init__(self, command, size=(80, 24), env=None, stdin=None, before=lambda: None):
        self.display = pyte.Screen(*size)
        self._decoder, self._decoded = pyte.ByteStream(self.display), 0
        self.received = b""
        self.master, slave = os.openpty()
        self.resize(*size)
        kept = {name: os.environ[name] for name in ("PATH", "HOME", "XDG_STATE_HOME") if name in os.environ}

        def take_terminal():
            fcntl.ioctl(2, termios.TIOCSCTTY, 0)
            before()

        self.process = subprocess.Popen(
            command,
            stdin=slave if stdin is None else stdin,
            stdout=slave,
            stderr=slave,
            env={**kept, "TERM": "xterm-256color", "LANG": "C.UTF-8", **(env or {})},
            start_new_session=True,
            preexec_fn=take_terminal,
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.drop()

    def drop(self):
        """Lose the connection."""
        if self.master is not None:
            os.close(self.master)
            self.master = None

    def resize(self, columns, rows):
        self.display.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, keys):
        os.write(self.master, keys.encode() if isinstance(keys, str) else keys)

    def listen(self, seconds, most=1 << 16):
        """Returns how many bytes came."""
        try:
            data = os.read(self.master, most) if select.select([self.master], [], [], seconds)[0] else b""
        except OSError:  # the program has closed its end
            data = b""
        self.received += data
        return len(data)

    def drain(self, quiet=0.3):
        while self.listen(quiet):
            pass

    @property
    def screen(self):
        self._decoder.feed(self.received[self._decoded :].replace(b"\x1b[<u", b""))
        self._decoded = len(self.received)
        return "\n".join(line.rstrip() for line in self.display.display)

    def expect(self, text):
        deadline = time.monotonic() + 60
        while text not in " ".join(self.screen.split()):
            assert time.monotonic() < deadline, self.screen
            assert self.listen(0.05) or self.process.poll() is None, self.screen
        return self

    def status(self):
        deadline = time.monotonic() + 30
        while self.process.poll() is None:
            assert time.monotonic() < deadline, "it is still running"
            time.sleep(0.02) if self.master is None else self.listen(0.02)
        if self.master is not None:
            self.drain(0.05)
        return self.process.returncode

    @property
    def is_as_found(self):
        modes = termios.tcgetattr(self.master)[3]
        left_alternate_screen = self.received.count(b"\x1b[?1049h") == self.received.count(b"\x1b[?1049l")
        cursor_shown = self.received.rfind(b"\x1b[?25h") >= self.received.rfind(b"\x1b[?25l")
        return (
            bool(modes & termios.ICANON and modes & termios.ECHO) and left_alternate_screen and cursor_shown
        )
