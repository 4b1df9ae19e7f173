"""Reading the open source again: after it has changed, as it grows, or another way."""

from dataclasses import replace
from functools import partial

import numpy as np

from handfit.analysis.cache import refusal
from handfit.analysis.inputs.binding import ColumnNeeded
from handfit.analysis.inputs.quantities import ColumnRefused
from handfit.analysis.inputs.sources import ALL_TABLES, is_stacked, load_table, title_of
from handfit.analysis.results.findings import data_notes
from handfit.app.commands.choosing import ask_about_toss_up, ask_for_missing_column
from handfit.app.declarations import Commands, on_or_off
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.data import READ_OPTIONS, ReadOption, Table, read_table
from handfit.errors import InputError
from handfit.progress import Progress
from handfit.remedies import Remedy, remedies_in, remedy, spelled
from handfit.store.opening import Opened
from handfit.workspace import Source, Workspace

commands = Commands()


def ask_what_is_missing(session: Session) -> None:
    """How to read the source, if that is why there is nothing to fit; or else which columns to fit."""
    source, reason = session.workspace.source, refusal(lambda: session.analysis.binding)
    unsettled = {each.field: each for each in READ_OPTIONS if not getattr(source.options, each.field)}
    ways_out = [unsettled[each.name] for each in remedies_in(str(reason)) if each.name in unsettled]
    if isinstance(reason, ColumnRefused) and ways_out:
        ask_option(session, ways_out[0], str(reason))
    elif isinstance(reason, ColumnNeeded) and ways_out:
        ask_option(session, ways_out[0], session.table.reading.advice)
    elif (
        isinstance(reason, ColumnNeeded)
        and session.table.reading.is_plate
        and not (session.workspace.steps.joins or session.is_as_saved)
    ):
        session.go_to("data")  # a plate has no x until it has a map
        session.look(column=1)
        session.say(
            f"{session.table.reading.summary}. {remedy('join')} attaches a map of what each well holds."
        )
    elif reason:
        ask_for_missing_column(session)
    elif source.kind in ("file", "piped") and not session.document.saved_as:
        # Whoever saved a workspace has seen its axes, and rows are typed in the order x, y.
        ask_about_toss_up(session)


def ask_option(session: Session, option: ReadOption, why: str = "") -> None:
    source = session.workspace.source

    def as_answer(way_out: Remedy) -> str:
        """This dialog is where the keys would have led."""
        return f"'{way_out.value or (way_out.name.replace('_', ' ') if option.metavar else 'yes')}'"

    choices = [Choice("", label="let handfit judge"), *map(Choice, option.examples)]
    usage = f"{option.flag} {option.metavar}".strip()
    title = f"{option.field.replace('_', ' ').capitalize()} ({usage})"
    session.prompt = Prompt(
        title,
        partial(_reread_with, session, option.field),
        choices=choices,
        text=getattr(source.options, option.field),
        hint=spelled(why, as_answer) or option.help,
        current="yes" if why and not option.metavar else None,
        examples=True,
    )


def _reread_with(session: Session, option: str, value: str) -> None:
    source = session.workspace.source
    reread(session, replace(source, options=replace(source.options, **{option: value})))


def reread(session: Session, source: Source) -> None:
    """Read the source again, perhaps another way. If that fails, everything stays as it is."""
    pipe, before = session.pipe, session.workspace.source

    def read(progress: Progress) -> Table:
        if pipe and source.kind == "piped" and not pipe.finished:
            return read_table(pipe.read(), title_of(source), source.options, progress)
        return load_table(source, pipe, progress)

    def done(table: Table) -> None:
        if session.workspace.source != before:
            return
        if (
            table.reading.judged.get("table") == session.table.reading.judged.get("table")
            or source.options.table == before.options.table
        ):
            _take(session, source, table)
        else:  # edits and hand values belong to the table that they were made for
            session.open(Opened(Workspace(source), table))
            session.say(f"{table.reading.summary}. u goes back to the other table, as you left it.")
            session.soon(lambda: ask_what_is_missing(session))

    session.in_background("read", f"reading {title_of(source)}", read, done)


