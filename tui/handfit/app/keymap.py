"""The command table: every group of commands, and which of them a key reaches now."""

from collections.abc import Iterator
from functools import partial

from handfit.analysis.cache import if_ready
from handfit.app.commands import (
    best_fit,
    choosing,
    display,
    editing,
    explaining,
    exporting,
    files,
    grouping,
    inspecting,
    learning,
    modelling,
    moving,
    noise_picker,
    nudging,
    picking,
    predicting,
    rereading,
    simulating,
    splitting,
    zooming,
)
from handfit.app.declarations import Command, Group, Mode, View, key_name
from handfit.app.lessons.course import course_of
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.app.views import VIEWS, reading
from handfit.app.views.help import help_view
from handfit.data import READ_OPTIONS
from handfit.remedies import Remedy, as_option

_moving = Group("Views")
_general = Group("General")

_EVERYWHERE = (
    best_fit.commands,
    _moving,
    display.commands,
    choosing.commands,
    noise_picker.commands,
    editing.commands,
    grouping.commands,
    picking.commands,
    modelling.commands,
    splitting.commands,
    predicting.commands,
    inspecting.entry,
    moving.entry,
    explaining.entry,
    zooming.entry,
    files.commands,
    rereading.commands,
    exporting.commands,
    simulating.commands,
    learning.entry,
    _general,
)


def all_groups() -> list[Group]:
    """In the order of the help. Groups of one title are listed as one."""
    in_views = [view.commands for view in VIEWS if view.commands]
    modes = [mode.commands for mode in _MODES.values()]
    groups = [_moving, nudging.arrows, best_fit.commands, *in_views, *_EVERYWHERE, learning.commands, *modes]
    merged: dict[str, Group] = {}
    for group in groups:
        listed = merged.setdefault(group.title, Group(group.title)).commands
        listed += [each for each in group.commands if each.title not in {known.title for known in listed}]
    return list(merged.values())


_ALL_VIEWS = {view.name: view for view in (*VIEWS, help_view(all_groups))}
_MODES = {
    "inspecting": inspecting.MODE,
    "moving": moving.MODE,
    "explaining": explaining.MODE,
    "zooming": zooming.MODE,
}


def current_view(session: Session) -> View:
    return _ALL_VIEWS[session.workspace.look.view]


def current_mode(session: Session) -> Mode | None:
    return _MODES[session.mode] if session.mode else None


def numbered_views(session: Session) -> list[View]:
    """That of the groups is named only where there are some."""
    has_groups = session.workspace.look.view == "groups" or if_ready(lambda: session.analysis.is_grouped)
    return [view for view in VIEWS if view.key.isdigit() and (view.name != "groups" or has_groups)]


def active_groups(session: Session) -> Iterator[Group]:
    """The most particular first."""
    view = current_view(session)
    if course := course_of(session):
        yield learning.commands
        if course.awaits_answer:
            yield learning.answering
    if mode := current_mode(session):
        yield mode.commands
    if view.commands:
        yield view.commands
    if view.nudges:
        yield nudging.arrows
    yield from _EVERYWHERE


def command_for(session: Session, key: str) -> Command | None:
    return next(filter(None, (group.find(key) for group in active_groups(session))), None)


def as_keys(way_out: Remedy) -> str:
    """A remedy as the explorer spells it: "x", "decay (m)", or "lines 9- (T, Enter)"."""
    name, value = way_out.name, way_out.value
    commands = (command for group in all_groups() for command in group.commands)
    if command := next((each for each in commands if name in each.remedy.split() and each.keys), None):
        views = [view.key for view in VIEWS if view.commands and command in view.commands.commands]
        key = ", ".join([*views[:1], key_name(command.keys[0])])
        return f"{value} ({key})" if value else key
    if name not in (option.field for option in READ_OPTIONS):
        return as_option(way_out)
    (overrule,) = (each for each in reading.commands.commands if each.run is reading.overrule)
    setting = f"{name.replace('_', ' ')} {value}".strip()
    return f"'{setting}' ({reading.VIEW.key}, {overrule.shown_keys})"


def _add_key_for(view: View) -> None:
    @_moving.add(view.key, f"{view.title}: {view.about}")
    def show(session: Session) -> None:
        if view.name == "help" == session.workspace.look.view:
            session.go_to(session.screen.last_view)
            return
        session.go_to(view.name)
        view.enter(session)


for _view in _ALL_VIEWS.values():
    _add_key_for(_view)


@_general.add(":", "Find a command by name")
def palette(session: Session) -> None:
    commands = {each.title: each for group in active_groups(session) for each in group.commands}

    def run(title: str) -> None:
        if title in commands:
            commands[title].run(session)
        elif title:
            session.warn(f"No command matches '{title}'. Press ? for the list.")

    def reaches(command: Command) -> bool:
        return bool(command.keys) and command_for(session, command.keys[0]) is command

    choices = [Choice(title, each.shown_keys if reaches(each) else "") for title, each in commands.items()]
    session.ask(
        Prompt(
            "Command",
            run,
            choices=choices,
            preview=lambda title: (
                "" if title in commands else "No command here matches. ? lists those of every view."
            ),
        )
    )


@_general.add("u", "Undo")
def undo(session: Session) -> None:
    if earlier := session.history.undo(session.workspace):
        session.travel(earlier)
    session.say("Undone. U redoes it." if earlier else "There is nothing to undo.")


@_general.add("U", "Redo")
def redo(session: Session) -> None:
    if later := session.history.redo(session.workspace):
        session.travel(later)
    session.say("Redone." if later else "There is nothing to redo.")


@_general.add("escape", "Cancel the work in hand, or go back")
def back(session: Session) -> None:
    if not session.jobs.cancel():
        session.go_to(
            session.screen.last_view if session.workspace.look.view in ("help", "reading") else "fit"
        )


@_general.add("ctrl+l", "Paint the screen again")
def repaint(session: Session) -> None:
    session.requests.action = "repaint"


@_general.add("ctrl+z", "Suspend; fg in the shell resumes")
def suspend(session: Session) -> None:
    session.requests.action = "suspend"


def _leave(session: Session, status: int) -> None:
    session.requests.action, session.requests.exit_status = "quit", status


_general.family(
    "Quit; handfit --resume brings the work back",
    ("q", "Quit", partial(_leave, status=0)),
    ("ctrl+c", "Quit, with the status of an interrupt", partial(_leave, status=130)),
)
