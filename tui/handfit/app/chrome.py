"""One frame: the view, or what stands in its way, between the header and the footer."""

from functools import lru_cache

from handfit.analysis.cache import Pending, if_ready
from handfit.analysis.inputs.binding import ColumnNeeded
from handfit.analysis.inputs.quantities import ColumnRefused
from handfit.app import menu
from handfit.app.declarations import Hint, View, key_name
from handfit.app.keymap import NAMED, current_mode, current_view, is_offered, keys_now, tabs
from handfit.app.lessons.course import course_of
from handfit.app.lessons.strip import aside_lines, draw_keyed
from handfit.app.state.session import Session
from handfit.app.widgets.status_line import status_lines
from handfit.app.widgets.title_bar import draw_title_bar
from handfit.errors import HandfitError
from handfit.plot.canvas import Canvas, Style
from handfit.plot.panel import TooSmall
from handfit.remedies import remedy

_ARROW_WORDS = {
    "left right": "Left/Right",
    "up down": "Up/Down",
    "left right up down": "Arrows",
    "down": "Down",
    "left": "Left",
    "right": "Right",
}
_PROMPT_HINTS: list[Hint] = [
    ("enter", "accept"),
    ("up down", "choose"),
    ("tab", "edit the choice"),
    ("escape", "cancel"),
]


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
    for row, (line, style) in enumerate(lines, max(room.height - len(aside) - len(lines), 0)):
        room.put(1, row, line, style)
    for row, (runs, style) in enumerate(aside, room.height - len(aside)):
        draw_keyed(room, row, runs, style)
    if_ready(lambda: session.analysis.best)  # the search goes on whichever view is open
    if session.menu:
        menu.draw_menu(session, canvas.region(0, 0, canvas.width, canvas.height - 1), session.menu)
    _draw_footer(session, view, canvas)


def _draw_view(session: Session, view: View, room: Canvas) -> None:
    body = room.region(0, 0, room.width, room.height - session.screen.status_rows)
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
        text += (
            f" Here, {remedy('view_reading')} and Enter set that."
            if isinstance(obstacle, ColumnRefused)
            else ""
        )
    lines = body.wrap(text, min(body.width - 2, 72))
    left = max((body.width - max(map(body.measure, lines))) // 2, 0)
    for row, line in enumerate(lines):
        body.put(left, max(body.height // 2 - len(lines), 0) + row, line)


def _spelt_keys(session: Session, keys: str) -> str:
    if keys in NAMED:
        return keys_now(session, NAMED[keys])
    if session.screen.seven_bit and keys in _ARROW_WORDS:  # < or ^ would be taken for those keys
        return _ARROW_WORDS[keys]
    return "".join(map(key_name, keys.split()))


def _hints(session: Session, view: View) -> tuple[list[Hint], list[Hint]]:
    """Those that give way from the end when room is short, and those that always stay."""
    if prompt := session.prompt:
        if prompt.ticked is not None:
            return [("space", "tick"), *_PROMPT_HINTS[:2]], _PROMPT_HINTS[3:]
        return _PROMPT_HINTS[: 3 if prompt.shown else 1], _PROMPT_HINTS[3:]
    if session.menu:
        *hints, close = menu.footer(session.menu)
        return hints, [close]
    own = if_ready(lambda: (current_mode(session) or view).footer(session))
    # An old lesson may have taken Space.
    finding = ("menu", "menu") if keys_now(session, NAMED["menu"]) else ("find", "commands")
    hints = own or [("open", "open"), ("undo", "undo")]
    return [hint for hint in hints if is_offered(session, hint[0])], [finding, ("q", "quit")]


def _draw_footer(session: Session, view: View, canvas: Canvas) -> None:
    hints, always = _hints(session, view)
    spelt = tuple((text, word) for keys, word in (*hints, *always) if (text := _spelt_keys(session, keys)))
    line = _footer(spelt, len(always), canvas.width, canvas.seven_bit)
    canvas.glyphs[-1:], canvas.styles[-1:] = line.glyphs, line.styles


@lru_cache(maxsize=16)  # it seldom changes from one key to the next
def _footer(hints: tuple[Hint, ...], always: int, width: int, seven_bit: bool) -> Canvas:
    line, shown = Canvas.blank(width, 1, seven_bit), list(hints)
    while len(shown) > always and sum(line.measure(f"{keys} {word}") + 2 for keys, word in shown) > width:
        del shown[-always - 1]
    x = 1
    for keys, word in shown:
        x = line.put(line.put(x, 0, keys, Style.KEY), 0, f" {word}") + 2
    return line
