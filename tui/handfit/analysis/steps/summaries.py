"""Summaries such as `mean(od where role == "blank" per plate)`, and `missing(u)`, as columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from handfit.analysis.inputs.quantities import (
    label_column,
    own_vocabulary,
    usable_column,
    variable_values,
    with_times_quoted,
)
from handfit.analysis.steps.labels import group_codes, labels_in_words, matching_places
from handfit.arrays import Floats, Ints, Mask
from handfit.data import Column
from handfit.errors import InputError
from handfit.model import SummaryCall, parse_summary
from handfit.remedies import remedy
from handfit.text import listing

if TYPE_CHECKING:
    from handfit.analysis.steps.prepared import Prepared


class Summarised(NamedTuple):
    call: SummaryCall
    column: Column
    used: Mask  # the rows that it is of
    skipped: tuple[str, ...] = ()  # the unreadable cells of rows that it would be of, such as OVRFLW


def summarise(table: "Prepared", text: str) -> Summarised:
    """A summary from another table is looked up by the cells of `per`."""
    reference = table.summaries_from
    call = parse_summary(with_times_quoted(text), own_vocabulary(reference or table))
    per = [label_column(table, name) for name in call.per]
    nowhere = np.zeros(len(table), dtype=bool)

    def as_column(values: Floats) -> Column:
        return Column(text, 0, "number", np.where(np.isfinite(values), values, np.nan))

    if reference and call.function != "missing":
        theirs = [reference.column(name) for name in call.per]
        places = matching_places(per, theirs) if per else np.zeros(len(table), np.int64)
        return Summarised(call, as_column(np.append(reference.column(text).values, np.nan)[places]), nowhere)
    values = np.broadcast_to(call.value.evaluate(variable_values(table, call.value.tree, {})), len(table))
    is_known = np.isfinite(values)
    if call.function == "missing":
        return Summarised(call, as_column(1.0 - is_known), nowhere)
    codes, firsts = group_codes(per, len(table))
    present = matching = (codes >= 0) & table.included(call.value.variables)
    if call.condition:
        matching = present & call.condition.evaluate(variable_values(table, call.condition.tree, {}))
    used = matching & is_known
    counts = np.bincount(codes[used], minlength=len(firsts))
    # A group with nothing to fit, such as an empty well, needs no summary.
    is_needed = np.bincount(codes[present & is_known], minlength=len(firsts)) > 0
    if call.function != "count" and (not used.any() or (is_needed & (counts == 0)).any()):
        raise _no_rows(
            text, per, firsts[is_needed & (counts == 0)] if used.any() else firsts[:0]
        ).for_want_of_rows()
    by_group = _by_group(call.function, values[used], codes[used], len(firsts))
    column = as_column(np.append(by_group, np.nan)[codes])
    if call.function in ("first", "last", "min", "max", "mean", "median") and call.value.column:
        source = usable_column(table, call.value.column)
        column = replace(column, kind=source.kind, unit=source.unit, clock=source.clock)
    unreadable = (
        each for name in call.value.variables for each in usable_column(table, name).unreadable.items()
    )
    skipped = tuple(cell for row, cell in unreadable if matching[row] and not is_known[row])
    return Summarised(call, column, used, skipped)


def _by_group(function: str, values: Floats, codes: Ints, groups: int) -> Floats:
    import pandas as pd

    found = pd.Series(values).groupby(codes).agg("std" if function == "sd" else function)
    return found.reindex(range(groups), fill_value=0 if function == "count" else np.nan).to_numpy(np.float64)


def _no_rows(text: str, per: Sequence[Column], lacking: Ints) -> InputError:
    why = "none that matches has a value and is not excluded"
    if not len(lacking):
        return InputError(f"{text} is a summary of no rows: {why}. Change it.")
    names = [f"({labels_in_words(per, row)})" for row in lacking.tolist()]
    return InputError(
        f"{text} is a summary of no rows for {listing(names, 3)}: {why}. "
        f"Change it, or leave those rows out with {remedy('exclude')}."
    )
