"""Gives parameters to formulas that name none: R's shorthand, and equations with numbers only."""

import math
import re

from handfit.model.program import compute
from handfit.model.source import SourceText
from handfit.model.tree import (
    ONE,
    SHADOWED,
    ZERO,
    Binary,
    Indicator,
    Node,
    Number,
    Parameter,
    Values,
    Variable,
    factors_of,
    multiply,
    parameters_of,
    product_of,
    sum_of,
    terms_of,
    variables_of,
)
from handfit.model.writing import Plain


def is_shorthand(right: Node, source: SourceText) -> bool:
    """Whether the right side of a ~ is a list of terms in columns."""
    terms = [term for _, term in terms_of(right)]
    if any(parameters_of(term) for term in terms if not isinstance(term, Parameter)):
        return False
    source.refuse_parameters(right)
    return all(variables_of(term) or term in (ZERO, ONE) for term in terms)


def expand_shorthand(right: Node, source: SourceText) -> Node:
    """A coefficient for each term, named after it, and an intercept unless `0 +` or `- 1` drops it."""
    terms = terms_of(right)
    has_intercept = not any(term == ZERO or (sign, term) == (-1, ONE) for sign, term in terms)
    named: dict[Node, str] = {ONE: "intercept"} if has_intercept else {}
    has_baseline = has_intercept
    for sign, term in terms:
        if term in (ZERO, ONE):
            continue
        if sign < 0:
            raise source.error(term, "~ adds terms: use +, or for a difference write I(a - b)")
        if isinstance(term, Variable) and (levels := source.levels(term)) is not None:
            if len(levels) < 2:
                raise source.error(term, f"{source.excerpt(term)} is the same in every row: leave it out")
            # Without an intercept the first text column keeps all its levels, as in R.
            indexes = range(1 if has_baseline else 0, len(levels))
            source.refuse_too_many(term, len(named) + len(indexes))
            for index in indexes:
                named[Indicator(term.key, index, levels[index])] = f"{_name(term)}_{levels[index]}"
            has_baseline = True
        else:
            _refuse_interaction(term, source)
            term = source.arithmetic(term, indicators=True)
            named[term] = _name(term)
    names = _distinct(list(named.values()))
    return sum_of((1, _times(Parameter(name), term)) for name, term in zip(names, named, strict=True))


def _refuse_interaction(term: Node, source: SourceText) -> None:
    """R reads a*b as three terms and arithmetic as one, so neither reading is safe."""
    columns = {variables_of(factor) for exponent, factor in factors_of(term) if exponent > 0} - {()}
    if isinstance(term, Binary) and len(columns) > 1:
        mend = f"for the product alone write I({source.excerpt(term)}), and add each column that needs a term"
        raise source.error(term, f"* between columns is ambiguous after ~: {mend}")


def _name(term: Node) -> str:
    if isinstance(term, Variable):
        return SHADOWED.get(term.key, term.key)
    if isinstance(term, Indicator):
        return f"{_name(Variable(term.key))}_{term.level}"
    return re.sub(r" ([-+<>]|[<>=!]=) ", r"\1", Plain().test(term)).replace("`", "")


def _distinct(names: list[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name += "_"
        taken[name] = None
    return list(taken)


def _times(coefficient: Node, term: Node) -> Node:
    """The product with the coefficient in front, so that it is written without brackets."""
    if isinstance(term, Binary) and term.operator in "*/":
        return Binary(term.operator, _times(coefficient, term.left), term.right)
    return multiply(coefficient, term)


def lift_numbers(right: Node, source: SourceText) -> tuple[Node, Values]:
    """Turn each term's leading coefficient into a parameter; returns the tree and their values."""
    amounts: dict[Node, float] = {}
    for sign, term in terms_of(right):
        factors = factors_of(term)
        numeric = [(power, factor) for power, factor in factors if not variables_of(factor)]
        shape = product_of((power, factor) for power, factor in factors if variables_of(factor))
        amounts[shape] = amounts.get(shape, 0.0) + sign * float(compute(product_of(numeric), {}, {}))
        if not math.isfinite(amounts[shape]):
            raise source.error(term, "this term has no finite coefficient: check its numbers")
    shapes = [shape for shape in amounts if not isinstance(shape, Number)]
    if len(shapes) == 1 and isinstance(shapes[0], Variable):
        names = ["intercept" if shape == ONE else "slope" for shape in amounts]
    else:
        names = [f"b{index}" for index in range(len(amounts))]
    tree = sum_of((1, _times(Parameter(name), shape)) for name, shape in zip(names, amounts, strict=True))
    return tree, dict(zip(names, amounts.values(), strict=True))
