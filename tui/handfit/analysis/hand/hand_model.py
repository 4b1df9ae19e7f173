"""Your model: the Hand's values, completed by where the model starts and by its auto parameters."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from typing import TypeVar, cast

from handfit.analysis.cache import KEY_ROWS, Pending, Stopped, Work, cached, forget_others
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.given_values import values_in
from handfit.analysis.rows.selection import Side
from handfit.analysis.rows.subset import Subset
from handfit.errors import FitError
from handfit.fitting import Curve, Objective, Scores, auto_is_direct, derived_values, score, solve_auto
from handfit.fitting.parameters import label_of, parameters_for
from handfit.model import Model, Values
from handfit.workspace import Hand

T = TypeVar("T")

Measure = Callable[..., T]
"""Takes some rows, any other arguments, and a curve. It must be no closure, since it is part of a key."""

_SPARSER = 6  # every point of a stand-in moves with every key, and costs bytes on the link


def starts_at_best(model: Model) -> bool:
    """A line starts flat, since finding its best fit is the lesson, and typed numbers start as typed."""
    return model.slope is None and not model.initial


def _scores(subset: Subset, objective: Objective, curve: Curve) -> Scores:
    return score(objective, subset.sample, curve)


class HandModel:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.cache = analysis, analysis.cache

    @cached_property
    def hand(self) -> Hand:
        """With just the values that hold for the group that is looked at."""
        analysis, hand = self.analysis, self.analysis.workspace.hand
        if not hand.values:
            return hand
        stored, model = dict(hand.values), analysis.model
        own = {name: stored[label] for name in model.parameters if (label := self._label(name)) in stored}
        return replace(hand, values=tuple((values_in(stored, model, "") | own).items()))

    def stored(self, values: Values) -> tuple[tuple[str, float], ...]:
        """What the Hand holds once these are your values. Other groups keep their own."""
        analysis, constant = self.analysis, self.analysis.model.constant
        others = dict(analysis.workspace.hand.values) if len(analysis.groups) > 1 else {}
        for group, centres in self.other_centres.items():
            if shift := sum(mean * (values[name] - self.values[name]) for name, mean in centres.items()):
                others[label_of(str(constant), group)] = (
                    HandModel(analysis.of_group(group)).values[str(constant)] - shift
                )
        return tuple((others | {self._label(name): float(value) for name, value in values.items()}).items())

    @cached_property
    def other_centres(self) -> dict[str, dict[str, float]]:
        """A shared slope turns each group's line about its own centre: the mean of what it multiplies."""
        analysis, model = self.analysis, self.analysis.model
        has_own_constant = model.constant in analysis.free and model.constant not in analysis.shared
        if not (analysis.shared and has_own_constant and analysis.linear) or self.hand.pivot_at_axis:
            return {}
        names, centres = sorted(analysis.shared), {}
        for group, fit in analysis.fit.groups.items():
            if group != analysis.group.name:
                rows = analysis.all_rows[group].train.thinned.sample
                columns = model.jacobian(rows.variables, fit.values, names).T
                centres[group] = dict(zip(names, map(rows.average, columns), strict=True))
        return centres

    def _label(self, name: str) -> str:
        analysis = self.analysis
        is_own = name not in analysis.shared and name not in dict(analysis.setup.fixed)
        return label_of(name, analysis.group.name) if is_own else name

    @cached_property
    def auto(self) -> tuple[str, ...]:
        return tuple(
            name for name in self.analysis.free if name in self.hand.auto and name not in self.analysis.shared
        )

    @property
    def values(self) -> dict[str, float]:
        return self._resolved[0]

    @property
    def final(self) -> bool:
        """False while the auto parameters are those of a sample, or of the key before."""
        return self._resolved[1]

    def when_final(self) -> "HandModel":
        """For whatever outlasts the frame: this, once it holds no stand-in."""
        if not self.final:
            raise Pending
        return self

    @property
    def starts_at_best(self) -> bool:
        model = self.analysis.model
        return starts_at_best(model) or (not model.initial and len(self.analysis.groups) > 1)

    @property
    def is_untouched_best(self) -> bool:
        return not self.analysis.workspace.hand.values and self.starts_at_best

    @property
    def is_best(self) -> bool:
        """Whether this is the best fit itself, because it started there or jumped there."""
        if not self.hand.values:
            return self.starts_at_best
        best = self.analysis.best.values
        return all(value == best[name] for name, value in self.values.items() if name not in self.auto)

    @property
    def seen_test(self) -> bool:
        return self.hand.seen_test and bool(self.hand.values) and self.analysis.rows.test is not None

    @cached_property
    def key(self) -> Hashable:
        return self.analysis.fit_key, tuple(self.values.values())

    @cached_property
    def curve(self) -> Curve:
        """A plain function, so that a worker can use it."""
        values, fit, model = self.values, self.analysis.linear_best, self.analysis.model
        if fit is not None:
            return lambda variables: fit.curve(variables, values)
        return lambda variables: model.evaluate(variables, values)

    @property
    def derived(self) -> dict[str, float]:
        analysis, model = self.analysis, self.analysis.model
        needs_s = any(each.uses_scatter for each in model.derived)
        s = self.scores(analysis.rows.train).s(len(analysis.free)) if needs_s else None
        return derived_values(model, self.values, s)

    def scores(self, subset: Subset) -> Scores:
        if quadratic_loss := self.when_final().analysis.quadratic_loss(subset):
            return quadratic_loss.scores(self.values)
        return self.over(subset, _scores, self.analysis.group_problem.objective)

    def train_and_test(self) -> tuple[Scores, Scores | None]:
        rows = self.analysis.rows
        return self.scores(rows.train), self.scores(rows.test) if rows.test else None

    def over(self, subset: Subset, measure: Measure[T], *args: Hashable) -> T:
        """A result that needs your curve at every row. Over many rows it waits for a pause in the keys."""
        return cast(T, self._measured(self.analysis.rows.side_of(subset), measure, *args))

    @cached("scoring", "key", keep=16, follows_keys=True)
    def _measured(self, side: Side, measure: Measure[object], *args: Hashable) -> Work[object]:
        subset, curve = self.analysis.rows.on(side), self.curve
        return Work(lambda _: measure(subset, *args, curve), slow=len(subset) > KEY_ROWS)

    def over_or_sampled(self, subset: Subset, measure: Measure[T], *args: Hashable) -> tuple[T, bool]:
        """The same, or meanwhile the result for a sample of the rows; and whether it is the real thing."""
        try:
            return self.over(subset, measure, *args), self.final
        except Pending:
            # A held key that came back past an earlier result would flash the whole picture for one frame.
            forget_others(HandModel._measured, self)
            return measure(subset.thinned.take(slice(None, None, _SPARSER)), *args, self.curve), False

    @cached_property
    def _resolved(self) -> tuple[dict[str, float], bool]:
        analysis = self.analysis
        parameters = analysis.model.parameters
        values: Values = dict(self.hand.values)
        if not values or (not values.keys() >= set(analysis.free) and len(analysis.groups) > 1):
            values = {**self._start(), **values}
        given = {**values, **analysis.fixed}
        given = {name: given[name] for name in parameters if name in given}
        loose = tuple(name for name in analysis.free if name in self.auto or name not in given)
        if not loose or (not self.hand.values and self.starts_at_best and len(given) == len(parameters)):
            return given, True
        values, final = self._with_auto(given, loose)
        return {name: values[name] for name in parameters}, final

    def _start(self) -> Values:
        model = self.analysis.model
        if not self.starts_at_best:
            return model.initial or {str(model.slope): self._flattest_slope()}
        try:
            return self.analysis.best.values
        except FitError:
            return {}  # no trustworthy fit, but the nearest curve is still a place to start from
        except Stopped:
            return dict.fromkeys(model.parameters, 1.0)

    def _flattest_slope(self) -> float:
        model = self.analysis.model
        slope = next(each for each in parameters_for(model) if each.name == model.slope)
        return min(max(0.0, slope.low), slope.high)

    def _with_auto(self, given: dict[str, float], loose: tuple[str, ...]) -> tuple[Values, bool]:
        analysis = self.analysis
        train, problem = analysis.rows.train, analysis.group_problem
        if quadratic_loss := analysis.quadratic_loss(train):
            solved = quadratic_loss.solve_auto({**analysis.best.values, **given}, loose)
            if problem.allows(solved):
                return solved, True
        try:
            return self._solved(tuple(given.items()), loose), True
        except Pending:
            if auto_is_direct(problem, loose):
                return solve_auto(problem.on(train.thinned.sample), given, loose), False
            if all(name in given for name in loose):
                return given, False
            raise
        except Stopped:
            return {**dict.fromkeys(loose, 1.0), **given}, True

    @cached("solving the auto parameters", "analysis.fit_key", keep=16, follows_keys=True)
    def _solved(self, given: tuple[tuple[str, float], ...], loose: tuple[str, ...]) -> Work[dict[str, float]]:
        problem = self.analysis.group_problem
        is_slow = not auto_is_direct(problem, loose) or len(problem.sample) > KEY_ROWS
        return Work(lambda progress: solve_auto(problem, dict(given), loose, progress), is_slow)
