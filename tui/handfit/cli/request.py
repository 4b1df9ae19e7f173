"""The command line's choices, laid over a workspace."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from handfit.analysis.cache import Cache
from handfit.analysis.changes import with_model
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.binding import ColumnNeeded, parse_assignments, split_list
from handfit.analysis.inputs.quantities import ColumnRefused, schema_of
from handfit.analysis.inputs.user_edits import parse_row_numbers
from handfit.analysis.results.prediction import predictor, reading_quantity
from handfit.analysis.rows.holdout import pinned
from handfit.analysis.rows.listing import colour_column
from handfit.data import READ_OPTIONS, ReadOptions, Table
from handfit.errors import InputError
from handfit.fitting import LeastSquares, WeightedLeastSquares
from handfit.fitting.splits import Split, parse_split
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
        workspace = self._with_setup(opened.workspace, Analysis(opened.table, opened.workspace, cache))
        try:
            workspace = self._with_answers(Analysis(opened.table, workspace, cache))
        except (ColumnNeeded, ColumnRefused):
            if self.predict or self.invert:
                raise
        as_saved = workspace == opened.workspace and self.reading == ReadOptions()
        return replace(opened, workspace=workspace, is_as_saved=opened.is_as_saved and as_saved)

    def _with_setup(self, workspace: Workspace, analysis: Analysis) -> Workspace:
        table = analysis.table
        workspace = workspace.with_setup(
            **{axis: text for axis, text in (("x", self.x), ("y", self.y)) if text is not None}
        )
        if self.sigma is not None:
            bars = (
                workspace.setup.objective
                if isinstance(workspace.setup.objective, WeightedLeastSquares)
                else WeightedLeastSquares()
            )
            workspace = workspace.with_setup(
                objective=replace(bars, sigma=self.sigma) if self.sigma else LeastSquares()
            )
        if self.x or self.y or self.model is not None:
            model = workspace.setup.model if self.model is None else self.model
            workspace = with_model(analysis.of(workspace), model, afresh=True)
        if self.where is not None:
            workspace = workspace.with_filter(self.where)
        if self.relative_sigma:
            if not isinstance(objective := workspace.setup.objective, WeightedLeastSquares):
                raise InputError("--relative-sigma rescales error bars. Name their column with --sigma.")
            workspace = workspace.with_setup(objective=replace(objective, scaling="relative"))
        if self.exclude:
            marks = parse_row_numbers(",".join(self.exclude), analysis.original, len(table))
            workspace = workspace.with_setup(excluded=tuple(dict.fromkeys(workspace.setup.excluded + marks)))
        split = self._split() or workspace.setup.split
        if split and self.seed is not None:
            split = replace(split, seed=self.seed)
        workspace = workspace.with_split(split)
        if self.label:
            workspace = workspace.with_extras(label=table.column(self.label).name)
        if self.colour:
            workspace = workspace.with_extras(colour=colour_column(table, self.colour).name)
        if self.predict or self.invert or (self.model and self.set):
            workspace = workspace.with_look(show_best=bool(self.predict or self.invert))
        return self._with_values(workspace, table) if self.set or self.fix else workspace

    def _with_values(self, workspace: Workspace, table: Table) -> Workspace:
        model = parse_model(workspace.setup.model, schema_of(table))
        afresh = parse_assignments(",".join(self.fix), model)
        workspace = workspace.with_fixed(fixed := dict(workspace.setup.fixed) | afresh, *afresh)
        if not (given := parse_assignments(",".join(self.set), model)):
            return workspace
        for name in given.keys() & fixed.keys():
            if given[name] != fixed[name]:
                raise InputError(f"{name} is both set and fixed, to different values. Give one of them.")
        values = tuple({**model.initial, **given}.items())
        auto = tuple(name for name in model.parameters if name not in {**dict(values), **fixed})
        return replace(workspace, hand=Hand(values, auto)).with_setup(start=values)

    def _with_answers(self, analysis: Analysis) -> Workspace:
        """The parts that need x and y to be known."""
        workspace = analysis.workspace
        if (split := workspace.setup.split) and self._split():
            workspace = workspace.with_setup(split=pinned(split, analysis.binding, analysis.edited))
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
