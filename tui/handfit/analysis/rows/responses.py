"""Which rows are which response of a system, in a wide table or a long one."""

from collections.abc import Sequence

import numpy as np

from handfit.analysis.inputs.binding import Binding
from handfit.analysis.rows.subset import Subset
from handfit.errors import InputError
from handfit.model import Model, quote
from handfit.model.tree import variables_of
from handfit.remedies import remedy
from handfit.text import listing


def response_columns(model: Model) -> tuple[str, ...]:
    """Of a system of several responses in a wide table."""
    if not model.system or not model.has_responses or model.system.labels_in:
        return ()
    return tuple(each.name for each in model.system.responses)


def labelled_response(model: Model, by: Sequence[str], cells: Sequence[str]) -> tuple[str | None, str]:
    """In a long table, a group's response and its experiment. The response is None if it has no equation."""
    assert model.system
    column, names = model.system.labels_in, [each.name for each in model.system.responses]
    if column not in by:
        raise InputError(
            f"The model names {listing(names)}, which {column} labels. "
            f"Group the rows by it, with {remedy('by', column)}."
        )
    place = by.index(column)
    return cells[place] if cells[place] in names else None, ", ".join([*cells[:place], *cells[place + 1 :]])


def refuse_changing_conditions(binding: Binding, rows: Subset) -> None:
    """A column in a rate is constant along a solution, so one that changes with time would be misread.

    It is sure to be a condition if some time has two of its values.
    """
    if not (system := binding.model.system) or not system.states:
        return
    variables, clock = rows.sample.variables, binding.inputs[system.time_key].name
    for key in (key for each in system.states for key in variables_of(each.start)):
        if binding.inputs[key].name == clock:
            raise InputError(
                f"A starting value cannot depend on {clock}, which is the time: give it in numbers, "
                "parameters or other columns."
            )
    for key in system.conditions_of_rates:
        time, values = variables[system.time_key], variables[key]
        if np.ptp(values) and len(np.unique(time)) == np.unique([time, values], axis=1).shape[1]:
            if (name := binding.inputs[key].name) == clock:
                raise InputError(f"{name} is the time, which these equations call {system.time}. Write that.")
            raise InputError(
                f"{name} changes with {system.time}, and a column in a rate must be constant in each "
                f"experiment. Write it as a formula, such as ifelse({quote(system.time)} < 2, 1, 0); or if "
                f"it tells experiments apart, use {remedy('by', name)}."
            )
