"""Zooming and panning the plot."""

from functools import partial

from handfit.analysis.changes import as_written
from handfit.analysis.inputs.quantities import Quantity
from handfit.analysis.results.plot_space import plot_space
from handfit.app.declarations import ACROSS, LARGER, UP, Commands, Mode, on_or_off
from handfit.app.state.session import Session
from handfit.digits import digits_to_show, number
from handfit.errors import InputError
from handfit.plot.scales import scene_axes
from handfit.remedies import remedy
from handfit.workspace import Range

entry = Commands()
commands = Commands()

_ZOOM = 0.6
_PAN = 0.2


@entry.add(
    "zoom",
    "Zoom and pan",
    keys="z",
    menu="vz",
    words="magnify range limits axis",
    value=on_or_off(lambda session: session.workspace.look.zoom_x or session.workspace.look.zoom_y),
)
def start(session: Session) -> None:
    plot_space(session.analysis)  # refuses if there is nothing to plot
    if session.workspace.look.view not in ("fit", "split", "models"):
        session.go_to("fit")
    session.mode = "zooming"


def _require_zoom(session: Session) -> None:
    if not (session.workspace.look.zoom_x or session.workspace.look.zoom_y):
        raise InputError("Every row is in view. Press z to zoom in on a range first.")


@entry.add(
    "fit_zoomed", "Fit only the range zoomed to", menu="dz", words="crop window region", needs=_require_zoom
)
def fit_in_view(session: Session) -> None:
    """By x wherever that narrows the rows, since a choice of rows by y biases the fit."""
    analysis, look = session.analysis, session.workspace.look
    space = plot_space(analysis)
    if analysis.workspace.steps.bins:
        raise InputError(f"A filter would only empty some bins. Choose their range with {remedy('bins')}.")
    if space.points_move or space.x is None or space.levels:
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


def _zoom(session: Session, by: int, axes: str) -> None:
    reframe(session, axes, scale=_ZOOM**by)


def _pan(session: Session, by: int, axis: str) -> None:
    reframe(session, axis, shift=by * _PAN)


commands.moves("Zoom in or out", LARGER, partial(_zoom, axes="xy"))
commands.moves("Pan", ACROSS, partial(_pan, axis="x"))
commands.moves("Pan", UP, partial(_pan, axis="y"))
commands.moves("Stretch or shrink x alone, or y alone", {"L": 1, "H": -1}, partial(_zoom, axes="x"))
commands.moves("Stretch or shrink x alone, or y alone", {"K": 1, "J": -1}, partial(_zoom, axes="y"))


@commands.add("", "Start again, with all the points", keys="0")
def reset(session: Session) -> None:
    session.look(zoom_x=None, zoom_y=None)


commands.way_out("Stop zooming and keep the picture", "z enter escape")

MODE = Mode(
    title="zooming",
    commands=commands,
    footer=lambda _: [
        ("+ -", "zoom"),
        ("left right up down", "pan"),
        ("L H K J", "one axis"),
        ("0", "all"),
        ("z", "done"),
    ],
    status=lambda _: f"Zooming changes only the picture. {remedy('fit_zoomed')} fits just the rows in view.",
)
