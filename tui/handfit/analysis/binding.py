"""A Problem's model, with each of its names tied to the table's columns."""

from collections.abc import Mapping
from dataclasses import dataclass

from handfit.analysis.catalogue import Dataset
from handfit.analysis.quantities import (
    Quantity,
    numeric_quantity,
    of_expression,
    quantities_for,
    schema_of,
)
from handfit.data import Table
from handfit.errors import InputError
from handfit.model import Model, parse_model, quote
from handfit.text import closest, listing
from handfit.workspace import Problem


class ColumnNeeded(InputError):
    """No default exists for x or y. The explorer asks; `fit` lists the columns."""

    def __init__(self, axis: str, candidates: list[str]) -> None:
        self.axis, self.can_choose = axis, len(candidates) > 1
        if not self.can_choose:
            found = f"only {candidates[0]} holds numbers" if candidates else "no column holds numbers"
            super().__init__(f"A fit needs an x and a y, but {found}. Check how the file was read.")
        else:
            super().__init__(f"Choose the columns with -x and -y, from {listing(candidates, 40)}.")


@dataclass(frozen=True, eq=False)
class Binding:
    model: Model
    inputs: Mapping[str, Quantity]  # every variable of both sides, by its key in the model
    chosen: Mapping[str, Quantity]  # what "x" and "y" mean, where they mean anything
    response: Quantity  # the left side as a whole: what is plotted and scored
    sigma: Quantity | None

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
    def predictors(self) -> list[Quantity]:
        return [self.inputs[key] for key in self.model.variables]


def bind(table: Table, problem: Problem, dataset: Dataset | None) -> Binding:
    if not table.columns:
        raise InputError("No table is open. Press o to open one, or 6 to type in measurements.")
    model = parse_model(problem.model, schema_of(table))
    sigma = numeric_quantity(table, problem.sigma) if problem.sigma else None
    chosen = _choose(table, problem, model, dataset, sigma)
    inputs = quantities_for(table, (*model.variables, *model.response.variables), chosen)
    # A formula in named columns still gives x and y a meaning, for conditions and for the next model.
    for axis, keys in (("x", model.variables), ("y", model.response.variables)):
        if len(keys) == 1 and inputs[keys[0]].levels is None:
            chosen[axis] = inputs[keys[0]]
    return Binding(model, inputs, chosen, _response(model, inputs), sigma)


def check_parameters(model: Model, names: list[str]) -> None:
    for name in names:
        if name not in model.parameters:
            guess = closest(name, model.parameters)
            raise InputError(
                f"{model.text} has no parameter named {name}. "
                + (f"Did you mean {guess}?" if guess else f"It has {listing(model.parameters) or 'none'}.")
            )


def _choose(
    table: Table, problem: Problem, model: Model, dataset: Dataset | None, sigma: Quantity | None
) -> dict[str, Quantity]:
    given = {"x": problem.x, "y": problem.y}
    chosen = {axis: numeric_quantity(table, spec) for axis, spec in given.items() if spec}
    named = {*model.variables, *model.response.variables}
    for axis in ("x", "y"):
        if axis not in chosen:
            spec = getattr(dataset, axis, None) or _column_called(table, axis)
            if spec and (axis in named or not table.column(spec).refusal):
                chosen[axis] = numeric_quantity(table, spec)
    pool = _candidates(table, sigma)
    for axis, other in (("x", "y"), ("y", "x")):
        if axis in chosen:
            continue
        taken = named | set(chosen[other].columns if other in chosen else ())
        spec = _one_of_two(table, pool, axis, taken)
        if spec and (axis in named or not table.column(spec).refusal):
            chosen[axis] = numeric_quantity(table, spec)
        elif axis in named:
            raise ColumnNeeded(axis, pool)
    return chosen


def _column_called(table: Table, axis: str) -> str | None:
    column = table.find(axis)
    return column.name if column and column.kind != "text" else None


def _candidates(table: Table, sigma: Quantity | None) -> list[str]:
    spare = sigma.columns if sigma and sigma.expression is None else ()
    return [
        column.name
        for column in table.columns
        if column.kind != "text" and not column.is_index and column.name not in spare
    ]


def _one_of_two(table: Table, pool: list[str], axis: str, taken: set[str]) -> str | None:
    """The default where just two columns can be meant. A date is x, and counts only if it must."""
    numbers = [name for name in pool if table.column(name).kind == "number"]
    times = [name for name in pool if name not in numbers]
    durations = [name for name in times if (clock := table.column(name).clock) and clock.origin is None]
    pair = numbers if len(numbers) == 2 and not durations and not taken & set(times) else times + numbers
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
