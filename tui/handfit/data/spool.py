"""Drains a pipe into memory, so that its writer never waits for the reader."""

import os
import select
import threading

from handfit.data import limits
from handfit.errors import InputError
from handfit.progress import Progress, unwatched

_READ_BYTES = 1 << 20
_PROGRESS_SECONDS = 0.05


class Spool:
    """Reads its own duplicate of the descriptor, so the caller may close or replace the original."""

    def __init__(self, descriptor: int) -> None:
        self._data = bytearray()
        self._lock = threading.Lock()
        self._ended = threading.Event()
        self._failure: InputError | None = None
        threading.Thread(target=self._drain, args=(os.dup(descriptor),), name="spool", daemon=True).start()

    @property
    def finished(self) -> bool:
        return self._ended.is_set()

    @property
    def size(self) -> int:
        return len(self._data)

    def wait(self, progress: Progress = unwatched) -> None:
        """Returns when the pipe ends. Its length is unknown, so the share done stays 0."""
        while not self._ended.wait(_PROGRESS_SECONDS):
            progress(0)
        if self._failure:
            raise self._failure

    def read(self, offset: int = 0) -> bytes:
        """What has arrived so far, from `offset` on."""
        if self._failure:
            raise self._failure
        with self._lock, memoryview(self._data) as view:
            return bytes(view[offset:])

    def _drain(self, descriptor: int) -> None:
        try:
            while data := _read_when_ready(descriptor):
                limits.check_size(self.size + len(data), limits.MAX_WHOLE_BYTES)
                with self._lock:
                    self._data += data
        except InputError as error:
            self._failure = error
        except OSError as error:
            self._failure = InputError(f"The piped input cannot be read: {error.strerror}.")
        finally:
            os.close(descriptor)
            self._ended.set()


def _read_when_ready(descriptor: int) -> bytes:
    while True:
        try:
            return os.read(descriptor, _READ_BYTES)
        except BlockingIOError:  # the program at the other end left the pipe non-blocking
            select.select([descriptor], [], [])
