"""The right sides of differential equations and their derivatives, for many members at once.

A member is one set of starting values and constants. Arrays of members have a line for each.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from handfit.arrays import Floats
from handfit.model.calculus import derivative
from handfit.model.functions import COMPARISONS, JUMP
from handfit.model.program import Program
from handfit.model.tree import (
    ZERO,
    Apply,
    Call,
    Node,
    Parameter,
    Variable,
    divide,
    negate,
    rewrite,
    subtract,
    variables_of,
    walk,
)

TIME = Variable("time")


def state(index: int) -> Variable:
    return Variable(f"state {index}")


def constant(place: int) -> Parameter:
    """By its place in a member, where the constants follow the starting values."""
    return Parameter(str(place))


@dataclass(frozen=True)
class Rates:
    """Each state's rate of change, in terms of `TIME`, each `state` and each `constant`."""

    trees: tuple[Node, ...]

    def __len__(self) -> int:
        return len(self.trees)

    def at(self, time: Floats, states: Sequence[Floats], member: Sequence[Floats]) -> list[Floats]:
        return _program(self, (), by_state=False)(_variables(time, states), _constants(member))

    def table(
        self, members: Floats, by: Sequence[int] = (), *, by_state: bool = False
    ) -> tuple[Floats, Callable[[float, Floats], None]]:
        """An array of shape (members, lines, states), and what fills it for a time and the members' states.

        Its lines are the rates, their derivatives by the places in `by`, and then those by each state.
        """
        count, size = len(members), len(self)
        table = np.zeros((count, 1 + len(by) + size * by_state, size))
        time, states = np.zeros(()), np.zeros((size, count))
        run = _program(self, tuple(by), by_state=by_state).in_place(
            _variables(time, list(states)), _constants(list(members.T)), list(table.reshape(count, -1).T)
        )

        def fill(now: float, values: Floats) -> None:
            time[()], states[...] = now, values.T
            run()

        return table, fill

    def of_one(self, member: Floats) -> Callable[[list[float]], list[float]]:
        """The rates of one member, from a list of its states and then the time."""
        keys = [*(state(index).key for index in range(len(self))), TIME.key]
        return _program(self, (), by_state=False).on_floats(keys, _constants(member.tolist()))  # type: ignore[arg-type]

    @cached_property
    def has_moving_jumps(self) -> bool:
        """Whether a rate jumps at a time that the constants move. The sensitivity equations miss that."""
        leaves = {
            node for tree in self.trees for node in walk(tree) if isinstance(node, Parameter | Variable)
        }
        slopes = (derivative(tree, leaf) for tree in self.trees for leaf in leaves - {TIME})
        return any(isinstance(node, Call) and node.function == JUMP for each in slopes for node in walk(each))

    def switch_times(self, members: Floats) -> Floats:
        """When a comparison with the time turns, as at either end of an infusion."""
        found = self._switches({}, _constants(list(members.T)))
        times = np.unique(np.concatenate([np.empty(0), *map(np.atleast_1d, found)]))
        return np.asarray(times[np.isfinite(times)])

    @cached_property
    def _switches(self) -> Program:
        times = []
        for node in (node for tree in self.trees for node in walk(tree)):
            if isinstance(node, Apply) and node.function in (*COMPARISONS, "min", "max"):
                difference = subtract(*node.operands)
                slope = derivative(difference, TIME)
                if variables_of(difference) == (TIME.key,) and not variables_of(slope):
                    at_zero = rewrite(difference, lambda each: ZERO if each == TIME else None)
                    times.append(negate(divide(at_zero, slope)))
        return Program(times)


def _variables(time: Floats, states: Sequence[Floats]) -> dict[str, Floats]:
    return {TIME.key: time, **{state(index).key: each for index, each in enumerate(states)}}


def _constants(member: Sequence[Floats]) -> dict[str, Floats]:
    return {constant(place).name: each for place, each in enumerate(member)}


@lru_cache(maxsize=64)
def _program(rates: Rates, by: tuple[int, ...], *, by_state: bool) -> Program:
    leaves = [*map(constant, by), *map(state, range(len(rates) * by_state))]
    return Program([*rates.trees, *(derivative(tree, leaf) for leaf in leaves for tree in rates.trees)])
