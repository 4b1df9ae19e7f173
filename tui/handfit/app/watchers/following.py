"""--follow: takes in the rows that are appended to the source."""

import time
from collections.abc import Callable
from pathlib import Path

from handfit.app.state.session import Session
from handfit.data import Follower, Growth, Table
from handfit.errors import HandfitError
from handfit.store.opening import follower_of
from handfit.workspace import Source

_POLL_SECONDS = 0.4
_ROWS_COMPARED = 200


class Following:
    def __init__(self, session: Session, follower: Follower | None, rehearse: Callable[[], object]) -> None:
        """`rehearse` draws a frame that nobody sees."""
        self._rehearse = rehearse
        self._session, self._follower, self._source = session, follower, session.workspace.source
        self._arrived: Growth | None = None
        self._due = 0.0
        self._failure = ""
        self._size = _size(self._source)

    def advance(self) -> None:
        session, source = self._session, self._session.workspace.source
        if source != self._source:
            self._source, self._arrived, self._follower, self._size = source, None, None, 0
        if not self._active:
            return
        if self._arrived:
            self._take(self._arrived)
        # Rows wait for the work in hand. Otherwise a slow fit would be restarted for ever and never end.
        elif time.monotonic() >= self._due and not session.jobs.busy:
            follower = self._follower = self._follower or follower_of(
                source, session.pipe if source.kind == "piped" else None
            )
            session.jobs.task("poll", "", follower.poll, lambda result: self._polled(follower, result))

    def next_look(self) -> float | None:
        return max(self._due - time.monotonic(), 0.05) if self._active else None

    @property
    def _active(self) -> bool:
        return self._source.follow and (self._source.kind == "file" or self._session.pipe is not None)

    def _polled(self, follower: Follower, result: Growth | HandfitError | None) -> None:
        self._due = time.monotonic() + _POLL_SECONDS
        if follower is not self._follower:
            return
        size, before = _size(self._source), self._size
        self._size = size
        if result is None and size < before:
            self._session.warn("The file was truncated or removed. These are the rows from before.")
        if not isinstance(result, HandfitError):
            self._arrived, self._failure = result, ""
        elif str(result) != self._failure:
            self._failure = str(result)
            self._session.warn(f"No new rows can be read. {result}")

    def _take(self, growth: Growth) -> None:
        """The new rows appear only once a frame of them lacks nothing, so that the screen does not blink."""
        session, shown = self._session, self._session.table
        session.set_table(self._source, growth.table)
        self._rehearse()
        if session.jobs.is_awaited:
            session.set_table(self._source, shown)
            return
        self._arrived = None
        if growth.replaced:
            if _shares_rows(shown, growth.table):  # a training row may now be a test row
                session.workspace = session.workspace.dealt_again()
            session.warn("The source was truncated or replaced, and has been read afresh. Your model stays.")


def _shares_rows(old: Table, new: Table) -> bool:
    """Judged by rows from all along the old table."""
    rows = range(0, len(old), len(old) // _ROWS_COMPARED + 1)
    return any(place is not None for place in new.locate([(row, old.row_key(row)) for row in rows]))


def _size(source: Source) -> int:
    try:
        return Path(source.name).stat().st_size if source.kind == "file" else 0
    except OSError:
        return 0
