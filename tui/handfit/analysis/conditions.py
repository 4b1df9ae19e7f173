"""A filter or a split goes on picking the same rows when x or y comes to mean something else."""

from collections.abc import Mapping
from dataclasses import replace

from handfit.analysis.quantities import Quantity
from handfit.model import quote, with_names_replaced
from handfit.workspace import Problem

_REAL_COLUMNS = {"x": "`x`", "y": "`y`"}


def spelt_out(problem: Problem, before: Mapping[str, Quantity], after: Mapping[str, Quantity]) -> Problem:
    """In its conditions, an axis that has changed is replaced by what it stood for."""
    changed = {axis: _written(old) for axis, old in before.items() if after.get(axis) != old}
    split = problem.split
    if split and split.kind == "condition":
        split = replace(split, text=with_names_replaced(split.text, changed))
    return replace(problem, where=with_names_replaced(problem.where, changed), split=split)


def _written(quantity: Quantity) -> str:
    text = quote(quantity.name) if quantity.expression is None else f"({quantity.name})"
    return with_names_replaced(text, _REAL_COLUMNS)
