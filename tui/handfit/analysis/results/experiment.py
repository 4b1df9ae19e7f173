"""Experiments with chance: the best fit again, on shuffled, resampled or newly simulated rows."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from handfit.analysis.cache import Pending, Stopped, Work, cached
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.simulation import simulated_rows, true_line
from handfit.analysis.rows.subjects import refuse_unshufflable, resampled_subjects, shuffled_subjects
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats, Mask
from handfit.errors import InputError
from handfit.fitting import Curve, GroupFit, Sample
from handfit.fitting.descent import batch_of
from handfit.fitting.inference.distributions import quantile_975
from handfit.fitting.inference.resampling import Refits, needs_search, refit_each
from handfit.fitting.objectives import ROLES
from handfit.model.program import compute
from handfit.progress import Progress, stage
from handfit.remedies import remedy
from handfit.workspace import MOST_DRAWS, Chance, TrueLine

R2 = "R²"
LEAST_FOR_INTERVAL = 100

# Draws are fitted in runs that end here, so that a few come at once and a thousand gather as you watch.
_RUN_ENDS = (0, 1, 10, 40, 100, 200, 400, 700, *range(1_000, MOST_DRAWS + 1, 500))
_SEARCHED_RUN_ENDS = (0, 1, *range(5, 100, 5), *range(100, 1_000, 25), *range(1_000, MOST_DRAWS + 1, 250))
_QUICK_CELLS = 20_000
_MOST_CELLS = 1_000_000
_TIMED_SECONDS = 2.0
_PATIENT_SECONDS = 10.0  # for a lone draw, which says little about the others


@dataclass(frozen=True, eq=False)
class Experiment:
    """The draws that are in so far."""

    chance: Chance
    fit: GroupFit
    refits: Refits
    truth: dict[str, float]  # the population's parameters, if the draws are new samples of a line

    def __len__(self) -> int:
        return len(self.refits)

    @cached_property
    @np.errstate(all="ignore")
    def figures(self) -> dict[str, Floats]:
        """Each draw's estimates, the most telling first."""
        fit, model = self.fit, self.fit.model
        values = dict(zip(fit.design.coordinates, self.refits.parameters.T, strict=True))
        figures = {name: values[name] for name in sorted(fit.free, key=lambda name: name == model.constant)}
        if self.chance.kind == "shuffle":
            r2 = {R2: self.refits.r2}
            # Only where one parameter carries the whole effect does its size say how well a shuffle fits.
            is_one_effect = fit.linear and len(figures) == 2 and model.constant in figures
            return {**figures, **r2} if is_one_effect else {**r2, **figures}
        for each in (each for each in model.derived if not each.uses_scatter):  # a draw keeps no S
            derived = compute(each.tree, {}, {**fit.values, **values})
            figures[each.name] = np.broadcast_to(derived, len(self))
        return figures

    def own(self, name: str) -> float:
        """The same figure for the real rows."""
        derived = {each.name: each.tree for each in self.fit.model.derived}
        if name in derived:
            return float(compute(derived[name], {}, self.fit.values))
        return self.fit.values.get(name, self.fit.scores.r2 or 0.0)

    @property
    def as_good(self) -> Mask:
        """The shuffles that fit as well as the real rows. A tie counts, whatever the rounding."""
        return self.refits.r2 >= self.own(R2) - 1e-9

    @property
    def undetermined(self) -> int:
        return int(np.isnan(self.refits.parameters).any(axis=1).sum())

    def finite(self, name: str) -> Floats:
        return self.figures[name][np.isfinite(self.figures[name])]

    def middle(self, name: str) -> tuple[float, float] | None:
        """Where the middle 95% of the estimates lie, once there are enough of them."""
        if len(values := self.finite(name)) < LEAST_FOR_INTERVAL:
            return None
        low, high = np.quantile(values, [0.025, 0.975])
        return float(low), float(high)

    def spread(self, name: str) -> float | None:
        """The standard deviation of the estimates."""
        values = self.finite(name)
        size = float(np.abs(values).max(initial=0)) or 1.0
        return size * float(np.std(values / size, ddof=1)) if len(values) > 1 else None

    def half_widths(self, name: str) -> Floats | None:
        """Of each new sample's own 95% interval."""
        if name not in self.truth or self.fit.exact or self.fit.df < 1:
            return None
        errors = self.refits.stderrs[:, self.fit.design.coordinates.index(name)]
        return np.asarray(quantile_975(self.fit.df) * errors)

    def caught(self, name: str) -> Mask | None:
        """The new samples whose interval holds the true value."""
        if (half_widths := self.half_widths(name)) is None:
            return None
        return np.asarray(np.abs(self.figures[name] - self.truth[name]) <= half_widths)

    def curve(self, draw: int) -> Curve:
        curves = batch_of(self.fit.design).curves(self.refits.coordinates[draw : draw + 1])
        return lambda variables: curves(variables)[0]


def experiment(analysis: Analysis, *, so_far: bool = False) -> Experiment:
    """With `so_far`, the draws that are in do not wait for the rest."""
    chance, fit = analysis.workspace.extras.chance, analysis.best
    drawing(analysis)  # refuses what cannot be drawn
    size = len(fit.free)
    pieces = [Refits(np.empty((0, size)), np.empty((0, size)), np.empty((0, size)), np.empty(0))]
    for numbers in _runs(analysis):
        try:
            pieces.append(_run(analysis, numbers))
        except (Pending, Stopped):
            if not so_far:
                raise
            break
    return Experiment(chance, fit, Refits.joined(pieces, chance.count), _truth(analysis))


