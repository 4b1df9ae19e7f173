"""The reading screen: the file's own lines beside what was made of them."""

from bisect import bisect_left
from functools import partial

import numpy as np

from handfit.app.commands.rereading import ask_option, choose_table
from handfit.app.declarations import View
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.app.widgets.scrolling import draw_scroll_bar, scrolling, visible
from handfit.data import READ_OPTIONS, Table
from handfit.errors import InputError
from handfit.plot.canvas import Canvas, Style

commands = scrolling()

_CELL = 10
_MOST_COLUMNS = 30  # that any screen has room for


def draw(session: Session, body: Canvas) -> None:
    table = session.table
    reading = table.reading
    if session.workspace.source.kind in ("typed", "simulated"):
        raise InputError("These rows were not read from a file. View 6 shows them.")
    refusals = dict.fromkeys(column.refusal for column in table.columns if column.refusal)
    judged = "; ".join(f"{name.replace('_', ' ')}: {verdict}" for name, verdict in reading.judged.items())
    paragraphs = [
        (reading.summary, Style.BOLD),
        *((each, Style.WARNING) for each in (*refusals, *reading.warnings)),
        (judged, Style.PLAIN),
    ]
    lines = [(line, style) for text, style in paragraphs if text for line in body.wrap(text, body.width - 2)]
    top = min(len(lines), body.height // 2)
    body.put_lines(1, 0, lines[:top])
    half, columns = body.width // 2, table.columns[:_MOST_COLUMNS]
    body.put(1, top + 1, "line  as written", Style.DIM)
    _put_cells(body, half + 2, top + 1, [column.name for column in columns], Style.BOLD)
    page = body.split_rows(top + 2)[1]
    shown = visible(session, len(reading.raw), page.height)
    for row, index in enumerate(shown):
        line, text, role = reading.raw[index]
        page.put_right(5, row, str(line), Style.DIM)
        style = Style.DIM if role == "skipped" else Style.PLAIN
        page.put(7, row, text[:200].replace("\t", "→"), style, half - 8)
        page.put(half, row, "│", Style.DIM)
        if role == "data" and (found := _row_at(table, line)) is not None:
            cells = [each.text(found) or f"({each.unreadable.get(found, 'missing')})" for each in columns]
            _put_cells(page, half + 2, row, cells, Style.PLAIN)
        else:
            page.put(half + 2, row, *(("names", Style.KEY) if role == "header" else ("not data", Style.DIM)))
    draw_scroll_bar(page, shown, len(reading.raw))


def _put_cells(canvas: Canvas, left: int, row: int, cells: list[str], style: Style) -> None:
    width = max(_CELL, min((canvas.width - left - 1) // max(len(cells), 1), 22))
    for x, cell in zip(range(left, canvas.width - 4, width), cells, strict=False):
        canvas.put(x, row, cell, style, min(width - 1, canvas.width - 1 - x))


def _row_at(table: Table, line: int) -> int | None:
    row = bisect_left(range(len(table)), line, key=lambda row: int(table.lines(np.array([row]))[0]))
    return row if row < len(table) and table.lines(np.array([row]))[0] == line else None


@commands.add("overrule", "Overrule how the file was read", keys="enter", in_lessons=False)
def overrule(session: Session) -> None:
    options, judged = session.workspace.source.options, session.table.reading.judged
    by_name = {each.field.replace("_", " "): each for each in READ_OPTIONS}
    choices = []
    for name, option in by_name.items():
        chosen = getattr(options, option.field)
        about = f"{chosen}, as you said" if chosen else judged.get(option.field, "")
        run = partial(choose_table, session) if name == "table" else partial(ask_option, session, option)
        choices.append(Choice(name, about, run=run))
    session.prompt = Prompt(
        "Overrule", choices=choices, preview=lambda name: by_name[name].help if name in by_name else ""
    )


VIEW = View(
    name="reading",
    menu="fh",
    title="Reading",
    about="how the file was read",
    words="separator delimiter header decimal encoding missing import overrule",
    draw=draw,
    footer=lambda _: [
        ("enter", "overrule"),
        ("up down", "scroll"),
        ("undo", "undo"),
        ("1", "fit"),
    ],
    commands=commands,
)
