"""The line above the footer: work in hand, the last message, or what most needs saying."""

from collections.abc import Sequence

from handfit.analysis.cache import Pending, Stopped, if_ready, refusal
from handfit.analysis.results.findings import SEEN_TEST, data_notes, leak_notes
from handfit.app.declarations import Mode, View
from handfit.app.state.screen import Message
from handfit.app.state.session import Session
from handfit.errors import FitError, HandfitError
from handfit.notes import Note, Severity
from handfit.plot.canvas import Canvas, Style, StyledText
from handfit.text import counted


def status_lines(session: Session, canvas: Canvas, view: View, mode: Mode | None) -> list[StyledText]:
    """A message stays until the next key. It never hides a doubt about the fit."""
    working = session.jobs.status()
    passing = Message(working, Style.KEY) if working else session.message
    doubt = _doubt(session) if view.nudges else None
    standing = None if passing or (doubt and not mode) else _standing_remark(session, view, mode)
    return [line for each in (doubt, passing, standing) if each for line in _lines(canvas, each)]


def _lines(canvas: Canvas, message: Message) -> list[StyledText]:
    """The last line takes all that is left, and so ends in an ellipsis if there is too much."""
    lines, last = canvas.wrap(message.text, canvas.width - 2), message.lines - 1
    return [(line, message.style) for line in (*lines[:last], " ".join(lines[last:])) if line]


def _doubt(session: Session) -> Message | None:
    failure = refusal(lambda: session.analysis.best)
    if isinstance(failure, FitError | Stopped):
        return Message(
            f"No fit: {failure}" if isinstance(failure, FitError) else str(failure), Style.WARNING, 3
        )
    doubts = _doubting(if_ready(lambda: session.analysis.best.notes) or ())
    return _warning(session, doubts, 2) if doubts else None


def _doubting(notes: Sequence[Note]) -> list[str]:
    """A remark casts no doubt, and waits in view 5."""
    return [each.text for each in notes if each.severity < Severity.REMARK]


def _standing_remark(session: Session, view: View, mode: Mode | None) -> Message:
    try:
        if mode:
            return Message(mode.status(session), lines=mode.status_lines)
        if not session.stage.shows("remarks"):
            return Message("")
        if view.nudges and (leaks := [each.text for each in leak_notes(session.analysis)]):
            return _warning(session, leaks, view.status_lines)
        if (own := view.status(session)) or not view.nudges:
            return Message(own, lines=view.status_lines)
        if session.hand_model.seen_test:
            return Message(f"{SEEN_TEST.text} 0 restarts.", Style.WARNING)
        warnings = [
            *session.document.notes,
            *_doubting([*data_notes(session.analysis), *session.analysis.table.notes]),
        ]
        return _warning(session, warnings, 1) if warnings else Message("")
    except (Pending, HandfitError):  # the view shows it
        return Message("")


def _warning(session: Session, warnings: Sequence[str], lines: int) -> Message:
    fits = len(warnings) == 1 and len(warnings[0]) < lines * (session.screen.width - 10)
    pointer = "" if fits else f"{counted(len(warnings), 'warning')}, in view 5: "
    return Message(pointer + warnings[0], Style.WARNING, lines)
