"""How a model does on rows it has not seen, and what that says."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from handfit.analysis.cache import Work, cached
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.uncertainty import checks
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats
from handfit.errors import FitError
from handfit.fitting import Curve, Objective, Scores, cross_validate, pooled
from handfit.fitting.inference.jackknife import subject_folds
from handfit.fitting.inference.verdicts import (
    MOST_TEST_ROWS,
    Performance,
    Verdict,
    judge,
    simpler_models,
    thinned_like_test_rows,
)
from handfit.fitting.sample import SUBJECT
from handfit.progress import Progress


def best_test_scores(analysis: Analysis) -> Scores | None:
    """On the test rows, or pooled over the folds. None without a split."""
    if analysis.rows.folds is not None:
        return _cross_validated(analysis)[0]
    return analysis.best_scores(analysis.rows.test) if analysis.rows.test else None


@cached("choosing rows", "rows_key")
def fold_count(analysis: Analysis) -> Work[int]:
    folds = analysis.rows.folds
    return analysis.one_pass(lambda: 0 if folds is None else int(folds.max()) + 1)


def best_verdict(*groups: Analysis) -> Verdict:
    """On the test rows of one group, or of all those of a pooled fit."""
    fit, residuals = groups[0].part, list(map(_test_residuals, groups))
    if len(groups) < len(fit.groups):
        return _judged(groups, groups[0].best.scores, len(groups[0].free), residuals)
    return _judged(groups, fit.scores, fit.free, residuals)


def hand_verdict(*hand_models: HandModel) -> Verdict | None:
    """Likewise. None with folds, where a hand model has no test rows."""
    groups = [each.analysis for each in hand_models]
    if any(each.rows.test is None for each in groups):
        return None
    scores = [each.scores(each.analysis.rows.train) for each in hand_models]
    residuals = list(map(_hand_test_residuals, hand_models))
    if len(groups) == 1:  # it is judged even where there is no best fit
        return _judged(groups, scores[0], len(groups[0].free), residuals)
    return _judged(groups, groups[0].fit.total(scores), groups[0].fit.free, residuals)


def _test_residuals(analysis: Analysis) -> Floats:
    if (test := analysis.rows.test) is None:
        return _cross_validated(analysis)[1]
    return _standardised(test, analysis.best.objective, analysis.best.forecast)


def _hand_test_residuals(hand_model: HandModel) -> Floats:
    analysis = hand_model.when_final().analysis
    return hand_model.over(analysis.rows.on("test"), _standardised, analysis.group_problem.objective)


def _standardised(rows: Subset, objective: Objective, curve: Curve) -> Floats:
    return objective.residuals(rows.sample.thinned(MOST_TEST_ROWS), curve).standardised


def _cross_validated(analysis: Analysis) -> tuple[Scores, Floats]:
    """The scores pooled over the folds, and the residuals that a verdict looks at."""
    return _cross_validated_part(analysis, next(iter(analysis.part.groups)))[analysis.group.name]


@cached("cross-validating", "all_fits_key", keep=64)
def _cross_validated_part(analysis: Analysis, first_group: str) -> Work[Mapping[str, tuple[Scores, Floats]]]:
    part, split, subject = analysis.part, analysis.setup.split, analysis.setup.subject
    problem = analysis.problem_of(part.groups)
    folds = {name: each for name in part.groups if (each := analysis.all_rows[name].folds) is not None}

    def run(progress: Progress) -> Mapping[str, tuple[Scores, Floats]]:
        singly = subject_folds(problem) if subject else None
        found = cross_validate(problem, part, singly if split and split.kind == "loo" else folds, progress)
        return {
            name: (
                pooled(part.groups[name].objective, problem.groups[name].sample, [each]),
                thinned_like_test_rows(each.standardised),
            )
            for name, each in found.items()
        }

    return Work(run, slow=not analysis.linear or bool(part.pooling) or part.scores.n > 20_000)


def _judged(groups: Sequence[Analysis], train: Scores, free: int, residuals: Sequence[Floats]) -> Verdict:
    """The simpler models are fitted to each group apart."""
    found = list(map(_simpler, groups))
    by_name: dict[str, list[Performance]] = {}
    for each in (each for performances, _ in found for each in performances):
        by_name.setdefault(each.name, []).append(each)
    simpler = [_together(each) for each in by_name.values() if len(each) == len(groups)]
    own = Performance("", train, free, np.concatenate(residuals))
    tested = [(each.rows.test or each.rows.train).sample for each in groups]
    if SUBJECT in tested[0].given:  # a test file need not name its subjects
        subjects = np.concatenate([each.thinned(MOST_TEST_ROWS).given[SUBJECT] for each in tested])
        own, *simpler = (each.by_subject(subjects) for each in (own, *simpler))
    return judge(
        own,
        simpler,
        misses_shape=any(map(_misses_shape, groups)),
        outside=float(np.average([outside for _, outside in found], weights=list(map(len, residuals)))),
    )


def _together(parts: Sequence[Performance]) -> Performance:
    training = parts[0].training._replace(
        n=sum(each.training.n for each in parts),
        root_loss=math.hypot(*(each.training.root_loss or 0.0 for each in parts)),
    )
    residuals = np.concatenate([each.residuals for each in parts])
    return Performance(parts[0].name, training, sum(each.free for each in parts), residuals)


@cached("testing simpler models", "fit_key")
def _simpler(analysis: Analysis) -> Work[tuple[list[Performance], float]]:
    """How the simpler models do, and the share of the test rows that lie beyond the training rows."""
    rows, problem = analysis.rows, analysis.group_problem
    test = rows.test.sample if rows.test else rows.folds
    assert test is not None
    return Work(
        lambda progress: (simpler_models(problem, test, progress), _share_outside(rows.train, rows.test)),
        True,
    )


def _misses_shape(analysis: Analysis) -> bool:
    try:
        return any(each.kind == "shape" for each in checks(analysis))
    except FitError:  # a hand model is judged even where there is no best fit
        return False


def _share_outside(train: Subset, test: Subset | None) -> float:
    if test is None:
        return 0.0
    outside = np.zeros(len(test), dtype=bool)
    for key, (low, high) in train.ranges.items():
        values = test.sample.variables[key]
        outside |= (values < low) | (values > high)
    return float(outside.mean())
