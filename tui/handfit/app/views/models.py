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
from handfit.app.declarations import DOWN, Commands, Hint, View
from handfit.app.state.session import Session
from handfit.app.widgets.model_table import ModelTable
from handfit.app.widgets.scrolling import scroll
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
    table, most = ModelTable(session), max(body.height // 2, 4)
    is_growing = session.workspace.candidates and table.suggestions.unfinished
    plot, foot = body.split_rows(body.height - (most if is_growing else min(len(table.lines) + 2, most)))
    with suppress(TooSmall):
        _draw_overlay(session, plot.split_columns(body.width - 1)[0], table)
    table.draw(foot.region(0, 0, min(body.width - 1, _WIDEST_TABLE), foot.height - 1))


def _draw_overlay(session: Session, room: Canvas, table: ModelTable) -> None:
    """Of the suggestions, the first and the chosen. The chosen model is drawn last, and has the residuals."""
    analysis, chosen, space = session.analysis, table.chosen, plot_space(session.analysis)
    names = space.x.name if space.x else "", space.y.name
    wanted = [each for each in table.order if not each.is_candidate or each in (table.order[0], chosen)]
    is_plain, shape = space.mode == "plain", session.workspace.look.residuals
    on_axes = [each for each in wanted if (each.x, each.y) == names and is_plain]
    viewpoint = Viewpoint(shows_best=not is_plain, is_alone=True, has_colours=False, misses=shape)
    picture, lettered = picture_of(analysis, viewpoint), {}
    for each in sorted(on_axes, key=lambda each: each == chosen):
        own = analysis_of(analysis, each.kept)
        if not (curve := if_ready(partial(_line, own, each.kept))):
            continue
        if each.is_candidate:
            label, style = each.kept.name, int(Style.BEST if each == chosen else Style.DIM)
        else:
            label, style, lettered[each] = "", table.letter_of(each)[1], curve
        pen = replace(BEST, style=style) if each == chosen else Pen.thin(style)
        picture = picture.adding(
            LineLayer(pen=pen, label=label, key=(own.fit_key, each.kept), function=curve)
        )
        if each == chosen and shape != "off":
            picture = picture.adding(
                Misses(pen=MISSES, points=picture.points[0], function=curve, shape=shape)
            )
    panel = draw_picture(room, picture, analysis.cache)
    for each, curve in lettered.items():
        _put_letter(panel, table, each, curve)
    if missing := sum(not each.refusal and each not in on_axes for each in wanted):
        panel.note(f"{missing} not on these axes")


def _put_letter(panel: Panel, table: ModelTable, model: ScoredModel, curve: Function) -> None:
    """On the curve and clear of the points, each letter starting from a place of its own."""
    places = panel.x.at((0.96 - 0.13 * table.kept_index(model) - np.linspace(0, 1, 40)) % 1)
    if cells := [cell for cell in map(panel.cell, places.tolist(), curve(places).tolist()) if cell]:
        cell = next((cell for cell in cells if not panel.has_points[cell[::-1]]), cells[0])
        letter, style = table.letter_of(model)
        panel.area.put(*cell, letter, Style.SELECTED if model == table.chosen else style)


@cached("drawing", "fit_key", keep=64)
def _line(own: Analysis, kept: Kept) -> Work[Function]:
    fitted = own.best if kept.hand is None else HandModel(own).when_final()
    return done(plot_space(own).line(fitted.curve))


def status(session: Session) -> str:
    """How the chosen model stands against the leader of its group, or the leader against the next."""
    table = ModelTable(session)
    if isinstance(table.suggestions.unfinished, Stopped):
        return f"Stopped before {table.suggestions.waiting_for}. {remedy('suggest')} goes on."
    if table.suggestions.unfinished:
        return ""
    if (chosen := table.chosen).refusal:
        return f"{chosen.kept.name}: {chosen.refusal}"
    group, inner = table.group_of(chosen), table.nested.get(chosen)
    if len(group) < 2:
        return "Keep another model on the same rows and the same y to compare them."
    by_aicc = any(each.basis == chosen.basis for each in table.suggestions.candidates)
    standing = _by_aicc(table, chosen) if by_aicc else _by_error(group, chosen)
    return (
        f"{standing} {contained_in_words('It' if by_aicc else chosen.kept.name, inner)}"
        if inner
        else standing
    )


def _by_aicc(table: ModelTable, chosen: ScoredModel) -> str:
    name, delta = chosen.kept.name, table.delta_aicc(chosen)
    if delta is None:
        return f"{name} has no AICc to rank it by."
    if chosen is table.order[0]:
        return f"{name} {'is the simplest of those near' if delta else 'has'} the lowest AICc."
    support = "about as good as any" if delta <= 2 else "less likely" if delta < 10 else "all but ruled out"
    return f"{name} is {support}."


def _by_error(group: list[ScoredModel], chosen: ScoredModel) -> str:
    better, worse = group[0], group[1] if chosen is group[0] else chosen
    if better.error is None or not worse.error:
        return "" if worse.error == 0 else f"{worse.kept.name} has no score to rank it by."
    measure = "weighted " * bool(better.kept.setup.objective.columns) + ("test error" if better.test else "S")
    gain = percent(float(f"{1 - better.error / worse.error:.6f}"))
    return f"{better.kept.name} has a {gain} lower {measure} than {worse.kept.name}."


commands.moves("Choose a model", DOWN, scroll)


@commands.add("", "Take this model up", keys="enter")
def take_up(session: Session) -> None:
    chosen = (table := ModelTable(session)).chosen
    kept = chosen.kept if chosen.is_candidate else session.workspace.kept[table.kept_index(chosen)]
    workspace = session.workspace.taking_up(kept).with_look(steps=(), selected="", zoom_x=None, zoom_y=None)
    hand_model = HandModel(session.analysis.of(workspace))
    if kept.hand is None and not chosen.refusal and not hand_model.starts_at_best:
        workspace = workspace.with_hand(values=tuple(hand_model.analysis.best.values.items()))
    session.change(workspace.with_look(show_best=workspace.look.show_best or kept.hand is None))
    session.go_to("fit")
    session.say(f"Took up {kept.name}. u goes back.")


@commands.add("", "Forget this model, or all the suggestions", keys="delete backspace")
def forget(session: Session) -> None:
    chosen, workspace = ModelTable(session).chosen, session.workspace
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
