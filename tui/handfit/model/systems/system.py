"""A system's statements as they were written, and the curve that they give each response."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from handfit.model.systems.equations import DifferentialEquations
from handfit.model.systems.rates import TIME, Rates, constant, state
from handfit.model.tokens import quote
from handfit.model.tree import (
    Apply,
    Binary,
    Call,
    Computed,
    Indicator,
    Node,
    Number,
    Parameter,
    Variable,
    label_of,
    parameters_of,
    rewrite,
    substitute,
    variables_of,
    walk,
)
from handfit.model.writing import Plain

LEAST_AMOUNT = Number(1e-150)


class State(NamedTuple):
    """In all the trees of a system, a state is the `Variable` of its name."""

    name: str
    rate: Node
    start: Node


class Response(NamedTuple):
    name: str  # of a column, or a label in one; or y
    left: Node
    right: Node
    is_written: bool = True  # or it is a state that is measured as it is


@dataclass(frozen=True)
class System:
    responses: tuple[Response, ...]
    states: tuple[State, ...] = ()
    time: str = "x"  # as it is written
    time_key: str = "x"  # the model's variable
    start: float = 0.0
    labels_in: str = ""  # in a long table, the column whose labels name the responses
    experiments: tuple[str, ...] = ()
    own: tuple[str, ...] = ()  # the parameters that have a value for each experiment

    @cached_property
    def written_parameters(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for _, tree in self.statements() for name in parameters_of(tree)))

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return tuple(
            label_of(name, experiment)
            for name in self.written_parameters
            for experiment in (self.experiments if name in self.own else [""])
        )

    @cached_property
    def variables(self) -> tuple[str, ...]:
        curves = (self.curve(each.right) for each in self.responses)
        return tuple(dict.fromkeys(key for curve in curves for key in variables_of(curve)))

    @cached_property
    def conditions_of_rates(self) -> tuple[str, ...]:
        """The columns that the rates take as constant along a solution."""
        return tuple(dict.fromkeys(key for each in self._constants for key in variables_of(each)))

    def statements(self) -> Iterator[tuple[str, Node]]:
        """Each left side as text, with its right side."""
        writer = Plain()
        yield from ((f"d{quote(each.name)}/d{writer.variable(self.time)}", each.rate) for each in self.states)
        yield from ((f"{quote(each.name)}({writer.number(self.start)})", each.start) for each in self.states)
        yield from ((writer.text(each.left), each.right) for each in self.responses if each.is_written)

    def responses_using(self, parameter: str) -> list[str]:
        """Those whose curves change with it, directly or through any chain of states."""
        causes: set[Node] = {Parameter(parameter)}
        for _ in self.states:
            causes |= {
                Variable(each.name) for each in self.states if causes & {*walk(each.rate), *walk(each.start)}
            }
        return [each.name for each in self.responses if causes.intersection(walk(each.right))]

    def labels(self, experiment: str) -> dict[str, Node]:
        """What the written parameters stand for in one experiment."""
        return {name: Parameter(label_of(name, experiment)) for name in self.own}

    def curve(self, tree: Node, experiment: str = "") -> Node:
        """The tree with the solution in place of each state, so that it has only columns and parameters."""
        return substitute(rewrite(tree, self._solutions.get), self.labels(experiment))

    @cached_property
    def _changing(self) -> dict[Node, Node]:
        """The time and the states, as `Rates` call them."""
        states = {Variable(each.name): state(index) for index, each in enumerate(self.states)}
        return {Variable(self.time): TIME, **states}  # type: ignore[dict-item]

    @cached_property
    def _constants(self) -> tuple[Node, ...]:
        nodes = (node for each in self.states for node in walk(each.rate))
        leaves = (node for node in nodes if isinstance(node, Parameter | Variable | Indicator))
        return tuple(dict.fromkeys(leaf for leaf in leaves if leaf not in self._changing))

    @cached_property
    def _solutions(self) -> dict[Node, Node]:
        if not self.states:
            return {}
        places = {leaf: constant(place) for place, leaf in enumerate(self._constants, len(self.states))}
        renamed = (rewrite(each.rate, {**self._changing, **places}.get) for each in self.states)
        rates = Rates(tuple(rewrite(tree, of_amounts) for tree in renamed))
        names, time = tuple(each.name for each in self.states), Variable(self.time_key)
        equations = DifferentialEquations(names, rates, self.start)
        operands = (time, *(each.start for each in self.states), *self._constants)
        solutions = {Variable(name): Computed(equations, operands, index) for index, name in enumerate(names)}
        return {Variable(self.time): time, **solutions}  # type: ignore[dict-item]


def of_amounts(node: Node) -> Node | None:
    """An amount that runs out passes zero by a rounding error, and its root must not then be undefined."""
    match node:
        case Binary("^", base, Number(value)) if value.is_integer():
            return None
        case Binary("^", base) if variables_of(base):
            return replace(node, left=Apply("max", (rewrite(base, of_amounts), LEAST_AMOUNT)))
        case Call("sqrt", operand) if variables_of(operand):
            return replace(node, operand=Apply("max", (rewrite(operand, of_amounts), LEAST_AMOUNT)))
    return None
