"""Keeps a held key from queueing frames on a slow link, whose buffers cannot be seen from here."""

import time

_BYTES_PER_SECOND = 31_000  # a little under 256 kbit/s
_KEY_REPEAT = 0.045  # keys that come closer together than this are being held


class Pace:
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
