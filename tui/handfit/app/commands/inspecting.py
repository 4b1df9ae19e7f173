"""A cursor on the plot: it steps through the points, or slides along the curve."""

from functools import partial

import numpy as np

from handfit.analysis.cache import if_ready
from handfit.analysis.peak_edits import has_peaks
from handfit.analysis.results.ordering import along_plot, by_residual
from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.rows.listing import list_rows, places_in, row_label
from handfit.analysis.rows.subset import Subset
from handfit.app.commands.editing import own_cursor, toggle_exclusion
from handfit.app.commands.nudging import with_your_values
from handfit.app.commands.zooming import reframe
from handfit.app.declarations import ACROSS, Commands, Hint, Mode
from handfit.app.state.screen import Inspection
from handfit.app.state.session import Session
from handfit.digits import digits_to_show, number
from handfit.errors import InputError
from handfit.plot.canvas import Style
from handfit.plot.panel import Panel
from handfit.plot.scales import scene_axes
from handfit.remedies import remedy

entry = Commands()
commands = Commands()

Point = tuple[float, float]


def _footer(session: Session) -> list[Hint]:
    if session.inspection.along is not None:
        return [("left right", "slide"), ("H L", "farther"), ("tab", "points"), ("i", "done")]
    peaks = [("add_peak", "add peak")] if has_peaks(session.analysis.model) else []
    return [
        ("left right", "step"),
        ("down", "worst"),
        ("delete", "exclude"),
        ("i", "done"),
        *peaks,
        ("tab", "curve"),
        ("move_point", "move"),
    ]


def _status(session: Session) -> str:
    space, hand_model = plot_space(session.analysis), session.hand_model.when_final()
    if session.inspection.along is not None:
        x, y = _on_curve(session)
        best = session.shown_best
        theirs = f", best {number(float(space.line(best.curve)(np.array([x]))[0]), 5)}" if best else ""
        return f"x {x_text(session, x)}   ŷ yours {number(y, 5)}{theirs}"
    row = cursor_row(session)
    listing = list_rows(session.analysis.rows, np.array([row]), hand_model.curve)
    name = row_label(session.analysis.table, session.workspace.extras.label, row)
    across = "" if space.mode == "predicted" else f"  x {x_text(session, _point(session, row)[0])}"
    y, fitted, residual = (float(each[0]) for each in (listing.y, listing.fitted, listing.residuals))
    digits = min(digits_to_show(y, residual / 10), 9)
    figures = f"y {number(y, max(digits, 6))}  ŷ {number(fitted, digits)}  residual {number(residual)}"
    if listing.uses[0] == "excluded":
        name += ", excluded"
    return f"{name}:{across}  {figures}"


def draw_cursor(session: Session, panel: Panel) -> None:
    session.inspection.columns = panel.width
    if session.inspection.anchor is not None and _subset_of(session, session.inspection.anchor):
        panel.mark(*_point(session, session.inspection.anchor), "◉", Style.KEY)
    if point := if_ready(lambda: _cursor_point(session)):
        panel.mark(*point, "◉", Style.SELECTED)


def cursor_x(session: Session) -> float | None:
    """None while there is no cursor on the plot."""
    return _cursor_point(session)[0] if session.mode == "inspecting" else None


def _cursor_point(session: Session) -> Point:
    return _point(session, cursor_row(session)) if session.inspection.along is None else _on_curve(session)


def _on_curve(session: Session) -> Point:
    space = plot_space(session.analysis)
    x = float(scene_axes(session.analysis, space)[0].at(session.inspection.along or 0))
    return x, float(space.line(session.hand_model.curve)(np.array([x]))[0])


@entry.add("inspect", "Inspect points with a cursor", keys="i", menu="vi", words="identify read value which")
def start(session: Session) -> None:
    row = cursor_row(session)
    session.go_to("fit")
    session.mode, session.inspection = "inspecting", Inspection()
    _go_to_row(session, row)


def _subset_of(session: Session, row: int) -> Subset | None:
    rows = session.analysis.rows
    if not 0 <= row < len(session.analysis.table):
        return None
    return next(
        (
            subset
            for subset in (rows.train, rows.excluded)
            if len(subset) and places_in(subset, np.array([row]))[0][0]
        ),
        None,
    )


def cursor_row(session: Session) -> int:
    """The cursor's row; the leftmost point if that row is not on the plot."""
    row = session.workspace.look.row
    return row if _subset_of(session, row) else int(along_plot(session.hand_model).rows[0])


def _point(session: Session, row: int) -> Point:
    subset = _subset_of(session, row)
    assert subset is not None
    x, y = plot_space(session.analysis).points(
        subset.take(places_in(subset, np.array([row]))[1]), session.hand_model.curve
    )
    return float(x[0]), float(y[0])


