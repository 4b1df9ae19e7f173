"""Attaching a map, working out a column, counting in bins, and drawing the wells as a plate."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from handfit.analysis import step_edits
from handfit.analysis.cache import CHANGE_ROWS, if_ready
from handfit.analysis.inputs.quantities import numeric_quantity
from handfit.analysis.steps.let import name_of_let
from handfit.analysis.steps.wells import well_column
from handfit.app.commands import choosing, files
from handfit.app.commands.new_step import take_step
from handfit.app.declarations import Commands, on_or_off
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.app.widgets.plate import shown_plate
from handfit.errors import InputError
from handfit.model import quote
from handfit.remedies import remedy
from handfit.report.command_line import short_path
from handfit.text import counted, listing

commands = Commands()


# Join


@commands.add(
    "join",
    "Attach a map",
    menu="sm",
    words="join merge layout plate samples labels lookup annotate",
    value=lambda session: ", ".join(Path(each).name for each in session.workspace.steps.joins),
    needs=Session.require_table,
    in_lessons=False,
)
def attach_map(session: Session) -> None:
    ask_for_map(session, "")


def ask_for_map(session: Session, instead_of: str) -> None:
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


@commands.add(
    "let",
    "Work out a new column",
    menu="sn",
    words="let calculate derive transform mutate formula normalise summary missing peak ratio",
    needs=Session.require_table,
)
def add_let(session: Session) -> None:
    ask_for_let(session, "")


def ask_for_let(session: Session, instead_of: str) -> None:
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


@commands.add(
    "bins",
    "Histogram: count values in bins",
    menu="sh",
    words="distribution frequency spectrum gaussian lifetime raw",
    value=lambda session: step.spec if (step := session.workspace.steps.bins) else "",
    needs=Session.require_table,
)
def ask_for_histogram(session: Session) -> None:
    now = session.workspace.steps.bins
    ask_for_values(session, "Values to count", partial(ask_for_bins, session), now.of if now else "")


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


def ask_for_bins(session: Session, of: str) -> None:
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


@commands.add(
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
