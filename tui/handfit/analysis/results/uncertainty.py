"""The best fit's intervals and checks. In the explorer they come from a worker: no nudge waits for them."""

from collections.abc import Mapping
from dataclasses import dataclass

from handfit.analysis.cache import Kind, Work
from handfit.analysis.core import Analysis
from handfit.analysis.rows.listing import row_label
from handfit.fitting import Estimate, derived_estimates, estimates, profile_intervals, run_checks
from handfit.fitting.inference.checks import CheckKind
from handfit.progress import Progress

_INTERVALS = Kind("finding the intervals", keep=64)
_CHECKS = Kind("checking the residuals", keep=64)


@dataclass(frozen=True)
class Intervals:
    parameters: Mapping[str, Estimate]
    derived: Mapping[str, Estimate]
    are_profiled: bool  # if not, each is so many standard errors either way


@dataclass(frozen=True)
class Remark:
    """What a check found, with the rows of the table that it is about, counted from 0."""

    kind: CheckKind
    text: str
    rows: tuple[int, ...]


def intervals(analysis: Analysis) -> Intervals:
    def plan() -> Work[Intervals]:
        problem, fit = analysis.problem, analysis.best

        def run(progress: Progress) -> Intervals:
            profiles = profile_intervals(problem, fit, progress)
            return Intervals(estimates(fit, profiles), derived_estimates(fit, profiles), bool(profiles))

        return Work(run, slow=True)

    return analysis.cache.get(_INTERVALS, analysis.fit_key, plan)


def checks(analysis: Analysis) -> list[Remark]:
    label = analysis.workspace.extras.label

    def plan() -> Work[list[Remark]]:
        problem, fit, train = analysis.problem, analysis.best, analysis.rows.train

        def row_at(place: int) -> int:
            return place if train.mask is None else int(train.rows[place])

        def run(progress: Progress) -> list[Remark]:
            found = run_checks(
                problem, fit, lambda place: row_label(train.table, label, row_at(place)), progress
            )
            return [Remark(each.kind, each.text, tuple(map(row_at, each.places))) for each in found]

        return Work(run, slow=True)

    return analysis.cache.get(_CHECKS, (analysis.fit_key, label), plan)
