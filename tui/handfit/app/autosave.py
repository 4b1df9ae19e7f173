"""Keeps a recovery copy of the work. It writes on its own thread, so a slow disk never holds up a key."""

import threading
import time
from pathlib import Path

from handfit.analysis.cache import if_ready
from handfit.app.session import Session
from handfit.errors import InputError
from handfit.store import recovery
from handfit.store.workspace_file import Stored
from handfit.workspace import Source

_DELAY = 0.8  # seconds from a change to its copy; the changes in between share one write


class Autosave:
    def __init__(self, session: Session, resumed: recovery.Recovered | None) -> None:
        self._session = session
        self._slots: dict[int, recovery.Slot] = {}
        if resumed and (slot := recovery.Slot.take_over(resumed)):
            self._slots[0] = slot
        # Merely looking keeps nothing, so that it cannot bury the work that --resume is wanted for.
        self._noted = None if session.pipe else self._now()
        self._due: dict[int, Stored] = {}
        self._changed, self._writing = threading.Event(), threading.RLock()
        self._thread: threading.Thread | None = None
        self._failure = ""
        self._told = False

    @property
    def path(self) -> Path | None:
        """The copy of the work on screen, if it is there and up to date."""
        slot = self._slots.get(self._session.document)
        return slot.path if slot and not self._due else None

    def note(self) -> str:
        """Call after every change. Returns the reason, once, if copies cannot be kept."""
        if (now := self._now()) != self._noted:
            self._noted = now
            self._due[now[0]] = now[1]
            self._changed.set()
            if self._thread is None:
                self._thread = threading.Thread(target=self._keep_writing, name="autosave", daemon=True)
                self._thread.start()
        if self._failure and not self._told:
            self._told = True
            return f"Your work is not being kept automatically. {self._failure} Press w to save it elsewhere."
        return ""

    def flush(self, even_unchanged: bool = False) -> bool:
        """Write now. Returns whether everything is kept."""
        document, stored = self._now()
        has_data = stored.workspace.source != Source()
        if (document, stored) != self._noted or (even_unchanged and has_data):
            self._due[document] = stored
        self._write()
        return not self._due

    def _now(self) -> tuple[int, Stored]:
        table = if_ready(lambda: self._session.table)
        return self._session.document, Stored(self._session.workspace, table.fingerprint if table else "")

    def _keep_writing(self) -> None:
        pruned = False
        while self._changed.wait():
            time.sleep(_DELAY)
            self._changed.clear()
            self._write()
            if not pruned:
                pruned = True
                recovery.prune()

    def _write(self) -> None:
        with self._writing:
            for document in list(self._due):
                stored = self._due.pop(document)
                try:
                    if document not in self._slots:
                        self._slots[document] = recovery.Slot.new()
                    self._slots[document].save(stored, self._session.pipe)
                except (OSError, RuntimeError, InputError) as error:
                    self._due.setdefault(document, stored)
                    cause = error.__context__ if isinstance(error, InputError) else error
                    self._failure = (
                        f"The state folder cannot be written: {getattr(cause, 'strerror', None) or error}."
                    )
                    self._session.jobs.wake()
