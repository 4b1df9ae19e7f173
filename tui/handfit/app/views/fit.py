"""View 1: the scatter with your curve, and the stats pane."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from handfit.analysis.cache import Pending, if_ready
from handfit.analysis.peak_edits import has_peaks
from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.rows.subset import Subset
from handfit.app.commands.grouping import group_hints
from handfit.app.commands.inspecting import draw_cursor
from handfit.app.commands.moving import held_axes
from handfit.app.commands.nudging import nudge_hints
from handfit.app.declarations import Hint, View
from handfit.app.state.session import Session
from handfit.app.state.stage import Stage
from handfit.app.widgets.loss_panel import draw_loss_curve
from handfit.app.widgets.pane import beside_pane
from handfit.app.widgets.pane.explanations import explanation
from handfit.app.widgets.residual_panel import residual_picture
from handfit.arrays import Floats
from handfit.digits import squared
from handfit.errors import HandfitError
from handfit.fitting import Curve, Objective
from handfit.model import Expression
from handfit.plot.axis import Axis
from handfit.plot.canvas import SERIES_STYLES, Canvas, Style
from handfit.plot.layers import LineLayer, MissShape, Pen, Picture
from handfit.plot.panel import TooSmall
from handfit.plot.picture import picture_of
from handfit.plot.scene import draw_over_residuals, draw_picture
from handfit.plot.traces import Viewpoint

_AREAS_NAMED = 4
_CURVE_STYLES = (*SERIES_STYLES[:2], Style.GUIDE, Style.DIM)


def draw(session: Session, body: Canvas) -> None:
    explained = if_ready(lambda: explanation(session)) if session.explained else None
    picture = _picture(session, explained.residuals if explained else session.workspace.look.residuals)
    if explained:
        picture = picture.adding(*explained.layers(plot_space(session.analysis)))
    if session.mode == "moving":
        x, y = held_axes(session)
        picture = replace(picture, x=x, y=y)
    room, corner = beside_pane(session, body)
    picture, residuals = replace(picture, title="Train" if session.analysis.rows.test else ""), None
    if has_residuals(session):  # they keep their room while they are pending
        residuals = if_ready(lambda: residual_picture(session)) or Picture(picture.x, Axis(-1, 1), ())
    with suppress(TooSmall):  # the figures alone are still worth showing
        panel = draw_over_residuals(room, picture, residuals, session.analysis.cache)
        if session.mode in ("inspecting", "moving"):
            draw_cursor(session, panel)
    if corner:
        with suppress(TooSmall, Pending, HandfitError):  # view 3 gives the reason
            draw_loss_curve(session, corner, session.selected)


def has_residuals(session: Session) -> bool:
    extras = session.workspace.extras
    return "residuals" in extras.show or (session.screen.is_large and "residuals" not in extras.hide)


def draw_small_fit(session: Session, corner: Canvas | None) -> None:
    """So that on a large terminal, views 2 and 3 also show the curve that is being moved."""
    if corner:
        with suppress(TooSmall, Pending):
            draw_picture(corner, _picture(session, session.workspace.look.residuals), session.analysis.cache)


def _picture(session: Session, misses: MissShape) -> Picture:
    stage = session.stage
    viewpoint = Viewpoint(
        hand_model=session.hand_model if stage.shows("yours") else None,
        marks_pivot=stage.shows("centre"),
        shows_best=session.workspace.look.show_best,
        misses=misses,
    )
    picture = picture_of(session.analysis, viewpoint)
    return replace(picture, layers=(*_lesson_curves(stage), *picture.layers))


def _lesson_curves(stage: Stage) -> Iterator[LineLayer]:
    def heights(formula: Expression, x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.broadcast_to(formula.evaluate({"x": x}), x.shape)

    for (name, formula), style in zip(stage.curves, _CURVE_STYLES, strict=False):
        yield LineLayer(pen=Pen.thin(style), label=name, key=formula.text, function=partial(heights, formula))


def _largest_misses(subset: Subset, objective: Objective, curve: Curve) -> list[float]:
    sizes = np.abs(objective.residuals(subset.sample, curve).raw)
    return [float(size) for size in np.sort(sizes)[::-1][:_AREAS_NAMED]]


def status(session: Session) -> str:
    """With squares, the sum of their areas."""
    if session.workspace.look.residuals != "squares":
        return ""
    analysis, hand_model = session.analysis, session.hand_model
    train = analysis.rows.train
    terms = [squared(size, 3) for size in hand_model.over(train, _largest_misses, analysis.objective)]
    if len(train) > len(terms):
        terms.append(f"{len(train) - len(terms):,} smaller")
    return f"Their areas add up: {' + '.join(terms)} = SSE {squared(hand_model.scores(train).root_sse)}"


def footer(session: Session) -> list[Hint]:
    workspace, analysis = session.workspace, session.analysis
    daily = [("model", "model"), ("predict", "predict"), ("export", "export"), ("undo", "undo")]
    best = ("jump", "best") if workspace.look.show_best else ("best", "best")
    if simulation := workspace.source.simulation:
        game = ("true_line", "true line") if simulation.line else ("guess", "guess r")
        own = [("draw_again", "new"), game, best]
    elif analysis.binding.several:
        own = [*group_hints(session), ("next_predictor", "predictor"), best]
    else:
        own = group_hints(session) or [*([("add_peak", "peak")] if has_peaks(analysis.model) else []), best]
    more = [
        ("residuals", "residuals"),
        ("inspect", "inspect"),
        ("describe", "describe"),
        ("groups", "groups"),
    ]
    return [*nudge_hints(session), *own, *daily, *more]


VIEW = View(
    name="fit",
    key="1",
    title="Fit",
    about="the scatter and your curve",
    draw=draw,
    footer=footer,
    nudges=True,
    status=status,
)
