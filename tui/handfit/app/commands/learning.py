"""Choosing a lesson, and moving through it."""

from functools import partial

from handfit.app.declarations import Command, Commands
from handfit.app.lessons.course import Course, course_of
from handfit.app.lessons.journal import record_of
from handfit.app.lessons.lesson_file import Lesson, built_in, lesson_named
from handfit.app.lessons.strip import next_lesson
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.errors import InputError
from handfit.store.lesson_records import LessonRecord

entry = Commands()
commands = Commands()


def progress_in_words(record: LessonRecord) -> str:
    if record.step:
        return f"at step {record.step + 1}"
    return "done" if record.completed else ""


def start_lesson(session: Session, lesson: Lesson) -> None:
    leave(session)
    session.guide = Course(lesson, session)


@entry.add("lessons", "Take a lesson", menu="ll", words="tutorial learn course beginner", in_lessons=False)
def choose_lesson(session: Session) -> None:
    def submit(name: str) -> None:
        if not name:
            raise InputError("Choose a lesson, or type the path of a lesson file.")
        start_lesson(session, lesson_named(name))

    lessons = built_in()
    records = {name: record_of(lesson, session.student) for name, lesson in lessons.items()}
    choices = [
        Choice(name, progress_in_words(records[name]), label=f"{number:>2} {lesson.title}")
        for number, (name, lesson) in enumerate(lessons.items(), 1)
    ]
    due = next((name for name in lessons if not records[name].completed), None)
    hint = "Each takes five to ten minutes. You need to know only y = mx + b."
    session.prompt = Prompt("Lessons", submit, choices=choices, hint=hint, current=due)


def _open_course(session: Session) -> Course:
    if not (course := course_of(session)):
        raise InputError("No lesson is open.")
    return course


_in_lesson = partial(commands.add, needs=_open_course, in_lessons=False)


@_in_lesson("next_step", "Show this step done; then go on", keys=">", menu="l>", words="skip solution")
def forward(session: Session) -> None:
    course = _open_course(session)
    if course.step is None and (lesson := next_lesson(course.lesson)):
        start_lesson(session, lesson)
    elif course.step is None:
        choose_lesson(session)
    elif course.is_done:
        course.go_on()
    elif course.step.can_be_shown:
        course.show()
    else:
        raise InputError("This step is yours to do: the lesson does not show it. < starts it again.")


@_in_lesson("previous_step", "Start the step again; go back", keys="<", menu="l<")
def back(session: Session) -> None:
    _open_course(session).back()


@_in_lesson("leave_lesson", "Leave the lesson, and explore", menu="lx", words="stop end exit")
def leave(session: Session) -> None:
    if course := course_of(session):
        course.journal.close()
        if course.journal.failure:
            session.warn(f"{course.journal.failure} Open that lesson again to hand it in.")
    session.guide = None


def _say_not_done(session: Session) -> None:
    raise InputError("This step is not done yet. Its task is at the top.")


def command_in_lesson(session: Session, key: str) -> Command | None:
    """What Enter does, and a key that starts an answer. They come before any other meaning of a key."""
    course = course_of(session)
    if course is None or course.is_playing:
        return None
    step, stage = course.step, course.stage
    if step is None or course.is_done:
        return commands.by_key[">"] if key == "enter" else None
    if not step.ask:
        is_idle = key == "enter" and not session.mode and not stage.allows("", "enter")
        is_idle = is_idle and not (stage.moves or frozenset()) & {"type_value", "draw_many", "correct"}
        return Command("answer", "", _say_not_done) if is_idle else None
    # A question may send the learner to a view by its digit. Letters are free where little is allowed.
    is_named = f"`{key}`" in step.task.unfilled + step.hint.unfilled
    is_spare = key.isdigit() or ((step.is_free_text or not stage.is_whole) and key not in "<>?:q")
    if key == "enter" or (len(key) == 1 and is_spare and not is_named):
        return Command("answer", "", lambda _: course.ask("" if key == "enter" else key))
    return None