def _take(session: Session, source: Source, table: Table) -> None:
    workspace, old = replace(session.workspace, source=source), session.table
    unchanged = source == session.workspace.source and table.fingerprint == old.fingerprint
    if not unchanged and not _extends(table, old):  # a training row may now be a test row
        workspace = workspace.dealt_again() if workspace.setup.split else workspace
    if any(
        old.find(spec) and not table.find(spec) for spec in (workspace.setup.x, workspace.setup.y) if spec
    ):
        workspace = workspace.restarted().with_setup(x="", y="")
    retimed = [
        now
        for each in old.columns
        if each.clock and (now := table.find(each.name)) and now.clock != each.clock
    ]
    if retimed:
        workspace = workspace.in_other_units()
    session.set_table(source, table)
    session.change(workspace)
    session.say("The source has not changed." if unchanged else f"{table.reading.summary}.")

    def follow_up() -> None:
        ask_what_is_missing(session)
        warnings = [
            f"{each.name} is now in {each.unit}: your values start again. Check any number in a condition."
            for each in retimed
        ]
        is_waiting = session.prompt or isinstance(refusal(lambda: session.analysis.binding), ColumnNeeded)
        if not is_waiting and (warnings := warnings + [each.text for each in data_notes(session.analysis)]):
            session.warn(f"{table.reading.summary}. {' '.join(warnings)}")

    session.soon(follow_up)


def _extends(table: Table, old: Table) -> bool:
    """Whether the old rows are still the first, with the same numbers."""
    numbers = [(each, table.find(each.name)) for each in old.columns if each.kind != "text"]
    return all(
        now and np.array_equal(then.values, now.values[: len(old)], equal_nan=True) for then, now in numbers
    )


def _require_file(session: Session) -> None:
    if session.workspace.source.kind != "file":
        raise InputError("These rows are not from a file. For new rows from a pipe, start with --follow.")


@commands.add(
    "reload",
    "Reload the file",
    menu="fr",
    words="refresh reread update",
    needs=_require_file,
    in_lessons=False,
)
def reload(session: Session) -> None:
    session.jobs.retry()
    reread(session, session.workspace.source)


def _require_one_table(session: Session) -> None:
    _require_file(session)
    if is_stacked(session.workspace.source):
        raise InputError("Only one table can be followed.")


@commands.add(
    "follow",
    "Follow the file as it grows",
    menu="ff",
    words="watch live tail",
    value=on_or_off(lambda session: session.workspace.source.follow),
    needs=_require_one_table,
    in_lessons=False,
)
def toggle_follow(session: Session) -> None:
    session.change(session.workspace.with_field("source.follow", not session.workspace.source.follow))
    if session.workspace.source.follow:
        session.say("New rows now appear as they are written.")
    else:
        session.say(f"No longer following. {remedy('reload')} reloads.")


def _require_text_to_read(session: Session) -> None:
    if session.workspace.source.kind not in ("file", "piped"):
        raise InputError("These rows are not from a file.")


@commands.add(
    "read_plate",
    "Read grids as a plate",
    menu="sw",
    words="wells microplate reader 96 384",
    value=on_or_off(lambda session: session.workspace.source.options.plate == "yes"),
    needs=_require_text_to_read,
    remedy="plate",
    in_lessons=False,
)
def read_plate(session: Session) -> None:
    _reread_with(session, "plate", "no" if session.workspace.source.options.plate == "yes" else "yes")


def _require_tables(session: Session) -> None:
    if len(session.table.reading.tables) < 2:
        raise InputError(f"No other table was found. {remedy('view_reading')} shows how the file was read.")


@commands.add(
    "table",
    "Another table or sheet",
    menu="ft",
    words="worksheet tab excel",
    value=lambda session: session.workspace.source.options.table,
    needs=_require_tables,
    in_lessons=False,
)
def choose_table(session: Session) -> None:
    _require_tables(session)  # the reading screen leads here too
    source, tables = session.workspace.source, session.table.reading.tables
    choices = [Choice(str(index), about) for index, about in enumerate(tables, 1)]
    choices.append(Choice(ALL_TABLES, "each table is a group"))
    submit = partial(_reread_with, session, "table")
    session.prompt = Prompt("Table", submit, choices=choices, current=source.options.table)
