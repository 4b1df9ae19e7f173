"""Where a curve bends or jumps from one piece to the next, and the values at which that passes a row."""

from collections.abc import Collection, Iterator

import numpy as np

from handfit.arrays import Floats
from handfit.model import Values, Variables
from handfit.model.calculus import derivative
from handfit.model.functions import COMPARISONS
from handfit.model.program import Program, row_count
from handfit.model.tree import Apply, Call, Node, Parameter, parameters_of, subtract, variables_of, walk

_NEWTON_STEPS = 12


class Breakpoint:
    """A comparison, a min, a max, an abs or a sign. It switches where `difference` passes zero."""

    def __init__(self, difference: Node, jumps: bool) -> None:
        self.difference, self.jumps = difference, jumps
        self.names = parameters_of(difference)
        self._programs = {
            name: Program([difference, derivative(difference, Parameter(name))]) for name in self.names
        }

    @np.errstate(all="ignore")
    def crossing_at_each_row(self, name: str, variables: Variables, values: Values) -> Floats:
        """The value of one parameter that puts the break on that row; NaN where none is found."""
        program, found = self._programs[name], np.full(row_count(variables), values[name], dtype=float)
        for _ in range(_NEWTON_STEPS):
            difference, slope = program(variables, {**values, name: found})
            step = np.where(difference == 0, 0.0, difference / slope)
            found = found - step
            unsettled = np.abs(step) > 1e-12 * (np.abs(found) + abs(values[name]))
            if not unsettled.any():
                break
        return np.where(unsettled | np.isinf(found), np.nan, found)


def breakpoints_of(tree: Node) -> list[Breakpoint]:
    """Those whose place among the rows depends on a parameter."""
    found = dict.fromkeys(_switches(tree))
    return [Breakpoint(node, jumps) for node, jumps in found if variables_of(node) and parameters_of(node)]


def _switches(tree: Node) -> Iterator[tuple[Node, bool]]:
    for node in walk(tree):
        match node:
            case Apply(function, (left, right)) if function in (*COMPARISONS, "min", "max"):
                yield subtract(left, right), function in COMPARISONS
            case Call("abs" | "sign" as function, operand):
                yield operand, function == "sign"


def crossings(breaks: Collection[Breakpoint], name: str, variables: Variables, values: Values) -> Floats:
    """In rising order, the values of one parameter at which a break passes a row."""
    found = np.concatenate(
        [each.crossing_at_each_row(name, variables, values) for each in breaks if name in each.names]
    )
    return np.unique(found[np.isfinite(found)])