def seconds_for_all_draws(analysis: Analysis) -> float:
    """Going by the first of them, which stay in the cache for the experiment."""
    spent = 0.0
    for numbers in _runs(analysis):
        started = time.monotonic()
        _run(analysis, numbers)
        spent += time.monotonic() - started
        if spent > (_TIMED_SECONDS if numbers.start else _PATIENT_SECONDS):
            return spent * analysis.workspace.extras.chance.count / numbers.stop
    return spent


def _is_searched(analysis: Analysis) -> bool:
    return needs_search(analysis.best, shuffled=analysis.workspace.extras.chance.kind == "shuffle")


def _runs(analysis: Analysis) -> list[range]:
    ends = _SEARCHED_RUN_ENDS if _is_searched(analysis) else _RUN_ENDS
    count = analysis.workspace.extras.chance.count
    return [range(first, end) for first, end in pairwise(ends) if first < count]


def drawing(analysis: Analysis) -> Callable[[int, np.random.RandomState], Subset]:
    """Gives the rows of each draw, which depend on the seed and its number alone. Any generator will do."""
    chance, train = analysis.workspace.extras.chance, analysis.rows.train
    if analysis.is_pooled and analysis.has_responses:
        raise InputError("Draws refit one curve at a time, and this model fits several together.")
    if analysis.is_pooled:
        raise InputError(
            "Draws refit one group at a time, and these groups are one fit. Fit them apart, or compare "
            "groups with a model such as y ~ group."
        )
    if not analysis.free:
        raise InputError("This model has nothing to fit, so chance cannot change it. Choose another model.")
    if chance.kind == "shuffle" and not analysis.model.variables:
        raise InputError(
            f"The mean ignores x, so a shuffle cannot change it. Resample, or use {remedy('model', 'line')}."
        )
    if chance.kind == "shuffle" and train.y_range[0] == train.y_range[1]:
        raise InputError("y is the same in every row, so a shuffle changes nothing. Choose another y.")
    makers = {"shuffle": _shuffled, "resample": _resampled}
    if analysis.setup.subject:
        makers = {"shuffle": shuffled_subjects, "resample": resampled_subjects}
        if chance.kind == "shuffle":
            refuse_unshufflable(train, analysis.setup.subject)
    make = makers[chance.kind] if chance.kind in makers else _sampler(analysis)

    def draw(number: int, random: np.random.RandomState) -> Subset:
        random.seed([chance.seed, number])  # numpy keeps this generator's stream the same for ever
        return make(train, random)

    return draw


def _shuffled(rows: Subset, random: np.random.RandomState) -> Subset:
    """A reading takes its error bar and its trials along."""
    own, dealt = rows.sample, rows.sample.take(random.permutation(len(rows)))
    of_x = {role: values for role, values in own.given.items() if role in ROLES and ROLES[role].axis == "x"}
    return replace(rows, sample=Sample(own.variables, dealt.y, dealt.sigma, {**dealt.given, **of_x}))


def _resampled(rows: Subset, random: np.random.RandomState) -> Subset:
    return rows.take(random.randint(len(rows), size=len(rows)))


def _sampler(analysis: Analysis) -> Callable[[Subset, np.random.RandomState], Subset]:
    simulation = analysis.workspace.source.simulation
    if simulation is None:
        raise InputError("New samples can be drawn only from a simulation. Resample real rows instead.")
    if (
        true_line_on(analysis) is None
        or analysis.rows.train.sample.given
        or analysis.binding.given
        or len(analysis.rows.train) != simulation.n
    ):
        raise InputError(
            "New samples need the simulated x and y as they are, with no filter, split or error bars. "
            "Resample these rows instead."
        )

    def sample(rows: Subset, random: np.random.RandomState) -> Subset:
        x, y = simulated_rows(simulation, random)
        return Subset(Sample(dict.fromkeys(rows.sample.variables, x), y), rows.table, None, x)

    return sample


def true_line_on(analysis: Analysis) -> TrueLine | None:
    """Where the plot is of a simulation's x and y as they are."""
    simulation, binding = analysis.workspace.source.simulation, analysis.binding
    is_plain = binding.x and (binding.x.name, binding.response.name) == ("x", "y")
    return true_line(simulation) if simulation and is_plain else None


def _truth(analysis: Analysis) -> dict[str, float]:
    line, model = true_line_on(analysis), analysis.model
    if line is None or analysis.workspace.extras.chance.kind != "new":
        return {}
    if analysis.setup.model != "line" or analysis.fixed or not analysis.objective.is_ordinary:
        return {}
    return {str(model.slope): line.slope, str(model.constant): line.intercept}


@cached(
    "fitting the draws", "fit_key", "workspace.extras.chance.kind", "workspace.extras.chance.seed", keep=128
)
def _run(analysis: Analysis, numbers: range) -> Work[Refits]:
    fit, chance, draw = analysis.best, analysis.workspace.extras.chance, drawing(analysis)
    problem = replace(analysis.group_problem, objective=analysis.objective)  # as chosen, with no scale learnt
    rows, search = len(problem.sample), _is_searched(analysis)
    is_quick = fit.has_quadratic_loss and rows * len(numbers) <= _QUICK_CELLS

    def run(progress: Progress) -> Refits:
        random, pieces = np.random.RandomState(0), []
        for first in numbers[:: (step := max(_MOST_CELLS // rows, 1))]:
            some = range(first, min(first + step, numbers.stop))
            share = stage(progress, *(min(each / chance.count, 1) for each in (some.start, some.stop)))
            samples = [draw(number, random).sample for number in some]
            pieces.append(refit_each(problem, fit, samples, search=search, progress=share))
        return Refits.joined(pieces, len(numbers))

    return Work(run, slow=not is_quick)
