"""The position of a jump in the curve. Anywhere between the same two rows it gives the same fit, so it has no
derivative.

It is put half way between those rows, and the errors of the other parameters take it as known.
"""

from collections.abc import Collection

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.fitting.breakpoints import breakpoints_of
from handfit.fitting.descent import Descent, Points
from handfit.fitting.linear.design import Design
from handfit.fitting.sample import Sample
from handfit.model import Values

_NEIGHBOURS = 5
_SWEEPS = 20


def _nearest_crossings(design: Design, sample: Sample, values: Values, name: str) -> tuple[Floats, Floats]:
    """The nearest values of a parameter, below and above its own, at which a jump passes a row."""
    jumps = [each for each in breakpoints_of(design.nonlinear_tree) if each.jumps and name in each.names]
    below = above = np.empty(0)
    for chunk in sample.chunks():
        for jump in jumps:
            found = jump.crossing_at_each_row(name, chunk.variables, values)
            below = np.union1d(below, found[found <= values[name]])[-_NEIGHBOURS:]
            above = np.union1d(above, found[found > values[name]])[:_NEIGHBOURS]
    return below, above


def jump_positions(names: Collection[str], design: Design, sample: Sample, values: Values) -> frozenset[str]:
    """Of parameters that the derivatives leave undetermined, those that place a real jump between rows."""
    return frozenset(name for name in names if _is_jump(design, sample, values, name))


def _is_jump(design: Design, sample: Sample, values: Values, name: str) -> bool:
    below, above = _nearest_crossings(design, sample, values, name)
    if not len(below) or not len(above):
        return False

    def change(edge: float, distance: float) -> float:
        before, after = ({**values, name: edge + side * distance} for side in (-1, 1))
        rest = design.rest.evaluate
        changes = (rest(chunk.variables, after) - rest(chunk.variables, before) for chunk in sample.chunks())
        return max(float(np.abs(each).max()) for each in changes)

    # Across a mere bend the curve changes in proportion to the distance. Across a jump it does not.
    distance, rounding = 1e-3 * (above[0] - below[-1]), 1e-12 * float(np.abs(sample.y).max())
    return any(
        change(edge, distance) > max(0.5 * change(edge, 10 * distance), rounding)
        for edge in (below[-1], above[0])
    )


def centre_jumps(descent: Descent, found: Points) -> Points:
    """With each jump in the middle of the best gap nearby. The descent holds the jumps where they are."""
    (block,) = descent.stack.blocks
    design, sample = block.design, block.problem.sample
    for _ in range(_SWEEPS):
        before = found.losses[0]
        for name in (each for each in design.free if each in block.held):
            point = found.coordinates[0, 0]
            edges = np.concatenate(_nearest_crossings(design, sample, descent.stack.values(0, point), name))
            middles = (edges[1:] + edges[:-1]) / 2
            if not len(middles):
                continue
            starts = np.tile(point, (len(middles), 1))
            starts[:, design.coordinates.index(name)] = middles
            tried = descent.run(descent.at(starts))
            losses = descent.feasible_losses(tried)
            if losses.min() <= found.losses[0] * (1 + 1e-9) + 1e-24:
                found = tried.take(losses.argmin(axis=0, keepdims=True))
        if found.losses[0] >= before * (1 - 1e-9):
            break
    return found


def rows_beside_jumps(jumps: Collection[str], design: Design, sample: Sample, values: Values) -> Mask:
    """The rows without which a jump might be put elsewhere."""
    beside = np.zeros(len(sample), dtype=bool)
    for name in jumps:
        edges = np.concatenate(_nearest_crossings(design, sample, values, name))
        for jump in breakpoints_of(design.nonlinear_tree):
            if jump.jumps and name in jump.names:
                found = jump.crossing_at_each_row(name, sample.variables, values)
                beside |= (edges[0] <= found) & (found <= edges[-1])
    return beside
