"""View 8: the fit to shuffled, resampled or new rows, as ghost curves and a pile of estimates."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from handfit.analysis.cache import KEY_ROWS, Key, Work, cached, done, if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.results.experiment import R2, Experiment, drawing, experiment
from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.results.uncertainty import intervals
from handfit.app.commands.simulating import simulation_of
from handfit.app.declarations import Commands, Hint, View, on_or_off, with_arrows_spelt
from handfit.app.state.session import Session
from handfit.app.widgets.ladder import draw_ladder
from handfit.arrays import Mask
from handfit.errors import InputError
from handfit.plot.axis import Axis, padded
from handfit.plot.canvas import Canvas, Style
from handfit.plot.curve_marks import BEST_BESIDE_YOURS
from handfit.plot.histogram import draw_pile, flagged_look
from handfit.plot.layers import Layer, LineLayer, Pen, Picture, Places, PointLayer
from handfit.plot.panel import TooSmall
from handfit.plot.row_marks import ROWS
from handfit.plot.scales import scene_axes
from handfit.plot.scene import draw_picture
from handfit.report.topics.chance import DRAW_NAMES, estimates_in_words, shuffles_in_words
from handfit.report.topics.scores import mean_only
from handfit.text import counted
from handfit.workspace import MOST_DRAWS, Chance, ChanceKind

commands = Commands()

_MANY = 1_000
_GHOSTS = 20
_OPENINGS = {
    "shuffle": "Could it be chance? Press → to deal y to the rows at random, which breaks any link with x, "
    "and fit again. Enter does that a thousand times.",
    "resample": "How sure is the fit? Press → to pick as many rows at random, some twice and some not at "
    "all, and fit again. Enter does that a thousand times.",
    "new": "What would another sample give? Press → to draw new rows from the same population, and fit "
    "again. Enter does that a thousand times.",
}


def piled(session: Session, found: Experiment) -> str:
    """The name of the figure in the histogram."""
    name = session.workspace.look.piled
    return name if name in found.figures else next(iter(found.figures))


def draw(session: Session, body: Canvas) -> None:
    found = experiment(session.analysis, so_far=True)
    name = piled(session, found)
    if session.workspace.look.ladder and (half_widths := found.half_widths(name)) is not None:
        draw_ladder(body, found, name, half_widths)
        return
    ghosts, pile = body.split_columns(body.width // 2 if session.stage.shows("pile") else body.width)
    if pile.width:
        _draw_estimates(session, found, pile)
    with suppress(TooSmall):
        _draw_ghosts(session, found, ghosts)


def _draw_ghosts(session: Session, found: Experiment, canvas: Canvas) -> None:
    """While you draw one at a time, the points are the last draw's. Otherwise they are the real ones."""
    analysis, chance, space = session.analysis, found.chance, plot_space(session.analysis)
    last = len(found) - 1 if len(found) == chance.count and chance.count % 100 else None
    key, (x, y) = Key(analysis.fit_key, chance.kind, chance.seed, space.key), scene_axes(analysis, space)

    def ghost(number: int, style: int, label: str = "") -> Layer:
        line, span = space.line(found.curve(number)), space.x_range  # past the rows, it may have a pole
        return LineLayer(pen=Pen.thin(style), label=label, key=(key, number), function=line, span=span)

    most = 2 * _GHOSTS if session.screen.is_large else _GHOSTS
    layers = [ghost(each, Style.DIM) for each in range(len(found))[-most:]]
    if last is not None:  # as in the first view, a sample's best fit is green, and the truth is not
        layers.append(ghost(last, Style.BEST if found.truth else Style.GUIDE, "its fit"))
    pen, label = (Pen("⠛⠛", Style.GUIDE), "true") if found.truth else (BEST_BESIDE_YOURS, "best")
    reference = space.line(partial(found.fit.curve, values={**found.fit.values, **found.truth}))
    layers.append(LineLayer(pen=pen, label=label, key=key, function=reference))
    if places := if_ready(lambda: _drawn_rows(analysis, last)):
        layers.append(PointLayer(pen=ROWS, key=(key, last), read=lambda _: places, count=len(places.x)))
    title = "Your rows" if last is None else f"{DRAW_NAMES[chance.kind].capitalize()} {last + 1:,}"
    picture = Picture(x, replace(y, label="") if canvas.width < 60 else y, tuple(layers), title=title)
    panel = draw_picture(canvas, picture, analysis.cache)
    if len(analysis.rows.train) > KEY_ROWS:
        panel.note(f"{KEY_ROWS:,} of {len(analysis.rows.train):,} rows")


