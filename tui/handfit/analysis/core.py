"""One Workspace's results, from its table to its best fit. Each is worked out when first asked for."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from handfit.analysis.cache import CHANGE_ROWS, Cache, Kind, Work
from handfit.analysis.inputs.binding import Binding, bind, check_parameters
from handfit.analysis.inputs.sources import Dataset, datasets, load_test_table
from handfit.analysis.inputs.user_edits import Edited, apply_edits
from handfit.analysis.rows.selection import Rows, select_rows
from handfit.analysis.rows.subset import Subset
from handfit.data import Table
from handfit.errors import FitError, InputError
from handfit.fitting import (
    Fit,
    Objective,
    Problem,
    QuadraticLoss,
    Scores,
    constraints_of,
    correlation,
    score,
    solve,
)
from handfit.fitting.refusals import AtRows
from handfit.model import Model, Values
from handfit.progress import Progress
from handfit.text import listing
from handfit.workspace import Workspace

T = TypeVar("T")

_EDITED = Kind("applying edits", keep=2)
_TEST_TABLE = Kind("reading the test file", keep=1)
_BINDING = Kind("reading the formula", keep=32)
_ROWS = Kind("choosing rows", keep=3)  # each may hold copies of the columns
_FIT = Kind("fitting", keep=128)
_QUADRATIC_LOSS = Kind("scoring", keep=128)
_MEASURE = Kind("scoring", keep=512)


class Analysis:
    """Cheap to make: one exists for every key press, and the cache holds what they share."""

    def __init__(self, original: Table, workspace: Workspace, cache: Cache, fold: int | None = None) -> None:
        self.original, self.workspace, self.cache, self.fold = original, workspace, cache, fold
        self.setup = workspace.setup

    def of(self, workspace: Workspace, fold: int | None = None) -> "Analysis":
        """Another workspace on the same table."""
        return Analysis(self.original, workspace, self.cache, fold)

    @cached_property
    def table_key(self) -> Hashable:
        return self.workspace.source, self.original.fingerprint, len(self.original), self.workspace.edits

    @cached_property
    def rows_key(self) -> Hashable:
        setup = replace(self.setup.unsteered(), fixed=(), fixed_before_split=())
        return _Key(self.table_key, setup, self.fold, self._test_file_stamp)

    @cached_property
    def fit_key(self) -> Hashable:
        """Stands for `problem`, without keeping its rows alive in the cache."""
        return _Key(self.rows_key, self.setup.fixed, self.setup.start, self.setup.steer)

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
            return Work(lambda _: bind(table, self.setup, self.dataset))

        return self.cache.get(_BINDING, self.rows_key, plan)

    @cached_property
    def rows(self) -> Rows:
        def plan() -> Work[Rows]:
            inputs = self.edited, self.binding, self.setup, self._test_table(), self.fold
            return Work(lambda _: select_rows(*inputs), self.large)

        return self.cache.get(_ROWS, self.rows_key, plan)

    @cached_property
    def model(self) -> Model:
        return self.rows.model if self.binding.model.text_variables else self.binding.model

    @cached_property
    def fixed(self) -> dict[str, float]:
        check_parameters(self.model, [name for name, _ in self.setup.fixed])
        fixed = dict(self.setup.fixed)
        for each in constraints_of(self.model):
            if each.weights.keys() <= fixed.keys() and not each.holds(fixed):
                names = listing(list(each.weights))
                raise InputError(f"The fixed value of {names} contradicts {each.text}. Change one of them.")
        return fixed

    @cached_property
    def free(self) -> tuple[str, ...]:
        return tuple(name for name in self.model.parameters if name not in self.fixed)

    @cached_property
    def nonlinear(self) -> tuple[str, ...]:
        """The parameters that the model is not linear in, such as a rate or a frequency."""
        model = self.model
        work = Work(lambda _: tuple(name for name in model.parameters if not model.is_linear([name])))
        return self.cache.get(_BINDING, ("nonlinear", self.rows_key), lambda: work)

    @cached_property
    def linear(self) -> bool:
        return self.cache.get(
            _BINDING, ("linear", self.fit_key), lambda: Work(lambda _: self.model.is_linear(self.free))
        )

    @property
    def objective(self) -> Objective:
        """As chosen. What measures a curve is that of `problem`."""
        return self.setup.objective

    @cached_property
    def problem(self) -> Problem:
        """With the best fit's own objective, since a robust one takes its scale from that fit."""
        return (
            replace(self._posed, objective=self.best.objective)
            if self.objective.learns_scale
            else self._posed
        )

    @cached_property
    def _posed(self) -> Problem:
        return Problem.of(
            self.model,
            self.rows.train.sample,
            self.objective,
            fixed=self.fixed,
            start=dict(self.setup.start),
            steer=self.setup.steer,
        )

    @cached_property
    def best(self) -> Fit:
        def plan() -> Work[Fit]:
            problem, train = self._posed, self.rows.train
            slow = (
                not self.linear
                or not self.objective.has_fixed_weights
                or len(problem.sample) * len(self.free) > 2 * CHANGE_ROWS
            )
            return Work(lambda progress: _solved(problem, train, progress), slow)

        return self.cache.get(_FIT, self.fit_key, plan)

    @cached_property
    def linear_best(self) -> Fit | None:
        """The best fit, where it lends its algebra to your model."""
        try:
            return self.best if self.linear else None
        except FitError:
            return None

    def quadratic_loss(self, subset: Subset) -> QuadraticLoss | None:
        """None where the loss is not a quadratic in the parameters."""
        return self._reduced(subset) if self.objective.has_fixed_weights else None

    @property
    def column_means(self) -> Values:
        """For a linear model, the mean over the training rows of what each free parameter multiplies."""
        reduced = self._reduced(self.rows.train)
        return reduced.means if reduced else {}

    def _reduced(self, subset: Subset) -> QuadraticLoss | None:
        if (fit := self.linear_best) is None:
            return None
        key = self.fit_key, self.name_of(subset)
        return self.cache.get(
            _QUADRATIC_LOSS,
            key,
            lambda: Work(lambda progress: QuadraticLoss(fit, subset.sample, progress), self.large),
        )

    def name_of(self, subset: Subset) -> str:
        """A name for one of this analysis's subsets, for use in keys."""
        return "train" if subset is self.rows.train else "test" if subset is self.rows.test else "excluded"

    def measure(self, key: Hashable, run: Callable[[], T]) -> T:
        """A small result of one pass over the rows. `run` may be given to a worker, so it asks no cache."""
        return self.cache.get(_MEASURE, key, lambda: Work(lambda _: run(), self.large))

    def best_scores(self, subset: Subset) -> Scores:
        fit, sample = self.best, subset.sample
        if subset is self.rows.train:
            return fit.scores
        return self.measure(("test", self.fit_key), lambda: score(fit.objective, sample, fit.curve))

    @property
    def r(self) -> float | None:
        train = self.rows.train
        if train.x is None or self.binding.x is None or self.binding.x.levels is not None:
            return None
        x = train.x
        return self.measure(("r", self.rows_key), lambda: correlation(x, train.sample.y))

    def _test_table(self) -> Table | None:
        path = self.setup.test_file
        if path is None:
            return None
        table, options, columns = self.table, self.workspace.source.options, self.binding.columns
        work = Work(
            lambda progress: load_test_table(
                path, like=table, options=options, columns=columns, progress=progress
            ),
            slow=True,
        )
        return self.cache.get(
            _TEST_TABLE, (self.table_key, path, columns, self._test_file_stamp), lambda: work
        )

    @cached_property
    def _test_file_stamp(self) -> Hashable:
        """Changes with the test file, so that no score outlives the rows that it was for."""
        try:
            facts = self.setup.test_file.stat() if self.setup.test_file else None
        except (OSError, ValueError):
            return None  # reading it will say what is wrong
        return facts and (facts.st_size, facts.st_mtime_ns)


def _solved(problem: Problem, train: Subset, progress: Progress) -> Fit:
    try:
        return solve(problem, progress)
    except AtRows as refusal:
        rows = [str(row + 1) for row in train.rows[refusal.places].tolist()]
        raise FitError(
            f"{refusal} (see row{'s' if len(rows) > 1 else ''} {listing(rows, 6)})" if rows else str(refusal)
        ) from None


class _Key(tuple[Hashable, ...]):
    """A tuple that hashes its contents once, however many look-ups a frame makes."""

    def __new__(cls, *parts: Hashable) -> "_Key":
        return super().__new__(cls, parts)

    @cached_property
    def _hash(self) -> int:
        return tuple.__hash__(self)

    def __hash__(self) -> int:
        return self._hash
