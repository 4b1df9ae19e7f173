"""Plays a lesson by its own solutions, without a terminal, so that its author finds its faults first."""

from collections.abc import Iterator
from dataclasses import dataclass

from handfit.analysis.cache import Cache
from handfit.app.explorer import Explorer
from handfit.app.keymap import NAMED, as_keys
from handfit.app.lessons.course import Course
from handfit.app.lessons.lesson_file import Lesson
from handfit.digits import UNDEFINED
from handfit.remedies import remedies_in, spelled
from handfit.store.opening import open_source
from handfit.workspace import Source


@dataclass(frozen=True)
class Played:
    task: str
    hint: str
    remark: str
    fault: str


def rehearse(lesson: Lesson) -> Iterator[Played]:
    """It keeps no progress and no recovery copy."""
    explorer = Explorer(open_source(Source()), Cache(), first=lambda _: None)
    explorer.autosave.close()
    session = explorer.session
    session.cache.defer = None  # with nobody at the keys, nothing needs a worker
    session.guide = course = Course(lesson, session, remember=False)
    for _ in lesson.steps:
        explorer.advance()
        task, hint, fault = course.text, course.hint, course.fault
        explorer.press(">")
        explorer.advance()
        if UNDEFINED in f"{task} {hint} {course.text}":
            fault = fault or "a figure in its text is undefined. Check its name, and that the model has it."
        for name in {each.name for each in remedies_in(f"{task} {hint} {course.text}")} - NAMED.keys():
            fault = fault or f"its text names the keys of {name}, which is no command."
        yield Played(*(spelled(text, as_keys) for text in (task, hint, course.text, course.fault or fault)))
        explorer.press(">")
