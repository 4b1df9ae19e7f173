"""Keeps reading a file or a pipe that is still being written."""

import os
import select
import threading
from pathlib import Path
from typing import NamedTuple

import numpy as np

from handfit.data import limits
from handfit.data.data_table import Table
from handfit.data.formats.streams import CHUNK_BYTES, PACKED, explained
from handfit.data.formats.text_file import SETTLING_BYTES
from handfit.data.found import NoTable
from handfit.data.notes import Notes
from handfit.data.read import SourceReader
from handfit.data.read_options import ReadOptions
from handfit.errors import InputError
from handfit.progress import Progress, unwatched

_WITNESS_BYTES = 65536
_SETTLING_LINES = 200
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

    def read(self, offset: int = 0, size: int = limits.MAX_WHOLE_BYTES) -> bytes:
        """What has arrived so far, from `offset` on."""
        if self._failure:
            raise self._failure
        with self._lock, memoryview(self._data) as view:
            return bytes(view[offset : offset + size])

    def _drain(self, descriptor: int) -> None:
        try:
            # It waits first, as the program at the other end may have left the pipe non-blocking.
            while select.select([descriptor], [], []) and (data := os.read(descriptor, CHUNK_BYTES // 4)):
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


class Growth(NamedTuple):
    table: Table
    replaced: bool
    """The rows of the previous table are not this one's first rows, or its columns differ."""


class _Status(NamedTuple):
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
        self._reader: SourceReader | None = None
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
            return _Status(ended=self._source.finished, size=self._source.size)  # so no last bytes are missed
        facts = self._source.stat()
        if self._source.is_fifo():
            raise InputError("It is a named pipe. To follow it, pipe it in and give - as the source.")
        return _Status(facts.st_size, (facts.st_dev, facts.st_ino), facts.st_mtime_ns)

    def _read(self, status: _Status, progress: Progress) -> Table | None:
        # Taken out while in use, so that a cancelled read leaves no half-fed reader behind.
        reader, self._reader = self._reader, None
        self._replaced |= self._was_rewritten(status)
        # If it was touched, or edited in place, only reading it all can tell.
        is_touched = self._status is not None and status.size == self._status.size and not status.ended
        try:
            if reader and not (self._replaced or is_touched):
                while reader.size < status.size and (chunk := self._bytes(reader.size, CHUNK_BYTES)):
                    reader.feed(chunk, progress)
            else:
                whole = self._source if isinstance(self._source, Path) else self._source.read()
                reader = SourceReader(whole, self._options, progress)
            is_settled = not status.ended and _is_settled(reader)
            if not is_settled:
                reader.finish(progress, with_last_line=status.ended)
            columns = self._table.columns if self._table and not self._replaced else ()
            clocks = {each.position: each.clock for each in columns if each.clock and not each.refusal}
            table = reader.table(self._name, clocks)
        except InputError as error:
            is_unfinished = isinstance(error, NoTable) or PACKED.match(self._witnesses[0])
            if status.ended or not is_unfinished:
                raise
            return None
        self._reader = reader if is_settled else None
        if self._table and is_touched:
            self._replaced |= table.fingerprint != self._table.fingerprint
        return table

    def _bytes(self, offset: int, size: int) -> bytes:
        if isinstance(self._source, Spool):
            return self._source.read(offset, size)
        with self._source.open("rb") as file:
            file.seek(offset)
            return file.read(size)

    def _was_rewritten(self, status: _Status) -> bool:
        changed = any(self._bytes(at, len(seen)) != seen for at, seen in self._witnesses.items())
        offsets = (0, max(status.size - _WITNESS_BYTES, 0))
        self._witnesses = {at: self._bytes(at, _WITNESS_BYTES) for at in offsets}
        return changed or status.identity != (self._status or status).identity

    def _growth(self, table: Table) -> Growth | None:
        earlier, self._table = self._table, table
        replaced, self._replaced = self._replaced, False
        if earlier is None:
            return Growth(table, False)
        if replaced or not _continues(earlier, table):
            return Growth(table, True)
        is_news = len(table) > len(earlier) or table.reading.warnings != earlier.reading.warnings
        return Growth(table, False) if is_news else None


def _is_settled(reader: SourceReader) -> bool:
    if not reader.can_grow or reader.size <= 3 * SETTLING_BYTES // 2:
        return False
    try:
        return any(table.body.rows >= _SETTLING_LINES for table in reader.found(Notes()))
    except NoTable:
        return False


def _continues(earlier: Table, later: Table) -> bool:
    """Whether the later table has the earlier one's rows and columns. A blank column may take any kind."""
    ends = np.array([0, len(earlier) - 1])
    kinds = {column.name: column.kind for column in later.columns}
    filled = [column for column in earlier.columns if column.kind != "text" or column.levels]
    return (
        len(later) >= len(earlier)
        and np.array_equal(earlier.lines(ends), later.lines(ends))
        and all(column.name in kinds for column in earlier.columns)
        and all(kinds[each.name] == each.kind for each in filled)
    )
