"""The step `let`: a column worked out from others."""

from dataclasses import replace

import numpy as np

from handfit.analysis.inputs.quantities import (
    own_vocabulary,
    usable_column,
    variable_values,
    with_times_quoted,
)
from handfit.analysis.rows.limits import limit_cells_of
from handfit.analysis.steps.prepared import Prepared
from handfit.arrays import Floats
from handfit.data import Column, Table
from handfit.data.spelling.names import split_unit, tidy
from handfit.errors import InputError
from handfit.model import Expression, defined_column, parse_calculation


def with_let(table: Prepared, text: str) -> Prepared:
    """The new column stands after the last of those that it is made from."""
    name, calculation = parse_calculation(with_times_quoted(text), own_vocabulary(table))
    name = tidy(name)
    if any(each.name == name for each in table.columns):
        raise InputError(f"There is a column {name} already. Give the new one another name, such as {name}2.")

    def evaluate(rows: Table) -> Floats:
        return np.broadcast_to(calculation.evaluate(variable_values(rows, calculation.tree, {})), len(table))

    values = np.where(np.isfinite(values := evaluate(table)), values, np.nan)
    column = Column(name, table.next_position, "number", values, unit=split_unit(name)[1])
    if calculation.column:
        source = usable_column(table, calculation.column)
        column = replace(source, name=name, position=column.position, aliases=(), is_index=False)
    else:
        readings = table.included(calculation.variables)
        limits = limit_cells_of(table, calculation.variables, evaluate, readings)
        unreadable = _unreadable(table, calculation, values)
        column = replace(column, unreadable={row: limits.get(row, text) for row, text in unreadable.items()})
    places = [place for place, each in enumerate(table.columns, 1) if each.name in calculation.variables]
    at = max(places, default=len(table.columns))
    table = table.with_columns([*table.columns[:at], column, *table.columns[at:]])
    return replace(table, made_from={**table.made_from, name: calculation.variables})


def name_of_let(text: str) -> str:
    return tidy(defined_column(text))


def _unreadable(table: Prepared, calculation: Expression, values: Floats) -> dict[int, str]:
    """A result that is missing for a cell such as OVRFLW says so."""
    return {
        row: f"({name} {cell})"
        for name in calculation.variables
        for row, cell in usable_column(table, name).unreadable.items()
        if np.isnan(values[row])
    }
