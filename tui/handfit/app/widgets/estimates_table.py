"""The table of the Groups view: a line for each group, and a column for each estimate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from handfit.analysis.cache import Work, cached, done, if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.results.group_estimates import GroupLine, group_lines
from handfit.app.state.session import Session
from handfit.app.widgets.page import draw_scroll_bar
from handfit.plot.canvas import Canvas, Style
from handfit.report.score_rows import score_rows
from handfit.report.sentences import DOUBT, with_error


@dataclass(frozen=True)
class EstimateColumn:
    name: str
    values: Sequence[float]  # NaN where a group has none
    texts: Sequence[str]


def estimates_table(session: Session) -> tuple[list[GroupLine], list[EstimateColumn]]:
    lines = group_lines(session.analysis)
    return lines, _columns(session.analysis, tuple(line.fit is None for line in lines))


@cached("listing the estimates", "all_fits_key", keep=4)
def _columns(analysis: Analysis, are_unfitted: tuple[bool, ...]) -> Work[list[EstimateColumn]]:
    lines = group_lines(analysis)
    columns = []
    for name in dict.fromkeys(name for line in lines for name in line.estimates):
        found = [line.estimates.get(name) for line in lines]
        values = [each.value if each else math.nan for each in found]
        columns.append(EstimateColumn(name, values, [with_error(each) if each else "" for each in found]))
    rows = score_rows(analysis.objective, len(analysis.free))
    for row in rows["rmse" if analysis.is_pooled else "s"], rows["r2"]:
        figures = [row.value(line.fit.scores) if line.fit else None for line in lines]
        texts = [row.text(line.fit.scores) if line.fit else "" for line in lines]
        label = f"{row.label} " if row.label in (each.name for each in columns) else row.label
        columns.append(EstimateColumn(label, [math.nan if each is None else each for each in figures], texts))
    return done(columns)


def cursor_column(session: Session, columns: Sequence[EstimateColumn]) -> int:
    """The column of the selected parameter, unless the cursor has gone on to another."""
    names, chosen = [each.name for each in columns], session.workspace.look.estimates_column
    if chosen not in names or chosen in session.analysis.model.parameters:
        chosen = if_ready(lambda: session.selected) or ""
    return names.index(chosen) if chosen in names else 0


def line_order(session: Session, lines: Sequence[GroupLine], columns: Sequence[EstimateColumn]) -> list[int]:
    """Groups with no figure come last either way."""
    look = session.workspace.look
    column = next((each for each in columns if each.name == look.estimates_sort), None)
    if column is None:
        return list(range(len(lines)))
    sign = -1 if look.estimates_descending else 1
    keys = [(math.isnan(value), 0.0 if math.isnan(value) else sign * value) for value in column.values]
    return sorted(range(len(lines)), key=keys.__getitem__)


def draw_estimates(
    session: Session, room: Canvas, lines: Sequence[GroupLine], columns: Sequence[EstimateColumn]
) -> None:
    order, cursor = line_order(session, lines, columns), cursor_column(session, columns)
    selected, height = session.analysis.groups.index(session.workspace.look.group), max(room.height - 1, 1)
    place, screen = order.index(selected), session.screen
    screen.scroll = max(min(screen.scroll, place, len(order) - height), place - height + 1, 0)
    shown = range(screen.scroll, min(screen.scroll + height, len(order)))
    left = _name_width(room, lines)
    longest = [(_heading(session, each), max(each.texts, key=len)) for each in columns]
    widths = [max(map(room.measure, texts)) + 2 for texts in longest]
    first = next((at for at in range(cursor) if left + sum(widths[at : cursor + 1]) < room.width), cursor)
    room.put(1, 0, "group", Style.DIM)
    end = left
    for at in range(first, len(columns)):
        if end + widths[at] >= room.width and at > cursor:
            room.put(room.width - 2, 0, "…", Style.DIM)
            break
        end += widths[at]
        room.put_right(end, 0, _heading(session, columns[at]), Style.BOLD if at == cursor else Style.DIM)
        for row, index in enumerate(order[shown.start : shown.stop], 1):
            style = Style.SELECTED if (index, at) == (selected, cursor) else Style.PLAIN
            room.put_right(end, row, columns[at].texts[index], style)
    if first:
        room.put(left - 1, 0, "…", Style.DIM)
    for row, index in enumerate(order[shown.start : shown.stop], 1):
        line = lines[index]
        style = Style.SELECTED if index == selected else Style.WARNING if line.doubts else Style.PLAIN
        after = room.put(1, row, line.name, style, left - 3)
        room.put(after + 1, row, DOUBT if line.doubts else "", Style.WARNING)
        room.put(left + 2, row, "" if line.fit else "no fit", Style.WARNING)
    draw_scroll_bar(room.region(0, 1, room.width, height), shown, len(order))


def _heading(session: Session, column: EstimateColumn) -> str:
    look = session.workspace.look
    arrow = (" ↓" if look.estimates_descending else " ↑") if column.name == look.estimates_sort else ""
    return f"{column.name}{', shared' if column.name in session.analysis.shared else ''}{arrow}"


def _name_width(canvas: Canvas, lines: Sequence[GroupLine]) -> int:
    return min(max(5, *(len(line.name) for line in lines)), max(canvas.width // 3, 8)) + 3
