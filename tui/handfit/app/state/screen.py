"""What passes with the screen: none of it is saved or undone."""

from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from handfit.analysis.cache import Pending
from handfit.model import Values
from handfit.plot.arrangement import Arrangement
from handfit.plot.axis import padded
from handfit.plot.canvas import Style
from handfit.workspace import Range, ViewName

T = TypeVar("T")

ModeName = Literal["inspecting", "moving", "explaining", "zooming", "steps"]

_ROWS_AROUND_PLOT = 7
_LESSON_PLOT_ROWS = 17
_MARGIN, _ROOM_TO_GROW = 0.075, 0.25  # at either end of an axis


@dataclass(frozen=True)
class Message:
    text: str
    style: Style = Style.PLAIN
    lines: int = 5  # at most


@dataclass
class Screen:
    seven_bit: bool = False
    colour: bool = True
    width: int = 80
    height: int = 24
    status_rows: int = 1  # in the last frame
    strip_rows: int = 0  # taken by a lesson
    is_staged: bool = False  # whether its step says what is on screen
    scroll: int = 0
    step: int = 0  # the cursor in the list of steps
    last_view: ViewName = "fit"  # where Esc leads from the reading screen
    under_help: ViewName = "fit"
    # For each set of rows, the last loss shown and an arrow for the way it went.
    trends: dict[Hashable, tuple[float | None, str]] = field(default_factory=dict)

    @property
    def plot_rows(self) -> int:
        """What a nudge is sized for. In a lesson, the same keys must do the same at any size."""
        return _LESSON_PLOT_ROWS if self.strip_rows else self.height - _ROWS_AROUND_PLOT

    @property
    def is_large(self) -> bool:
        """Whether a view has room for the plots of its neighbours too."""
        return self.width >= 130 and self.height >= 42 and not self.is_staged

    @property
    def page_rows(self) -> int:
        return max(self.height - self.strip_rows - 5, 1)


@dataclass(frozen=True)
class MenuPlace:
    heading: str = ""  # its letter; "" at the top
    row: int | None = None  # of the cursor, once an arrow key has asked for one


@dataclass
class Inspection:
    """The cursor of the inspecting mode. Its row is in the workspace, where the Data view shares it."""

    along: float | None = None  # a share of the x axis, while the cursor is on the curve
    anchor: int | None = None  # the first of two rows to put the line through
    ranking: bool = False  # whether the last move was by size of residual
    columns: int = 40  # of the plot as last drawn
    move_share: float = 0.05  # how much of an axis a key moves a point by


@dataclass(frozen=True)
class Guess:
    """At the correlation of some rows."""

    rows: Hashable
    guess: float
    points: int


class ViewMemory:
    """What the views hold still for as long as you only nudge. Any other change starts a new one."""

    def __init__(self) -> None:
        self.trail: deque[tuple[str, Values]] = deque(maxlen=80)  # each nudge, and the values before it
        self.caption = ""  # of the plot of the error
        self.first_column = 0  # of a table that scrolls sideways
        self.arrangement: Arrangement | None = None  # of the groups' plots, while the arrows move among them
        self._ranges: dict[Hashable, Range] = {}
        self._results: dict[Hashable, Any] = {}

    def steady(self, key: Hashable, low: float, high: float, may_shrink: bool = True) -> Range:
        """Limits that hold still until these values outgrow them, or shrink to a sliver of them."""
        start, end = self._ranges.setdefault(key, padded(low, high, margin=_MARGIN))
        if low < start or high > end:
            self._ranges[key] = padded(low, high, margin=_ROOM_TO_GROW)
        elif high - low < (end - start) / 4 and may_shrink:
            self._ranges[key] = padded(low, high, margin=_MARGIN)
        return self._ranges[key]

    def latest(self, key: Hashable, result: Callable[[], T]) -> tuple[T, bool]:
        """The result and True; or while it is pending, the one before and False."""
        try:
            self._results[key] = result()
        except Pending:
            if key not in self._results:
                raise
            return self._results[key], False
        return self._results[key], True


@dataclass
class Requests:
    """What commands have asked of the terminal."""

    action: Literal["quit", "suspend", "repaint"] | None = None
    exit_status: int = 0
    clipboard: str = ""
    print_on_exit: dict[str, str] = field(default_factory=dict)  # texts by heading
