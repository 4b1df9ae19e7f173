"""A Problem to a Fit. Every group is first fitted by itself, and a pooled fit starts from those.

one_group      a direct solution or a search, for one group
separately     all the groups, with one's values as a checked start for the others
together       the descents of many separate groups at once
responses      starts for the responses of a system, which need have no fit by themselves
pooled         one fit with one scale, in which parameters may be shared
joint_search   the search for its lowest loss
joint_minimum  what the rows determine there
conclusion     its finished groups, and whether they have earned trust

A robust fit takes its scale from `s_estimate`, and one to censored rows from `likeliest_scale`.
"""

from dataclasses import replace

from handfit.fitting.fit import Fit
from handfit.fitting.inference.meaning import notes_on_values
from handfit.fitting.problem import Problem
from handfit.fitting.solving.one_group import refit_group, solve_group
from handfit.fitting.solving.pooled import solve_pooled
from handfit.fitting.solving.separately import solve_separately
from handfit.progress import Progress, stage, unwatched

__all__ = ["refit_group", "solve", "solve_group"]


def solve(problem: Problem, progress: Progress = unwatched, separate: Fit | None = None) -> Fit:
    """`separate` is the fit of the same groups with nothing pooled, if that is known already.

    A group with no fit is named among the failures. Only a pooled fit that fails as a whole raises FitError.
    """
    is_pooled = problem.is_pooled and any(each.free for each in problem.groups.values())
    if is_pooled and problem.has_responses:
        separate = Fit({})
    separate = separate or solve_separately(problem.groups, stage(progress, 0, 0.5 if is_pooled else 1))
    fit = solve_pooled(problem, separate, stage(progress, 0.5, 1)) if is_pooled else separate
    groups = {
        name: each.with_notes(*notes_on_values(each, problem.groups[name].sample))
        for name, each in fit.groups.items()
    }
    return replace(fit, groups=groups)
