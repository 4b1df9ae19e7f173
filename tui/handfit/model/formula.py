"""A formula in any of its forms, and the helper names before it."""

from collections.abc import Sequence

from handfit.model.coefficients import expand_shorthand, is_shorthand, lift_numbers
from handfit.model.expression import Expression
from handfit.model.functions import COMPARISONS
from handfit.model.model import Model
from handfit.model.parser import defined_name, parse_definition, parse_equation
from handfit.model.source import SourceText
from handfit.model.tokens import FormulaError, Statement, named_tokens, quote, statements
from handfit.model.tree import Binary, Node, Parameter, Values, Variable, parameters_of, variables_of, walk
from handfit.text import closest


def uses(statements: Sequence[Statement], name: str) -> bool:
    return any(token.value == name for tokens in statements for token in named_tokens(tokens))


def after_helpers(
    remaining: Sequence[Statement], source: SourceText
) -> tuple[SourceText, Sequence[Statement]]:
    """Takes each first statement that defines a name which is no column, and which a later one uses."""
    while (name := defined_name(remaining[0])) and uses(remaining[1:], name.value):
        if source.is_column(name.value):
            break
        source, remaining = with_helper(remaining[0], source), remaining[1:]
    return source, remaining


def with_helper(tokens: Statement, source: SourceText) -> SourceText:
    """The source, with the name that this statement defines."""
    name, tree = tokens[0], parse_definition(source, tokens)
    source.refuse_reserved(name)
    if source.is_column(name.value):
        raise source.error(name, f"{name.value} is a column: give a helper a name that no column has")
    if name.value in source.names:
        raise source.error(name, f"{name.value} is defined twice: choose another name")
    if any(name.value in parameters_of(each) for each in (tree, *source.names.values())):
        raise source.error(name, f"{name.value} is used before it is defined: define it first, or rename it")
    return source._replace(names={**source.names, name.value: tree})


def read_formula(tokens: Statement, source: SourceText, *, needs_column: bool = True) -> Model:
    left, sign, right = parse_equation(source, tokens)
    if left is None and isinstance(right, Binary) and right.operator in COMPARISONS:
        raise source.error(right, f"{right.operator} compares: a model has = between its two sides")
    response = Variable("y") if left is None else _response(left, source)
    initial: Values = {}
    if sign == "~" and variables_of(right) and is_shorthand(right, source):
        tree = expand_shorthand(right, source)
    else:
        source.refuse_near_misses(right, used=(*variables_of(response), *variables_of(right)))
        tree = source.arithmetic(right, indicators=True)
        if needs_column and not variables_of(tree):
            raise _no_column(right, source)
        if not parameters_of(tree):
            tree, initial = lift_numbers(tree, source)
    if set(variables_of(response)) <= set(variables_of(tree)):
        culprit = next((node for node in walk(right) if node == Variable(variables_of(response)[0])), right)
        reason = f"{source.excerpt(culprit)} is being predicted: remove it from the right side"
        raise source.error(culprit, reason)
    source.refuse_too_many(right, len(parameters_of(tree)))
    return Model(Expression(response), tree, initial=initial)


def _response(left: Node, source: SourceText) -> Node:
    if isinstance(left, Parameter) and not closest(left.name, source.columns):
        reason = f"{left.name} is not a column: write y, or a column's name, on the left"
        if len(statements(source.text)) > 1:
            reason += ". If it is a helper name, use it in the model"
        raise source.error(left, reason)
    source.refuse_parameters(left)
    if not variables_of(left):
        raise source.error(left, "the left side uses no column: write y there")
    return source.arithmetic(left)


def _no_column(right: Node, source: SourceText) -> FormulaError:
    def slip(node: Node, meant: str) -> FormulaError:
        return source.error(node, f"this formula uses no column: did you mean {meant}?")

    unknown = [node for node in walk(right) if isinstance(node, Parameter)]
    for node in unknown:
        if node.name.casefold() == "x":
            return slip(node, "x")
        for column in ("x", *source.columns):
            for rest in (node.name.removesuffix(column), node.name.removeprefix(column)):
                if rest != node.name and len(rest) <= 2 and rest.isidentifier():
                    return slip(node, f"{rest}*{quote(column)}")
    for node in unknown:
        if meant := closest(node.name, source.columns):
            return slip(node, quote(meant))
    return source.error(right, "this formula uses no column: use x or a column's name, or the preset mean")
