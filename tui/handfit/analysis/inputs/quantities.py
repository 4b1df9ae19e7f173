"""A column, or an expression of columns, as the user named it."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from handfit.analysis.rows.excerpt import whole_of, with_values
from handfit.arrays import Floats, Mask
from handfit.data import Clock, Column, Table
from handfit.data.spelling.limit_cells import ABOVE, BELOW, limit_cell
from handfit.digits import number
from handfit.errors import InputError
from handfit.model import (
    Expression,
    FormulaError,
    Schema,
    Vocabulary,
    Word,
    is_summary,
    parse_condition,
    parse_expression,
    parse_number,
    quote,
    with_names_replaced,
)
from handfit.model.tree import Node, variables_of, walk
from handfit.remedies import remedy

ROW = "row"

_BARE_TIME = re.compile(
    r"""`[^`]*`|"[^"]*"|'[^']*'  # quoted already
    |(?<![\w.])(?P<time>
        (?:\d{4}-\d\d?-\d\d?|\d{4}-0\d|\d\d?/\d\d?/\d{4}|\d{4}/\d\d/\d\d)(?:[T\ ]\d\d:\d\d(?::[\d.]+)?)?
        |\d+:\d\d(?::[\d.]+)?
    )(?![\w.])""",
    re.VERBOSE,
)


class ColumnRefused(InputError):
    """The column cannot be read until a reading option, which the message names, settles how."""


class Quantity(NamedTuple):
    name: str  # a column's name or an expression; given to -x, it names the same thing again
    columns: tuple[str, ...]
    expression: Expression | None = None  # None for a plain column
    unit: str = ""
    clock: Clock | None = None
    levels: tuple[str, ...] | None = None  # of a text column
    label: str = ""  # for an axis: the name, with the unit once

    def values(self, table: Table) -> Floats:
        if self.expression is None:
            return usable_column(table, self.name).values
        variables = {name: usable_column(table, name).values for name in self.columns}
        return np.broadcast_to(self.expression.evaluate(variables), len(table))

    def as_expression(self) -> Expression:
        return self.expression or parse_expression(quote(self.name), {self.name: None})

    @property
    def reading(self) -> str:
        """The one column that it transforms, if it has one. A summary counts as a constant."""
        own = [name for name in self.columns if not (self.expression and is_summary(name))]
        return own[0] if len(own) == 1 else ""

    @property
    def is_date(self) -> bool:
        return self.clock is not None and self.clock.is_date

    def show(self, value: float | None, digits: int = 4) -> str:
        """A value with its unit, or as the date that it stands for."""
        if value is not None and self.clock and self.is_date:
            return self.clock.format(value)
        name_says_it = self.name.endswith((f"({self.unit})", f"[{self.unit}]"))
        unit = "" if value is None or name_says_it or _is_unit(self.name, self.unit) else self.unit
        return f"{number(value, digits)} {unit}".rstrip()

    def show_change(self, change: float | None) -> str:
        unit = self.clock.unit if self.clock else self.unit
        is_plural = len(unit) > 3 and unit.isalpha() and unit.endswith(("ays", "ars", "eks", "nds"))
        return f"{number(change)} {unit[:-1] if change == 1 and is_plural else unit}".rstrip()

    def parse_value(self, text: str) -> float:
        """A typed value: a number, or a date or duration if that is what the column holds."""
        if self.clock and re.search(r"\d[-:/]\d", text):
            if (moment := self.clock.parse(text)) is None:
                raise InputError(
                    f"'{text}' is not a time that {self.name} can have. Write it as {self.clock.format(0)}."
                )
            return moment
        self.refuse_year(text)
        return parse_number(text)

    def refuse_year(self, text: str) -> None:
        """Dates count from their first day, so 2025 would be taken as so many days on."""
        if self.is_date and re.fullmatch(r"(19|20|21)\d\d", text):
            raise InputError(
                f"{self.name} holds dates. Write {text}-01-01 for the year, or {text}.0 for {self.unit}."
            )


def _is_unit(word: str, unit: str) -> bool:
    return word.casefold().removesuffix("s") == unit.casefold().removesuffix("s")


def schema_of(table: Table) -> Schema:
    return {column.name: column.levels if column.kind == "text" else None for column in table.columns}


def column_or_row(table: Table, spec: str) -> Column:
    """Unless a column has that name, `row` counts the rows from 1. A group counts its own."""
    if spec == ROW and table.find(ROW) is None:
        return Column(ROW, 0, "number", np.arange(1.0, len(table) + 1))
    return table.column(spec)


def usable_column(table: Table, spec: str) -> Column:
    column = column_or_row(table, spec)
    if column.refusal:
        raise ColumnRefused(column.refusal)
    return column


def label_column(table: Table, spec: str) -> Column:
    """One whose cells tell rows apart, as those of groups do."""
    column = usable_column(table, spec)
    if column.label_refusal:
        raise ColumnRefused(column.label_refusal)
    return column


def of_column(column: Column) -> Quantity:
    levels = column.levels if column.kind == "text" else None
    ends_in_unit = _is_unit(column.name.split("_")[-1], column.unit)
    label = column.name if ends_in_unit or (column.clock and column.clock.is_date) else column.label
    return Quantity(
        column.name, (column.name,), unit=column.unit, clock=column.clock, levels=levels, label=label
    )


def of_expression(expression: Expression) -> Quantity:
    return Quantity(expression.text, expression.variables, expression, label=expression.text)


def numeric_quantity(table: Table, spec: str) -> Quantity:
    """A name wins over a position, and both over an expression."""
    if table.find(spec) is None and re.search(r"[-+*/^(`]|^\d*\.\d+$", spec):
        try:
            expression = parse_expression(spec, {ROW: None, **schema_of(table)})
        except FormulaError:
            if re.search(r"\s[(\[]", spec):  # more like a misspelt "Time (s)" than arithmetic
                table.column(spec)
            raise
        if len(expression.variables) != 1 or expression.text != quote(expression.variables[0]):
            return of_expression(expression)
        spec = expression.variables[0]
    column = usable_column(table, spec)
    if column.kind == "text" and not column.levels:
        raise InputError(
            f"{column.name} is empty. Choose another column, or count the rows with {remedy('x', ROW)}."
        )
    if column.kind == "text":
        raise InputError(
            f"{column.name} holds text, not numbers. Choose another column, or compare its groups "
            f"with a model such as y ~ {quote(column.name)}."
        )
    return of_column(column)


