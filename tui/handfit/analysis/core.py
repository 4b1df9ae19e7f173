"""One Workspace's results, from its table to its best fit. Each is worked out when first asked for."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from handfit.analysis.cache import (
    CHANGE_ROWS,
    KEY_ROWS,
    Cache,
    Key,
    Kind,
    Work,
    refusal,
    unless_refused,
)
from handfit.analysis.group_fitting import GroupFits, fit_apart, fit_together, with_rows_named
from handfit.analysis.inputs.binding import Binding, bind, check_parameters, refuse_broken_limits
from handfit.analysis.inputs.sources import Dataset, datasets, load_test_table, stamp_of
from handfit.analysis.inputs.stacking import Stack
from handfit.analysis.inputs.user_edits import Edited, apply_edits
from handfit.analysis.rows.row_groups import Group, Groups, find_groups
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
    correlation,
    score,
    solve,
)
from handfit.fitting.refusals import AtRows
from handfit.model import Model, Values
from handfit.progress import Progress
from handfit.remedies import remedy
from handfit.workspace import Workspace

T = TypeVar("T")

_EDITED = Kind("applying edits", keep=2)
_OTHER_TABLE = Kind("reading the other file", keep=2)
_BINDING = Kind("reading the formula", keep=32)
_ROWS = Kind("choosing rows", keep=3)  # each may hold copies of the columns
_FIT = Kind("fitting", keep=128)
_GROUP_FITS = Kind("fitting", keep=12)  # these hold rows
_QUADRATIC_LOSS = Kind("scoring", keep=128)
_MEASURE = Kind("scoring", keep=512)

_QUICK_GROUPS = 12
_SAME_FOR_EVERY_GROUP = ("table_key", "all_rows_key", "all_fits_key", "edited", "groups", "first_binding")


class Analysis:
    """Cheap to make: one exists for every key press, and the cache holds what they share.

    Where there are groups, `rows`, `problem` and `best` are those of the group that is looked at.
    """

    def __init__(
        self,
        original: Table,
        workspace: Workspace,
        cache: Cache,
        fold: int | None = None,
        *,
        is_whole: bool = False,
    ) -> None:
        """`is_whole` takes several files or tables as one, and not as groups."""
        self.original, self.workspace, self.cache, self.fold = original, workspace, cache, fold
        self.setup, self._is_whole = workspace.setup, is_whole

    def of(self, workspace: Workspace, fold: int | None = None) -> "Analysis":
        """Another workspace on the same table."""
        return Analysis(self.original, workspace, self.cache, fold, is_whole=self._is_whole)

    def detached(self) -> "Analysis":
        """On a copy of the cache, so that one worker can go through all the groups."""
        return Analysis(self.original, self.workspace, self.cache.copy(), self.fold)

    @cached_property
    def table_key(self) -> Hashable:
        return self.workspace.source, self.original.fingerprint, len(self.original), self.workspace.edits

    @cached_property
    def all_rows_key(self) -> Hashable:
        grouping = replace(self.setup.grouping, shared=None)
        setup = replace(self.setup.unsteered(), fixed=(), fixed_before_split=(), grouping=grouping)
        return Key(self.table_key, setup, self.fold, stamp_of(setup.test_file), self._is_whole)

    @cached_property
    def rows_key(self) -> Hashable:
        return Key(self.all_rows_key, self.workspace.look.group) if self.is_grouped else self.all_rows_key

    @cached_property
    def all_fits_key(self) -> Hashable:
        """Stands for the problem, without keeping its rows alive in the cache."""
        setup = self.setup
        return Key(self.all_rows_key, setup.fixed, setup.start, setup.steer, setup.grouping.shared)

    @cached_property
    def fit_key(self) -> Hashable:
        return Key(self.all_fits_key, self.workspace.look.group) if self.is_grouped else self.all_fits_key

    @cached_property
    def by(self) -> tuple[str, ...]:
        """The columns whose cells make groups. That of the files or tables of a stack comes first."""
        is_stack = isinstance(self.original, Stack) and not self._is_whole
        return tuple(
            dict.fromkeys([*([self.original.columns[-1].name] if is_stack else []), *self.setup.grouping.by])
        )

    @property
    def is_grouped(self) -> bool:
        return bool(self.by or self.setup.grouping.columns)

    @property
    def is_joint(self) -> bool:
        """Whether the groups are one fit, with one scale. A quantity that compares groups needs that."""
        return self.is_grouped and (
            self.setup.grouping.shared is not None or bool(self.first_binding.model.contrasts)
        )

    @cached_property
    def shared(self) -> frozenset[str]:
        return frozenset(self.setup.grouping.shared or ()).intersection(self.free if self.is_grouped else ())

    @cached_property
    def groups(self) -> Groups:
        def plan() -> Work[Groups]:
            find = partial(
                find_groups, self.edited, self.first_binding, self.setup, by=self.by, fold=self.fold
            )
            test_table, is_slow = (
                self._test_table(),
                self.large or len(self.setup.grouping.columns) > _QUICK_GROUPS,
            )
            return Work(
                lambda progress: find(test_table=test_table, progress=progress),
                is_slow or len(self.original) > KEY_ROWS,
            )

        return self.cache.get(_ROWS, self.all_rows_key, plan)

    @property
    def group(self) -> Group:
        return self.groups.named(self.workspace.look.group)

    def of_group(self, name: str) -> "Analysis":
        other = self.of(self.workspace.with_look(group=name), self.fold)
        vars(other).update({each: getattr(self, each) for each in _SAME_FOR_EVERY_GROUP})
        return other

    @property
    def all_rows(self) -> dict[str, Rows]:
        """Of each group that has any. With no groups, the one entry has no name."""
        return self.groups.usable if self.is_grouped else {"": self.rows}

    @cached_property
    def group_fits(self) -> GroupFits:
        groups, setup = self.groups, self.setup

        def plan_apart() -> Work[GroupFits]:
            problems = {name: self._problem_on(rows) for name, rows in groups.usable.items()}
            is_quick = not problems or (len(problems) <= _QUICK_GROUPS and not self.large and self._is_direct)
            return Work(lambda progress: fit_apart(groups, problems, progress), not is_quick)

        def plan_together() -> Work[GroupFits]:
            apart, shared = self.cache.get(_GROUP_FITS, apart_key, plan_apart), self.shared
            return Work(lambda progress: fit_together(groups, apart, shared, progress), slow=True)

        apart_key = "apart", self.all_rows_key, setup.fixed, setup.start, setup.steer
        if self.is_joint:
            return self.cache.get(_GROUP_FITS, self.all_fits_key, plan_together)
        return self.cache.get(_GROUP_FITS, apart_key, plan_apart)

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
        if self.setup.grouping.columns and not refusal(lambda: self.groups):
            return self.group.binding
        return self.first_binding

    @cached_property
    def first_binding(self) -> Binding:
        """Among several y, that of the first."""

        def plan() -> Work[Binding]:
            table = self.table
            return Work(lambda _: bind(table, self.setup, self.dataset))

        return self.cache.get(_BINDING, self.all_rows_key, plan)

    @cached_property
    def rows(self) -> Rows:
        if self.is_grouped:
            return unless_refused(self.group.rows)

        def plan() -> Work[Rows]:
            inputs = self.edited, self.binding, self.setup, self._test_table(), self.fold
            return Work(lambda _: select_rows(*inputs), self.large)

        return self.cache.get(_ROWS, self.rows_key, plan)

    @cached_property
    def model(self) -> Model:
        model = self.first_binding.model
        return self.rows.model if model.text_variables else model

    @cached_property
    def fixed(self) -> dict[str, float]:
        check_parameters(self.model, [name for name, _ in self.setup.fixed])
        fixed = dict(self.setup.fixed)
        refuse_broken_limits(self.model, fixed)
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
        return self._problem_on(self.rows)

    @property
    def _is_direct(self) -> bool:
        return self.linear and self.objective.has_fixed_weights

    def _problem_on(self, rows: Rows) -> Problem:
        return Problem.of(
            rows.model,
            rows.train.sample,
            self.objective,
            fixed=self.fixed,
            start=dict(self.setup.start),
            steer=self.setup.steer,
        )

    @cached_property
    def best(self) -> Fit:
        if self.is_grouped:
            return unless_refused(self.group_fits.outcomes[self.group.name])
        if contrasts := self.model.contrasts:
            raise InputError(
                f"{contrasts[0].name} compares groups, and there are none. Choose them with {remedy('by')}."
            )

        def plan() -> Work[Fit]:
            problem, train = self._posed, self.rows.train
            slow = not self._is_direct or len(problem.sample) * len(self.free) > 2 * CHANGE_ROWS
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
        return None if path is None else self.other_table(path, self.first_binding.columns)

    def other_table(self, path: Path, columns: tuple[str, ...]) -> Table:
        """The table of another file that has these columns, in the units of this one."""
        table, options = self.table, self.workspace.source.options
        work = Work(
            lambda progress: load_test_table(
                path, like=table, options=options, columns=columns, progress=progress
            ),
            slow=True,
        )
        return self.cache.get(_OTHER_TABLE, (self.table_key, path, columns, stamp_of(path)), lambda: work)


def _solved(problem: Problem, train: Subset, progress: Progress) -> Fit:
    try:
        return solve(problem, progress)
    except AtRows as error:
        raise with_rows_named(error, train) from None
