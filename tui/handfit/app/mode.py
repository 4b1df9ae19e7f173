"""A mode takes over some keys of a view until the user leaves it."""

from typing import TYPE_CHECKING, ClassVar

from handfit.app.command import Group, Hint
from handfit.plot.panel import Panel

if TYPE_CHECKING:
    from handfit.app.session import Session


class Mode:
    commands: ClassVar[Group]

    def footer(self, session: "Session") -> list[Hint]:
        raise NotImplementedError

    def status(self, session: "Session") -> str:
        raise NotImplementedError

    def draw(self, session: "Session", panel: Panel) -> None:
        """Over the Fit view's plot."""
