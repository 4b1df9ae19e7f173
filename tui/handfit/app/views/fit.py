"""View 1: the scatter with your curve, and the stats pane."""

from contextlib import suppress

from handfit.analysis.results.plot_space import plot_space
from handfit.app.commands.inspecting import draw_cursor
from handfit.app.commands.nudging import nudge_hints
from handfit.app.declarations import Group, Hint, View
from handfit.app.state.session import Session
from handfit.app.widgets.pane import beside_pane, shown_best
from handfit.errors import InputError
from handfit.plot.canvas import Canvas
from handfit.plot.panel import Panel, TooSmall
from handfit.plot.scene import Scene, above_group_key, scene_axes

commands = Group("In views 1 to 4")


def draw(session: Session, body: Canvas) -> None:
    analysis = session.analysis
    axes = scene_axes(analysis, plot_space(analysis))
    with suppress(TooSmall):  # the figures alone are still worth showing
        room = above_group_key(beside_pane(session, body), analysis)
        panel = Panel(room, *axes, "Train" if analysis.rows.test else "")
        scene = Scene(panel, analysis, analysis.rows.train, session.hand_model)
        scene.draw(shown_best(session), session.workspace.look.residuals)
        panel.legend(scene.legend)
        if session.mode == "inspecting":
            draw_cursor(session, panel)


@commands.add("v", "Fit, Split: plot against the next of several predictors")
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
        return [("g", "draw again"), ("G", "guess r"), *nudge_hints(session), ("b", "best")]
    if session.analysis.binding.several:
        return [
            *nudge_hints(session)[:2],
            ("v", "predictor"),
            ("b", "best"),
            ("5", "report"),
            ("m", "model"),
            ("4", "split"),
        ]
    rest = [("m", "model"), ("4", "split"), ("p", "predict"), ("i", "inspect"), ("e", "export")]
    residuals = "r", "residuals" if session.screen.width > 90 else "resid"
    if session.hand_model.starts_at_best and not workspace.hand.values:
        return [
            *nudge_hints(session)[:2],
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
)
