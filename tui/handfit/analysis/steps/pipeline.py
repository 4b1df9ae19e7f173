"""Runs the steps in their order, on the data or on another file like it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from handfit.analysis.inputs.sources import load_test_table
from handfit.analysis.inputs.user_edits import Edited, apply_edits
from handfit.analysis.steps.bins import binned
from handfit.analysis.steps.join import joined
from handfit.analysis.steps.let import with_let
from handfit.analysis.steps.long_form import stacked, suggested_step
from handfit.analysis.steps.prepared import Prepared
from handfit.arrays import Floats
from handfit.data import ReadOptions, Table, in_units_of
from handfit.errors import InputError
from handfit.progress import Progress
from handfit.workspace import Edits, Steps, Workspace

TableStep = Callable[[Prepared], Prepared]


def _reshaping(steps: Steps, options: ReadOptions, progress: Progress) -> list[TableStep]:
    stack: list[TableStep] = [partial(stacked, step=steps.stack, options=options)] if steps.stack else []
    return stack + [
        partial(joined, path=Path(each), options=options, progress=progress) for each in steps.joins
    ]


def reshaped(edited: Edited, steps: Steps, options: ReadOptions, progress: Progress) -> Prepared:
    """After the stack and the joins, which no exclusion changes."""
    table = Prepared.of(edited)
    for step in _reshaping(steps, options, progress):
        table = step(table)
    return replace(
        table, reading=table.reading._replace(advice=table.reading.advice or suggested_step(table))
    )


def with_lets(table: Prepared, lets: Sequence[str]) -> Prepared:
    for text in lets:
        table = with_let(table, text)
    return table


def prepared_file(
    path: Path,
    like: Prepared,
    edges: Floats | None,
    workspace: Workspace,
    by: Sequence[str],
    columns: Sequence[str],
    is_test: bool,
    progress: Progress,
) -> Prepared:
    """A step may fail if these `columns` do not need it: rows to predict have no reading to subtract from.

    A test plate has controls of its own. Rows to predict take the summaries of the data that was fitted.
    """
    steps, options = workspace.steps, workspace.source.options
    other = load_test_table(path, like=like.edited.table, options=options, columns=columns, progress=progress)
    table = replace(Prepared.of(apply_edits(other, Edits())), summaries_from=None if is_test else like)
    failures = []
    lets: list[TableStep] = [partial(with_let, text=each) for each in steps.lets]
    for step in _reshaping(steps, options, progress) + lets:
        try:
            table = _conformed(step(table), like)
        except InputError as error:
            failures.append(str(error))
    if failures and any(like.find(name) and not table.find(name) for name in columns):
        raise InputError(f"{other.name} cannot go through the same steps. {failures[0]}")
    table = _conformed(table, like)
    if not (steps.bins and is_test):
        return table
    return binned(table, steps.bins, workspace.setup.where, [name for name in by if table.find(name)], edges)


def _conformed(table: Prepared, like: Table) -> Prepared:
    """In the same units, and with the same levels: a filter may name one that no test row has."""
    columns = []
    for was, column in zip(table.columns, in_units_of(table, like).columns, strict=True):
        twin = like.find(column.name) if column.kind == "text" else None
        levels = tuple(dict.fromkeys(column.levels + twin.levels)) if twin else column.levels
        columns.append(replace(column, levels=levels, is_converted=column.is_converted or was.is_converted))
    return table.with_columns(columns)
