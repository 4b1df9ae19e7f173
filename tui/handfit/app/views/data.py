"""View 6: the rows, with your curve's ŷ and residual, to sort, exclude and correct."""

from functools import partial

import numpy as np

from handfit.analysis.cache import if_ready
from handfit.analysis.results.ordering import by_column
from handfit.analysis.rows.listing import row_label
from handfit.app.commands import editing
from handfit.app.declarations import Group, Hint, View
from handfit.app.state.session import Session
from handfit.app.widgets.grid import cursor_cell, draw_grid, listed_table, row_order, test_table
from handfit.errors import InputError

commands = Group("In view 6, Data")

_FAR = 2**40


def enter(session: Session) -> None:
    if not session.table.columns:
        editing.new_table(session)
    elif session.workspace.look.column == 0 and (binding := if_ready(lambda: session.analysis.binding)):
        fitted = [
            index for index, each in enumerate(session.table.columns) if each.name in binding.response.columns
        ]
        session.look(column=max(fitted, default=0))


def _own_cursor(session: Session) -> tuple[int, int]:
    if listed_table(session) is not session.analysis.table:
        raise InputError("A test file's rows can only be looked at. Press V for your own table.")
    return cursor_cell(session)


def _move(session: Session, rows: int = 0, pages: int = 0, columns: int = 0) -> None:
    (row, column), order = cursor_cell(session), row_order(session)
    by = rows + pages * session.screen.page_rows
    session.look(row=order.step(row, by) if order else row + by, column=column + columns)
    row, column = cursor_cell(session)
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
    if len(listed_table(session)):
        session.look(
            row=0
            if look.sort is None
            else int(by_column(session.hand_model, look.sort, look.descending).rows[0])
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
    if test_table(session) is None:
        raise InputError("There is no test file. Press s and choose file.")
    session.look(test_file=not session.workspace.look.test_file, row=0, sort=None)


def status(session: Session) -> str:
    table = listed_table(session)
    if not len(table):
        return "Press A to type in a row." if table.columns else ""
    row, column = cursor_cell(session)
    line = int(table.lines(np.array([row]))[0])
    where = (
        f"{row_label(table, session.workspace.extras.label, row)}, {f'line {line}' if line else 'typed in'}"
    )
    if column >= len(table.columns):
        return f"{where}. ŷ and the residual are those of your curve."
    label, cell = table.columns[column].label, table.columns[column].text(row) or "missing"
    return f"{where}. Column {column + 1} of {len(table.columns)}, {label}: {cell}"


def footer(session: Session) -> list[Hint]:
    if listed_table(session) is not session.analysis.table:
        return [("V", "your own table"), ("up down", "row"), ("1", "fit")]
    return [
        *([("V", "test file")] if test_table(session) else []),
        ("space", "exclude"),
        ("enter", "correct"),
        ("A", "add rows"),
        ("v", "sort"),
        ("1", "fit"),
        ("/", "filter"),
        ("u", "undo"),
    ]


VIEW = View(
    name="data",
    key="6",
    title="Data",
    about="the rows: sort, exclude, correct, add",
    draw=draw_grid,
    footer=footer,
    commands=commands,
    enter=enter,
    status=status,
)
