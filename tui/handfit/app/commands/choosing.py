"""Which columns and rows are fitted."""

import re
from functools import partial

from handfit.analysis.cache import CHANGE_ROWS, if_ready, refusal
from handfit.analysis.changes import with_column
from handfit.analysis.inputs.binding import ColumnNeeded, toss_up_in_words
from handfit.analysis.inputs.quantities import ROW, equals_level, matching_rows, numeric_quantity
from handfit.analysis.steps.long_form import columns_in_short
from handfit.app.commands.columns import axes_of, column_choices, measured_columns
from handfit.app.commands.grouping import choose_several_y, named_y
from handfit.app.commands.predictors import tick_predictors
from handfit.app.commands.stacking import stack
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.data import Table, alike_columns, only_second_is_set
from handfit.errors import InputError
from handfit.model import quote
from handfit.remedies import remedy

commands = Commands()


def ask_for_missing_column(session: Session) -> None:
    needed = refusal(lambda: session.analysis.binding)
    if isinstance(needed, ColumnNeeded) and needed.can_choose:
        choose_column(session, needed.axis)


def ask_about_toss_up(session: Session) -> None:
    binding = if_ready(lambda: session.analysis.binding)
    if not (binding and binding.is_toss_up):
        return
    first, second = (binding.chosen[axis].name for axis in "xy")

    def take(x: str, y: str) -> None:
        session.propose(session.workspace.with_setup(x=x, y=y))

    choices = [
        Choice(x, f"and {y} is y", run=partial(take, x, y)) for x, y in ((second, first), (first, second))
    ]
    session.prompt = Prompt("Which column is x?", choices=choices, hint=toss_up_in_words(binding))


def choose_column(session: Session, axis: str) -> None:
    table, binding = session.analysis.table, if_ready(lambda: session.analysis.binding)
    session.require_table()
    if binding and binding.model.variables and axis not in binding.inputs:
        more = f" {remedy('predictors')} changes the predictors." if binding.several and axis == "x" else ""
        raise InputError(
            f"The formula names its own columns. Press m to edit it or to choose a preset.{more}"
        )

    def submit(text: str) -> None:
        if not text:
            raise InputError("Choose a column, or type an expression.")
        named = named_y(session, text) if axis == "y" else [text]
        if len(named) > 1:
            choose_several_y(session, named)
        else:
            objective = session.workspace.setup.objective
            session.propose(with_column(session.analysis, axis, numeric_quantity(table, named[0])))
            if session.workspace.setup.objective != objective:
                session.say(
                    f"The noise model was for the old y, so it is off. {remedy('noise')} sets it anew."
                )
        ask_for_missing_column(session)

    columns = [each for each in table.columns if each.kind != "text"]
    choices = column_choices(columns)
    if not (binding or table.has_steps) and (alike := alike_columns(table)):
        about = f"{alike[0].name} to {alike[-1].name}: replicates, or wells"
        stacking = partial(stack, session, columns_in_short(table, alike))
        choices.insert(0, Choice("stack them into one column", about, run=stacking))
    if axis == "x" and table.find(ROW) is None:
        choices.append(Choice(ROW, "1, 2, 3 and so on"))
    if axis == "x" and binding and len(table.columns) > 2:
        choices.append(
            Choice("several predictors", "tick them in a list", run=partial(tick_predictors, session))
        )

    def offered(typed: str) -> list[Choice]:
        """After log( the columns are completed too."""
        call = re.match(r"(log(10|2)?|ln|sqrt)\(", typed)
        return [Choice(f"{call[0]}{quote(each.name)})") for each in columns] if call else choices

    now = binding.chosen[axis].name if binding and axis in binding.chosen else ""
    current = now if table.find(now) else _likely_column(session, axis)
    hint = f"Type to filter, or type an expression such as log({quote(current or 'name')})."
    hint += "\nFor a curve each, name several: a, b or w*." if axis == "y" and len(columns) > 2 else ""
    text = "" if table.find(now) else now
    session.prompt = Prompt(
        f"Column for {axis}", submit, choices=offered, text=text, hint=hint, current=now or current
    )


def _likely_column(session: Session, axis: str) -> str:
    """x is the first that was measured, unless only the second looks set by design; y is the next."""
    columns, setup = measured_columns(session.analysis.table), session.workspace.setup
    names, other = [each.name for each in columns], (setup.y or "y") if axis == "x" else (setup.x or "x")
    if axis == "x" and len(columns) > 1 and only_second_is_set(*columns[:2]):
        names = names[1:] + names
    elif axis == "y" and other in names:
        names = names[names.index(other) :] + names
    return next((name for name in names if name != other), "")


def _column_in_use(session: Session, axis: str) -> str:
    binding = session.analysis.binding
    return ", ".join(each.name for each in (binding.predictors if axis == "x" else [binding.response]))


for _axis, _words in (("x", "horizontal independent predictor"), ("y", "vertical dependent response")):
    commands.add(
        _axis,
        f"Choose the column for {_axis}",
        keys=_axis,
        menu=f"d{_axis}",
        words=f"change axis variable expression transform {_words}",
        value=partial(_column_in_use, axis=_axis),
        listed_as="Choose the column for x or y",
    )(partial(choose_column, axis=_axis))


@commands.add(
    "filter",
    "Filter the rows",
    keys="/",
    menu="df",
    words="where condition subset select keep only range",
    value=lambda session: session.workspace.setup.where or "none",
    remedy="where",
)
def choose_filter(session: Session) -> None:
    table, now = session.analysis.unbinned, session.workspace.setup.where
    bins = session.workspace.steps.bins
    chosen = {"x": numeric_quantity(table, bins.of)} if bins else axes_of(session)

    def preview(text: str) -> str:
        if len(table) > CHANGE_ROWS:
            return ""
        return f"Keeps {int(matching_rows(table, text, chosen).sum()):,} of {len(table):,} rows."

    choices = _level_conditions(table)
    if now:
        choices.insert(0, Choice("", label="no filter"))
    hint = 'A condition such as x > 2 and y < 10, or state == "treated".'
    session.prompt = Prompt(
        "Keep rows where",
        lambda text: session.propose(session.workspace.with_filter(text)),
        choices=choices,
        text=now,
        hint=hint,
        preview=preview,
        examples=True,
    )


def _level_conditions(table: Table) -> list[Choice]:
    few_levels = [each for each in table.columns if each.kind == "text" and len(each.levels) <= 12]
    return [Choice(equals_level(each.name, level)) for each in few_levels for level in each.levels]
