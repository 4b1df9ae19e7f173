"""The Data view's grid of cells. Only the rows in sight are ever looked at."""

import re
from dataclasses import dataclass

import numpy as np

from handfit.analysis.cache import if_ready
from handfit.analysis.hand.every_group import hand_curves
from handfit.analysis.results.ordering import USE, RowOrder, by_column
from handfit.analysis.results.uncertainty import checks
from handfit.analysis.rows.listing import Listing, list_groups, list_rows
from handfit.analysis.steps.prepared import row_numbers
from handfit.app.state.session import Session
from handfit.app.widgets.page import draw_scroll_bar
from handfit.arrays import Floats, Ints
from handfit.data import Table
from handfit.digits import number
from handfit.errors import InputError
from handfit.plot.canvas import Canvas, Style
from handfit.remedies import remedy

ADDED = ("ŷ", "residual", "set")
_ADDED_WIDTH = 10  # at least
_WIDEST = 24
_MOST_NAMED = 12


@dataclass
class _GridMemory:
    first_column: int = 0
    hides_columns: bool = False


def draw_grid(session: Session, body: Canvas) -> None:
    """Columns that are out of sight are named in a line of their own, under the rows."""
    names, memory = [each.name for each in listed_table(session).columns], session.memory.of(_GridMemory)
    for _ in range(2):  # the line stays from the last frame, so one pass is nearly always enough
        body.clear()
        in_sight = _draw_cells(session, body.region(0, 0, body.width, body.height - memory.hides_columns))
        if memory.hides_columns or len(in_sight) == len(names):
            break
        memory.hides_columns = True
    before, after = names[: in_sight.start], names[in_sight.stop :]
    room = (body.width - 2) // (2 if before and after else 1) - 2
    if before:
        body.put(1, body.height - 1, f"← {_more(body, before, room - 2)}", Style.GUIDE)
    if after:
        body.put_right(body.width - 1, body.height - 1, f"{_more(body, after, room - 2)} →", Style.GUIDE)


def _more(body: Canvas, names: list[str], room: int) -> str:
    """Their count, and as many of the names as there is room for."""
    count = f"{len(names):,} more column{'s' * (len(names) > 1)}"
    for shown in range(min(len(names), _MOST_NAMED), 0, -1):
        text = f"{count}: {', '.join(names[:shown])}{', …' * (shown < len(names))}"
        if body.measure(text) <= room:
            return text
    return count


def _draw_cells(session: Session, body: Canvas) -> range:
    """Returns the columns of the table that are in sight."""
    analysis, look = session.analysis, session.workspace.look
    table = listed_table(session)
    if not table.columns:
        raise InputError(f"No table is open. Press o to open one, or {remedy('new_table')} to type one in.")
    row, column = cursor_cell(session)
    order, height = row_order(session), max(body.height - 1, 1)
    place = int(order.places[row]) if order else row
    session.screen.scroll = max(
        min(max(session.screen.scroll, place - height + 1), place, len(table) - height), 0
    )
    places = range(session.screen.scroll, min(session.screen.scroll + height, len(table)))
    rows = order.rows[places.start : places.stop] if order else np.arange(places.start, places.stop)
    added = _added_cells(session, rows)
    corrected = analysis.table.corrected if table is analysis.table else frozenset()

    def put_column(index: int, x: int, width: int, title: str, cells: list[str], left: bool) -> None:
        if look.sort == index:
            title += " ↓" if look.descending else " ↑"
        name = table.columns[index].name if index < len(table.columns) else None
        _put_cell(body.region(x, 0, width, 1), title, Style.BOLD, left)
        for line, (text, each) in enumerate(zip(cells, rows.tolist(), strict=True)):
            style = Style.DIM if added[USE][line] in ("excluded", "left out") else Style.PLAIN
            if name is None and text.startswith("!"):
                style = Style.WARNING
            if (each, name) in corrected:
                text, style = f"*{text}", Style.WARNING
            if (each, index) == (row, column):
                style = Style.SELECTED
            _put_cell(body.region(x, line + 1, width, 1), text, style, left)

    x = len(f"{len(table)}") + 2
    for line, (each, counted) in enumerate(zip(rows.tolist(), row_numbers(table, rows), strict=True), 1):
        body.put_right(x, line, f"▸{counted}" if each == row else str(counted), Style.DIM)
    widths = [max([_ADDED_WIDTH, *map(len, cells)]) for cells in added]
    right = body.width - 1 - (sum(widths) + len(widths) if body.width >= 60 else 0)
    in_sight = _columns_in_sight(session, rows, min(column, len(table.columns) - 1), right - x - 2)
    for index, cells, width in in_sight:
        put_column(index, x + 2, width, table.columns[index].name, cells, table.columns[index].kind == "text")
        x += width + 2
    x = min(x + 2, right)
    for index, (title, cells, width) in enumerate(zip(ADDED, added, widths, strict=True), len(table.columns)):
        put_column(index, x, width, title, cells, left=False)
        x += width + 1
    draw_scroll_bar(body.region(0, 1, body.width, height), places, len(table))
    return range(in_sight[0][0], in_sight[-1][0] + 1)


def _put_cell(cell: Canvas, text: str, style: Style, left: bool) -> None:
    cell.put(0, 0, " " * cell.width, style)
    if left:
        cell.put(0, 0, text, style)
    else:
        cell.put_right(cell.width, 0, text, style)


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


def _columns_in_sight(
    session: Session, rows: Ints, cursor: int, room: int
) -> list[tuple[int, list[str], int]]:
    """Each with its cells and width. They scroll sideways only when the cursor would leave them."""
    columns = listed_table(session).columns
    memory = session.memory.of(_GridMemory)
    first = min(memory.first_column, cursor)
    first = max(first, cursor - max(room // 3, 0))
    shown: list[tuple[int, list[str], int]] = []
    for index in range(first, len(columns)):
        cells = [columns[index].text(row) or columns[index].unreadable.get(row, "") for row in rows.tolist()]
        if columns[index].kind == "number":  # a number cut short would lose its exponent
            digits = 5 if columns[index].name in session.analysis.unbinned.made_from else 9
            cells = [
                cell
                if len(cell) <= digits + 5 or np.isnan(columns[index].values[row])
                else number(columns[index].values[row], digits)
                for cell, row in zip(cells, rows, strict=True)
            ]
            if max(map(len, aligned := _aligned(cells)), default=0) < min(_WIDEST, room - 2):
                cells = aligned
        width = min(
            max(len(columns[index].name) + 2, 6, *(len(cell) + 1 for cell in cells)),
            _WIDEST,
            max(room - 2, 1),
        )
        shown.append((index, cells, width))
        while sum(each[2] + 2 for each in shown) > room + 2 and len(shown) > 1:
            if index > cursor:
                memory.first_column = shown[0][0]
                return shown[:-1]
            del shown[0]
    memory.first_column = shown[0][0]
    return shown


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
    return max(min(look.row, len(table) - 1), 0), max(
        min(look.column, len(table.columns) + len(ADDED) - 1), 0
    )


def row_order(session: Session) -> RowOrder | None:
    look, table = session.workspace.look, listed_table(session)
    if (
        look.sort is None
        or table is not session.analysis.table
        or not len(table)
        or not 0 <= look.sort < len(table.columns) + len(ADDED)
    ):
        return None
    sort = look.sort
    return if_ready(lambda: by_column(session.hand_model, sort, look.descending))