def quantities_for(table: Table, keys: Iterable[str], chosen: Mapping[str, Quantity]) -> dict[str, Quantity]:
    """What each variable of a formula or condition stands for."""
    found = {}
    for key in keys:
        if key in ("x", "y") and key not in chosen and not table.find(key):
            raise InputError(
                f"Nothing is chosen as {key}. Name a column instead, or choose one with {remedy(key)}."
            )
        if key in chosen:
            found[key] = chosen[key]
        elif is_summary(key) and not table.find(key):
            axes = {axis: each.as_expression().operand for axis, each in chosen.items()}
            found[key] = numeric_quantity(table, with_names_replaced(key, axes))
        else:
            found[key] = of_column(usable_column(table, key.strip("`") if key in ("`x`", "`y`") else key))
    return found


def with_times_quoted(text: str) -> str:
    """Without quotes, 2024-03-01 would be a subtraction."""
    return _BARE_TIME.sub(lambda found: f'"{found["time"]}"' if found["time"] else found[0], text)


def vocabulary_of(table: Table, chosen: Mapping[str, Quantity]) -> Vocabulary:
    def time_value(key: str, quoted: str) -> float | None:
        clock = quantities_for(table, [key], chosen)[key].clock
        return clock.parse(quoted) if clock else None

    def has_word(key: str, word: str) -> bool:
        quantity = quantities_for(table, [key], chosen)[key]
        return (
            quantity.expression is None
            and word in column_or_row(whole_of(table), quantity.name).unreadable.values()
        )

    return Vocabulary(schema_of(table), time_value, has_word)


