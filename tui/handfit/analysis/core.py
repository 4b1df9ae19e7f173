"""One Workspace's results, from its table to its best fit. Each is worked out when first asked for."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial

from handfit.analysis.cache import (
    CHANGE_ROWS,
    Work,
    cached,
    done,
    unless_refused,
)
from handfit.analysis.inputs.given_values import values_in
from handfit.analysis.model_stage import QUICK_GROUPS, ModelStage
from handfit.analysis.rows.row_groups import Group
from handfit.analysis.rows.selection import Rows, Side
from handfit.analysis.rows.subset import Subset
from handfit.analysis.steps.prepared import row_name
from handfit.errors import FitError, HandfitError, InputError
from handfit.fitting import (
    Fit,
    GroupFit,
    GroupProblem,
    Problem,
    QuadraticLoss,
    Scores,
    correlation,
    score,
    solve,
)
from handfit.fitting.inference.jackknife import with_subjects
from handfit.fitting.refusals import AtRows
from handfit.model import Values
from handfit.progress import Progress, stage
from handfit.remedies import remedy
from handfit.text import listing
from handfit.workspace import Workspace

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


class Analysis(ModelStage):
    """Cheap to make: one exists for every key press, and the cache holds what they share.

    There is always at least one group. `problem` and `fit` are of them all; `rows`, `model`, `group_problem`
    and `best` are those of the group that is looked at. The keys are what a cached result can depend on.
    """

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

    # The fit

    @cached_property
    def problem(self) -> Problem:
        if self.model.contrasts and not self.is_pooled:
            name = self.model.contrasts[0].name
            raise InputError(f"{name} compares groups, and there are none. Choose them with {remedy('by')}.")
        from_scatter = [each.name for each in self.model.derived if each.uses_scatter]
        if from_scatter and self.has_own_scatters and len(self.all_rows) > 1:
            raise InputError(
                f"{from_scatter[0]} uses S, and here each curve has a scatter of its own. "
                f"Give them one with {remedy('scatter', 'pooled')}, or fit each by itself."
            )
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
        is_quick = is_direct and cells <= 2 * CHANGE_ROWS and len(problem.groups) <= QUICK_GROUPS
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
