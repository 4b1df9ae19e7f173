"""From the groups' rows to their fits. These take plain inputs, so that a worker can run them."""

from collections.abc import Mapping
from dataclasses import dataclass

from handfit.analysis.rows.row_groups import Groups
from handfit.analysis.rows.subset import Subset
from handfit.errors import FitError, HandfitError, InputError
from handfit.fitting import Fit, Problem
from handfit.fitting.groups import GroupedProblem, SharedFit, solve_apart, solve_together
from handfit.fitting.refusals import AtRows
from handfit.progress import Progress
from handfit.text import listing


@dataclass(frozen=True, eq=False)
class GroupFits:
    outcomes: Mapping[str, Fit | HandfitError]  # of every group
    problems: Mapping[str, Problem]  # of those that have rows
    together: SharedFit | None = None

    @property
    def fits(self) -> dict[str, Fit]:
        return {name: each for name, each in self.outcomes.items() if isinstance(each, Fit)}


def fit_apart(groups: Groups, problems: Mapping[str, Problem], progress: Progress) -> GroupFits:
    return GroupFits(_of_every_group(groups, solve_apart(problems, progress)), problems)


def fit_together(groups: Groups, apart: GroupFits, shared: frozenset[str], progress: Progress) -> GroupFits:
    if not any(problem.free for problem in apart.problems.values()):
        return apart
    first = next(iter(groups.usable.values()))
    for name, rows in groups.usable.items():
        if rows.levels != first.levels:
            raise InputError(
                f"To share parameters, every group needs the same values of {listing(list(rows.levels))}, "
                f"and {name} has others. Filter the rows, or fit the groups apart."
            )
    outcomes = {name: each for name, each in apart.outcomes.items() if isinstance(each, Fit | FitError)}
    fit = solve_together(GroupedProblem(apart.problems, shared), outcomes, progress)
    return GroupFits(_of_every_group(groups, {**fit.fits, **fit.failures}), apart.problems, fit)


def _of_every_group(groups: Groups, found: Mapping[str, Fit | FitError]) -> dict[str, Fit | HandfitError]:
    outcomes: dict[str, Fit | HandfitError] = {}
    for group in groups:
        if isinstance(group.rows, HandfitError):
            outcomes[group.name] = group.rows
        else:
            result = found[group.name]
            outcomes[group.name] = (
                with_rows_named(result, group.rows.train) if isinstance(result, AtRows) else result
            )
    return outcomes


def with_rows_named(refusal: AtRows, train: Subset) -> FitError:
    rows = [str(row + 1) for row in train.rows[refusal.places].tolist()]
    return FitError(
        f"{refusal} (see row{'s' if len(rows) > 1 else ''} {listing(rows, 6)})" if rows else str(refusal)
    )
