"""The help: one screen, on the view that it was opened from."""

import math
from collections.abc import Callable

from handfit.app.declarations import View, with_arrows_spelt
from handfit.app.state.session import Session
from handfit.plot.canvas import Canvas, Style

HelpSection = tuple[str, list[tuple[str, str]]]  # a title, and keys with their meanings

_NARROWEST_COLUMN, _WIDEST_COLUMN = 24, 50


def open_help(session: Session) -> None:
    """The view's mode and its scrolling are as they were when the help closes."""
    session.screen.under_help = session.workspace.look.view
    session.look(view="help")


def close_help(session: Session) -> None:
    session.look(view=session.screen.under_help)


def help_view(sections: Callable[[Session], list[HelpSection]]) -> View:
    """Takes its contents as a function, because the help is itself in the command table."""

    def draw(session: Session, body: Canvas) -> None:
        (title, here), (later_title, daily) = sections(session)
        spare = body.height - 2 - math.ceil(len(daily) / 2)
        rows = _draw_section(body, title, here, columns=2 if len(here) > spare + 2 and body.width > 70 else 1)
        top = rows + 1 + (rows < spare)  # the blank line between the two is the first thing to give way
        rest = body.split_rows(top)[1]
        columns = max(math.ceil(len(daily) / max(rest.height - 1, 1)), 2)
        _draw_section(rest, later_title, daily, min(columns, body.width // _NARROWEST_COLUMN or 1))

    return View(
        name="help",
        key="?",
        title="Help",
        about="on this view",
        draw=draw,
        footer=lambda _: [("escape", "back"), ("1-9", "views"), ("find", "find a command")],
        status_lines=0,
    )


def _draw_section(area: Canvas, title: str, lines: list[tuple[str, str]], columns: int) -> int:
    """Returns its rows, under the title."""
    area.put(1, 0, title, Style.BOLD)
    spelt = [(with_arrows_spelt(keys) if area.seven_bit else keys, about) for keys, about in lines]
    indent = max((area.measure(keys) for keys, _ in spelt), default=0) + 1 + (columns == 1)
    rows = math.ceil(len(lines) / columns)
    width = area.width - 2 if columns == 1 else min((area.width - 1) // columns, _WIDEST_COLUMN)
    for index, (keys, about) in enumerate(spelt):
        line = area.region(2 + index // rows * width, 1 + index % rows, width - 1, 1)
        line.put(0, 0, keys, Style.KEY)
        line.put(indent, 0, about)
    return rows
