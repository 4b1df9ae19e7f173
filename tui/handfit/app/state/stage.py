"""How much of the explorer a step of a lesson shows and allows. Outside a lesson, that is all of it."""

from dataclasses import dataclass
from typing import Protocol

from handfit.model import Expression
from handfit.workspace import Range

PANE_PARTS = {
    "equation": "your curve's equation",
    "parameters": "their values",
    "step": "the size of a nudge",
    "errors": "standard errors and intervals",
    "derived": "the quantities that follow from the parameters",
    "sse": "SSE, or whichever loss is made least",
    "s": "the typical miss: S, or RMSE on a split",
    "r2": "R²",
    "bias": "the bias",
    "gauge": "how near the best you are",
    "checks": "the checks of the best fit",
    "range": "the range of y",
    "r": "the correlation",
}
PARTS = {
    "yours": "your curve, and its column in the pane",
    "centre": "the + at the point of means",
    **PANE_PARTS,
    "pile": "the histograms of views 2 and 8",
    "remarks": "what a view says under its plots",
}

# These would put another table in the place of a lesson's.
_OPENERS = frozenset({"open", "new_table", "simulate", "table", "estimates_as_data"})
_ALWAYS = frozenset(
    {"menu", "find", "help", "repeat", "cancel", "quit", "interrupt", "repaint", "suspend", "escape"}
    | {"answer", "next_step", "previous_step", "leave_lesson", "lessons"}
)


@dataclass(frozen=True)
class Stage:
    parts: frozenset[str] | None = None  # None shows them all
    moves: frozenset[str] | None = None  # the keys and commands that a step calls for; None outside one
    pile: Range | None = None  # the axis of view 8's histogram
    curves: tuple[tuple[str, Expression], ...] = ()  # drawn for comparison, by name

    @property
    def is_whole(self) -> bool:
        return self.parts is None

    def shows(self, part: str) -> bool:
        return self.parts is None or part in self.parts

    def allows(self, name: str, keys: str = "") -> bool:
        """A step that shows everything withholds only the commands that would end it."""
        if self.moves is None:
            return True
        called = {name, *keys.split()}
        return bool(called & self.moves or called & _ALWAYS) or (self.is_whole and name not in _OPENERS)


WHOLE = Stage()


class Guide(Protocol):
    """What leads the user."""

    @property
    def stage(self) -> Stage: ...
