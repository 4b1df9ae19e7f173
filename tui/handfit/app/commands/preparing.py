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
from handfit.app.commands import files
from handfit.app.commands.columns import about_column, axes_of, column_choices
from handfit.app.commands.new_step import take_step
from handfit.app.declarations import Commands, on_or_off
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.app.widgets.plate import shown_plate
from handfit.errors import InputError
from handfit.model import quote
from handfit.remedies import remedy
from handfit.report.command_line import short_path
from handfit.text import listing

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
def ask_for_map(session: Session, instead_of: str = "") -> None:
    def submit(name: str) -> None:
        analysis = session.analysis
        workspace = step_edits.with_join(analysis, Path(name), instead_of)
        before = if_ready(lambda: analysis.reshaped) or analysis.edited.table
        had = {each.name for each in before.columns}
        table = analysis.of(workspace).reshaped
        added = [each.name for each in table.columns if each.name not in had]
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
def ask_for_let(session: Session, instead_of: str = "") -> None:
    analysis = session.analysis

    def preview(text: str) -> str:
        if analysis.large:
            return ""
        table = analysis.of(step_edits.with_let(analysis, text, instead_of)).unbinned
        column = table.column(name_of_let(text))
        known = int(np.isfinite(column.values).sum())
        about = about_column(column) if known else "no value"
        return f"{column.name}: {about}, in {known:,} of {len(table):,} rows."

    def submit(text: str) -> None:
        name = name_of_let(text)
        take_step(
            session, step_edits.with_let(analysis, text, instead_of), name, then=f"y can choose {name}."
        )

    hint = 'As in net = od - mean(od where role == "blank" per plate). Tab edits an example.'
    examples = [] if instead_of else if_ready(lambda: _examples(session)) or []
    session.prompt = Prompt(
        "New column", submit, choices=examples, text=instead_of, hint=hint, preview=preview, examples=True
    )


def _examples(session: Session) -> list[Choice]:
    analysis, table = session.analysis, session.analysis.unbinned
    chosen = axes_of(session) if table is analysis.table else {}
    columns = sorted(table.columns[:20], key=lambda each: "y" not in chosen or each.name != chosen["y"].name)
    found = [
        Choice(f"found = not missing({quote(each.name)})", "1 or 0")
        for each in columns
        if each.kind != "text" and np.isnan(each.values[:CHANGE_ROWS]).any()
    ]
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
    """It does not ask if the source has one column of readings, and y is that or is made from it."""
    analysis, table = session.analysis, session.analysis.unbinned
    columns = [each for each in table.columns if each.kind == "number" and not each.is_index]
    own = [each.name for each in columns if table.cell_in_source(0, each.name)]
    y = chosen.name if (chosen := axes_of(session).get("y")) else analysis.setup.y
    likely = likely or y or next(reversed(own), "")
    if len(own) == 1 and (own[0] == likely or own[0] in table.made_from.get(likely, ())):
        then(likely)
        return
    session.prompt = Prompt(
        title,
        lambda text: then(numeric_quantity(table, text).name),
        choices=column_choices(columns),
        hint="Choose a column, or type an expression.",
        current=likely,
    )


def ask_for_bins(session: Session, of: str) -> None:
    analysis, now = session.analysis, session.workspace.steps.bins

    def preview(spec: str) -> str:
        edges = None if analysis.large else analysis.of(step_edits.with_bins(analysis, spec, of)).table.edges
        if edges is None:
            return ""
        return (
            f"{len(edges) - 1:,} bins of {edges[1] - edges[0]:.4g}, from {edges[0]:.5g} to {edges[-1]:.5g}."
        )

    def submit(spec: str) -> None:
        workspace = step_edits.with_bins(analysis, spec or "auto", of)
        session.change(workspace.in_other_units().with_look(row=0, column=0, sort=None))
        session.go_to("fit")
        notes = " ".join(each.text for each in session.analysis.table.notes)
        session.say(
            f"{notes} y is the count in each bin, with the noise of counts. m chooses a model.".strip()
        )

    hint = "Give FROM:TO:STEP, a number of bins, or auto."
    session.prompt = Prompt(
        f"Bins of {of}", submit, text=now.spec if now else "auto", hint=hint, preview=preview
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
