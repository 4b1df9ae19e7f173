"""Whether a nonlinear fit has earned trust, and what to say if it has not."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from handfit.fitting.breakpoints import breakpoints_of
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.objectives import Scatter
from handfit.fitting.problem import GroupProblem
from handfit.fitting.search.convention import conventional
from handfit.fitting.search.exploration import from_start
from handfit.fitting.search.minimising import Effort, Minimum
from handfit.fitting.search.pieces import Piece
from handfit.fitting.search.runaways import AS_GOOD, NO_WORSE, FarValues, with_looseness
from handfit.fitting.search.space import SearchSpace
from handfit.fitting.search.structure import is_searched, structure_of
from handfit.model import Values
from handfit.model.program import compute
from handfit.model.tree import (
    Binary,
    Call,
    Node,
    children,
    mentions,
    variables_of,
)
from handfit.notes import Note, Severity

_UNSETTLED = 1.0
_TRIES_OF_A_BEND = 3
_HALVINGS = 30
_PROFILING = Effort(1e-8, 100)

_POLE = Note(
    "pole",
    Severity.WARNING,
    "the curve has a pole among the data, where it divides by zero: distrust it near there",
)
_ALIAS = Note(
    "alias",
    Severity.WARNING,
    "the wave is faster than the rows are spaced, so a slower one may pass through them too",
)
_SATURATED = Note(
    "saturated",
    Severity.WARNING,
    "there are as many parameters as rows, so other values may fit just as well",
    remedy="add rows",
)
_CORNER = Note(
    "corner",
    Severity.WARNING,
    "the fit stopped at a corner or at the edge of where the model is defined, so its errors are rough",
    remedy="check the curve against the data",
)


def judged(
    problem: GroupProblem, space: SearchSpace, fit: GroupFit, polished: Minimum, others: Sequence[Minimum]
) -> GroupFit:
    """The fit with its notes. `polished` is its minimum over every row; `others` are the search's."""
    # Losses are compared over the search's rows, so that needs the same minimum over those.
    best = next(iter(from_start(space, polished.values)), polished) if space.reduced else polished
    fit = replace(fit, structure=structure_of(problem, space, fit))
    notes = [_POLE] if _has_pole(space, fit) else []
    if space.is_alias(polished.values):
        notes.append(_ALIAS)
    if fit.noise is None:
        return replace(fit, notes=(*notes, _SATURATED))
    noise, fit = fit.noise, replace(fit, notes=tuple(notes))
    if (fit.exact or not fit.noise) and not fit.scale.stated:
        # With no noise to go by, a parameter runs away if far values fit as well to within rounding.
        rounded = replace(fit, scatter=Scatter(1e3 * math.sqrt(space.rounding) or 1e-300, fit.df))
        rises = _rises_far_away(problem, space, rounded, best)
        return with_looseness(fit, {name: rise for name, rise in rises.items() if rise < NO_WORSE})

    unsettled = polished.step()[1] > _UNSETTLED * noise**2 + 1e6 * space.rounding
    rises = _rises_far_away(problem, space, fit, best)
    by_chance = [
        _by_chance(piece) for piece in space.pieces if _chance_in_noise(space, fit, piece, best) > 0.05
    ]
    # Another value of a loose parameter is no news, but one of a firm parameter is.
    loose = {name for name, rise in rises.items() if rise < AS_GOOD}
    runs_away = min(rises.values(), default=math.inf) < NO_WORSE
    found = () if runs_away else _rivals(problem, space, fit, best, others)
    rivals = islice((each for each in found if not loose.issuperset(each.figures["values"])), 1)
    fit = with_looseness(fit, rises).with_notes(*by_chance, *rivals)
    return fit.with_notes(_CORNER) if unsettled and not fit.notes else fit


def _by_chance(piece: Piece) -> Note:
    return Note(
        "chance",
        Severity.DISTRUST,
        "the term with {amplitudes} may be chance: a search over {names} finds one as strong in pure noise",
        {"amplitudes": tuple(term.amplitude for term in piece.terms), "names": tuple(piece.names)},
        "choose a simpler model, or add rows",
    )


