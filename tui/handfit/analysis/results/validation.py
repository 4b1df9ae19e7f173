"""How a model does on rows it has not seen, and what that says."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handfit.analysis.cache import Kind, Work
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.uncertainty import checks
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats
from handfit.errors import FitError
from handfit.fitting import Curve, Residuals, Scores, held_out, pooled
from handfit.fitting.groups import held_out_together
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
_TOGETHER = Kind("cross-validating", keep=2)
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
    fit = analysis.best
    return _judged(analysis, Showing("", fit.scores, len(fit.free), _test_residuals(analysis, fit.curve)))


def joint_verdict(groups: Sequence[Analysis], train: Scores, free: int, *, by_hand: bool) -> Verdict:
    """Of a shared fit, on the test rows of all its groups. The simpler models are fitted to each apart."""
    residuals = [
        _test_residuals(each, HandModel(each).curve if by_hand else each.best.curve) for each in groups
    ]
    found = [_simpler(each) for each in groups]
    by_name: dict[str, list[Showing]] = {}
    for showing in (showing for showings, _ in found for showing in showings):
        by_name.setdefault(showing.name, []).append(showing)
    simpler = [
        Showing(
            name,
            replace(train, root_loss=math.hypot(*(each.training.root_loss or 0.0 for each in parts))),
            sum(each.free for each in parts),
            np.concatenate([each.residuals for each in parts]),
        )
        for name, parts in by_name.items()
        if len(parts) == len(groups)
    ]
    return judge(
        Showing("", train, free, np.concatenate(residuals)),
        simpler,
        misses_shape=any(map(_misses_shape, groups)),
        outside=float(np.average([outside for _, outside in found], weights=list(map(len, residuals)))),
    )


def _test_residuals(analysis: Analysis, curve: Curve) -> Floats:
    if (test := analysis.rows.test) is None:
        return _cross_validated(analysis)[1]
    return analysis.problem.objective.residuals(test.sample.thinned(MOST_TEST_ROWS), curve).standardised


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
        known = (
            _held_out_together(analysis)[analysis.group.name] if analysis.is_joint and analysis.free else None
        )

        def run(progress: Progress) -> tuple[Scores, Floats]:
            residuals = known or held_out(problem, fit, folds, progress)
            return pooled(fit.objective, problem.sample, [residuals]), thinned_like_test_rows(
                residuals.standardised
            )

        return Work(run, slow=not analysis.linear or len(problem.sample) > 20_000)

    return analysis.cache.get(_POOLED, analysis.fit_key, plan)


def _held_out_together(analysis: Analysis) -> dict[str, Residuals]:
    def plan() -> Work[dict[str, Residuals]]:
        fit, split = analysis.group_fits.together, analysis.setup.split
        assert fit is not None
        assert split is not None
        folds = {name: rows.folds for name, rows in analysis.all_rows.items() if rows.folds is not None}
        return Work(
            lambda progress: held_out_together(fit, None if split.kind == "loo" else folds, progress), True
        )

    return analysis.cache.get(_TOGETHER, analysis.all_fits_key, plan)


def _judged(analysis: Analysis, own: Showing) -> Verdict:
    simpler, outside = _simpler(analysis)
    return judge(own, simpler, misses_shape=_misses_shape(analysis), outside=outside)


def _simpler(analysis: Analysis) -> tuple[list[Showing], float]:
    """How the simpler models do, and the share of the test rows that lie beyond the training rows."""
    rows = analysis.rows

    def plan() -> Work[tuple[list[Showing], float]]:
        problem, test = analysis.problem, rows.test.sample if rows.test else rows.folds
        assert test is not None
        return Work(
            lambda progress: (simpler_models(problem, test, progress), _share_outside(rows.train, rows.test)),
            True,
        )

    return analysis.cache.get(_SIMPLER, analysis.fit_key, plan)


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
