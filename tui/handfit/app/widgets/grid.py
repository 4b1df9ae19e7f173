"""The Data view's grid of cells. Only the rows in sight are ever looked at."""

import re

import numpy as np

from handfit.analysis.cache import if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.hand.every_group import hand_curves
from handfit.analysis.results.ordering import USE, RowOrder, by_column
from handfit.analysis.results.uncertainty import checks
from handfit.analysis.rows.listing import Listing, list_groups, list_rows
from handfit.analysis.steps.prepared import row_numbers
from handfit.app.state.session import Session
from handfit.app.widgets.table import ScreenColumn, draw_table, rows_in_view, sort_arrow
from handfit.arrays import Floats, Ints
from handfit.data import Column, Table
from handfit.digits import number
from handfit.errors import InputError
from handfit.plot.canvas import Canvas, Style
from handfit.remedies import remedy

ADDED = ("ŷ", "residual", "set")
_NARROWEST, _WIDEST = 6, 24  # of a column
_ROOM_TO_PIN = 70  # the added columns; with less, they scroll like the rest


def draw_grid(session: Session, body: Canvas) -> None:
    analysis, look, table = session.analysis, session.workspace.look, listed_table(session)
    if not table.columns:
        raise InputError(f"No table is open. Press o to open one, or {remedy('new_table')} to type one in.")
    cursor, order = cursor_cell(session), row_order(session)
    places = rows_in_view(session, body, int(order.places[cursor[0]]) if order else cursor[0], len(table))
    rows = order.rows[places.start : places.stop] if order else np.arange(places.start, places.stop)
    names, added = [*(each.name for each in table.columns), *ADDED], _added_cells(session, rows)
    corrected = analysis.table.corrected if table is analysis.table else frozenset()

    def column_at(index: int) -> ScreenColumn:
        own = table.columns[index] if index < len(table.columns) else None
        texts = _own_cells(analysis, own, rows) if own else added[index - len(table.columns)]
        heading = names[index] + sort_arrow(look.sort == index, look.descending)
        cells = [(heading, Style.BOLD)]
        for text, row, use in zip(texts, rows.tolist(), added[USE], strict=True):
            style = Style.DIM if use in ("excluded", "left out") else Style.PLAIN
            if own and (row, own.name) in corrected:
                text, style = f"*{text}", Style.WARNING
            elif not own and text.startswith("!"):
                style = Style.WARNING
            cells.append((text, Style.SELECTED if (row, index) == cursor else style))
        width = min(max(_NARROWEST, *(body.measure(text) for text, _ in cells)), _WIDEST)
        return ScreenColumn(cells, width, is_text=own.kind == "text" if own else texts is added[USE])

    counts = zip(rows.tolist(), row_numbers(table, rows), strict=True)
    numbers = [f"▸{each}" if row == cursor[0] else str(each) for row, each in counts]
    labels = ScreenColumn([(each, Style.DIM) for each in ("", *numbers)], len(str(len(table))) + 1)
    draw_table(session, body, labels, names, column_at, cursor[1], len(ADDED) * (body.width >= _ROOM_TO_PIN))


def _own_cells(analysis: Analysis, column: Column, rows: Ints) -> list[str]:
    cells = [column.text(row) or column.unreadable.get(row, "") for row in rows.tolist()]
    if column.kind != "number":
        return cells
    digits = 5 if column.name in analysis.unbinned.made_from else 9
    cells = [  # a number cut short would lose its exponent
        cell if len(cell) <= digits + 5 or np.isnan(value) else number(value, digits)
        for cell, value in zip(cells, column.values[rows], strict=True)
    ]
    return aligned if max(map(len, aligned := _aligned(cells)), default=0) < _WIDEST else cells


def _aligned(numbers: list[str]) -> list[str]:
    """Padded on the right, so that their decimal points line up when they are set flush right."""
    tails = [len(text) - len(re.split("[.e]", text)[0]) for text in numbers]
    longest = max(tails, default=0)
    return [text + " " * (longest - tail) for text, tail in zip(numbers, tails, strict=True)]


def listed_table(session: Session) -> Table:
    test_file = test_table(session) if session.workspace.look.test_file else None
    return session.analysis.table if test_file is None else test_file


def test_table(session: Session) -> Table | None:
    split = session.workspace.setup.split
    rows = if_ready(lambda: session.analysis.rows) if split and split.kind == "file" else None
    return rows.test_file if rows else None


def row_results(session: Session, rows: Ints) -> Listing:
    """What your curve makes of these rows. It is blank while there is nothing to fit."""
    if (used := if_ready(lambda: session.analysis.rows)) is None:
        return Listing(nothing := np.full(len(rows), np.nan), nothing, nothing, [""] * len(rows))
    analysis, of_test_file = session.analysis, listed_table(session) is not session.analysis.table
    if not analysis.is_grouped:
        return list_rows(used, rows, if_ready(lambda: session.hand_model.when_final().curve), of_test_file)
    # As one result: a screen may show more groups than the cache keeps auto parameters for.
    curves = if_ready(lambda: hand_curves(analysis)) or {}
    groups = [each for each in analysis.groups if each.y == analysis.group.y]
    return list_groups(groups, rows, curves.get, of_test_file)[0]


def _added_cells(session: Session, rows: Ints) -> list[list[str]]:
    analysis, listing = session.analysis, row_results(session, rows)
    of_test_file = listed_table(session) is not analysis.table

    def figures(values: Floats) -> list[str]:
        return _aligned([number(value) if np.isfinite(value) else "" for value in values.tolist()])

    remarks = None if of_test_file else if_ready(lambda: checks(analysis))
    kinds = {row: each.kind for each in remarks or () for row in each.rows}
    word = "discounted" if any("discounted" in each.figures for each in remarks or ()) else ""
    uses = [
        f"! {word or kinds[row]}" if row in kinds else use
        for row, use in zip(rows.tolist(), listing.uses, strict=True)
    ]
    return [figures(listing.fitted), figures(listing.residuals), uses]


def cursor_cell(session: Session) -> tuple[int, int]:
    table, look = listed_table(session), session.workspace.look
    last_column = len(table.columns) + len(ADDED) - 1
    return max(min(look.row, len(table) - 1), 0), max(min(look.column, last_column), 0)


def row_order(session: Session) -> RowOrder | None:
    look, table = session.workspace.look, listed_table(session)
    sort, is_sortable = look.sort, table is session.analysis.table and len(table)
    if sort is None or not (is_sortable and 0 <= sort < len(table.columns) + len(ADDED)):
        return None
    return if_ready(lambda: by_column(session.hand_model, sort, look.descending))
