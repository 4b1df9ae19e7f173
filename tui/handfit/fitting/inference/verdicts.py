"""What the test rows say of a curve, beside simpler models on the same rows."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.digits import number, percent
from handfit.errors import FitError
from handfit.fitting.fit import Fit
from handfit.fitting.inference.cross_validation import cross_validate
from handfit.fitting.inference.distributions import f_test_p, two_sided_p
from handfit.fitting.problem import GroupProblem, Problem
from handfit.fitting.sample import Sample, length
from handfit.fitting.scores import Scores
from handfit.fitting.solving import solve_group
from handfit.model import Model
from handfit.model.tree import ONE, Node, Number, Parameter, Variable, multiply, power, sum_of
from handfit.progress import Progress
from handfit.text import counted

_Array = TypeVar("_Array", Floats, Ints)

MOST_TEST_ROWS = 50_000
_MOST_TRAINING_ROWS = 200_000
_FEWEST_TEST_ROWS = 5
_CLEAR = 0.02
_MATTERS = 1.05  # a ratio of errors


class Verdict(NamedTuple):
    word: str
    reason: str

    def about(self, subject: str) -> str:
        link = {"no better than the mean": " is", "too few rows to tell": " has"}.get(self.word, "")
        return f"{subject}{link} {self.word}: {self.reason}"


class Performance(NamedTuple):
    """How one model did."""

    name: str
    training: Scores
    free: int
    residuals: Floats  # standardised, on at most MOST_TEST_ROWS evenly spaced test rows
    unit: str = "test row"

    def by_subject(self, subjects: Floats) -> "Performance":
        """With one residual for each subject, whose rows are no separate evidence. The error stays."""
        squares = np.bincount(np.unique(subjects, return_inverse=True)[1], self.residuals**2)
        return self._replace(residuals=np.sqrt(squares * len(squares) / len(subjects)), unit="test subject")

    @property
    def training_error(self) -> float | None:
        return self.training.error()

    @property
    def test_error(self) -> float:
        return length(self.residuals) / math.sqrt(len(self.residuals))


def simpler_models(problem: GroupProblem, test: Sample | Ints, progress: Progress) -> list[Performance]:
    """The mean first. `test` is the test rows, or the fold of each training row."""
    performances, sample = [], problem.sample
    for name, model in _simpler(problem.model, len(problem.free)):
        try:
            if isinstance(test, Sample):
                fit = solve_group(
                    GroupProblem.of(model, sample.thinned(_MOST_TRAINING_ROWS), problem.objective), progress
                )
                residuals = fit.objective.residuals(test.thinned(MOST_TEST_ROWS), fit.forecast)
            else:
                simpler = GroupProblem.of(model, sample.thinned(MOST_TEST_ROWS), problem.objective)
                folds = np.unique(thinned_like_test_rows(test), return_inverse=True)[1]
                fit, by_fold = (
                    solve_group(simpler, progress),
                    {"": folds} if folds.max() + 1 < len(folds) else None,
                )
                residuals = cross_validate(Problem({"": simpler}), Fit({"": fit}), by_fold, progress)[""]
        except FitError:
            continue
        if np.isfinite(residuals.standardised).all():
            performances.append(Performance(name, fit.scores, len(fit.free), residuals.standardised))
    return performances


def thinned_like_test_rows(values: _Array) -> _Array:
    return values[:: -(-len(values) // MOST_TEST_ROWS)].copy()


def judge(own: Performance, simpler: Sequence[Performance], *, misses_shape: bool, outside: float) -> Verdict:
    """`outside` is the share of the test rows that lie beyond the training rows."""
    count, beyond = (
        len(own.residuals),
        f"{percent(round(outside, 2))} of the test rows lie beyond the training rows",
    )
    if own.training_error is None or not np.isfinite(own.residuals).all():
        return Verdict(
            "extrapolates" if outside else "misses the shape", "the curve is undefined at some rows."
        )
    for rival in sorted(simpler, key=lambda each: each.test_error):
        if _overfits(own, rival):
            return Verdict("overfits", f"{_against(own, rival)} Use fewer parameters.")
    mean = next((each for each in simpler if each.name == "the mean"), None)
    beats_mean = mean is not None and _is_clearly_better(own, mean)
    if outside > 0.5 and (misses_shape or not beats_mean or _breaks_down(own)):
        return Verdict(
            "extrapolates",
            f"{beyond}, and test error is {_times(own.test_error, own.training_error)} training error.",
        )
    if misses_shape:
        return Verdict("misses the shape", "the training rows bend in a way that the model does not follow.")
    if mean is None:
        return Verdict("no better than the mean", "it is the mean, or no more than that.")
    if beats_mean:
        return Verdict("generalises", _against(own, mean) + (f" {beyond}." if outside > 0.5 else ""))
    is_promising = own.test_error < 0.8 * mean.test_error
    if (count < _FEWEST_TEST_ROWS or is_promising) and not _is_clearly_better(mean, own):
        return Verdict(
            "too few rows to tell",
            f"{_against(own, mean)} On {counted(count, own.unit)} that may be chance.",
        )
    by_chance = " So small a gain may be chance." if own.test_error < mean.test_error else ""
    return Verdict("no better than the mean", _against(own, mean) + by_chance)


def _overfits(own: Performance, rival: Performance) -> bool:
    trained, simpler = own.training_error, rival.training_error
    # A curve that is worse on the training rows too has not followed their noise: it is just poor.
    if (
        trained is None
        or simpler is None
        or trained > simpler
        or own.test_error < _MATTERS * rival.test_error
    ):
        return False
    extra, df = own.free - rival.free, own.training.n - own.free
    gain = min(simpler / trained, 1e100) ** 2 - 1 if trained else math.inf
    # Among few rows even the true model can miss one widely, so terms that are plainly real get more doubt.
    are_terms_real = extra > 0 and df > 0 and f_test_p(gain * df / extra, extra, df) < 0.05
    levels = (1e-3, 1e-5) if are_terms_real else (_CLEAR, 5e-4)
    return _is_clearly_better(rival, own, *levels)


def _is_clearly_better(
    first: Performance, second: Performance, paired_level: float = _CLEAR, ratio_level: float = 0.05
) -> bool:
    """Row by row, or by a ratio of errors that even unrelated samples of this size would seldom show.

    The second test is for a curve that goes wild at one or two rows, which the first takes for noise.
    """
    count, ratio = len(first.residuals), first.test_error / second.test_error if second.test_error else 1.0
    if ratio >= 1:
        return False
    if not ratio or f_test_p(min(1 / ratio, 1e100) ** 2, count, count) < ratio_level:
        return True
    gains = (second.residuals / second.test_error) ** 2 - (first.residuals / second.test_error) ** 2
    if count < _FEWEST_TEST_ROWS or not (spread := float(gains.std(ddof=1))):
        return False
    return two_sided_p(float(gains.mean()) / spread * math.sqrt(count), count - 1) / 2 < paired_level


def _breaks_down(own: Performance) -> bool:
    return own.test_error > (1.25 + 2 / math.sqrt(len(own.residuals))) * (own.training_error or 0.0)


def _against(own: Performance, rival: Performance) -> str:
    return f"test error is {_times(own.test_error, rival.test_error)} that of {rival.name}."


def _times(error: float, other: float) -> str:
    if not other or error > 1e6 * other:
        return "far above" if error else "equal to"
    return f"{number(error / other, 2)} times" if error > 1e-6 * other else "far below"


def _simpler(model: Model, free: int) -> Iterator[tuple[str, Model]]:
    """The mean; then each lower degree of a polynomial, or else a line in every numeric predictor."""

    def of(columns: Sequence[Node]) -> Model:
        terms = ((1, multiply(Parameter(f"b{index}"), column)) for index, column in enumerate(columns))
        return Model(model.response, sum_of(terms))

    if not model.variables:
        return
    yield "the mean", of([ONE])
    numeric = [Variable(key) for key in model.variables if key not in model.text_variables]
    if numeric and free > len(numeric) + 1:
        yield "a line", of([ONE, *numeric])
    for degree in range(2, min(model.degree or 0, free - 1)):
        yield f"degree {degree}", of([power(numeric[0], Number(float(k))) for k in range(degree + 1)])
