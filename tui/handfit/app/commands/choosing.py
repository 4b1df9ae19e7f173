"""Which columns and rows are fitted."""

from functools import partial

from handfit.analysis.cache import CHANGE_ROWS, if_ready, refusal
from handfit.analysis.changes import with_column
from handfit.analysis.inputs.binding import ColumnNeeded, toss_up_in_words
from handfit.analysis.inputs.quantities import ROW, equals_level, matching_rows, numeric_quantity
from handfit.analysis.rows.subset import span
from handfit.analysis.steps.long_form import columns_in_short
from handfit.app.commands.grouping import choose_several_y, named_y
from handfit.app.commands.predictors import tick_predictors
from handfit.app.commands.stacking import stack
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.data import Column, Table, alike_columns
from handfit.digits import number
from handfit.errors import InputError
from handfit.model import quote
from handfit.remedies import remedy

commands = Commands()

_SEVERAL, _STACK = "\0several", "\0stack"  # no column's name holds a NUL


def ask_for_missing_column(session: Session) -> None:
    needed = refusal(lambda: session.analysis.binding)
    if isinstance(needed, ColumnNeeded) and needed.can_choose:
        choose_column(session, needed.axis)


def ask_about_toss_up(session: Session) -> None:
    binding = if_ready(lambda: session.analysis.binding)
    if not (binding and binding.is_toss_up):
        return
    first, second = (binding.chosen[axis].name for axis in "xy")
    y_for = {second: first, first: second}

    def submit(x: str) -> None:
        if x not in y_for:
            raise InputError("Choose one from the list.")
        session.propose(session.workspace.with_setup(x=x, y=y_for[x]))

    choices = [Choice(x, f"and {y} is y") for x, y in y_for.items()]
    session.ask(Prompt("Which column is x?", submit, choices=choices, hint=toss_up_in_words(binding)))


def choose_column(session: Session, axis: str) -> None:
    table, binding = session.analysis.table, if_ready(lambda: session.analysis.binding)
    session.require_table()
    if binding and binding.model.variables and axis not in binding.inputs:
        more = f" {remedy('predictors')} changes the predictors." if binding.several and axis == "x" else ""
        raise InputError(
            f"The formula names its own columns. Press m to edit it or to choose a preset.{more}"
        )

    alike = [] if binding or table.has_steps else alike_columns(table)

    def submit(text: str) -> None:
        if not text:
            raise InputError("Choose a column, or type an expression.")
        if text == _STACK:
            stack(session, columns_in_short(table, alike))
            return
        if text == _SEVERAL:
            tick_predictors(session)
            return
        if axis == "y" and len(several := named_y(session, text)) > 1:
            choose_several_y(session, list(several))
            ask_for_missing_column(session)
            return
        text = several[0] if axis == "y" else text
        objective = session.workspace.setup.objective
        session.propose(with_column(session.analysis, axis, numeric_quantity(table, text)))
        if session.workspace.setup.objective != objective:
            session.say(f"The noise model was for the old y, so it is off. {remedy('noise')} sets it anew.")
        ask_for_missing_column(session)

    columns = [each for each in table.columns if each.kind != "text"]
    choices = [Choice(each.name, about_column(each), fill=quote(each.name)) for each in columns]
    if axis == "x" and table.find(ROW) is None:
        choices.append(Choice(ROW, "1, 2, 3 and so on"))
    if axis == "x" and binding and len(table.columns) > 2:
        choices.append(Choice(_SEVERAL, "tick them in a list", label="several predictors", fill=" "))
    now = binding.chosen[axis].name if binding and axis in binding.chosen else None
    other = getattr(session.workspace.setup, "y" if axis == "x" else "x")
    names = [each.name for each in columns if not each.is_index]
    after_x = names[names.index(other) + 1 :] if axis == "y" and other in names else []
    likely = next((name for name in (*after_x, *names) if name != other), None)
    example = quote(now if now and table.find(now) else likely or "name")
    hint = f"Type to filter, or type an expression such as log({example})."
    hint += " Several, as in a, b or w*, are groups." if axis == "y" and len(columns) > 2 else ""
    if alike:
        about = f"{alike[0].name} to {alike[-1].name}: replicates, or wells"
        choices.insert(0, Choice(_STACK, about, label="stack them into one column", fill=" "))
    session.ask(
        Prompt(
            f"Column for {axis}",
            submit,
            choices=choices,
            text=now if now and not table.find(now) else "",
            hint=hint,
            current=now or likely,
        )
    )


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


def about_column(column: Column) -> str:
    if column.refusal:
        return f"can be read two ways: see {remedy('view_reading')}"
    if not 0 < len(column.values) <= CHANGE_ROWS:
        return column.unit
    ends = span(column.values)
    if column.clock:
        return " to ".join(map(column.clock.format, ends))
    return f"{number(ends[0])} to {number(ends[1])} {column.unit}"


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
    chosen = binding.chosen if (binding := if_ready(lambda: session.analysis.binding)) else {}
    if bins := session.workspace.steps.bins:
        chosen = {"x": numeric_quantity(table, bins.of)}

    def preview(text: str) -> str:
        if len(table) > CHANGE_ROWS:
            return ""
        return f"Keeps {int(matching_rows(table, text, chosen).sum()):,} of {len(table):,} rows."

    choices = _level_conditions(table)
    if now:
        choices.insert(0, Choice("", label="no filter"))
    hint = 'A condition such as x > 2 and y < 10, or state == "treated".'
    session.ask(
        Prompt(
            "Keep rows where",
            lambda text: session.propose(session.workspace.with_filter(text)),
            choices=choices,
            text=now,
            hint=hint,
            preview=preview,
            examples=True,
        )
    )


def _level_conditions(table: Table) -> list[Choice]:
    few_levels = [each for each in table.columns if each.kind == "text" and len(each.levels) <= 12]
    return [Choice(equals_level(each.name, level)) for each in few_levels for level in each.levels]