@cached("drawing", "fit_key", "workspace.extras.chance", "workspace.look.predictor")
def _drawn_rows(analysis: Analysis, number: int | None) -> Work[Places]:
    """With None, the real rows."""
    found, space = experiment(analysis, so_far=True), plot_space(analysis)
    if number is None:
        return done(Places(*space.points(analysis.rows.train.thinned, found.fit.curve)))
    make, curve, random = drawing(analysis), found.curve(number), np.random.RandomState(0)
    return analysis.one_pass(lambda: Places(*space.points(make(number, random).thinned, curve)))


def _draw_estimates(session: Session, found: Experiment, canvas: Canvas) -> None:
    name = piled(session, found)
    flagged, meaning = _flagged(found, name)
    glyph, label, style = ("◆", "true", Style.BOLD) if name in found.truth else ("▼", "best", Style.BEST)
    legend = [(glyph, label, style), *([flagged_look(canvas, meaning)] if flagged.any() else [])]
    title = counted(len(found), DRAW_NAMES[found.chance.kind].removeprefix("new "))
    axis = Axis(*session.stage.pile, name, is_exact=True) if session.stage.pile else _axis(found, name)
    panel = draw_pile(canvas, found.figures[name], flagged, axis, title=title, legend=legend)
    panel.upright(value := found.truth.get(name, found.own(name)), style)
    panel.mark(value, panel.y.high, glyph, style)


def _flagged(found: Experiment, name: str) -> tuple[Mask, str]:
    if found.chance.kind == "shuffle":
        return found.as_good, "as good"
    low, high = found.middle(name) or (-np.inf, np.inf)
    return (found.figures[name] < low) | (found.figures[name] > high), "outer 5%"


def _axis(found: Experiment, name: str) -> Axis:
    """Wide enough from the start for most draws, so that it seldom moves. A few wild ones are left off."""
    own, values = found.own(name), found.finite(name)
    ends = [own, found.truth.get(name, own)]
    if found.chance.kind != "shuffle":
        error = found.fit.stderr.get(name) or 0.0
        ends += [ends[1] - 3 * error, ends[1] + 3 * error]
    elif name == R2:
        ends.append(0.0)
    elif name != found.fit.model.constant and found.fit.linear:
        ends.append(-own)
    if len(values):
        low, high = np.quantile(values, [0.05, 0.95])
        near = values[(values >= low - (high - low)) & (values <= high + (high - low))]
        ends += [float(each) for each in (near if len(near) else values)]
    finite = [end for end in ends if np.isfinite(end)] or [0.0]
    return Axis(*padded(min(finite), max(finite)), name)


def status(session: Session) -> str:
    analysis = session.analysis
    found = experiment(analysis, so_far=True)
    if not len(found):
        opening = _OPENINGS[found.chance.kind]
        return with_arrows_spelt(opening) if session.screen.seven_bit else opening
    if found.chance.kind == "shuffle":
        return shuffles_in_words(found, mean_only(analysis).p)
    name, known = piled(session, found), if_ready(lambda: intervals(analysis))
    return estimates_in_words(found, name, known.estimates[name] if known else None)


def _set(session: Session, chance: Chance, run: str | None = None) -> None:
    session.jobs.retry()
    session.change(session.workspace.with_extras(chance=chance), run)


def _draw_up_to(session: Session, count: int, run: str | None) -> None:
    drawing(session.analysis)  # refuses what has no meaning
    if count > MOST_DRAWS:
        raise InputError(f"{MOST_DRAWS:,} draws are the most. 0 starts again.")
    _set(session, replace(session.workspace.extras.chance, count=count), run)


