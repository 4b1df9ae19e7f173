"""The command line's choices, laid over a workspace."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from handfit.analysis.assignments import parse_assignments, split_list
from handfit.analysis.binding import ColumnNeeded
from handfit.analysis.cache import Cache
from handfit.analysis.core import Analysis
from handfit.analysis.edits import parse_row_numbers
from handfit.analysis.labels import colour_column
from handfit.analysis.prediction import predictor, reading_quantity
from handfit.analysis.quantities import ColumnRefused, schema_of
from handfit.analysis.sides import pinned
from handfit.analysis.yours import starts_at_best
from handfit.data import READ_OPTIONS, ReadOptions, Table
from handfit.errors import InputError
from handfit.fit.splits import Split, parse_split
from handfit.model import parse_model
from handfit.store.opening import Opened
from handfit.workspace import Hand, Workspace


@dataclass(frozen=True)
class Request:
    reading: ReadOptions
    x: str | None
    y: str | None
    model: str | None
    set: tuple[str, ...]
    fix: tuple[str, ...]
    split: str | None
    seed: int | None
    test: str | None
    where: str | None
    exclude: tuple[str, ...]
    sigma: str | None
    relative_sigma: bool
    predict: tuple[str, ...]
    invert: tuple[str, ...]
    label: str | None
    colour: str | None
    follow: bool
    seven_bit: bool | None

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        """Removes what it takes, leaving the command's own options."""
        reading = ReadOptions(**{each.field: options.pop(each.field) or "" for each in READ_OPTIONS})
        request = cls(reading, **{each.name: options.pop(each.name) for each in fields(cls)[1:]})
        if request.split and request.test:
            raise InputError("--split and --test both choose the test rows. Give one of them.")
        request._split()  # refused before a long read, not after
        return request

    def applied(self, opened: Opened, cache: Cache) -> Opened:
        """What is not given stays as the workspace has it."""
        workspace = self._with_problem(opened.workspace, Analysis(opened.table, opened.workspace, cache))
        try:
            workspace = self._with_answers(Analysis(opened.table, workspace, cache))
        except (ColumnNeeded, ColumnRefused):
            if self.predict or self.invert:
                raise
        as_saved = workspace == opened.workspace and self.reading == ReadOptions()
        return replace(opened, workspace=workspace, is_as_saved=opened.is_as_saved and as_saved)

    def _with_problem(self, workspace: Workspace, analysis: Analysis) -> Workspace:
        table = analysis.table
        if self.x or self.y or self.model:
            workspace = replace(workspace, hand=Hand()).with_fixed({}).with_problem(start=(), steer=False)
        given = {"x": self.x, "y": self.y, "model": self.model, "sigma": self.sigma}
        workspace = workspace.with_problem(**{name: text for name, text in given.items() if text is not None})
        if self.where is not None:
            workspace = workspace.with_filter(self.where)
        if self.relative_sigma:
            if not workspace.problem.sigma:
                raise InputError("--relative-sigma rescales error bars. Name their column with --sigma.")
            workspace = workspace.with_problem(relative_sigma=True)
        if self.exclude:
            marks = parse_row_numbers(",".join(self.exclude), analysis.original, len(table))
            workspace = workspace.with_problem(
                excluded=tuple(dict.fromkeys(workspace.problem.excluded + marks))
            )
        split = self._split() or workspace.problem.split
        if split and self.seed is not None:
            split = replace(split, seed=self.seed)
        workspace = workspace.with_split(split)
        if self.label:
            workspace = workspace.with_extras(label=table.column(self.label).name)
        if self.colour:
            workspace = workspace.with_extras(colour=colour_column(table, self.colour).name)
        if self.model or self.predict or self.invert:
            model = parse_model(workspace.problem.model, schema_of(table))
            workspace = workspace.with_look(
                show_best=bool(self.predict or self.invert) or (starts_at_best(model) and not self.set)
            )
        return self._with_values(workspace, table) if self.set or self.fix else workspace

    def _with_values(self, workspace: Workspace, table: Table) -> Workspace:
        model = parse_model(workspace.problem.model, schema_of(table))
        afresh = parse_assignments(",".join(self.fix), model)
        workspace = workspace.with_fixed(fixed := dict(workspace.problem.fixed) | afresh, *afresh)
        if not (given := parse_assignments(",".join(self.set), model)):
            return workspace
        for name in given.keys() & fixed.keys():
            if given[name] != fixed[name]:
                raise InputError(f"{name} is both set and fixed, to different values. Give one of them.")
        values = tuple({**model.initial, **given}.items())
        auto = tuple(name for name in model.parameters if name not in {**dict(values), **fixed})
        return replace(workspace, hand=Hand(values, auto)).with_problem(start=values)

    def _with_answers(self, analysis: Analysis) -> Workspace:
        """The parts that need x and y to be known."""
        workspace = analysis.workspace
        if (split := workspace.problem.split) and self._split():
            workspace = workspace.with_problem(split=pinned(split, analysis.binding, analysis.edited))
        if self.predict or self.invert:
            x, y = predictor(analysis)[1], reading_quantity(analysis)
            predict = tuple(map(x.parse_value, split_list(",".join(self.predict))))
            workspace = workspace.with_extras(
                predict=predict, invert=tuple(map(y.parse_value, split_list(",".join(self.invert))))
            )
        return workspace

    def _split(self) -> Split | None:
        if self.test:
            return Split("file", text=str(Path(self.test).absolute()))
        return None if self.split is None else parse_split(self.split)
