"""How a model does on rows it has not seen, and what that says."""

import math
from dataclasses import dataclass

import numpy as np

from handfit.analysis.cache import Kind, Work
from handfit.analysis.core import Analysis
from handfit.analysis.rows.subset import Subset
from handfit.digits import number, percent
from handfit.fitting import Scores, held_out, pooled
from handfit.text import counted

_POOLED = Kind("cross-validating", keep=64)
_FEWEST_TEST_ROWS = 5


@dataclass(frozen=True)
class Verdict:
    word: str  # generalises, overfits, extrapolates, or too few rows to tell
    reason: str

    def __str__(self) -> str:
        return f"{self.word.capitalize()}: {self.reason}"


def best_test_scores(analysis: Analysis) -> Scores | None:
    """On the test rows, or pooled over the folds. None without a split."""
    split = analysis.setup.split
    if split is None:
        return None
    if not split.has_folds or analysis.fold is not None:
        return analysis.best_scores(analysis.rows.test) if analysis.rows.test else None

    def plan() -> Work[Scores]:
        fit, problem, folds = analysis.best, analysis.problem, analysis.rows.folds
        assert folds is not None
        slow = not fit.linear or len(problem.sample) > 20_000 or split.folds > 20
        return Work(
            lambda progress: pooled(fit.objective, problem.sample, [held_out(problem, fit, folds, progress)]),
            slow,
        )

    return analysis.cache.get(_POOLED, analysis.fit_key, plan)


def fold_count(analysis: Analysis) -> int:
    folds = analysis.rows.folds
    return (
        0 if folds is None else analysis.measure(("folds", analysis.rows_key), lambda: int(folds.max()) + 1)
    )


def verdict(analysis: Analysis, train: Scores, test: Scores) -> Verdict:
    rows = analysis.rows
    outside = 0.0
    if test_rows := rows.test:
        outside = analysis.measure(
            ("outside", analysis.rows_key), lambda: _share_outside(rows.train, test_rows)
        )
    return judge(train, test, len(analysis.free), outside)


def judge(train: Scores, test: Scores, free: int, outside: float) -> Verdict:
    """Compare the two RMSEs, allowing for what chance alone does to so few rows."""
    trained, tested = train.error(), test.error()
    if trained is None or tested is None:
        return Verdict("extrapolates" if outside else "overfits", "the curve is undefined at some rows.")
    rounding = 1e-9 * train.root_baseline / math.sqrt(train.n)
    ratio = max(tested, rounding) / max(trained, rounding) if max(trained, rounding) else 1.0
    chance = 1 + 2 * math.sqrt(1 / (2 * test.n) + 1 / (2 * train.n))  # two standard errors of the ratio
    worse = ratio > max(1.25, chance)
    times = f"{number(ratio, 2)} times" if ratio < 1e6 else "far above"
    errors = f"test error is {times} training error"
    if outside > 0.5:
        ending = errors if worse else "the model holds there so far"
        return Verdict(
            "extrapolates",
            f"{percent(round(outside, 2))} of the test rows lie beyond the training rows; {ending}.",
        )
    if test.n < _FEWEST_TEST_ROWS and ratio < 5:
        return Verdict("too few rows to tell", f"only {counted(test.n, 'test row')}. Try the split loo.")
    if worse:
        return Verdict("overfits", f"{errors}." + (" Try fewer parameters." if free > 2 else ""))
    if test.r2 is not None and test.r2 <= 0:
        return Verdict(
            "generalises", "test error is close to training error, but no better than guessing the mean."
        )
    return Verdict("generalises", "test error is in line with training error.")


def _share_outside(train: Subset, test: Subset) -> float:
    outside = np.zeros(len(test), dtype=bool)
    for key, (low, high) in train.ranges.items():
        values = test.sample.variables[key]
        outside |= (values < low) | (values > high)
    return float(outside.mean())
