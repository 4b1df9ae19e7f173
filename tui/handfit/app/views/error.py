"""View 3: the error along the path of the arrow keys, or mapped over two parameters."""

from contextlib import suppress

from handfit.analysis.cache import Pending
from handfit.app.commands.nudging import nudge_hints, second_parameter
from handfit.app.declarations import Commands, Hint, View, on_or_off
from handfit.app.state.session import Session
from handfit.app.views.fit import draw_small_fit
from handfit.app.widgets.loss_panel import draw_loss_curve, draw_loss_map
from handfit.app.widgets.pane import beside_pane
from handfit.errors import InputError
from handfit.plot.canvas import Canvas
from handfit.plot.panel import TooSmall

commands = Commands()


def draw(session: Session, body: Canvas) -> None:
    room, corner = beside_pane(session, body)
    with suppress(TooSmall, Pending):
        if session.workspace.look.error_map and (second := second_parameter(session)):
            session.memory.caption = draw_loss_map(session, room, (session.selected, second))
        else:
            session.memory.caption = draw_loss_curve(session, room, session.selected)
    draw_small_fit(session, corner)


def _require_two_parameters(session: Session) -> None:
    if not session.workspace.look.error_map and not second_parameter(session):
        raise InputError("A map needs two free parameters.")


@commands.add(
    "error_map",
    "Map the error over two parameters",
    menu="ve",
    words="surface contour landscape",
    value=on_or_off(lambda session: session.workspace.look.error_map),
    needs=_require_two_parameters,
)
def switch_mode(session: Session) -> None:
    look = session.workspace.look
    session.go_to("error")
    session.look(error_map=look.view != "error" or not look.error_map)


def footer(session: Session) -> list[Hint]:
    if session.workspace.look.error_map and (second := second_parameter(session)):
        hints = [("left right", session.selected[:12]), ("up down", second[:12]), ("error_map", "path")]
    else:
        hints = [*nudge_hints(session), ("error_map", "map")]
    return [*hints, ("best", "best"), ("undo", "undo"), ("restart", "start again")]


VIEW = View(
    name="error",
    key="3",
    title="Error",
    about="how the error changes as you move",
    draw=draw,
    footer=footer,
    commands=commands,
    nudges=True,
    status=lambda session: session.memory.caption,
)
