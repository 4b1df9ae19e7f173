"""View 7: the models that you kept and those suggested, overlaid and ranked."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from handfit.analysis.cache import Stopped, Work, cached, done, if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.comparison import ScoredModel, analysis_of
from handfit.analysis.results.plot_space import plot_space
from handfit.app.declarations import Commands, Hint, View
from handfit.app.state.session import Session
from handfit.app.widgets.model_table import (
    ModelTable,
    chosen_model,
    draw_ranking,
    kept_index,
    letter_of,
    model_table,
    style_of,
)
from handfit.digits import percent
from handfit.plot.canvas import Canvas, Style
from handfit.plot.curve_marks import BEST
from handfit.plot.curves import Function
from handfit.plot.layers import LineLayer, Misses, Pen
from handfit.plot.panel import Panel, TooSmall
from handfit.plot.picture import picture_of
from handfit.plot.row_marks import MISSES
from handfit.plot.scene import draw_picture
from handfit.plot.traces import Viewpoint
from handfit.remedies import remedy
from handfit.report.topics.choice import contained_in_words
from handfit.workspace import AUTO, Kept

commands = Commands()

_WIDEST_TABLE = 110


def draw(session: Session, body: Canvas) -> None:
    table = model_table(session)
    chosen = chosen_model(session, table)
    lines: list[ScoredModel | None] = [each for group in table.groups for each in (None, *group)][1:]
    most = max(body.height // 2, 4)
    is_growing = session.workspace.candidates and table.suggestions.unfinished
    plot, foot = body.split_rows(body.height - (most if is_growing else min(len(lines) + 2, most)))
    with suppress(TooSmall):
        _draw_overlay(session, plot.split_columns(body.width - 1)[0], table, chosen)
    draw_ranking(
        session, foot.region(0, 0, min(body.width - 1, _WIDEST_TABLE), foot.height - 1), table, lines
    )


def _draw_overlay(session: Session, room: Canvas, table: ModelTable, chosen: ScoredModel) -> None:
    """Of the suggestions, the first and the chosen. The chosen model is drawn last, and has the residuals."""
    analysis = session.analysis
    space = plot_space(analysis)
    names = space.x.name if space.x else "", space.y.name
    wanted = [each for each in table.order if not each.is_candidate or each in (table.order[0], chosen)]
    is_plain, shape = space.mode == "plain", session.workspace.look.residuals
    on_axes = [each for each in wanted if (each.x, each.y) == names and is_plain]
    curves = {
        each: curve
        for each in on_axes
        if (curve := if_ready(partial(_line, analysis_of(analysis, each.kept), each.kept)))
    }
    # The models have the colours.
    picture = picture_of(
        analysis, Viewpoint(shows_best=not is_plain, is_alone=True, has_colours=False, misses=shape)
    )
    for each in sorted(curves, key=lambda each: each == chosen):
        if each.is_candidate:
            label, style = each.kept.name, int(Style.BEST if each == chosen else Style.DIM)
        else:
            label, style = "", style_of(session, each.kept)
        pen = replace(BEST, style=style) if each == chosen else Pen.thin(style)
        key = analysis_of(analysis, each.kept).fit_key, each.kept
        picture = picture.adding(LineLayer(pen=pen, label=label, key=key, function=curves[each]))
    if chosen in curves and shape != "off":
        picture = picture.adding(
            Misses(pen=MISSES, points=picture.points[0], function=curves[chosen], shape=shape)
        )
    panel = draw_picture(room, picture, analysis.cache)
    for each, curve in curves.items():
        if not each.is_candidate:
            style = Style.SELECTED if each == chosen else style_of(session, each.kept)
            _put_letter(session, panel, each.kept, curve, style)
    if missing := sum(not each.refusal and each not in on_axes for each in wanted):
        panel.note(f"{missing} not on these axes")


def _put_letter(session: Session, panel: Panel, kept: Kept, curve: Function, style: int) -> None:
    """On the curve and clear of the points, each letter starting from a place of its own."""
    index = kept_index(session, kept)
    places = panel.x.at((0.96 - 0.13 * index - np.linspace(0, 1, 40)) % 1)
    cells = [cell for cell in map(panel.cell, places.tolist(), curve(places).tolist()) if cell]
    if cells:
        column, row = next((cell for cell in cells if not panel.has_points[cell[1], cell[0]]), cells[0])
        panel.area.put(column, row, letter_of(session, kept), style)


@cached("drawing", "fit_key", keep=64)
def _line(own: Analysis, kept: Kept) -> Work[Function]:
    return done(
        plot_space(own).line(own.best.curve if kept.hand is None else HandModel(own).when_final().curve)
    )


def status(session: Session) -> str:
    """How the chosen model stands against the leader of its group, or the leader against the next."""
    table = model_table(session)
    if isinstance(table.suggestions.unfinished, Stopped):
        return f"Stopped before {table.suggestions.waiting_for}. {remedy('suggest')} goes on."
    if table.suggestions.unfinished:
        return ""
    chosen = chosen_model(session, table)
    if chosen.refusal:
        return f"{chosen.kept.name}: {chosen.refusal}"
    group, inner = table.group_of(chosen), table.nested.get(chosen)
    if len(group) < 2:
        return "Keep another model on the same rows and the same y to compare them."
    by_aicc = any(each.basis == chosen.basis for each in table.suggestions.candidates)
    scored_model = _by_aicc(table, chosen) if by_aicc else _by_error(group, chosen)
    if not inner:
        return scored_model
    return f"{scored_model} {contained_in_words('It' if by_aicc else chosen.kept.name, inner)}"


def _by_aicc(table: ModelTable, chosen: ScoredModel) -> str:
    name, delta = chosen.kept.name, table.delta_aicc(chosen)
    if delta is None:
        return f"{name} has no AICc to rank it by."
    if chosen is table.order[0]:
        return (
            f"{name} is the simplest that is about as good as any."
            if delta
            else f"{name} has the lowest AICc."
        )
    support = "about as good as any" if delta <= 2 else "less likely" if delta < 10 else "all but ruled out"
    return f"{name} is {support}."


def _by_error(group: list[ScoredModel], chosen: ScoredModel) -> str:
    better, worse = group[0], group[1] if chosen is group[0] else chosen
    if better.error is None or not worse.error:
        return "" if worse.error == 0 else f"{worse.kept.name} has no score to rank it by."
    measure = "weighted " * bool(better.kept.setup.objective.columns) + ("test error" if better.test else "S")
    gain = percent(float(f"{1 - better.error / worse.error:.6f}"))
    return f"{better.kept.name} has a {gain} lower {measure} than {worse.kept.name}."


def _choose(session: Session, by: int) -> None:
    session.screen.scroll += by


commands.moves("Choose a model", {"up k": partial(_choose, by=-1), "down j": partial(_choose, by=1)})


@commands.add("", "Take this model up", keys="enter")
def take_up(session: Session) -> None:
    chosen = chosen_model(session)
    kept = chosen.kept if chosen.is_candidate else session.workspace.kept[kept_index(session, chosen.kept)]
    workspace = session.workspace.taking_up(kept).with_look(steps=(), selected="", zoom_x=None, zoom_y=None)
    hand_model = HandModel(session.analysis.of(workspace))
    if kept.hand is None and not chosen.refusal and not hand_model.starts_at_best:
        workspace = workspace.with_hand(values=tuple(hand_model.analysis.best.values.items()))
    session.change(workspace.with_look(show_best=workspace.look.show_best or kept.hand is None))
    session.go_to("fit")
    session.say(f"Took up {kept.name}. u goes back.")


@commands.add("", "Forget this model, or all the suggestions", keys="delete backspace")
def forget(session: Session) -> None:
    chosen, workspace = chosen_model(session), session.workspace
    if chosen.is_candidate:
        session.change(replace(workspace, candidates=(), is_choosing=False))
        session.say("Forgot the suggestions. u brings them back.")
        return
    name = chosen.kept.name
    session.change(replace(workspace, kept=tuple(each for each in workspace.kept if each.name != name)))
    session.say(f"Forgot {name}. u brings it back.")


def footer(session: Session) -> list[Hint]:
    workspace = session.workspace
    in_list = [("up down", "choose"), ("enter", "take up"), ("delete", "forget")]
    return [
        *(in_list if workspace.kept or workspace.candidates else []),
        *([] if AUTO in workspace.candidates else [("suggest", "suggest")]),
        *[("keep", "keep"), ("model", "model"), ("split", "split")],
    ]


VIEW = View(
    name="models",
    key="7",
    title="Models",
    menu="tm",
    about="compare those you kept",
    words="rank aic f test",
    draw=draw,
    footer=footer,
    commands=commands,
    has_tab=lambda session: bool(session.workspace.kept or session.workspace.candidates),
    status=status,
    status_lines=2,
)
