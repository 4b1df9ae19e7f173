"""Text to the model of a system. Its statements may come in any order."""

import math
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from handfit.model.clauses import ClauseReader
from handfit.model.expression import Expression
from handfit.model.formula import uses, with_helper
from handfit.model.model import Model
from handfit.model.parser import defined_name, parse_equation
from handfit.model.program import compute
from handfit.model.source import SourceText, resembles
from handfit.model.systems.system import Response, State, System
from handfit.model.tokens import FormulaError, Statement, Token, quote, span_of, suggestion
from handfit.model.tree import Node, Schema, Variable, parameters_of, rewrite, variables_of, walk
from handfit.text import closest

MAX_STATES = 20


class _Rate(NamedTuple):
    """dA/dt = ..."""

    state: Token
    time: Token
    right: Statement


def read_system(statements: Sequence[Statement], source: SourceText) -> Model | None:
    """The model of the first response. None if the text has no differential equation and one response."""
    if len(statements) == 1 and not _as_rate(statements[0], source):
        return None
    rates = _rates(statements, source)
    others = [each for each in statements if not _as_rate(each, source)]
    labels_in, labels = _labels(others, rates, source)
    time, table = _time(list(rates.values()), source), source.columns
    source = source._replace(columns={**table, **dict.fromkeys([*labels, *rates, time])})
    starts = [each for each in others if _is_start(each, rates, source)]
    # Among formulas, `dose = ...; y = ...` is more likely a slip than two responses.
    measurable = {*table, *labels, "y"} if rates else {*table, *labels}
    equations = _equations([each for each in others if each not in starts], source, measurable)
    if not rates and len(equations) < 2:
        return None
    if rates and "x" not in (time, *rates):
        source = source._replace(names={"x": Variable(time)})

    needed = [*(each.right for each in rates.values()), *starts, *equations]
    clauses = [each for each in others if each not in needed]
    for helper in _helpers(clauses, needed, [f"{name}0" for name in rates], source):
        source = with_helper(helper, source)
        clauses.remove(helper)
    reader = _Reader(source, time if rates else "", list(rates))
    start, values = reader.starts(starts)
    system = System(
        responses=reader.responses(equations, table, labels),
        states=tuple(State(name, reader.tree(each.right), values[name]) for name, each in rates.items()),
        time=time,
        time_key=time if time in table else "x",
        start=start,
        labels_in=labels_in,
    )
    first = _first_model(system, source, table)
    for clause in clauses:
        reader.refuse_curves_in(clause)
    return ClauseReader(first).finish(clauses, source)


def _first_model(system: System, source: SourceText, table: Schema) -> Model:
    source.refuse_too_many(None, len(system.parameters))
    if not system.parameters:
        raise source.error(None, "this system has no parameter: write a name for each constant")
    used = [*system.variables, *(each.name for each in system.responses)]
    braced = {name for name in system.parameters if name in source.columns or resembles(name, table, used)}
    first = system.responses[0]
    model = Model(Expression(first.left), first.right, braced=frozenset(braced), system=system)
    return model.of_response(first.name)


def _after_d(tokens: Statement) -> tuple[Token | None, Statement]:
    """The name that follows a d, as in dA or d`Time (s)`, and the tokens after it."""
    first = tokens[0]
    if first.kind != "name" or first.value[0] != "d":
        return None, tokens
    if first.value == "d":
        return (tokens[1], tokens[2:]) if tokens[1].kind == "column" else (None, tokens)
    return Token("name", first.value[1:], first.span), tokens[1:]


def _as_rate(tokens: Statement, source: SourceText) -> _Rate | None:
    """Not if a column is called dA: then the left side is a ratio of columns."""
    state, rest = _after_d(tokens)
    if state is None or rest[0].kind != "/" or tokens[0].value in source.columns.keys() - {"d"}:
        return None
    if state.value[0].isdigit() and state.kind == "name":
        mend = "write two of the first order, as in dy/dx = v; dv/dx = -k*y"
        raise source.error(state, f"an equation has only a first derivative: {mend}")
    time, rest = _after_d(rest[1:])
    return _Rate(state, time, rest[1:]) if time and rest[0].kind == "=" else None


