"""The table of the Groups view: a line for each group, and a column for each estimate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from handfit.analysis.cache import Work, cached, done, if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.results.group_estimates import GroupLine, group_lines
from handfit.app.state.session import Session
from handfit.app.widgets.table import ScreenColumn, draw_table, rows_in_view, sort_arrow
from handfit.plot.canvas import Canvas, Style, StyledText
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
        texts = [row.text(line.fit.scores) if line.fit else "no fit" for line in lines]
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


def draw_estimates(session: Session, room: Canvas) -> None:
    (lines, columns), look = estimates_table(session), session.workspace.look
    order, cursor = line_order(session, lines, columns), cursor_column(session, columns)
    selected = session.analysis.groups.index(look.group)
    shown = [order[place] for place in rows_in_view(session, room, order.index(selected), len(order))]

    def column_at(at: int) -> ScreenColumn:
        name, texts = columns[at].name, columns[at].texts
        heading = name + ", shared" * (name in session.analysis.shared)
        heading += sort_arrow(name == look.estimates_sort, look.estimates_descending)
        cells = [(heading, Style.BOLD if at == cursor else Style.DIM)]
        cells += [
            (texts[each], Style.SELECTED if (each, at) == (selected, cursor) else Style.PLAIN)
            for each in shown
        ]
        return ScreenColumn(cells, max(map(room.measure, (heading, max(texts, key=len)))))

    def label(line: GroupLine) -> StyledText:
        text = f"{line.name} {DOUBT}" if line.doubts else line.name
        return text, Style.SELECTED if line is lines[
            selected
        ] else Style.WARNING if line.doubts else Style.PLAIN

    width = min(max(5, *(len(label(line)[0]) for line in lines)), max(room.width // 3, 8))
    labels = ScreenColumn(
        [("group", Style.DIM), *(label(lines[each]) for each in shown)], width, is_text=True
    )
    draw_table(session, room, labels, [each.name for each in columns], column_at, cursor)
