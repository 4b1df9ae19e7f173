"""Each group's own best fit.

A group that was searched in full gives its values as the start of one descent of all the others. Such a
fit is kept only if it leaves no room for a better one. Otherwise that group is searched in full too.
"""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np

from handfit.errors import FitError
from handfit.fitting.breakpoints import breakpoints_of
from handfit.fitting.descent import designs_for
from handfit.fitting.fit import Fit
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.linear.design import Design
from handfit.fitting.linear.separation import LinearTerm, separate
from handfit.fitting.objectives import LeastSquares, Robust
from handfit.fitting.problem import GroupProblem
from handfit.fitting.sample import chunk_slices, length
from handfit.fitting.solving.one_group import descended, solve_group
from handfit.fitting.solving.s_estimate import rows_for_starts, s_estimates
from handfit.fitting.solving.together import Vetting, descended_together, has_doubts, is_determined
from handfit.model.tree import Call, parameters_of, walk
from handfit.progress import Progress, stage

_WAVES = ("sin", "cos", "tan", "sinc")
_WARM_STARTS = 8
_GROUPS_TOGETHER, _MOST_ROWS_TOGETHER = 48, 200
_LEAST_R2, _NEAR_PERFECT_R2 = 0.8, 0.99
_MOST_CORRELATION = 0.5
_CENTRAL = 0.3  # of the span of the rows, either side of its middle
_MOST_ERROR = 0.25  # as a share of a nonlinear parameter's size


def solve_separately(problems: Mapping[str, GroupProblem], progress: Progress) -> Fit:
    fits = dict(_robust_together(problems, progress))
    failures: dict[str, FitError] = {}
    warm_starts = _WARM_STARTS

    def done() -> float:
        return (len(fits) + len(failures)) / len(problems)

    for name, problem in problems.items():
        if name in fits:
            continue
        try:
            fits[name] = fit = solve_group(problem, stage(progress, done(), done() + 1 / len(problems)))
        except FitError as error:
            failures[name] = error.with_traceback(None)
            continue
        if warm_starts and done() < 1 and _can_start_others(problem, fit):
            warm_starts -= 1
            alike = {
                other: each
                for other, each in problems.items()
                if other not in fits and other not in failures and _is_alike(each, problem)
            }
            for other, found in _warm_started(alike, fit, lambda _: progress(done())):
                fits[other] = found
    return Fit({name: fits[name] for name in problems if name in fits}, failures)


def _is_alike(problem: GroupProblem, other: GroupProblem) -> bool:
    is_same = (problem.model, problem.fixed, problem.objective) == (other.model, other.fixed, other.objective)
    return is_same and len(problem.sample) > len(problem.free)


def _can_start_others(problem: GroupProblem, fit: GroupFit) -> bool:
    # An objective that takes its scale from the rows is another objective in each group.
    if fit.linear or problem.steer or fit.objective != problem.objective or is_rugged(fit.design):
        return False
    return _is_decisive(problem, fit, fit)


def is_rugged(design: Design) -> bool:
    """A wave or a break has many minima that are nearly as good, so only a search can be sure."""
    tree = design.nonlinear_tree
    waves = (node for node in walk(tree) if isinstance(node, Call) and node.function in _WAVES)
    return any(map(parameters_of, waves)) or any(each.names for each in breakpoints_of(tree))


def _warm_started(
    problems: Mapping[str, GroupProblem], first: GroupFit, progress: Progress
) -> Iterator[tuple[str, GroupFit]]:
    """The fits that a descent from the first one finds, and that pass every check."""
    if not (groups := list(problems.values())):
        return
    design, starts = designs_for(groups, (), progress)[0], [[first.values] * len(groups)]
    if any(each.start for each in groups):
        starts.append([{**first.values, **each.start} for each in groups])
    vetting = Vetting(design, progress)
    for name, fit in descended_together(problems, design, starts, progress):
        if _is_decisive(problems[name], fit, first) and (vetted := vetting.passed(problems[name], fit)):
            yield name, vetted


def _robust_together(
    problems: Mapping[str, GroupProblem], progress: Progress
) -> Iterator[tuple[str, GroupFit]]:
    """The steps of `solve_group`, each taken for many like groups at once. One that fails is left to that."""
    alike: dict[Hashable, dict[str, GroupProblem]] = {}
    for name, each in problems.items() if len(problems) > 1 else ():
        is_small = len(each.free) < len(each.sample) <= _MOST_ROWS_TOGETHER
        if isinstance(each.objective, Robust) and each.model.is_formula and is_small:
            design = Design(each.model, each.fixed, each.sample, lambda _: progress(0))
            kind = design.key, each.parameters, each.objective, len(each.sample)
            alike.setdefault(kind, {})[name] = each
    done = 0
    for members in (each for each in alike.values() if len(each) > 1):
        for names in chunk_slices(len(members), size=_GROUPS_TOGETHER):
            some = dict(list(members.items())[names])
            yield from _robust_fits(some, stage(progress, done / len(problems), done / len(problems)))
            done += len(some)