def _rises_far_away(
    problem: GroupProblem, space: SearchSpace, fit: GroupFit, best: Minimum
) -> dict[str, float]:
    far, variance = FarValues(problem, space), max((fit.noise or 0.0) ** 2, 1e-300)
    step, predicted = best.step()

    def rise_at(name: str, held: float) -> float:
        stride = abs(step[space.whole.names.index(name)])
        if predicted > NO_WORSE * variance and stride > 10 * far.scale(name, best.values[name]):
            return 0.0  # the descent was cut short, still on its way out
        minimum = space.descend({**best.values, name: held}, _PROFILING, [name])
        is_allowed = minimum and problem.allows(space.all_values(minimum))
        return (minimum.loss - best.loss) / variance if minimum and is_allowed else math.inf

    undetermined = dict.fromkeys((name for name in fit.free if name in fit.runaways), 0.0)  # even nearby
    return undetermined | {
        name: far.least_rise(fit, name, partial(rise_at, name))
        for name in best.values
        if name not in undetermined
    }


def _chance_in_noise(space: SearchSpace, fit: GroupFit, piece: Piece, best: Minimum) -> float:
    """About how often noise would gain as much from this piece, given the many places that were tried."""
    searched = is_searched(space, piece)
    # A lone exponential or power law holds the flat line as an ordinary case, with a rate of zero.
    can_vanish = searched or len(piece.terms) > 1 or bool(space.design.plain) or len(space.pieces) > 1
    if not piece.terms or not can_vanish:
        return 0.0
    loss = best.loss if not space.reduced else fit.scatter.root**2

    def once(without: float) -> float:
        if without <= loss:
            return 1.0
        if_stated = math.exp((loss - without) / 2) if fit.scale.stated else 0.0
        is_known = fit.scale.stated and fit.scale.estimate is None
        return max(if_stated, 0.0 if is_known else float((loss / without) ** (fit.df / 2)))

    by_mean = (
        once(space.sample.weighted_spread**2) if len(space.pieces) == 1 and not space.design.fixed else 0.0
    )
    if fit.df > 20 and any(
        abs(fit.values[t.amplitude]) > 10 * (fit.stderr[t.amplitude] or math.inf) for t in piece.terms
    ):
        return by_mean
    without = space.at(fit.values, pieces=space.others(piece), every_row=True)
    return max(by_mean, _tries(space, fit, piece) * once(without.loss) if without else 0.0)


def _tries(space: SearchSpace, fit: GroupFit, piece: Piece) -> float:
    """A bend hardly changes from one row to the next, where a peak, a jump or a wave is a fresh chance at
    each.

    Unevenly spaced rows support faster waves, and so give a wave more chances still.
    """
    bends = [each for term in piece.terms for each in breakpoints_of(term.columns[0])]
    if bends and len(piece.names) == 1 and not any(each.jumps for each in bends):
        return _TRIES_OF_A_BEND
    if not is_searched(space, piece):
        return 1
    carriers = (space.roles.waves[name][1] for name in piece.names if name in space.roles.waves)
    radians = (space.limit(each) * np.ptp(compute(each, space.rows.variables, {})) for each in carriers)
    return max([2 * fit.scores.n, *(float(each) / 2 for each in radians if math.isfinite(each))])


def _rivals(
    problem: GroupProblem, space: SearchSpace, fit: GroupFit, best: Minimum, others: Sequence[Minimum]
) -> Iterator[Note]:
    assert fit.noise
    for other in others:
        is_as_good = abs(other.loss - best.loss) <= AS_GOOD * fit.noise**2
        if not is_as_good or space.same_loss(other.loss, best.loss, 1e-7) or space.is_alias(other.values):
            continue
        own, values = (conventional(space, each.values, problem.allows) for each in (best, other))
        apart = [name for name in own if abs(values[name] - own[name]) > 3 * (fit.stderr[name] or math.inf)]
        if apart and problem.allows(values):
            yield rival_note({name: values[name] for name in apart})


def rival_note(values: Values) -> Note:
    finding = "another fit is about as good, with {values}: the data cannot choose between them"
    return Note("rival", Severity.WARNING, finding, {"values": values})


def steered_note(values: Values) -> Note:
    finding = "a better fit exists, with {values}: this one stays near your starting values"
    return Note("steered", Severity.WARNING, finding, {"values": values})


def _has_pole(space: SearchSpace, fit: GroupFit) -> bool:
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
