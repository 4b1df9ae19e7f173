"""Zooming and panning the plot."""

from functools import partial

from handfit.analysis.changes import as_written
from handfit.analysis.inputs.quantities import Quantity
from handfit.analysis.results.plot_space import plot_space
from handfit.app.declarations import Group, Mode
from handfit.app.state.session import Session
from handfit.digits import digits_to_show, number
from handfit.errors import InputError
from handfit.plot.scales import scene_axes
from handfit.workspace import Range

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


@entry.add("Z", "Fit only the range that you have zoomed to")
def fit_in_view(session: Session) -> None:
    """By x wherever that narrows the rows, since a choice of rows by y biases the fit."""
    analysis, look = session.analysis, session.workspace.look
    space = plot_space(analysis)
    if space.mode != "plain" or space.x is None or space.levels:
        raise InputError("This plot's x is not a column of numbers. Press / to filter the rows.")
    by_x = _narrowing(space.x, look.zoom_x, space.x_range)
    condition = by_x or _narrowing(space.y, look.zoom_y, space.y_range)
    if not condition:
        raise InputError("Every row is in view. Press z to zoom in on a range first.")
    before = analysis.setup.where
    session.propose(session.workspace.with_filter(f"({before}) and {condition}" if before else condition))
    session.mode = None
    caution = "" if by_x else " Choosing rows by y biases the fit."
    session.say(f"Only the rows in that range are fitted.{caution} u takes it back.")


def _narrowing(quantity: Quantity, zoom: Range | None, whole: Range) -> str:
    """The condition for the rows within the zoom; empty if that is all of them."""
    if zoom is None:
        return ""

    def written(end: float) -> str:
        if quantity.clock and quantity.is_date:
            return f'"{quantity.clock.format(end)}"'
        return number(end, digits_to_show(end, min(zoom[1] - zoom[0], abs(end)) / 200))

    name, low, high = as_written(quantity), written(zoom[0]), written(zoom[1])
    if zoom[0] <= whole[0]:
        return f"{name} <= {high}" if zoom[1] < whole[1] else ""
    return f"{low} <= {name} <= {high}" if zoom[1] < whole[1] else f"{name} >= {low}"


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
        ("Z", "fit these"),
        ("x X y Y", "one axis"),
        ("0", "all"),
        ("z", "done"),
    ],
    status=lambda _: "Zooming changes the picture only: every row is fitted until you press Z.",
)
