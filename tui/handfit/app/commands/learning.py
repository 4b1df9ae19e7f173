"""Choosing a lesson, and moving through it."""

from functools import partial

from handfit.app.declarations import Commands
from handfit.app.lessons.course import Course, course_of
from handfit.app.lessons.lesson_file import Lesson, built_in, lesson_named
from handfit.app.lessons.strip import next_lesson
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.errors import InputError
from handfit.store.bookmarks import Bookmark, bookmarks

entry = Commands()
commands = Commands()
answering = Commands()


def progress_in_words(lesson: Lesson, known: dict[str, Bookmark]) -> str:
    bookmark = known.get(lesson.name, Bookmark())
    if 0 < bookmark.step < len(lesson.steps):
        return f"at step {bookmark.step + 1}"
    return "done" if bookmark.completed else ""


def start_lesson(session: Session, lesson: Lesson) -> None:
    session.guide = Course(lesson, session)


@entry.add("lessons", "Take a lesson", menu="ll", words="tutorial learn course beginner", in_lessons=False)
def choose_lesson(session: Session) -> None:
    def submit(name: str) -> None:
        if not name:
            raise InputError("Choose a lesson, or type the path of a lesson file.")
        start_lesson(session, lesson_named(name))

    known, lessons = bookmarks(), built_in()
    choices = [
        Choice(name, progress_in_words(lesson, known), label=f"{number} {lesson.title}")
        for number, (name, lesson) in enumerate(lessons.items(), 1)
    ]
    due = next((name for name in lessons if not known.get(name, Bookmark()).completed), None)
    hint = "Each takes five to ten minutes. You need to know only y = mx + b."
    session.ask(Prompt("Lessons", submit, choices=choices, hint=hint, current=due))


def _require_lesson(session: Session) -> None:
    if not course_of(session):
        raise InputError("No lesson is open.")


_in_lesson = partial(commands.add, needs=_require_lesson, in_lessons=False)


@_in_lesson("next_step", "Show this step done; then go on", keys=">", menu="l>", words="skip solution")
def forward(session: Session) -> None:
    course = course_of(session)
    assert course is not None
    if course.step:
        course.forward()
    elif lesson := next_lesson(course.lesson):
        start_lesson(session, lesson)
    else:
        choose_lesson(session)


@_in_lesson("previous_step", "Start the step again; go back", keys="<", menu="l<")
def back(session: Session) -> None:
    course = course_of(session)
    assert course is not None
    course.back()


@_in_lesson("leave_lesson", "Leave the lesson, and explore", menu="lx", words="stop end exit")
def leave(session: Session) -> None:
    session.guide = None


@answering.add("", "Answer the question", keys="enter")
def answer(session: Session) -> None:
    course = course_of(session)
    assert course is not None
    course.ask()
