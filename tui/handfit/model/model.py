"""A model: a response, and values and derivatives that predict it from columns and parameters.

Most are formulas, whose tree the search reads. The tree of any other holds a `Computed` node, which offers
only values and derivatives. That is all that descents, profiles, folds, bands and the hand model need.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.model.calculus import derivative, is_linear
from handfit.model.constraints import Bound, GroupLimits, Order
from handfit.model.expression import Expression
from handfit.model.program import Program, per_row, row_count
from handfit.model.systems.equations import DifferentialEquations
from handfit.model.systems.system import System
from handfit.model.tree import (
    ONE,
    Apply,
    Binary,
    Computed,
    Indicator,
    Node,
    Number,
    Parameter,
    Routine,
    Values,
    Variable,
    Variables,
    children,
    factors_of,
    label_of,
    mentions,
    parameters_of,
    terms_of,
    variables_of,
    walk,
)
from handfit.model.writing import Plain, with_numbers

_PROBES = 32

SCATTER = "S"


@dataclass(frozen=True)
class Component:
    """One summand of a sum of presets. The components' trees add up to the model's."""

    label: str
    preset: str
    """Empty for the constant that peaks stand on."""
    tree: Node
    names: Mapping[str, str] = field(hash=False)
    """From the preset's own name of a parameter or derived quantity to its name in the sum."""
    derived: tuple[str, ...] = ()
    is_peak: bool = False

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return parameters_of(self.tree)

    def evaluate(self, variables: Variables, values: Values) -> Floats:
        return per_row(self._program(variables, values)[0], variables)

    @cached_property
    def _program(self) -> Program:
        return Program([self.tree])


class Derived(NamedTuple):
    """A quantity that is computed from the parameters."""

    name: str
    tree: Node
    uses_scatter: bool = False  # then SCATTER stands in the tree as a parameter does


