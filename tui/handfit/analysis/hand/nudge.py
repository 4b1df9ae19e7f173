"""What the arrow keys do to your model: how far a step goes, and what keeps up with it."""

import math
from collections.abc import Callable
from decimal import Decimal

import numpy as np

from handfit.analysis.cache import Work, cached, done, if_ready
from handfit.analysis.hand.hand_model import HandModel
from handfit.digits import next_rung, rung_near
from handfit.errors import InputError
from handfit.fitting import Constraint, Sample
from handfit.model import Model, Values
from handfit.remedies import remedy

_DETUNE_STEPS = 4
_PROBE_ROWS = 400


def lever(hand_model: HandModel, name: str) -> float:
    """How far the constant falls when `name` rises by 1, so that the curve turns about its centre."""
    analysis = hand_model.analysis
    constant = analysis.model.constant
    held = constant not in analysis.free or constant in hand_model.auto
    if constant in analysis.shared and name not in analysis.shared:
        return 0.0  # it would move the other groups' curves
    if held or name == constant or name not in analysis.free or hand_model.hand.pivot_at_axis:
        return 0.0
    return analysis.column_means.get(name, 0.0)


def path(hand_model: HandModel, name: str) -> Callable[[Values, float], dict[str, float]]:
    """A function that gives `name` a new value, with the constant keeping up. It solves no auto parameter."""
    arm, constant = lever(hand_model, name), hand_model.analysis.model.constant

    def move(values: Values, value: float) -> dict[str, float]:
        result = {**values, name: value}
        if constant and arm:
            result[constant] -= arm * (value - values[name])
        return result

    return move


def stepped(hand_model: HandModel, name: str, step: float, count: int) -> dict[str, float]:
    value = _plus_steps(hand_model.values[name], step, count)
    result = path(hand_model, name)(hand_model.values, value)
    low, high = hand_model.analysis.rows.train.y_range
    constant = hand_model.analysis.model.constant
    too_coarse = bool(constant) and math.ulp(result[str(constant)]) > 1e-3 * (high - low) > 0
    if value == hand_model.values[name] or (too_coarse and hand_model.starts_at_best):
        raise InputError(
            f"A step this fine is lost in the size of {constant if too_coarse else name}. "
            f"Take a larger one with {remedy('larger_step')}. If x is far from zero, "
            f"subtract its first value with {remedy('x')}."
        )
    return result


def stopped(hand_model: HandModel, target: Values) -> tuple[dict[str, float], Constraint | None]:
    """As far towards `target` as the bounds and orders allow, and the one that is in the way.

    Auto parameters keep within their limits by themselves, so a limit that involves one is no obstacle.
    """
    now, share, obstacle = hand_model.values, 1.0, None
    auto = {name for name in hand_model.auto if target[name] == now[name]}
    for each in hand_model.analysis.group_problem.constraints:
        before, after = each.margin(now), each.margin(target)
        if not each.holds(target) and after < before and not auto & each.weights.keys():
            reach = max(before, 0.0) / (before - after)
            share, obstacle = (reach, each) if reach < share else (share, obstacle)
    if obstacle is None:
        return dict(target), None
    values = {name: value + share * (target[name] - value) for name, value in now.items()}
    name = next(name for name in obstacle.weights if target[name] != now[name])
    values[name] = obstacle.meeting(values, name) if share else now[name]
    return values, obstacle


def step_of(hand_model: HandModel, name: str, text_rows: int) -> float:
    """The chosen step, else one that moves the curve by about a text row where it moves most."""
    analysis = hand_model.analysis
    if step := dict(analysis.workspace.look.steps).get(name):
        return abs(step)
    # Measured at the best fit where there is one, so that the step holds still while you move.
    is_at_best = not analysis.linear and if_ready(lambda: analysis.best) is not None
    auto = tuple(each for each in hand_model.auto if each != name)
    return _step_for_a_row(hand_model, name, auto, lever(hand_model, name), text_rows, is_at_best)


@cached("choosing a step", "analysis.fit_key", keep=256)
def _step_for_a_row(
    hand_model: HandModel, name: str, auto: tuple[str, ...], arm: float, text_rows: int, is_at_best: bool
) -> Work[float]:
    analysis = hand_model.analysis
    values = analysis.best.values if is_at_best else hand_model.values
    low, high = analysis.rows.train.y_range
    row = ((high - low) or abs(high) or 1.0) / max(text_rows, 8)
    sample = analysis.rows.train.thinned.sample
    probe = sample.take(slice(None, None, 1 + len(sample) // _PROBE_ROWS))
    return done(_first_step(analysis.model, probe, values, name, auto=list(auto), arm=arm, row=row))


def detuned(hand_model: HandModel, text_rows: int) -> dict[str, float]:
    """The best fit with each parameter a few steps off, and the curve still defined."""
    analysis = hand_model.analysis
    values = dict(analysis.best.values)
    variables = analysis.rows.train.thinned.sample.variables
    for index, name in enumerate(name for name in analysis.free if name not in hand_model.auto):
        step = step_of(hand_model, name, text_rows)
        start = float(round(Decimal(repr(values[name])) / Decimal(repr(step))) * Decimal(repr(step)))
        away = _DETUNE_STEPS * (-1) ** index
        for count in (away, -away):
            trial = path(hand_model, name)(values, _plus_steps(start, step, count))
            flips = trial[name] * values[name] < 0 or (trial[name] == 0 and name in analysis.nonlinear)
            if (
                not flips
                and analysis.group_problem.allows(trial)
                and np.isfinite(analysis.model.evaluate(variables, trial)).all()
            ):
                values = trial
                break
    return values


def _plus_steps(value: float, step: float, count: int) -> float:
    # In decimals, so that three steps of 0.1 make 0.3 and stepping back reaches exactly 0.
    return float(Decimal(repr(float(value))) + count * Decimal(repr(step)))


def _first_step(
    model: Model, probe: Sample, values: Values, name: str, *, auto: list[str], arm: float, row: float
) -> float:
    with np.errstate(all="ignore"):
        slopes = model.jacobian(probe.variables, values, [name, *auto])
        slopes = slopes[np.isfinite(slopes).all(axis=1)]
        effect = slopes[:, 0] - arm
        if auto and len(effect):
            # Auto parameters take back their share of the move, which leaves room for a longer step.
            others = slopes[:, 1:] / np.maximum(np.abs(slopes[:, 1:]).max(axis=0), 1e-300)
            effect = effect - others @ np.linalg.lstsq(others, effect)[0]
        reach = float(np.abs(effect).max(initial=0))
        if not 0 < reach < math.inf:
            return rung_near(abs(values[name]) / 10 or 1)
        step = rung_near(row / reach)
        if auto or model.is_linear([name]):
            return step
        # A tangent can be far flatter than the curve, so check what a whole step does.
        now = model.evaluate(probe.variables, values)
        for _ in range(30):
            ends = [
                model.evaluate(probe.variables, {**values, name: values[name] + s}) for s in (step, -step)
            ]
            if np.abs(np.array(ends) - now)[:, np.isfinite(now)].max(initial=0) < 3 * row:
                break
            step = next_rung(step, -1)
        return step
