"""The state of one explorer: its workspace, and the passing things that are not part of it."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from handfit.analysis.cache import Cache, Pending, Work, cached, if_ready, provide, refusal
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.hand.nudge import step_of
from handfit.analysis.inputs.binding import ColumnNeeded
from handfit.analysis.inputs.sources import load_table
from handfit.analysis.rows.holdout import pinned
from handfit.app.state.history import History
from handfit.app.state.jobs import Jobs, TaskRole
from handfit.app.state.prompt import Prompt
from handfit.app.state.screen import (
    Guess,
    Inspection,
    MenuPlace,
    Message,
    ModeName,
    Requests,
    Screen,
    ViewMemory,
)
from handfit.app.state.stage import WHOLE, Guide, Stage
from handfit.data import Table
from handfit.errors import HandfitError, InputError
from handfit.fitting import GroupFit
from handfit.fitting.splits import Split
from handfit.plot.canvas import Style
from handfit.progress import Progress
from handfit.store.lesson_records import Student
from handfit.store.opening import Opened
from handfit.store.workspace_file import Stored
from handfit.workspace import Source, ViewName, Workspace

T = TypeVar("T")


@dataclass(frozen=True)
class Document:
    """The table that is open, and the workspace file that goes with it."""

    number: int = 0  # counts the tables opened; each has its own recovery copy
    notes: tuple[str, ...] = ()  # what was noticed on opening it
    saved_as: Path | None = None
    saved_state: Workspace | None = None  # what that file holds
    saved_digest: str = ""  # of that file when this explorer last read or wrote it
    saved_here: bool = False  # whether this explorer wrote that file

    @classmethod
    def of(cls, opened: Opened, number: int, saved_state: Workspace | None) -> Self:
        return cls(number, opened.notes, opened.saved_as, saved_state, opened.saved_digest)


class Session:
    def __init__(self, opened: Opened, cache: Cache, seven_bit: bool = False) -> None:
        self.workspace, self.history = opened.workspace, History()
        self.pipe = opened.pipe
        self.document = Document.of(opened, 0, opened.workspace if opened.is_as_saved else None)

        self.cache, self.jobs = cache, Jobs(cache)
        self.waiting: list[Callable[[], None]] = []  # commands that need a result from a worker
        self._hand_model: HandModel | None = None

        self.screen, self.memory, self.requests = Screen(seven_bit), ViewMemory(), Requests()
        self.message: Message | None = None
        self.prompt: Prompt | None = None
        self.menu: MenuPlace | None = None
        self.last_command = ""  # the name of the last one from the menu or from `:`
        self.mode: ModeName | None = None
        self.inspection = Inspection()
        self.topic = ""  # the label that the explaining mode is at
        self.guesses: tuple[Guess, ...] = ()  # since this table was opened
        self.guide: Guide | None = None
        self.student = Student()
        self.typed_constant: float | None = None  # the last value typed for the constant term
        self.set_table(opened.workspace.source, opened.table)

    @property
    def table(self) -> Table:
        """As it was read, without the user's edits."""
        return self.table_of(self.workspace.source)

    @property
    def hand_model(self) -> HandModel:
        if self._hand_model is None or self._hand_model.analysis.workspace is not self.workspace:
            self._hand_model = HandModel(Analysis(self.table, self.workspace, self.cache))
        return self._hand_model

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

    def step_of(self, name: str) -> float:
        """How far one nudge moves a parameter."""
        return step_of(self.hand_model, name, self.screen.plot_rows)

    @property
    def shown_best(self) -> GroupFit | None:
        return if_ready(lambda: self.analysis.best) if self.workspace.look.show_best else None

    @property
    def stage(self) -> Stage:
        return self.guide.stage if self.guide else WHOLE

    @property
    def explained(self) -> str:
        return self.topic if self.mode == "explaining" else ""

    @property
    def is_as_saved(self) -> bool:
        """Whether the file `saved_as` holds the analysis on screen."""
        state = self.document.saved_state
        return bool(self.document.saved_as and state and state == replace(self.workspace, look=state.look))

    @property
    def stored(self) -> Stored:
        table = if_ready(lambda: self.table)
        return Stored(self.workspace, table.fingerprint if table else "")

    def require_table(self) -> None:
        if not self.table.columns:
            raise InputError("No table is open. Press o to open one.")

    def table_of(self, source: Source) -> Table:
        return self._table(replace(source, follow=False))

    @cached("reading the table", keep=2)
    def _table(self, source: Source) -> Work[Table]:
        return Work(partial(load_table, source, self.pipe), slow=source.kind in ("file", "piped"))

    def set_table(self, source: Source, table: Table) -> None:
        provide(Session._table, self, replace(source, follow=False), result=table)
        self.refresh_results()

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """A command that must wait for a worker is run again later, so its changes are taken back."""
        before = {
            **vars(self),
            "history": self.history.copy(),
            "screen": copy(self.screen),
            "requests": copy(self.requests),
        }
        try:
            yield
        except Pending:
            vars(self).update(before)
            raise

    def refresh_results(self) -> None:
        """Forget results that were stand-ins, since a worker may have brought the real ones."""
        self._hand_model = None

    def change(self, workspace: Workspace, run: Hashable = None) -> None:
        """An undoable change. `run` names a series of nudges, which is undone as one."""
        if replace(workspace, look=self.workspace.look) != self.workspace:
            self.history.record(self.workspace, run)
        if run is None:
            self.memory = ViewMemory()
        self.workspace = workspace

    def propose(self, workspace: Workspace) -> None:
        """A change that is refused, with the reason, if it leaves nothing to fit."""
        analysis = self.analysis.of(workspace)
        reason = refusal(lambda: analysis.rows if len(analysis.table) else analysis.binding)
        if reason and not isinstance(reason, ColumnNeeded):
            raise reason
        self.change(workspace)

    def with_trial_split(self) -> "Session":
        """What view 4 shows: where there is no split, a copy with one, so that looking changes nothing."""
        if self.workspace.setup.split is not None or self.workspace.look.view != "split":
            return self
        trial, split = copy(self), pinned(Split("random"), self.analysis.binding, self.analysis.edited)
        trial.workspace = self.workspace.with_split(split)
        return trial

    def keep_trial_split(self) -> None:
        """Before your values move: what is tuned under a split belongs to that split."""
        if (trial := self.with_trial_split()) is not self:
            self.propose(trial.workspace)

    def travel(self, workspace: Workspace) -> None:
        """To another point of the history."""
        before, after = self.workspace.source, workspace.source
        if (before.kind, before.name, before.options.table) != (after.kind, after.name, after.options.table):
            self.document = Document(number=self.document.number + 1)
        if before != after:
            self.mode = None
        self.workspace, self.memory = workspace, ViewMemory()

    def open(self, opened: Opened) -> None:
        self.set_table(opened.workspace.source, opened.table)
        self.change(opened.workspace)
        self.mode, self.screen.scroll, self.guesses = None, 0, ()
        self.document = Document.of(opened, self.document.number + 1, opened.workspace)

    def soon(self, action: Callable[[], None]) -> None:
        """Run before the next frame, or as soon after as its results are in."""
        self.waiting.append(action)

    def in_background(
        self, role: TaskRole, activity: str, run: Callable[[Progress], T], then: Callable[[T], None]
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
            self.screen.last_view = now
        self.mode, self.screen.scroll = None, 0
        self.look(view=view)

    def say(self, text: str) -> None:
        self.message = Message(text)

    def warn(self, text: str) -> None:
        self.message = Message(text, Style.WARNING)