@dataclass(frozen=True)
class Model:
    response: Expression
    tree: Node
    preset: str = ""
    """A preset's name, or a sum of them such as `2*gaussian + decay`. Empty for a formula."""
    own_presets: tuple[tuple[str, str], ...] = field(default=(), compare=False, kw_only=True)
    """The definitions that it was read with."""
    initial: Values = field(default_factory=dict, hash=False)
    """The values that a numbers-only equation gave."""
    braced: frozenset[str] = field(default=frozenset(), compare=False)
    """The parameters that `text` puts in braces, since bare they would be taken for columns."""
    bounds: tuple[Bound, ...] = ()
    orders: tuple[Order, ...] = ()
    group_limits: tuple[GroupLimits, ...] = ()
    derived: tuple[Derived, ...] = ()
    contrasts: tuple[Derived, ...] = ()
    """Derived quantities that compare groups. Their trees hold parameters such as `ec50[treated]`."""
    clauses: tuple[str, ...] = ()
    """The text of each clause, the preset's own first."""
    preset_clauses: int = 0
    """How many of the clauses came with the preset."""
    ties: tuple[str, ...] = ()
    """The helper names that replaced a preset's parameters, as in `width2 = width1`."""
    components: tuple[Component, ...] = ()
    """Empty unless the model is a sum of presets."""
    system: System | None = None
    """The model is that of one of its responses, and has the parameters and variables of them all."""
    response_name: str = ""
    experiment: str = ""

    def of_response(self, name: str, experiment: str = "") -> "Model":
        assert self.system
        response = next(each for each in self.system.responses if each.name == name)
        left = Expression(response.left)
        return replace(
            self,
            response=left.substitute(name, Expression(Variable("y"))) if self.system.labels_in else left,
            tree=self.system.curve(response.right, experiment),
            response_name=name,
            experiment=experiment,
        )

    def in_group(self, name: str) -> "Model":
        """With the limits that hold there."""
        own = next((each for each in self.group_limits if each.group == name), None)
        return replace(self, bounds=own.bounds, orders=own.orders) if own else self

    @property
    def has_responses(self) -> bool:
        """Whether it is one of several curves that are fitted together."""
        return self.system is not None and len(self.system.responses) > 1

    @cached_property
    def text(self) -> str:
        return "; ".join(f"{left} = {Plain(self.braced).text(tree)}" for left, tree in self._statements)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return self.system.parameters if self.system else parameters_of(self.tree)

    @property
    def written_parameters(self) -> tuple[str, ...]:
        """Without the name of an experiment."""
        return self.system.written_parameters if self.system else self.parameters

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return self.system.variables if self.system else variables_of(self.tree)

    @cached_property
    def text_variables(self) -> frozenset[str]:
        trees = (tree for _, tree in self._statements)
        return frozenset(node.key for tree in trees for node in walk(tree) if isinstance(node, Indicator))

    @property
    def is_formula(self) -> bool:
        return not self._routines

    @property
    def is_integrated(self) -> bool:
        return any(isinstance(each, DifferentialEquations) for each in self._routines)

    @cached_property
    def precision(self) -> float:
        """The relative error of its values, beyond rounding."""
        return max((each.precision for each in self._routines), default=0.0)

    @cached_property
    def constant(self) -> str | None:
        """The parameter that is simply added to the rest."""
        for sign, term in terms_of(self.tree):
            if sign > 0 and isinstance(term, Parameter) and mentions(self.tree, [term.name]) == 1:
                return term.name
        return None

    @cached_property
    def slope(self) -> str | None:
        """The coefficient of x, when the model is exactly a straight line."""
        return self._by_power.get(1) if set(self._by_power) <= {0, 1} else None

    @cached_property
    def degree(self) -> int | None:
        """The degree, when the model is a polynomial that lacks no lower power."""
        powers = sorted(self._by_power)
        return powers[-1] if powers and powers == list(range(len(powers))) else None

    def evaluate(self, variables: Variables, values: Values) -> Floats:
        return per_row(self._program(variables, values)[0], variables)

    def jacobian(self, variables: Variables, values: Values, names: Sequence[str]) -> Floats:
        """The exact derivative by each of `names`, shape (rows, names)."""
        key = tuple(names)
        if key not in self._derivatives:
            self._derivatives[key] = Program([derivative(self.tree, Parameter(name)) for name in key])
        columns = np.empty((len(key), row_count(variables)))
        for limits in (False, True):
            for index, result in enumerate(self._derivatives[key](variables, values, limits)):
                columns[index] = result
            if np.isfinite(columns).all():
                return columns.T
        columns[:, ~np.isfinite(self.evaluate(variables, values))] = np.nan
        return columns.T

    def defined(self, variables: Variables) -> Mask:
        """The rows that the model can use. The answer never depends on the parameters' values."""
        usable = np.ones(row_count(variables), dtype=bool)
        for part in self._parameter_free(variables, {}):
            usable &= np.isfinite(part)
        doubtful = ~usable
        for key in self.variables:
            doubtful &= np.isfinite(variables[key])
        if doubtful.any():
            usable[doubtful] = self._has_limit({key: column[doubtful] for key, column in variables.items()})
        return usable

    def _has_limit(self, variables: Variables) -> Mask:
        """Where the curve is finite though a part of it is not, as a sigmoid in log(x) is at zero.

        It must be finite for some values of the parameters, and infinite for none that the bounds allow.
        """
        random = np.random.default_rng(0)
        finite = np.zeros(row_count(variables), dtype=bool)
        infinite = finite.copy()
        for probe in range(_PROBES):
            sizes = random.uniform(0.5, 2, len(self.parameters))
            signs = random.choice([-1, 1], len(sizes)) if probe else 1
            values = dict(zip(self.parameters, (sizes * signs).tolist(), strict=True))
            for bound in self.bounds:
                values[bound.name] = min(max(values[bound.name], bound.low), bound.high)
            curve = self.evaluate(variables, values)
            finite |= np.isfinite(curve)
            infinite |= np.isinf(curve)
        return finite & ~infinite

    def is_linear(self, names: Collection[str]) -> bool:
        """Whether the model is jointly linear in these parameters, given the rest."""
        return is_linear(self.tree, names)

    def write(self, numbers: Mapping[str, str]) -> str:
        """The formula with ready-formatted numbers in place of its parameters."""
        own = {name: numbers.get(self.own_label(name), name) for name in self.written_parameters}
        return "; ".join(f"{left} = {with_numbers(tree, own)}" for left, tree in self._statements)

    def own_label(self, written: str) -> str:
        """The parameter that a written one stands for in this experiment."""
        return label_of(written, self.experiment if self.system and written in self.system.own else "")

    @cached_property
    def _program(self) -> Program:
        return Program([self.tree])

    @cached_property
    def _derivatives(self) -> dict[tuple[str, ...], Program]:
        return {}

    @cached_property
    def _routines(self) -> list[Routine]:
        return [node.routine for node in walk(self.tree) if isinstance(node, Computed)]

    @cached_property
    def _statements(self) -> list[tuple[str, Node]]:
        return list(self.system.statements()) if self.system else [(self.response.text, self.tree)]

    @cached_property
    def _parameter_free(self) -> Program:
        """The largest parts that hold no parameter, among them the 1/x of a term a/x."""
        reciprocals = [
            Binary("/", ONE, factor)
            for _, term in terms_of(self.tree)
            for exponent, factor in factors_of(term)
            if exponent < 0 and not parameters_of(factor)
        ]
        return Program([*_parameter_free_parts(self.tree), *reciprocals, *map(Variable, self.variables)])

    @cached_property
    def _by_power(self) -> dict[int, str]:
        """Each power's coefficient, or nothing unless every term is its own parameter times a power of x."""
        terms = terms_of(self.tree)
        monomials = dict(monomial for sign, term in terms if sign > 0 and (monomial := _monomial(term)))
        plain = len(monomials) == len(terms) == len(self.parameters) and len(self.variables) <= 1
        return monomials if plain and not self.system else {}


def _monomial(term: Node) -> tuple[int, str] | None:
    names, degree = [], 0
    for exponent, factor in factors_of(term):
        match exponent, factor:
            case 1, Parameter(name):
                names.append(name)
            case 1, Variable():
                degree += 1
            case 1, Binary("^", Variable(), Number(value)) if value == int(value):
                degree += int(value)
            case _:
                return None
    return (degree, names[0]) if len(names) == 1 else None


def _parameter_free_parts(node: Node) -> Iterator[Node]:
    if not parameters_of(node):
        yield node
    elif isinstance(node, Apply) and node.function == "ifelse" and parameters_of(node.operands[0]):
        yield from _parameter_free_parts(node.operands[0])  # either branch may turn out not to be taken
    else:
        for child in children(node):
            yield from _parameter_free_parts(child)
