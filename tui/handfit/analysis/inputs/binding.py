"""A setup's model, with each of its names tied to the table's columns."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from handfit.analysis.inputs.quantities import (
    ROW,
    Quantity,
    label_column,
    numeric_quantity,
    of_expression,
    quantities_for,
    schema_of,
)
from handfit.analysis.inputs.sources import Dataset
from handfit.analysis.inputs.temperatures import in_kelvin
from handfit.data import Column, Table, only_second_is_set
from handfit.errors import InputError
from handfit.fitting import Objective
from handfit.model import Model, parse_expression, parse_model, quote, refuse_wrong_scale
from handfit.remedies import remedy
from handfit.text import listing
from handfit.workspace import Setup


class ColumnNeeded(InputError):
    """No default exists for x or y. The explorer asks; `fit` lists the columns."""

    def __init__(self, axis: str, candidates: list[str], advice: str, taken: str, *, has_y: bool) -> None:
        """`taken` says which columns of numbers serve another purpose."""
        self.axis, self.can_choose = axis, len(candidates) > 1
        left = f"only {candidates[0]}" if candidates else "no column"
        if self.can_choose and has_y:
            problem = f"Choose x with {remedy('x')}, from {listing(candidates, 40)}."
        elif self.can_choose:
            problem = (
                f"Choose the columns with {remedy('x')} and {remedy('y')}, from {listing(candidates, 40)}."
            )
        elif taken:
            problem = f"A fit needs an x and a y, but {taken}, which leaves {left}."
            advice = f"Do without that, or name the axes, as with {remedy('x', ROW)} to count the rows."
        else:
            problem = f"A fit needs an x and a y, but {left} holds numbers."
            ways = f"To count the rows as x, use {remedy('x', ROW)}. "
            ways += f"For a histogram, use {remedy('bins', 'auto')}."
            advice = advice or (ways if candidates else "Check how the file was read.")
        super().__init__(f"{problem} {advice}".rstrip())


class Binding(NamedTuple):
    model: Model
    inputs: Mapping[str, Quantity]  # every variable of both sides, by its key in the model
    chosen: Mapping[str, Quantity]  # what "x" and "y" mean, where they mean anything
    response: Quantity  # the left side as a whole: what is plotted and scored
    objective: Objective
    given: Mapping[str, Quantity]  # what the objective reads, by role
    is_toss_up: bool = False  # x and y were left to the order of the columns, and y looks more like an x

    @property
    def x_key(self) -> str | None:
        """The model's one predictor, if it has exactly one."""
        return self.model.variables[0] if len(self.model.variables) == 1 else None

    @property
    def several(self) -> bool:
        return len(self.model.variables) > 1

    @property
    def x(self) -> Quantity | None:
        """The horizontal axis. There is none with several predictors."""
        if self.several:
            return None
        return self.inputs[self.x_key] if self.x_key else self.chosen.get("x")

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that the fit reads."""
        quantities = (*self.inputs.values(), *self.given.values())
        return tuple(dict.fromkeys(name for each in quantities for name in each.columns))

    @property
    def predictors(self) -> list[Quantity]:
        return [self.inputs[key] for key in self.model.variables]


def bind(table: Table, setup: Setup, dataset: Dataset | None, model: Model | None = None) -> Binding:
    """`model` spares parsing it again for each of several y."""
    if not table.columns:
        raise InputError(
            f"No table is open. Open one with {remedy('open')}, "
            f"or type in measurements with {remedy('add_rows')}."
        )
    is_new = model is None
    model = model or parse_model(setup.model, schema_of(table), setup.presets)
    if setup.grouping.columns and "y" not in model.response.variables and not model.has_responses:
        raise InputError(
            "With several y, the left side of the formula must call them y, as in log(y) = a + b*x."
        )
    for name in setup.grouping.by:
        label_column(table, name)
    specs = setup.objective.columns
    reserved = [numeric_quantity(table, spec) for spec in specs.values() if not _axes_in(table, spec)]
    chosen = _choose(table, setup, model, dataset, reserved)
    inputs = quantities_for(table, (*model.variables, *model.response.variables), chosen)
    if "x" in inputs:
        refuse_wrong_scale(model, inputs["x"].as_expression())
        model = in_kelvin(model, inputs["x"]) if is_new else model
    # A formula in named columns still gives x and y a meaning, for conditions and for the next model.
    for axis, keys in (("x", model.variables), ("y", model.response.variables)):
        if len(keys) == 1 and inputs[keys[0]].levels is None:
            chosen[axis] = inputs[keys[0]]
    given = {role: objective_quantity(table, spec, chosen) for role, spec in specs.items()}
    on_x = [each.name for each in setup.objective.roles if each.axis == "x" and each.name in given]
    if on_x and (len(model.variables) != 1 or model.text_variables):
        raise InputError(
            f"Errors in x need a model of one numeric x. Choose one, or leave out {remedy(on_x[0])}."
        )
    response = _response(model, inputs)
    if (name := setup.objective.response_name(response.name)) != response.name:
        response = Quantity(name, response.columns, label=name)
    return Binding(
        model=model,
        inputs=inputs,
        chosen=chosen,
        response=response,
        objective=setup.objective,
        given=given,
        is_toss_up=dataset is None and _is_toss_up(table, setup, model, chosen),
    )


def _is_toss_up(table: Table, setup: Setup, model: Model, chosen: Mapping[str, Quantity]) -> bool:
    named = {*model.variables, *model.response.variables}
    if setup.x or setup.y or len(chosen) < 2 or not named <= {"x", "y"}:
        return False
    if _column_called(table, "x") or _column_called(table, "y"):
        return False
    return only_second_is_set(table.column(chosen["x"].name), table.column(chosen["y"].name))


def toss_up_in_words(binding: Binding) -> str:
    first, second = (binding.chosen[axis].name for axis in "xy")
    return f"Either column could be x: {first} comes first, but only {second} looks set by design."


def objective_quantity(table: Table, spec: str, chosen: Mapping[str, Quantity]) -> Quantity:
    """A column or an expression, such as sqrt(y), in which x and y are the axes unless they name columns."""
    axes = _axes_in(table, spec)
    if not axes:
        return numeric_quantity(table, spec)
    typed = expression = parse_expression(spec, {**schema_of(table), **dict.fromkeys(axes)})
    for axis, quantity in quantities_for(table, axes, chosen).items():
        if axis == "y" and quantity.reading:
            # Error bars are in the units of y's column, and are stretched later as y is.
            quantity = numeric_quantity(table, quantity.reading)
        expression = expression.substitute(axis, quantity.as_expression())
    return Quantity(typed.text, expression.variables, expression, label=typed.text)


def _axes_in(table: Table, spec: str) -> list[str]:
    if table.find(spec):
        return []
    words = re.findall(r"`[^`]*`|[\w.]+", spec)
    return [axis for axis in ("x", "y") if axis in words and not table.find(axis)]


def _choose(
    table: Table, setup: Setup, model: Model, dataset: Dataset | None, reserved: Iterable[Quantity]
) -> dict[str, Quantity]:
    given = {"x": setup.x, "y": setup.y}
    chosen = {axis: numeric_quantity(table, spec) for axis, spec in given.items() if spec}
    named = {*model.variables, *model.response.variables}
    for axis in ("x", "y"):
        if axis not in chosen:
            spec = getattr(dataset, axis, None) or _column_called(table, axis)
            if spec and (axis in named or not table.column(spec).refusal):
                chosen[axis] = numeric_quantity(table, spec)
    if len(chosen) == len(given):
        return chosen
    # A column of error bars or of groups is no candidate, unless it is an axis too.
    on_axes = named.union(*(each.columns for each in chosen.values()))
    responses = [each.name for each in (model.system.responses if model.system else ())]
    spoken_for = {
        *setup.grouping.by,
        setup.subject,
        *setup.grouping.columns,
        *responses,
        *(each.name for each in reserved if not each.expression),
    }
    apart = spoken_for - on_axes
    pool = _candidates(table, apart)
    # An axis that the formula needs goes first, so that the other cannot take the only column left.
    for axis, other in sorted([("x", "y"), ("y", "x")], key=lambda pair: pair[0] not in named):
        if axis in chosen:
            continue
        taken = named | set(chosen[other].columns if other in chosen else ())
        spec = _one_of_two(pool, axis, taken)
        if spec and (axis in named or not table.column(spec).refusal):
            chosen[axis] = numeric_quantity(table, spec)
        elif axis in named:
            others = [column.name for column in _candidates(table, set()) if column.name in apart]
            # A formula that names its y leaves only x to choose.
            has_y = other == "y" and "y" not in named
            names, purposes = [column.name for column in pool], _purposes(others, setup, responses)
            raise ColumnNeeded(axis, names, table.reading.advice, purposes, has_y=has_y)
    return chosen


def _purposes(names: list[str], setup: Setup, responses: list[str]) -> str:
    def purpose(name: str) -> str:
        if name in setup.grouping.by:
            return "makes the groups"
        if name == setup.subject:
            return "names the subjects"
        if name in (*setup.grouping.columns, *responses):
            return "is a y"
        role = next(
            (each for each in setup.objective.roles if getattr(setup.objective, each.name) == name), None
        )
        return f"is for {remedy(role.name if role else 'noise')}"

    return listing([f"{name} {purpose(name)}" for name in names]) if names else ""


def _column_called(table: Table, axis: str) -> str | None:
    column = table.find(axis)
    return column.name if column and column.kind != "text" else None


def _candidates(table: Table, reserved: set[str]) -> list[Column]:
    return [
        column
        for column in table.columns
        if column.kind != "text" and not column.is_index and column.name not in reserved
    ]


def _one_of_two(pool: list[Column], axis: str, taken: set[str]) -> str | None:
    """The default where just two columns can be meant. A date is x, and counts only if it must."""
    numbers = [column.name for column in pool if column.kind == "number"]
    times = [column.name for column in pool if column.kind != "number"]
    has_duration = any(column.clock and not column.clock.is_date for column in pool)
    pair = numbers if len(numbers) == 2 and not has_duration and not taken & set(times) else times + numbers
    if len(pair) == 1 and axis == "y" and pair[0] not in taken:
        return pair[0]
    free = [name for name in pair if name not in taken]
    if len(pair) != 2 or not free:
        return None
    return free[0] if axis == "x" else free[-1]


def _response(model: Model, inputs: Mapping[str, Quantity]) -> Quantity:
    left = model.response
    if len(left.variables) != 1:
        columns = tuple(name for key in left.variables for name in inputs[key].columns)
        return Quantity(left.text, columns, label=left.text)
    (key,) = left.variables
    if left.text in (key, quote(key)):
        return inputs[key]
    return of_expression(left.substitute(key, inputs[key].as_expression()))
