"""A page of text that scrolls, for the report, the answers and the raw lines."""

from collections.abc import Sequence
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


def visible(session: Session, canvas: Canvas, length: int) -> range:
    """The lines of a page this long that are in view."""
    session.screen.scroll = max(min(session.screen.scroll, length - canvas.height), 0)
    return range(session.screen.scroll, min(session.screen.scroll + canvas.height, length))


def draw_scroll_bar(canvas: Canvas, shown: range, length: int) -> None:
    if len(shown) < length:
        for row in range(canvas.height):
            inside = (
                shown.start * canvas.height // length <= row <= (shown.stop - 1) * canvas.height // length
            )
            canvas.put(canvas.width - 1, row, "█" if inside else "│", Style.DIM)


def draw_page(session: Session, canvas: Canvas, lines: Sequence[Sequence[tuple[int, str, int]]]) -> None:
    """Each line is pieces of text, with the column and the style of each."""
    shown = visible(session, canvas, len(lines))
    for row, index in enumerate(shown):
        for x, text, style in lines[index]:
            canvas.put(x, row, text, style, canvas.width - 1 - x)
    draw_scroll_bar(canvas, shown, len(lines))


def _scroll(session: Session, rows: int = 0, pages: int = 0) -> None:
    session.screen.scroll = max(session.screen.scroll + rows + pages * session.screen.page_rows, 0)
