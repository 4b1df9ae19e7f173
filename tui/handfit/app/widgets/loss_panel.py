"""The loss along one parameter, or over two: view 3, and beside the fit on a large terminal."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

import numpy as np

from handfit.analysis.cache import if_ready
from handfit.analysis.hand.loss_curves import (
    ErrorMap,
    LossCurve,
    error_map,
    loss_curve,
    map_lever,
    map_position,
)
from handfit.analysis.results.uncertainty import intervals, profile_curve
from handfit.app.state.session import Session
from handfit.app.widgets.pane.scores import your_scores
from handfit.arrays import Floats
from handfit.digits import digits_to_show, number
from handfit.errors import InputError
from handfit.plot.axis import Axis, padded
from handfit.plot.canvas import SPACE, Canvas, Glyphs, Style
from handfit.plot.curves import through
from handfit.plot.layers import Layer, LineLayer, Marks, Pen, Picture
from handfit.plot.overlays import contours
from handfit.plot.panel import Panel
from handfit.plot.scene import draw_picture
from handfit.report.sentences import interval_in_words
from handfit.workspace import Range

_YOU, _LOWEST, _TRAIL = Pen("◉", Style.HAND), Pen("×", Style.BEST), Pen("•", Style.PLAIN)
_PROFILE = Pen("[⠒]", Style.BEST, weight=0.7)


def draw_loss_curve(session: Session, room: Canvas, name: str) -> str:
    """Returns a caption."""
    analysis, hand_model, step = session.analysis, session.hand_model, session.step_of(name)
    path, is_fresh = session.memory.latest(name, lambda: loss_curve(hand_model, name, step))
    if not np.isfinite(path.losses).any():
        raise InputError(f"The curve is undefined at some rows for every {name} near yours. Press B or 0.")
    here, scores = hand_model.values[name], your_scores(session)
    height = through(path.values, path.losses)
    mine = (
        float(np.interp(here, path.values, path.losses)) if not scores or scores.loss is None else scores.loss
    )
    has_profile = session.shown_best and session.stage.shows("errors")
    profile = if_ready(lambda: profile_curve(analysis, name)) if has_profile else None
    lowest = path.lowest if session.workspace.look.show_best and is_fresh else None
    stops = takewhile(lambda stop: stop[0] == name, reversed(session.memory.trail))
    trail = np.array([values[name] for _, values in stops])
    pen = Pen("⠛⠛", Style.GUIDE if is_fresh else Style.DIM)
    layers = (
        *(_profile_layers(session, name, *profile) if profile else ()),
        LineLayer(pen=pen, label="your path" if profile else "", key=path, function=height),
        Marks(pen=_TRAIL, label="" if profile else "trail", x=trail, y=height(trail)),
        Marks.at(
            *(lowest or (np.nan, np.nan)), _LOWEST, "lowest" if session.workspace.look.show_best else ""
        ),
        Marks.at(here, mine, _YOU, "you"),
    )
    # The axis widens for an interval, but not so far that your own path becomes a sliver.
    low, high, far = path.values[0], path.values[-1], 2 * np.ptp(path.values)
    across = np.clip(np.r_[low, high, profile[0] if profile else []], low - far, high + far)
    x = Axis(*padded(across.min(), across.max(), margin=0.01), name)
    y = _loss_axis(session, x, path, mine)
    _add_notes(draw_picture(room, Picture(x, y, layers), analysis.cache), is_fresh, path.sampled)
    if not lowest:
        return f"{y.label} for each {name} that ← and → can reach. Head downhill."
    least = ("about " if path.sampled else "") + number(lowest[1])
    place = number(lowest[0], digits_to_show(lowest[0], step / 100) + 1)
    found = f"lowest {y.label} is {least}, at {name} {place}"
    if profile:
        return f"The {found}; 95%: {interval_in_words(intervals(analysis).parameters[name])}."
    return f"Along this path the {found}."


@lru_cache(maxsize=1)
def _loss_range(path: LossCurve) -> Range:
    """Near a pole the error has no bound, and would flatten the rest of the curve."""
    finite = path.losses[np.isfinite(path.losses)]
    return float(finite.min()), float(min(finite.max(), 4 * np.median(finite)))


def _loss_axis(session: Session, x: Axis, path: LossCurve, mine: float) -> Axis:
    least, top = _loss_range(path)
    top = float(np.fmax(top, mine))
    low, high = session.memory.steady(x, 0.0 if least < 0.6 * top else least, top)
    return Axis(max(low, 0.0) if high > 0 else low, high, session.analysis.objective.loss_label)


def _profile_layers(session: Session, name: str, values: Floats, losses: Floats) -> Iterator[Layer]:
    key, span = ("profile", session.analysis.fit_key, name), (values.min(), values.max())
    yield LineLayer(
        pen=_PROFILE, label="95%, others refitted", key=key, function=through(values, losses), span=span
    )
    for end, bracket in zip(intervals(session.analysis).parameters[name].ci95 or (), "[]", strict=False):
        if end is not None:
            yield Marks.at(end, float(np.interp(end, values, losses)), Pen(bracket, Style.BEST))


def draw_loss_map(session: Session, room: Canvas, names: tuple[str, str]) -> str:
    """Returns a caption."""
    hand_model, best = session.hand_model, session.shown_best
    steps = session.step_of(names[0]), session.step_of(names[1])
    size = min(max(room.width, 8), 72), min(max(room.height, 8), 40)
    grid, is_fresh = session.memory.latest(names, lambda: error_map(hand_model, names, steps, size))
    up = "height at the centre" if map_lever(hand_model, names) else names[1]
    x = Axis(*padded(*grid.across, margin=0), names[0], is_exact=True)
    y = Axis(*padded(*grid.up, margin=0), up, is_exact=True)
    trail = np.reshape(
        [map_position(hand_model, names, values) for _, values in session.memory.trail], (-1, 2)
    )
    marks = (
        Marks(pen=_TRAIL, label="trail", x=trail[:, 0], y=trail[:, 1]),
        *([Marks.at(*map_position(hand_model, names, best.values), _LOWEST, "lowest")] if best else []),
        Marks.at(*map_position(hand_model, names, hand_model.values), _YOU, "you"),
    )
    panel = draw_picture(room, Picture(x, y, marks), session.analysis.cache)
    rings, labels = _contours(grid, panel.width, panel.height)
    panel.behind(labels, Style.PLAIN)
    panel.behind(rings, Style.GUIDE if is_fresh else Style.DIM)
    _add_notes(panel, is_fresh, grid.sampled)
    label = session.analysis.objective.loss_label
    return f"Each ring joins places of equal {label}. The lowest is inside the smallest."


@lru_cache(maxsize=1)
def _contours(grid: ErrorMap, width: int, height: int) -> tuple[Glyphs, Glyphs]:
    """The rings, and their heights as text."""
    (rings, heights), text = contours(grid.losses, width, height), Canvas.blank(width, height)
    for column, row, loss in heights:
        text.put(max(column - 2, 0), row, number(loss, 3))
    return rings, text.glyphs * (text.glyphs != SPACE)


def _add_notes(panel: Panel, is_fresh: bool, sampled: int) -> None:
    if sampled:
        panel.note(f"from {sampled:,} rows")
    if not is_fresh:
        panel.note("updating…")
