"""Text to a `Model`: a preset's name, or a formula in any of its forms."""

import re
from collections.abc import Sequence
from dataclasses import replace

from handfit.model.clauses import ClauseReader, already_a_parameter
from handfit.model.coefficients import MAX_PARAMETERS, expand_shorthand, is_shorthand, lift_numbers, too_many
from handfit.model.expression import Expression
from handfit.model.model import Model
from handfit.model.parser import defined_name, parse_definition, parse_equation
from handfit.model.presets import MAX_DEGREE, PRESETS, polynomial
from handfit.model.source import Source, resembles
from handfit.model.tokens import FormulaError, Token, quote, span_of, statements, tokenize
from handfit.model.tree import (
    Node,
    Parameter,
    Schema,
    Span,
    Values,
    Variable,
    parameters_of,
    variables_of,
    walk,
)
from handfit.text import closest, listing

_PRESET_LIKE = re.compile(r"[A-Za-z]{3,}(?:[-_ ][A-Za-z]{3,})?(?::?\d*)")
_CHOOSE = f"type a formula, or choose {listing([*PRESETS], 20, 'or')}"


def parse_model(text: str, columns: Schema) -> Model:
    """Helper names, then a preset or a formula, then clauses, all parted by semicolons."""
    source = Source(text, columns, chosen=True)
    remaining = statements(text)
    if not remaining:
        raise FormulaError(text, (0, len(text)), f"no model: {_CHOOSE}")
    while name := _helper_name(remaining, source):
        source = _with_helper(name, remaining.pop(0), source)
    tokens, *clauses = remaining
    _refuse_late_helpers(tokens, clauses, source)
    model = _preset(tokens, source) or _formula(tokens, source)
    reader = ClauseReader(
        replace(model, braced=frozenset(name for name in model.parameters if resembles(name, columns)))
    )
    for clause in clauses:
        reader.read(source, clause)
    return reader.finish()


def _uses(tokens: Sequence[Token], name: str) -> bool:
    return any(token.kind in ("name", "parameter") and token.value == name for token in tokens)


def _helper_name(remaining: Sequence[Sequence[Token]], source: Source) -> Token | None:
    """The name that the first statement defines, if it is no column and a later statement uses it."""
    name = defined_name(remaining[0])
    if name is None or source.is_column(name.value):
        return None
    return name if any(_uses(tokens, name.value) for tokens in remaining[1:]) else None


def _with_helper(name: Token, tokens: Sequence[Token], source: Source) -> Source:
    source.refuse_reserved(name)
    tree = parse_definition(source, tokens)
    if name.value in source.names:
        raise source.error(name, f"{name.value} is defined twice: choose another name")
    if any(name.value in parameters_of(each) for each in (tree, *source.names.values())):
        raise source.error(name, f"{name.value} is used before it is defined: define it first, or rename it")
    return replace(source, names={**source.names, name.value: tree})


def _refuse_late_helpers(model: Sequence[Token], clauses: Sequence[Sequence[Token]], source: Source) -> None:
    """Left to itself, `y = a*u; u = x - 1` would be refused for using no column."""
    if not any(token.kind == "=" for token in model):
        return
    for name in filter(None, map(defined_name, clauses)):
        if (
            _uses(model[2:], name.value)
            and not source.is_column(name.value)
            and name.value not in source.names
        ):
            raise source.error(name, already_a_parameter(name.value))


def _preset(tokens: Sequence[Token], source: Source) -> Model | None:
    span = span_of(tokens)
    word = source.text[slice(*span)]
    name = word.lower()
    if name.startswith("poly:"):
        digits = name.removeprefix("poly:").strip()
        if not re.fullmatch(r"[0-9]{1,3}", digits) or int(digits) > MAX_DEGREE:
            reason = f"a polynomial's degree is a whole number from 0 to {MAX_DEGREE}, as in poly:4"
            raise FormulaError(source.text, (span[0] + len("poly:"), span[1]), reason)
        name, formula = f"poly:{int(digits)}", polynomial(int(digits))
    elif name in PRESETS:
        formula = PRESETS[name].formula
    else:
        _refuse_misspelt_preset(word, span, source)
        return None
    _, _, right = parse_equation(Source(formula, {}, chosen=True), tokenize(formula))
    return Model(Expression(Variable("y")), right, preset=name)


def _refuse_misspelt_preset(word: str, span: Span, source: Source) -> None:
    if not _PRESET_LIKE.fullmatch(word):
        return
    if any(part in source.columns or part in source.names for part in (word, *word.split("-"))):
        return
    starting = [name for name in PRESETS if name.startswith(word.lower()) or word.lower().startswith(name)]
    meant = max(starting, key=len) if starting else closest(word, PRESETS)
    mend = f"did you mean {meant}?" if meant else _CHOOSE
    raise FormulaError(source.text, span, f"{word} is not a preset: {mend}")


def _formula(tokens: Sequence[Token], source: Source) -> Model:
    left, sign, right = parse_equation(source, tokens)
    response = Variable("y") if left is None else _response(left, source)
    initial: Values = {}
    if sign == "~" and variables_of(right) and is_shorthand(right, source):
        tree = expand_shorthand(right, source)
    else:
        source.refuse_near_misses(right)
        tree = source.arithmetic(right, indicators=True)
        if not variables_of(tree):
            raise _no_column(right, source)
        if not parameters_of(tree):
            tree, initial = lift_numbers(tree, source)
    if set(variables_of(response)) <= set(variables_of(tree)):
        culprit = next((node for node in walk(right) if node == Variable(variables_of(response)[0])), right)
        raise source.error(
            culprit, f"{source.excerpt(culprit)} is being predicted: remove it from the right side"
        )
    if (count := len(parameters_of(tree))) > MAX_PARAMETERS:
        raise source.error(right, too_many(count))
    return Model(Expression(response), tree, initial=initial)


def _response(left: Node, source: Source) -> Node:
    if isinstance(left, Parameter) and not closest(left.name, source.columns):
        reason = f"{left.name} is not a column: write y, or a column's name, on the left"
        if len(statements(source.text)) > 1:
            reason += ". If it is a helper name, use it in the model"
        raise source.error(left, reason)
    source.refuse_parameters(left)
    if not variables_of(left):
        raise source.error(left, "the left side uses no column: write y there")
    return source.arithmetic(left)


def _no_column(right: Node, source: Source) -> FormulaError:
    unknown = [node for node in walk(right) if isinstance(node, Parameter)]
    for node in unknown:
        if node.name.casefold() == "x":
            return source.error(node, "this formula uses no column: did you mean x?")
        for column in ("x", *source.columns):
            for rest in (node.name.removesuffix(column), node.name.removeprefix(column)):
                if rest != node.name and len(rest) <= 2 and rest.isidentifier():
                    return source.error(
                        node, f"this formula uses no column: did you mean {rest}*{quote(column)}?"
                    )
    for node in unknown:
        if meant := closest(node.name, source.columns):
            return source.error(node, f"this formula uses no column: did you mean {quote(meant)}?")
    return source.error(right, "this formula uses no column: use x or a column's name, or the preset mean")
