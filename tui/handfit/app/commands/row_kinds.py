"""What the rows are: readings beyond a limit, and rows of one subject."""

from functools import partial

from handfit.analysis.cache import if_ready
from handfit.analysis.inputs.quantities import usable_column
from handfit.analysis.rows.limits import flagged_sides
from handfit.analysis.rows.subjects import possible_subjects
from handfit.app.commands.columns import column_choices
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.data import Column
from handfit.text import counted
from handfit.workspace import Limits

commands = Commands()

_AS_WRITTEN = "cells"


def _censored(session: Session) -> int:
    return sum(each.censored for each in session.analysis.all_rows.values())


def _limits_in_use(session: Session) -> str:
    limits, count = session.workspace.setup.limits, _censored(session)
    if not limits.are_fitted:
        return "left out"
    stated = [f"{sign}{end:g}" for sign, end in (("≤", limits.low), ("≥", limits.high)) if end is not None]
    beyond = f"{counted(count, 'row')} beyond" if count else ""
    return ", ".join(filter(None, [*stated, limits.flags, beyond])) or "none"


@commands.add(
    "limits",
    "Limits: readings such as <0.05",
    menu="dl",
    words="censored detection lod loq overflow saturated clipped ceiling floor tobit nondetect",
    value=_limits_in_use,
    needs=Session.require_table,
)
def choose_limits(session: Session) -> None:
    def submit(text: str) -> None:
        limits = Limits() if text == _AS_WRITTEN else Limits.parse(text)
        session.propose(session.workspace.with_setup(limits=limits))
        if not limits.are_fitted:
            session.say("Readings beyond a limit are left out, which biases the fit.")
        elif (count := if_ready(lambda: _censored(session))) is not None:
            session.say(f"Fitted as beyond a limit: {counted(count, 'row')}.")

    choices = [
        Choice(_AS_WRITTEN, "only those that say so, as <0.05 and OVRFLW do"),
        Choice("none", "leave such rows out"),
    ]
    if name := if_ready(lambda: session.analysis.binding.response.reading):
        values = usable_column(session.analysis.table, name).values
        if len(values := values[values == values]):
            low, high = (repr(float(each)).removesuffix(".0") for each in (values.min(), values.max()))
            choices[:0] = [
                Choice(f",{high}", "the highest reading is a ceiling"),
                Choice(f"{low},", "the lowest reading is a floor"),
            ]
        choices[:0] = [
            Choice(each.name, "flags the readings that are limits") for each in _flags(session, name)
        ]
    session.prompt = Prompt(
        "Limits of y",
        submit,
        choices=choices,
        text=session.workspace.setup.limits.spec,
        hint="Type LOW,HIGH, one end, or a column of flags. Readings at a limit count as beyond it.",
        examples=True,
    )


def _flags(session: Session, reading: str) -> list[Column]:
    """The columns that could flag its limits: those named after it, or else its neighbours."""
    if session.analysis.large:
        return []
    columns = session.analysis.table.columns
    place = next((index for index, each in enumerate(columns) if each.name == reading), 0)
    named = [each for each in columns if reading in each.name and each.name != reading]
    near = named or [each for index, each in enumerate(columns) if abs(index - place) == 1]
    return [each for each in near if if_ready(partial(_has_flags, each))]


def _has_flags(column: Column) -> bool:
    return bool(flagged_sides(column).any())


@commands.add(
    "subject",
    "Subjects: one animal or day",
    menu="du",
    words="cluster repeated measures mouse patient plate batch pseudoreplication jackknife independent",
    value=lambda session: session.workspace.setup.subject or "none",
    needs=Session.require_table,
)
def choose_subject(session: Session) -> None:
    table, binding = session.analysis.table, if_ready(lambda: session.analysis.binding)

    def submit(text: str) -> None:
        name = text and usable_column(table, text).name
        axes = {axis: each.name for axis, each in binding.chosen.items()} if binding else {}
        workspace = session.workspace.with_subject(name)
        after = if_ready(lambda: session.analysis.of(workspace).binding)
        is_same = binding and after and after.chosen == binding.chosen
        session.propose(workspace if is_same else workspace.with_setup(**axes))
        session.say(
            f"Errors come from leaving out each {name} in turn." if name else "Every row counts alone."
        )

    likely = possible_subjects(table, slice(None), binding.columns if binding else ())
    columns = sorted(table.columns, key=lambda each: each.name not in likely)
    choices = column_choices(columns)
    session.prompt = Prompt(
        "Which column names the subjects?",
        submit,
        choices=[*choices, Choice("", "the rows are independent", label="none")],
        hint="Rows with one label share an animal, a plate or a day.",
        current=session.workspace.setup.subject or None,
    )
