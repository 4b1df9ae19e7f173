"""Zooming and panning the plot."""

from functools import partial

from handfit.analysis.results.plot_space import plot_space
from handfit.app.declarations import Group, Mode
from handfit.app.state.session import Session
from handfit.plot.scene import scene_axes

entry = Group("The plot")
commands = Group("While zooming")

_ZOOM = 0.6
_PAN = 0.2


@entry.add("z", "Zoom and pan")
def start(session: Session) -> None:
    plot_space(session.analysis)  # refuses if there is nothing to plot
    if session.workspace.look.view not in ("fit", "split", "models"):
        session.go_to("fit")
    session.mode = "zooming"


def reframe(session: Session, axes: str, scale: float = 1.0, shift: float = 0.0) -> None:
    """`shift` is a share of the axis."""
    for name, axis in zip("xy", scene_axes(session.analysis, plot_space(session.analysis)), strict=True):
        low, high = (float(axis.at(0.5 + shift + side * scale / 2)) for side in (-1, 1))
        if name in axes and 1e-12 * max(abs(low), abs(high), 1e-280) < high - low < 1e300:
            session.look(**{f"zoom_{name}": (low, high)})


commands.family(
    "Zoom in or out",
    ("+ =", "Zoom in", partial(reframe, axes="xy", scale=_ZOOM)),
    ("-", "Zoom out", partial(reframe, axes="xy", scale=1 / _ZOOM)),
)
commands.family(
    "Zoom one axis in, or with the capital, out",
    ("x", "Zoom in on x only", partial(reframe, axes="x", scale=_ZOOM)),
    ("X", "Zoom out on x only", partial(reframe, axes="x", scale=1 / _ZOOM)),
    ("y", "Zoom in on y only", partial(reframe, axes="y", scale=_ZOOM)),
    ("Y", "Zoom out on y only", partial(reframe, axes="y", scale=1 / _ZOOM)),
)
commands.family(
    "Pan",
    ("left h", "Pan left", partial(reframe, axes="x", shift=-_PAN)),
    ("right l", "Pan right", partial(reframe, axes="x", shift=_PAN)),
    ("up k", "Pan up", partial(reframe, axes="y", shift=_PAN)),
    ("down j", "Pan down", partial(reframe, axes="y", shift=-_PAN)),
)


@commands.add("0", "Show all the points")
def reset(session: Session) -> None:
    session.look(zoom_x=None, zoom_y=None)


@commands.add("z enter escape", "Stop zooming and keep the picture")
def stop(session: Session) -> None:
    session.mode = None


MODE = Mode(
    commands=commands,
    footer=lambda _: [
        ("+ -", "zoom"),
        ("left right up down", "pan"),
        ("x X", "x only"),
        ("y Y", "y only"),
        ("0", "all"),
        ("z", "done"),
    ],
    status=lambda _: "Zooming changes the picture only: every row is still fitted.",
)
