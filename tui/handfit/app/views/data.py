"""View 6: the rows, with your curve's ŷ and residual, to sort, exclude and correct."""

import math
from functools import partial

import numpy as np

from handfit.analysis.cache import if_ready, refusal
from handfit.analysis.results.ordering import by_column
from handfit.analysis.rows.listing import row_label
from handfit.analysis.steps.wells import PlateRows
from handfit.analysis.steps.wording import listed_steps
from handfit.app.commands import editing, step_editing
from handfit.app.declarations import ACROSS, DOWN, ENDS, PAGES, TABS, Commands, Hint, View, in_view
from handfit.app.state.session import Session
from handfit.app.widgets.grid import ADDED, cursor_cell, draw_grid, listed_table, row_order, test_table
from handfit.app.widgets.plate import draw_plate, shown_plate
from handfit.app.widgets.step_list import draw_steps
from handfit.app.widgets.table import next_sort
from handfit.errors import InputError
from handfit.plot.arrangement import nearest_ahead
from handfit.plot.canvas import Canvas, Style
from handfit.remedies import remedy

commands = Commands()


def enter(session: Session) -> None:
    if not session.table.columns:
        editing.new_table(session)
    elif session.workspace.look.column == 0 and (binding := if_ready(lambda: session.analysis.binding)):
        names = [each.name for each in session.analysis.table.columns]
        session.look(
            column=max((at for at, name in enumerate(names) if name in binding.response.columns), default=0)
        )


def draw(session: Session, body: Canvas) -> None:
    below = body.split_rows(top := draw_steps(session, body))[1]
    if top and (reason := refusal(lambda: session.analysis.table)):  # the step to mend stays in sight
        below.put_lines(1, 1, ((text, Style.WARNING) for text in below.wrap(str(reason), below.width - 2)))
    elif plate := shown_plate(session):
        draw_plate(session, below, plate)
    else:
        draw_grid(session, below)


def _move(session: Session, rows: int = 0, pages: int = 0, columns: int = 0) -> None:
    """Up from the first row leads into the steps."""
    has_steps = bool(listed_steps(session.workspace.steps))
    if rows == -1 and has_steps and (refusal(lambda: session.analysis.table) or _is_at_top(session)):
        step_editing.enter_list(session)
    elif plate := shown_plate(session):
        _move_on_plate(session, plate, rows, pages, columns)
    else:
        _move_in_table(session, rows, pages, columns)


def _is_at_top(session: Session) -> bool:
    row = cursor_cell(session)[0]
    if plate := shown_plate(session):
        return plate.place_of(row)[0][0] == min(plate.places)[0]
    return not (order.places[row] if (order := row_order(session)) else row)


def _move_on_plate(session: Session, plate: PlateRows, rows: int, pages: int, columns: int) -> None:
    here, page = plate.place_of(cursor_cell(session)[0])
    wells = plate.page(min(max(page + pages, 0), plate.pages - 1))
    if rows in ENDS.values():
        here = max(wells) if rows > 0 else min(wells)
    here = min(wells, key=partial(math.dist, here))  # another page may lack this well
    session.look(row=wells[nearest_ahead(wells, here, rows, columns)])


def _move_in_table(session: Session, rows: int, pages: int, columns: int) -> None:
    (row, column), order = cursor_cell(session), row_order(session)
    by = rows + pages * session.screen.page_rows
    session.look(row=order.step(row, by) if order else row + by, column=column + columns)
    row, column = cursor_cell(session)
    session.look(row=row, column=column)


def _next_column(session: Session, by: int) -> None:
    """On a plate, the arrows are taken by the wells."""
    count = len(listed_table(session).columns) + len(ADDED)
    session.look(column=(cursor_cell(session)[1] + by) % count)


