"""Moving a breakpoint or a step from gap to gap between the rows, which no descent can do.

A step's position has no derivative, and a breakpoint has a minimum of its own in many gaps.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.breakpoints import Breakpoint, breakpoints_of, crossings
from handfit.fitting.search.minimising import FOLLOWING, Minimum
from handfit.fitting.search.space import SearchSpace, picked
from handfit.fitting.search.thinning import ALL_ROWS_UP_TO
from handfit.model import Values
from handfit.model.program import compute

_GAPS_AT_ONCE = 250
_SWEEPS = 8
_NEIGHBOURS = 2
_JOINT_MOVES = 300


def scanned(space: SearchSpace, best: Minimum, *, only_jumps: bool = False) -> Minimum:
    """The lowest minimum that moving the breaks, one after another, leads to."""
    breaks = [each for each in breakpoints_of(space.design.nonlinear_tree) if each.jumps or not only_jumps]
    names = {
        name: None
        for each in breaks
        for name in each.names
        if each.jumps or len(each.names) == 1 or name in space.roles.positions
    }
    for _ in range(_SWEEPS if names else 0):
        before = best
        for name in names:
            best = _lowest(best, _along(space, breaks, name, best.values))
        for each in breaks:
            if each.jumps and len(each.names) > 1:
                best = _lowest(best, _together(space, each, best.values))
        if space.same_loss(best.loss, before.loss, 1e-7):
            break
    return best


def _lowest(best: Minimum, others: Iterable[Minimum | None]) -> Minimum:
    return min([best, *filter(None, others)], key=lambda minimum: minimum.loss)


def _along(space: SearchSpace, breaks: Sequence[Breakpoint], name: str, values: Values) -> Iterator[Minimum]:
    """Descents from the best gaps and from those nearby, and with the break held beside the nearest rows."""
    edges = crossings(breaks, name, space.rows.variables, values)
    middles = (edges[1:] + edges[:-1]) / 2
    if not len(middles):
        return
    here = int(np.clip(np.searchsorted(edges, values[name]) - 1, 0, len(middles) - 1))
    nearby = range(max(0, here - _NEIGHBOURS), min(len(middles), here + _NEIGHBOURS + 1))
    gaps = dict.fromkeys([*nearby, *_best_gaps(space, name, values, middles)])
    yield from space.descend_all(picked(values, {name: middles}, gaps), FOLLOWING)
    besides = edges + 1e-7 * (middles[here] - edges)
    yield from space.descend_all(picked(values, {name: besides}, (here, here + 1)), FOLLOWING, [name])


def _best_gaps(space: SearchSpace, name: str, values: Values, middles: Floats) -> list[int]:
    """Of many gaps, evenly spread ones are tried first, and then all that lie around the best of those."""
    stride = -(-len(middles) // _GAPS_AT_ONCE)
    gaps = np.arange(0, len(middles), stride)
    losses = space.screen(values, {name: middles[gaps]})
    if stride > 1:
        around = gaps[np.argsort(losses)[:4], None] + np.arange(-stride, stride + 1)
        gaps = np.unique(np.clip(around, 0, len(middles) - 1))
        losses = space.screen(values, {name: middles[gaps]})
    return [int(gap) for gap in gaps[np.argsort(losses)[:3]]]


def _together(space: SearchSpace, jump: Breakpoint, values: Values) -> list[Minimum]:
    """Small random moves of all its parameters. Only that moves one edge of abs(x - x0) < w alone."""
    random, candidates = space.random, {}
    sizes = 10 ** random.uniform(-0.5, 1, _JOINT_MOVES)
    for name in jump.names:
        distances = np.sort(np.abs(crossings([jump], name, space.rows.variables, values) - values[name]))
        gap = distances[:4].max(initial=0.0)
        candidates[name] = values[name] + gap * sizes * random.normal(0, 0.5, _JOINT_MOVES)
    pick = int(space.screen(values, candidates).argmin())
    return space.descend_all(picked(values, candidates, [pick]), FOLLOWING)


def on_every_row(space: SearchSpace, best: Minimum) -> Minimum:
    """The search saw a few rows for many, so place each jump again among the rows that lie nearest to it."""
    breaks, sample = breakpoints_of(space.design.nonlinear_tree), space.sample
    jumps = [each for each in breaks if each.jumps]
    if not space.reduced or not jumps:
        return best
    near, far = ALL_ROWS_UP_TO * 2 // 3 // len(jumps), ALL_ROWS_UP_TO // 4
    picks = [np.arange(0, len(sample), -(-len(sample) // far))]
    for jump in jumps:
        distances = np.abs(compute(jump.difference, sample.variables, best.values))
        picks.append(np.argpartition(distances, near)[:near])
    closer = SearchSpace(space.design, sample.take(np.unique(np.concatenate(picks))), space.pulse)
    start = closer.descend(best.values, FOLLOWING)
    return _lowest(best, [start and space.polished(scanned(closer, start).values)])
