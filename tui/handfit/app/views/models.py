"""View 7: the models you kept, overlaid and ranked."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from handfit.analysis.cache import Kind, Work, if_ready
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.comparison import Standing, analysis_of, ranked
from handfit.analysis.results.plot_space import plot_space
from handfit.app.declarations import Group, View
from handfit.app.state.session import Session
from handfit.digits import number, percent
from handfit.errors import InputError
from handfit.plot.canvas import SERIES_STYLES, Canvas, Style
from handfit.plot.curves import Function
from handfit.plot.panel import Panel, TooSmall
from handfit.plot.scene import Line, Scene
from handfit.report.score_rows import score_rows
from handfit.workspace import Kept

commands = Group("In view 7, Models")

_CURVE = Kind("drawing", keep=64)
_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_STYLES = [*SERIES_STYLES[:2], *SERIES_STYLES[3:]]  # the third is the colour of the points
_APART = "Fitted to other rows or another y, so ranked apart:"


def draw(session: Session, body: Canvas) -> None:
    if not session.workspace.kept:
        raise InputError(
            "No model is kept yet. Press n to keep this one, choose another with m, and keep that too."
        )
    groups = ranked(session.analysis)
    lines: list[Standing | None] = [each for group in groups for each in (None, *group)][1:]
    height = min(len(lines) + 2, max(body.height // 2, 4))
    with suppress(TooSmall):
        _draw_overlay(
            session, body.region(0, 0, body.width - 1, body.height - height), [each for each in lines if each]
        )
    _draw_ranking(session, body.region(0, body.height - height, min(body.width - 1, 130), height - 1), lines)


def _draw_overlay(session: Session, room: Canvas, standings: list[Standing]) -> None:
    """The chosen model is drawn last, and has the residuals if those are shown."""
    analysis, chosen = session.analysis, _chosen(session).kept
    space = plot_space(analysis)
    names = space.x.name if space.x else "", space.y.name
    on_axes = [
        each.kept
        for each in standings
        if (each.x, each.y) == names and not each.refusal and not space.points_move
    ]
    curves = {kept: curve for kept in on_axes if (curve := if_ready(partial(_line, session, kept)))}
    best = analysis.best if space.points_move else None
    scene = Scene(analysis, analysis.rows.train, best=best, residuals=session.workspace.look.residuals)
    for kept in sorted(curves, key=lambda kept: kept == chosen):
        key = analysis_of(analysis, kept).fit_key, kept
        scene.lines.append(Line(key, curves[kept], _style(session, kept)))
    if own := curves.get(chosen):
        scene.subject = lambda variables: own(variables[space.key])
    scene.show_groups = False  # the models have their colours
    panel = scene.draw(room)
    for kept, curve in curves.items():
        _put_letter(session, panel, kept, curve, Style.SELECTED if kept == chosen else _style(session, kept))
    if missing := len(standings) - len(on_axes):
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


def _draw_ranking(session: Session, area: Canvas, lines: list[Standing | None]) -> None:
    split, weighted = (
        session.workspace.setup.split,
        any(each and each.kept.setup.objective.columns for each in lines),
    )
    header = ["", "params", "S", "R²"]
    if split:
        header.append("test RMSE")
    if weighted:
        header.append("√(χ²/n)" if split else "√(χ²/df)")
    chosen = _chosen(session)
    first = min(max(lines.index(chosen) - (area.height - 2), 0), max(len(lines) - area.height + 1, 0))
    ends = [area.width - 10 * (len(header) - 1 - column) for column in range(len(header))]
    for end, title in zip(ends, header, strict=True):
        area.put_right(end, 0, title, Style.DIM)
    for row, each in enumerate(lines[first : first + area.height - 1], 1):
        if each is None:
            following = lines[first + row]
            area.put(1, row, "No fit:" if following and following.refusal else _APART, Style.DIM)
            continue
        index, style = _index(session, each.kept), Style.BOLD if each is chosen else Style.PLAIN
        area.put(0, row, "▸" if each is chosen else "", Style.HAND)
        area.put(1, row, _LETTERS[index % len(_LETTERS)], _style(session, each.kept))
        if each.train is None:
            area.put(3, row, f"{each.kept.name}: {each.refusal}", Style.WARNING)
            continue
        how = "seen test" if each.seen_test else "best fit" if each.kept.hand is None else "by hand"
        scores = score_rows(each.kept.setup.objective, each.free)
        cells = [how, str(each.free), scores["s"].text(each.train), scores["r2"].text(each.train)]
        if split:
            cells.append(number(each.test.rmse) if each.test else "none")
        if weighted:
            cells.append(number(each.error) if each.kept.setup.objective.columns else "")
        area.put(3, row, each.kept.name, style, ends[0] - 13)
        for end, cell in zip(ends, cells, strict=True):
            area.put_right(end, row, cell, style)


def status(session: Session) -> str:
    """How the chosen model stands against the leader of its group, or the leader against the next."""
    if not session.workspace.kept:
        return ""
    chosen = _chosen(session)
    group = next(group for group in ranked(session.analysis) if chosen in group)
    if chosen.refusal:
        return f"{chosen.kept.name}: {chosen.refusal}"
    if len(group) < 2:
        return "Keep another model on the same rows and the same y to compare them."
    better, worse = group[0], group[1] if chosen is group[0] else chosen
    if better.error is None or not worse.error:
        return "" if worse.error == 0 else f"{worse.kept.name} has no score to rank it by."
    measure = ("weighted " if better.kept.setup.objective.columns else "") + (
        "test error" if better.test else "S"
    )
    gain = percent(float(f"{1 - better.error / worse.error:.6f}"))
    return f"{better.kept.name} has a {gain} lower {measure} than {worse.kept.name}."


def _chosen(session: Session) -> Standing:
    order = [each for group in ranked(session.analysis) for each in group]
    if not order:
        raise InputError("No model is kept yet. Press n to keep this one.")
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


@commands.add("enter", "Take this model up again")
def take_up(session: Session) -> None:
    kept = session.workspace.kept[_index(session, _chosen(session).kept)]
    workspace = session.workspace.taking_up(kept).with_look(steps=(), selected="", zoom_x=None, zoom_y=None)
    if kept.hand is None and not (hand_model := HandModel(session.analysis.of(workspace))).starts_at_best:
        workspace = workspace.with_hand(values=tuple(hand_model.analysis.best.values.items()))
    session.change(workspace.with_look(show_best=workspace.look.show_best or kept.hand is None))
    session.go_to("fit")
    session.say(f"Took up {kept.name}. u goes back.")


@commands.add("d delete", "Forget this model")
def forget(session: Session) -> None:
    name, workspace = _chosen(session).kept.name, session.workspace
    session.change(replace(workspace, kept=tuple(each for each in workspace.kept if each.name != name)))
    session.say(f"Forgot {name}. u brings it back.")


VIEW = View(
    name="models",
    key="7",
    title="Models",
    about="the models you kept, ranked",
    draw=draw,
    footer=lambda _: [
        ("up down", "choose"),
        ("enter", "take up"),
        ("d", "forget"),
        ("n", "keep"),
        ("m", "model"),
        ("s", "split"),
        ("1", "fit"),
    ],
    commands=commands,
    status=status,
    status_lines=2,
)