def x_text(session: Session, x: float) -> str:
    space = plot_space(session.analysis)
    if space.levels:
        return space.levels[min(max(round(x), 0), len(space.levels) - 1)]
    if space.x and space.x.clock and np.isfinite(x):
        return space.x.clock.format(x)
    return number(x, digits_to_show(x, (space.x_range[1] - space.x_range[0]) / 1000))


def _go_to_row(session: Session, row: int) -> None:
    """A zoomed plot pans along with the cursor."""
    point, look = _point(session, row), session.workspace.look
    session.look(row=row)
    axes = scene_axes(session.analysis, plot_space(session.analysis))
    for name, axis, value, zoom in zip("xy", axes, point, (look.zoom_x, look.zoom_y), strict=True):
        if zoom and ((share := float(axis.share(value))) < 0 or share > 1):
            reframe(session, name, shift=share - 0.5)


def step(session: Session, by: int, far: bool = False) -> None:
    cursor = session.inspection
    if cursor.along is not None:
        cursor.along = min(max(cursor.along + by * (10 if far else 1) / cursor.columns, 0), 1)
        return
    order = along_plot(session.hand_model)
    cursor.ranking = False
    _go_to_row(session, order.step(cursor_row(session), by * max(len(order.rows) // 20, 10) if far else by))


def _rank(session: Session, by: int) -> None:
    cursor, order = session.inspection, by_residual(session.hand_model)
    row = order.step(cursor_row(session) if cursor.ranking else -1, by)
    cursor.along, cursor.ranking = None, True
    _go_to_row(session, row)


_STEPPING = "Step through the points; H and L go farther"
commands.moves(_STEPPING, ACROSS, step)
commands.moves(_STEPPING, {"H": -1, "L": 1}, partial(step, far=True))
commands.moves("Down the largest residuals, and back up", {"down j": 1, "up k": -1}, _rank)


@commands.add("", "Slide along the curve, or step through the points", keys="tab")
def switch_track(session: Session) -> None:
    x_axis = scene_axes(session.analysis, plot_space(session.analysis))[0]
    share = float(np.nan_to_num(x_axis.share(_point(session, cursor_row(session))[0]), nan=0.5))
    session.inspection.along = min(max(share, 0), 1) if session.inspection.along is None else None


@commands.add("", "Exclude this point, or restore it", keys="delete backspace")
def exclude(session: Session) -> None:
    if session.inspection.along is not None:
        raise InputError("The cursor is on the curve. Press Tab to get back to the points.")
    session.look(row=cursor_row(session))
    toggle_exclusion(session, cursor_row(session))


@entry.add(
    "exclude_point",
    "Exclude a point, or restore it",
    menu="de",
    words="outlier remove delete drop omit ignore mask bad row",
)
def exclude_point(session: Session) -> None:
    """The one under the cursor. Without a cursor, this offers the likeliest."""
    if session.workspace.look.view == "data":
        toggle_exclusion(session, own_cursor(session)[0])
    elif session.mode == "inspecting":
        exclude(session)
    else:
        start(session)
        _rank(session, by=1)
        session.say(
            f"{_status(session)}\nThat is the worst miss. Del excludes it; the arrows choose another."
        )


def _require_line(session: Session) -> None:
    slope = session.analysis.model.slope
    if slope is None or slope in session.analysis.fixed:
        raise InputError("It takes a line with a free slope. Press m and choose line.")


@entry.add("through_points", "Put the line through two points", menu="lp", needs=_require_line)
def through(session: Session) -> None:
    if session.mode != "inspecting":
        start(session)
        session.say(f"Move to a point with the arrows, and press {remedy('through_points')}.")
        return
    cursor, analysis, row = session.inspection, session.analysis, cursor_row(session)
    slope, constant = str(analysis.model.slope), analysis.model.constant
    x, y = _point(session, row)
    if constant not in analysis.free:  # its point on the y axis is the other one
        first = 0.0, analysis.fixed.get(constant or "", 0.0)
    elif cursor.anchor is None or not _subset_of(session, cursor.anchor):
        cursor.anchor = row
        session.say(f"That is one point. Move to another and press {remedy('through_points')} again.")
        return
    else:
        first = _point(session, cursor.anchor)
    if x == first[0]:
        raise InputError("These two points have the same x. Move to another.")
    rise = (y - first[1]) / (x - first[0])
    line = {slope: rise, **({constant: first[1] - rise * first[0]} if constant else {})}
    session.change(with_your_values(session, line, *line).with_hand(seen_test=False))
    cursor.anchor = None


commands.way_out("Stop inspecting", "i enter escape")

MODE = Mode(title="inspecting", commands=commands, footer=_footer, status=_status)
