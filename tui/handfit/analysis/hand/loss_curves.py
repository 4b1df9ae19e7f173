"""The error as your parameters move: along the path of the arrow keys, and over two of them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np

from handfit.analysis.cache import Work, cached, if_ready
from handfit.analysis.hand.every_group import group_weights, loss_of_others
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.hand.nudge import lever, path
from handfit.arrays import Floats
from handfit.fitting import auto_is_direct, score, solve_auto
from handfit.fitting.scalar_search import lowest_between
from handfit.model import Values
from handfit.progress import Progress
from handfit.workspace import Range

_POINTS = 240
_NEAR, _FAR = 6, 160  # half-widths in steps: for one minimum, and for many
_MOST_MINIMA = 6

Loss = Callable[[Values], float]


@dataclass(frozen=True, eq=False)
class LossCurve:
    values: Floats
    losses: Floats
    lowest: tuple[float, float] | None
    sampled: int  # the rows it was estimated from; 0 if it used them all


@dataclass(frozen=True, eq=False)
class ErrorMap:
    across: tuple[float, float]
    up: tuple[float, float]
    losses: Floats  # the top row first
    sampled: int


def loss_curve(hand_model: HandModel, name: str, step: float) -> LossCurve:
    """The error along one parameter. It depends on the others only, so nudging this one reuses it."""
    here, centre = hand_model.values[name], _centre(hand_model, name)
    held = (
        _held(hand_model, path(hand_model, name)(hand_model.values, centre), (name,)),
        lever(hand_model, name),
    )

    def reaching(steps: int) -> LossCurve:
        return _along(hand_model, name, centre, _reaching(steps * step, here - centre), held)

    minima = 0 if hand_model.analysis.linear else _minima(reaching(_FAR))
    return reaching(_NEAR if minima < 3 else max(_FAR * min(_MOST_MINIMA, minima) // minima, _NEAR))


@cached("mapping the error", "analysis.fit_key", "auto", follows_keys=True)
def _along(hand_model: HandModel, name: str, centre: float, half: float, held: Hashable) -> Work[LossCurve]:
    move = path(hand_model, name)
    base, (loss, sampled, algebraic) = move(hand_model.values, centre), _loss(hand_model, (name,))
    values = np.linspace(centre - half, centre + half, _POINTS // _coarseness(hand_model, (name,)) + 1)

    def run(progress: Progress) -> LossCurve:
        def at(value: float) -> float:
            progress((value - centre + half) / (2 * half))
            return loss(move(base, value))

        return _parabola(values, at) if algebraic else _traced(values, at, sampled)

    return Work(run, slow=not algebraic)


def error_map(
    hand_model: HandModel, names: tuple[str, str], steps: tuple[float, float], size: tuple[int, int]
) -> ErrorMap:
    """The error over a grid of (columns, rows). See `map_position` for what the axes are."""
    analysis = hand_model.analysis
    best = if_ready(lambda: analysis.best)
    here = map_position(hand_model, names, hand_model.values)
    centre = map_position(hand_model, names, best.values) if best else tuple(map(_snap, here, steps))
    across, up = (
        (middle - half, middle + half)
        for middle, mine, step in zip(centre, here, steps, strict=True)
        for half in [_reaching(_NEAR * step, mine - middle)]
    )
    held = _held(hand_model, hand_model.values, names), map_lever(hand_model, names)
    return _over(hand_model, names, across, up, size, held)


@cached("mapping the error", "analysis.fit_key", "auto", follows_keys=True)
def _over(
    hand_model: HandModel,
    names: tuple[str, str],
    across: Range,
    up: Range,
    size: tuple[int, int],
    held: Hashable,
) -> Work[ErrorMap]:
    arm, base = map_lever(hand_model, names), hand_model.values
    loss, sampled, _ = _loss(hand_model, names)
    columns, rows = (cells // _coarseness(hand_model, names) for cells in size)

    def run(progress: Progress) -> ErrorMap:
        losses = np.empty((rows, columns))
        for row, second in enumerate(_cell_centres(up, rows)[::-1]):
            progress(row / rows)
            for column, first in enumerate(_cell_centres(across, columns)):
                losses[row, column] = loss({**base, names[0]: first, names[1]: second - arm * first})
        return ErrorMap(across, up, losses, sampled)

    return Work(run, slow=True)


def map_lever(hand_model: HandModel, names: tuple[str, str]) -> float:
    return lever(hand_model, names[0]) if names[1] == hand_model.analysis.model.constant else 0.0


def map_position(hand_model: HandModel, names: tuple[str, str], values: Values) -> tuple[float, float]:
    """While the curve turns about its centre, the second axis is its height there, not the intercept."""
    return values[names[0]], values[names[1]] + map_lever(hand_model, names) * values[names[0]]


def _loss(hand_model: HandModel, moving: tuple[str, ...]) -> tuple[Loss, int, bool]:
    """The loss as a plain function; the rows it samples; and whether it is a linear model's algebra."""
    analysis = hand_model.analysis
    train, model, others = analysis.rows.train, analysis.model, loss_of_others(hand_model)
    auto = [name for name in hand_model.auto if name not in moving]
    weight = group_weights(analysis).get(analysis.group.name, 1.0)
    if (quadratic_loss := analysis.quadratic_loss(train)) and all(name in analysis.free for name in moving):

        def by_algebra(values: Values) -> float:
            return others(values) + weight * _number(
                quadratic_loss.scores(quadratic_loss.solve_auto(values, auto) if auto else values).loss
            )

        return by_algebra, 0, True
    sample = train.thinned.sample
    problem = analysis.group_problem.on(sample)

    def by_rows(values: Values) -> float:
        solved = solve_auto(problem, values, auto) if auto else values
        scores = score(problem.objective, sample, lambda variables: model.evaluate(variables, solved))
        return others(values) + weight * _number(scores.loss) * len(train) / len(sample)

    return by_rows, len(sample) if len(sample) < len(train) else 0, False


