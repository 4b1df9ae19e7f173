"""How a model does on rows it has not seen, and what that says."""

import numpy as np

from handfit.analysis.cache import Kind, Work
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.uncertainty import checks
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats
from handfit.errors import FitError
from handfit.fitting import Scores, held_out, pooled
from handfit.fitting.inference.verdicts import (
    MOST_TEST_ROWS,
    Showing,
    Verdict,
    judge,
    simpler_models,
    thinned_like_test_rows,
)
from handfit.progress import Progress

_POOLED = Kind("cross-validating", keep=64)
_SIMPLER = Kind("testing simpler models", keep=8)


def best_test_scores(analysis: Analysis) -> Scores | None:
    """On the test rows, or pooled over the folds. None without a split."""
    split = analysis.setup.split
    if split is None:
        return None
    if not split.has_folds or analysis.fold is not None:
        return analysis.best_scores(analysis.rows.test) if analysis.rows.test else None
    return _cross_validated(analysis)[0]


def fold_count(analysis: Analysis) -> int:
    folds = analysis.rows.folds
    return (
        0 if folds is None else analysis.measure(("folds", analysis.rows_key), lambda: int(folds.max()) + 1)
    )


def best_verdict(analysis: Analysis) -> Verdict:
    fit, test = analysis.best, analysis.rows.test

    def on_test_rows() -> Floats:
        assert test is not None
        return fit.objective.residuals(test.sample.thinned(MOST_TEST_ROWS), fit.curve).standardised

    residuals = on_test_rows() if test else _cross_validated(analysis)[1]
    return _judged(analysis, Showing("", fit.scores, len(fit.free), residuals))


def hand_verdict(hand_model: HandModel) -> Verdict | None:
    """None with folds, where a hand model has no test rows."""
    analysis, curve = hand_model.analysis, hand_model.when_final().curve
    if (test := analysis.rows.test) is None:
        return None

    objective = analysis.problem.objective

    def on_test_rows(rows: Subset) -> Floats:
        return objective.residuals(rows.sample.thinned(MOST_TEST_ROWS), curve).standardised

    residuals = hand_model.over("test residuals", test, on_test_rows)
    return _judged(
        analysis, Showing("", hand_model.scores(analysis.rows.train), len(analysis.free), residuals)
    )


def _cross_validated(analysis: Analysis) -> tuple[Scores, Floats]:
    """The pooled scores, and the residuals that a verdict looks at."""

    def plan() -> Work[tuple[Scores, Floats]]:
        fit, problem, folds = analysis.best, analysis.problem, analysis.rows.folds
        assert folds is not None

        def run(progress: Progress) -> tuple[Scores, Floats]:
            residuals = held_out(problem, fit, folds, progress)
            return pooled(fit.objective, problem.sample, [residuals]), thinned_like_test_rows(
                residuals.standardised
            )

        return Work(run, slow=not analysis.linear or len(problem.sample) > 20_000)

    return analysis.cache.get(_POOLED, analysis.fit_key, plan)


def _judged(analysis: Analysis, own: Showing) -> Verdict:
    rows = analysis.rows

    def plan() -> Work[tuple[list[Showing], float]]:
        problem, test = analysis.problem, rows.test.sample if rows.test else rows.folds
        assert test is not None
        return Work(
            lambda progress: (simpler_models(problem, test, progress), _share_outside(rows.train, rows.test)),
            True,
        )

    simpler, outside = analysis.cache.get(_SIMPLER, analysis.fit_key, plan)
    try:
        misses_shape = any(each.kind == "shape" for each in checks(analysis))
    except FitError:  # a hand model is judged even where there is no best fit
        misses_shape = False
    return judge(own, simpler, misses_shape=misses_shape, outside=outside)


def _share_outside(train: Subset, test: Subset | None) -> float:
    if test is None:
        return 0.0
    outside = np.zeros(len(test), dtype=bool)
    for key, (low, high) in train.ranges.items():
        values = test.sample.variables[key]
        outside |= (values < low) | (values > high)
    return float(outside.mean())
