"""The rows of a system as series in time, and what they show before anything is fitted."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.fitting.sample import Sample
from handfit.model.program import compute
from handfit.model.systems.equations import DifferentialEquations
from handfit.model.tree import Apply, Computed, Indicator, Node, parameters_of, variables_of, walk

_MOST_ROWS = 400
_MOST_NODES = 30  # times of rows that a step must end on
_LEAST_STEPS, _STEPS_PER_SWING, _MOST_STEPS = 20, 10, 400
_GROWTH = 1.6  # of the time, in one step
_FIRST_STEPS = (0.02, 0.1, 0.3, 0.6)  # as shares of the first row's time, for a transient before it


@dataclass(frozen=True, eq=False)
class Series:
    """The rows of one response under one condition, in order of time."""

    tree: Node
    places: Ints


class Observations:
    """`tree` has the fixed values in it. `rows` are few and in order of time."""

    def __init__(self, tree: Node, sample: Sample) -> None:
        self.tree = tree
        self.solution = next(node for node in walk(tree) if isinstance(node, Computed))
        assert isinstance(self.solution.routine, DifferentialEquations)
        self.equations = self.solution.routine
        (self._time_key,) = variables_of(self.solution.operands[0])
        rows = sample.take(
            np.lexsort((sample.y, *sample.variables.values(), sample.variables[self._time_key]))
        )
        if len(rows) > _MOST_ROWS:  # at random, since every so many rows could all be of one response
            rows = rows.take(np.sort(np.random.default_rng(0).choice(len(rows), _MOST_ROWS, replace=False)))
        self.rows = rows
        self.elapsed: Floats = rows.variables[self._time_key] - self.equations.start

    @cached_property
    def series(self) -> list[Series]:
        conditions = [each for key, each in self.rows.variables.items() if key != self._time_key]
        kinds = np.unique([np.zeros(len(self.rows)), *conditions], axis=1, return_inverse=True)[1]
        return [
            Series(tree, np.flatnonzero(here & (kinds == kind)))
            for tree, here in self.responses
            for kind in np.unique(kinds[here])
        ]

    @cached_property
    def responses(self) -> list[tuple[Node, Mask]]:
        """Each one's tree and rows."""

        def branches(tree: Node, among: Mask) -> Iterator[tuple[Node, Mask]]:
            match tree:
                case Apply("ifelse", (Indicator(key, index), then, otherwise)):
                    is_met = self.rows.variables[key] == index
                    yield from branches(then, among & is_met)
                    yield from branches(otherwise, among & ~is_met)
                case _ if among.any():
                    yield tree, among

        return list(branches(self.tree, np.ones(len(self.rows), dtype=bool)))

    @cached_property
    def swings(self) -> int:
        """How often the liveliest series passes between the lower and the upper part of its range."""
        most = 1
        for each in self.series:
            y = self.rows.y[each.places]
            width = 1 + len(y) // 100
            y = np.convolve(y, np.ones(width) / width, "valid")
            low, high = np.quantile(y, [0.1, 0.9])
            sides = np.sign(y - (low + high) / 2)[np.abs(y - (low + high) / 2) > 0.15 * (high - low)]
            most = max(most, int(np.count_nonzero(np.diff(sides))))
        return most

    @cached_property
    def grid(self) -> tuple[float, ...]:
        """The steps of a rough solution."""
        times = np.unique(self.elapsed[self.elapsed > 0]) if self.elapsed[-1] > 0 else np.ones(1)
        picks = np.linspace(0, len(times) - 1, min(len(times), _MOST_NODES)).round().astype(int)
        nodes = np.unique(np.r_[times[picks], self._switch_times(times[-1])])
        longest = times[-1] / min(max(_LEAST_STEPS, _STEPS_PER_SWING * self.swings), _MOST_STEPS)
        nodes = np.r_[nodes[0] * np.array(_FIRST_STEPS), nodes]
        grid = [0.0, float(nodes[0])]
        for node in nodes[1:].tolist():
            while grid[-1] < node:
                step = min(longest, (_GROWTH - 1) * grid[-1] if node > times[0] else node)
                count = math.ceil((node - grid[-1]) / step - 0.2)
                grid.append(node if count <= 1 else grid[-1] + (node - grid[-1]) / count)
        return tuple(np.unique(self.equations.start + np.array(grid)).tolist())

    def _switch_times(self, last: float) -> Floats:
        """Those that no free parameter moves."""
        known = [
            np.nan if parameters_of(each) else compute(each, self.rows.variables, {})
            for each in self.solution.operands[1:]
        ]
        members = np.array(np.broadcast_arrays(*known, self.elapsed)[:-1]).T
        times = self.equations.rates.switch_times(members) - self.equations.start
        return times[(times > 0) & (times < last)][:_MOST_NODES]

    def correlation(self, residuals: Floats) -> float:
        """Of neighbours in time. It is near zero, or below, if the residuals are only noise."""
        products = sum(
            float(residuals[each.places[1:]] @ residuals[each.places[:-1]]) for each in self.series
        )
        return products / (float(residuals @ residuals) or 1.0)
