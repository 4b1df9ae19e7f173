"""The state of one explorer: its workspace, and the passing things that are not part of it."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from handfit.analysis.cache import Cache, Kind, Pending, Work, refusal
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.inputs.binding import ColumnNeeded
from handfit.analysis.inputs.sources import load_table
from handfit.app.history import History
from handfit.app.jobs import Jobs, Role
from handfit.app.prompt import Prompt
from handfit.data import Table
from handfit.errors import HandfitError, InputError
from handfit.model import Values
from handfit.plot.canvas import Style
from handfit.progress import Progress
from handfit.store.opening import Opened
from handfit.workspace import Source, ViewName, Workspace

if TYPE_CHECKING:
    from handfit.app.mode import Mode

T = TypeVar("T")

_TABLE = Kind("reading the table", keep=2)
_ROWS_AROUND_PLOT = 7


@dataclass(frozen=True)
class Message:
    text: str
    style: Style = Style.PLAIN
    lines: int = 5  # at most


class Session:
    def __init__(self, opened: Opened, cache: Cache, seven_bit: bool = False) -> None:
        self.cache, self.seven_bit = cache, seven_bit
        self.jobs, self.history = Jobs(cache), History()
        self.workspace, self.pipe = opened.workspace, opened.pipe
        self.notes, self.saved_as = opened.notes, opened.saved_as
        self.saved_state = opened.workspace if opened.is_as_saved else None
        self.document = 0  # counts the tables opened; each has its own recovery copy
        self.size = 80, 24
        self.message: Message | None = None
        self.prompt: Prompt | None = None
        self.mode: Mode | None = None
        self.scroll = 0
        self.last_view: ViewName = "fit"  # where Esc leads from the help and the reading screen
        self.trail: deque[tuple[str, Values]] = deque(maxlen=80)  # where each nudge set out from
        self.steady: dict[Hashable, Any] = {}  # what the views hold still for as long as you only nudge
        # The last error shown, and which way it went.
        self.trends: dict[Hashable, tuple[float | None, str]] = {}
        self.typed_constant: float | None = None
        self.request: Literal["quit", "suspend", "repaint"] | None = None  # of the terminal
        self.exit_status = 0
        self.clipboard = ""  # for the terminal to pass on
        self.parting: dict[str, str] = {}  # printed on quitting, each under its heading
        self.saved_here: Path | None = None  # the workspace file that this explorer wrote
        self.waiting: list[Callable[[], None]] = []  # commands that need a result from a worker
        self._yours: HandModel | None = None
        self.set_table(opened.workspace.source, opened.table)

    @property
    def table(self) -> Table:
        """As it was read, without the user's edits."""
        return self.table_of(self.workspace.source)

    @property
    def hand_model(self) -> HandModel:
        if self._yours is None or self._yours.analysis.workspace is not self.workspace:
            self._yours = HandModel(Analysis(self.table, self.workspace, self.cache))
        return self._yours

    @property
    def analysis(self) -> Analysis:
        return self.hand_model.analysis

    @property
    def selected(self) -> str:
        """The parameter that ← and → move: at first the slope, or one that shapes the curve."""
        model = self.analysis.model
        if self.workspace.look.selected in model.parameters:
            return self.workspace.look.selected
        if not model.parameters:
            raise InputError("This model has no parameter to move. Press m to choose another.")
        return model.slope or min(
            model.parameters, key=lambda name: (name == model.constant, name not in self.analysis.nonlinear)
        )

    @property
    def is_as_saved(self) -> bool:
        """Whether the file `saved_as` holds the analysis on screen."""
        state = self.saved_state
        return bool(self.saved_as and state and state == replace(self.workspace, look=state.look))

    @property
    def plot_rows(self) -> int:
        return self.size[1] - _ROWS_AROUND_PLOT

    def table_of(self, source: Source) -> Table:
        return self.cache.get(
            _TABLE,
            replace(source, follow=False),
            lambda: Work(
                lambda progress: load_table(source, self.pipe, progress), source.kind in ("file", "piped")
            ),
        )

    def set_table(self, source: Source, table: Table) -> None:
        self.cache.put(_TABLE, replace(source, follow=False), table)
        self.look_again()

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """A command that must wait for a worker is run again later, so its changes are taken back."""
        before = {**vars(self), "history": self.history.copy()}
        try:
            yield
        except Pending:
            vars(self).update(before)
            raise

    def look_again(self) -> None:
        """Forget results that were stand-ins, since a worker may have brought the real ones."""
        self._yours = None

    def change(self, workspace: Workspace, run: Hashable = None) -> None:
        """An undoable change. `run` names a series of nudges, which is undone as one."""
        if replace(workspace, look=self.workspace.look) != self.workspace:
            self.history.record(self.workspace, run)
        if run is None:
            self.steady.clear()
            self.trail.clear()
        self.workspace = workspace

    def propose(self, workspace: Workspace) -> None:
        """A change that is refused, with the reason, if it leaves nothing to fit."""
        analysis = self.analysis.of(workspace)
        reason = refusal(lambda: analysis.rows if len(analysis.table) else analysis.binding)
        if reason and not isinstance(reason, ColumnNeeded):
            raise reason
        self.change(workspace)

    def travel(self, workspace: Workspace) -> None:
        """To another point of the history."""
        before, after = self.workspace.source, workspace.source
        if (before.kind, before.name, before.options.table) != (after.kind, after.name, after.options.table):
            self.document += 1
            self.notes, self.saved_as, self.saved_here = (), None, None
        self.workspace, self.mode = workspace, self.mode if before == after else None
        self.steady.clear()
        self.trail.clear()

    def open(self, opened: Opened) -> None:
        self.set_table(opened.workspace.source, opened.table)
        self.change(opened.workspace)
        self.notes, self.saved_as, self.mode, self.scroll = opened.notes, opened.saved_as, None, 0
        self.saved_state, self.saved_here = opened.workspace, None
        self.document += 1

    def soon(self, action: Callable[[], None]) -> None:
        """Run before the next frame, or as soon after as its results are in."""
        self.waiting.append(action)

    def in_background(
        self, role: Role, activity: str, run: Callable[[Progress], T], then: Callable[[T], None]
    ) -> None:
        def finished(result: T | HandfitError) -> None:
            if isinstance(result, HandfitError):
                self.warn(str(result))
            else:
                self.soon(lambda: then(result))

        self.jobs.task(role, activity, run, finished)

    def look(self, **changes: Any) -> None:
        self.workspace = self.workspace.with_look(**changes)

    def go_to(self, view: ViewName) -> None:
        if (now := self.workspace.look.view) not in ("help", "reading"):
            self.last_view = now
        self.mode, self.scroll = None, 0
        self.look(view=view)

    def say(self, text: str) -> None:
        self.message = Message(text)

    def warn(self, text: str) -> None:
        self.message = Message(text, Style.WARNING)

    def ask(self, prompt: Prompt) -> None:
        self.prompt = prompt
