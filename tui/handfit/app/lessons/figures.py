"""The live figures that a lesson's goals and texts can name."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, get_args

from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.inputs.simulation import true_line
from handfit.analysis.results.experiment import Experiment, experiment
from handfit.analysis.results.prediction import Estimated, hand_prediction, predict, predictor, solutions
from handfit.analysis.results.uncertainty import intervals
from handfit.analysis.results.validation import best_test_scores
from handfit.app.state.session import Session
from handfit.arrays import Floats
from handfit.errors import HandfitError, InputError
from handfit.fitting import Estimate, Inversion, Scores, compare_with_mean, derived_values
from handfit.report.score_rows import score_rows
from handfit.workspace import ViewName, Workspace

Value = float | str


@dataclass(frozen=True, eq=False)
class Moment:
    """What the figures are read from."""

    session: Session
    workspace: Workspace
    start: Workspace  # as the step began
    answer: Value = math.nan

    @property
    def hand(self) -> HandModel:
        session = self.session
        if self.workspace is session.workspace:
            return session.hand_model.when_final()
        table = session.table_of(self.workspace.source)
        return HandModel(Analysis(table, self.workspace, session.cache)).when_final()

    @property
    def analysis(self) -> Analysis:
        return self.hand.analysis

    def at_start(self) -> Self:
        return replace(self, workspace=self.start)


@dataclass(frozen=True)
class Figure:
    about: str
    read: Callable[[Moment], Value | None]
    is_text: bool = False
    levels: tuple[str, ...] = ()  # all that a text can be, where that is known


def _score(analysis: Analysis, scores: Scores | None, name: str) -> float | None:
    """As the pane spells it, so that rounding error is 0 here too."""
    rows = score_rows(analysis.objective, len(analysis.free), max(map(abs, analysis.rows.train.y_range)))
    if scores is None or name not in rows:
        return None
    return 0.0 if rows[name].text(scores) == "0" else rows[name].value(scores)


def _yours(now: Moment, name: str) -> float | None:
    hand, analysis = now.hand, now.analysis
    if name in (values := {**hand.values, **hand.derived}):
        return values[name]
    rows = analysis.rows.test if name.startswith("test_") else analysis.rows.train
    return _score(analysis, hand.scores(rows) if rows else None, name.removeprefix("test_"))


def _best(now: Moment, name: str) -> float | None:
    analysis, fit = now.analysis, now.analysis.best
    if name in (values := {**fit.values, **derived_values(fit.model, fit.values, analysis.part.s)}):
        return values[name]
    scores = best_test_scores(analysis) if name.startswith("test_") else fit.scores
    return _score(analysis, scores, name.removeprefix("test_"))


def _estimate(now: Moment, name: str) -> Estimate:
    found = intervals(now.analysis)
    return found.estimates.get(name, Estimate(math.nan, None, None))


def _end(interval: tuple[float | None, float | None] | None, end: int) -> float | None:
    return interval[end] if interval else None


def _last(values: tuple[float, ...]) -> float:
    if not values:
        raise InputError("Nothing has been asked for yet.")
    return values[-1]


def _predicted(now: Moment) -> Estimated:
    return predict(now.analysis, _last(now.workspace.extras.predict)).fitted


def _solved(now: Moment) -> Inversion:
    found = solutions(now.analysis, _last(now.workspace.extras.invert)).found
    return found[0] if found else Inversion(math.nan, None, False)


def _x_range(now: Moment) -> tuple[float, float]:
    return now.analysis.rows.train.ranges[predictor(now.analysis)[0]]


def _deviation(values: Floats | None) -> float | None:
    return float(values.std(ddof=1)) if values is not None and len(values) > 1 else None


def _draws(now: Moment, kind: str) -> int:
    return len(experiment(now.analysis)) if now.workspace.extras.chance.kind == kind else 0


def _of_draws(read: Callable[[Experiment, str], float | None]) -> Callable[[Moment], float | None]:
    """A figure of the estimates in view 8's first histogram."""

    def figure(now: Moment) -> float | None:
        found = experiment(now.analysis)
        return read(found, next(iter(found.figures))) if len(found) else None

    return figure


