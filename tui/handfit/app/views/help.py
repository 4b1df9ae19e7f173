"""The help: the command table as a page."""

from collections.abc import Callable

from handfit.app.declarations import Group, View, with_arrows_spelt
from handfit.app.state.session import Session
from handfit.app.widgets.page import draw_page, scrolling
from handfit.plot.canvas import Canvas, Style

_KEYS_WIDTH = 17
_COLUMN_WIDTH = 78

_FIRST_KEYS = (
    ("← →", "Tilt the line, to make its total error, SSE, smaller"),
    ("↑ ↓", "Move the line up and down"),
    ("r", "Show how far the line misses each point"),
    ("b", "Show the best line there is"),
    ("d", "Describe each figure. For lessons, run: handfit learn"),
    ("u", "Undo the last step"),
    ("q", "Quit. Esc only closes this help"),
)

_TERMS = (
    ("residual", "y − ŷ: how far a row lies above your curve"),
    ("SSE", "the sum of squared residuals; the best fit makes it least"),
    ("S", "the size of a typical residual, in the units of y"),
    ("RMSE", "like S, but with no allowance for the parameters fitted"),
    ("R²", "1 is perfect, 0 is as good as the mean, less is worse"),
    ("bias", "the mean of ŷ − y: positive overestimates"),
    ("r", "the correlation of x and y, from -1 to 1"),
    ("━━━╌╌", "the gauge: the best fit's SSE as a share of yours"),
    ("+", "on the plot, the point of means"),
    ("underlining", "on the plot, a mark or a curve lies behind those points"),
)


def help_view(groups: Callable[[], list[Group]]) -> View:
    """Takes the table as a function, because the help is itself a part of it."""

    def draw(session: Session, body: Canvas) -> None:
        sections = [(group.title, group.listing()) for group in groups()]
        opening = [("Start with these keys", list(_FIRST_KEYS)), ("What the figures mean", list(_TERMS))]
        lines: list[list[tuple[int, str, int]]] = []
        for title, entries in (*opening, *sections):
            lines.append([(1, title, Style.BOLD)])
            for keys, about in entries:
                spelt = with_arrows_spelt(keys) if body.seven_bit else keys
                indent = max(_KEYS_WIDTH, body.measure(spelt) + 1)
                lines.append([(2, spelt, Style.KEY), (2 + indent, about, Style.PLAIN)])
            lines.append([])
        columns = max(body.width // _COLUMN_WIDTH, 1)
        # Side by side, a column is a screen high, so that the list reads on from one to the next.
        page: list[list[tuple[int, str, int]]] = []
        for index, line in enumerate(lines):
            column, row = divmod(index, max(body.height, 1))
            row += column // columns * body.height
            page += [[] for _ in range(row + 1 - len(page))]
            page[row] += [(x + column % columns * _COLUMN_WIDTH, text, style) for x, text, style in line]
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
