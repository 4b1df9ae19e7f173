"""The preset `arrhenius` needs kelvin, and most files have degrees."""

import re
import shlex
from dataclasses import replace

from handfit.analysis.inputs.quantities import Quantity
from handfit.model import Expression, Model, parse_expression
from handfit.model.tree import Node, sum_of, terms_of
from handfit.notes import Note, Severity
from handfit.remedies import remedy

_PRESET = "arrhenius"
_MARK = r"(?:[°º˚(\[]|\b(?:o|t[ _])(?=(?-i:[CF]))|deg(?:rees?|\.)?|\btemp[a-z]*\.?)[ _]*"
_TO_KELVIN = {
    rf"celsius|℃|{_MARK}c(?![a-z])": "x + 273.15",
    rf"fahrenheit|℉|{_MARK}f(?![a-z])": "(x + 459.67)/1.8",
}
_COLD = 150  # few rates are measured wholly below so many kelvin


def _conversion(x: Quantity) -> str:
    """By a column's name and unit. An expression is the user's own conversion."""
    said = "" if x.expression or x.unit == "K" else f"{x.name} ({x.unit})"
    return next((text for mark, text in _TO_KELVIN.items() if re.search(mark, said, re.IGNORECASE)), "")


def may_be_temperature(x: Quantity, lowest: float) -> bool:
    return bool(_conversion(x)) or x.unit == "K" or lowest > _COLD


def _needs_kelvin(model: Model) -> bool:
    return _PRESET in (model.preset, *(each.preset for each in model.components))


def in_kelvin(model: Model, x: Quantity) -> Model:
    """The formula converts degrees, so that the axis, filters and predictions keep the column's unit."""
    if not (_needs_kelvin(model) and (conversion := _conversion(x))):
        return model

    def converted(tree: Node) -> Node:
        return Expression(tree).substitute("x", parse_expression(conversion, {"x": None})).tree

    parts = tuple(
        replace(each, tree=converted(each.tree)) if each.preset == _PRESET else each
        for each in model.components
    )
    tree = sum_of(term for each in parts for term in terms_of(each.tree)) if parts else converted(model.tree)
    return replace(model, tree=tree, components=parts)


def kelvin_notes(model: Model, x: Quantity, highest: float) -> list[Note]:
    if not _needs_kelvin(model) or _conversion(x) or x.unit == "K" or highest > _COLD:
        return []
    advice = f"If it is in °C, use {remedy('x', shlex.quote(f'{x.as_expression().operand} + 273.15'))}."
    finding = "{x} is taken to be in kelvin, though it reaches only {highest:4}."
    return [Note("kelvin", Severity.WARNING, finding, {"x": x.name, "highest": highest}, advice)]
