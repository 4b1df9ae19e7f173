"""Keeps reading a file or a pipe that is still being written."""

import io
import os
import select
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from handfit.data import limits
from handfit.data.clock import Clock
from handfit.data.data_table import Table
from handfit.data.formats.streams import Stream, explained, is_packed, opened
from handfit.data.formats.text_file import SETTLING_BYTES
from handfit.data.found import NoTable
from handfit.data.read import Intake
from handfit.data.read_options import ReadOptions
from handfit.errors import InputError
from handfit.progress import Progress, unwatched

_WITNESS_BYTES = 65536
_SETTLING_LINES = 200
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


@dataclass(frozen=True)
class Growth:
    table: Table
    replaced: bool
    """The rows of the previous table are not this one's first rows, or its columns differ."""


@dataclass(frozen=True)
class _Status:
    """What a cheap look at the source shows."""

    size: int
    identity: tuple[int, int] = (0, 0)
    modified: int = 0
    ended: bool = False


class Follower:
    """A short source is judged afresh each time it grows, as its first rows may mislead.

    Once it is long enough for the layout to be settled, only the appended bytes are parsed.
    """

    def __init__(self, source: Path | Spool, name: str, options: ReadOptions) -> None:
        self._source = source
        self._name = name
        self._options = options
        self._status: _Status | None = None
        self._intake: Intake | None = None
        self._table: Table | None = None
        self._replaced = False
        self._witnesses: dict[int, bytes] = {}
        """The first and the last bytes read, by offset. If they change, the file was rewritten."""

    def poll(self, progress: Progress = unwatched) -> Growth | None:
        """None if there is nothing new, or no table yet."""
        with explained(self._name):
            try:
                status = self._look()
                if status == self._status:
                    return None
                table = self._read(status, progress)
            except FileNotFoundError:
                if self._status is None:
                    raise
                self._replaced = True  # it is being rotated
                return None
        self._status = status
        return self._growth(table) if table is not None else None

    def _look(self) -> _Status:
        if isinstance(self._source, Spool):
            ended = self._source.finished
            return _Status(self._source.size, ended=ended)
        facts = self._source.stat()
        if self._source.is_fifo():
            raise InputError(
                "It is a named pipe. To follow it, redirect it to standard input and give - as the source."
            )
        return _Status(facts.st_size, (facts.st_dev, facts.st_ino), facts.st_mtime_ns)

    def _read(self, status: _Status, progress: Progress) -> Table | None:
        # Taken out while in use, so that a cancelled read leaves no half-fed reader behind.
        intake, self._intake = self._intake, None
        if isinstance(self._source, Path) and self._was_rewritten(self._source, status):
            intake, self._replaced = None, True
        elif self._status and status.size == self._status.size and not status.ended:
            intake = None  # touched, or edited in place: only reading it all can tell
        try:
            if intake:
                with self._appended(intake.fingerprint.size, status.size) as stream:
                    intake.read_on(stream.read(), stream, progress)
                is_settled = not status.ended
            else:
                intake, is_settled = self._read_afresh(status, progress)
            if not is_settled:
                intake.finish(progress, with_last_line=status.ended)
            table = intake.table(self._name, self._clocks())
        except InputError as error:
            is_unfinished = isinstance(error, NoTable) or is_packed(self._head())
            if status.ended or not is_unfinished:
                raise
            return None
        self._intake = intake if is_settled else None
        if self._table and self._status and status.size == self._status.size:
            self._replaced |= not status.ended and table.fingerprint != self._table.fingerprint
        return table

    def _read_afresh(self, status: _Status, progress: Progress) -> tuple[Intake, bool]:
        with opened(self._source if isinstance(self._source, Path) else self._source.read()) as stream:
            intake = Intake.of(stream, self._options, progress)
        is_long = status.size > 3 * SETTLING_BYTES // 2 and intake.reader.can_grow and not stream.packing
        return intake, is_long and not status.ended and self._has_settled_rows(intake)

    def _has_settled_rows(self, intake: Intake) -> bool:
        try:
            return len(intake.table(self._name, {})) >= _SETTLING_LINES
        except NoTable:
            return False

    @contextmanager
    def _appended(self, offset: int, size: int) -> Iterator[Stream]:
        if isinstance(self._source, Spool):
            data = io.BytesIO(self._source.read(offset))
            yield Stream(data, lambda: data.tell() / max(size - offset, 1))
            return
        with self._source.open("rb") as file:
            file.seek(offset)
            yield Stream(file, lambda: (file.tell() - offset) / max(size - offset, 1))

    def _was_rewritten(self, path: Path, status: _Status) -> bool:
        with path.open("rb") as file:
            changed = any(_bytes_at(file, at, len(seen)) != seen for at, seen in self._witnesses.items())
            offsets = (0, max(status.size - _WITNESS_BYTES, 0))
            self._witnesses = {at: _bytes_at(file, at, _WITNESS_BYTES) for at in offsets}
        return changed or (self._status is not None and status.identity != self._status.identity)

    def _head(self) -> bytes:
        return self._source.read()[:8] if isinstance(self._source, Spool) else self._witnesses[0]

    def _clocks(self) -> dict[int, Clock]:
        columns = self._table.columns if self._table and not self._replaced else ()
        return {column.position: column.clock for column in columns if column.clock and not column.refusal}

    def _growth(self, table: Table) -> Growth | None:
        earlier, self._table = self._table, table
        replaced, self._replaced = self._replaced, False
        if earlier is None:
            return Growth(table, False)
        if replaced or not _continues(earlier, table):
            return Growth(table, True)
        is_news = len(table) > len(earlier) or table.reading.warnings != earlier.reading.warnings
        return Growth(table, False) if is_news else None


def _bytes_at(file: IO[bytes], offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)


def _continues(earlier: Table, later: Table) -> bool:
    """Whether the later table has the earlier one's rows and columns. A blank column may take any kind."""
    ends = np.array([0, len(earlier) - 1])
    kinds = {column.name: column.kind for column in later.columns}
    return (
        len(later) >= len(earlier)
        and np.array_equal(earlier.lines(ends), later.lines(ends))
        and all(
            column.name in kinds
            and (kinds[column.name] == column.kind or (column.kind == "text" and not column.levels))
            for column in earlier.columns
        )
    )
