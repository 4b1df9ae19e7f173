"""View 6: the rows, with your curve's ŷ and residual. Only the rows in sight are ever looked at."""

from functools import partial

import numpy as np

from handfit.analysis.cache import if_ready
from handfit.analysis.labels import row_label
from handfit.analysis.listing import list_rows
from handfit.analysis.ordering import USE, Order, by_column
from handfit.app.command import Group, Hint
from handfit.app.commands import editing
from handfit.app.page import draw_scroll_bar
from handfit.app.session import Session
from handfit.app.views.view import View
from handfit.arrays import Floats, Ints
from handfit.data import Table
from handfit.digits import number
from handfit.errors import InputError
from handfit.plot.canvas import Canvas, Style

commands = Group("In the Data view")

_ADDED = ("ŷ", "residual", "set")
_ADDED_WIDTH = 11
_WIDEST = 24
_FAR = 2**40


def enter(session: Session) -> None:
    if not session.table.columns:
        editing.new_table(session)
    elif session.workspace.look.column == 0 and (binding := if_ready(lambda: session.analysis.binding)):
        fitted = [
            index for index, each in enumerate(session.table.columns) if each.name in binding.response.columns
        ]
        session.look(column=max(fitted, default=0))


def draw(session: Session, body: Canvas) -> None:
    analysis, look = session.analysis, session.workspace.look
    table = _table(session)
    if not table.columns:
        raise InputError("No table is open. Press A to type in measurements, or o to open a table.")
    row, column = _cursor(session)
    order, height = _order(session), max(body.height - 1, 1)
    place = int(order.places[row]) if order else row
    session.scroll = max(min(max(session.scroll, place - height + 1), place, len(table) - height), 0)
    places = range(session.scroll, min(session.scroll + height, len(table)))
    rows = order.rows[places.start : places.stop] if order else np.arange(places.start, places.stop)
    added = _added_cells(session, rows)
    corrected = analysis.edited.corrected if table is analysis.table else frozenset()

    def put_column(index: int, x: int, width: int, title: str, cells: list[str], left: bool) -> None:
        title += (" ↓" if look.descending else " ↑") * (look.sort == index)
        for line, (text, each) in enumerate(zip([title, *cells], [None, *rows.tolist()], strict=True)):
            style = (
                Style.BOLD
                if each is None
                else Style.PLAIN
                if added[USE][line - 1] not in ("excluded", "left out")
                else Style.DIM
            )
            if (
                each is not None
                and index < len(table.columns)
                and (each, table.columns[index].name) in corrected
            ):
                text, style = f"*{text}", Style.WARNING
            if (each, index) == (row, column):
                body.put(x, line, " " * width, style := Style.SELECTED)
            body.put(x, line, text, style, width) if left else body.put_right(
                x + width, line, text, style, width
            )

    x = len(f"{len(table)}") + 2
    for line, each in enumerate(rows.tolist(), 1):
        body.put_right(x, line, f"{'▸' * (each == row)}{each + 1}", Style.DIM)
    right = body.width - 1 - (len(_ADDED) * _ADDED_WIDTH if body.width >= 60 else 0)
    for index, cells, width in _columns_in_sight(
        session, rows, min(column, len(table.columns) - 1), right - x - 2
    ):
        put_column(index, x + 2, width, table.columns[index].name, cells, table.columns[index].kind == "text")
        x += width + 2
    x = min(x + 2, right)
    for offset, (title, cells) in enumerate(zip(_ADDED, added, strict=True)):
        put_column(
            len(table.columns) + offset, x + offset * _ADDED_WIDTH, _ADDED_WIDTH - 1, title, cells, False
        )
    draw_scroll_bar(body.region(0, 1, body.width, height), places, len(table))


def _table(session: Session) -> Table:
    test_file = _test_file(session) if session.workspace.look.test_file else None
    return session.analysis.table if test_file is None else test_file


def _test_file(session: Session) -> Table | None:
    split = session.workspace.problem.split
    rows = if_ready(lambda: session.analysis.rows) if split and split.kind == "file" else None
    return rows.test.table if rows and rows.test else None


def _own_cursor(session: Session) -> tuple[int, int]:
    if _table(session) is not session.analysis.table:
        raise InputError("A test file's rows can only be looked at. Press V for your own table.")
    return _cursor(session)


