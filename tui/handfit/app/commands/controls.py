"""Subtracting a blank, and percent of control. Each asks for a column and a label, and writes the step."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from handfit.analysis import step_edits
from handfit.analysis.cache import CHANGE_ROWS
from handfit.analysis.inputs.quantities import equals_level, matching_rows, numeric_quantity
from handfit.analysis.inputs.stacking import StackedTable
from handfit.analysis.steps.labels import group_codes, with_words_as_levels
from handfit.analysis.steps.prepared import Prepared
from handfit.app.commands.new_step import take_step
from handfit.app.commands.preparing import ask_for_values
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.data.spelling.names import unique_names
from handfit.errors import InputError
from handfit.model import quote
from handfit.remedies import remedy
from handfit.text import counted

commands = Commands()

_MOST_LABELS = 24  # of one column
_MOST_COLUMNS = 40


@dataclass(frozen=True)
class _Recipe:
    title: str
    rows: str  # what the rows that it refers to are called
    labels: str  # a pattern for the labels that such rows usually have
    name: str
    formula: Callable[[str, str], str]  # from the column and the mean of those rows


_BLANK = _Recipe(
    "Subtract a blank from",
    "blanks",
    "bla?n?k|back|bkg|^bg|empty|medi[au]|buffer",
    "net",
    lambda column, mean: f"{column} - {mean}",
)
_CONTROL = _Recipe(
    "As a percentage of the controls",
    "controls",
    "contr|ctrl|vehicle|dmso|untreated|mock",
    "percent",
    lambda column, mean: f"100*{column}/{mean}",
)


def _ask_for_column(session: Session, recipe: _Recipe) -> None:
    ask_for_values(session, recipe.title, partial(_ask_for_label, session, recipe))


commands.add(
    "subtract_blank", "Subtract a blank", menu="sb", words="background baseline", needs=Session.require_table
)(partial(_ask_for_column, recipe=_BLANK))
commands.add(
    "percent_of_control",
    "Percent of control",
    menu="sc",
    words="normalise normalize viability inhibition relative",
    needs=Session.require_table,
)(partial(_ask_for_column, recipe=_CONTROL))


def _ask_for_label(session: Session, recipe: _Recipe, column: str) -> None:
    table = session.analysis.unbinned
    labels = _labels(table)
    zeros = [
        f"{quote(each.name)}==0"
        for each in table.columns[:_MOST_COLUMNS]
        if each.kind == "number" and each.name != column and (each.values[:CHANGE_ROWS] == 0).any()
    ]

    def submit(condition: str) -> None:
        if not condition or not matching_rows(table, condition, {}).any():
            raise InputError(f'No row matches. Give a condition such as role == "{recipe.rows[:-1]}".')
        _ask_per(session, recipe, column, condition, is_label=condition in labels)

    def preview(condition: str) -> str:
        return (
            ""
            if session.analysis.large
            else f"{counted(int(matching_rows(table, condition, {}).sum()), 'row')}."
        )

    hint = "Choose a label, or type a condition." + ("" if labels else f" {remedy('join')} attaches labels.")
    likely = [text for text, label in labels.items() if re.search(recipe.labels, label, re.IGNORECASE)]
    choices = [Choice(each) for each in dict.fromkeys([*likely, *zeros, *labels])]
    session.prompt = Prompt(
        f"Which rows are the {recipe.rows}?", submit, choices=choices, hint=hint, preview=preview
    )


def _labels(table: Prepared) -> dict[str, str]:
    """By the condition that picks each; a map's few before the many wells.

    A word among numbers is one too.
    """
    labels: dict[str, str] = {}
    for column in sorted(table.columns[:_MOST_COLUMNS], key=lambda each: len(each.levels)):
        levels = with_words_as_levels(column).levels
        if column.kind != "text":
            levels = tuple(each for each in levels if each[:1].isalpha())
        elif len(levels) > _MOST_LABELS and column.name not in table.made_from:
            continue
        labels |= {equals_level(column.name, level): level for level in levels[:_MOST_LABELS]}
    return labels


def _ask_per(session: Session, recipe: _Recipe, column: str, condition: str, is_label: bool) -> None:
    """It asks only if such rows are found in every plate, at every time, or the like."""
    table = session.analysis.unbinned
    chosen, quantity = matching_rows(table, condition, {}), numeric_quantity(table, column)
    is_read = np.isfinite(quantity.values(table))  # an empty well needs no control

    def has_its_own(*names: str) -> bool:
        codes = group_codes([table.column(name) for name in names], len(table))[0]
        needing, having = (set(codes[rows].tolist()) for rows in (is_read, is_read & chosen))
        return 1 < len(needing) <= len(table) / 2 and needing == having and -1 not in needing

    def write(per: str) -> None:
        operand = quantity.as_expression()
        mean = f"mean({operand.text} where {condition}{per and f' per {per}'})"
        name = unique_names([*(each.name for each in table.columns), recipe.name])[-1]
        workspace = step_edits.with_let(session.analysis, f"{name} = {recipe.formula(operand.operand, mean)}")
        then = f"y is now {name}."
        if is_label:  # they are not samples
            without = condition.replace("==", "!=", 1)
            where = workspace.setup.where
            workspace = workspace.with_filter(
                f"{f'({where})' if ' or ' in where else where} and {without}" if where else without
            )
            then = f"y is now {name}, and the {recipe.rows} are not fitted."
        take_step(session, workspace, name, as_y=True, then=then)

    names = [
        each.name for each in table.columns[:_MOST_COLUMNS] if each.name != column and has_its_own(each.name)
    ]
    if not names:
        write("")
        return
    # The cells of one row of a wide table were read together, and so were those of one file.
    together = [name for name in names if table.stacked and table.cell_in_source(0, name)][:1]
    plates = [name for name in names if re.search("plate|batch", name, re.IGNORECASE)]
    files = [session.table.columns[-1].name] if isinstance(session.table, StackedTable) else []
    likely = list(dict.fromkeys([*(name for name in files if name in names), *plates, *together]))
    offers = [likely] if len(likely) > 1 and has_its_own(*likely) else []
    offers += [[name] for name in dict.fromkeys([*likely, *names])]
    choices = [
        Choice(", ".join(map(quote, each)), label=f"those of the same {' and '.join(each)}")
        for each in offers
    ]
    choices.insert(len(choices) if likely else 0, Choice("", label="all of them"))
    hint = "Each row is compared with their mean. For other columns, type their names: plate, time."
    session.prompt = Prompt(f"Which {recipe.rows} does a row use?", write, choices=choices, hint=hint)