def _caught(found: Experiment, name: str) -> float | None:
    return None if (caught := found.caught(name)) is None else int(caught.sum())


def _true_slope(now: Moment) -> float | None:
    simulation = now.workspace.source.simulation
    return true_line(simulation).slope if simulation else None


FAMILIES: dict[str, tuple[str, Callable[[Moment, str], Value | None]]] = {
    "your_": ("your value of a parameter, or sse, s, rmse, r2, bias, test_rmse, test_r2", _yours),
    "best_": ("the same for the best fit", _best),
    "error_": ("a parameter's standard error", lambda now, name: _estimate(now, name).stderr),
    "low_": ("the low end of its 95% interval", lambda now, name: _end(_estimate(now, name).ci95, 0)),
    "high_": ("the high end", lambda now, name: _end(_estimate(now, name).ci95, 1)),
    "start_": ("any figure as the step began", lambda now, name: value_of(name, now.at_start())),
}

FIGURES = {
    "answer": Figure("what was typed, or the place of the choice from 1", lambda now: now.answer),
    "n": Figure("the rows that are fitted", lambda now: len(now.analysis.rows.train)),
    "test_n": Figure("the test rows", lambda now: len(now.analysis.rows.test or ())),
    "r": Figure("the correlation", lambda now: now.analysis.r),
    "p": Figure(
        "the report's p against the mean",
        lambda now: compare_with_mean(now.analysis.best, now.analysis.rows.train.sample).p,
    ),
    "mean_x": Figure("the mean of x", lambda now: now.analysis.rows.train.means[predictor(now.analysis)[0]]),
    "min_x": Figure("the least x", lambda now: _x_range(now)[0]),
    "max_x": Figure("the greatest x", lambda now: _x_range(now)[1]),
    "mean_y": Figure("the mean of y", lambda now: now.analysis.rows.train.sample.mean),
    "min_y": Figure("the least y", lambda now: now.analysis.rows.train.y_range[0]),
    "max_y": Figure("the greatest y", lambda now: now.analysis.rows.train.y_range[1]),
    "sx": Figure("the standard deviation of x", lambda now: _deviation(now.analysis.rows.train.x)),
    "sy": Figure("that of y", lambda now: _deviation(now.analysis.rows.train.sample.y)),
    "mean_sse": Figure("the SSE of guessing the mean", lambda now: now.analysis.rows.train.sample.spread**2),
    "degree": Figure("a polynomial's degree", lambda now: now.analysis.model.degree),
    "excluded": Figure("the rows excluded", lambda now: len(now.workspace.setup.excluded)),
    "predict_x": Figure("the last x typed after p", lambda now: _last(now.workspace.extras.predict)),
    "predict_y": Figure("the best fit's y there", lambda now: _predicted(now).y),
    "predict_yours": Figure(
        "your curve's y there", lambda now: hand_prediction(now.hand, _last(now.workspace.extras.predict))
    ),
    "predict_low": Figure("the low end for a new reading", lambda now: _end(_predicted(now).pi95, 0)),
    "predict_high": Figure("the high end", lambda now: _end(_predicted(now).pi95, 1)),
    "reading": Figure("the last y= typed after p", lambda now: _last(now.workspace.extras.invert)),
    "reading_x": Figure("the x that gives it", lambda now: _solved(now).x),
    "reading_low": Figure("the low end of that x", lambda now: _end(_solved(now).ci95, 0)),
    "reading_high": Figure("the high end", lambda now: _end(_solved(now).ci95, 1)),
    "shuffles": Figure("the shuffles made in view 8", lambda now: _draws(now, "shuffle")),
    "resamples": Figure("the resamples", lambda now: _draws(now, "resample")),
    "samples": Figure("the new samples", lambda now: _draws(now, "new")),
    "as_good": Figure("the shuffles that fit as well", _of_draws(lambda found, _: int(found.as_good.sum()))),
    "caught": Figure("the new samples whose interval holds the true slope", _of_draws(_caught)),
    "draw_last": Figure("the last draw's estimate", _of_draws(lambda found, name: found.figures[name][-1])),
    "draw_sd": Figure("the SD of the draws' estimates", _of_draws(Experiment.spread)),
    "draw_low": Figure("where their middle 95% starts", _of_draws(lambda found, n: _end(found.middle(n), 0))),
    "draw_high": Figure("where it ends", _of_draws(lambda found, name: _end(found.middle(name), 1))),
    "true_slope": Figure("a simulation's slope", _true_slope),
    "seed": Figure(
        "its seed, which draw_again raises by 1",
        lambda now: getattr(now.workspace.source.simulation, "seed", None),
    ),
    "guesses": Figure("the guesses of r for this table", lambda now: len(now.session.guesses)),
    "guess": Figure("the last of them", lambda now: _last(tuple(each.guess for each in now.session.guesses))),
    "guess_points": Figure(
        "their average score",
        lambda now: sum(each.points for each in now.session.guesses) / max(len(now.session.guesses), 1),
    ),
    "best_shown": Figure("1 if the best fit is drawn, else 0", lambda now: now.workspace.look.show_best),
    "mean_shown": Figure("likewise the mean", lambda now: now.workspace.extras.mean_line),
    "true_shown": Figure("likewise the true line", lambda now: now.workspace.extras.true_line),
    "bands_shown": Figure("likewise the bands", lambda now: "band" in now.workspace.extras.show),
    "log_x": Figure("1 if x has a log scale", lambda now: now.workspace.extras.log_x),
    "log_y": Figure("likewise y", lambda now: now.workspace.extras.log_y),
    "model": Figure("a preset's name, or the formula", lambda now: now.workspace.setup.model, is_text=True),
    "x_name": Figure(
        "the column or expression for x", lambda now: predictor(now.analysis)[1].name, is_text=True
    ),
    "y_name": Figure("likewise y", lambda now: now.analysis.binding.response.name, is_text=True),
    "colour": Figure(
        "the column that colours the points", lambda now: now.workspace.extras.colour, is_text=True
    ),
    "replicates": Figure(
        "how they are drawn",
        lambda now: now.workspace.extras.replicates,
        is_text=True,
        levels=("off", "sd", "sem"),
    ),
    "selected": Figure("the selected parameter", lambda now: now.session.selected, is_text=True),
    "explained": Figure("the label that d is explaining", lambda now: now.session.explained, is_text=True),
    "view": Figure("the view", lambda now: now.workspace.look.view, is_text=True, levels=get_args(ViewName)),
    "residuals": Figure(
        "how they are drawn",
        lambda now: now.workspace.look.residuals,
        is_text=True,
        levels=("off", "sticks", "squares"),
    ),
    "split": Figure(
        "the kind of split",
        lambda now: now.workspace.setup.split.kind if now.workspace.setup.split else "none",
        is_text=True,
        levels=("none", "random", "last", "condition", "file", "kfold", "loo"),
    ),
}


def figure_named(name: str) -> Figure | None:
    if name in FIGURES:
        return FIGURES[name]
    prefix = next((each for each in FAMILIES if name.startswith(each) and name != each), None)
    if prefix is None:
        return None
    (about, read), rest = FAMILIES[prefix], name.removeprefix(prefix)
    if prefix != "start_":
        return Figure(about, lambda now: read(now, rest))
    later = None if rest.startswith(prefix) else figure_named(rest)
    return later and replace(later, read=lambda now: read(now, rest))


def value_of(name: str, now: Moment) -> Value:
    """NaN for a figure that does not exist now. One that a worker is still on raises Pending."""
    figure = figure_named(name)
    try:
        value = figure.read(now) if figure else None
    except HandfitError:
        return math.nan
    return math.nan if value is None else value if isinstance(value, str) else float(value)
