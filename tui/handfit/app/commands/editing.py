"""Excluding rows, correcting cells and typing in measurements. The source itself is never written."""

import csv
import io
import re
import time
from collections.abc import Sequence
from dataclasses import replace

from handfit.analysis.inputs.user_edits import (
    apply_edits,
    exclusions_text,
    mark_row,
    marked_rows,
    parse_exclusions,
)
from handfit.analysis.rows.listing import row_label
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Prompt
from handfit.app.state.session import Session
from handfit.app.widgets.grid import cursor_cell, listed_table
from handfit.errors import InputError
from handfit.remedies import remedy
from handfit.store.opening import open_source
from handfit.text import counted, inert, listing
from handfit.workspace import Correction, Edits, Setup, Source

commands = Commands()


def own_cursor(session: Session) -> tuple[int, int]:
    """The row and the column of the Data view's cursor."""
    if listed_table(session) is not session.analysis.table:
        raise InputError(f"A test file's rows can only be looked at. {remedy('test_rows')} lists your own.")
    return cursor_cell(session)


def source_row(session: Session, row: int) -> tuple[int, str]:
    """Where a row of the prepared table comes from, with its column if it was stacked."""
    if session.analysis.table.edges is not None:
        raise InputError(f"A bin is no row of the file. Choose their range with {remedy('bins')}.")
    return session.analysis.table.source_of(row)


def source_cell(session: Session, row: int, column: str) -> tuple[int, str]:
    if (cell := session.analysis.table.cell_in_source(row, column)) is None:
        raise InputError(f"{column} is made by a step. Correct the cells that it comes from, or the step.")
    return cell


def toggle_exclusion(session: Session, row: int) -> None:
    analysis, marks = session.analysis, session.workspace.setup.excluded
    if not 0 <= row < len(analysis.table):
        raise InputError(f"There is no row here. Press {remedy('add_rows')} to type one in.")
    own_row, column = source_row(session, row)
    if not column and analysis.is_grouped:  # one wild reading spoils no other column
        column = analysis.group.y
    places = zip(marks, marked_rows(analysis.edited, marks), strict=True)
    others = tuple(
        mark
        for mark, place in places
        if place != own_row or mark.column not in ("", column or analysis.setup.y)
    )
    restoring = len(others) < len(marks)
    after = session.workspace.with_setup(
        excluded=others
        if restoring
        else (*marks, replace(mark_row(analysis.original, own_row), column=column))
    )
    if restoring:
        session.change(after)
    else:
        session.propose(after)
    name = row_label(analysis.table, session.workspace.extras.label, row)
    session.say(f"Restored {name}." if restoring else f"Excluded {name}. Del restores it.")


@commands.add(
    "exclude_rows",
    "Exclude rows by number",
    menu="dr",
    words="restore include remove delete drop outlier",
    value=lambda session: str(len(session.workspace.setup.excluded) or "none"),
    remedy="exclude",
)
def exclude_by_number(session: Session) -> None:
    analysis = session.analysis

    def submit(text: str) -> None:
        session.propose(
            session.workspace.with_setup(excluded=parse_exclusions(text, analysis.edited, analysis.setup))
        )

    hint = "Row numbers such as 3,7,10-12; 7:b is only its cell b. Clear the line to restore every row."
    now = exclusions_text(analysis.edited, analysis.setup.excluded)
    session.prompt = Prompt("Excluded rows", submit, text=now, hint=hint)


def with_cell(session: Session, row: int, column: str, text: str) -> Edits:
    """The edits, with this text in one cell of the source. The file's own text takes a correction back."""
    analysis, edits = session.analysis, session.workspace.edits
    mark = mark_row(analysis.original, row)
    if mark.row < 0:
        added = list(edits.added)
        added[-1 - mark.row] = tuple({**dict(added[-1 - mark.row]), column: text}.items())
        return replace(edits, added=tuple(added))
    places = marked_rows(analysis.edited, [each.mark for each in edits.corrections])
    others = [
        each
        for each, place in zip(edits.corrections, places, strict=True)
        if (place, each.column) != (row, column)
    ]
    if text != analysis.original.column(column).text(row):
        others.append(Correction(mark, column, text))
    return replace(edits, corrections=tuple(others))


def correct_cell(session: Session, row: int, column_index: int) -> None:
    analysis = session.analysis
    table, original = analysis.table, analysis.original
    if not len(table):
        add_rows(session)
        return
    if column_index >= len(table.columns):
        raise InputError("This column is worked out from your curve. Move left to a cell of the table.")
    row, name = source_cell(session, row, table.columns[column_index].name)
    column, mark = analysis.edited.table.column(name), mark_row(original, row)

    def submit(text: str) -> None:
        _apply(session, with_cell(session, row, column.name, text))

    was = (
        f"The file has {original.column(column.name).text(row) or 'no value'}, and keeps it. "
        if mark.row >= 0
        else ""
    )
    session.prompt = Prompt(
        f"{column.name} of row {row + 1}",
        submit,
        text=inert(column.text(row)),
        hint=f"{was}An empty cell is missing.",
    )