def _coarseness(hand_model: HandModel, moving: tuple[str, ...]) -> int:
    """Where every point is an integration, or a nonlinear fit of the auto parameters, there are fewer."""
    if hand_model.analysis.model.is_integrated:
        return 4
    auto = [name for name in hand_model.auto if name not in moving]
    return 4 if auto and not auto_is_direct(hand_model.analysis.group_problem, auto) else 1


def _parabola(values: Floats, at: Callable[[float], float]) -> LossCurve:
    """A linear model's error is a parabola, which three points fix."""
    centre, half = values[len(values) // 2], (values[-1] - values[0]) / 2
    left, middle, right = at(centre - half), at(centre), at(centre + half)
    bend, tilt = (left + right) / 2 - middle, (right - left) / 2
    with np.errstate(all="ignore"):
        place = (values - centre) / half
        losses = np.maximum(middle + tilt * place + bend * place**2, 0)
    bottom = float(centre - half * tilt / (2 * bend)) if bend > 0 else None
    return LossCurve(values, losses, None if bottom is None else (bottom, at(bottom)), 0)


def _traced(values: Floats, at: Callable[[float], float], sampled: int) -> LossCurve:
    losses = np.array([at(value) for value in values.tolist()])
    index = 0 if np.isnan(losses).all() else int(np.nanargmin(losses))
    if not 0 < index < len(values) - 1:
        return LossCurve(values, losses, None, sampled)  # still falling where the picture ends
    lowest = lowest_between(at, float(values[index - 1]), float(values[index + 1]))
    on_grid = float(values[index]), float(losses[index])
    return LossCurve(values, losses, lowest if lowest[1] <= on_grid[1] else on_grid, sampled)


def _minima(wide: LossCurve) -> int:
    """How many there are, if the error rolls within bounds as it does for a frequency; else 0."""
    losses = wide.losses
    if not np.isfinite(losses).all():
        return 0
    minima = (losses[1:-1] < losses[:-2]) & (losses[1:-1] < losses[2:])
    return int(minima.sum()) if losses.max() < 10 * np.median(losses) else 0


def _centre(hand_model: HandModel, name: str) -> float:
    best = if_ready(lambda: hand_model.analysis.best)
    return best.values[name] if best else float(f"{hand_model.values[name]:.1g}")


def _held(hand_model: HandModel, values: Values, moving: tuple[str, ...]) -> Hashable:
    """Your values that stand still in a picture of the error."""
    # Rounded, because a constant that keeps up gathers rounding errors along the way.
    held = tuple(f"{value:.11g}" for name, value in values.items() if name not in (*moving, *hand_model.auto))
    analysis = hand_model.analysis
    own = f"[{analysis.group.name}]" if analysis.is_pooled else ""
    of_others = tuple(
        pair for pair in analysis.workspace.hand.values if pair[0][-1] == "]" and not pair[0].endswith(own)
    )
    return held, of_others


def _reaching(half: float, distance: float) -> float:
    """Doubled until the picture holds you, so that its axis seldom moves."""
    while half < abs(distance) and half < 1e300:
        half *= 2
    return half


def _snap(value: float, step: float) -> float:
    return round(value / (_NEAR * step)) * _NEAR * step


def _cell_centres(ends: tuple[float, float], cells: int) -> list[float]:
    return [ends[0] + (ends[1] - ends[0]) * (cell + 0.5) / cells for cell in range(cells)]


def _number(loss: float | None) -> float:
    return np.nan if loss is None else loss
