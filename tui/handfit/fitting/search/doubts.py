"""Whether a nonlinear fit has earned trust, and what to say if it has not."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from handfit.fitting.objectives import Scatter
from handfit.fitting.problem import Problem
from handfit.fitting.result import POLE, Fit
from handfit.fitting.search.convention import conventional
from handfit.fitting.search.exploration import from_start
from handfit.fitting.search.minimising import Effort, Minimum
from handfit.fitting.search.pieces import Piece
from handfit.fitting.search.space import SearchSpace
from handfit.model.program import compute
from handfit.model.tree import (
    Apply,
    Binary,
    Call,
    Node,
    children,
    factors_of,
    mentions,
    terms_of,
    variables_of,
    walk,
)
from handfit.text import listing

_MEND = "fix a parameter, choose a simpler model, or measure over a wider range"
_AS_GOOD = 3.84
"""A rise of the loss, in units of the noise's variance, that stays inside a 95% region."""
_NO_WORSE = 1e-3
_UNSETTLED = 1.0
_HALVINGS = 30
_PROFILING = Effort(1e-8, 100)


def judged(
    problem: Problem, space: SearchSpace, fit: Fit, polished: Minimum, others: Sequence[Minimum]
) -> Fit:
    """The fit with its warnings. `polished` is its minimum over every row; `others` are the search's."""
    # Losses are compared over the search's rows, so that needs the same minimum over those.
    best = next(iter(from_start(space, polished.values)), polished) if space.reduced else polished
    searched = [piece for piece in space.pieces if _is_searched(space, piece)]
    amplitudes = frozenset(term.amplitude for piece in searched for term in piece.terms)
    fit = replace(fit, searched_amplitudes=amplitudes, unsigned=frozenset(space.mirrored))
    warnings = []
    if _has_pole(space, fit):
        warnings.append(POLE)
    if space.is_alias(polished.values):
        warnings.append(
            "the wave is faster than the rows are spaced, so a slower one may pass through them too"
        )
    if fit.noise is None:
        warnings.append(
            "there are as many parameters as rows, so other values may fit just as well: add rows"
        )
    if fit.noise is None:
        return replace(fit, warnings=tuple(warnings))
    if (fit.exact or not fit.noise) and fit.scale.df is not None:
        return _judged_exact(problem, space, replace(fit, warnings=tuple(warnings)), best)
    rises = {name: _rise_far_away(problem, space, fit, best, name) for name in best.values}
    runaways = [name for name, rise in rises.items() if rise < _NO_WORSE]
    # The A of A*exp(-k*x) is the curve's size at x = 0, so it is loose whenever the data lie far from there.
    loose = [
        n for n, rise in rises.items() if _NO_WORSE <= rise < _AS_GOOD and n not in space.roles.prefactors
    ]
    if runaways:
        warnings.append(running_away(runaways))
    if loose:
        cause = "very different values fit nearly as well, which the errors do not show"
        warnings.append(f"the data barely determine {listing(loose)}: {cause}; {_MEND}")
    by_chance = [piece for piece in space.pieces if _chance_in_noise(space, fit, piece, best) > 0.05]
    for piece in by_chance:
        names = listing([term.amplitude for term in piece.terms])
        cause = f"a search over {listing(piece.names)} finds one as strong in pure noise"
        warnings.append(f"the term with {names} may be chance: {cause}; choose a simpler model, or add rows")
    if not runaways and not loose:
        warnings += _rivals(problem, space, fit, best, others)[:1]
    if not warnings and polished.step()[1] > _UNSETTLED * fit.noise**2 + 1e6 * space.rounding:
        cause = "the fit stopped at a corner or at the edge of where the model is defined"
        warnings.append(f"{cause}, so its errors are rough: check the curve against the data")
    trusted = not runaways and not by_chance
    return replace(fit, warnings=tuple(warnings), runaways=frozenset(runaways), trusted=trusted)


def _judged_exact(problem: Problem, space: SearchSpace, fit: Fit, best: Minimum) -> Fit:
    """With no noise to go by, a parameter runs away if far values fit as well to within rounding."""
    rounded = replace(fit, scatter=Scatter(1e3 * math.sqrt(space.rounding) or 1e-300, fit.df))
    runaways = [
        name for name in best.values if _rise_far_away(problem, space, rounded, best, name) < _NO_WORSE
    ]
    if not runaways:
        return fit
    warnings = (*fit.warnings, running_away(runaways))
    return replace(fit, warnings=warnings, runaways=frozenset(runaways), trusted=False)


def running_away(names: Sequence[str]) -> str:
    verb = "run" if len(names) > 1 else "runs"
    return f"{listing(names)} {verb} away: very different values fit as well or better; {_MEND}"


def _is_searched(space: SearchSpace, piece: Piece) -> bool:
    return any(name in space.roles.positions or name in space.roles.waves for name in piece.names)


