"""View 3: the error along the path of the arrow keys, or mapped over two parameters."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from typing import TypeVar

import numpy as np

from handfit.analysis.cache import Pending, if_ready
from handfit.analysis.hand.loss_curves import (
    ErrorMap,
    LossCurve,
    error_map,
    loss_curve,
    map_lever,
    map_position,
)
from handfit.analysis.hand.nudge import step_of
from handfit.app.commands.nudging import nudge_hints, second_parameter
from handfit.app.declarations import Group, Hint, View
from handfit.app.state.session import Session
from handfit.app.widgets.pane import beside_pane, shown_best
from handfit.digits import digits_to_show, number
from handfit.errors import InputError
from handfit.plot.axis import Axis, padded
from handfit.plot.canvas import Canvas, Glyphs, Style
from handfit.plot.curves import contour_layer
from handfit.plot.panel import LegendEntry, Panel, TooSmall

T = TypeVar("T")

commands = Group("In views 1 to 4")

_YOU, _LOWEST, _TRAIL = ("◉", "you", Style.HAND), ("×", "lowest", Style.BEST), ("•", "trail", Style.RESIDUAL)
_UPDATING = ("", "updating…", Style.WARNING)


@dataclass
class _Memory:
    curves: dict[Hashable, LossCurve] = field(
        default_factory=dict
    )  # each stands in while the next is pending
    maps: dict[Hashable, ErrorMap] = field(default_factory=dict)
    limits: dict[str, tuple[float, float]] = field(default_factory=dict)  # of the loss, by parameter
    layer: tuple[Hashable, Glyphs] | None = None
    status: str = ""


def draw(session: Session, body: Canvas) -> None:
    room = beside_pane(session, body)
    with suppress(TooSmall, Pending):
        second = second_parameter(session) if session.workspace.look.error_map else None
        if second:
            _draw_map(session, room, (session.selected, second))
        else:
            _draw_curve(session, room, session.selected)


def _draw_curve(session: Session, room: Canvas, name: str) -> None:
    hand_model, train = session.hand_model, session.analysis.rows.train
    step = step_of(hand_model, name, session.screen.plot_rows)
    path, fresh = _latest(session.memory.of(_Memory).curves, name, lambda: loss_curve(hand_model, name, step))
    finite = path.losses[np.isfinite(path.losses)]
    if not len(finite):
        raise InputError(f"The curve is undefined at some rows for every {name} near yours. Press B or 0.")
    here = hand_model.values[name]
    scores = if_ready(lambda: hand_model.scores(train))
    mine = (
        scores.loss
        if scores and scores.loss is not None
        else float(np.interp(here, path.values, path.losses))
    )
    # Near a pole the error has no bound, and would flatten the rest of the curve.
    top = float(np.nanmax([min(finite.max(), 4 * np.median(finite)), mine]))
    floor = 0.0 if finite.min() < 0.6 * top else float(finite.min())
    y = Axis(*_held(session, name, floor, top), _loss_name(session))
    panel = Panel(room, Axis(*padded(path.values[0], path.values[-1], margin=0.01), name), y)

    def height(values: np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(values, path.values, path.losses, left=np.nan, right=np.nan))

    layer = _drawn_once(session, (path, panel.key), lambda: panel.curve(height))
    panel.area.overlay(layer, Style.GUIDE if fresh else Style.DIM)
    trail = np.array(
        [stop[1][name] for stop in takewhile(lambda stop: stop[0] == name, reversed(session.memory.trail))]
    )
    panel.marks(trail, height(trail), _TRAIL[0], _TRAIL[2])
    lowest = path.lowest if session.workspace.look.show_best and fresh else None
    if lowest:
        panel.mark(*lowest, _LOWEST[0], _LOWEST[2])
    panel.mark(here, mine, _YOU[0], _YOU[2])
    panel.legend(_legend(fresh, path.sampled, bool(lowest)))
    about = "about " if path.sampled else ""
    session.memory.of(_Memory).status = (
        f"Along this path the lowest {y.label} is {about}{number(lowest[1])}, at {name} "
        f"{number(lowest[0], digits_to_show(lowest[0], step / 100) + 1)}."
        if lowest
        else f"{y.label} for each {name} that ← and → can reach. Head downhill."
    )


def _draw_map(session: Session, room: Canvas, names: tuple[str, str]) -> None:
    hand_model = session.hand_model
    steps = (
        step_of(hand_model, names[0], session.screen.plot_rows),
        step_of(hand_model, names[1], session.screen.plot_rows),
    )
    size = min(max(room.width, 8), 72), min(max(room.height, 8), 40)
    grid, fresh = _latest(
        session.memory.of(_Memory).maps, names, lambda: error_map(hand_model, names, steps, size)
    )
    up = "height at the centre" if map_lever(hand_model, names) else names[1]
    panel = Panel(
        room, Axis(*padded(*grid.across, margin=0), names[0]), Axis(*padded(*grid.up, margin=0), up)
    )
    layer = _drawn_once(
        session, (grid, panel.key), lambda: contour_layer(grid.losses, panel.width, panel.height)
    )
    panel.area.overlay(layer, Style.GUIDE if fresh else Style.DIM)
    trail = np.array([map_position(hand_model, names, values) for _, values in session.memory.trail]).reshape(
        -1, 2
    )
    panel.marks(trail[:, 0], trail[:, 1], _TRAIL[0], _TRAIL[2])
    if best := shown_best(session):
        panel.mark(*map_position(hand_model, names, best.values), _LOWEST[0], _LOWEST[2])
    panel.mark(*map_position(hand_model, names, hand_model.values), _YOU[0], _YOU[2])
    panel.legend(_legend(fresh, grid.sampled, bool(best)))
    session.memory.of(
        _Memory
    ).status = f"The denser the shading, the higher the {_loss_name(session)}. The clear ground is lowest."


def _latest(held: dict[Hashable, T], key: Hashable, result: Callable[[], T]) -> tuple[T, bool]:
    """The result and True; or while it is pending, the one before and False."""
    try:
        held[key] = result()
    except Pending:
        if key not in held:
            raise
        return held[key], False
    return held[key], True


def _drawn_once(session: Session, key: Hashable, draw: Callable[[], Glyphs]) -> Glyphs:
    memory = session.memory.of(_Memory)
    if memory.layer is None or memory.layer[0] != key:
        memory.layer = key, draw()
    return memory.layer[1]


def _held(session: Session, name: str, floor: float, top: float) -> tuple[float, float]:
    limits = session.memory.of(_Memory).limits
    low, high = limits.get(name, (0.0, 0.0))
    if not (low <= floor and top <= high and top - floor > (high - low) / 3):
        low, high = limits[name] = padded(floor, top, margin=0.06)
    return (max(low, 0.0) if high > 0 else low), high


def _legend(fresh: bool, sampled: int, with_lowest: bool) -> list[LegendEntry]:
    entries: list[LegendEntry] = [] if fresh else [_UPDATING]
    if sampled:
        entries.append(("", f"from {sampled:,} rows", Style.WARNING))
    return [*entries, _YOU, _LOWEST, _TRAIL] if with_lowest else [*entries, _YOU, _TRAIL]


def _loss_name(session: Session) -> str:
    return session.analysis.objective.loss_label


@commands.add("v", "Error: along one parameter, or a map over two")
def switch_mode(session: Session) -> None:
    if not session.workspace.look.error_map and not second_parameter(session):
        raise InputError("A map needs two parameters that you can move, and this model has one.")
    session.look(error_map=not session.workspace.look.error_map)


def footer(session: Session) -> list[Hint]:
    if session.workspace.look.error_map and (second := second_parameter(session)):
        hints = [
            ("left right", session.selected[:12]),
            ("up down", second[:12]),
            ("+ -", "step"),
            ("v", "path"),
        ]
    else:
        hints = [*nudge_hints(session), ("v", "map")]
    return [*hints, ("b", "best"), ("1", "fit"), ("0", "start again")]


def status(session: Session) -> str:
    return session.memory.of(_Memory).status


VIEW = View(
    name="error",
    key="3",
    title="Error",
    about="how the error changes as you move",
    draw=draw,
    footer=footer,
    commands=commands,
    nudges=True,
    status=status,
)