def _columns_in_sight(
    session: Session, rows: Ints, cursor: int, room: int
) -> list[tuple[int, list[str], int]]:
    """Each with its cells and width. They scroll sideways only when the cursor would leave them."""
    columns = _table(session).columns
    first = min(session.steady.get("first column", 0), cursor)
    first = max(first, cursor - max(room // 3, 0))
    shown: list[tuple[int, list[str], int]] = []
    for index in range(first, len(columns)):
        cells = [columns[index].text(row) or columns[index].unreadable.get(row, "") for row in rows.tolist()]
        if columns[index].kind == "number":  # a number cut short would lose its exponent
            cells = [
                cell if len(cell) <= 14 else number(columns[index].values[row], 9)
                for cell, row in zip(cells, rows, strict=True)
            ]
        width = min(
            max(len(columns[index].name) + 2, 6, *(len(cell) + 1 for cell in cells)),
            _WIDEST,
            max(room - 2, 1),
        )
        shown.append((index, cells, width))
        while sum(each[2] + 2 for each in shown) > room + 2 and len(shown) > 1:
            if index > cursor:
                session.steady["first column"] = shown[0][0]
                return shown[:-1]
            del shown[0]
    session.steady["first column"] = shown[0][0]
    return shown


def _added_cells(session: Session, rows: Ints) -> list[list[str]]:
    if (used := if_ready(lambda: session.analysis.rows)) is None:
        return [[""] * len(rows)] * len(_ADDED)
    listing = list_rows(
        used,
        rows,
        if_ready(lambda: session.yours.settled().curve),
        _table(session) is not session.analysis.table,
    )

    def figures(values: Floats) -> list[str]:
        return [number(value) if np.isfinite(value) else "" for value in values.tolist()]

    return [figures(listing.fitted), figures(listing.residuals), listing.uses]


def _cursor(session: Session) -> tuple[int, int]:
    table, look = _table(session), session.workspace.look
    return max(min(look.row, len(table) - 1), 0), max(
        min(look.column, len(table.columns) + len(_ADDED) - 1), 0
    )


def _order(session: Session) -> Order | None:
    look, table = session.workspace.look, _table(session)
    if look.sort is None or not len(table) or not 0 <= look.sort < len(table.columns) + len(_ADDED):
        return None
    if table is not session.analysis.table:
        return None
    sort = look.sort
    return if_ready(lambda: by_column(session.yours, sort, look.descending))


def _move(session: Session, rows: int = 0, pages: int = 0, columns: int = 0) -> None:
    (row, column), order = _cursor(session), _order(session)
    by = rows + pages * max(session.size[1] - 5, 1)
    session.look(row=order.step(row, by) if order else row + by, column=column + columns)
    row, column = _cursor(session)
    session.look(row=row, column=column)


commands.family(
    "Move the cursor",
    ("left h", "Previous column", partial(_move, columns=-1)),
    ("right l", "Next column", partial(_move, columns=1)),
    ("up k", "Previous row", partial(_move, rows=-1)),
    ("down j", "Next row", partial(_move, rows=1)),
)
commands.family(
    "Move by a page",
    ("pageup K", "Previous page", partial(_move, pages=-1)),
    ("pagedown J", "Next page", partial(_move, pages=1)),
)
commands.family(
    "To the first or the last row",
    ("home g", "First row", partial(_move, rows=-_FAR)),
    ("end G", "Last row", partial(_move, rows=_FAR)),
)


@commands.add("v", "Sort by this column: up, down, as in the file")
def sort(session: Session) -> None:
    look, column = session.workspace.look, _own_cursor(session)[1]
    again = look.sort == column
    session.look(sort=None if again and look.descending else column, descending=again and not look.descending)
    look = session.workspace.look
    if len(_table(session)):
        session.look(
            row=0 if look.sort is None else int(by_column(session.yours, look.sort, look.descending).rows[0])
        )


@commands.add("space d", "Exclude this row, or restore it")
def exclude(session: Session) -> None:
    editing.toggle_exclusion(session, _own_cursor(session)[0])


@commands.add("delete backspace", "Delete this row, if you typed it in")
def delete(session: Session) -> None:
    editing.delete_typed_row(session, _own_cursor(session)[0])


@commands.add("enter", "Correct this cell; the file is never changed")
def correct(session: Session) -> None:
    editing.correct_cell(session, *_own_cursor(session))


@commands.add("V", "List the test file's rows, or your own table's")
def switch_table(session: Session) -> None:
    if _test_file(session) is None:
        raise InputError("There is no test file. Press s and choose file.")
    session.look(test_file=not session.workspace.look.test_file, row=0, sort=None)


def status(session: Session) -> str:
    table = _table(session)
    if not len(table):
        return "Press A to type in a row." if table.columns else ""
    row, column = _cursor(session)
    line = int(table.lines(np.array([row]))[0])
    where = (
        f"{row_label(table, session.workspace.extras.label, row)}, {f'line {line}' if line else 'typed in'}"
    )
    if column >= len(table.columns):
        return f"{where}. ŷ and the residual are those of your curve."
    label, cell = table.columns[column].label, table.columns[column].text(row) or "missing"
    return f"{where}. Column {column + 1} of {len(table.columns)}, {label}: {cell}"


def footer(session: Session) -> list[Hint]:
    if _table(session) is not session.analysis.table:
        return [("V", "your own table"), ("up down", "row"), ("1", "fit")]
    return [
        *([("V", "test file")] if _test_file(session) else []),
        ("space", "exclude"),
        ("enter", "correct"),
        ("A", "add rows"),
        ("v", "sort"),
        ("1", "fit"),
        ("/", "filter"),
        ("u", "undo"),
    ]


VIEW = View(
    "data", "6", "Data", "the rows: sort, exclude, correct, add", draw, footer, commands, False, enter, status
)
