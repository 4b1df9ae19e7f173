"""The best fit's intervals and checks. In the explorer they come from a worker: no nudge waits for them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from handfit.analysis.cache import Kind, Work, if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.rows.listing import places_in, row_label
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats
from handfit.fitting import (
    Estimate,
    Fit,
    Interval,
    derived_estimates,
    estimates,
    profile_intervals,
    run_checks,
)
from handfit.fitting.groups import profiles_apart, profiles_together
from handfit.fitting.inference.checks import CheckKind
from handfit.fitting.inference.profile_curve import trace_profile
from handfit.progress import Progress

_INTERVALS = Kind("finding the intervals", keep=64)
_CHECKS = Kind("checking the residuals", keep=64)


@dataclass(frozen=True)
class Intervals:
    parameters: Mapping[str, Estimate]
    derived: Mapping[str, Estimate]
    are_profiled: bool  # if not, each is so many standard errors either way

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {**self.parameters, **self.derived}


@dataclass(frozen=True)
class Remark:
    """What a check found, with the rows of the table that it is about, counted from 0."""

    kind: CheckKind
    text: str
    rows: tuple[int, ...]


def intervals(analysis: Analysis) -> Intervals:
    if analysis.is_grouped and analysis.best:
        return group_intervals(analysis)[analysis.group.name]

    def plan() -> Work[Intervals]:
        problem, fit = analysis.problem, analysis.best

        def run(progress: Progress) -> Intervals:
            return _intervals(fit, profile_intervals(problem, fit, progress))

        return Work(run, slow=True)

    return analysis.cache.get(_INTERVALS, analysis.fit_key, plan)


def group_intervals(analysis: Analysis) -> dict[str, Intervals]:
    """Of every group that has a fit."""

    def plan() -> Work[dict[str, Intervals]]:
        found = analysis.group_fits
        fits, together = found.fits, found.together

        def run(progress: Progress) -> dict[str, Intervals]:
            profiles = (
                profiles_together(together, progress)
                if together
                else profiles_apart(found.problems, fits, progress)
            )
            return {name: _intervals(fit, profiles[name]) for name, fit in fits.items()}

        return Work(run, slow=True)

    return analysis.cache.get(_INTERVALS, analysis.all_fits_key, plan)


def _intervals(fit: Fit, profiles: Mapping[str, Interval]) -> Intervals:
    return Intervals(estimates(fit, profiles), derived_estimates(fit, profiles), bool(profiles))


def checks(analysis: Analysis) -> list[Remark]:
    label = analysis.workspace.extras.label

    def plan() -> Work[list[Remark]]:
        problem, fit, train = analysis.problem, analysis.best, analysis.rows.train

        among = len(analysis.groups) if analysis.is_joint else 1

        def row_at(place: int) -> int:
            return place if train.picked is None else int(train.rows[place])

        def run(progress: Progress) -> list[Remark]:
            found = run_checks(
                problem,
                fit,
                lambda place: row_label(train.table, label, row_at(place)),
                progress,
                among=among,
            )
            return [Remark(each.kind, each.text, tuple(map(row_at, each.places))) for each in found]

        return Work(run, slow=True)

    return analysis.cache.get(_CHECKS, (analysis.fit_key, label), plan)


def fit_cautions(analysis: Analysis) -> list[str]:
    """What must go wherever the best fit goes."""
    return [*analysis.best.warnings, *(each.text for each in checks(analysis))]


def flagged_rows(analysis: Analysis) -> tuple[Subset, str] | None:
    """The training rows that a check names, and a word for them. None until the checks are in."""
    rows = sorted({row for each in if_ready(lambda: checks(analysis)) or () for row in each.rows})
    if not rows:
        return None
    train = analysis.rows.train
    flagged = train.take(places_in(train, np.array(rows))[1])
    return flagged, "discounted" if analysis.objective.learns_scale else "check"


def assumed_bars(analysis: Analysis, subset: Subset) -> Floats | None:
    """The error bars on y, as given or as the noise model implies them."""
    if subset.sample.sigma is not None or analysis.objective.has_fixed_weights:
        return subset.sample.sigma
    fit = if_ready(lambda: analysis.best)
    return fit.objective.error_bars(subset.sample, fit.curve, fit.noise) if fit and fit.noise else None


def profile_curve(analysis: Analysis, name: str) -> tuple[Floats, Floats] | None:
    """Values across a parameter's interval, and the least loss at each: the curve that it is read from."""

    def plan() -> Work[tuple[Floats, Floats] | None]:
        if analysis.is_joint:  # one group's rows do not give that curve
            return Work(lambda _: None)
        problem, fit, ends = analysis.problem, analysis.best, intervals(analysis).parameters[name].ci95
        return Work(
            lambda progress: trace_profile(problem, fit, name, ends, progress) if ends else None, slow=True
        )

    return analysis.cache.get(_INTERVALS, (analysis.fit_key, name), plan)
