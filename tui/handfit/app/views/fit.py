"""View 1: the scatter with your curve, and the stats pane."""

from contextlib import suppress

import numpy as np

from handfit.analysis.cache import Pending, if_ready
from handfit.analysis.peak_edits import has_peaks
from handfit.analysis.rows.subset import Subset
from handfit.app.commands.grouping import group_hints
from handfit.app.commands.inspecting import draw_cursor
from handfit.app.commands.moving import held_axes
from handfit.app.commands.nudging import nudge_hints
from handfit.app.declarations import Hint, View
from handfit.app.state.session import Session
from handfit.app.widgets.explanations import explanation
from handfit.app.widgets.loss_panel import draw_loss_curve
from handfit.app.widgets.pane import beside_pane, shown_best
from handfit.app.widgets.residual_panel import draw_residuals
from handfit.digits import squared
from handfit.errors import HandfitError
from handfit.plot.canvas import Canvas
from handfit.plot.group_scene import scene_of
from handfit.plot.panel import TooSmall
from handfit.plot.scene import Scene

_SHARED_MARGIN = 7  # for the ticks of y, so that the residuals stand exactly under their points
_AREAS_NAMED = 4


def draw(session: Session, body: Canvas) -> None:
    scene = _scene(session)
    if session.explained and (explained := if_ready(lambda: explanation(session))):
        explained.add_to(scene)
    if session.mode == "moving":
        scene.axes = held_axes(session)
    room, corner = beside_pane(session, body)
    below = room.height // 3 if session.screen.is_large else 0
    with suppress(TooSmall):  # the figures alone are still worth showing
        panel = scene.draw(
            room.region(0, 0, room.width, room.height - below),
            title="Train" if session.analysis.rows.test else "",
            name_x=not below,
            margin=_SHARED_MARGIN if below else 0,
        )
        if session.mode in ("inspecting", "moving"):
            draw_cursor(session, panel)
        if below:
            with suppress(Pending):
                draw_residuals(
                    session, room.region(0, room.height - below, room.width, below), margin=panel.margin
                )
    if corner.height:
        with suppress(TooSmall, Pending, HandfitError):  # view 3 gives the reason
            draw_loss_curve(session, corner, session.selected)


def draw_small_fit(session: Session, corner: Canvas) -> None:
    """So that on a large terminal, views 2 and 3 also show the curve that is being moved."""
    if corner.height:
        with suppress(TooSmall, Pending):
            _scene(session).draw(corner)


def _scene(session: Session) -> Scene:
    return scene_of(
        session.analysis,
        hand_model=session.hand_model,
        best=shown_best(session),
        residuals=session.workspace.look.residuals,
    )


def status(session: Session) -> str:
    """With squares, the sum of their areas."""
    if session.workspace.look.residuals != "squares":
        return ""
    analysis, hand_model = session.analysis, session.hand_model
    train, curve = analysis.rows.train, hand_model.curve

    def largest(subset: Subset) -> list[float]:
        sizes = np.abs(analysis.objective.residuals(subset.sample, curve).raw)
        return [float(size) for size in np.sort(sizes)[::-1][:_AREAS_NAMED]]

    terms = [squared(size, 3) for size in hand_model.over("largest residuals", train, largest)]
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
