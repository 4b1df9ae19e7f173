"""A folder to which students hand in their records, and from which their teacher reads them.

A drop box has the mode 1733: anyone may add a file, only its owner may list it, and nobody may replace
another's file. A record belongs to its student, so it needs an access list for the teacher to read it.
"""

import os
import pwd
import re
import stat
import struct
import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from handfit.errors import InputError
from handfit.store.lesson_records import LessonRecord, record_from
from handfit.text import natural_key

_DRAFT = ".handing-in-"
_MOST_BYTES = 1_000_000
_MAKE_ONE = "A teacher makes a drop box with: mkdir -m 1733 FOLDER"

# An access list as Linux stores it (linux/posix_acl_xattr.h): a version, then a tag, rights and an id each.
_ACL_VERSION, _NO_ID = 2, 0xFFFFFFFF
_OWNER, _USER, _OWN_GROUP, _GROUP, _MASK, _OTHERS = 1, 2, 4, 8, 16, 32


def require_drop_box(folder: Path) -> None:
    if not os.path.isdir(folder):  # noqa: PTH112  (it never raises)
        raise InputError(f"There is no folder {folder} to hand in to, or you may not enter it. {_MAKE_ONE}")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"You may not write to {folder}, so nothing could be handed in. {_MAKE_ONE}")


def hand_in(folder: Path, record: LessonRecord) -> None:
    """Replaces the student's earlier file, whole or not at all."""
    name = "-".join(re.sub(r"\W+", "_", each)[:24] for each in (record.student, record.lesson, record.token))
    try:
        descriptor, draft = tempfile.mkstemp(prefix=_DRAFT, dir=folder)
        try:
            with os.fdopen(descriptor, "w", encoding="ascii") as stream:
                _let_teachers_read(descriptor, folder)
                stream.write(record.as_json())
            Path(draft).replace(folder / f"{name}.json")
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot hand in to {folder}: {error.strerror}.") from None


def _let_teachers_read(descriptor: int, folder: Path) -> None:
    """They are the folder's owner, and its group if that may list what everybody else may only add to."""
    box = folder.stat()
    is_of_teachers = box.st_mode & 0o046 == 0o042
    if box.st_uid in (0, os.geteuid()) and not is_of_teachers:
        return
    entries = [(_OWNER, 6, _NO_ID), (_USER, 4, box.st_uid), (_OWN_GROUP, 0, _NO_ID)]
    entries += [(_GROUP, 4, box.st_gid)] if is_of_teachers else []
    entries += [(_MASK, 4, _NO_ID), (_OTHERS, 0, _NO_ID)]
    access_list = struct.pack("<I", _ACL_VERSION) + b"".join(struct.pack("<HHI", *each) for each in entries)
    try:
        os.setxattr(descriptor, "system.posix_acl_access", access_list)
    except (OSError, AttributeError):
        # macOS and some network disks have no such lists. There, only its secret name hides the file.
        if box.st_uid != os.geteuid() and os.access(folder, os.R_OK):
            raise InputError(
                f"Cannot hand in to {folder}: others could read your file. {_MAKE_ONE}"
            ) from None
        os.fchmod(descriptor, 0o644)


@dataclass(frozen=True)
class HandIn:
    record: LessonRecord
    login: str  # of the file's owner, which no student can choose
    written: float


@dataclass(frozen=True)
class Collected:
    hand_ins: tuple[HandIn, ...]  # one for each student and lesson, by name
    complaints: tuple[str, ...]


def collect(folder: Path) -> Collected:
    try:
        paths = sorted(each for each in folder.iterdir() if not each.name.startswith(_DRAFT))
        mode = folder.stat().st_mode
    except OSError as error:
        raise InputError(
            f"Cannot list {folder}: {error.strerror}. Give the drop box of a class, as its owner."
        ) from None
    complaints = []
    if mode & 0o022 and not mode & stat.S_ISVTX:
        complaints.append(f"Students can replace each other's files here. Mend that: chmod 1733 {folder}")
    found: dict[tuple[str, str, str], list[HandIn]] = defaultdict(list)
    for path in paths:
        try:
            each = _read(path)
            found[each.record.student, each.login, each.record.lesson].append(each)
        except (OSError, InputError) as error:
            complaints.append(f"Skipped {path.name}: {getattr(error, 'strerror', None) or error}.")
    hand_ins = _told_apart([_merged(files) for files in found.values()])
    hand_ins.sort(key=lambda each: (natural_key(each.record.student), each.record.lesson))
    return Collected(tuple(hand_ins), tuple(complaints))


def _read(path: Path) -> HandIn:
    """Students can put anything here, such as a link to a file of the teacher's or a pipe that never ends."""
    if not stat.S_ISREG(path.lstat().st_mode):
        raise InputError("it is not a plain file")
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as stream:
        status = os.fstat(stream.fileno())
        if not stat.S_ISREG(status.st_mode) or status.st_size > _MOST_BYTES:
            raise InputError("it is too large for the record of a lesson")
        record = record_from(stream.read(_MOST_BYTES))
    try:
        return HandIn(record, pwd.getpwuid(status.st_uid).pw_name, status.st_mtime)
    except KeyError:
        return HandIn(record, str(status.st_uid), status.st_mtime)


def _merged(files: list[HandIn]) -> HandIn:
    """A student who lost the state folder starts a second file. The first to finish a step counts."""
    files = sorted(files, key=lambda each: each.written)
    latest, attempts = files[-1], [each for file in files for each in file.record.attempts]
    by_step = {each.step: each for each in (*attempts, *(each for each in attempts[::-1] if each.done))}
    kept = tuple(each for step, each in sorted(by_step.items()) if step < latest.record.steps)
    completed = any(each.record.completed for each in files)
    return replace(latest, record=replace(latest.record, attempts=kept, completed=completed))


def _told_apart(hand_ins: list[HandIn]) -> list[HandIn]:
    """Where several logins use one name, each is named with its login."""
    logins = defaultdict(set)
    for each in hand_ins:
        logins[each.record.student].add(each.login)
    return [
        replace(each, record=replace(each.record, student=f"{each.record.student} ({each.login})"))
        if len(logins[each.record.student]) > 1 and each.login != each.record.student
        else each
        for each in hand_ins
    ]
