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
from handfit.app.declarations import Group, Hint, View
from handfit.app.state.session import Session
from handfit.app.widgets.explanations import explanation
from handfit.app.widgets.loss_panel import draw_loss_curve
from handfit.app.widgets.pane import beside_pane, shown_best
from handfit.app.widgets.residual_panel import draw_residuals
from handfit.digits import squared
from handfit.errors import HandfitError, InputError
from handfit.plot.canvas import Canvas
from handfit.plot.group_scene import scene_of
from handfit.plot.panel import TooSmall
from handfit.plot.scene import Scene

commands = Group("In view 1, Fit")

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


@commands.add("v", "Plot against the next of several predictors")
def next_predictor(session: Session) -> None:
    if not session.analysis.binding.several:
        raise InputError("With several predictors, v plots against each in turn. This model has just one.")
    order = ["", *session.analysis.model.variables]
    now = session.workspace.look.predictor
    session.look(
        predictor=order[(order.index(now) + 1) % len(order) if now in order else 1], zoom_x=None, zoom_y=None
    )


def footer(session: Session) -> list[Hint]:
    workspace = session.workspace
    if workspace.source.kind == "simulated":
        simulation = workspace.source.simulation
        guess = [] if simulation and simulation.line else [("G", "guess r")]
        return [("g", "draw again"), *guess, ("!", "true line"), ("b", "best"), *nudge_hints(session)]
    if hints := group_hints(session):
        return [
            *nudge_hints(session)[:2],
            *hints,
            ("5", "report"),
            ("m", "model"),
            ("|", "groups"),
            ("e", "export"),
        ]
    if session.analysis.binding.several:
        return [
            *nudge_hints(session)[:2],
            ("v", "predictor"),
            ("b", "best"),
            ("5", "report"),
            ("m", "model"),
            ("4", "split"),
        ]
    rest = [
        ("m", "model"),
        ("4", "split"),
        ("p", "predict"),
        ("i", "inspect"),
        ("d", "describe"),
        ("e", "export"),
    ]
    residuals = "r", "residuals" if session.screen.width > 90 else "resid"
    if session.hand_model.starts_at_best and not workspace.hand.values:
        return [
            *nudge_hints(session)[:2],
            *([(")", "add peak"), ("(", "remove")] if has_peaks(session.analysis.model) else []),
            ("0", "detune"),
            ("B", "to best"),
            ("5", "report"),
            *rest,
            residuals,
            (":", "commands"),
        ]
    return [
        *nudge_hints(session),
        ("B", "jump") if workspace.look.show_best else ("b", "best"),
        residuals,
        *rest,
        (":", "commands"),
    ]


VIEW = View(
    name="fit",
    key="1",
    title="Fit",
    about="the scatter and your curve",
    draw=draw,
    footer=footer,
    commands=commands,
    nudges=True,
    status=status,
)
