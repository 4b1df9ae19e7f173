"""Models side by side: those that were kept, candidates, and a polynomial's degrees."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from handfit.analysis.cache import Kind, Stopped, Work
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.validation import best_test_scores
from handfit.errors import FitError, HandfitError
from handfit.fitting import Fit, GroupFit, Problem, Scores, aicc
from handfit.fitting.inference.nested_tests import NestedTest, against_simpler
from handfit.fitting.scores import combined
from handfit.progress import Progress
from handfit.text import listing
from handfit.workspace import Kept

_STANDING = Kind("comparing", keep=128)
_NESTED = Kind("comparing", keep=256)
_ROUNDING = 1e-9
_AS_GOOD = 2  # in AICc
_POLYNOMIALS = ("mean", "line", "quadratic", "cubic")


@dataclass(frozen=True)
class ScoredModel:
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
    is_candidate: bool = False  # suggested or named with -m, not kept

    @property
    def error(self) -> float | None:
        """What it is ranked by: test error with a split, else S."""
        if self.kept.setup.split:
            return self.test.error() if self.test else None
        return self.train.error(self.free) if self.train else None


@dataclass(frozen=True)
class Contained:
    """The largest simpler model that another contains, and the test against it."""

    name: str
    test: NestedTest


def analysis_of(analysis: Analysis, kept: Kept) -> Analysis:
    return analysis.of(analysis.workspace.taking_up(kept))


def scored_model(analysis: Analysis, kept: Kept) -> ScoredModel:
    own = analysis_of(analysis, kept)
    kept = replace(kept, setup=own.setup)

    def attempt(score: Callable[[], ScoredModel]) -> ScoredModel:
        try:
            return score()
        except Stopped:
            raise
        except HandfitError as error:
            return ScoredModel(kept, refusal=str(error))

    def plan() -> Work[ScoredModel]:
        if not own.is_grouped:
            result = attempt(lambda: _scored(own, kept))
            return Work(lambda _: result)
        apart = own.detached()  # the explorer's cache does not keep a result for each of many groups

        def run(progress: Progress) -> ScoredModel:
            apart.cache.watch(progress)
            return attempt(lambda: _of_all_groups(apart, kept))

        return Work(run, slow=True)

    return analysis.cache.get(_STANDING, (own.all_fits_key, kept), plan)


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


def by_aicc(scored_models: Sequence[ScoredModel]) -> list[ScoredModel]:
    """Lowest first, except that the first of all is the simplest of those that are about as good."""
    in_order = sorted(scored_models, key=lambda each: (each.aicc is None, each.aicc or 0))
    if not in_order or (lowest := in_order[0].aicc) is None:
        return in_order
    as_good = [each for each in in_order if each.aicc is not None and each.aicc <= lowest + _AS_GOOD]
    first = min(as_good, key=lambda each: (each.free, each.kept.name != "mean"))
    return [first, *(each for each in in_order if each is not first)]


def nested_tests(analysis: Analysis, group: Sequence[ScoredModel]) -> Mapping[ScoredModel, Contained]:
    """For each best fit that contains a simpler one of the group."""
    fitted = {each.fit: each for each in group if each.fit and each.aicc is not None}
    fitted = {fit: each for fit, each in fitted.items() if not fit.active}  # no test holds at a limit
    if len({each.free for each in fitted.values()}) < 2:
        return {}

    fits = tuple(fitted)

    def plan(fit: GroupFit, own: ScoredModel) -> Work[Contained | None]:
        sample = analysis_of(analysis, own.kept).rows.train.sample
        alike = [other for other, theirs in fitted.items() if theirs.x == own.x or not own.x]

        def run(progress: Progress) -> Contained | None:
            from handfit.fitting.search.nesting import largest_contained

            simpler = largest_contained(fit, alike, sample, progress)
            test = simpler and against_simpler(fit, simpler, sample)
            return Contained(fitted[simpler].kept.name, test) if simpler and test else None

        return Work(run, slow=True)

    # One at a time, since the cache holds the rows of only a few models.
    names = tuple(each.kept.name for each in fitted.values())
    return {
        each: found
        for fit, each in fitted.items()
        if (found := analysis.cache.get(_NESTED, (fit, fits, names), partial(plan, fit, each)))
    }


def polynomial(degree: int) -> str:
    return _POLYNOMIALS[degree] if degree < len(_POLYNOMIALS) else f"poly:{degree}"


def scored_degree(analysis: Analysis, degree: int) -> ScoredModel:
    setup = replace(analysis.setup.unsteered(), model=polynomial(degree), fixed=())
    return scored_model(analysis, Kept(str(degree), setup, None))


def _scored(own: Analysis, kept: Kept) -> ScoredModel:
    rows, binding, hand_model = own.rows, own.binding, HandModel(own)
    if kept.hand is None:
        train, test = own.best.scores, _test_scores(own)
    else:
        train, test = hand_model.train_and_test()
    measure = own.objective.kind, tuple(each.name for each in binding.given.values())
    return ScoredModel(
        kept,
        x=binding.x.name if binding.x else "",
        y=binding.response.name,
        basis=(binding.response.name, measure, rows.train.digest, rows.test and rows.test.digest),
        free=len(own.free),
        train=train,
        test=test,
        seen_test=hand_model.seen_test or bool(test and kept.setup.fixed_before_split),
        fit=own.best if kept.hand is None else None,
        aicc=_aicc_to_rank(own, train, by_hand=kept.hand is not None),
    )


def _of_all_groups(analysis: Analysis, kept: Kept) -> ScoredModel:
    """One model serves all groups, so their scores add up. One that it cannot fit counts with its mean."""
    found, each = analysis.fit, []
    failed = [name for name in analysis.all_rows if name not in found.groups]
    doubtful = [*failed, *(name for name, fit in found.groups.items() if not fit.trusted)]
    if 2 * len(failed) >= len(analysis.all_rows) or (failed and found.pooling):
        raise FitError(f"it has no fit for {listing(failed or ['any group'], 4)}")
    mean = analysis.of(
        analysis.workspace.taking_up(Kept("", replace(kept.setup, model="mean", fixed=()), None))
    )
    for name in analysis.all_rows:
        by_mean = name in failed
        each.append(
            _scored(
                (mean if by_mean else analysis).of_group(name), replace(kept, hand=None) if by_mean else kept
            )
        )
    train, tests = _added([one.train for one in each if one.train]), [one.test for one in each if one.test]
    aiccs = [one.aicc for one in each]
    total = None if None in aiccs or 2 * len(doubtful) >= len(each) else math.fsum(filter(None, aiccs))
    if found.pooling:
        total = aicc(analysis.problem, found) if kept.hand is None and found.trusted else None
    return replace(
        each[0],
        kept=kept,
        y=listing(analysis.setup.grouping.columns, 2) or each[0].y,
        basis=(analysis.is_pooled, *(one.basis for one in each)),
        free=found.free if found.pooling else sum(one.free for one in each),
        train=train,
        test=_added(tests) if len(tests) == len(each) else None,
        fit=None,
        aicc=total,
    )


def _added(scores: Sequence[Scores]) -> Scores:
    return combined(scores, math.hypot(*(each.root_baseline for each in scores)))


def _test_scores(own: Analysis) -> Scores | None:
    try:
        return best_test_scores(own)
    except FitError:  # a fold with no fit
        return None


def _aicc_to_rank(own: Analysis, train: Scores, *, by_hand: bool) -> float | None:
    """Exact fits differ only in their rounding, so all get the same tiny loss, and the simplest wins."""
    try:
        fit, problem = own.best, own.group_problem
    except FitError:
        return None
    if train.root_loss is None or not (
        fit.objective.has_fixed_weights if by_hand else fit.trusted or own.is_grouped
    ):
        return None
    size = max(train.root_baseline, 1e-4 * abs(problem.sample.mean) if problem.sample.sigma is None else 0)
    if fit.scale.df is not None:
        train = replace(train, root_loss=max(train.root_loss, _ROUNDING * size, 1e-300))
    return own.measure(
        ("aicc", own.fit_key, train),
        lambda: aicc(Problem({"": problem}), Fit({"": replace(fit, scores=train)})),
    )
