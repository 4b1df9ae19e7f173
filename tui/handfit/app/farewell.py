"""What is printed once the explorer's screen has gone: only results that are there, so leaving is instant."""

import shlex
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from handfit.analysis.cache import Pending, if_ready, refusal
from handfit.analysis.results.findings import has_hand
from handfit.app.explorer import Explorer
from handfit.app.lessons.course import Course, course_of
from handfit.app.lessons.lesson_file import built_in
from handfit.app.state.session import Session
from handfit.errors import HandfitError
from handfit.report.command_line import fit_arguments, fit_command, short_path
from handfit.report.parting import parting_lines
from handfit.store.lesson_records import Student, login_name


def farewell(explorer: Explorer, kept: bool) -> Iterator[str]:
    session = explorer.session
    yield from last_exports(explorer)
    if course := course_of(session):
        yield from _lesson_left(course, session.student)
        if not session.workspace.holds_only_copy:
            return
    try:
        yield from _result(session)
    except Pending:
        yield "The rest was still being worked out."
    except HandfitError:
        pass
    with suppress(Pending, HandfitError):
        workspace_file = session.document.saved_as if session.is_as_saved else explorer.autosave.path
        if arguments := fit_arguments(session.analysis) or (workspace_file and [short_path(workspace_file)]):
            yield fit_command(arguments, session.screen.seven_bit)
    if not kept:
        yield "No recovery copy could be kept, since the state folder cannot be written."
        yield from (", ".join(text for _, text in row) for row in session.workspace.edits.added)
    elif session.workspace.holds_only_copy and explorer.autosave.path:
        yield "Your data is kept. Bring it back with: handfit --resume"


def last_exports(explorer: Explorer) -> Iterator[str]:
    yield from _finish_writing(explorer)
    for heading, text in explorer.session.requests.print_on_exit.items():
        yield from (heading, *text.splitlines(), "")


def _finish_writing(explorer: Explorer) -> Iterator[str]:
    session = explorer.session
    if session.jobs.running("write"):
        yield "Finishing the export; ctrl+c abandons it."
        try:
            while session.jobs.running("write"):
                time.sleep(0.05)
                explorer.frame(session.screen.width, session.screen.height)
        except KeyboardInterrupt:
            session.jobs.cancel()
            time.sleep(0.3)  # for the worker to remove its unfinished file
            raise
        yield session.message.text if session.message else ""


def _lesson_left(course: Course, student: Student) -> Iterator[str]:
    lesson, journal = course.lesson, course.journal
    words = ["handfit", "learn", lesson.name if lesson.name in built_in() else short_path(Path(lesson.name))]
    words += ["--hand-in", short_path(student.drop_box)] if student.drop_box else []
    again = shlex.join([*words, *(["--name", student.name] if student.name != login_name() else [])])
    if course.step is None:
        yield "That lesson is complete. For the others: handfit learn"
    elif journal.is_kept:
        yield f"You are at step {course.index + 1} of {len(lesson.steps)}. Go on with: {again}"
    else:
        yield "Your place in the lesson could not be kept, since the state folder cannot be written."
    if journal.failure and journal.is_kept:
        yield f"{journal.failure} Your answers are kept. To hand them in, open the lesson again: {again}"
    elif journal.failure:
        yield f"{journal.failure} Your answers are nowhere else, so copy them from here:"
        for attempt in (each for each in journal.record.attempts if each.answers):
            yield f"step {attempt.step + 1}: {attempt.answers[-1]}"
    elif student.drop_box:
        yield f"Your work is handed in, as {student.name}."


def _result(session: Session) -> Iterator[str]:
    analysis, show_best = session.analysis, session.workspace.look.show_best
    failure = refusal(lambda: analysis.best)
    show_best = show_best and failure is None
    is_best = show_best and if_ready(lambda: session.hand_model.is_best) is not False
    show_hand = not show_best or (has_hand(analysis) and not is_best)
    yield from parting_lines(session.hand_model, show_hand, show_best, failure)
