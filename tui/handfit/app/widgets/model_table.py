"""The ranked table of the Models view."""

from collections.abc import Mapping
from functools import partial
from itertools import accumulate
from string import ascii_uppercase

from handfit.analysis.cache import Pending, if_ready
from handfit.analysis.results.candidates import ranking_so_far
from handfit.analysis.results.comparison import Contained, ScoredModel, nested_tests, ranked
from handfit.app.state.session import Session
from handfit.app.widgets.scrolling import around
from handfit.digits import number, p_value
from handfit.errors import InputError
from handfit.plot.canvas import DISTINCT_STYLES, Canvas, Style, StyledText
from handfit.remedies import remedy
from handfit.report.score_rows import score_rows
from handfit.report.topics.choice import delta_text

_APART = "Fitted to other rows or another y, so ranked apart:"
_NAME_ROOM = 20


class ModelTable:
    """It raises why it is empty, if it is."""

    def __init__(self, session: Session) -> None:
        analysis, screen, self._workspace = session.analysis, session.screen, session.workspace
        self.suggestions = suggestions = ranking_so_far(analysis)
        groups = ranked(analysis, suggestions.candidates)
        self.nested: dict[ScoredModel, Contained] = {}
        for group in () if isinstance(suggestions.unfinished, Pending) else groups:
            self.nested |= if_ready(partial(nested_tests, analysis, group)) or {}
        unfit = [*(each for group in groups for each in group if each.refusal), *suggestions.left_out]
        self.groups = [group for group in groups if not group[0].refusal] + ([unfit] if unfit else [])
        self.order = [each for group in self.groups for each in group]
        if not self.order:
            raise suggestions.unfinished or InputError(
                f"No model is kept yet. Press {remedy('keep')} to keep this one, choose another with m, and "
                f"keep that too. Or press {remedy('suggest')} for suggestions."
            )
        screen.scroll = min(max(screen.scroll, 0), len(self.order) - 1)
        self.chosen = self.order[screen.scroll]
        self.lines: list[ScoredModel | str] = [*self.groups[0]]  # with a heading before each later group
        for group in self.groups[1:]:
            self.lines += ["No fit to rank:" if group[0].refusal else _APART, *group]

    def group_of(self, model: ScoredModel) -> list[ScoredModel]:
        return next(group for group in self.groups if model in group)

    def delta_aicc(self, model: ScoredModel) -> float | None:
        """Among models by hand alone, it would say no more than S does."""
        group = [each for each in self.group_of(model) if each.aicc is not None]
        if model.aicc is None or not (model.is_candidate or sum(not each.kept.hand for each in group) > 1):
            return None
        return model.aicc - min(each.aicc or 0.0 for each in group)

    def kept_index(self, model: ScoredModel) -> int:
        return [each.name for each in self._workspace.kept].index(model.kept.name)

    def letter_of(self, model: ScoredModel) -> StyledText:
        """Of a kept model, in the style of its curve."""
        index = self.kept_index(model)
        return ascii_uppercase[index % len(ascii_uppercase)], DISTINCT_STYLES[index % len(DISTINCT_STYLES)]

    def draw(self, area: Canvas) -> None:
        cells = {each: self._cells(each) for each in self.order}
        widths = _columns(area, list(cells.values()))
        left = area.width - sum(widths.values())

        def put_cells(row: int, texts: Mapping[str, str], style: Style) -> None:
            for title, end in zip(widths, accumulate(widths.values()), strict=True):
                area.put_right(left + end, row, texts[title], style)

        put_cells(0, {title: title for title in widths}, Style.DIM)
        shown = self.lines[around(self.lines.index(self.chosen), len(self.lines), area.height - 1)]
        for row, each in enumerate(shown, 1):
            if isinstance(each, str):
                area.put(1, row, each, Style.DIM)
                continue
            area.put(0, row, "▸" if each is self.chosen else "", Style.HAND)
            if not each.is_candidate:
                area.put(1, row, *self.letter_of(each))
            if each.refusal:
                style = Style.DIM if each.is_candidate else Style.WARNING
                area.put(3, row, f"{each.kept.name}: {each.refusal}", style)
            else:
                style = Style.BOLD if each is self.chosen else Style.PLAIN
                area.put(3, row, each.kept.name, style, left - 3)
                put_cells(row, cells[each], style)
        if isinstance(self.suggestions.unfinished, Pending):
            area.put(3, 0, f"trying {self.suggestions.waiting_for}…", Style.KEY, left - 3)
        elif len(shown) < len(self.lines):
            area.put(3, 0, f"{self.order.index(self.chosen) + 1} of {len(self.order)}", Style.DIM)

    def _cells(self, model: ScoredModel) -> dict[str, str]:
        """By the title of each column. One that no model fills is left out."""
        kept, split, inner = model.kept, self._workspace.setup.split, self.nested.get(model)
        if model.train is None:
            return {}
        is_doubtful = model.fit and not model.fit.trusted
        how = "by hand" if kept.hand else "doubtful" if is_doubtful else "best fit"
        weighted = number(model.error) if kept.setup.objective.columns else ""
        scores, delta = score_rows(kept.setup.objective, model.free), self.delta_aicc(model)
        return {
            "": "seen test" if model.seen_test else "" if model.is_candidate else how,
            "params": str(model.free),
            "ΔAICc": "" if delta is None else delta_text(delta),
            "S": scores["s"].text(model.train),
            "R²": scores["r2"].text(model.train),
            "test RMSE": number(model.test.rmse) if model.test else "none" if split else "",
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
