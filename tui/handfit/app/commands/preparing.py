"""Adding a step, and going through the list of them to edit or remove one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from handfit.analysis import step_edits
from handfit.analysis.cache import CHANGE_ROWS, if_ready, refusal
from handfit.analysis.changes import with_column
from handfit.analysis.inputs.binding import ColumnNeeded
from handfit.analysis.inputs.quantities import numeric_quantity
from handfit.analysis.steps.let import name_of_let
from handfit.analysis.steps.long_form import columns_in_short, parse_stack, stacked_columns
from handfit.analysis.steps.wells import well_column
from handfit.analysis.steps.wording import ListedStep, listed_steps, stack_text
from handfit.app.commands import choosing, files
from handfit.app.declarations import Commands, Mode, on_or_off
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.app.widgets.plate import shown_plate
from handfit.data import alike_columns, well_at
from handfit.errors import InputError
from handfit.model import quote
from handfit.remedies import remedy
from handfit.report.command_line import short_path
from handfit.text import counted, listing
from handfit.workspace import StackStep, Workspace

entry = Commands()
commands = Commands()


def take_step(
    session: Session, workspace: Workspace, column: str = "", as_y: bool = False, then: str = ""
) -> None:
    """Shows the step in the Data view, with the cursor on the `column` that it has made."""
    analysis = session.analysis.of(step_edits.following_steps(session.analysis, workspace))
    if as_y and not analysis.workspace.steps.bins:
        analysis = analysis.of(with_column(analysis, "y", numeric_quantity(analysis.table, column)))
    table, before = analysis.table, if_ready(lambda: session.analysis.table)
    names = [each.name for each in table.columns]
    session.change(analysis.workspace)
    session.go_to("data")
    session.look(column=names.index(column) if column in names else 0, sort=None)
    if before is None or len(before) != len(table):
        session.look(row=0)
    if warnings := [each.text for each in table.notes if before is None or each not in before.notes]:
        session.warn(" ".join(warnings))
    else:
        needed = refusal(lambda: analysis.binding)
        axis = f"{needed.axis} chooses {needed.axis}, and " if isinstance(needed, ColumnNeeded) else ""
        session.say(f"{then} {axis}1 shows the fit.".strip())


# Stack


@entry.add(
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

    session.ask(
        Prompt(
            "Columns to stack",
            partial(stack, session),
            choices=[Choice(text, counted(len(each), "column")) for text, each in offers.items()],
            text=stack_text(now) if now else "",
            hint="A list (a, b), a pattern (rep*) or a range (2-97). conc=2-6 names the headers.",
            preview=preview,
        )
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
        session.ask(Prompt("What are the headers?", submit, text="conc", hint=hint))
    else:
        submit(step.name)


# Join


@entry.add(
    "join",
    "Attach a map",
    menu="sm",
    words="join merge layout plate samples labels lookup annotate",
    value=lambda session: ", ".join(Path(each).name for each in session.workspace.steps.joins),
    needs=Session.require_table,
    in_lessons=False,
)
def attach_map(session: Session) -> None:
    _ask_for_map(session, "")


def _ask_for_map(session: Session, instead_of: str) -> None:
    def submit(name: str) -> None:
        analysis = session.analysis
        workspace = step_edits.with_join(analysis, Path(name), instead_of)
        before = if_ready(lambda: analysis.reshaped) or analysis.edited.table
        had = {each.name for each in before.columns}
        added = [each.name for each in analysis.of(workspace).reshaped.columns if each.name not in had]
        table = analysis.of(workspace).reshaped
        numbers = [each.name for each in table.columns if each.kind != "text"]
        if len(numbers) == 2 and numbers[1] in added and not (analysis.setup.x or analysis.setup.y):
            workspace = workspace.with_setup(x=numbers[1], y=numbers[0])  # a map says what was set
        then = f"Added {listing(added, 6)}. {remedy('subtract_blank')} subtracts a blank." if added else ""
        take_step(session, workspace, next(iter(added), ""), then=then)

    source = Path(session.workspace.source.name)
    is_elsewhere = session.workspace.source.kind == "file" and source.parent != Path.cwd()
    files.ask_for_file(
        session, "Map to attach", submit, folder=f"{short_path(source.parent)}/" if is_elsewhere else ""
    )


# Let


@entry.add(
    "let",
    "Work out a new column",
    menu="sn",
    words="let calculate derive transform mutate formula normalise summary missing peak ratio",
    needs=Session.require_table,
)
def add_let(session: Session) -> None:
    _ask_for_let(session, "")


def _ask_for_let(session: Session, instead_of: str) -> None:
    analysis = session.analysis

    def preview(text: str) -> str:
        if analysis.large:
            return ""
        column = analysis.of(step_edits.with_let(analysis, text, instead_of)).unbinned.column(
            name_of_let(text)
        )
        known = int(np.isfinite(column.values).sum())
        about = (
            counted(len(column.levels), "label")
            if column.kind == "text"
            else choosing.about_column(column).strip()
        )
        return (
            f"{column.name}: {about if known else 'no value'}, in {known:,} of {len(column.values):,} rows."
        )

    def submit(text: str) -> None:
        name = name_of_let(text)
        take_step(
            session, step_edits.with_let(analysis, text, instead_of), name, then=f"y can choose {name}."
        )

    hint = 'As in net = od - mean(od where role == "blank" per plate). Tab edits an example.'
    examples = [] if instead_of else if_ready(lambda: _examples(session)) or []
    session.ask(
        Prompt(
            "New column", submit, choices=examples, text=instead_of, hint=hint, preview=preview, examples=True
        )
    )


def _examples(session: Session) -> list[Choice]:
    analysis, table = session.analysis, session.analysis.unbinned
    found = [
        Choice(f"found = not missing({quote(each.name)})", "1 or 0")
        for each in table.columns[:20]
        if each.kind != "text" and np.isnan(each.values[:CHANGE_ROWS]).any()
    ]
    chosen = (
        binding.chosen if (binding := if_ready(lambda: analysis.binding)) and table is analysis.table else {}
    )
    if chosen.keys() != {"x", "y"}:
        return found
    x, y = (chosen[axis].as_expression().operand for axis in "xy")
    by = analysis.by or ([step.name] if (step := analysis.workspace.steps.stack) else [])
    per = f" per {', '.join(map(quote, by))}" if by else ""
    return [
        *found[:2],
        Choice(f"peak = first({x} where {y} == max({y}{per}){per})"),
        Choice(f"relative = {y}/max({y}{per})"),
        Choice(f"change = {y} - first({y}{per})"),
    ]


# Bins


@entry.add(
    "bins",
    "Histogram: count values in bins",
    menu="sh",
    words="distribution frequency spectrum gaussian lifetime raw",
    value=lambda session: step.spec if (step := session.workspace.steps.bins) else "",
    needs=Session.require_table,
)
def ask_for_histogram(session: Session) -> None:
    now = session.workspace.steps.bins
    ask_for_values(session, "Values to count", partial(_ask_for_bins, session), now.of if now else "")


def ask_for_values(session: Session, title: str, then: Callable[[str], None], likely: str = "") -> None:
    """It does not ask if only one column can be meant."""
    analysis, table = session.analysis, session.analysis.unbinned
    columns = [each for each in table.columns if each.kind == "number" and not each.is_index]
    if len(columns) == 1 and likely in ("", columns[0].name):
        then(columns[0].name)
        return
    binding = if_ready(lambda: analysis.binding)
    own = [each.name for each in columns if table.cell_in_source(0, each.name)]
    y = binding.chosen["y"].name if binding and "y" in binding.chosen else analysis.setup.y
    session.ask(
        Prompt(
            title,
            lambda text: then(numeric_quantity(table, text).name),
            choices=[
                Choice(each.name, choosing.about_column(each), fill=quote(each.name)) for each in columns
            ],
            hint="Choose a column, or type an expression.",
            current=likely or y or next(reversed(own), None),
        )
    )


def _ask_for_bins(session: Session, of: str) -> None:
    analysis, now = session.analysis, session.workspace.steps.bins

    def preview(spec: str) -> str:
        edges = None if analysis.large else analysis.of(step_edits.with_bins(analysis, spec, of)).table.edges
        if edges is None:
            return ""
        bins = f"{len(edges) - 1:,} bins of {edges[1] - edges[0]:.4g}"
        return f"{bins}, from {edges[0]:.5g} to {edges[-1]:.5g}. {forms}"

    def submit(spec: str) -> None:
        workspace = step_edits.with_bins(analysis, spec or "auto", of)
        session.change(workspace.in_other_units().with_look(row=0, column=0, sort=None))
        session.go_to("fit")
        notes = " ".join(each.text for each in session.analysis.table.notes)
        session.say(
            f"{notes} y is the count in each bin, with the noise of counts. m chooses a model.".strip()
        )

    forms = "Give FROM:TO:STEP, a number of bins, or auto."
    session.ask(
        Prompt(f"Bins of {of}", submit, text=now.spec if now else "auto", hint=forms, preview=preview)
    )


# The plate


def _require_wells(session: Session) -> None:
    if well_column(session.analysis.table) is None:
        raise InputError(f"No column holds wells such as A1. {remedy('read_plate')} reads grids.")


@entry.add(
    "plate_view",
    "Draw the wells as a plate",
    menu="sv",
    words="heatmap shade edge effect layout table",
    value=on_or_off(shown_plate),
    needs=_require_wells,
)
def switch_plate(session: Session) -> None:
    session.look(as_plate=session.workspace.look.view != "data" or not shown_plate(session))
    session.go_to("data")


# The list


def _require_steps(session: Session) -> None:
    if not listed_steps(session.workspace.steps):
        raise InputError("There are no steps yet. Space s adds one.")


@entry.add(
    "steps",
    "Edit or remove a step",
    menu="ss",
    words="list delete change pipeline",
    value=lambda session: str(len(listed_steps(session.workspace.steps)) or ""),
    needs=_require_steps,
    in_lessons=False,
)
def enter_list(session: Session) -> None:
    session.go_to("data")
    session.mode, session.screen.step = "steps", len(listed_steps(session.workspace.steps)) - 1


def _chosen(session: Session) -> ListedStep:
    _require_steps(session)
    steps = listed_steps(session.workspace.steps)
    return steps[min(session.screen.step, len(steps) - 1)]


def _move(session: Session, by: int) -> None:
    """Down from the last step leads back to the rows."""
    count = len(listed_steps(session.workspace.steps))
    session.screen.step = max(min(session.screen.step, count - 1) + by, 0)
    if session.screen.step >= count:
        session.mode = None


commands.moves("Choose a step", {"up k": partial(_move, by=-1), "down j": partial(_move, by=1)})


@commands.add("", "Edit this step", keys="enter")
def _edit(session: Session) -> None:
    step = _chosen(session)
    if step.kind in ("join", "let"):
        (_ask_for_map if step.kind == "join" else _ask_for_let)(session, step.stored)
    elif bins := session.workspace.steps.bins if step.kind == "bins" else None:
        _ask_for_bins(session, bins.of)
    else:
        ask_for_stack(session)


@commands.add("", "Remove this step", keys="delete backspace")
def _remove(session: Session) -> None:
    step, where = _chosen(session), session.workspace.setup.where
    session.change(step_edits.without_step(session.analysis, step).with_look(sort=None))
    if not listed_steps(session.workspace.steps):
        session.mode = None
    also = " and the filter that needed it" if session.workspace.setup.where != where else ""
    session.say(f"Removed the {step.kind}{also}. u brings it back.")


@commands.add("", "Back to the rows", keys="escape")
def _leave(session: Session) -> None:
    session.mode = None


MODE = Mode(
    title="in the list of steps",
    commands=commands,
    footer=lambda _: [
        ("up down", "choose"),
        ("enter", "edit"),
        ("delete", "remove"),
        ("u", "undo"),
        ("escape", "back"),
    ],
    status=lambda _: "The steps run in this order, and the file is never changed. Space s adds one.",
)
