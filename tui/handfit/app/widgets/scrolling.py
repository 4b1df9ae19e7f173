"""Which lines of a long page or list are in view."""

from handfit.app.declarations import DOWN, ENDS, PAGES, Commands
from handfit.app.state.session import Session
from handfit.plot.canvas import Canvas, Style


def scrolling() -> Commands:
    """A set that starts with the keys to scroll. A view may add its own."""
    commands = Commands()
    commands.moves("Scroll", DOWN, scroll)
    commands.moves(
        "Scroll by a page", PAGES, lambda session, by: scroll(session, by * session.screen.page_rows)
    )
    commands.moves("To the top or the end", ENDS, scroll)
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


def scroll(session: Session, rows: int) -> None:
    session.screen.scroll = max(session.screen.scroll + rows, 0)
