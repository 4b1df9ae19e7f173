"""One Workspace's results, from its table to its best fit. Each is worked out when first asked for."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from handfit.analysis.binding import Binding, bind, check_parameters
from handfit.analysis.cache import CHANGE_ROWS, Cache, Kind, Work
from handfit.analysis.catalogue import Dataset, datasets
from handfit.analysis.edits import Edited, apply_edits
from handfit.analysis.part import Part
from handfit.analysis.rows import Rows, select_rows
from handfit.analysis.sides import aligned_with
from handfit.data import Table, read_table
from handfit.errors import FitError
from handfit.fit import Fit, Scores, Surface, correlation, score, solve
from handfit.model import Model
from handfit.workspace import Workspace

T = TypeVar("T")

_EDITED = Kind("applying edits", keep=2)
_TEST_TABLE = Kind("reading the test file", keep=1)
_BINDING = Kind("reading the formula", keep=32)
_ROWS = Kind("choosing rows", keep=3)  # each may hold copies of the columns
_FIT = Kind("fitting", keep=128)
_SURFACE = Kind("scoring", keep=128)
_MEASURE = Kind("scoring", keep=512)


class Analysis:
    """Cheap to make: one exists for every key press, and the cache holds what they share."""

    def __init__(self, original: Table, workspace: Workspace, cache: Cache, fold: int | None = None) -> None:
        self.original, self.workspace, self.cache, self.fold = original, workspace, cache, fold
        self.problem = workspace.problem

    def of(self, workspace: Workspace, fold: int | None = None) -> "Analysis":
        """Another workspace on the same table."""
        return Analysis(self.original, workspace, self.cache, fold)

    @cached_property
    def table_key(self) -> Hashable:
        return self.workspace.source, self.original.fingerprint, len(self.original), self.workspace.edits

    @cached_property
    def rows_key(self) -> Hashable:
        problem = replace(self.problem, fixed=(), start=(), steer=False, fixed_before_split=())
        return _Key(self.table_key, problem, self.fold, self._test_file_stamp)

    @cached_property
    def fit_key(self) -> Hashable:
        return _Key(self.rows_key, self.problem.fixed, self.problem.start, self.problem.steer)

    @property
    def large(self) -> bool:
        return len(self.original) > CHANGE_ROWS

    @property
    def dataset(self) -> Dataset | None:
        source = self.workspace.source
        return datasets().get(source.name) if source.kind == "bundled" else None

    @cached_property
    def edited(self) -> Edited:
        edits = self.workspace.edits
        slow = self.large and bool(edits.corrections or edits.added)
        return self.cache.get(
            _EDITED, self.table_key, lambda: Work(lambda _: apply_edits(self.original, edits), slow)
        )

    @property
    def table(self) -> Table:
        return self.edited.table

    @cached_property
    def binding(self) -> Binding:
        def plan() -> Work[Binding]:
            table = self.table
            return Work(lambda _: bind(table, self.problem, self.dataset))

        return self.cache.get(_BINDING, self.rows_key, plan)

    @cached_property
    def rows(self) -> Rows:
        def plan() -> Work[Rows]:
            inputs = self.edited, self.binding, self.problem, self._test_table(), self.fold
            return Work(lambda _: select_rows(*inputs), self.large)

        return self.cache.get(_ROWS, self.rows_key, plan)

    @cached_property
    def model(self) -> Model:
        return self.rows.model if self.binding.model.text_variables else self.binding.model

    @cached_property
    def fixed(self) -> dict[str, float]:
        check_parameters(self.model, [name for name, _ in self.problem.fixed])
        return dict(self.problem.fixed)

    @cached_property
    def free(self) -> tuple[str, ...]:
        return tuple(name for name in self.model.parameters if name not in self.fixed)

    @cached_property
    def shaping(self) -> tuple[str, ...]:
        """The parameters that the model is not linear in, such as a rate or a frequency."""
        model = self.model
        work = Work(lambda _: tuple(name for name in model.parameters if not model.is_linear([name])))
        return self.cache.get(_BINDING, ("shaping", self.rows_key), lambda: work)

    @cached_property
    def linear(self) -> bool:
        return self.cache.get(
            _BINDING, ("linear", self.fit_key), lambda: Work(lambda _: self.model.is_linear(self.free))
        )

    @cached_property
    def best(self) -> Fit:
        def plan() -> Work[Fit]:
            model, sample, fixed = self.model, self.rows.train.sample, self.fixed
            starts = [start for start in (dict(self.problem.start), model.initial) if start]
            slow = not self.linear or len(sample) * len(self.free) > 2 * CHANGE_ROWS
            return Work(
                lambda progress: solve(model, sample, fixed, starts, progress, self.problem.steer), slow
            )

        return self.cache.get(_FIT, self.fit_key, plan)

    @cached_property
    def linear_best(self) -> Fit | None:
        """The best fit, where it lends its algebra to your model."""
        try:
            return self.best if self.linear else None
        except FitError:
            return None

    def surface(self, part: Part) -> Surface | None:
        if (fit := self.linear_best) is None:
            return None
        key = self.fit_key, self.side(part)
        return self.cache.get(
            _SURFACE, key, lambda: Work(lambda progress: Surface(fit, part.sample, progress), self.large)
        )

    def side(self, part: Part) -> str:
        """A name for one of this analysis's parts, for use in keys."""
        return "train" if part is self.rows.train else "test" if part is self.rows.test else "excluded"

    def measure(self, key: Hashable, run: Callable[[], T]) -> T:
        """A small result of one pass over the rows. `run` may be given to a worker, so it asks no cache."""
        return self.cache.get(_MEASURE, key, lambda: Work(lambda _: run(), self.large))

    def best_scores(self, part: Part) -> Scores:
        fit, sample = self.best, part.sample
        if part is self.rows.train:
            return fit.scores
        return self.measure(("test", self.fit_key), lambda: score(sample, fit.curve(sample.variables)))

    @property
    def r(self) -> float | None:
        train = self.rows.train
        if train.x is None or self.binding.x is None or self.binding.x.levels is not None:
            return None
        x = train.x
        return self.measure(("r", self.rows_key), lambda: correlation(x, train.sample.y))

    def _test_table(self) -> Table | None:
        split = self.problem.split
        if split is None or split.kind != "file":
            return None
        path, table = Path(split.text), self.table
        options = self.workspace.source.options
        # How numbers and dates are spelt carries over to the test file; where its table lies does not.
        shared = type(options)(decimal=options.decimal, dates=options.dates, missing=options.missing)
        work = Work(lambda progress: aligned_with(read_table(path, path.name, shared, progress), table), True)
        return self.cache.get(_TEST_TABLE, (self.table_key, path, self._test_file_stamp), lambda: work)

    @cached_property
    def _test_file_stamp(self) -> Hashable:
        """Changes with the test file, so that no score outlives the rows that it was for."""
        split = self.problem.split
        try:
            facts = Path(split.text).stat() if split and split.kind == "file" else None
        except (OSError, ValueError):
            return None  # reading it will say what is wrong
        return facts and (facts.st_size, facts.st_mtime_ns)


class _Key(tuple[Hashable, ...]):
    """A tuple that hashes its contents once, however many look-ups a frame makes."""

    def __new__(cls, *parts: Hashable) -> "_Key":
        return super().__new__(cls, parts)

    @cached_property
    def _hash(self) -> int:
        return tuple.__hash__(self)

    def __hash__(self) -> int:
        return self._hash
