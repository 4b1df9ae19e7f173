"""Undo and redo, as stacks of workspaces."""

from collections import deque
from collections.abc import Hashable
from dataclasses import replace

from handfit.workspace import Workspace

_DEPTH = 500


class History:
    def __init__(self) -> None:
        self._done: deque[Workspace] = deque(maxlen=_DEPTH)
        self._undone: list[Workspace] = []
        self._run: Hashable = None

    def copy(self) -> "History":
        twin = History()
        twin._done, twin._undone, twin._run = self._done.copy(), self._undone.copy(), self._run
        return twin

    def record(self, before: Workspace, run: Hashable = None) -> None:
        """Consecutive changes of one `run` are undone together."""
        if run is None or run != self._run:
            self._done.append(before)
        self._run = run
        self._undone.clear()

    def undo(self, now: Workspace) -> Workspace | None:
        if not self._done:
            return None
        self._undone.append(now)
        return self._arrive(self._done.pop(), now)

    def redo(self, now: Workspace) -> Workspace | None:
        if not self._undone:
            return None
        self._done.append(now)
        return self._arrive(self._undone.pop(), now)

    def _arrive(self, then: Workspace, now: Workspace) -> Workspace:
        """The look stays as it is, unless its steps and zoom were meant for other axes, rows or models."""
        self._run = None
        if _subject(then) == _subject(now):
            zoomed = now.look if then.setup.where == now.setup.where else then.look
            return replace(then, look=replace(now.look, zoom_x=zoomed.zoom_x, zoom_y=zoomed.zoom_y))
        return then.with_look(view=now.look.view)


def _subject(workspace: Workspace) -> Hashable:
    setup = workspace.setup
    return workspace.source, setup.x, setup.y, setup.model, setup.grouping.by
