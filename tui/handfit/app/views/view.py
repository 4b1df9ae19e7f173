"""What a view declares about itself."""

from collections.abc import Callable
from dataclasses import dataclass

from handfit.app.command import Action, Group, Hint
from handfit.app.session import Session
from handfit.plot.canvas import Canvas
from handfit.workspace import ViewName


@dataclass(frozen=True, eq=False)
class View:
    name: ViewName
    key: str
    title: str
    about: str
    draw: Callable[[Session, Canvas], None]  # may raise Pending, or a HandfitError to show in its place
    footer: Callable[[Session], list[Hint]]  # the most useful first
    commands: Group | None = None
    nudges: bool = False
    enter: Action = lambda session: None
    status: Callable[[Session], str] = lambda session: ""
    status_lines: int = 1


def nudge_hints(session: Session) -> list[Hint]:
    model = session.analysis.model
    if not model.parameters:
        return [("m", "model")]
    name = session.selected
    shift = [("up down", "shift")] * (model.constant not in (None, name))
    others = len(model.parameters) - 1 - len(shift)
    return [
        ("left right", name if len(name) <= 12 else "nudge"),
        *[("tab", "next")] * (others > 0),
        *shift,
        ("+ -", "step"),
    ]
