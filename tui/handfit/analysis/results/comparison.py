"""Models side by side: those that were kept, candidates, and a polynomial's degrees."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from handfit.analysis.cache import Stopped, Work, cached, done, refusal
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.validation import best_test_scores
from handfit.analysis.rows.selection import Rows
from handfit.analysis.rows.subset import span
from handfit.errors import FitError, HandfitError
from handfit.fitting import Fit, GroupFit, GroupProblem, Problem, Scores
from handfit.fitting.inference.adjusted_tests import adjusted_against_simpler
from handfit.fitting.inference.criteria import Criterion, criteria, ranking_aiccs
from handfit.fitting.inference.nested_tests import NestedTest
from handfit.fitting.scores import combined, finite
from handfit.progress import Progress
from handfit.text import listing
from handfit.workspace import Kept

_ROUNDING = 1e-9
_ENOUGH_ROWS = 8  # more give an AICc for six parameters
_AS_GOOD = 2  # in AICc
_POLYNOMIALS = ("mean", "line", "quadratic", "cubic")


class ScoredModel(NamedTuple):
    """Everything that the Models view shows of one model. It holds no rows, so many can be kept."""

    kept: Kept
    refusal: str = ""  # why it has no scores
    x: str = ""
    y: str = ""
    basis: Hashable = None  # equal only for models fitted to the same rows and the same y
    free: int = 0
    train: Scores | None = None
    test: Scores | None = None
    seen_test: bool = False
    fit: GroupFit | None = None  # None for a model by hand
    aicc: float | None = None  # None too for a fit that cannot be trusted
    criteria: tuple[Criterion, ...] = ()  # what `aicc` is made of
    groups: tuple[str, ...] = ()  # those that it is judged by, in the same order unless they are one fit
    is_candidate: bool = False  # suggested or named with -m, not kept
    shortfall: float = 0.0  # in AICc, about, of a candidate that a trial on a few groups left out

    @property
    def error(self) -> float | None:
        """What it is ranked by: test error with a split, else S."""
        if self.kept.setup.split:
            return self.test.error() if self.test else None
        return self.train.error(self.free) if self.train else None


class Contained(NamedTuple):
    """The largest simpler model that another contains, and the test against it."""

    name: str
    test: NestedTest


def analysis_of(analysis: Analysis, kept: Kept) -> Analysis:
    return analysis.of(analysis.workspace.taking_up(kept))


def scored_model(analysis: Analysis, kept: Kept) -> ScoredModel:
    own = analysis_of(analysis, kept)
    return _scored_model(own, replace(kept, setup=own.setup))


@cached("comparing", "all_fits_key", keep=128)
def _scored_model(own: Analysis, kept: Kept) -> Work[ScoredModel]:
    def attempt(analysis: Analysis) -> ScoredModel:
        try:
            return _scored(analysis, kept)
        except Stopped:
            raise
        except HandfitError as error:
            return ScoredModel(kept, refusal=str(error))

    if refusal(lambda: own.groups) or len(own.groups) == 1:
        return done(attempt(own))
    apart = own.detached()  # the explorer's cache does not keep a result for each of many groups

    def run(progress: Progress) -> ScoredModel:
        apart.cache.watch(progress)
        return attempt(apart)

    return Work(run, slow=True)


def ranked(analysis: Analysis, candidates: Sequence[ScoredModel] = ()) -> list[list[ScoredModel]]:
    """Groups of models that may be compared, each with its best first. A group with candidates leads."""
    kept = [scored_model(analysis, each) for each in analysis.workspace.kept]
    best_fits = {each.kept.setup for each in kept if each.kept.hand is None}
    groups: dict[Hashable, list[ScoredModel]] = {each.basis: [] for each in candidates}
    for each in (*kept, *(each for each in candidates if each.kept.setup not in best_fits)):
        groups.setdefault(each.basis, []).append(each)
    # Candidates are ranked on the training rows alone, so that the test rows still test the choice.
    return [
        by_aicc(group)
        if candidates and basis == candidates[0].basis
        else sorted(group, key=lambda each: (each.error is None, each.error or 0))
        for basis, group in sorted(groups.items(), key=lambda pair: pair[0] is None)
    ]


def by_aicc(models: Sequence[ScoredModel]) -> list[ScoredModel]:
    """Lowest first, except that the first of all is the simplest of those that are about as good."""
    scored, unscored = (
        [each for each in models if (each.aicc is None) == is_last] for is_last in (False, True)
    )
    quasi = ranking_aiccs([each.criteria for each in scored])
    scored = [each._replace(aicc=value) for each, value in zip(scored, quasi, strict=True)]
    in_order = sorted([*scored, *unscored], key=lambda each: (each.aicc is None, each.aicc or 0))
    ranked = [each for each in in_order if each.aicc is not None]
    as_good = [each for each in ranked if not any(_beats(rival, each, ranked) for rival in ranked)]
    if not as_good:
        return in_order
    first = min(as_good, key=lambda each: (each.free, each.kept.name != "mean"))
    return [first, *(each for each in in_order if each is not first)]


def _beats(rival: ScoredModel, model: ScoredModel, models: Sequence[ScoredModel]) -> bool:
    """The more larger models are tried, the more the best of them gains by chance.

    Against `mean` that counts for each parameter more, and a wave or a step has a try at each row.
    """
    luck = math.log(max(sum(each.free > model.free for each in models), 1))
    if model.kept.name == "mean":
        luck *= max((rival.free - model.free) / (len(model.groups) or 1), 1)
        if rival.fit and rival.fit.structure.searched_amplitudes:
            luck += math.log(rival.fit.scores.n)
    return (model.aicc or 0.0) - (rival.aicc or 0.0) > _AS_GOOD + luck


def nested_tests(analysis: Analysis, group: Sequence[ScoredModel]) -> Mapping[ScoredModel, Contained]:
    """For each best fit that contains a simpler one of the group."""
    fitted = {each.fit: each for each in group if each.fit and each.aicc is not None}
    fitted = {fit: each for fit, each in fitted.items() if not fit.active}  # no test holds at a limit
    if len({each.free for each in fitted.values()}) < 2:
        return {}

    # One at a time, since the cache holds the rows of only a few models.
    names = tuple((fit, each.kept.name) for fit, each in fitted.items())
    alike = {
        each.x: tuple(pair for pair in names if fitted[pair[0]].x == each.x or not each.x)
        for each in fitted.values()
    }
    found = {
        each: _contained(analysis_of(analysis, each.kept), fit, alike[each.x]) for fit, each in fitted.items()
    }
    return {each: inner for each, inner in found.items() if inner}


@cached("comparing", "rows_key", keep=256)
def _contained(
    own: Analysis, fit: GroupFit, others: tuple[tuple[GroupFit, str], ...]
) -> Work[Contained | None]:
    sample, names = own.rows.train.sample, dict(others)

    def run(progress: Progress) -> Contained | None:
        from handfit.fitting.search.nesting import largest_contained

        simpler = largest_contained(fit, list(names), sample, progress)
        test = simpler and adjusted_against_simpler(fit, simpler, sample)
        return Contained(names[simpler], test) if simpler and test else None

    return Work(run, slow=True)


def polynomial(degree: int) -> str:
    return _POLYNOMIALS[degree] if degree < len(_POLYNOMIALS) else f"poly:{degree}"


def scored_degree(analysis: Analysis, degree: int) -> ScoredModel:
    setup = replace(analysis.setup.unsteered(), model=polynomial(degree), fixed=())
    return scored_model(analysis, Kept(str(degree), setup, None))


def _scored(analysis: Analysis, kept: Kept) -> ScoredModel:
    """One model serves all groups, so their scores add up."""
    groups = _members(analysis, kept)
    trains, tests = zip(
        *(_train_and_test(each, by_hand=kept.hand is not None) for each in groups), strict=True
    )
    first, is_lone = groups[0], len(groups) == 1
    parts = _criteria(groups, trains, by_hand=kept.hand is not None)
    measure = first.objective.kind, tuple(each.name for each in first.binding.given.values())
    rows = (
        (each.binding.response.name, each.rows.train.digest, each.rows.test and each.rows.test.digest)
        for each in groups
    )
    return ScoredModel(
        kept,
        x=first.binding.x.name if first.binding.x else "",
        y=listing(analysis.setup.grouping.columns, 2) or first.binding.response.name,
        basis=(analysis.is_pooled, measure, *rows),
        free=analysis.fit.free if analysis.is_pooled else sum(len(each.free) for each in groups),
        train=_added(trains),
        test=_added(tests) if all(tests) else None,
        seen_test=HandModel(first).seen_test or bool(tests[0] and kept.setup.fixed_before_split),
        fit=first.best if is_lone and kept.hand is None else None,
        aicc=finite(sum(each.aicc() for each in parts)) if parts else None,
        criteria=parts,
        groups=tuple(each.group.name for each in groups),
    )


def _members(analysis: Analysis, kept: Kept) -> list[Analysis]:
    """One for each group.

    A group that the model cannot fit counts with its mean, while such groups are few.
    """
    names = list(analysis.all_rows) if analysis.is_pooled else _able_to_judge(analysis.all_rows)
    if len(names) == 1:
        return [analysis.of_group(names[0])]
    failed = [name for name in names if name not in analysis.fit.groups]
    if 2 * len(failed) >= len(names) or (failed and analysis.is_pooled):
        raise FitError(f"it has no fit for {listing(failed, 4)}")
    mean = analysis_of(analysis, Kept("", replace(kept.setup, model="mean", fixed=()), None))
    return [(mean if name in failed else analysis).of_group(name) for name in names]


def _able_to_judge(groups: Mapping[str, Rows]) -> list[str]:
    """Not one whose x does not vary, or that was cut short: it would rule out models for the rest."""
    fewest = min(_ENOUGH_ROWS, max(len(each.train) for each in groups.values()) / 2)
    return [
        name
        for name, each in groups.items()
        if len(each.train) > fewest and (each.train.x is None or len(set(span(each.train.x))) > 1)
    ] or list(groups)


def _train_and_test(own: Analysis, *, by_hand: bool) -> tuple[Scores, Scores | None]:
    return HandModel(own).train_and_test() if by_hand else (own.best.scores, _test_scores(own))


def _criteria(
    groups: Sequence[Analysis], trains: Sequence[Scores], *, by_hand: bool
) -> tuple[Criterion, ...]:
    """None unless most groups have a fit to trust, and all do if they are one fit."""
    first = groups[0]
    if refusal(lambda: first.best) or (
        by_hand and (first.is_pooled or not first.objective.has_fixed_weights)
    ):
        return ()
    doubtful = sum(not each.best.trusted for each in groups)
    if not by_hand and doubtful and (first.is_pooled or 2 * doubtful >= len(groups)):
        return ()
    if first.is_pooled:
        return criteria(first.problem, first.fit)
    return tuple(map(_criterion_with, groups, trains))


@cached("comparing", "fit_key", keep=128)
def _criterion_with(own: Analysis, train: Scores) -> Work[Criterion]:
    return own.one_pass(partial(criterion_of, own.group_problem, own.best, train))


def criterion_of(problem: GroupProblem, fit: GroupFit, train: Scores) -> Criterion:
    """Exact fits differ only in their rounding, so all get the same tiny loss, and the simplest wins."""
    size = max(train.root_baseline, 1e-4 * abs(problem.sample.mean) if problem.sample.sigma is None else 0)
    if not fit.scale.stated and train.root_loss is not None:
        train = train._replace(root_loss=max(train.root_loss, _ROUNDING * size, 1e-300))
    return criteria(Problem({"": problem}), Fit({"": replace(fit, scores=train)}))[0]


def _added(scores: Sequence[Scores]) -> Scores:
    return combined(scores, math.hypot(*(each.root_baseline for each in scores)))


def _test_scores(own: Analysis) -> Scores | None:
    try:
        return best_test_scores(own)
    except FitError:  # a fold with no fit
        return None
