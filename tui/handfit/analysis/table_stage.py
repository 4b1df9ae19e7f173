"""The first stage of an analysis: the table, after the user's edits and steps."""

from collections.abc import Callable, Hashable
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from handfit.analysis.cache import (
    CHANGE_ROWS,
    Cache,
    Key,
    Work,
    cached,
)
from handfit.analysis.inputs.sources import Dataset, datasets, stamp_of
from handfit.analysis.inputs.stacking import files_as_groups
from handfit.analysis.inputs.user_edits import Edited, apply_edits
from handfit.analysis.steps.bins import binned
from handfit.analysis.steps.pipeline import prepared_file, reshaped, with_lets
from handfit.analysis.steps.prepared import Prepared
from handfit.data import Table
from handfit.workspace import BinsStep, Workspace

T = TypeVar("T")


class TableStage:
    def __init__(self, original: Table, workspace: Workspace, cache: Cache, fold: int | None = None) -> None:
        self.original, self.workspace, self.cache, self.fold = original, workspace, cache, fold
        self.setup = workspace.setup

    def one_pass(self, run: Callable[[], T]) -> Work[T]:
        """Work that goes over the rows once. `run` may be given to a worker, so it asks no cache."""
        return Work(lambda _: run(), self.large)

    # What results depend on

    @cached_property
    def source_key(self) -> Hashable:
        return Key(self.workspace.source, self.original.fingerprint, len(self.original), self.workspace.edits)

    @cached_property
    def reshaped_key(self) -> Hashable:
        steps = self.workspace.steps
        return Key(self.source_key, steps.stack, *((each, stamp_of(Path(each))) for each in steps.joins))

    @cached_property
    def unbinned_key(self) -> Hashable:
        """Summaries skip the excluded rows."""
        return Key(self.reshaped_key, self.workspace.steps.lets, self.setup.excluded)

    @cached_property
    def table_key(self) -> Hashable:
        bins = self.workspace.steps.bins
        return Key(self.unbinned_key, bins, self.setup.where, self.by) if bins else self.unbinned_key

    # The table

    @property
    def large(self) -> bool:
        """A stack may make a row of every cell."""
        width = len(self.original.columns) if self.workspace.steps.stack else 1
        return len(self.original) * width > CHANGE_ROWS

    @property
    def dataset(self) -> Dataset | None:
        source = self.workspace.source
        return datasets().get(source.name) if source.kind == "bundled" else None

    @cached_property
    def by(self) -> tuple[str, ...]:
        """The columns whose cells make groups. That of the files or tables of a stack comes first."""
        parts = [] if files_as_groups(self.original, self.setup) is None else [self.original.columns[-1].name]
        return tuple(dict.fromkeys([*parts, *self.setup.grouping.by]))

    @cached_property
    @cached("applying edits", "source_key", keep=2)
    def edited(self) -> Work[Edited]:
        edits = self.workspace.edits
        return Work(
            lambda _: apply_edits(self.original, edits), self.large and bool(edits.corrections or edits.added)
        )

    @property
    @cached("preparing rows", "reshaped_key", keep=3)
    def reshaped(self) -> Work[Prepared]:
        steps = self.workspace.steps
        run = partial(reshaped, self.edited, steps, self.workspace.source.options)
        return Work(run, self.large and bool(steps.stack or steps.joins))

    @cached_property
    @cached("preparing rows", "unbinned_key", keep=4)
    def unbinned(self) -> Work[Prepared]:
        """The table that a filter and the groups are about."""
        table, lets = self.reshaped.excluding(self.setup.excluded), self.workspace.steps.lets
        return Work(lambda _: with_lets(table, lets), self.large and bool(lets))

    @cached_property
    def table(self) -> Prepared:
        """After all the steps."""
        return self._binned(bins) if (bins := self.workspace.steps.bins) else self.unbinned

    @cached("counting", "table_key", keep=4)
    def _binned(self, step: BinsStep) -> Work[Prepared]:
        return self.one_pass(partial(binned, self.unbinned, step, self.setup.where, self.by, None))

    def other_table(self, path: Path, columns: tuple[str, ...], is_test: bool = False) -> Prepared:
        """The table of another file that has these columns, in the units of this one and after its steps."""
        return self._other_table(path, columns, is_test, stamp_of(path))

    @cached("reading the other file", "table_key", keep=2)
    def _other_table(
        self, path: Path, columns: tuple[str, ...], is_test: bool, stamp: Hashable
    ) -> Work[Prepared]:
        like = self.unbinned, self.table.edges, self.workspace, self.by
        return Work(partial(prepared_file, path, *like, columns, is_test), slow=True)