def _rise_far_away(problem: Problem, space: SearchSpace, fit: Fit, best: Minimum, name: str) -> float:
    """The least rise of the loss, in variances, when the parameter is held far off and the rest adjust."""
    assert fit.noise
    if name in fit.steps:
        return math.inf
    value, error = best.values[name], fit.stderr[name] or math.inf
    # Zero is as far off as infinity for a time constant, or for a frequency, whose sign means nothing.
    # It is an ordinary value for a width whose bound allows it, as either of a Voigt profile's.
    may_vanish = name not in space.roles.waves and any(
        each.name == name and float(each.low) == 0 for each in problem.parameters
    )
    by_ratio = _is_divisor(fit.model.tree, name) or (name in space.mirrored and not may_vanish)
    small = space.typical(name)[0]
    if name in space.roles.positions:
        scale, directions = small, [-1.0, 1.0]
    else:
        scale = abs(value) if by_ratio or name in space.roles.steep else max(abs(value), small)
        directions = [math.copysign(1.0, value)]
    if name in space.roles.phases or error < 0.5 * scale:
        return math.inf
    step, promise = best.step()
    if promise > _NO_WORSE * fit.noise**2 and abs(step[space.whole.names.index(name)]) > 10 * scale:
        return 0.0  # the descent was cut short, still on its way out
    far = [value + direction * 9 * max(scale, min(error, 100 * scale)) for direction in directions]
    rise = _AS_GOOD / 2 if error > 3 * scale and name not in space.roles.steep else math.inf
    for held in [*far, *([value / 30] if by_ratio else [])]:
        minimum = space.descend(space.pieces, {**best.values, name: held}, _PROFILING, [name])
        if minimum and problem.allows(space.all_values(minimum)):
            rise = min(rise, (minimum.loss - best.loss) / fit.noise**2)
    return rise


def _is_divisor(tree: Node, name: str) -> bool:
    """Whether the model divides by the parameter itself, as by tau, rather than by a sum that holds it."""
    divisors = (node.right for node in walk(tree) if isinstance(node, Binary) and node.operator == "/")
    factors = (factor for divisor in divisors for _, factor in factors_of(divisor))
    single = (f for f in factors if len(terms_of(f)) == 1 and not isinstance(f, Apply))
    return any(mentions(factor, [name]) and not variables_of(factor) for factor in single)


def _chance_in_noise(space: SearchSpace, fit: Fit, piece: Piece, best: Minimum) -> float:
    """About how often noise would gain as much from this piece, given the many places that were tried."""
    searched = _is_searched(space, piece)
    # A lone exponential or power law holds the flat line as an ordinary case, with a rate of zero.
    can_vanish = searched or len(piece.terms) > 1 or bool(space.design.plain) or len(space.pieces) > 1
    if not piece.terms or not can_vanish:
        return 0.0
    loss = best.loss if not space.reduced else fit.scatter.root**2

    def once(without: float) -> float:
        if without <= loss:
            return 1.0
        return (
            math.exp((loss - without) / 2)
            if fit.scale.df is None
            else float((loss / without) ** (fit.df / 2))
        )

    by_mean = (
        once(space.sample.weighted_spread**2) if len(space.pieces) == 1 and not space.design.fixed else 0.0
    )
    if fit.df > 20 and any(
        abs(fit.values[t.amplitude]) > 10 * (fit.stderr[t.amplitude] or math.inf) for t in piece.terms
    ):
        return by_mean
    rest = space.projection([other for other in space.pieces if other is not piece])
    without = rest.linearise(space.sample, fit.values, space.pulse)
    tries = 2 * fit.scores.n if searched else 1
    return max(by_mean, tries * once(without.loss) if without else 0.0)


def _rivals(
    problem: Problem, space: SearchSpace, fit: Fit, best: Minimum, others: Sequence[Minimum]
) -> list[str]:
    assert fit.noise
    own, warnings = conventional(space, best.values, problem.allows), []
    for other in others:
        if abs(other.loss - best.loss) > _AS_GOOD * fit.noise**2 or space.is_alias(other.values):
            continue
        values = conventional(space, other.values, problem.allows)
        if not problem.allows(values):
            continue
        apart = [name for name in own if abs(values[name] - own[name]) > 3 * (fit.stderr[name] or math.inf)]
        if apart and not space.same_loss(other.loss, best.loss, 1e-7):
            where = listing([f"{name} = {values[name]:.6g}" for name in apart], limit=3)
            warnings.append(
                f"another fit is about as good, with {where}: the data cannot choose between them"
            )
    return warnings


def _has_pole(space: SearchSpace, fit: Fit) -> bool:
    """Whether a divisor is zero between two rows and the curve blows up there, unlike sin(x)/x."""
    variables = space.rows.variables
    for divisor in (node for node in _divisors(fit.design.nonlinear_tree) if variables_of(node)):
        values = compute(divisor, variables, fit.values)
        before = np.flatnonzero(np.sign(values[:-1]) * np.sign(values[1:]) < 0)[:1]
        if not len(before) or not mentions(divisor, fit.free):
            continue
        low, high = 0.0, 1.0
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            point = {key: x[before] + middle * (x[before + 1] - x[before]) for key, x in variables.items()}
            passed = np.sign(compute(divisor, point, fit.values)) != np.sign(values[before])
            low, high = (low, middle) if passed else (middle, high)
        if abs(fit.curve(point)[0] - space.rows.mean) > 100 * np.ptp(space.rows.y):
            return True
    return False


def _divisors(node: Node) -> Iterator[Node]:
    """Those that can make the whole curve infinite, unlike the one in atan(1/x) or 1/(1 + 1/x)."""
    if isinstance(node, Binary) and node.operator == "/":
        yield node.right
        yield from _divisors(node.left)
    elif not isinstance(node, Call):
        for child in children(node):
            yield from _divisors(child)
