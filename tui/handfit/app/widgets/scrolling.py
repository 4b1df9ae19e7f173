"""Which lines of a long page or list are in view."""

from functools import partial

from handfit.app.declarations import Commands
from handfit.app.state.session import Session
from handfit.plot.canvas import Canvas, Style

_FAR = 10**9


def scrolling() -> Commands:
    """A set that starts with the keys to scroll. A view may add its own."""
    commands = Commands()
    commands.moves("Scroll", {"up k": partial(_scroll, rows=-1), "down j": partial(_scroll, rows=1)})
    commands.moves(
        "Scroll by a page", {"pageup K": partial(_scroll, pages=-1), "pagedown J": partial(_scroll, pages=1)}
    )
    commands.moves(
        "To the top or the end", {"home": partial(_scroll, rows=-_FAR), "end": partial(_scroll, rows=_FAR)}
    )
    return commands


def visible(session: Session, length: int, room: int, cursor: int | None = None) -> range:
    """A page scrolls no further than it must to keep the cursor's line in view."""
    screen = session.screen
    if cursor is not None:
        screen.scroll = min(max(screen.scroll, cursor - room + 1), cursor)
    screen.scroll = max(min(screen.scroll, length - room), 0)
    return range(screen.scroll, min(screen.scroll + room, length))


def around(cursor: int, length: int, room: int) -> slice:
    """Of a list that keeps its cursor in the middle where it can."""
    first = max(min(cursor - room // 2, length - room), 0)
    return slice(first, min(first + room, length))


def draw_scroll_bar(canvas: Canvas, shown: range, length: int) -> None:
    if len(shown) < length:
        first, last = (each * canvas.height // length for each in (shown.start, shown.stop - 1))
        bar = (("█" if first <= row <= last else "│", Style.DIM) for row in range(canvas.height))
        canvas.put_lines(canvas.width - 1, 0, bar)


def _scroll(session: Session, rows: int = 0, pages: int = 0) -> None:
    session.screen.scroll = max(session.screen.scroll + rows + pages * session.screen.page_rows, 0)
