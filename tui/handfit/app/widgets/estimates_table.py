"""The table of the Groups view: a line for each group, and a column for each estimate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handfit.analysis.cache import Work, cached, done, if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.results.group_estimates import group_lines
from handfit.app.state.session import Session
from handfit.app.widgets.table import ScreenColumn, draw_table, rows_in_view, sort_arrow
from handfit.plot.canvas import Canvas, Style
from handfit.report.score_rows import score_rows
from handfit.report.sentences import DOUBT, with_error


@dataclass(frozen=True)
class EstimateColumn:
    name: str
    values: Sequence[float]  # NaN where a group has none
    texts: Sequence[str]


@cached("listing the estimates", "all_fits_key", keep=4)
def _columns(analysis: Analysis, are_unfitted: tuple[bool, ...]) -> Work[list[EstimateColumn]]:
    """`are_unfitted` is only for the key: the groups' fits may arrive one by one."""
    lines = group_lines(analysis)
    columns = []
    for name in dict.fromkeys(name for line in lines for name in line.estimates):
        found = [line.estimates.get(name) for line in lines]
        values = [each.value if each else math.nan for each in found]
        absent = ("" if line.fit else "no fit" for line in lines)
        texts = [with_error(each) if each else text for each, text in zip(found, absent, strict=True)]
        columns.append(EstimateColumn(name, values, texts))
    rows = score_rows(analysis.objective, len(analysis.free))
    for row in rows["rmse" if analysis.is_pooled else "s"], rows["r2"]:
        figures = [row.value(line.fit.scores) if line.fit else None for line in lines]
        texts = [row.text(line.fit.scores) if line.fit else "no fit" for line in lines]
        label = f"{row.label} " if row.label in (each.name for each in columns) else row.label
        columns.append(EstimateColumn(label, [math.nan if each is None else each for each in figures], texts))
    return done(columns)


class EstimatesTable:
    def __init__(self, session: Session) -> None:
        analysis, self._session, self._look = session.analysis, session, session.workspace.look
        self.lines = group_lines(analysis)
        self.columns = _columns(analysis, tuple(line.fit is None for line in self.lines))
        self.selected = analysis.groups.index(self._look.group)
        self.names, chosen = [each.name for each in self.columns], self._look.estimates_column
        if (
            chosen not in self.names or chosen in analysis.model.parameters
        ):  # the cursor follows the selection
            chosen = if_ready(lambda: session.selected) or ""
        self.cursor = self.names.index(chosen) if chosen in self.names else 0

    @property
    def order(self) -> list[int]:
        """Groups with no figure come last either way."""
        if (name := self._look.estimates_sort) not in self.names:
            return list(range(len(self.lines)))
        values = np.array(self.columns[self.names.index(name)].values)
        return [*map(int, np.argsort(-values if self._look.estimates_descending else values, kind="stable"))]

    def draw(self, room: Canvas) -> None:
        session, look, order = self._session, self._look, self.order
        shown = [
            order[place] for place in rows_in_view(session, room, order.index(self.selected), len(order))
        ]

        def column_at(at: int) -> ScreenColumn:
            name, texts = self.names[at], self.columns[at].texts
            heading = name + ", shared" * (name in session.analysis.shared)
            heading += sort_arrow(name == look.estimates_sort, look.estimates_descending)
            cells = [(heading, Style.BOLD if at == self.cursor else Style.DIM)]
            for index in shown:
                is_cursor = (index, at) == (self.selected, self.cursor)
                cells.append((texts[index], Style.SELECTED if is_cursor else Style.PLAIN))
            return ScreenColumn(cells, max(room.measure(heading), room.measure(max(texts, key=len))))

        longest = min(max(5, *(len(line.name) for line in self.lines)), max(room.width // 3, 8))
        labels = [("group", Style.DIM)]
        for index, line in ((index, self.lines[index]) for index in shown):
            name = line.name if len(line.name) <= longest else f"{line.name[: longest - 1]}…"
            style = (
                Style.SELECTED if index == self.selected else Style.WARNING if line.doubts else Style.PLAIN
            )
            labels.append((f"{name} {DOUBT}" if line.doubts else name, style))
        draw_table(
            session, room, ScreenColumn(labels, longest + 2, is_text=True), self.names, column_at, self.cursor
        )
