"""View 7: the models that you kept and those suggested, overlaid and ranked."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from handfit.analysis.cache import Kind, Pending, Stopped, Work, if_ready
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.candidates import Ranking, ranking_so_far
from handfit.analysis.results.comparison import Contained, Standing, analysis_of, nested_tests, ranked
from handfit.analysis.results.plot_space import plot_space
from handfit.app.declarations import Group, Hint, View
from handfit.app.state.session import Session
from handfit.digits import number, p_value, percent
from handfit.errors import InputError
from handfit.plot.canvas import SERIES_STYLES, Canvas, Style
from handfit.plot.curves import Function
from handfit.plot.panel import Panel, TooSmall
from handfit.plot.scene import Line, Scene
from handfit.report.choice import contained_in_words, delta_text
from handfit.report.score_rows import score_rows
from handfit.workspace import AUTO, Kept

commands = Group("In view 7, Models")

_CURVE = Kind("drawing", keep=64)
_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_STYLES = [*SERIES_STYLES[:2], *SERIES_STYLES[3:]]  # the third is the colour of the points
_APART = "Fitted to other rows or another y, so ranked apart:"
_NAME_ROOM = 20


@dataclass(frozen=True)
class _Table:
    suggestions: Ranking
    groups: list[list[Standing]]  # those with no fit come last
    nested: Mapping[Standing, Contained]

    @property
    def order(self) -> list[Standing]:
        return [each for group in self.groups for each in group]

    def group_of(self, standing: Standing) -> list[Standing]:
        return next(group for group in self.groups if standing in group)

    def delta_aicc(self, standing: Standing) -> float | None:
        """Among models by hand alone, it would say no more than S does."""
        group = [each for each in self.group_of(standing) if each.aicc is not None]
        if standing.aicc is None or not (
            standing.is_candidate or sum(not each.kept.hand for each in group) > 1
        ):
            return None
        return standing.aicc - min(each.aicc or 0.0 for each in group)


def _table(session: Session) -> _Table:
    analysis = session.analysis
    suggestions = ranking_so_far(analysis)
    groups = ranked(analysis, suggestions.candidates)
    nested: dict[Standing, Contained] = {}
    for group in () if isinstance(suggestions.unfinished, Pending) else groups:
        nested |= if_ready(partial(nested_tests, analysis, group)) or {}
    unfit = [each for group in groups for each in group if each.refusal] + list(suggestions.left_out)
    groups = [group for group in groups if not group[0].refusal]
    return _Table(suggestions, [*groups, unfit] if unfit else groups, nested)


def draw(session: Session, body: Canvas) -> None:
    table = _table(session)
    chosen = _chosen(session, table)
    lines: list[Standing | None] = [each for group in table.groups for each in (None, *group)][1:]
    most = max(body.height // 2, 4)
    height = (
        most if session.workspace.candidates and table.suggestions.unfinished else min(len(lines) + 2, most)
    )
    with suppress(TooSmall):
        _draw_overlay(session, body.region(0, 0, body.width - 1, body.height - height), table, chosen)
    area = body.region(0, body.height - height, min(body.width - 1, 130), height - 1)
    _draw_ranking(session, area, table, lines)
    if isinstance(table.suggestions.unfinished, Pending):
        area.put(3, 0, f"trying {table.suggestions.waiting_for}…", Style.KEY, _NAME_ROOM)
    elif len(lines) > area.height - 1:
        place = f"{table.order.index(chosen) + 1} of {len(table.order)}"
        area.put(3, 0, place, Style.DIM)


def _draw_overlay(session: Session, room: Canvas, table: _Table, chosen: Standing) -> None:
    """Of the suggestions, the first and the chosen. The chosen model is drawn last, and has the residuals."""
    analysis = session.analysis
    space = plot_space(analysis)
    names = space.x.name if space.x else "", space.y.name
    wanted = [each for each in table.order if not each.is_candidate or each in (table.order[0], chosen)]
    on_axes = [each for each in wanted if (each.x, each.y) == names and not space.points_move]
    curves = {each: curve for each in on_axes if (curve := if_ready(partial(_line, session, each.kept)))}
    best = analysis.best if space.points_move else None
    scene = Scene(analysis, analysis.rows.train, best=best, residuals=session.workspace.look.residuals)
    for each in sorted(curves, key=lambda each: each == chosen):
        key = analysis_of(analysis, each.kept).fit_key, each.kept
        if each.is_candidate:
            style: int = Style.BEST if each == chosen else Style.DIM
            scene.lines.append(Line(key, curves[each], style, ("⠒⠒", each.kept.name, style)))
        else:
            scene.lines.append(Line(key, curves[each], _style(session, each.kept)))
    if own := curves.get(chosen):
        scene.subject = lambda variables: own(variables[space.key])
    scene.show_groups = False  # the models have their colours
    panel = scene.draw(room)
    for each, curve in curves.items():
        if not each.is_candidate:
            style = Style.SELECTED if each == chosen else _style(session, each.kept)
            _put_letter(session, panel, each.kept, curve, style)
    if missing := sum(not each.refusal and each not in on_axes for each in wanted):
        panel.note(f"{missing} not on these axes")


def _put_letter(session: Session, panel: Panel, kept: Kept, curve: Function, style: int) -> None:
    """On the curve and clear of the points, each letter starting from a place of its own."""
    index = _index(session, kept)
    places = panel.x.at((0.96 - 0.13 * index - np.linspace(0, 1, 40)) % 1)
    cells = [cell for cell in map(panel.cell, places.tolist(), curve(places).tolist()) if cell]
    if cells:
        column, row = next((cell for cell in cells if not panel.has_points[cell[1], cell[0]]), cells[0])
        panel.area.put(column, row, _LETTERS[index % len(_LETTERS)], style)


def _style(session: Session, kept: Kept) -> int:
    return _STYLES[_index(session, kept) % len(_STYLES)]


def _line(session: Session, kept: Kept) -> Function:
    own = analysis_of(session.analysis, kept)

    def plan() -> Work[Function]:
        line = plot_space(own).line(
            own.best.curve if kept.hand is None else HandModel(own).when_final().curve
        )
        return Work(lambda _: line)

    return own.cache.get(_CURVE, (own.fit_key, kept), plan)


def _cells(session: Session, table: _Table, standing: Standing) -> dict[str, str]:
    """By the title of each column. One that no model fills is left out."""
    kept, split, inner = standing.kept, session.workspace.setup.split, table.nested.get(standing)
    if standing.train is None:
        return {}
    how = "by hand" if kept.hand else "doubtful" if standing.fit and not standing.fit.trusted else "best fit"
    scores, delta = score_rows(kept.setup.objective, standing.free), table.delta_aicc(standing)
    return {
        "": "seen test" if standing.seen_test else "" if standing.is_candidate else how,
        "params": str(standing.free),
        "ΔAICc": "" if delta is None else delta_text(delta),
        "S": scores["s"].text(standing.train),
        "R²": scores["r2"].text(standing.train),
        "test RMSE": number(standing.test.rmse) if standing.test else "none" if split else "",
        "√(χ²/n)" if split else "√(χ²/df)": number(standing.error) if kept.setup.objective.columns else "",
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
    for spared in (("F",), ("R²",), ("contains",), ("",), ("S",)):
        if sum(widths.values()) > area.width - 3 - _NAME_ROOM:
            widths = {title: width for title, width in widths.items() if title not in spared}
    slack = min(max(area.width - 3 - 2 * _NAME_ROOM - sum(widths.values()), 0) // max(len(widths), 1), 3)
    return {title: width + slack for title, width in widths.items()}


def _draw_ranking(session: Session, area: Canvas, table: _Table, lines: list[Standing | None]) -> None:
    chosen = _chosen(session, table)
    cells = {each: _cells(session, table, each) for each in table.order}
    widths = _columns(area, list(cells.values()))
    left = area.width - sum(widths.values())

    def put_cells(row: int, texts: Mapping[str, str], style: Style) -> None:
        for title, end in zip(widths, np.cumsum(list(widths.values())).tolist(), strict=True):
            area.put_right(left + end, row, texts[title], style)

    put_cells(0, {title: title for title in widths}, Style.DIM)
    first = min(max(lines.index(chosen) - (area.height - 2), 0), max(len(lines) - area.height + 1, 0))
    for row, each in enumerate(lines[first : first + area.height - 1], 1):
        if each is None:
            following = lines[first + row]
            area.put(1, row, "No fit to rank:" if following and following.refusal else _APART, Style.DIM)
            continue
        style = Style.BOLD if each is chosen else Style.PLAIN
        area.put(0, row, "▸" if each is chosen else "", Style.HAND)
        if not each.is_candidate:
            area.put(1, row, _LETTERS[_index(session, each.kept) % len(_LETTERS)], _style(session, each.kept))
        if each.refusal:
            area.put(
                3, row, f"{each.kept.name}: {each.refusal}", Style.DIM if each.is_candidate else Style.WARNING
            )
        else:
            area.put(3, row, each.kept.name, style, left - 3)
            put_cells(row, cells[each], style)


def status(session: Session) -> str:
    """How the chosen model stands against the leader of its group, or the leader against the next."""
    table = _table(session)
    if unfinished := table.suggestions.unfinished:
        return (
            f"Stopped before {table.suggestions.waiting_for}. * goes on."
            if isinstance(unfinished, Stopped)
            else ""
        )
    chosen = _chosen(session, table)
    if chosen.refusal:
        return f"{chosen.kept.name}: {chosen.refusal}"
    group, inner = table.group_of(chosen), table.nested.get(chosen)
    if len(group) < 2:
        return "Keep another model on the same rows and the same y to compare them."
    by_aicc = any(each.basis == chosen.basis for each in table.suggestions.candidates)
    standing = _by_aicc(table, chosen) if by_aicc else _by_error(group, chosen)
    if not inner:
        return standing
    return f"{standing} {contained_in_words('It' if by_aicc else chosen.kept.name, inner)}"


def _by_aicc(table: _Table, chosen: Standing) -> str:
    name, delta = chosen.kept.name, table.delta_aicc(chosen)
    if delta is None:
        return f"{name} has no AICc to rank it by."
    if chosen is table.order[0]:
        return (
            f"{name} is the simplest within 2 of the lowest AICc."
            if delta
            else f"{name} has the lowest AICc."
        )
    support = "about as good as any" if delta <= 2 else "less likely" if delta < 10 else "all but ruled out"
    return f"{name} is {support}."


def _by_error(group: list[Standing], chosen: Standing) -> str:
    better, worse = group[0], group[1] if chosen is group[0] else chosen
    if better.error is None or not worse.error:
        return "" if worse.error == 0 else f"{worse.kept.name} has no score to rank it by."
    measure = ("weighted " if better.kept.setup.objective.columns else "") + (
        "test error" if better.test else "S"
    )
    gain = percent(float(f"{1 - better.error / worse.error:.6f}"))
    return f"{better.kept.name} has a {gain} lower {measure} than {worse.kept.name}."


def _chosen(session: Session, table: _Table | None = None) -> Standing:
    table = table or _table(session)
    if not (order := table.order):
        raise table.suggestions.unfinished or InputError(
            "No model is kept yet. Press n to keep this one, choose another with m, and keep that too. "
            "Or press * for suggestions."
        )
    session.screen.scroll = min(max(session.screen.scroll, 0), len(order) - 1)
    return order[session.screen.scroll]


def _index(session: Session, kept: Kept) -> int:
    return [each.name for each in session.workspace.kept].index(kept.name)


def _choose(session: Session, by: int) -> None:
    session.screen.scroll += by


commands.family(
    "Choose a model",
    ("up k", "Choose the previous model", partial(_choose, by=-1)),
    ("down j", "Choose the next model", partial(_choose, by=1)),
)


@commands.add("enter", "Take this model up")
def take_up(session: Session) -> None:
    chosen = _chosen(session)
    kept = chosen.kept if chosen.is_candidate else session.workspace.kept[_index(session, chosen.kept)]
    workspace = session.workspace.taking_up(kept).with_look(steps=(), selected="", zoom_x=None, zoom_y=None)
    hand_model = HandModel(session.analysis.of(workspace))
    if kept.hand is None and not chosen.refusal and not hand_model.starts_at_best:
        workspace = workspace.with_hand(values=tuple(hand_model.analysis.best.values.items()))
    session.change(workspace.with_look(show_best=workspace.look.show_best or kept.hand is None))
    session.go_to("fit")
    session.say(f"Took up {kept.name}. u goes back.")


@commands.add("d delete", "Forget this model, or all the suggestions")
def forget(session: Session) -> None:
    chosen, workspace = _chosen(session), session.workspace
    if chosen.is_candidate:
        session.change(replace(workspace, candidates=(), is_choosing=False))
        session.say("Forgot the suggestions. u brings them back.")
        return
    name = chosen.kept.name
    session.change(replace(workspace, kept=tuple(each for each in workspace.kept if each.name != name)))
    session.say(f"Forgot {name}. u brings it back.")


def footer(session: Session) -> list[Hint]:
    workspace = session.workspace
    in_list = [("up down", "choose"), ("enter", "take up"), ("d", "forget")]
    return [
        *(in_list if workspace.kept or workspace.candidates else []),
        *([] if AUTO in workspace.candidates else [("*", "suggest")]),
        *[("n", "keep"), ("m", "model"), ("s", "split"), ("1", "fit")],
    ]


VIEW = View(
    name="models",
    key="7",
    title="Models",
    about="the models you kept and those suggested, ranked",
    draw=draw,
    footer=footer,
    commands=commands,
    status=status,
    status_lines=2,
)
