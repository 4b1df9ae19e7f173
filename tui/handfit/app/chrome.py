"""What surrounds every view: the header, the status line, the footer and an open prompt."""

from collections.abc import Iterator

from handfit.analysis.binding import ColumnNeeded
from handfit.analysis.cache import Pending, if_ready
from handfit.analysis.findings import data_warnings
from handfit.analysis.sources import title_of
from handfit.app.command import Hint, key_name
from handfit.app.session import Message, Session
from handfit.app.table import current_view, numbered_views
from handfit.app.views import View
from handfit.errors import FitError, HandfitError
from handfit.plot.canvas import Canvas, Style
from handfit.plot.panel import TooSmall
from handfit.text import counted

_ALWAYS: list[Hint] = [("?", "help"), ("q", "quit")]
_PROMPT_HINTS: list[Hint] = [
    ("enter", "accept"),
    ("up down", "choose"),
    ("tab", "edit the choice"),
    ("escape", "cancel"),
]


def draw_frame(session: Session, canvas: Canvas) -> None:
    view = current_view(session)
    body = canvas.region(0, 1, canvas.width, canvas.height - 3)
    try:
        view.draw(session, body)
    except (Pending, HandfitError, TooSmall) as obstacle:
        _draw_obstacle(body, obstacle)
    if_ready(lambda: session.analysis.best)  # the search goes on whichever view is open
    _draw_header(session, view, canvas)
    _draw_status(session, view, canvas)
    _draw_footer(session, view, canvas)


def _draw_obstacle(body: Canvas, obstacle: Exception) -> None:
    body.clear()
    if isinstance(obstacle, ColumnNeeded) and obstacle.can_choose:
        text = f"Press {obstacle.axis} to choose a column."
    else:
        text = {Pending: "…", TooSmall: "Too small for this view."}.get(type(obstacle), str(obstacle))
    lines = body.wrap(text, min(body.width - 2, 72))
    left = max((body.width - max(map(body.measure, lines))) // 2, 0)
    for row, line in enumerate(lines):
        body.put(left, max(body.height // 2 - len(lines), 0) + row, line)


def _draw_header(session: Session, view: View, canvas: Canvas) -> None:
    tabs = numbered_views() if canvas.width >= 150 and view.key.isdigit() else [view]
    end = canvas.width
    for tab in reversed(tabs):
        end = canvas.put_right(
            end, 0, f" {tab.key} {tab.title} ", Style.SELECTED if tab is view else Style.DIM
        )
    flags = list(_flags(session))
    room = end - 2 - sum(canvas.measure(flag) + 2 for flag in flags)
    source = session.workspace.source
    title = title_of(source) if source.kind != "typed" or source.columns else "handfit"
    x = canvas.put(1, 0, title, Style.BOLD, max(min(room, 36), 8))
    # What fits of the rest is shown; an active split, filter or exclusion always is.
    count = if_ready(lambda: counted(len(session.analysis.table), "row")) if title != "handfit" else None
    for extras in ([if_ready(lambda: _subject(session)), count], [count]):
        if x + canvas.measure(text := "".join(f"  {each}" for each in extras if each)) <= room + 1:
            x = canvas.put(x, 0, text)
            break
    for index, flag in enumerate(flags):
        later = sum(min(canvas.measure(each), 12) + 2 for each in flags[index + 1 :])
        x = canvas.put(x + 2, 0, flag, Style.KEY, end - x - 3 - later)


def _subject(session: Session) -> str:
    binding = session.analysis.binding
    return " by ".join(
        filter(None, [binding.response.name, ", ".join(each.name for each in binding.predictors)])
    )


def _flags(session: Session) -> Iterator[str]:
    workspace, problem = session.workspace, session.workspace.problem
    if split := problem.split:
        yield "test file" if split.kind == "file" else f"split {split.spec}"
    if problem.where:
        yield f"where {problem.where}"
    if problem.excluded:
        yield f"{len(problem.excluded):,} excluded"
    if unusable := if_ready(
        lambda: sum(each.count for each in session.analysis.rows.dropped if not each.by_choice)
    ):
        yield f"{unusable:,} left out"
    if workspace.edits.corrections:
        yield f"{len(workspace.edits.corrections):,} corrected"
    if workspace.look.zoom_x or workspace.look.zoom_y:
        yield "zoomed"
    if workspace.source.follow:
        yield (
            "ended"
            if workspace.source.kind == "piped" and session.pipe and session.pipe.finished
            else "following"
        )


def _draw_status(session: Session, view: View, canvas: Canvas) -> None:
    """A message may cover the foot of the view until the next key. A standing remark keeps to its lines."""
    working = session.jobs.status()
    message = Message(working, Style.KEY) if working else session.message
    message = message or _standing_remark(session, view)
    most = message.lines
    lines = list(canvas.wrap(message.text, canvas.width - 2))
    if len(lines) > most:
        lines[most - 1 :] = [" ".join(lines[most - 1 :])]
    top = max(canvas.height - 1 - len(lines), 1)
    area = canvas.region(0, top, canvas.width, canvas.height - 1 - top)
    area.clear()
    for row, line in enumerate(lines):
        area.put(1, row, line, message.style)


def _standing_remark(session: Session, view: View) -> Message:
    try:
        if session.mode:
            return Message(session.mode.status(session), lines=2)
        if not view.nudges:
            return Message(view.status(session), lines=view.status_lines)
        analysis = session.analysis
        if if_ready(lambda: analysis.rows) is None:
            return Message("")
        of_fit = analysis.best.warnings
        if session.yours.seen_test:
            return Message(
                "Your values have seen the test rows. Press 0 to start again without them.", Style.WARNING
            )
        warnings = [*of_fit, *session.notes, *data_warnings(analysis)]
        if (own := view.status(session)) and not of_fit:
            return Message(own, lines=view.status_lines)
        if len(warnings) > 1 or (warnings and len(warnings[0]) > session.size[0] - 2):
            return Message(
                f"{counted(len(warnings), 'warning')}, in view 5: {warnings[0]}",
                Style.WARNING,
                1 + bool(of_fit),
            )
        return Message(warnings[0], Style.WARNING) if warnings else Message("")
    except Pending:
        return Message("")
    except HandfitError as error:
        return Message(f"No fit: {error}" if isinstance(error, FitError) else str(error), Style.WARNING, 3)


def _draw_footer(session: Session, view: View, canvas: Canvas) -> None:
    if prompt := session.prompt:
        hints, always = _PROMPT_HINTS[: 3 if prompt.shown else 1], _PROMPT_HINTS[3:]
    else:
        hints = if_ready(lambda: (session.mode or view).footer(session)) or [("o", "open"), ("u", "undo")]
        always = _ALWAYS
    spelt = [("".join(map(key_name, keys.split())), f" {word}") for keys, word in (*hints, *always)]
    while (
        len(spelt) > len(always)
        and sum(canvas.measure(keys + word) + 2 for keys, word in spelt) > canvas.width
    ):
        del spelt[-len(always) - 1]
    x, row = 1, canvas.height - 1
    for keys, word in spelt:
        x = canvas.put(canvas.put(x, row, keys, Style.KEY), row, word) + 2
