"""Candidates for the parameters of differential equations, in the data's own units.

A rate's term matters if it changes its state noticeably by the time of some row. So each candidate draws a
value for every state, and each term is matched to its state over such a time. Rows that are spread over
orders of magnitude in time then give rates that are too.
"""

from collections.abc import Collection

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.search.seeds import Seeder
from handfit.fitting.search.systems.series import Observations
from handfit.model import Expression, Values
from handfit.model.program import compute
from handfit.model.systems.rates import TIME, constant, state
from handfit.model.systems.system import LEAST_AMOUNT
from handfit.model.tree import (
    Apply,
    Computed,
    Node,
    Parameter,
    children,
    parameters_of,
    rewrite,
    terms_of,
    variables_of,
    walk,
)


def _as_written(node: Node) -> Node | None:
    """Without the floor under a power's base, which would be taken for a threshold among the rows."""
    is_floor = isinstance(node, Apply) and node.operands[1:] == (LEAST_AMOUNT,)
    return rewrite(children(node)[0], _as_written) if is_floor else None


class SystemSeeder(Seeder):
    """To the seeder of formulas, a state is one more parameter whose value is held."""

    def __init__(self, seen: Observations, held: Values, count: int, random: np.random.Generator) -> None:
        super().__init__(seen.rows, np.ones(len(seen.rows)), held, count, random, self._fastest)
        self._seen, self._operands = seen, seen.solution.operands
        self._states = [Parameter(f"[{index}]") for index in range(len(seen.equations.outputs))]
        self._starts = self._operands[1 : 1 + len(self._states)]
        self._measured = self._measured_states()
        self._may_be_negative = any(each.min() < -0.3 * each.max() for each in self._measured.values())

    def candidates(self, names: Collection[str], positive: float) -> dict[str, Floats]:
        """`positive` is the chance that a constant of a rate is, as nearly all are."""
        sizes = self._sizes()
        for index, start in enumerate(self._starts):
            self.values[self._states[index].name] = sizes[index] * self._decades(-0.7, 0)
            self._match(start, self._starting_value(index, sizes[index], positive))
        for size, rate in zip(sizes, self._rates(), strict=True):
            for _, term in terms_of(rate):
                unknown = self._unknown(term)
                self._shape(term)
                self._match(term, size * self._pace())
                for name in unknown:
                    self.values[name] = np.abs(self.values[name]) * self._signs(positive)
        for tree, rows in self._seen.responses:
            y = self._rows.y[rows]
            for sign, term in terms_of(rewrite(tree, self._as_state)):
                has_state = any(node in self._states for node in walk(term))
                self._shape(term)
                self._match(
                    term,
                    np.ptp(y) * self._decades(-0.7, 0.3) * self._signs(min(positive, 0.8))
                    if has_state
                    else sign * self._random.choice(y, self._count),
                )
        return {name: np.broadcast_to(self.values.get(name, 1.0), self._count) for name in names}

    def _fastest(self, carrier: Node) -> float:
        return float(np.pi * len(self._rows) / (self._seen.elapsed[-1] or 1.0))

    def _as_state(self, node: Node) -> Node | None:
        return self._states[node.output] if isinstance(node, Computed) else None

    def _rates(self) -> list[Node]:
        meanings: dict[Node, Node] = {TIME: self._operands[0]}
        meanings |= {state(index): each for index, each in enumerate(self._states)}
        meanings |= {constant(place): each for place, each in enumerate(self._operands[1:])}
        plain = (rewrite(tree, _as_written) for tree in self._seen.equations.rates.trees)
        return [rewrite(tree, meanings.get) for tree in plain]

    def _measured_states(self) -> dict[int, Floats]:
        """The readings, in order of time, of each state that is measured as it is or as its logarithm."""
        found = {}
        for tree, rows in self._seen.responses:
            plain = rewrite(tree, lambda node: state(node.output) if isinstance(node, Computed) else None)
            outputs = [node.output for node in walk(tree) if isinstance(node, Computed)]
            if len(outputs) == len(variables_of(plain)) == 1 and not parameters_of(plain):
                y = self._rows.y[rows]
                readings = y if isinstance(tree, Computed) else Expression(plain).inverse(y)
                if readings is not None and np.isfinite(readings).all() and readings.any():
                    found[outputs[0]] = readings
        return found

    def _sizes(self) -> list[Floats]:
        """A state that is not measured is as large as its start, as the equations imply, or as another."""
        sizes = {index: float(np.abs(each).max()) for index, each in self._measured.items()}
        for index, start in enumerate(self._starts):
            if not self._unknown(start) and (
                size := np.abs(compute(start, self._rows.variables, self.values)).max()
            ):
                sizes.setdefault(index, float(size))
        known = [*sizes.values()] or [float(np.abs(self._rows.y).max()) or 1.0]
        found = {index: np.full(self._count, size) for index, size in sizes.items()}
        for index in range(len(self._states)):
            self._follow_known_terms(found)
            if index not in found:
                ratio = self._either(0.7, self._decades(-0.5, 0.7), self._decades(-2, 2))
                found[index] = self._random.choice(known, self._count) * ratio
        return [found[index] for index in range(len(self._states))]

    def _follow_known_terms(self, sizes: dict[int, Floats]) -> None:
        """A term with no constant of its own ties the size of one state to another's, as dX/dt = V does."""
        for index, rate in enumerate(self._rates()):
            for _, term in terms_of(rate):
                self.values |= {self._states[each].name: size for each, size in sizes.items()}
                unknown = list(map(Parameter, self._unknown(term)))
                if index not in sizes and not unknown:
                    sizes[index] = np.abs(self._usable(self._at(term, self._partner))) / self._pace()
                elif index in sizes and len(unknown) == 1 and unknown[0] in self._states:
                    self._match(term, sizes[index] * self._pace())
                    sizes[self._states.index(unknown[0])] = np.abs(self.values[unknown[0].name])

    def _starting_value(self, index: int, size: Floats, positive: float) -> Floats:
        anywhere = size * self._either(0.6, self._decades(-0.5, 0.3), self._decades(-3, 0))
        if index not in self._measured:
            return anywhere * self._signs(0.5 if self._may_be_negative else positive)
        earliest = self._random.choice(self._measured[index][:2], self._count)
        is_near = self._seen.elapsed[0] <= 0.02 * self._seen.elapsed[-1]
        return self._either(0.85 if is_near else 0.6, earliest * self._decades(-0.1, 0.1), anywhere)

    def _pace(self) -> Floats:
        """One over the time of a row; or for an oscillation, about its frequency."""
        times = self._seen.elapsed[self._seen.elapsed > 0]
        if not len(times):
            return np.ones(self._count)
        by_row = self._either(0.85, self._decades(-0.5, 0.7), self._decades(-1.5, 1.3))
        by_swings = np.pi * self._seen.swings / times[-1] * self._decades(-0.6, 0.4)
        share = 0.7 if self._seen.swings > 2 else 0.1
        return self._either(share, by_swings, by_row / self._random.choice(times, self._count))
