"""Plays a lesson by its own solutions, without a terminal, so that its author finds its faults first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from handfit.analysis.cache import Cache
from handfit.app.declarations import KEY_NAMES
from handfit.app.explorer import Explorer
from handfit.app.keymap import NAMED, as_keys
from handfit.app.lessons.course import Course
from handfit.app.lessons.lesson_file import Lesson, Step
from handfit.digits import UNDEFINED
from handfit.remedies import remedies_in, spelled
from handfit.store.lesson_records import Student
from handfit.store.opening import open_source
from handfit.workspace import Source


@dataclass(frozen=True)
class Played:
    task: str
    hint: str
    remark: str
    fault: str


def differs_by_student(lesson: Lesson) -> bool:
    return any(step.seeding != "fixed" for step in lesson.steps)


def rehearse(lesson: Lesson, student: Student | None = None) -> Iterator[Played]:
    """It keeps no progress and no recovery copy. A seed that would be drawn afresh is the student's."""
    explorer = Explorer(open_source(Source()), Cache(), first=lambda _: None)
    explorer.autosave.close()
    session = explorer.session
    session.cache.defer = None  # with nobody at the keys, nothing needs a worker
    session.student = student or session.student
    steps = (replace(step, seeding="student") if step.seeding == "fresh" else step for step in lesson.steps)
    session.guide = course = Course(replace(lesson, steps=tuple(steps)), session, is_rehearsal=True)
    for step in lesson.steps:
        explorer.advance()
        task, hint, fault = course.text, course.hint, course.fault
        if step.goal and step.staging.shown is not None and course.is_met():
            fault = fault or "its goal is met before any key is pressed."
        if not step.is_reading:
            course.show()
            explorer.advance()
        texts = (task, "", "") if step.is_reading else (task, hint, course.text)
        fault = course.fault or fault or _fault_in(step, " ".join(texts))
        yield Played(*(spelled(text, as_keys) for text in (*texts, fault)))
        course.go_on()


def _fault_in(step: Step, texts: str) -> str:
    if UNDEFINED in texts:
        return "a figure in its text is undefined. Check its name, and that the model has it."
    for name in {each.name for each in remedies_in(texts)} - NAMED.keys():
        return f"its text names the keys of {name}, which is no command."
    for name in step.staging.allowed - NAMED.keys() - KEY_NAMES.keys():
        if len(name) > 1:
            return f"it allows {name}, which is no key or command."
    return ""