@commands.add("add_rows", "Add rows by typing", menu="da", words="new points enter insert paste measurements")
def add_rows(session: Session) -> None:
    table = session.analysis.edited.table
    names = [column.name for column in table.columns]
    if not names:
        new_table(session)
        return

    def submit(text: str) -> None:
        if not text:
            return
        _append(session, names, [_cells(text, len(names))])
        add_rows(session)

    def take_rows(text: str) -> None:
        paste_rows(session, text)
        add_rows(session)

    hint = "Values with commas or spaces between, or pasted rows. An empty line ends."
    title = f"Row {len(table) + 1}: {', '.join(names)}"
    if len(title) > session.screen.width - 8:
        title, hint = f"Row {len(table) + 1}", f"{', '.join(names)}\n{hint}"
    session.prompt = Prompt(title, submit, hint=hint, take_rows=take_rows)


def paste_rows(session: Session, text: str) -> None:
    """All of them or none, as one change. A first line that repeats the names is skipped."""
    table = session.analysis.edited.table
    names = [column.name for column in table.columns]
    rows = _pasted(text, len(names))
    if not names:
        _start_table_from(session, rows)
        return
    if rows and not any(map(_is_number, rows[0])) and tuple(map(table.find, rows[0])) == table.columns:
        rows = rows[1:]
    _add_pasted(session, names, rows)


def _add_pasted(session: Session, names: Sequence[str], rows: list[list[str]]) -> None:
    _append(session, names, rows)
    session.say(f"Added {counted(len(rows), 'row')}. u takes them back.")


def _append(session: Session, names: Sequence[str], rows: list[list[str]]) -> None:
    """The cursor goes to the last."""
    _check_widths(names, rows)
    edits, before = session.workspace.edits, len(session.analysis.edited.table)
    added = (tuple(zip(names, cells, strict=True)) for cells in rows)
    _apply(session, replace(edits, added=(*edits.added, *added)))
    session.look(row=max(before + len(rows) - 1, 0) * session.analysis.table.run_length)


def _check_widths(names: Sequence[str], rows: list[list[str]]) -> None:
    for number, cells in enumerate(rows, 1):
        if len(cells) != len(names):
            which = f"Nothing was added: pasted row {number} has" if len(rows) > 1 else "That is"
            raise InputError(f"{which} {counted(len(cells), 'value')}; give {len(names)}: {listing(names)}.")


def _pasted(text: str, wanted: int) -> list[list[str]]:
    if "\t" not in text:
        return [_cells(line.strip(), wanted) for line in text.splitlines() if line.strip()]
    try:
        rows = list(csv.reader(io.StringIO(text, newline=None), csv.excel_tab))
    except csv.Error as error:
        raise InputError(f"What was pasted is not rows of a table: {error}.") from None
    return [[cell.strip() for cell in cells] for cells in rows if "".join(cells).strip()]


def _is_number(cell: str) -> bool:
    return bool(re.match(r"[-+]?[.,]?\d", cell))


def delete_typed_row(session: Session, row: int) -> None:
    workspace, index = session.workspace, row - len(session.table)
    added = workspace.edits.added

    def renumbered(setup: Setup) -> Setup:
        gone = -1 - index
        marks = (
            replace(each, row=each.row + 1) if each.row < gone else each
            for each in setup.excluded
            if each.row != gone
        )
        return replace(setup, excluded=tuple(marks))

    kept = tuple(replace(each, setup=renumbered(each.setup)) for each in workspace.kept)
    edits = replace(workspace.edits, added=added[:index] + added[index + 1 :])
    workspace = replace(workspace, edits=edits, setup=renumbered(workspace.setup), kept=kept)
    session.change(workspace.dealt_again() if workspace.setup.split else workspace)
    session.say(f"Deleted row {row + 1}. u brings it back.")


@commands.add("new_table", "Start an empty table", menu="fn", words="new type measurements", in_lessons=False)
def new_table(session: Session) -> None:
    def submit(text: str) -> None:
        _start_table(session, _cells(text, 0))
        add_rows(session)

    session.prompt = Prompt(
        "Names of the columns",
        submit,
        text="x, y",
        hint="What you set first, then what you measure. Or paste a table.",
        take_rows=lambda text: _start_table_from(session, _pasted(text, 0)),
    )


def _start_table_from(session: Session, rows: list[list[str]]) -> None:
    """The first row names the columns, unless it holds a number."""
    if rows and not any(map(_is_number, rows[0])):
        header, *rows = rows
    else:
        width = len(rows[0]) if rows else 0
        header = ["x", "y"] if width == 2 else [f"column{number}" for number in range(1, width + 1)]
    _check_widths(header, rows)
    names = _start_table(session, header)
    if rows:
        _add_pasted(session, names, rows)
    else:
        add_rows(session)


def _start_table(session: Session, header: list[str]) -> tuple[str, ...]:
    names = tuple(inert(name) for name in header if name)
    if len(set(names)) != len(names) or not 2 <= len(names) <= 50:
        raise InputError("Give two or more different names, such as drop_cm, bounce_cm.")
    # The name tells this table from any other typed one, each with its own recovery copy.
    session.open(open_source(Source("typed", time.strftime("%Y-%m-%d %H:%M:%S"), columns=names)))
    session.go_to("data")
    return names


def _cells(text: str, wanted: int) -> list[str]:
    """Semicolons or spaces win over commas where they give the right count, so 1,5 2,5 is two values."""
    readings = [text.split(";"), re.split(r",?\s+", text), text.split(",")]
    separator = next((mark for mark in ";," if mark in text), None)
    cells = next((each for each in readings if len(each) == wanted), text.split(separator))
    return [cell.strip() for cell in cells]


def _apply(session: Session, edits: Edits) -> None:
    apply_edits(session.table, edits)  # refuses a cell that does not suit its column
    session.change(replace(session.workspace, edits=edits))
