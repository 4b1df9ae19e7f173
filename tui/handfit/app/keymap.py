"""The command table: every command, and which of them a key reaches now."""

from collections.abc import Iterator
from functools import partial

from handfit.analysis.cache import if_ready
from handfit.app import old_keys
from handfit.app.commands import (
    best_fit,
    choosing,
    controls,
    deriving,
    display,
    editing,
    explaining,
    exporting,
    files,
    general,
    grouping,
    inspecting,
    learning,
    modelling,
    moving,
    noise_picker,
    nudging,
    picking,
    predicting,
    predictors,
    preparing,
    rereading,
    row_kinds,
    saving,
    simulating,
    splitting,
    stacking,
    step_editing,
    zooming,
)
from handfit.app.declarations import HEADINGS, KEY_NAMES, Command, Commands, Mode, View, key_name
from handfit.app.lessons.course import course_of
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.app.views import VIEWS
from handfit.app.views.help import HelpSection, help_view, open_help
from handfit.data import READ_OPTIONS
from handfit.errors import InputError
from handfit.remedies import Remedy, as_option
from handfit.text import did_you_mean

MODES = {
    "inspecting": inspecting.MODE,
    "moving": moving.MODE,
    "explaining": explaining.MODE,
    "zooming": zooming.MODE,
    "steps": step_editing.MODE,
}

to_views = Commands()
_finding = Commands()


def _show(session: Session, view: View) -> None:
    session.go_to(view.name)
    view.enter(session)


for _view in VIEWS:
    to_views.add(
        f"view_{_view.name}",
        f"{_view.title}: {_view.about}",
        keys=_view.key,
        menu=_view.menu,
        words=f"view {_view.words}",
        needs=_view.needs,
    )(partial(_show, view=_view))


@_finding.add("repeat", "Repeat the last menu command", keys=".", in_lessons=False)
def _repeat(session: Session) -> None:
    if not session.last_command:
        raise InputError(". repeats the last command of the menu. Space opens the menu.")
    NAMED[session.last_command].perform(session)


@_finding.add("find", "Find a command by any words", keys=":", in_lessons=False)
def _find(session: Session) -> None:
    active = {command for commands in active_sets(session) for command in commands.each}
    offered = [each for each in (*MENU.values(), *NAMED.values()) if each.menu or each in active]
    commands = {each.name: each for each in offered if each.name not in ("find", "repeat")}

    def run(name: str) -> None:
        if name not in commands:
            raise InputError("No command matches. Try other words, or Esc and then Space for the menu.")
        commands[name].perform(session)
        session.last_command = name

    def preview(name: str) -> str:
        if name not in commands:
            return "No command matches. Try other words."
        obstacle, setting = commands[name].obstacle(session), commands[name].setting(session)
        return f"Not now. {obstacle}." if obstacle else setting and f"Now: {setting}"

    choices = [
        Choice(name, keys_now(session, each), label=each.title, fill=each.title, keywords=_search_words(each))
        for name, each in commands.items()
    ]
    hint = "Say what you want to do, as in: remove a point."
    session.prompt = Prompt("Command", run, choices=choices, hint=hint, preview=preview, is_search=True)


def _search_words(command: Command) -> str:
    return f"{command.name} {command.words} {HEADINGS[command.menu[0]][0] if command.menu else ''}"


_finding.add("help", "Help on this view", keys="?", menu="l?", words="keys shortcuts", in_lessons=False)(
    open_help
)

# In the order of the help, and within each heading of the menu.
EVERYWHERE = (
    learning.entry,
    simulating.commands,
    choosing.commands,
    picking.commands,
    predictors.commands,
    predicting.commands,
    splitting.commands,
    display.commands,
    best_fit.commands,
    nudging.commands,
    grouping.commands,
    noise_picker.commands,
    row_kinds.commands,
    modelling.commands,
    deriving.commands,
    inspecting.entry,
    zooming.entry,
    files.commands,
    saving.commands,
    exporting.commands,
    editing.commands,
    rereading.commands,
    stacking.commands,
    preparing.commands,
    controls.commands,
    step_editing.entry,
    explaining.entry,
    moving.entry,
    _finding,
    general.commands,
)
_SETS = (
    *EVERYWHERE,
    *(view.commands for view in VIEWS),
    to_views,
    nudging.arrows,
    learning.commands,
    general.terminal,
)
_ALWAYS_ACTIVE = Commands.joined(*EVERYWHERE, to_views, general.terminal)
COMMANDS = Commands.joined(*_SETS).each
NAMED = {command.name: command for command in COMMANDS if command.name}
# Under each heading, the daily commands come first: those with a key of their own.
MENU = {each.menu: each for each in (*_ALWAYS_ACTIVE.by_key.values(), *COMMANDS) if each.menu}
_REMEDIES = NAMED | {name: command for command in COMMANDS for name in command.remedy.split()}


