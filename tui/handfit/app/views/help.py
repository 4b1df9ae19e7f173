"""The help: the command table as a page."""

from collections.abc import Callable

from handfit.app.declarations import Group, View
from handfit.app.state.session import Session
from handfit.app.widgets.page import draw_page, scrolling
from handfit.plot.canvas import Canvas, Style

_KEYS_WIDTH = 17
_COLUMN_WIDTH = 78

_TERMS = (
    ("residual", "y − ŷ: how far a row lies above your curve"),
    ("SSE", "the sum of squared residuals; the best fit makes it least"),
    ("S", "the size of a typical residual, in the units of y"),
    ("RMSE", "like S, but with no allowance for the parameters fitted"),
    ("R²", "1 is perfect, 0 is as good as the mean, less is worse"),
    ("bias", "the mean of ŷ − y: positive overestimates"),
    ("r", "the correlation of x and y, from -1 to 1"),
    ("+", "on the plot, the point of means"),
)


def help_view(groups: Callable[[], list[Group]]) -> View:
    """Takes the table as a function, because the help is itself a part of it."""

    def draw(session: Session, body: Canvas) -> None:
        sections = [(group.title, group.listing()) for group in groups()]
        sections.insert(3, ("What the figures mean", list(_TERMS)))
        lines: list[list[tuple[int, str, int]]] = []
        for title, entries in sections:
            lines.append([(1, title, Style.BOLD)])
            lines += [
                [(2, keys, Style.KEY), (2 + _KEYS_WIDTH, about, Style.PLAIN)] for keys, about in entries
            ]
            lines.append([])
        columns = max(body.width // _COLUMN_WIDTH, 1)
        length = -(-len(lines) // columns)
        page = [
            [
                (x + column * _COLUMN_WIDTH, text, style)
                for column, line in enumerate(lines[row::length])
                for x, text, style in line
            ]
            for row in range(length)
        ]
        draw_page(session, body, page)

    return View(
        name="help",
        key="?",
        title="Help",
        about="this list",
        draw=draw,
        footer=lambda _: [
            ("up down", "scroll"),
            ("space", "page"),
            ("escape", "back"),
            ("1", "fit"),
            (":", "find a command"),
        ],
        commands=scrolling(),
    )
