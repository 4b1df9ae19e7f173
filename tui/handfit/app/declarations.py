"""Commands, views and modes. One declaration feeds the keys, the palette, the help and the manual."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest

from handfit.app.state.session import Session
from handfit.plot.canvas import Canvas
from handfit.workspace import ViewName

Action = Callable[[Session], None]
Hint = tuple[str, str]  # keys and a word, for the footer

_KEY_NAMES = {
    "left": "←", "right": "→", "up": "↑", "down": "↓", "escape": "Esc", "enter": "Enter", "tab": "Tab",
    "shift+tab": "shift+Tab", "pageup": "PgUp", "pagedown": "PgDn", "home": "Home", "end": "End",
    "space": "Space", "delete": "Del", "backspace": "Backspace",
}  # fmt: skip


@dataclass(frozen=True)
class Command:
    keys: tuple[str, ...]  # none for a command of the palette alone
    title: str
    run: Action
    listed_as: str = ""  # neighbours that share this are one line of the help
    remedy: str = ""  # the names by which messages of lower layers point to it

    @property
    def shown_keys(self) -> str:
        return " ".join(map(key_name, self.keys))


@dataclass(eq=False)
class Group:
    title: str
    commands: list[Command] = field(default_factory=list)

    def add(self, keys: str, title: str, *, remedy: str = "") -> Callable[[Action], Action]:
        """`keys` are separated by spaces."""

        def register(run: Action) -> Action:
            self.commands.append(Command(tuple(keys.split()), title, run, remedy=remedy))
            return run

        return register

    def family(self, listed_as: str, *members: tuple[str, str, Action], remedies: Sequence[str] = ()) -> None:
        """Commands that differ only in direction."""
        for index, (keys, title, run) in enumerate(members):
            remedy = remedies[index] if index < len(remedies) else ""
            self.commands.append(Command(tuple(keys.split()), title, run, listed_as=listed_as, remedy=remedy))

    def listing(self) -> list[tuple[str, str]]:
        """Keys and meaning for the help and the manual. A family's main keys come before the others."""
        lines = []
        for title, members in groupby(self.commands, lambda each: each.listed_as or each.title):
            by_rank = zip_longest(*(each.keys for each in members))
            lines.append((" ".join(key_name(key) for keys in by_rank for key in keys if key) or ":", title))
        return lines

    def find(self, key: str) -> Command | None:
        return next((command for command in self.commands if key in command.keys), None)


@dataclass(frozen=True, eq=False, kw_only=True)
class View:
    name: ViewName
    key: str
    title: str
    about: str
    draw: Callable[[Session, Canvas], None]  # may raise Pending, or a HandfitError to show in its place
    footer: Callable[[Session], list[Hint]]  # the most useful first
    commands: Group | None = None
    nudges: bool = False  # whether the arrow keys move your model
    enter: Action = lambda session: None
    status: Callable[[Session], str] = lambda session: ""
    status_lines: int = 1


@dataclass(frozen=True, eq=False, kw_only=True)
class Mode:
    """Takes over some keys of a view until the user leaves it."""

    commands: Group
    footer: Callable[[Session], list[Hint]]
    status: Callable[[Session], str]
    status_lines: int = 2  # at most
    steady: bool = False  # whether it always takes them all, so that the plot holds still


def with_arrows_spelt(text: str) -> str:
    """ASCII has no arrows, and < or ^ would be taken for those keys."""
    return text.translate(str.maketrans({"←": "Left", "→": "Right", "↑": "Up", "↓": "Down"}))


def key_name(key: str) -> str:
    return _KEY_NAMES.get(key, key)
