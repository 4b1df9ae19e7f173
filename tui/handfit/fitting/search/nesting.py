"""Whether one model holds another as a special case, found by trying rather than by name."""

import itertools
from collections.abc import Sequence

import numpy as np

from handfit.fitting.group_fit import GroupFit
from handfit.fitting.sample import Sample, length
from handfit.fitting.search.space import SearchSpace
from handfit.model import Values
from handfit.progress import Progress

_PROBE_ROWS = 24
_MOST_TRIALS = 8_000
_SAME = 3e-11  # of the curve's length
_FINALISTS = 8


@np.errstate(all="ignore")
def largest_contained(
    fit: GroupFit, others: Sequence[GroupFit], sample: Sample, progress: Progress
) -> GroupFit | None:
    """Of the fits with fewer parameters, the largest whose curve this model can give exactly.

    Its linear parameters are solved. The others are tried at 0, at 1, and at the values of the two fits.
    """
    simpler = [
        each
        for each in others
        if len(each.free) < len(fit.free)
        and set(each.model.variables) <= set(fit.model.variables)
        and len(each.jumps) <= len(fit.jumps)  # between two rows, any steep curve would pass for a step
    ]
    if not simpler:
        return None
    rows = sample.thinned(2_000)
    if rows.variables:
        rows = rows.take(np.unique(np.column_stack([*rows.variables.values()]), axis=0, return_index=True)[1])
    if not fit.linear:
        rows = rows.thinned(max(_PROBE_ROWS, 8 * len(fit.free)))
    space = SearchSpace(fit.design, Sample(rows.variables, fit.curve(rows.variables)), progress)
    in_order = sorted(simpler, key=lambda each: (-len(each.free), each.scores.root_loss))
    return next((other for other in in_order if _can_give(space, fit, other)), None)


def _can_give(space: SearchSpace, fit: GroupFit, other: GroupFit) -> bool:
    variables = space.rows.variables
    # Its best curve will not do, since that may be a special one: a parabola that is all but straight.
    shapers = [name for name in other.design.nonlinear if not other.model.is_linear([name])]
    moved = {name: other.values[name] + 0.37 * (other.stderr[name] or 0) for name in shapers}
    values = {**other.values, **moved}
    curve = other.curve(variables, values)
    if other.linear and other.free:
        columns = other.design.gradients(variables, other.values)
        shares = (1 + np.arange(len(columns)) / 7) / np.linalg.norm(columns, axis=1)
        curve = curve + (length(curve) or 1.0) * (shares @ columns)
    if not (size := length(curve)) < np.inf:
        return False
    rows, names, limit = Sample(variables, curve), space.whole.names, _SAME * size
    if not names:
        return length(space.whole.residuals(rows, {})) <= limit
    theirs = list(moved.values())
    pool = [*theirs, 0.0, 1.0]
    if len(names) <= 3:
        pool += [-1.0, 0.5, *(form for value in theirs if value for form in (-value, 1 / value, -1 / value))]
    choices = [list(dict.fromkeys([*pool, fit.values[name]])) for name in names]
    trials = [*_by_name(names, fit, values), *itertools.islice(itertools.product(*choices), _MOST_TRIALS)]
    losses = space.whole.screen(rows, {}, dict(zip(names, np.array(trials).T, strict=True)), space.pulse)
    # The screen subtracts large sums, and so cannot tell a near miss from an exact match.
    finalists = (
        dict(zip(names, trials[place], strict=True))
        for place in np.argsort(losses, kind="stable")[:_FINALISTS]
    )
    return bool(losses.min() < 1e-10 * size * size) and any(
        length(space.whole.residuals(rows, trial)) <= limit for trial in finalists
    )


def _by_name(names: Sequence[str], fit: GroupFit, values: Values) -> list[tuple[float, ...]]:
    """For sums, which have too many parameters to try every way: like names take like values."""
    theirs = {f"{name}1": value for name, value in values.items()} | dict(values)
    return [
        tuple(theirs.get(name, fit.values[name] if rest is None else rest) for name in names)
        for rest in (None, 0.0, 1.0)
    ]
