"""What passes with the screen: none of it is saved or undone."""

from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Literal, TypeVar, cast

from handfit.model import Values
from handfit.plot.canvas import Style
from handfit.workspace import ViewName

T = TypeVar("T")

ModeName = Literal["inspecting", "moving", "explaining", "zooming", "steps"]

_ROWS_AROUND_PLOT = 7
_LESSON_PLOT_ROWS = 17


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
        self._by_kind: dict[object, object] = {}

    def of(self, kind: Callable[[], T]) -> T:
        """A view's own state: the one instance of a dataclass that the view declares."""
        if kind not in self._by_kind:
            self._by_kind[kind] = kind()
        return cast(T, self._by_kind[kind])


@dataclass
class Requests:
    """What commands have asked of the terminal."""

    action: Literal["quit", "suspend", "repaint"] | None = None
    exit_status: int = 0
    clipboard: str = ""
    print_on_exit: dict[str, str] = field(default_factory=dict)  # texts by heading
