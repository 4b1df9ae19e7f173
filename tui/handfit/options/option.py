"""What an option declares, and the values that were given to options."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from operator import attrgetter
from pathlib import Path
from typing import Literal

from handfit.analysis.core import Analysis
from handfit.errors import InputError
from handfit.remedies import remedy
from handfit.text import listing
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


class BeyondOptions(Exception):
    """Raised by `Option.read` if no value of the option would give what the workspace holds."""


@dataclass(frozen=True, eq=False)
class Option:
    """The plainest names a `field`, which it sets and is read back from. Others bring `apply` or `read`."""

    name: str  # the keyword in Python; with hyphens for underscores, the flag
    metavar: str  # "" for a switch
    help: str
    field: str = ""  # of the workspace, such as extras.title
    _: KW_ONLY
    details: str = ""  # Markdown that follows the help in the manual
    short: str = ""
    aliases: tuple[str, ...] = ()
    repeats: bool = False
    takes: Literal["text", "column", "file"] = "text"  # what a shell completes
    choices: tuple[str, ...] = ()  # if there are any, no other value is allowed
    examples: Callable[[], Iterable[str]] = tuple  # offered by completion
    excludes: str = ""  # an option that it contradicts
    parse: Callable[[str], object] = str  # refuses a mistake before a long read, not after

    # Options that only make sense together share one `apply`, which runs once if any of them is given.
    apply: Callable[[Analysis, Given], Workspace] | None = None
    applies_first: bool = False  # it takes columns out of the running for the default x and y
    read: Callable[[Analysis], object] | None = None

    @property
    def is_switch(self) -> bool:
        return not self.metavar

    @property
    def flags(self) -> list[str]:
        """The shortest first."""
        names = filter(None, (self.short, self.name, *self.aliases))
        return [f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}" for name in names]

    def check(self, given: Given) -> None:
        if self.excludes in given:
            raise InputError(f"Give {remedy(self.name)} or {remedy(self.excludes)}, not both.")
        if len(texts := given.each(self.name)) > 1 and not self.repeats:
            raise InputError(f"Give {remedy(self.name)} once, not as {listing(list(map(repr, texts)))}.")
        for text in texts:
            if self.choices and text not in self.choices:
                raise InputError(
                    f"{remedy(self.name)} cannot be '{text}': give {listing(self.choices, last='or')}."
                )
            self.parse(text)

    def set_field(self, analysis: Analysis, given: Given) -> Workspace:
        return analysis.workspace.with_field(self.field, self.is_switch or self.parse(given.get(self.name)))

    def texts(self, analysis: Analysis) -> list[str]:
        """What must be given to it to repeat this analysis: nothing, for the default."""
        value = (
            self.read(analysis) if self.read else self.field and attrgetter(self.field)(analysis.workspace)
        )
        if not value or (self.field and value == attrgetter(self.field)(Workspace())):
            return []
        values = value if isinstance(value, tuple) else (value,)
        return [",".join(map(repr, values))] if isinstance(values[0], float) else list(map(str, values))

    def words(self, texts: Iterable[str]) -> list[str]:
        """As a command line gives it these values."""
        return [
            word for text in texts for word in (self.flags[:1] if self.is_switch else (self.flags[0], text))
        ]


def absolute(path: str) -> str:
    return str(Path(path).absolute())