def _rates(statements: Sequence[Statement], source: SourceText) -> dict[str, _Rate]:
    rates: dict[str, _Rate] = {}
    for rate in filter(None, (_as_rate(each, source) for each in statements)):
        name = rate.state.value
        source.refuse_reserved(rate.state)
        if name in rates:
            raise source.error(rate.state, f"{name} has two equations: add its terms up in one")
        if name == rate.time.value:
            raise source.error(rate.state, f"{name} is the time: give the state another name")
        if source.columns.get(name):
            raise source.error(rate.state, f"{name} holds text, not numbers: give the state another name")
        if len(rates) == MAX_STATES:
            raise source.error(rate.state, f"a system may have {MAX_STATES} states: use fewer")
        rates[name] = rate
    return rates


def _time(rates: Sequence[_Rate], source: SourceText) -> str:
    """Unless a column has that name, t is another word for x."""
    if not rates:
        return "x"
    time = rates[0].time
    for other in (each.time for each in rates if each.time.value != time.value):
        raise source.error(other, f"the equations share one time, which is {time.value}: write d{time.value}")
    if time.value == "y" or source.columns.get(time.value):
        raise source.error(time, f"{time.value} cannot be the time: write dx, or d and a column of numbers")
    if time.value not in (*source.columns, "x", "t"):
        raise source.no_column(time, time.value)
    return time.value


def _sides(tokens: Statement) -> tuple[Statement, Statement]:
    """Of an equation, each with its end token. Anything else has no left side."""
    place = next((index for index, token in enumerate(tokens) if token.kind == "="), None)
    if not place:
        return [], tokens
    return [*tokens[:place], Token("end", "", tokens[place].span)], tokens[place + 1 :]


def _names(tokens: Statement) -> list[str]:
    """Those that may be columns."""
    return [
        token.value
        for token, after in pairwise(tokens)
        if token.kind == "column" or (token.kind == "name" and after.kind != "(")
    ]


def _labels(
    others: Sequence[Statement], states: Collection[str], source: SourceText
) -> tuple[str, list[str]]:
    """The text column that names the responses, and the labels meant. Columns go before labels."""
    equations = _equations(others, source, None, states)
    measured = [*states, *(name for each in equations for name in _names(_sides(each)[0]))]
    if any(name == "y" or (name in source.columns and not source.columns[name]) for name in measured):
        return "", []
    found = {
        column: [name for name in measured if name in (levels or ())]
        for column, levels in source.columns.items()
    }
    column = max(found, key=lambda each: len(found[each]), default="")
    return (column, found[column]) if found.get(column) else ("", [])


def _is_start(tokens: Statement, states: Collection[str], source: SourceText) -> bool:
    left, _ = _sides(tokens)
    if len(left) < 5 or left[0].kind not in ("name", "column") or left[1].kind != "(":
        return False
    if left[0].value not in states and states and all(each.kind in ("number", "-") for each in left[2:-2]):
        mend = suggestion(left[0].value, states, "the states are")
        raise source.error(left[0], f"{left[0].value} has no equation, so it has no starting value: {mend}")
    return left[0].value in states


def _equations(
    statements: Sequence[Statement],
    source: SourceText,
    measured: Collection[str] | None,
    states: Collection[str] = (),
) -> list[Statement]:
    """Those that may say what is measured: with such names on the left, and a right side that varies."""
    varying, found = {*source.columns, *states, "x"}, []
    for tokens in statements:
        left, right = map(_names, _sides(tokens))
        if varying.intersection(right):
            varying.update(left)
            if left and (measured is None or set(left) <= set(measured)):
                found.append(tokens)
    return found


def _helpers(
    clauses: Sequence[Statement], needed: Sequence[Statement], implied: Collection[str], source: SourceText
) -> list[Statement]:
    """The definitions that the system uses, each after those that it uses itself."""
    defined = {name.value: each for each in clauses if (name := defined_name(each))}
    found: list[Statement] = []

    def add(name: str) -> None:
        if name in defined and not source.is_column(name):
            tokens = defined.pop(name)
            for other in [each for each in defined if uses([tokens[2:]], each)]:
                add(other)
            found.append(tokens)

    for used in [each for each in defined if each in implied or uses(needed, each)]:
        add(used)
    return found


