"""The loss along one parameter, or over two: view 3, and beside the fit on a large terminal."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, TypeVar, cast

import numpy as np

from handfit.analysis.cache import Pending, if_ready
from handfit.analysis.hand.every_group import total_scores
from handfit.analysis.hand.loss_curves import (
    ErrorMap,
    LossCurve,
    error_map,
    loss_curve,
    map_lever,
    map_position,
)
from handfit.analysis.hand.nudge import step_of
from handfit.analysis.results.uncertainty import intervals, profile_curve
from handfit.app.state.session import Session
from handfit.app.widgets.pane import shown_best
from handfit.arrays import Floats
from handfit.digits import digits_to_show, number
from handfit.errors import InputError
from handfit.plot.axis import Axis, padded
from handfit.plot.canvas import Canvas, Style
from handfit.plot.curves import heavy
from handfit.plot.overlays import contours
from handfit.plot.panel import LegendEntry, Panel
from handfit.report.sentences import interval_in_words

T = TypeVar("T")


_YOU, _LOWEST, _TRAIL = ("◉", "you", Style.HAND), ("×", "lowest", Style.BEST), ("•", "trail", Style.PLAIN)
_PROFILE = ("[⠒]", "95%, others refitted", Style.BEST)


@dataclass
class _LossPanelMemory:
    # Each curve and map stands in while the next is pending.
    curves: dict[Hashable, LossCurve] = field(default_factory=dict)
    maps: dict[Hashable, ErrorMap] = field(default_factory=dict)
    limits: dict[str, tuple[float, float]] = field(default_factory=dict)  # of the loss, by parameter
    layers: dict[str, tuple[Hashable, Any]] = field(default_factory=dict)


def draw_loss_curve(session: Session, room: Canvas, name: str) -> str:
    """Returns a caption."""
    hand_model, train = session.hand_model, session.analysis.rows.train
    step = step_of(hand_model, name, session.screen.plot_rows)
    path, fresh = _latest(
        session.memory.of(_LossPanelMemory).curves, name, lambda: loss_curve(hand_model, name, step)
    )
    finite = path.losses[np.isfinite(path.losses)]
    if not len(finite):
        raise InputError(f"The curve is undefined at some rows for every {name} near yours. Press B or 0.")
    here = hand_model.values[name]
    scores = if_ready(
        lambda: total_scores(session.analysis) if session.analysis.is_pooled else hand_model.scores(train)
    )
    mine = (
        scores.loss
        if scores and scores.loss is not None
        else float(np.interp(here, path.values, path.losses))
    )
    # Near a pole the error has no bound, and would flatten the rest of the curve.
    top = float(np.nanmax([min(finite.max(), 4 * np.median(finite)), mine]))
    floor = 0.0 if finite.min() < 0.6 * top else float(finite.min())
    y = Axis(*_held(session, name, floor, top), _loss_name(session))
    lowest = path.lowest if session.workspace.look.show_best and fresh else None
    has_profile = shown_best(session) and session.stage.shows("errors")
    profile = if_ready(lambda: profile_curve(session.analysis, name)) if has_profile else None
    across = path.values if profile is None else np.r_[path.values, _within_sight(profile[0], path.values)]
    x = Axis(*padded(across.min(), across.max(), margin=0.01), name)
    panel = Panel(
        room,
        x,
        y,
        legend=[*_legend(session), *([("⠛⠛", "your path", Style.GUIDE), _PROFILE] if profile else [])],
    )

    def height(values: np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(values, path.values, path.losses, left=np.nan, right=np.nan))

    layer = _drawn_once(session, "loss", (path, panel.key), lambda: panel.curve(height))
    interval = _draw_interval(session, panel, name, *profile) if profile else ""
    panel.shade(layer if room.seven_bit else heavy(layer), Style.GUIDE if fresh else Style.DIM)
    trail = np.array(
        [stop[1][name] for stop in takewhile(lambda stop: stop[0] == name, reversed(session.memory.trail))]
    )
    panel.marks(trail, height(trail), _TRAIL[0], _TRAIL[2])
    if profile:
        for end, bracket in zip(intervals(session.analysis).parameters[name].ci95 or (), "[]", strict=False):
            if end is not None:
                panel.mark(end, float(np.interp(end, *profile)), bracket, Style.BEST)
    if lowest:
        panel.mark(*lowest, _LOWEST[0], _LOWEST[2])
    panel.mark(here, mine, _YOU[0], _YOU[2])
    _add_notes(panel, fresh, path.sampled)
    if not lowest:
        return f"{y.label} for each {name} that ← and → can reach. Head downhill."
    least = ("about " if path.sampled else "") + number(lowest[1])
    place = number(lowest[0], digits_to_show(lowest[0], step / 100) + 1)
    found = f"lowest {y.label} is {least}, at {name} {place}"
    return f"The {found}; {interval}." if interval else f"Along this path the {found}."


def _within_sight(values: Floats, path: Floats) -> Floats:
    """The axis widens for an interval, but not so far that your own path becomes a sliver."""
    return np.clip(values, path[0] - 2 * np.ptp(path), path[-1] + 2 * np.ptp(path))


def _draw_interval(session: Session, panel: Panel, name: str, values: Floats, losses: Floats) -> str:
    """The profile. Returns the 95% interval in words."""

    def height(at: Floats) -> Floats:
        return np.asarray(np.interp(at, values, losses, left=np.nan, right=np.nan))

    key = session.analysis.fit_key, name, panel.key
    panel.stroke(_drawn_once(session, "profile", key, lambda: panel.curve(height, arrows=False)), Style.BEST)
    return f"95%: {interval_in_words(intervals(session.analysis).parameters[name])}"


def draw_loss_map(session: Session, room: Canvas, names: tuple[str, str]) -> str:
    """Returns a caption."""
    hand_model = session.hand_model
    steps = (
        step_of(hand_model, names[0], session.screen.plot_rows),
        step_of(hand_model, names[1], session.screen.plot_rows),
    )
    size = min(max(room.width, 8), 72), min(max(room.height, 8), 40)
    grid, fresh = _latest(
        session.memory.of(_LossPanelMemory).maps, names, lambda: error_map(hand_model, names, steps, size)
    )
    up = "height at the centre" if map_lever(hand_model, names) else names[1]
    panel = Panel(
        room,
        Axis(*padded(*grid.across, margin=0), names[0], is_exact=True),
        Axis(*padded(*grid.up, margin=0), up, is_exact=True),
        legend=_legend(session),
    )
    layer, labels = _drawn_once(
        session, "map", (grid, panel.key), lambda: contours(grid.losses, panel.width, panel.height)
    )
    panel.shade(layer, Style.GUIDE if fresh else Style.DIM)
    for column, row, loss in labels:
        panel.area.put(max(column - 2, 0), row, number(loss, 3), Style.PLAIN)
    trail = np.array([map_position(hand_model, names, values) for _, values in session.memory.trail]).reshape(
        -1, 2
    )
    panel.marks(trail[:, 0], trail[:, 1], _TRAIL[0], _TRAIL[2])
    if best := shown_best(session):
        panel.mark(*map_position(hand_model, names, best.values), _LOWEST[0], _LOWEST[2])
    panel.mark(*map_position(hand_model, names, hand_model.values), _YOU[0], _YOU[2])
    _add_notes(panel, fresh, grid.sampled)
    return f"Each ring joins places of equal {_loss_name(session)}. The lowest is inside the smallest."


def _latest(held: dict[Hashable, T], key: Hashable, result: Callable[[], T]) -> tuple[T, bool]:
    """The result and True; or while it is pending, the one before and False."""
    try:
        held[key] = result()
    except Pending:
        if key not in held:
            raise
        return held[key], False
    return held[key], True


def _drawn_once(session: Session, name: str, key: Hashable, draw: Callable[[], T]) -> T:
    layers = session.memory.of(_LossPanelMemory).layers
    if name not in layers or layers[name][0] != key:
        layers[name] = key, draw()
    return cast(T, layers[name][1])


def _held(session: Session, name: str, floor: float, top: float) -> tuple[float, float]:
    limits = session.memory.of(_LossPanelMemory).limits
    low, high = limits.get(name, (0.0, 0.0))
    if not (low <= floor and top <= high and top - floor > (high - low) / 3):
        low, high = limits[name] = padded(floor, top, margin=0.06)
    return (max(low, 0.0) if high > 0 else low), high


def _legend(session: Session) -> list[LegendEntry]:
    return [_YOU, _LOWEST, _TRAIL] if session.workspace.look.show_best else [_YOU, _TRAIL]


def _add_notes(panel: Panel, fresh: bool, sampled: int) -> None:
    if sampled:
        panel.note(f"from {sampled:,} rows")
    if not fresh:
        panel.note("updating…")


def _loss_name(session: Session) -> str:
    return session.analysis.objective.loss_label
