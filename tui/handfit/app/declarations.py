"""Commands, views and modes.

One declaration of a command feeds its key, the menu, `:`, the help, the manual and lessons.
"""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from itertools import groupby, zip_longest
from typing import Any, TypeVar

from handfit.analysis.cache import if_ready, refusal
from handfit.app.state.session import Session
from handfit.errors import InputError
from handfit.plot.canvas import Canvas
from handfit.remedies import remedy
from handfit.workspace import ViewName

Action = Callable[[Session], None]
A = TypeVar("A", bound=Action)
Hint = tuple[str, str]  # for the footer: keys or a command's name, and a word

KEY_NAMES = {
    "left": "←", "right": "→", "up": "↑", "down": "↓", "escape": "Esc", "enter": "Enter", "tab": "Tab",
    "shift+tab": "shift+Tab", "pageup": "PgUp", "pagedown": "PgDn", "home": "Home", "end": "End",
    "space": "Space", "delete": "Del", "backspace": "Backspace",
}  # fmt: skip

# Keys that go two ways, with the steps that each takes. Letters stand in where arrows do not arrive.
ACROSS, DOWN, UP = {"left h": -1, "right l": 1}, {"up k": -1, "down j": 1}, {"up k": 1, "down j": -1}
PAGES, ENDS = {"pageup K": -1, "pagedown J": 1}, {"home": -(2**40), "end": 2**40}
TABS, LARGER = {"tab": 1, "shift+tab": -1}, {"+ =": 1, "-": -1}

# The menu's headings by their letters, each with what a newcomer may look for under it.
HEADINGS = {
    "d": ("data", "columns, filter, groups, noise; exclude points, add rows"),
    "s": ("steps", "plates, maps, blanks, replicates, new columns, histograms"),
    "m": ("model", "choose a model, predict, derive; fix or share a parameter"),
    "v": ("view", "residuals, log axes, bands, colours, zoom, inspect"),
    "p": ("picture", "parts of the plot and of a figure; its size; a preview"),
    "t": ("test", "train and test, compare models, shuffle and resample"),
    "f": ("file", "open, save, export a figure or a report, reload"),
    "l": ("learn", "lessons, what the figures mean, simulate, guess r"),
}


@dataclass(frozen=True, eq=False)
class Command:
    name: str  # by which lessons, footers and `remedy` point to it; lesson files store it
    title: str
    run: Action
    _: KW_ONLY
    keys: str = ""  # with spaces between. They act where the command's set is active
    menu: str = ""  # the letters of its heading and of its entry. The menu reaches it from every view
    words: str = ""  # more words by which `:` finds it
    value: Callable[[Session], str] | None = None  # of the setting that it changes
    needs: Callable[[Session], object] | None = None  # quickly raises why it does not apply now
    listed_as: str = ""  # neighbours that share this are one line of the help
    remedy: str = ""  # the names of the options that it stands for in messages of lower layers
    in_lessons: bool = True  # whether a lesson's file may run it

    def perform(self, session: Session) -> None:
        self._require(session)
        self.run(session)

    def is_on_stage(self, session: Session) -> bool:
        """Whether a lesson's step allows it. One that allows a mode allows the moves within it."""
        return session.stage.allows(self.name, self.keys) or bool(session.mode and not self.name)

    def _require(self, session: Session) -> None:
        if not self.is_on_stage(session):
            raise InputError(f"Not in this step. To use it, leave the lesson: {remedy('leave_lesson')}.")
        if self.needs:
            self.needs(session)

    def obstacle(self, session: Session) -> str:
        """The first sentence of why it does not apply now, if it does not."""
        reason = refusal(lambda: self._require(session))
        return str(reason).partition(". ")[0].rstrip(".") if reason else ""

    def setting(self, session: Session) -> str:
        value = self.value
        return (value and if_ready(lambda: value(session))) or ""

    @property
    def menu_keys(self) -> str:
        return " ".join(["Space", *self.menu]) if self.menu else ""


@dataclass(eq=False)
class Commands:
    """A set whose keys are active together: everywhere, in one view, or in one mode."""

    each: list[Command] = field(default_factory=list)
    by_key: dict[str, Command] = field(default_factory=dict)

    @classmethod
    def joined(cls, *sets: "Commands") -> "Commands":
        by_key = {key: command for commands in sets for key, command in commands.by_key.items()}
        return cls([command for commands in sets for command in commands.each], by_key)

    def add(self, name: str, title: str, **details: Any) -> Callable[[A], A]:
        """The details are the fields of `Command`."""

        def register(run: A) -> A:
            self.each.append(command := Command(name, title, run, **details))
            self.by_key |= dict.fromkeys(command.keys.split(), command)
            return run

        return register

    def moves(self, title: str, steps: Mapping[str, int], move: Callable[[Session, int], None]) -> None:
        """Commands that differ only in their steps, by their keys. Only those keys reach them."""
        for keys, by in steps.items():
            self.add("", title, keys=keys, listed_as=title)(lambda session, by=by: move(session, by))

    def way_out(self, title: str, keys: str) -> None:
        """The command that ends a mode."""
        self.add("", title, keys=keys)(end_mode)

    def on_stage(self, session: Session) -> "Commands":
        """For listing only those that a lesson's step allows."""
        return Commands([each for each in self.each if each.is_on_stage(session)])

    def listing(self, alternatives: bool = True) -> list[tuple[str, str]]:
        """The commands that have keys, for the help and the manual. Each one's main key comes first."""
        lines = []
        keyed = (each for each in self.each if each.keys)
        for title, members in groupby(keyed, lambda each: each.listed_as or each.title):
            by_rank = list(zip_longest(*(each.keys.split() for each in members)))
            keys = [key for rank in by_rank[: None if alternatives else 1] for key in rank if key]
            lines.append((" ".join(map(key_name, keys)), title))
        return lines


@dataclass(frozen=True, eq=False, kw_only=True)
class View:
    name: ViewName
    key: str = ""
    menu: str = ""
    title: str
    about: str
    words: str = ""
    draw: Callable[[Session, Canvas], None]  # may raise Pending, or a HandfitError to show in its place
    footer: Callable[[Session], list[Hint]]  # the most useful first
    commands: Commands = field(default_factory=Commands)
    nudges: bool = False  # whether the arrow keys move your model
    needs: Action | None = None
    has_tab: Callable[[Session], bool] = lambda session: True  # whether it has something to show
    enter: Action = lambda session: None
    status: Callable[[Session], str] = lambda session: ""
    status_lines: int = 1


@dataclass(frozen=True, eq=False, kw_only=True)
class Mode:
    """Takes over some keys of a view until the user leaves it."""

    title: str
    commands: Commands
    footer: Callable[[Session], list[Hint]]
    status: Callable[[Session], str]
    status_lines: int = 2  # at most
    steady: bool = False  # whether it always takes them all, so that the plot holds still


def end_mode(session: Session) -> None:
    session.mode = None


def on_or_off(is_on: Callable[[Session], object]) -> Callable[[Session], str]:
    return lambda session: "on" if is_on(session) else "off"


def in_view(name: ViewName, reason: str) -> Action:
    """What a command needs that acts on a view's cursor."""

    def require(session: Session) -> None:
        if session.workspace.look.view != name:
            raise InputError(reason)

    return require


def with_arrows_spelt(text: str) -> str:
    """ASCII has no arrows, and < or ^ would be taken for those keys."""
    return text.translate(str.maketrans({"←": "Left", "→": "Right", "↑": "Up", "↓": "Down"}))


def key_name(key: str) -> str:
    return KEY_NAMES.get(key, key)
