"""What a student has done in a lesson: where it opens next time, and what a teacher is handed."""

import getpass
import hashlib
import json
import os
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from handfit.errors import InputError
from handfit.store.codec import decode, encode
from handfit.store.earlier_progress import earlier_place
from handfit.store.safe_writing import write_atomically
from handfit.store.state_folder import private_folder, state_folder
from handfit.workspace import Cells

FORMAT = 2  # 1 was the progress file of release 2.0.0
MOST_STEPS = 10_000

_FOLDER = "lessons"


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container may run under a number that has no name
        return str(os.getuid())


@dataclass(frozen=True)
class Student:
    name: str = field(default_factory=login_name)
    drop_box: Path | None = None

    @property
    def seed(self) -> int:
        """Short enough to be typed again."""
        return int(_digest(self.name), 16) % 1_000_000


@dataclass(frozen=True)
class Attempt:
    """At one step."""

    step: int  # counted from 0
    question: str = ""
    has_goal: bool = False  # or else any answer does it
    answers: tuple[str, ...] = ()  # the student's own, in order
    tries: int = 0  # answers given, or starts made with the keys, until it was done
    shown: bool = False  # before the student had done it
    done: bool = False
    seconds: float = 0.0  # until it was done


@dataclass(frozen=True)
class LessonRecord:
    format: int
    lesson: str  # a built-in lesson's name, or that of a file without its folder and ending
    student: str
    steps: int
    step: int = 0  # counted from 0: where the lesson opens next time
    completed: bool = False  # ever
    is_open: bool = False
    attempts: tuple[Attempt, ...] = ()
    rows: tuple[Cells, ...] = ()  # the student's own measurements
    token: str = field(default_factory=lambda: secrets.token_hex(12))  # so nobody can guess a hand-in's name

    def __post_init__(self) -> None:
        if self.format != FORMAT:
            raise InputError("it is from another release of handfit")
        places = (self.step, *(each.step for each in self.attempts))
        if not (self.steps <= MOST_STEPS and all(0 <= place < self.steps for place in places)):
            raise InputError("its steps are not those of its lesson")
        if not all(0 <= each.tries < 1e9 and 0 <= each.seconds < 1e9 for each in self.attempts):
            raise InputError("its tries or its seconds are impossible")

    def attempt(self, step: int) -> Attempt:
        return next((each for each in self.attempts if each.step == step), Attempt(step))

    @property
    def is_finished(self) -> bool:
        """Completed, and not begun again."""
        return self.completed and not self.step

    def as_json(self) -> str:
        return json.dumps(encode(self, LessonRecord), indent=1)


def record_from(content: bytes) -> LessonRecord:
    try:
        record: LessonRecord = decode(json.loads(content), LessonRecord, "record")
    except InputError:
        raise
    except (ValueError, RecursionError):
        raise InputError("it is damaged, or no record of a lesson") from None
    return record


def kept_record(lesson: str, student: Student, steps: int) -> LessonRecord:
    """`lesson` is a built-in lesson's name or a file's path. A damaged record is no reason to refuse it."""
    with suppress(OSError, RuntimeError, InputError):
        return record_from((state_folder() / _FOLDER / _file_name(lesson, student)).read_bytes())
    step, completed = earlier_place(lesson) if student.name == login_name() else (0, False)
    return LessonRecord(
        FORMAT, Path(lesson).stem, student.name, steps, step if step < steps else 0, completed
    )


def keep_record(lesson: str, student: Student, record: LessonRecord) -> bool:
    """Returns whether it could be written."""
    with suppress(OSError, RuntimeError, InputError):
        write_atomically(private_folder(_FOLDER) / _file_name(lesson, student), [record.as_json()], True)
        return True
    return False


def _file_name(lesson: str, student: Student) -> str:
    """A file for each, since a whole class may share one login."""
    return f"{_digest(lesson)}-{_digest(student.name)}.json"


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
