"""Keeps a recovery copy of the work. It writes on its own thread, so a slow disk never holds up a key."""

import threading
import time
from pathlib import Path

from handfit.app.state.session import Session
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
        self._told = self._closed = False

    @property
    def path(self) -> Path | None:
        """The copy of the work on screen, if it is there and up to date."""
        slot = self._slots.get(self._session.document.number)
        return slot.path if slot and not self._due else None

    def note(self) -> None:
        """Call after every change."""
        if self._mark_if_changed():
            self._changed.set()
            if self._thread is None:
                self._thread = threading.Thread(target=self._keep_writing, name="autosave", daemon=True)
                self._thread.start()
        if self._failure and not self._told:
            self._told = True
            self._session.warn(f"Your work is not being kept. {self._failure} Press w to save it elsewhere.")

    def flush(self, even_unchanged: bool = False) -> bool:
        """Write now. Returns whether everything is kept. What was only looked at never buries other work."""
        if even_unchanged and not recovery.recovered():
            self._noted = None
        self._mark_if_changed()
        self._write()
        return not self._due

    def close(self) -> None:
        """Stop writing, but never in the middle of a file."""
        with self._writing:
            self._closed = True
            self._changed.set()
            for slot in self._slots.values():
                slot.release()

    def _mark_if_changed(self) -> bool:
        now = document, stored, _ = self._now()
        changed, self._noted = now != self._noted and stored.workspace.source != Source(), now
        # A lesson has its own bookmark, and must not bury real work either.
        if self._session.guide and not stored.workspace.holds_only_copy:
            changed = False
        if changed:
            self._due[document] = stored
        return changed

    def _now(self) -> tuple[int, Stored, int]:
        session = self._session

        piped = session.pipe.size if session.pipe and session.workspace.source.kind == "piped" else 0
        return session.document.number, session.stored, piped

    def _keep_writing(self) -> None:
        pruned = False
        while self._changed.wait() and not self._closed:
            time.sleep(_DELAY)
            self._changed.clear()
            with self._writing:
                if self._closed:
                    return
                self._write()
                if not pruned:
                    recovery.prune()
                    pruned = True

    def _write(self) -> None:
        with self._writing:
            for document in list(self._due):
                stored = self._due.pop(document)
                try:
                    if document not in self._slots:
                        self._slots[document] = recovery.Slot.new()
                    self._slots[document].save(stored, self._session.pipe)
                except (OSError, RuntimeError, ValueError, InputError) as error:
                    self._due.setdefault(document, stored)
                    cause = error.__context__ if isinstance(error, InputError) else error
                    self._failure = (
                        f"The state folder cannot be written: {getattr(cause, 'strerror', None) or error}."
                    )
                    self._session.jobs.wake()
