"""Text to a `Model`: a preset's name, or a formula in any of its forms."""

import re
from dataclasses import replace

from handfit.model.coefficients import MAX_PARAMETERS, expand_shorthand, is_shorthand, lift_numbers, too_many
from handfit.model.expression import Expression
from handfit.model.model import Model
from handfit.model.parser import parse_equation
from handfit.model.presets import MAX_DEGREE, PRESETS, polynomial
from handfit.model.source import Source, resembles
from handfit.model.tokens import FormulaError, quote
from handfit.model.tree import Node, Parameter, Schema, Values, Variable, parameters_of, variables_of, walk
from handfit.text import closest, listing

_PRESET_LIKE = re.compile(r"[A-Za-z]{3,}(?:[-_ ][A-Za-z]{3,})?(?::?\d*)")


def parse_model(text: str, columns: Schema) -> Model:
    model = _preset_or_formula(text, columns)
    return replace(model, braced=frozenset(name for name in model.parameters if resembles(name, columns)))


def _preset_or_formula(text: str, columns: Schema) -> Model:
    name = text.strip().lower()
    if name.startswith("poly:"):
        degree = _degree(text, name.removeprefix("poly:").strip())
        return _preset(f"poly:{degree}", polynomial(degree))
    if name in PRESETS:
        return _preset(name, PRESETS[name].formula)
    _refuse_misspelt_preset(text, columns)
    return _formula(Source(text, columns, chosen=True))


def _degree(text: str, digits: str) -> int:
    if not re.fullmatch(r"[0-9]{1,3}", digits) or int(digits) > MAX_DEGREE:
        reason = f"a polynomial's degree is a whole number from 0 to {MAX_DEGREE}, as in poly:4"
        raise FormulaError(text, (text.index(":") + 1, len(text)), reason)
    return int(digits)


def _preset(name: str, formula: str) -> Model:
    _, _, right = parse_equation(Source(formula, {}, chosen=True))
    return Model(Expression(Variable("y")), right, preset=name)


def _refuse_misspelt_preset(text: str, columns: Schema) -> None:
    word = text.strip()
    if word and not _PRESET_LIKE.fullmatch(word):
        return
    if word in columns or any(part in columns for part in word.split("-")):
        return
    starting = [
        name for name in PRESETS if word and (name.startswith(word.lower()) or word.lower().startswith(name))
    ]
    meant = max(starting, key=len) if starting else closest(word, PRESETS)
    mend = f"did you mean {meant}?" if meant else f"type a formula, or choose {listing([*PRESETS], 20, 'or')}"
    raise FormulaError(
        text, (0, len(text)), f"{word} is not a preset: {mend}" if word else f"no model: {mend}"
    )


def _formula(source: Source) -> Model:
    left, sign, right = parse_equation(source)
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
        raise source.error(left, f"{left.name} is not a column: write y, or a column's name, on the left")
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