def own_vocabulary(table: Table) -> Vocabulary:
    """That of a step, which comes before x and y are chosen."""
    return vocabulary_of(table, {})._replace(columns={ROW: None, **schema_of(table)})


def variable_values(table: Table, tree: Node, chosen: Mapping[str, Quantity]) -> dict[str, Floats]:
    """The arrays that a condition or a calculation reads."""
    quantities = quantities_for(table, variables_of(tree), chosen)
    variables = {key: quantity.values(table) for key, quantity in quantities.items()}
    for node in walk(tree):
        if isinstance(node, Word):
            column = usable_column(table, quantities[node.key].name)
            reads = variables[node.slot] = np.where(np.isnan(column.values), np.nan, 0.0)
            reads[list(column.unreadable)] = [cell == node.text for cell in column.unreadable.values()]
    return variables


def columns_in_condition(table: Table, text: str, chosen: Mapping[str, Quantity]) -> list[str]:
    keys = parse_condition(with_times_quoted(text), vocabulary_of(table, chosen)).variables
    return [name for each in quantities_for(table, keys, chosen).values() for name in each.columns]


def matching_rows(table: Table, text: str, chosen: Mapping[str, Quantity]) -> Mask:
    text = with_times_quoted(text)
    condition = parse_condition(text, vocabulary_of(table, chosen))
    quantities = quantities_for(table, condition.variables, chosen)
    for key, quantity in quantities.items():
        name = re.escape(key.strip("`"))
        for year in re.findall(
            rf"{name}`?\s*[<>=!]+\s*(\d+)(?![\d.])|(?<![\d.])(\d+)\s*[<>=!]+\s*`?{name}", text
        ):
            quantity.refuse_year("".join(year))
    names = [name for each in quantities.values() for name in each.columns]
    variables = variable_values(_just_beyond_limits(table, names), condition.tree, chosen)
    return np.broadcast_to(condition.evaluate(variables), len(table)).copy()


def _just_beyond_limits(table: Table, names: Iterable[str]) -> Table:
    """To a condition, <10 is just under 10, and OVRFLW just over the highest reading."""
    filled = {}
    for column in filter(None, map(table.find, names)):
        cells = {row: cell for row, text in column.unreadable.items() if (cell := limit_cell(text))}
        if cells:
            readings = whole_of(table).column(column.name).values
            extremes = {BELOW: np.fmin.reduce(readings), ABOVE: np.fmax.reduce(readings)}
            filled[column.name] = values = column.values.copy()
            for row, (side, limit, _) in cells.items():
                limit = extremes[side] if np.isnan(limit) else limit
                values[row] = limit + side * max(1e-9 * abs(limit), 1e-300)
    return with_values(table, filled) if filled else table


def equals_level(column: str, level: str) -> str:
    """The condition that picks one value of a text column."""
    doubled = level.replace('"', '""')
    return f'{quote(column)}=="{doubled}"'


def split_list(text: str) -> list[str]:
    """At the commas that are not inside backticks or square brackets."""
    return [item.strip() for item in re.findall(r"(?:`[^`]*`|\[[^][]*\]|[^,])+", text) if item.strip()]


def split_values(table: Table, text: str) -> list[str]:
    """Where the file has decimal commas, 0,42 may well be meant as one number."""
    pair = re.search(r"(?<![\d.])(?<!\d,)(\d+),(\d+)(?![\d.]|,\d)", text)
    if pair and "decimal commas" in table.reading.judged.get("decimal", ""):
        whole, rest = pair.groups()
        raise InputError(f"Type {whole}.{rest} for one number, or '{whole}, {rest}' for two.")
    return split_list(text)


def columns_named(table: Table, text: str) -> list[str]:
    """One column, or several with commas between."""
    specs = [text] if table.find(text) else [item.strip("`") for item in split_list(text)]
    return [usable_column(table, spec).name for spec in specs]
