"""Stacking columns that stand side by side."""

from functools import partial

from handfit.analysis import step_edits
from handfit.analysis.steps.long_form import columns_in_short, parse_stack, stacked_columns
from handfit.analysis.steps.wording import stack_text
from handfit.app.commands.new_step import take_step
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.data import alike_columns, well_at
from handfit.errors import InputError
from handfit.text import counted, listing
from handfit.workspace import StackStep

commands = Commands()


@commands.add(
    "stack",
    "Stack columns side by side",
    menu="sr",
    words="replicates triplicates wide long melt pivot reshape header kinetic wells",
    value=lambda session: stack_text(step) if (step := session.workspace.steps.stack) else "",
    needs=Session.require_table,
)
def ask_for_stack(session: Session) -> None:
    table, now = session.analysis.edited.table, session.workspace.steps.stack
    numbers = [each for each in table.columns if each.kind != "text" and not each.is_index]
    x = session.workspace.setup.x if table.find(session.workspace.setup.x) else ""
    others = [each for each in numbers if each is not (table.find(x) if x else numbers[0])]
    offers = {columns_in_short(table, each): each for each in (alike_columns(table), others) if len(each) > 1}

    def preview(text: str) -> str:
        step = parse_stack(table, text, [x])
        names = [each.name for each in stacked_columns(table, step.columns)]
        return f"{listing(names, 6)} become one column, with their headers beside it."

    session.prompt = Prompt(
        "Columns to stack",
        partial(stack, session),
        choices=[Choice(text, counted(len(each), "column")) for text, each in offers.items()],
        text=stack_text(now) if now else "",
        hint="A list (a, b), pattern (rep*) or range (2-97); conc=2-6 names the headers.",
        preview=preview,
    )


def stack(session: Session, text: str) -> None:
    """Headers that are wells are called that. For numbers, a formula will need a name, so it asks."""
    analysis, table = session.analysis, session.analysis.edited.table
    if not text:
        raise InputError("Name the columns, as in rep1, rep2, rep3.")
    step = parse_stack(table, text, [analysis.setup.x])

    def submit(name: str) -> None:
        workspace = step_edits.with_stack(analysis, StackStep(step.columns, name or step.name))
        long = analysis.of(workspace).reshaped
        others = [each.name for each in long.columns if each.kind != "text"]
        others = [each for each in others if each not in (name, long.value_column)]
        if len(others) == 1 and not long.find(workspace.setup.x):
            workspace = workspace.with_setup(x=others[0])
        then = (
            f"{counted(len(long.stacked), 'column')} are now {long.value_column}. g makes a curve for each."
        )
        take_step(session, workspace, long.value_column, as_y=True, then=then)

    headers = [each.name for each in stacked_columns(table, step.columns)]
    if step.name == StackStep.name and all(map(well_at, headers)) and not table.find("well"):
        submit("well")
    elif step.name == StackStep.name and sum(each[:1].isdigit() for each in headers) > len(headers) / 2:
        hint = f"They are numbers, such as {headers[-1]}. A formula can use them by this name."
        session.prompt = Prompt("What are the headers?", submit, text="conc", hint=hint)
    else:
        submit(step.name)
