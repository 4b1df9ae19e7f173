"""One Workspace's results, from its table to its best fit. Each is worked out when first asked for."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from handfit.analysis.cache import (
    CHANGE_ROWS,
    KEY_ROWS,
    Cache,
    Key,
    Work,
    cached,
    done,
    if_ready,
    refusal,
    unless_refused,
)
from handfit.analysis.inputs.binding import Binding, bind, check_parameters, refuse_broken_limits
from handfit.analysis.inputs.group_values import name_and_group, refuse_unknown_groups, values_in
from handfit.analysis.inputs.quantities import schema_of
from handfit.analysis.inputs.sources import Dataset, datasets, stamp_of
from handfit.analysis.inputs.stacking import StackedTable
from handfit.analysis.inputs.user_edits import Edited, apply_edits
from handfit.analysis.rows.row_groups import Group, Groups, find_groups
from handfit.analysis.rows.selection import Rows, Side
from handfit.analysis.rows.subset import Subset
from handfit.analysis.steps.bins import binned
from handfit.analysis.steps.pipeline import prepared_file, reshaped, with_lets
from handfit.analysis.steps.prepared import Prepared, row_name
from handfit.data import Table
from handfit.errors import FitError, HandfitError, InputError
from handfit.fitting import (
    Fit,
    GroupFit,
    GroupProblem,
    Objective,
    Problem,
    QuadraticLoss,
    Scores,
    correlation,
    score,
    solve,
)
from handfit.fitting.inference.jackknife import with_subjects
from handfit.fitting.refusals import AtRows
from handfit.model import Model, Values, parse_model
from handfit.model.systems.experiments import over_experiments
from handfit.progress import Progress, stage
from handfit.remedies import remedy
from handfit.text import listing
from handfit.workspace import BinsStep, Workspace

T = TypeVar("T")

_QUICK_GROUPS = 12
_SAME_FOR_EVERY_GROUP = (
    "table_key",
    "all_rows_key",
    "all_fits_key",
    "edited",
    "unbinned",
    "table",
    "groups",
    "first_binding",
)


class Analysis:
    """Cheap to make: one exists for every key press, and the cache holds what they share.

    There is always at least one group. `problem` and `fit` are of them all; `rows`, `model`, `group_problem`
    and `best` are those of the group that is looked at. The keys are what a cached result can depend on.
    """

    def __init__(self, original: Table, workspace: Workspace, cache: Cache, fold: int | None = None) -> None:
        self.original, self.workspace, self.cache, self.fold = original, workspace, cache, fold
        self.setup = workspace.setup

    def of(self, workspace: Workspace, fold: int | None = None) -> "Analysis":
        """Another workspace on the same table."""
        return Analysis(self.original, workspace, self.cache, fold)

    def of_group(self, name: str) -> "Analysis":
        other = self.of(self.workspace.with_look(group=name), self.fold)
        vars(other).update({each: getattr(self, each) for each in _SAME_FOR_EVERY_GROUP})
        return other

    def detached(self) -> "Analysis":
        """On a copy of the cache, so that one worker can go through all the groups."""
        return Analysis(self.original, self.workspace, self.cache.copy(), self.fold)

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

    @cached_property
    def all_rows_key(self) -> Hashable:
        grouping = replace(self.setup.grouping, shared=None, scatter="")
        setup = replace(self.setup.unsteered(), fixed=(), fixed_before_split=(), grouping=grouping)
        return Key(self.table_key, setup, self.fold, stamp_of(setup.test_file))

    @cached_property
    def rows_key(self) -> Hashable:
        return Key(self.all_rows_key, self.workspace.look.group)

    @cached_property
    def all_fits_key(self) -> Hashable:
        """Stands for the problem, without keeping its rows alive in the cache."""
        setup = self.setup
        return Key(
            self.all_rows_key,
            setup.fixed,
            setup.start,
            setup.steer,
            setup.grouping.shared,
            setup.grouping.scatter,
        )

    @cached_property
    def fit_key(self) -> Hashable:
        return Key(self.all_fits_key, self.workspace.look.group)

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

    # The groups and their rows

    @cached_property
    def by(self) -> tuple[str, ...]:
        """The columns whose cells make groups. That of the files or tables of a stack comes first."""
        parts = [self.original.columns[-1].name] if isinstance(self.original, StackedTable) else []
        return tuple(dict.fromkeys([*parts, *self.setup.grouping.by]))

    @property
    def is_grouped(self) -> bool:
        """Whether the groups have names to show. It is for layout: no number depends on it."""
        return bool(self.by or self.setup.grouping.columns or self.has_responses)

    @cached_property
    def has_responses(self) -> bool:
        """Whether the model is a system of several curves, whose responses are groups."""
        return ";" in self.setup.model and bool(if_ready(lambda: self.first_binding.model.has_responses))

    @cached_property
    @cached("reading the formula", "all_rows_key", keep=32)
    def first_binding(self) -> Work[Binding]:
        """Among several y, that of the first."""
        table = self.table
        return Work(lambda _: bind(table, self.setup, self.dataset))

    @cached_property
    def binding(self) -> Binding:
        grouping = self.setup.grouping
        differs = grouping.columns or grouping.formulas or self.has_responses
        return self.group.binding if differs and not refusal(lambda: self.groups) else self.first_binding

    @cached_property
    @cached("choosing rows", "all_rows_key", keep=3)  # each may hold copies of the columns
    def groups(self) -> Work[Groups]:
        path, binding = self.setup.test_file, self.first_binding
        test_table = self.other_table(path, binding.columns, is_test=True) if path else None
        setup = replace(self.setup, where="") if self.workspace.steps.bins else self.setup  # it came first
        files = self.original.parts if isinstance(self.original, StackedTable) else {}
        find = partial(
            find_groups,
            self.table,
            binding,
            setup,
            by=self.by,
            files=files,
            test_table=test_table,
            fold=self.fold,
        )
        may_be_many = len(self.setup.grouping.columns) > _QUICK_GROUPS or (
            self.by and len(self.table) > KEY_ROWS
        )
        return Work(lambda progress: find(progress=progress), self.large or bool(may_be_many))

    @property
    def group(self) -> Group:
        return self.groups.named(self.workspace.look.group)

    @property
    def all_rows(self) -> dict[str, Rows]:
        """Of each group that has any. If none has, it says why."""
        return self.groups.usable or {"": self.rows}

    @cached_property
    def rows(self) -> Rows:
        return unless_refused(self.group.rows)

    # The model

    @property
    def typed_model(self) -> Model:
        """Before its names are tied to columns, which may be yet to be chosen."""
        return parse_model(self.setup.model, schema_of(self.table), self.setup.presets)

    @cached_property
    def model(self) -> Model:
        model = self.binding.model
        if model.has_responses or model.group_limits:
            return self.models.get(self.group.name, model)
        return self.rows.model if model.text_variables else model

    @property
    @cached("reading the formula", "all_rows_key", "setup.grouping.shared", keep=32)
    def models(self) -> Work[dict[str, Model]]:
        """Of each group that has rows."""
        groups = self.groups
        refuse_unknown_groups((each.group for each in self.first_binding.model.group_limits), groups.names)
        models = {name: rows.model for name, rows in self.all_rows.items()}
        if len(self.experiments) > 1:
            shared = self.setup.grouping.shared or ()
            whole = over_experiments(next(iter(models.values())), self.experiments, shared)
            models = {
                name: whole.of_response(each.response_name, groups.named(name).experiment)
                for name, each in models.items()
            }
        return done({name: each.in_group(name) for name, each in models.items()})

    @property
    def experiments(self) -> list[str]:
        """The sets of a system's responses. They share the parameters that the user chose, as groups do."""
        groups = (
            (each for each in self.groups if each.name in self.groups.usable) if self.has_responses else ()
        )
        return list(dict.fromkeys(each.experiment for each in groups))

    @cached_property
    def fixed(self) -> dict[str, float]:
        """In the group that is looked at."""
        return self._fixed_in(self.model, self.group.name if self._named_groups else "")

    @cached_property
    def _named_groups(self) -> list[str]:
        """Those that have a fixed value or a start of their own."""
        model = self.first_binding.model
        check_parameters(model, [name_and_group(label, model)[0] for label, _ in self.setup.fixed])
        given = (*self.setup.fixed, *self.setup.start)
        named = [group for label, _ in given if (group := name_and_group(label, model)[1])]
        refuse_unknown_groups(named, self.groups.names if named else ())
        return named

    def _fixed_in(self, model: Model, group: str) -> dict[str, float]:
        fixed = values_in(dict(self.setup.fixed), model, group)
        refuse_broken_limits(model, fixed)
        return fixed

    @cached_property
    def free(self) -> tuple[str, ...]:
        return tuple(name for name in self.model.parameters if name not in self.fixed)

    @property
    def is_pooled(self) -> bool:
        """Whether the groups are one fit. A quantity that compares groups needs that."""
        grouping = self.setup.grouping
        is_asked = grouping.shared is not None or bool(grouping.scatter or self.first_binding.model.contrasts)
        return self.has_responses or (is_asked and self.is_grouped)

    @property
    def has_own_scatters(self) -> bool:
        """Whether each group of one fit has a scatter of its own.

        Responses may well differ in their units.
        """
        scatter = self.setup.grouping.scatter
        return self.is_pooled and (scatter == "each" if scatter else self.has_responses)

    @cached_property
    def shared(self) -> frozenset[str]:
        """Of the free parameters of the group that is looked at."""
        return self._to_share.intersection(self.free)

    @property
    def _to_share(self) -> frozenset[str]:
        names = self.model.parameters if self.has_responses else self.setup.grouping.shared
        return frozenset(names if names and self.is_pooled else ())

    @cached_property
    @cached("reading the formula", "rows_key")
    def nonlinear(self) -> Work[tuple[str, ...]]:
        """The parameters that the model is not linear in, such as a rate or a frequency."""
        return done(tuple(name for name in self.model.parameters if not self.model.is_linear([name])))

    @cached_property
    @cached("reading the formula", "fit_key", keep=32)
    def linear(self) -> Work[bool]:
        return done(self.model.is_linear(self.free))

    @property
    def objective(self) -> Objective:
        """As chosen, and as readings beyond a limit need it. That of `group_problem` measures a curve."""
        groups = if_ready(lambda: self.groups.usable) or {}
        return next((each.objective for each in groups.values()), self.setup.objective)

    # The fit

    @cached_property
    def problem(self) -> Problem:
        if self.model.contrasts and not self.is_pooled:
            name = self.model.contrasts[0].name
            raise InputError(f"{name} compares groups, and there are none. Choose them with {remedy('by')}.")
        first = next(iter(self.all_rows.values()))
        for name, rows in self.all_rows.items():
            if self.is_pooled and rows.levels != first.levels:
                raise InputError(
                    f"To share parameters, every group needs the same values of "
                    f"{listing(list(rows.levels))}, and {name} has others. "
                    "Filter the rows, or fit the groups apart."
                )
        return self.problem_of(self.all_rows)

    def problem_of(self, groups: Iterable[str]) -> Problem:
        """For a few groups, it costs only their number."""
        problem = Problem(
            {name: self._posed(name, self.all_rows[name]) for name in groups},
            has_own_scatters=self.has_own_scatters,
        )
        return problem.sharing(self._to_share) if self.is_pooled else problem

    @cached_property
    def group_problem(self) -> GroupProblem:
        """With the best fit's own objective, if that takes its scale from the fit."""
        posed = self._posed(self.group.name, self.rows)
        return replace(posed, objective=self.best.objective) if self.objective.learns_scale else posed

    def _posed(self, group: str, rows: Rows) -> GroupProblem:
        model, label = self.models[group], group if self._named_groups else ""
        start, fixed = values_in(dict(self.setup.start), model, label), self._fixed_in(model, label)
        return GroupProblem.of(
            model, rows.train.sample, self.objective, fixed=fixed, start=start, steer=self.setup.steer
        )

    @cached_property
    @cached("fitting", "all_fits_key", keep=64)
    def fit(self) -> Work[Fit]:
        problem = self.problem
        if not problem.is_pooled and not self.setup.subject:
            return done(self._separate_fit())
        separate = None if self.has_responses and problem.is_pooled else self._separate_fit()
        refused = [each for each in self.groups if self.has_responses and isinstance(each.rows, HandfitError)]

        def run(progress: Progress) -> Fit:
            try:
                fit = solve(problem, stage(progress, 0, 0.5), separate)
            except FitError as error:
                if refused:  # without one curve's rows, the others seldom settle every parameter
                    raise InputError(f"{refused[0].name}: {refused[0].rows}") from error
                raise
            return with_subjects(problem, fit, stage(progress, 0.5, 1))

        return Work(run, slow=True)

    @cached("fitting", "all_rows_key", "setup.fixed", "setup.start", "setup.steer", keep=64)
    def _separate_fit(self) -> Work[Fit]:
        """Kept apart from a pooled fit, so that sharing another parameter need not search again."""
        problem = Problem(self.problem.groups)
        cells = sum(len(each.sample) * len(each.free) for each in problem.groups.values())
        is_direct = self.linear and self.objective.has_fixed_weights
        is_quick = is_direct and cells <= 2 * CHANGE_ROWS and len(problem.groups) <= _QUICK_GROUPS
        return Work(lambda progress: solve(problem, progress), slow=not is_quick)

    def outcome(self, group: Group) -> GroupFit | HandfitError:
        """A group's fit, or why it has none."""
        if isinstance(group.rows, HandfitError):
            return group.rows
        failure = self.fit.failures.get(group.name)
        if not isinstance(failure, AtRows):
            return failure or self.fit.groups[group.name]
        rows = [row_name(self.table, row) for row in group.rows.train.rows[failure.places].tolist()]
        return FitError(
            f"{failure} (see row{'s' if len(rows) > 1 else ''} {listing(rows, 6)})" if rows else str(failure)
        )

    @cached_property
    def best(self) -> GroupFit:
        return unless_refused(self.outcome(self.group))

    @cached_property
    def part(self) -> Fit:
        """The best fit together with those of the groups that it is pooled with."""
        best = self.best
        return self.fit if self.fit.pooling else Fit({self.group.name: best})

    @cached_property
    def linear_best(self) -> GroupFit | None:
        """The best fit, where it lends its algebra to your model."""
        try:
            return self.best if self.linear and self.best.linear else None
        except FitError:
            return None

    # Scores

    def quadratic_loss(self, subset: Subset) -> QuadraticLoss | None:
        """None where the loss is not a quadratic in the parameters."""
        is_quadratic = self.objective.has_fixed_weights and self.linear_best
        return self._reduced(self.rows.side_of(subset)) if is_quadratic else None

    @property
    def column_means(self) -> Values:
        """For a linear model, the mean over the training rows of what each free parameter multiplies."""
        return self._reduced("train").means if self.linear_best else {}

    @cached("scoring", "fit_key", keep=128)
    def _reduced(self, side: Side) -> Work[QuadraticLoss]:
        return Work(partial(QuadraticLoss, self.best, self.rows.on(side).sample), self.large)

    def best_scores(self, subset: Subset) -> Scores:
        return self.best.scores if subset is self.rows.train else self._best_scores(self.rows.side_of(subset))

    @cached("scoring", "fit_key", keep=128)
    def _best_scores(self, side: Side) -> Work[Scores]:
        fit, sample = self.best, self.rows.on(side).sample
        return self.one_pass(lambda: score(fit.objective, sample, fit.forecast))

    @property
    @cached("scoring", "rows_key", keep=32)
    def r(self) -> Work[float | None]:
        train, x = self.rows.train, self.rows.train.x
        if x is None or self.binding.x is None or self.binding.x.levels is not None or self.rows.censored:
            return done(None)
        return self.one_pass(lambda: correlation(x, train.sample.y))