@commands.add("draw_once", "Draw once more", keys="right l")
def draw_once(session: Session) -> None:
    _draw_up_to(session, session.workspace.extras.chance.count + 1, "draw")


@commands.add("draw_many", "Draw on to the next thousand", keys="enter")
def draw_many(session: Session) -> None:
    _draw_up_to(session, (session.workspace.extras.chance.count // _MANY + 1) * _MANY, None)


def next_kind(session: Session) -> ChanceKind:
    kind = session.workspace.extras.chance.kind
    if kind == "shuffle":
        return "resample"
    return "new" if kind == "resample" and session.workspace.source.simulation else "shuffle"


def _experiment_with(session: Session, kind: ChanceKind) -> None:
    session.go_to("chance")
    if (chance := session.workspace.extras.chance).kind != kind:
        _set(session, Chance(kind, seed=chance.seed))
        session.look(piled="")


def _draws(session: Session, kind: ChanceKind) -> str:
    chance = session.workspace.extras.chance
    return f"{chance.count:,} times" if chance.kind == kind and chance.count else ""


KIND_COMMANDS: dict[ChanceKind, str] = {"shuffle": "shuffle", "resample": "resample", "new": "sample_anew"}


def _add_experiment(kind: ChanceKind, title: str, **details: Any) -> None:
    add = commands.add(KIND_COMMANDS[kind], title, value=partial(_draws, kind=kind), **details)
    add(partial(_experiment_with, kind=kind))


_add_experiment(
    "shuffle", "Shuffle y: could it be chance?", menu="tc", words="permutation p value significant"
)
_add_experiment("resample", "Resample the rows: how sure?", menu="tr", words="bootstrap uncertainty")
_add_experiment("new", "Sample a simulation anew", menu="tn", words="coverage", needs=simulation_of)


@commands.add(
    "ladder",
    "Draw each new sample's interval",
    menu="ti",
    words="confidence coverage 95",
    value=on_or_off(lambda session: session.workspace.look.ladder),
    needs=simulation_of,
)
def toggle_ladder(session: Session) -> None:
    was_shown = session.workspace.look.ladder and session.workspace.look.view == "chance"
    was_shown = was_shown and session.workspace.extras.chance.kind == "new"
    _experiment_with(session, "new")
    found = experiment(session.analysis, so_far=True)
    if not was_shown and found.half_widths(piled(session, found)) is None:
        session.warn("Intervals are drawn only for a plain straight line through rows with some noise.")
    session.look(ladder=not was_shown)


@commands.add("", "Pile up the next figure", keys="tab")
def next_figure(session: Session) -> None:
    found = experiment(session.analysis, so_far=True)
    names = list(found.figures)
    session.look(piled=names[(names.index(piled(session, found)) + 1) % len(names)])


@commands.add("", "Start again, with the next seed", keys="0")
def clear(session: Session) -> None:
    chance = session.workspace.extras.chance
    _set(session, replace(chance, count=0, seed=(chance.seed + 1) % 2**32))


@commands.add("", "Stop drawing, or go back", keys="escape")
def stop(session: Session) -> None:
    found = if_ready(lambda: experiment(session.analysis, so_far=True))
    if found is not None and len(found) < found.chance.count:
        _set(session, replace(found.chance, count=len(found)))
    elif not session.jobs.cancel():
        session.go_to("fit")


def footer(session: Session) -> list[Hint]:
    return [
        ("right", "once"),
        ("enter", "1,000"),
        (KIND_COMMANDS[next_kind(session)], DRAW_NAMES[next_kind(session)]),
        ("tab", "figure"),
        ("0", "clear"),
    ]


VIEW = View(
    name="chance",
    key="8",
    title="Chance",
    about="shuffles and resamples",
    draw=draw,
    footer=footer,
    commands=commands,
    has_tab=lambda session: session.workspace.extras.chance.count > 0,
    status=status,
    status_lines=2,
)
