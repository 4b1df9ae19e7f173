"""The ranked table of the Models view."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from string import ascii_uppercase

import numpy as np

from handfit.analysis.cache import Pending, if_ready
from handfit.analysis.results.candidates import Ranking, ranking_so_far
from handfit.analysis.results.comparison import Contained, ScoredModel, nested_tests, ranked
from handfit.app.state.session import Session
from handfit.app.widgets.scrolling import around
from handfit.digits import number, p_value
from handfit.errors import InputError
from handfit.plot.canvas import DISTINCT_STYLES, Canvas, Style
from handfit.remedies import remedy
from handfit.report.score_rows import score_rows
from handfit.report.topics.choice import delta_text
from handfit.workspace import Kept

_APART = "Fitted to other rows or another y, so ranked apart:"
_NAME_ROOM = 20


@dataclass(frozen=True)
class ModelTable:
    suggestions: Ranking
    groups: list[list[ScoredModel]]  # those with no fit come last
    nested: Mapping[ScoredModel, Contained]

    @property
    def order(self) -> list[ScoredModel]:
        return [each for group in self.groups for each in group]

    def group_of(self, scored_model: ScoredModel) -> list[ScoredModel]:
        return next(group for group in self.groups if scored_model in group)

    def delta_aicc(self, scored_model: ScoredModel) -> float | None:
        """Among models by hand alone, it would say no more than S does."""
        group = [each for each in self.group_of(scored_model) if each.aicc is not None]
        if scored_model.aicc is None or not (
            scored_model.is_candidate or sum(not each.kept.hand for each in group) > 1
        ):
            return None
        return scored_model.aicc - min(each.aicc or 0.0 for each in group)


def model_table(session: Session) -> ModelTable:
    analysis = session.analysis
    suggestions = ranking_so_far(analysis)
    groups = ranked(analysis, suggestions.candidates)
    nested: dict[ScoredModel, Contained] = {}
    for group in () if isinstance(suggestions.unfinished, Pending) else groups:
        nested |= if_ready(partial(nested_tests, analysis, group)) or {}
    unfit = [each for group in groups for each in group if each.refusal] + list(suggestions.left_out)
    groups = [group for group in groups if not group[0].refusal]
    return ModelTable(suggestions, [*groups, unfit] if unfit else groups, nested)


def chosen_model(session: Session, table: ModelTable | None = None) -> ScoredModel:
    table = table or model_table(session)
    if not (order := table.order):
        raise table.suggestions.unfinished or InputError(
            f"No model is kept yet. Press {remedy('keep')} to keep this one, choose another with m, and keep "
            f"that too. Or press {remedy('suggest')} for suggestions."
        )
    session.screen.scroll = min(max(session.screen.scroll, 0), len(order) - 1)
    return order[session.screen.scroll]


def kept_index(session: Session, kept: Kept) -> int:
    return [each.name for each in session.workspace.kept].index(kept.name)


def letter_of(session: Session, kept: Kept) -> str:
    return ascii_uppercase[kept_index(session, kept) % len(ascii_uppercase)]


def style_of(session: Session, kept: Kept) -> int:
    return DISTINCT_STYLES[kept_index(session, kept) % len(DISTINCT_STYLES)]


def draw_ranking(session: Session, area: Canvas, table: ModelTable, lines: list[ScoredModel | None]) -> None:
    chosen = chosen_model(session, table)
    cells = {each: _cells(session, table, each) for each in table.order}
    widths = _columns(area, list(cells.values()))
    left = area.width - sum(widths.values())

    def put_cells(row: int, texts: Mapping[str, str], style: Style) -> None:
        for title, end in zip(widths, np.cumsum(list(widths.values())).tolist(), strict=True):
            area.put_right(left + end, row, texts[title], style)

    put_cells(0, {title: title for title in widths}, Style.DIM)
    shown = around(lines.index(chosen), len(lines), area.height - 1)
    for row, each in enumerate(lines[shown], 1):
        if each is None:
            following = lines[shown.start + row]
            area.put(1, row, "No fit to rank:" if following and following.refusal else _APART, Style.DIM)
            continue
        style = Style.BOLD if each is chosen else Style.PLAIN
        area.put(0, row, "▸" if each is chosen else "", Style.HAND)
        if not each.is_candidate:
            area.put(1, row, letter_of(session, each.kept), style_of(session, each.kept))
        if each.refusal:
            area.put(
                3, row, f"{each.kept.name}: {each.refusal}", Style.DIM if each.is_candidate else Style.WARNING
            )
        else:
            area.put(3, row, each.kept.name, style, left - 3)
            put_cells(row, cells[each], style)
    if isinstance(table.suggestions.unfinished, Pending):
        area.put(3, 0, f"trying {table.suggestions.waiting_for}…", Style.KEY, _NAME_ROOM)
    elif len(lines) > area.height - 1:
        place = f"{table.order.index(chosen) + 1} of {len(table.order)}"
        area.put(3, 0, place, Style.DIM)


def _cells(session: Session, table: ModelTable, scored_model: ScoredModel) -> dict[str, str]:
    """By the title of each column. One that no model fills is left out."""
    kept, split, inner = scored_model.kept, session.workspace.setup.split, table.nested.get(scored_model)
    if scored_model.train is None:
        return {}
    is_doubtful = scored_model.fit and not scored_model.fit.trusted
    how = "by hand" if kept.hand else "doubtful" if is_doubtful else "best fit"
    weighted = number(scored_model.error) if kept.setup.objective.columns else ""
    scores, delta = score_rows(kept.setup.objective, scored_model.free), table.delta_aicc(scored_model)
    return {
        "": "seen test" if scored_model.seen_test else "" if scored_model.is_candidate else how,
        "params": str(scored_model.free),
        "ΔAICc": "" if delta is None else delta_text(delta),
        "S": scores["s"].text(scored_model.train),
        "R²": scores["r2"].text(scored_model.train),
        "test RMSE": number(scored_model.test.rmse) if scored_model.test else "none" if split else "",
        "√(χ²/n)" if split else "√(χ²/df)": weighted,
        "contains": inner.name if inner else "",
        "F": number(inner.test.f, 3) if inner else "",
        "F test p": p_value(inner.test.p) if inner else "",
    }


def _columns(area: Canvas, cells: list[dict[str, str]]) -> dict[str, int]:
    """The width of each column that there is room for."""
    widths = {
        title: max(area.measure(text) for text in (title, *(each.get(title, "") for each in cells))) + 2
        for title in next(filter(None, cells), ())
        if any(each.get(title) for each in cells)
    }
    for spared in ("F", "R²", "contains", "", "S"):
        if sum(widths.values()) > area.width - 3 - _NAME_ROOM:
            widths.pop(spared, None)
    slack = min(max(area.width - 3 - 2 * _NAME_ROOM - sum(widths.values()), 0) // max(len(widths), 1), 3)
    return {title: width + slack for title, width in widths.items()}
