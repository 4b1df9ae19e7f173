"""Choosing a lesson, and moving through it."""

from handfit.app.declarations import Group
from handfit.app.lessons.course import Course, course_of
from handfit.app.lessons.lesson_file import Lesson, built_in, lesson_named
from handfit.app.lessons.strip import next_lesson
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.errors import InputError
from handfit.store.bookmarks import Bookmark, bookmarks

entry = Group("Lessons")
commands = Group("Lessons")
answering = Group("Lessons")


def progress_in_words(lesson: Lesson, known: dict[str, Bookmark]) -> str:
    bookmark = known.get(lesson.name, Bookmark())
    if 0 < bookmark.step < len(lesson.steps):
        return f"at step {bookmark.step + 1}"
    return "done" if bookmark.completed else ""


def start_lesson(session: Session, lesson: Lesson) -> None:
    session.guide = Course(lesson, session)


@entry.add("", "Take a lesson")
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


@commands.add(">", "Show this step done; then go on")
def forward(session: Session) -> None:
    course = course_of(session)
    assert course is not None
    if course.step:
        course.forward()
    elif lesson := next_lesson(course.lesson):
        start_lesson(session, lesson)
    else:
        choose_lesson(session)


@commands.add("<", "Start this step again; then go back")
def back(session: Session) -> None:
    course = course_of(session)
    assert course is not None
    course.back()


@commands.add("", "Leave the lesson, and keep exploring")
def leave(session: Session) -> None:
    session.guide = None


@answering.add("enter", "Answer the question")
def answer(session: Session) -> None:
    course = course_of(session)
    assert course is not None
    course.ask()