_AROUND_THE_HELP = ("?", ":", "Space", "Esc", "q")  # its tab and its footer name these


def _help_sections(session: Session) -> list[HelpSection]:
    view, mode = _VIEWS[session.screen.under_help], MODES.get(session.mode or "")
    if mode:
        title, here = f"While {mode.title}", mode.commands.listing()
    else:
        title = f"{view.title}: {view.about}"
        own = Commands.joined(*([nudging.arrows] if view.nudges else []), view.commands).on_stage(session)
        here = [*own.listing(), *((each.menu_keys, each.title) for each in own.each if not each.keys)]
    everywhere = Commands.joined(*EVERYWHERE, *([learning.commands] if session.guide else []))
    daily = [line for line in everywhere.on_stage(session).listing() if line[0] not in _AROUND_THE_HELP]
    return [(title, here), ("Everywhere", daily)]


_VIEWS = {view.name: view for view in (*VIEWS, help_view(_help_sections))}


def current_view(session: Session) -> View:
    return _VIEWS[session.workspace.look.view]


def current_mode(session: Session) -> Mode | None:
    """A mode rests while the help is open."""
    return MODES[session.mode] if session.mode and session.workspace.look.view != "help" else None


def tabs(session: Session) -> list[View]:
    """The open view, and the numbered ones that have something to show."""
    now = current_view(session)
    return [
        view
        for view in _VIEWS.values()
        if view is now
        or (view.key and is_offered(session, view.key) and if_ready(partial(view.has_tab, session)))
    ]


def is_offered(session: Session, keys: str) -> bool:
    """Whether a lesson lets a command, or the first of some keys, do what it does outside."""
    if session.guide is None:
        return True
    command = NAMED.get(keys) or command_for(session, keys.split()[0])
    return bool(command and command.name not in ("answer", "next_step") and command.is_on_stage(session))


def active_sets(session: Session) -> Iterator[Commands]:
    """The most particular first."""
    view = current_view(session)
    if course_of(session):
        yield learning.commands
    if mode := current_mode(session):
        yield mode.commands
    yield view.commands
    if view.nudges:
        yield nudging.arrows
    yield _ALWAYS_ACTIVE


def command_for(session: Session, key: str) -> Command | None:
    """What a key does now. During a lesson of format 1, that is what it did in 2.0.0."""
    if command := learning.command_in_lesson(session, key):
        return command
    if old_keys.apply(session) and (meant := old_keys.meanings(session).get(key)) is not None:
        return meant if isinstance(meant, Command) else NAMED.get(meant) or _bound_to(session, meant)
    return _bound_to(session, key)


def _bound_to(session: Session, key: str) -> Command | None:
    return next((each.by_key[key] for each in active_sets(session) if key in each.by_key), None)


def keys_now(session: Session, command: Command) -> str:
    """The shortest way to a command from here; empty if only `:` reaches it."""
    earlier = old_keys.meanings(session) if old_keys.apply(session) else ()
    for key in (*command.keys.split(), *earlier):
        if command_for(session, key) is command:
            return key_name(key)
    return command.menu_keys if "space" not in earlier else ""


def play(session: Session, move: str) -> None:
    """A key or a command's name from a lesson's file."""
    is_key = len(move) == 1 or move in KEY_NAMES
    if not is_key and move not in NAMED:
        way_out = did_you_mean(move, [*KEY_NAMES, *NAMED], "Put what is typed into a dialog in quotes.")
        raise InputError(f"{move} is not a key or a command. {way_out}")
    command = command_for(session, move) if is_key else NAMED[move]
    if command is None and not old_keys.apply(session):
        raise InputError(f"the key {move} does nothing here. `handfit learn --commands` lists the commands.")
    if command and not command.in_lessons:
        raise InputError(f"a lesson may not press {move}. It cannot open the menu or a file, save or quit.")
    if command:
        command.perform(session)


def stray_key_remark(session: Session, key: str) -> str:
    successor = old_keys.meanings(session).get(key)
    if isinstance(successor, str) and successor in NAMED and (keys := keys_now(session, NAMED[successor])):
        return f"What {key} did is now on {keys}. Space opens the menu."
    return f"{key} does nothing here. Space opens the menu."


def as_keys(way_out: Remedy) -> str:
    """A remedy as the explorer spells it: "x", "counts (Space d n)", or "'lines 9-' (Space f h, Enter)"."""
    name, value = way_out.name, way_out.value
    if command := _REMEDIES.get(name):
        is_everywhere = command in _ALWAYS_ACTIVE.each or not command.menu
        keys = key_name(command.keys.split()[0]) if command.keys and is_everywhere else command.menu_keys
        return f"{value} ({keys})" if value else keys
    if name not in (option.field for option in READ_OPTIONS):
        return as_option(way_out)
    setting = f"{name.replace('_', ' ')} {value}".strip()
    return f"'{setting}' ({NAMED['view_reading'].menu_keys}, {key_name(NAMED['overrule'].keys)})"
