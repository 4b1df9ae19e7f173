"""Among many groups, a suggested model is first tried on a few, to see whether it could take the lead.

A model that does not suit needs a full search in every group, which for a plate takes seconds. The trial has
groups drawn at random, and those that the leading model fits worst, where a rival has the most to gain.
"""

import math
from collections.abc import Mapping
from statistics import fmean, stdev

import numpy as np

from handfit.analysis.cache import Work, cached
from handfit.analysis.core import Analysis
from handfit.analysis.results.comparison import ScoredModel, analysis_of, criterion_of
from handfit.fitting import solve
from handfit.fitting.inference.criteria import Criterion, ranking_aiccs
from handfit.fitting.inference.distributions import quantile_975
from handfit.progress import Progress

MANY_GROUPS = 24
_FIRST, _SECOND = 3, 12  # groups drawn at random, in each round
_SLIGHT, _CLEAR = 2, 10  # in AICc

_Outcomes = Mapping[str, tuple[Criterion, bool]]
"""For each group that has a fit: its criterion, and whether it is trusted."""


def first_aicc(own: Analysis, mean: ScoredModel) -> float:
    """On the first groups of the trial. The most promising model should set the mark for the others."""
    names = _shuffled(mean)[:_FIRST]
    return sum(_gaps(_tried(own, names), names, mean, mean))


def shortfall(own: Analysis, leader: ScoredModel, mean: ScoredModel) -> float | None:
    """About how far its AICc is behind the leader's, if the trial rules it out.

    Infinite with no sound fit.
    """
    drawn, worst = _shuffled(mean), _fitted_worst(analysis_of(own, leader.kept), mean.groups)
    outcomes = {**_tried(own, drawn[:_FIRST]), **_tried(own, worst)}

    def gaps(*names: str) -> list[float]:
        return _gaps(outcomes, names, leader, mean)

    def trusted(*names: str) -> list[str]:
        return [name for name in names if name in outcomes and outcomes[name][1]]

    if not (sound := trusted(*drawn[:_FIRST], *worst)):
        return math.inf
    if min(gaps(*sound)) < -_CLEAR:
        return None
    if sum(first := gaps(*drawn[:_FIRST], *worst)) > _CLEAR and min(gaps(*sound)) > -_SLIGHT:
        return fmean(first) * len(drawn)
    outcomes |= _tried(own, drawn[_FIRST:_SECOND])
    if len(sound := trusted(*drawn[:_SECOND])) <= _SECOND // 6:
        return math.inf
    sampled = gaps(*drawn[:_SECOND])
    doubt = quantile_975(_SECOND - 1) * stdev(sampled) / math.sqrt(_SECOND)
    is_behind = (fmean(sampled) - doubt) * len(drawn) > _CLEAR and min(gaps(*sound)) > -_CLEAR
    return fmean(sampled) * len(drawn) if is_behind else None


def _shuffled(mean: ScoredModel) -> tuple[str, ...]:
    """At random, since every so many wells could be just the blanks."""
    return tuple(mean.groups[place] for place in np.random.default_rng(0).permutation(len(mean.groups)))


def _gaps(outcomes: _Outcomes, names: tuple[str, ...], leader: ScoredModel, mean: ScoredModel) -> list[float]:
    """Its AICc less the leader's, in each group. As in the ranking, one with no fit counts with its mean."""
    gaps = []
    for name in names:
        place = mean.groups.index(name)
        criterion = outcomes[name][0] if name in outcomes else mean.criteria[place]
        ours, theirs = ranking_aiccs([[criterion], [leader.criteria[place]]])
        gaps.append(0.0 if ours is None or theirs is None else ours - theirs)
    return gaps


@cached("comparing models", "all_fits_key", keep=256)
def _tried(own: Analysis, names: tuple[str, ...]) -> Work[_Outcomes]:
    problem = own.problem_of(names)

    def run(progress: Progress) -> _Outcomes:
        return {
            name: (criterion_of(problem.groups[name], fit, fit.scores), fit.trusted)
            for name, fit in solve(problem, progress).groups.items()
        }

    return Work(run, slow=True)


@cached("comparing models", "all_fits_key", keep=32)
def _fitted_worst(leader: Analysis, names: tuple[str, ...]) -> Work[tuple[str, ...]]:
    """The group with the widest scatter, the one whose neighbours err most alike, and one with no fit."""
    fits, problems = leader.fit.groups, leader.problem.groups
    fitted, failed = [name for name in names if name in fits], [name for name in names if name not in fits]

    def correlation(name: str) -> float:
        fit, sample = fits[name], problems[name].sample
        in_order = np.argsort(next(iter(sample.variables.values()), np.arange(len(sample))), kind="stable")
        residuals = fit.objective.normal_scores(sample, fit.curve)[in_order]
        return float(residuals[1:] @ residuals[:-1]) / (float(residuals @ residuals) or 1.0)

    def run(_: Progress) -> tuple[str, ...]:
        widest = max(fitted, key=lambda name: fits[name].scatter.ratio)
        return tuple(dict.fromkeys([widest, max(fitted, key=correlation), *failed[:1]]))

    return Work(run, slow=True)