def _as_column(node: Node) -> Node | None:
    """A response called x is the column of that name, and not the axis."""
    return Variable("`x`") if node == Variable("x") else None


class _Reader:
    def __init__(self, source: SourceText, time: str, states: Sequence[str]) -> None:
        self._source, self._time, self._states = source, time, states

    def tree(self, tokens: Statement) -> Node:
        source = self._source
        left, _, tree = parse_equation(source, tokens)
        if left is not None:
            raise source.error(left, "an equation has one =: put ; between two")
        source.refuse_near_misses(tree, used=[*variables_of(tree), *self._states])
        return source.arithmetic(tree, indicators=True)

    def starts(self, statements: Sequence[Statement]) -> tuple[float, dict[str, Node]]:
        """The time of the start, and each state's value then."""
        source, times, values = self._source, list[float](), {}
        for tokens in statements:
            (name, *when), right = _sides(tokens)
            time = parse_equation(source, when)[2]
            is_number = not parameters_of(time) and not variables_of(time)
            times.append(float(compute(source.arithmetic(time), {}, {})) if is_number else math.nan)
            if not math.isfinite(times[-1]):
                raise source.error(time, f"a start is at a number: write {name.value}(0), or another time")
            if times[-1] != times[0]:
                raise source.error(time, f"all states start at one time: write {name.value}({times[0]:g})")
            if name.value in values:
                raise source.error(name, f"{name.value} has two starting values: remove one")
            values[name.value] = self.tree(right)
        for state in self._states:
            values.setdefault(state, source.resolve(Token("name", f"{state}0", (0, 0))))
            for node in walk(values[state]):
                if isinstance(node, Variable) and node.key in (self._time, *self._states):
                    mend = f"give {state}({times[0] if times else 0:g}) in numbers, parameters or columns"
                    raise source.error(node, f"a starting value cannot depend on {node.key}: {mend}")
        return times[0] if times else 0.0, values

    def responses(
        self, equations: Sequence[Statement], table: Schema, labels: Collection[str]
    ) -> tuple[Response, ...]:
        """On a right side, the name of an earlier response stands for its curve."""
        source, written = self._source, dict[str, Response]()
        curves: dict[Node, Node] = {}
        for tokens in equations:
            left_tokens, right_tokens = _sides(tokens)
            left = source.arithmetic(parse_equation(source, left_tokens)[2])
            name = variables_of(left)[0]
            if name in written or (left == Variable(name) and name in self._states):
                raise source.error(left, f"{name} has two equations: remove one")
            right = rewrite(self.tree(right_tokens), curves.get)
            if self._states and not set(variables_of(right)) & set(self._states):
                raise source.error(right, f"this uses no state: write {name} in terms of {self._states[0]}")
            written[name] = Response(name, rewrite(left, _as_column), right)
            if left == Variable(name):
                curves[left] = right
        for each in written.values():
            for node in walk(each.right):
                if isinstance(node, Variable) and node.key in written.keys() - set(self._states):
                    mend = "put its own equation first, or remove it from the right side"
                    raise source.error(node, f"{node.key} is being predicted: {mend}")
        measured = [name for name in self._states if name in (*table, *labels, "y") and name not in written]
        if not measured and not written:
            raise self._nothing_measured(table)
        direct = [Variable(name) for name in measured]
        unwritten = (Response(each.key, rewrite(each, _as_column), each, False) for each in direct)
        return *unwritten, *written.values()

    def _nothing_measured(self, table: Schema) -> FormulaError:
        meant = next((each for name in self._states if (each := closest(name, table))), None)
        example = f", such as {quote(meant)}" if meant else ""
        mend = f"name a state like a column{example}, or add ; y = {quote(self._states[-1])}"
        return self._source.error(None, f"no state is measured: {mend}")

    def refuse_curves_in(self, clause: Statement) -> None:
        """Such a clause would be refused for using a column, which a state is not."""
        for name in set(_names(_sides(clause)[1])) & set(self._states):
            left = defined_name(clause)
            cause = f"{left.value} is no column, so it cannot be measured" if left else f"{name} is a state"
            mend = "a bound or a derived quantity takes parameters and numbers only"
            raise self._source.error(span_of(clause), f"{cause}, and {mend}")
