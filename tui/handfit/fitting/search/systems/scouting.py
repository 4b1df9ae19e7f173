"""Minima of the rough solution, from many candidates at once."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.descent import Block, Descent, Stack, batch_of
from handfit.fitting.linear.design import Design
from handfit.fitting.parameters import ParameterSpec
from handfit.fitting.problem import GroupProblem
from handfit.fitting.sample import Sample
from handfit.fitting.search.exploration import promising
from handfit.fitting.search.roles import Roles
from handfit.fitting.search.systems.seeds import SystemSeeder
from handfit.fitting.search.systems.series import Observations
from handfit.model import Model, Values
from handfit.model.tree import (
    Call,
    Computed,
    Node,
    Number,
    Parameter,
    multiply,
    parameters_of,
    rewrite,
    substitute,
    with_values,
)
from handfit.progress import Progress

_CANDIDATES, _SCOUTS, _FEWEST_SCOUTS = 1_000, 36, 12
_STIFFNESSES = (
    2e-2,
    3e-3,
    3e-4,
)  # for each stage, what moving by a factor of e costs, as a share of the loss
_ITERATIONS = 5  # in each stage
_FIRST_SWINGS, _LENGTHENING = 2.0, 1.8


@dataclass(frozen=True, eq=False)
class Scout:
    values: Values
    point: Floats
    loss: float


class SystemSpace:
    """A parameter is a scale times sinh of its coordinate: it moves by ratios, yet can pass zero."""

    roles, mirrored = Roles(), frozenset[str]()  # a system has none, but `FarValues` asks

    def __init__(self, problem: GroupProblem, progress: Progress) -> None:
        self.problem, self.names, self._progress = problem, problem.free, progress
        tree = with_values(problem.model.tree, problem.fixed)
        self.seen = Observations(tree, problem.objective.stand_in(problem.sample))
        self._random = np.random.default_rng(0)
        self._survey = self._draw({}, 200, 1.0)

    def typical(self, name: str) -> tuple[float, float]:
        """A small and a large size."""
        sizes = np.abs(self._survey[name])
        small, large = np.quantile(sizes[np.isfinite(sizes)], [0.1, 0.9]).tolist()
        return small, large

    def scouts(self, held: Values, *, positive: float, by_spans: bool) -> list[Scout]:
        """The best first. `held` are where every candidate starts, and `positive` is as for the seeder."""
        drawn = self._draw(held, _CANDIDATES if held.keys() < set(self.names) else 1, positive)
        points = np.arcsinh(np.array([drawn[name] for name in self.names]).T / self._scales)
        *early, whole = self._spans() if by_spans else [self.seen.rows]
        first = early[0] if early else whole
        residuals = first.weigh(first.y - batch_of(self._design).curves(points)(first.variables))
        losses = np.where(self._allowed(drawn), np.vecdot(residuals, residuals), np.inf)
        losses[np.isnan(losses)] = np.inf
        picks = [*np.argsort(losses)[: _SCOUTS // 4].tolist(), *promising(drawn, losses)]
        points = points[list(dict.fromkeys(picks))[:_SCOUTS]]

        stages = [(rows, _STIFFNESSES[0]) for rows in early] + [(whole, each) for each in _STIFFNESSES]
        for stage, (rows, stiffness) in enumerate(stages):
            points, losses = self._descended(points, rows, stiffness)
            best = np.argsort(losses)[: int(np.isfinite(losses).sum())]
            kept = best[: max(2 * len(best) // 3, _FEWEST_SCOUTS)] if stage >= len(early) else best
            points, losses = points[kept], losses[kept]
            if not len(points):
                break
        return [
            Scout(dict(zip(self.names, (self._scales * np.sinh(point)).tolist(), strict=True)), point, loss)
            for point, loss in zip(points, losses.tolist(), strict=True)
        ]

    def _draw(self, held: Values, count: int, positive: float) -> dict[str, Floats]:
        """A value beyond a bound is drawn again between the bounds, or else mirrored in it."""
        drawn = SystemSeeder(self.seen, held, count, self._random).candidates(self.names, positive)
        for each in (each for each in self.problem.parameters if not each.fixed):
            low, high, values = float(each.low), float(each.high), drawn[each.name]
            if math.isfinite(high - low):
                inside = self._random.uniform(low, high, count)
            else:
                inside = low + np.abs(values) if low > -math.inf else high - np.abs(values)
            drawn[each.name] = np.where((low <= values) & (values <= high), values, inside)
        return drawn

    def _allowed(self, drawn: dict[str, Floats]) -> Floats:
        """Those that keep the orders, unless none does."""
        margins = [each.margin({**self.problem.fixed, **drawn}) for each in self.problem.constraints]  # type: ignore[dict-item]
        is_allowed = (np.array([np.zeros(len(drawn[self.names[0]])), *margins]) >= 0).all(axis=0)
        return np.asarray(is_allowed | ~is_allowed.any())

    def _spans(self) -> list[Sample]:
        """Ever more of the first rows, and then all."""
        rows, spans = self.seen.rows, []
        count = max(len(rows) * min(_FIRST_SWINGS / self.seen.swings, 0.35), len(self.names) + 2)
        while count < 0.8 * len(rows):
            spans.append(rows.take(slice(round(count))))
            count *= _LENGTHENING
        return [*spans, rows]

    def _descended(self, points: Floats, rows: Sample, stiffness: float) -> tuple[Floats, Floats]:
        """A weak pull towards where each began stops a barely determined parameter flying off."""
        problem = GroupProblem(self._design.model, rows, self._limits)
        stack = Stack([Block(problem, self._design)], self.names, self._progress)
        start = Descent(stack).at(points, np.arange(len(points)))
        centres, weights = start.coordinates[:, 0], np.sqrt(stiffness * np.nan_to_num(start.losses, posinf=0))

        def pull(coordinates: Floats, cases: Ints) -> Floats:
            identity = np.broadcast_to(np.eye(stack.size), (len(cases), stack.size, stack.size))
            system = np.concatenate([identity, (centres[cases] - coordinates)[..., None]], axis=2)
            return np.asarray(system * weights[cases, None, None])

        found = Descent(stack, background=pull).run(start, 0.03, _ITERATIONS)
        return found.coordinates[:, 0], found.block_losses[:, 0] * stack.units[0] ** 2

    @cached_property
    def _scales(self) -> Floats:
        """Below its scale a parameter moves by steps. A starting value or an offset may well change sign."""
        in_rates = {
            name
            for each in self.seen.solution.operands[1 + len(self.seen.equations.outputs) :]
            for name in parameters_of(each)
        }
        return np.array(
            [
                0.01 * self.typical(name)[0] if name in in_rates else 0.02 * self.typical(name)[1]
                for name in self.names
            ]
        )

    @cached_property
    def _limits(self) -> tuple[ParameterSpec, ...]:
        free = (each for each in self.problem.parameters if not each.fixed)
        return tuple(
            ParameterSpec(each.name, low=math.asinh(each.low / scale), high=math.asinh(each.high / scale))
            for each, scale in zip(free, self._scales.tolist(), strict=True)
        )

    @cached_property
    def _design(self) -> Design:
        rough = replace(self.seen.equations, grid=self.seen.grid)
        tree = rewrite(
            self.seen.tree, lambda node: replace(node, routine=rough) if isinstance(node, Computed) else None
        )
        scaled: dict[str, Node] = {
            name: multiply(Number(scale), Call("sinh", Parameter(name)))
            for name, scale in zip(self.names, self._scales.tolist(), strict=True)
        }
        model = Model(self.problem.model.response, substitute(tree, scaled))
        return Design(model, {}, self.seen.rows, self._progress, unmixed=self.names)
