"""What is left to do, and to print, once the explorer's screen has gone."""

import shlex
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from handfit.analysis.cache import Pending, if_ready, refusal
from handfit.analysis.results.findings import has_hand
from handfit.app.explorer import Explorer
from handfit.app.lessons.course import Course
from handfit.app.lessons.lesson_file import built_in
from handfit.app.state.session import Session
from handfit.errors import HandfitError
from handfit.report.command_line import fit_arguments, fit_command, short_path
from handfit.report.parting import parting_lines


def farewell(explorer: Explorer, kept: bool) -> Iterator[str]:
    session = explorer.session
    yield from last_exports(explorer)
    if session.course and not session.workspace.holds_only_copy:
        yield _lesson_left(session.course)
        return
    with suppress(Pending, HandfitError):
        yield from _result(session)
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
    session.jobs.wake = lambda: None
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
    session.jobs.cancel()


def _lesson_left(course: Course) -> str:
    lesson = course.lesson
    if course.step is None:
        return "That lesson is complete. For the others: handfit learn"
    if not course.is_remembered:
        return "Your place in the lesson could not be kept, since the state folder cannot be written."
    name = lesson.name if lesson.name in built_in() else shlex.quote(short_path(Path(lesson.name)))
    return f"You are at step {course.index + 1} of {len(lesson.steps)}. Go on with: handfit learn {name}"


def _result(session: Session) -> Iterator[str]:
    """One more pass over the rows is worth waiting for. A search that has not ended is not."""
    analysis, show_best = session.analysis, session.workspace.look.show_best
    has_best = if_ready(lambda: analysis.best) is not None
    if not has_best and if_ready(lambda: session.hand_model.values) is None:
        raise Pending
    show_best = show_best and has_best
    show_hand = not show_best or (has_hand(analysis) and not session.hand_model.is_best)
    failure = refusal(lambda: analysis.best)
    session.cache.defer = None
    session.refresh_results()
    yield from parting_lines(session.hand_model, show_hand, show_best, failure)
