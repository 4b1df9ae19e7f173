"""Everything that a report says, gathered in one value."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handfit.analysis.cache import KEY_ROWS, refusal
from handfit.analysis.changes import RECENTRED, recentred
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.candidates import Ranking, ranking_behind, with_choice
from handfit.analysis.results.experiment import Experiment, drawing, experiment
from handfit.analysis.results.predicted_rows import PredictedRows, predicted_rows
from handfit.analysis.results.prediction import Prediction, Solutions, predict, solutions
from handfit.analysis.results.uncertainty import checks, intervals
from handfit.analysis.results.unknowns import Unknowns, unknowns
from handfit.analysis.results.validation import best_test_scores, best_verdict, hand_verdict
from handfit.analysis.rows.listing import row_label
from handfit.errors import FitError
from handfit.fitting import (
    Fit,
    GroupFit,
    GroupIntervals,
    MeanOnly,
    Problem,
    Scores,
    aicc,
    compare_with_mean,
    equation,
)
from handfit.fitting.inference.verdicts import Verdict
from handfit.model import Values
from handfit.notes import Note
from handfit.text import counted, listing

SEEN_TEST = "Your values predate this split, so they have seen the test rows."


@dataclass(frozen=True)
class Scored:
    values: Values
    equation: str
    train: Scores
    test: Scores | None
    verdict: Verdict | None


@dataclass(frozen=True)
class PowerLaw:
    y: str
    x: str
    factor: float
    exponent: float


@dataclass(frozen=True, eq=False)
class Findings:
    analysis: Analysis
    fit: GroupFit
    intervals: GroupIntervals
    checks: list[Note]
    aicc: float | None
    mean_only: MeanOnly
    best: Scored
    hand: Scored | None
    power_law: PowerLaw | None
    worst_miss: tuple[str, float] | None  # the row's name and its residual
    predictions: list[Prediction]
    solutions: list[Solutions]
    experiment: Experiment | None
    unknowns: Unknowns
    predicted_rows: PredictedRows | None
    warnings: list[str]
    ranking: Ranking | None  # that the model was taken from

    @property
    def exit_status(self) -> int:
        return 0 if self.fit.trusted else FitError.exit_code

    @property
    def cautions(self) -> list[str]:
        """All that must travel with the numbers: rows that could not be used, warnings and checks."""
        unusable = [str(each) for each in self.analysis.rows.dropped if not each.by_choice]
        return [*unusable, *self.warnings, *(each.text for each in self.checks), *self.choice_cautions]

    @property
    def choice_cautions(self) -> list[str]:
        if self.ranking is None:
            return []
        named, count = self.analysis.workspace.candidates, len(self.ranking.candidates)
        left_out = [each for each in self.ranking.left_out if each.kept.name in named]
        chosen = (
            f"The model was chosen from {count} on these same rows. "
            "Its intervals and p-values take no account of the choice."
        )
        return [
            *(f"{each.kept.name} was left out: {each.refusal.rstrip('.')}." for each in left_out),
            *([chosen] if count > 1 else []),
        ]


def gather(analysis: Analysis, notes: Sequence[str] = ()) -> Findings:
    if analysis.workspace.is_choosing:
        return gather(analysis.of(with_choice(analysis)), notes)
    if not analysis.is_grouped and (shifted := recentred(analysis)):
        return gather(analysis.of(shifted), [*notes, RECENTRED])
    fit, train, extras = analysis.best, analysis.rows.train, analysis.workspace.extras
    problem, test = analysis.group_problem, best_test_scores(analysis)

    def infer() -> tuple[float | None, MeanOnly, str]:
        written = equation(fit.model, fit.values, train.sample, fit)
        return aicc(Problem({"": problem}), Fit({"": fit})), compare_with_mean(fit, train.sample), written

    information, mean_only, written = analysis.measure(("inference", analysis.fit_key), infer)
    warnings = [
        *notes,
        *data_warnings(analysis),
        *(each.text for each in fit.notes),
        *leak_warnings(analysis),
    ]
    if analysis.setup.unknowns and not len(analysis.rows.unknowns):
        warnings.append("There are no unknowns: no row has a y and an empty x.")
    if HandModel(analysis).seen_test:
        warnings.append(SEEN_TEST)
    obstacle = refusal(lambda: drawing(analysis)) if extras.chance.count else None
    if obstacle:
        warnings.append(f"The experiment with chance is left out. {obstacle}")
    return Findings(
        analysis=analysis,
        fit=fit,
        intervals=intervals(analysis),
        checks=checks(analysis),
        aicc=information,
        mean_only=mean_only,
        best=Scored(fit.values, written, fit.scores, test, best_verdict(analysis) if test else None),
        hand=_hand(HandModel(analysis)) if has_hand(analysis) else None,
        power_law=_power_law(analysis),
        worst_miss=_worst_miss(analysis),
        predictions=[predict(analysis, x) for x in extras.predict],
        solutions=[solutions(analysis, reading) for reading in extras.invert],
        unknowns=unknowns(analysis),
        predicted_rows=predicted_rows(analysis),
        experiment=experiment(analysis) if extras.chance.count and not obstacle else None,
        warnings=warnings,
        ranking=None if analysis.is_grouped else ranking_behind(analysis),  # groups have one for all
    )


def has_hand(analysis: Analysis) -> bool:
    return bool(analysis.workspace.hand.values or analysis.model.initial)


def own_curve(analysis: Analysis) -> HandModel | None:
    """Your model, once you have set one that is not the best fit itself."""
    hand_model = HandModel(analysis)
    return hand_model if has_hand(analysis) and not hand_model.is_best else None


def leak_warnings(analysis: Analysis) -> list[str]:
    """Why the best fit may owe something to the test rows."""
    setup, rows, warnings = analysis.setup, analysis.rows, []
    if setup.split and (names := setup.fixed_before_split):
        warnings.append(
            f"The value of {listing(names)} was fixed before this split, and may have seen the test rows."
        )
    if rows.test_file and rows.test_file.fingerprint == rows.train.table.fingerprint:
        warnings.append("The test file is the same as the data, so it tests nothing.")
    return warnings


def data_warnings(analysis: Analysis) -> list[str]:
    rows = analysis.rows
    warnings = [*analysis.table.reading.warnings, *(each.text for each in analysis.table.notes)]
    if test_file := rows.test_file:
        warnings += [f"{test_file.name}: {each}" for each in test_file.reading.warnings]
    if lost := analysis.edited.lost + rows.lost_exclusions:
        warnings.append(f"Not applied: {counted(lost, 'edit')} made for rows that have changed or gone.")
    return warnings


def _hand(hand_model: HandModel) -> Scored:
    analysis = hand_model.analysis
    rows, model, values, fit = analysis.rows, analysis.model, hand_model.values, analysis.linear_best
    train, test = hand_model.train_and_test()
    written = hand_model.over(
        "equation", rows.train, lambda subset: equation(model, values, subset.sample, fit)
    )
    return Scored(values, written, train, test, hand_verdict(hand_model))


def _worst_miss(analysis: Analysis) -> tuple[str, float] | None:
    """Among very many rows one always misses widely, so it is not worth a pass."""
    fit, train = analysis.best, analysis.rows.train
    if fit.exact or len(train) > 10 * KEY_ROWS:
        return None
    residuals = fit.objective.residuals(train.sample, fit.curve).raw
    place = int(np.argmax(np.abs(residuals)))
    name = row_label(analysis.table, analysis.workspace.extras.label, int(train.rows[place]))
    return name, float(residuals[place])


def _power_law(analysis: Analysis) -> PowerLaw | None:
    """A straight line between two logarithms, wherever the logarithms were written."""
    binding, model = analysis.binding, analysis.model
    x, key, y = binding.x, binding.x_key, binding.response.expression
    if not (y and y.log_base and x and key and len(x.columns) == 1 and x.levels is None):
        return None
    if len(model.parameters) > 2 or not model.is_linear(model.parameters):
        return None
    column, along = x.columns[0], x.as_expression()
    raw = np.array([1.0, 2.0, 4.0, 8.0])
    with np.errstate(all="ignore"):
        logs = analysis.best.curve({key: along.evaluate({column: raw})}) * math.log(y.log_base)
        exponents, factor = np.diff(logs) / math.log(2), np.exp(logs[0])
    if not 0 < factor < math.inf or not np.allclose(exponents, exponents[0], rtol=1e-9, atol=0):
        return None
    return PowerLaw(y.inner.text, column, float(factor), float(exponents[0]))
