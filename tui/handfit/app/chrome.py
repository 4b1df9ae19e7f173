"""One frame: the view, or what stands in its way, between the header and the footer."""

from handfit.analysis.cache import Pending, if_ready
from handfit.analysis.inputs.binding import ColumnNeeded
from handfit.analysis.inputs.quantities import ColumnRefused
from handfit.app import menu
from handfit.app.declarations import Hint, View
from handfit.app.keymap import NAMED, current_mode, current_view, is_offered, keys_now, tabs
from handfit.app.lessons.course import course_of
from handfit.app.lessons.strip import aside_lines, draw_keyed
from handfit.app.state.prompt import Prompt
from handfit.app.state.session import Session
from handfit.app.widgets.footer import draw_footer, spelt_keys
from handfit.app.widgets.status_line import status_lines
from handfit.app.widgets.title_bar import draw_title_bar
from handfit.errors import HandfitError
from handfit.plot.canvas import Canvas, Style
from handfit.plot.panel import TooSmall
from handfit.remedies import remedy


def draw_frame(session: Session, canvas: Canvas) -> None:
    """The view makes room for a long message. What it says depends on what it drew, so it may draw twice."""
    view, screen = current_view(session), session.screen
    top = draw_title_bar(session, canvas, view, tabs(session))
    room = canvas.region(0, top, canvas.width, canvas.height - top - 1)
    _draw_view(session, view, room)
    mode = current_mode(session)
    lines = status_lines(session, canvas, view, mode)
    course = course_of(session)
    aside = aside_lines(course, canvas) if course else []
    has_remarks = session.stage.shows("remarks")
    reserved = mode.status_lines if mode and mode.steady else view.status_lines if has_remarks else 1
    if (rows := max(len(lines) + len(aside), reserved)) != screen.status_rows:
        screen.status_rows = rows
        room.clear()
        _draw_view(session, view, room)
    room.put_lines(1, max(room.height - len(aside) - len(lines), 0), lines)
    for row, (runs, style) in enumerate(aside, room.height - len(aside)):
        draw_keyed(room, row, runs, style)
    if_ready(lambda: session.analysis.best)  # the search goes on whichever view is open
    if session.menu:
        menu.draw_menu(session, canvas.split_rows(canvas.height - 1)[0], session.menu)
    _draw_footer(session, view, canvas)


def _draw_view(session: Session, view: View, room: Canvas) -> None:
    body = room.split_rows(room.height - session.screen.status_rows)[0]
    try:
        view.draw(session, body)
    except (Pending, HandfitError, TooSmall) as obstacle:
        _draw_obstacle(body, obstacle, is_asking=session.prompt is not None)


def _draw_obstacle(body: Canvas, obstacle: Exception, *, is_asking: bool) -> None:
    body.clear()
    if isinstance(obstacle, ColumnNeeded) and obstacle.can_choose:
        if is_asking:  # the key would be typed into the dialog
            return
        text = f"Press {obstacle.axis} to choose a column."
    else:
        text = {Pending: "…", TooSmall: "Too small for this view."}.get(type(obstacle), str(obstacle))
        if isinstance(obstacle, ColumnRefused):
            text += f" Here, {remedy('view_reading')} and Enter set that."
    lines = body.wrap(text, min(body.width - 2, 72))
    left = max((body.width - max(map(body.measure, lines))) // 2, 0)
    body.put_lines(left, max(body.height // 2 - len(lines), 0), ((line, Style.PLAIN) for line in lines))


def _hints(session: Session, view: View) -> tuple[list[Hint], list[Hint]]:
    """Those that give way from the end when room is short, and those that always stay."""
    if prompt := session.prompt:
        return _dialog_hints(prompt), [("escape", "cancel")]
    if session.menu:
        *hints, close = menu.footer(session.menu)
        return hints, [close]
    own = if_ready(lambda: (current_mode(session) or view).footer(session))
    # An old lesson may have taken Space.
    finding = ("menu", "menu") if keys_now(session, NAMED["menu"]) else ("find", "commands")
    hints = own or [("open", "open"), ("undo", "undo")]
    return [hint for hint in hints if is_offered(session, hint[0])], [finding, ("q", "quit")]


def _dialog_hints(prompt: Prompt) -> list[Hint]:
    hints = [("enter", "accept"), *([("up down", "choose")] if prompt.shown else [])]
    if prompt.ticked is not None:
        return [("space", "tick"), *hints]
    can_edit = (choice := prompt.choice) and not (choice.run or choice.label)
    return [*hints, ("tab", "edit the choice")] if can_edit else hints


def _draw_footer(session: Session, view: View, canvas: Canvas) -> None:
    hints, always = _hints(session, view)

    def spelt(keys: str) -> str:
        return keys_now(session, NAMED[keys]) if keys in NAMED else spelt_keys(keys, canvas.seven_bit)

    draw_footer(
        canvas, tuple((text, word) for keys, word in (*hints, *always) if (text := spelt(keys))), len(always)
    )