commands.moves("Move the cursor", ACROSS, lambda session, by: _move(session, columns=by))
commands.moves("Move the cursor", DOWN, _move)
commands.moves("Move the cursor", TABS, _next_column)
commands.moves("Move by a page", PAGES, lambda session, by: _move(session, pages=by))
commands.moves("To the first or the last row", ENDS, _move)


_require_cursor = in_view("data", "It needs the cursor of view 6.")


@commands.add("sort_rows", "Sort the rows by this column", menu="ds", words="order", needs=_require_cursor)
def sort(session: Session) -> None:
    look, column = session.workspace.look, editing.own_cursor(session)[1]
    is_sorted, descending = next_sort(look.sort == column, look.descending)
    session.look(sort=column if is_sorted else None, descending=descending)
    if len(listed_table(session)):
        session.look(row=int(by_column(session.hand_model, column, descending).rows[0]) if is_sorted else 0)


@commands.add("", "Exclude this row, or restore it", keys="delete backspace")
def exclude(session: Session) -> None:
    editing.toggle_exclusion(session, editing.own_cursor(session)[0])


def _source_row(session: Session) -> int:
    return editing.source_row(session, editing.own_cursor(session)[0])[0]


def _require_typed_row(session: Session) -> None:
    _require_cursor(session)
    if not len(session.table) <= _source_row(session) < len(session.analysis.edited.table):
        raise InputError("You did not type this row in. Del excludes any row.")


@commands.add("erase_row", "Erase a row that you typed in", menu="dt", needs=_require_typed_row)
def erase(session: Session) -> None:
    editing.delete_typed_row(session, _source_row(session))


@commands.add("correct", "Correct this cell; the file is never changed", keys="enter", words="edit typo")
def correct(session: Session) -> None:
    editing.correct_cell(session, *editing.own_cursor(session))


def _require_test_file(session: Session) -> None:
    if test_table(session) is None:
        raise InputError("There is no test file. Press s and choose file.")


@commands.add("test_rows", "List the test file's rows", menu="tl", needs=_require_test_file)
def switch_table(session: Session) -> None:
    session.go_to("data")
    session.look(test_file=not session.workspace.look.test_file, row=0, sort=None)


def status(session: Session) -> str:
    table = listed_table(session)
    if not len(table):
        return f"Press {remedy('add_rows')} to type in a row." if table.columns else ""
    row, column = cursor_cell(session)
    line = int(table.lines(np.array([row]))[0])
    where = row_label(table, session.workspace.extras.label, row) + (
        f", line {line}" if line else ", typed in"
    )
    if session.workspace.steps.bins:
        where = f"Bin {row + 1}"
    if column >= len(table.columns):
        return f"{where}. ŷ and the residual are those of your curve."
    own = table.columns[column]
    cell = own.text(row) or own.unreadable.get(row, "missing")
    return f"{where}. Column {column + 1} of {len(table.columns)}, {own.label}: {cell}"


def footer(session: Session) -> list[Hint]:
    if listed_table(session) is not session.analysis.table:
        return [("test_rows", "your own table"), ("up down", "row"), ("1", "fit")]
    steps = [("steps", "steps")] if listed_steps(session.workspace.steps) else []
    if plate := shown_plate(session):
        pages = [("pagedown", "next page")] if plate.pages > 1 else []
        return [
            ("tab", "shade by"),
            *pages,
            ("delete", "exclude"),
            ("plate_view", "table"),
            *steps,
            ("enter", "correct"),
        ]
    return [
        ("delete", "exclude"),
        ("enter", "correct"),
        *([("test_rows", "test file")] if test_table(session) else []),
        *steps,
        ("sort_rows", "sort"),
        ("filter", "filter"),
        ("undo", "undo"),
        ("add_rows", "add rows"),
    ]


VIEW = View(
    name="data",
    key="6",
    title="Data",
    about="the table of rows",
    words="spreadsheet edit correct cell",
    draw=draw,
    footer=footer,
    commands=commands,
    enter=enter,
    status=status,
)