def _robust_fits(problems: Mapping[str, GroupProblem], progress: Progress) -> Iterator[tuple[str, GroupFit]]:
    plain = {name: replace(each, objective=LeastSquares()) for name, each in problems.items()}
    rows = {name: rows_for_starts(each.sample) for name, each in problems.items()}
    fits = [
        solve_separately({name: each.on(rows[name][which]) for name, each in plain.items()}, progress).groups
        for which in range(2)
    ]
    starts = {name: [each[name].values for each in fits if name in each] for name in problems}
    if not (names := [name for name in problems if starts[name]]):
        return
    first = problems[names[0]]
    design = Design(first.model, first.fixed, first.sample, progress)
    both = [[starts[name][0], starts[name][-1]] for name in names]
    estimates = s_estimates([problems[name] for name in names], design, both, progress)
    scaled = {name: each.scaling(problems[name]) for name, each in zip(names, estimates, strict=True)}
    found = dict(descended_together(scaled, design, [[each.values for each in estimates]], progress))
    vetting = Vetting(design, progress)
    for (name, problem), estimate in zip(scaled.items(), estimates, strict=True):
        is_plain = name in found and not is_rugged(design) and is_determined(found[name])
        with suppress(FitError):
            vetted = vetting.passed(problem, found[name]) if is_plain else None
            yield name, vetted or descended(problem, design, estimate.values, progress)


@np.errstate(all="ignore")
def _is_decisive(problem: GroupProblem, fit: GroupFit, searched: GroupFit) -> bool:
    """Whether another minimum is out of the question.

    A rival would have to put some term to a better use. It cannot if every term explains more than all that
    is left, and if what is left looks like noise.
    """
    r2 = fit.scores.r2
    if fit.df < 3 or r2 is None or r2 < _LEAST_R2 or fit.jumps or fit.active or has_doubts(fit):
        return False
    if not is_determined(fit):
        return False
    errors = fit.stderr
    span = max(float(np.ptp(each)) for each in problem.sample.variables.values())
    if not all(_is_central(problem, fit.values[name]) for name in searched.structure.positions):
        return False
    strengths: dict[frozenset[str], float] = {}
    for term in (terms := _terms_of(fit.design)):
        shape = frozenset(parameters_of(term.columns[0]))
        t = abs(fit.values[term.amplitude]) / (errors[term.amplitude] or 1e-300)
        strengths[shape] = max(t, strengths.get(shape, 0.0))
    amplitudes = {term.amplitude for term in terms}
    for name in (each for each in fit.design.nonlinear if each not in amplitudes):
        size = max(abs(fit.values[name]), 0.1 * span if name in searched.structure.positions else 0.0)
        if (errors[name] or 0.0) > _MOST_ERROR * size:
            return False
    # A lone term explains what R² says. Of several, each explains at least its t² in variances.
    if min(strengths.values(), default=np.inf) < (max(fit.df**0.5, 5) if len(strengths) > 1 else 5):
        return False
    return (r2 > _NEAR_PERFECT_R2 and len(strengths) <= 1) or _looks_like_noise(problem, fit)


def _is_central(problem: GroupProblem, position: float) -> bool:
    """Of a peak near the edge the rows show one flank, which that of a dip may fit as well."""
    axes = problem.sample.variables.values()
    return any(abs(position - (x.min() + x.max()) / 2) < _CENTRAL * np.ptp(x) for x in axes)


@np.errstate(all="ignore")
def _looks_like_noise(problem: GroupProblem, fit: GroupFit) -> bool:
    """Whether neighbours along each variable err apart."""
    residuals = fit.objective.residuals(problem.sample, fit.curve).standardised
    residuals = residuals / length(residuals)
    in_order = (residuals[np.argsort(x, kind="stable")] for x in problem.sample.variables.values())
    return fit.exact or all(each[1:] @ each[:-1] < _MOST_CORRELATION for each in in_order)


@lru_cache(maxsize=8)
def _terms_of(design: Design) -> tuple[LinearTerm, ...]:
    return separate(design.nonlinear_tree, design.nonlinear).terms
