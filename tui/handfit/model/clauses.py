"""What follows a model after `;`: bounds, orders and derived quantities."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from handfit.model.calculus import derivative, is_linear
from handfit.model.constraints import GroupLimits, Inequality, Order, TooEntangled, bounds_from, contradiction
from handfit.model.model import SCATTER, Derived, Model
from handfit.model.parser import defined_name, parse_clause, parse_definition
from handfit.model.program import Program
from handfit.model.source import SourceText
from handfit.model.tokens import (
    FormulaError,
    Statement,
    Token,
    named_tokens,
    span_of,
    suggestion,
    tokenize,
    with_tokens_replaced,
)
from handfit.model.tree import (
    Binary,
    Indicator,
    Negate,
    Node,
    Parameter,
    Variable,
    label_of,
    parameters_of,
    split_label,
    substitute,
    subtract,
    variables_of,
    walk,
)
from handfit.model.writing import ATOM, Plain
from handfit.text import listing

_INFINITIES = [Parameter(name) for name in ("inf", "Inf", "np.inf")]


class _Comparison(NamedTuple):
    """One inequality as it was written, with the place that an error should point at."""

    text: str
    margin: Node
    inequality: Inequality
    source: SourceText
    node: Node
    group: str
    """Empty if it holds for every group."""


class _Labelled(Plain):
    def parameter(self, name: str) -> str:
        plain, group = split_label(name)
        return label_of(super().parameter(plain), group or "")


class ClauseReader:
    """Reads a model's clauses in order, since each may use the names that earlier ones define."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._texts: list[str] = []
        self._presets_own = 0
        self._comparisons: list[_Comparison] = []
        self._derived: dict[str, Node] = {}

    def _read(self, source: SourceText, tokens: Statement) -> None:
        text = _without_helpers(source, tokens)
        # Here a parameter's name means the parameter, even if a column has that name too.
        parameters = {name: Parameter(name) for name in self._model.parameters}
        source = source._replace(names={**source.names, **parameters, **self._derived})
        if name := defined_name(tokens):
            self._derive(name, source, tokens)
        else:
            self._restrict(parse_clause(source, tokens), source)
        self._texts.append(text)

    def read_presets_own(self, text: str, ties: Mapping[str, Node]) -> None:
        """One that a tie has made meaningless, as `share = 0.5` does the bounds of share, is passed over."""
        comparisons, tokens = len(self._comparisons), tokenize(text)
        if any(token.value in ties and variables_of(ties[token.value]) for token in named_tokens(tokens)):
            return
        try:
            self._read(SourceText(text, {}, chosen=True, names=ties), tokens)
        except FormulaError:
            if not ties:
                raise
            del self._comparisons[comparisons:]
        self._presets_own = len(self._texts)

    def finish(self, clauses: Sequence[Statement], source: SourceText) -> Model:
        """The model with these clauses, after any of a preset."""
        for clause in clauses:
            self._read(source, clause)
        groups = dict.fromkeys(["", *(each.group for each in self._comparisons)])
        common, *own = map(self._limits, groups)
        derived = [Derived(name, tree, self._uses_scatter(tree)) for name, tree in self._derived.items()]
        return replace(
            self._model,
            clauses=tuple(self._texts),
            preset_clauses=self._presets_own,
            bounds=common.bounds,
            orders=common.orders,
            group_limits=tuple(own),
            derived=tuple(each for each in derived if not self._names_groups(each.tree)),
            contrasts=tuple(each for each in derived if self._names_groups(each.tree)),
        )

    def _limits(self, group: str) -> GroupLimits:
        comparisons = [each for each in self._comparisons if each.group in ("", group)]
        inequalities = [each.inequality for each in comparisons]
        self._refuse_contradiction(inequalities)
        among_several = (each for each in comparisons if len(each.inequality.coefficients) > 1)
        orders = dict.fromkeys(Order(each.text, each.margin) for each in among_several)
        return GroupLimits(group, bounds_from(inequalities, self._model.parameters), tuple(orders))

    def _names_groups(self, tree: Node) -> bool:
        return not set(parameters_of(tree)) <= {*self._model.parameters, SCATTER}

    def _uses_scatter(self, tree: Node) -> bool:
        return SCATTER in parameters_of(tree) and SCATTER not in self._model.parameters

    def _derive(self, name: Token, source: SourceText, tokens: Statement) -> None:
        if name.value in self._model.parameters:
            raise source.error(name, already_a_parameter(name.value))
        if name.value in source.names:
            raise source.error(name, f"{name.value} is defined twice: choose another name")
        if name.value in (*self._model.variables, *self._model.response.variables, "x", "y"):
            mend = "give a derived quantity, or a helper before the model, a name that no column has"
            raise source.error(name, f"{name.value} is a column: {mend}")
        source.refuse_reserved(name)
        if SCATTER not in (*self._model.variables, *self._model.response.variables):
            source = source._replace(names={SCATTER: Parameter(SCATTER), **source.names})
        tree = source.arithmetic(parse_definition(source, tokens, groups=True), indicators=True)
        if name.value not in source.columns and (columns := variables_of(tree)):
            mend = f"a second response must be one, and a derived quantity cannot use the column {columns[0]}"
            raise source.error(name, f"{name.value} is no column: {mend}")
        self._refuse_other_names(tree, source, what="a derived quantity")
        if self._uses_scatter(tree) and self._names_groups(tree):
            raise source.error(tree, f"a comparison of groups cannot use {SCATTER}: derive it for each group")
        if not parameters_of(tree):
            raise source.error(tree, f"{name.value} uses no parameter: put a helper name before the model")
        self._derived[name.value] = tree

    def _refuse_other_names(self, tree: Node, source: SourceText, *, what: str) -> None:
        known = [*self._model.parameters, *self._derived]
        for node in walk(tree):
            if isinstance(node, Variable | Indicator):
                mend = f"{what} takes parameters and numbers only"
                raise source.error(node, f"{node.key} is a column: {mend}")
            if not isinstance(node, Parameter) or node.name in self._model.parameters:
                continue
            if node.name == SCATTER and what == "a derived quantity":
                continue
            name, bracket, _ = node.name.partition("[")
            if bracket and name in known:
                continue
            raise source.error(node, f"{name} is not a parameter: {suggestion(name, known, 'the model has')}")

    def _restrict(self, node: Node, source: SourceText) -> None:
        match node:
            case Binary("and", left, right):
                self._restrict(left, source)
                self._restrict(right, source)
            case Binary("<" | "<=", smaller, larger) | Binary(">" | ">=", larger, smaller):
                self._compare(node, source, smaller=smaller, larger=larger)
            case Binary("==" | "!="):
                raise source.error(node, "a bound uses < or >. To hold a parameter at one value, fix it")
            case _:
                name = Plain().text(Parameter(self._model.parameters[-1]))
                examples = f"a bound, as in {name} > 0, or a derived quantity, as in twice = 2*{name}"
                raise source.error(node, f"after ; comes {examples}")

    def _compare(self, node: Binary, source: SourceText, *, smaller: Node, larger: Node) -> None:
        infinities = [each for each in _INFINITIES if each.name not in self._model.parameters]
        if larger in infinities or (isinstance(smaller, Negate) and smaller.operand in infinities):
            return
        smaller, larger = source.arithmetic(smaller), source.arithmetic(larger)
        margin = subtract(larger, smaller)
        self._refuse_other_names(margin, source, what="a bound")
        group, margin = self._in_one_group(margin, source, node)
        names = parameters_of(margin)
        if not is_linear(margin, names):
            mend = "limit a parameter, or a sum or difference of parameters, as in a + 2*b < 1"
            raise source.error(node, f"this inequality is not linear in the parameters: {mend}")
        slopes = [derivative(margin, Parameter(name)) for name in names]
        numbers = [float(each) for each in Program([margin, *slopes])({}, dict.fromkeys(names, 0.0))]
        if not all(map(math.isfinite, numbers)):
            raise source.error(node, "this limit has no finite value: give an ordinary number")
        constant, *weights = map(Fraction, numbers)
        coefficients = {name: weight for name, weight in zip(names, weights, strict=True) if weight}
        if not coefficients:
            raise source.error(node, "this inequality limits no parameter: remove it")
        left, right = (_Labelled().text(source.arithmetic(side)) for side in (node.left, node.right))
        inequality = Inequality(coefficients, constant, frozenset({len(self._comparisons)}))
        text = f"{left} {node.operator} {right}"
        self._comparisons.append(_Comparison(text, margin, inequality, source, node, group))

    def _in_one_group(self, margin: Node, source: SourceText, node: Node) -> tuple[str, Node]:
        """The group that an inequality names, if any, and the inequality in plain names."""
        labels = {each: split_label(each) for each in {*parameters_of(margin)} - {*self._model.parameters}}
        groups = {group or "" for _, group in labels.values()}
        if len(groups) > 1:
            mend = "limit each group by itself, or compare them in a derived quantity"
            raise source.error(node, f"a bound holds within one group: {mend}")
        plain = {label: self._derived.get(name, Parameter(name)) for label, (name, _) in labels.items()}
        return min(groups, default=""), substitute(margin, plain)

    def _refuse_contradiction(self, inequalities: Sequence[Inequality]) -> None:
        try:
            numbers = contradiction(inequalities)
        except TooEntangled:
            last, reason = self._comparisons[-1], "these inequalities are too many to check: use fewer"
            raise last.source.error(last.node, reason) from None
        if culprits := [self._comparisons[number] for number in sorted(numbers)]:
            texts = listing([each.text for each in culprits])
            last = culprits[-1]
            raise last.source.error(last.node, f"{texts} contradict each other: change or remove one")


def already_a_parameter(name: str) -> str:
    return (
        f"{name} is a parameter of the model: to hold it at one value, fix it; "
        "to replace it, put this before the model"
    )


def _without_helpers(source: SourceText, tokens: Statement) -> str:
    """A clause's text with its helper names written out, so that it needs only the model before it."""
    written = {
        token: Plain().operand(source.arithmetic(source.names[token.value], indicators=True), ATOM)
        for token in named_tokens(tokens)
        if token.value in source.names
    }
    return with_tokens_replaced(source.text, span_of(tokens), written)
