"""What an option declares, and the values that were given to options."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Literal

from handfit.analysis.core import Analysis
from handfit.workspace import Workspace

ON = "yes"  # the value of a switch that was given


@dataclass(frozen=True)
class Given:
    """The text of each option that was given, by name. Only an option that repeats has several."""

    texts: Mapping[str, tuple[str, ...]]

    def __contains__(self, name: str) -> bool:
        return name in self.texts

    def get(self, name: str, otherwise: str = "") -> str:
        """Repeats are joined by commas, so that `--fix a=1 --fix b=2` is `--fix a=1,b=2`."""
        return ",".join(self.texts[name]) if name in self.texts else otherwise

    def each(self, name: str) -> tuple[str, ...]:
        return self.texts.get(name, ())


Setting = str | Path | bool | tuple[str, ...] | tuple[Path, ...] | None
"""An option's value as a workspace has it: True for a switch, a tuple for repeats, empty for the default."""


class BeyondOptions(Exception):
    """Raised by `Option.read` if no value of the option would give what the workspace holds."""


@dataclass(frozen=True)
class Option:
    name: str  # the keyword in Python; with hyphens for underscores, the flag
    metavar: str  # "" for a switch
    help: str
    _: KW_ONLY
    details: str = ""  # Markdown that follows the help in the manual
    short: str = ""
    aliases: tuple[str, ...] = ()
    repeats: bool = False
    takes: Literal["text", "column", "file"] = "text"  # what a shell completes
    choices: tuple[str, ...] = ()  # if there are any, no other value is allowed
    examples: Callable[[], Iterable[str]] = tuple  # offered by completion

    # Options that only make sense together share one `apply`, which runs once if any of them is given.
    apply: Callable[[Analysis, Given], Workspace] | None = None
    applies_first: bool = False  # it takes columns out of the running for the default x and y
    check: Callable[[Given], object] | None = None  # refuses a mistake before a long read, not after
    read: Callable[[Analysis], Setting] | None = None  # for the command that repeats a fit

    @property
    def is_switch(self) -> bool:
        return not self.metavar

    @property
    def flags(self) -> list[str]:
        """The shortest first."""
        names = filter(None, (self.short, self.name, *self.aliases))
        return [f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}" for name in names]
