"""Recovery copies: one private folder for each piece of work, locked while an explorer has it open."""

import fcntl
import os
import secrets
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from handfit.data import Spool
from handfit.errors import InputError
from handfit.store.opening import piped_bytes
from handfit.store.state_folder import private_folder, state_folder
from handfit.store.workspace_file import SUFFIX, Stored, load, piped_data_beside, save

KEEP_DAYS = 30
KEEP_COUNT = 50

_FILE = f"work{SUFFIX}"


@dataclass(frozen=True)
class Recovered:
    path: Path
    saved: float
    stored: Stored | None  # None if this version cannot open it

    @property
    def name(self) -> str:
        return self.path.parent.name


class Slot:
    """Where one explorer keeps one piece of work."""

    def __init__(self, folder: Path, lock: int | None) -> None:
        self.path = folder / _FILE
        self._lock = lock
        self._copied = 0

    @classmethod
    def new(cls) -> "Slot":
        (folder := private_folder("recovery") / secrets.token_hex(4)).mkdir(mode=0o700)
        return cls(folder, _locked(folder))

    @classmethod
    def take_over(cls, recovered: Recovered) -> "Slot | None":
        """None while another explorer has it."""
        lock = _locked(recovered.path.parent)
        return None if lock is None else cls(recovered.path.parent, lock)

    def save(self, stored: Stored, pipe: Spool | None) -> None:
        """A pipe that is still flowing has only its new bytes added."""
        copied, self._copied = self._copied, 0  # after a failure, start over
        fresh = piped_bytes(stored.workspace.source, pipe, copied)
        if copied and fresh:
            with piped_data_beside(self.path).open("ab") as stream:
                stream.write(fresh)
        save(self.path, stored, None if copied else fresh, private=True)
        self._copied = copied + len(fresh or b"")

    def release(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None


def recovered() -> list[Recovered]:
    """The newest first."""
    found = []
    for path in (state_folder() / "recovery").glob(f"*/{_FILE}"):
        try:
            saved = path.stat().st_mtime
        except OSError:
            continue  # another explorer has just pruned it
        try:
            found.append(Recovered(path, saved, load(path)))
        except InputError:
            found.append(Recovered(path, saved, None))
    return sorted(found, key=lambda each: -each.saved)


def delete(work: Recovered) -> bool:
    """False if an explorer has it open."""
    if (lock := _locked(work.path.parent)) is None:
        return False
    shutil.rmtree(work.path.parent, ignore_errors=True)
    os.close(lock)
    return True


def prune() -> None:
    """Whatever holds, or might hold, the only copy of some data stays until the user deletes it."""
    spare = [each for each in recovered() if each.stored and not each.stored.workspace.holds_only_copy]
    for index, work in enumerate(spare):
        if index >= KEEP_COUNT or work.saved < time.time() - KEEP_DAYS * 86_400:
            delete(work)


def _locked(folder: Path) -> int | None:
    """The system drops the lock when its process ends, however it ends."""
    try:
        lock = os.open(folder / "lock", os.O_RDWR | os.O_CREAT, 0o600)
    except OSError:
        return None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        return None
    except OSError:
        pass  # some network file systems have no locks
    return lock


def find_recovered(name: str | None) -> Recovered:
    """The one of that name, or the newest."""
    for work in recovered():
        if name in (None, work.name):
            return work
    if name is None:
        raise InputError("There is nothing to resume. Work is kept from your first change in the explorer.")
    raise InputError(f"No kept work is named '{name}'. `handfit recovered` lists the names.")
