"""What each figure of the pane means for these rows and this curve, and how the picture shows it."""

from dataclasses import dataclass

import numpy as np

from handfit.analysis.cache import Work, cached, if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.results.plot_space import PlotSpace, plot_space
from handfit.analysis.results.uncertainty import intervals
from handfit.analysis.rows.listing import places_in
from handfit.analysis.rows.subset import Subset
from handfit.app.state.session import Session
from handfit.app.widgets.pane import topics
from handfit.app.widgets.pane.estimates import hand_figures, is_symmetric, spread
from handfit.app.widgets.pane.lines import CHECKS, ERROR, GAUGE, SPAN
from handfit.app.widgets.pane.scores import pane_checks
from handfit.digits import digits_to_show, number, percent, rung_near, squared
from handfit.fitting import Curve, GroupFit, Objective, Scores
from handfit.model import Derived, Expression
from handfit.plot.canvas import Style
from handfit.plot.layers import Layer, LineLayer, Marks, MissShape, Pen
from handfit.report.score_rows import score_rows
from handfit.report.sentences import strength
from handfit.text import counted

_STEPS_SHOWN = 3
_DOTS = 200  # along a mark that is drawn as a straight stroke


@dataclass(frozen=True)
class Explanation:
    text: str
    residuals: MissShape = "off"
    curves: tuple[Curve, ...] = ()
    legend: str = ""  # what those curves are
    marks: tuple[Marks, ...] = ()

    def layers(self, space: PlotSpace) -> list[Layer]:
        curves = self.curves if space.mode != "predicted" else ()
        pen = Pen.thin(Style.GUIDE)
        lines = (
            LineLayer(pen=pen, label=self.legend, function=own.line(curve))
            for curve in curves
            for own in space.each_curve()
        )
        return [*lines, *self.marks]


def explanation(session: Session) -> Explanation:
    analysis, topic = session.analysis, session.topic
    if topic not in topics(session):
        return Explanation("That figure has left the pane. d starts again.")
    if topic in analysis.model.parameters:
        return _parameter(session, topic)
    if derived := next((each for each in analysis.model.derived if each.name == topic), None):
        return _derived(session, derived)
    if topic == CHECKS:
        return _check(session)
    if topic == ERROR:
        return _standard_error(session, analysis.best, session.selected)
    if topic in (SPAN, "r"):
        return _span(session) if topic == SPAN else _correlation(session)
    scores = session.hand_model.scores(analysis.rows.train)
    if scores.root_loss is None:
        return Explanation(
            "Your curve is undefined at some rows, so it has no scores. B jumps to the best fit."
        )
    if topic == GAUGE:
        return _gauge(session, scores)
    rows = score_rows(analysis.objective, len(analysis.free), max(map(abs, analysis.rows.train.y_range)))
    name, row = next((name, row) for name, row in rows.items() if row.label == topic)
    explain = {"sse": _sse, "s": _typical_miss, "r2": _r2, "bias": _bias}.get(name, _loss)
    return explain(session, scores, f"{row.label} is {row.text(scores)}")


def _flat(level: float) -> Curve:
    return lambda variables: np.full(len(next(iter(variables.values()))), level)


def _stroke(x: tuple[float, float], y: tuple[float, float], glyph: str) -> Marks:
    return Marks(pen=Pen(glyph, Style.GUIDE), x=np.linspace(*x, _DOTS), y=np.linspace(*y, _DOTS))


def _parameter(session: Session, name: str) -> Explanation:
    analysis, hand_model = session.analysis, session.hand_model
    model, value = analysis.model, hand_model.values[name]
    opening = f"{name} is {hand_figures(session).get(name, number(value))}"
    if model.slope and analysis.binding.x and plot_space(analysis).mode == "plain":
        return _slope(session, opening, value) if name == model.slope else _intercept(session, opening, value)
    raised = value + _STEPS_SHOWN * session.step_of(name)
    values = {**hand_model.values, name: raised}
    role = "is added to every ŷ, and so lifts" if name == model.constant else "helps to shape"
    return Explanation(
        f"{opening}. It {role} your curve. The other curve shows what "
        f"{name} = {number(raised)} would do, with all else unchanged.",
        curves=(lambda variables: model.evaluate(variables, values),),
        legend=f"{name} raised",
    )


def _derived(session: Session, derived: Derived) -> Explanation:
    value = session.hand_model.derived[derived.name]
    return Explanation(
        f"{derived.name} is {number(value)}. It is not fitted, but worked out from the parameters, and so "
        f"follows as you nudge them: {Expression(derived.tree).text}"
    )


def _check(session: Session) -> Explanation:
    analysis = session.analysis
    found, train = pane_checks(analysis)[0], analysis.rows.train
    if not found.rows:
        return Explanation(f"A check of the best fit: {found.text}", residuals="sticks")
    rows = train.take(places_in(train, np.array(found.rows))[1])
    x, y = plot_space(analysis).points(rows, session.hand_model.curve)
    marked = Marks(pen=Pen("◉", Style.WARNING), label=found.kind, x=x, y=y)
    return Explanation(f"A check of the best fit: {found.text}", marks=(marked,))


def _slope(session: Session, opening: str, slope: float) -> Explanation:
    space = plot_space(session.analysis)
    assert space.x is not None
    low, high = space.x_range
    run = rung_near((high - low) / 3 or 1)
    start, end = (low + high - run) / 2, (low + high + run) / 2
    before, after = space.line(session.hand_model.curve)(np.array([start, end])).tolist()
    where = f"where {space.x.name} is higher by {space.x.show_change(run)}"
    if not slope:
        return Explanation(f"{opening}, the m of y = mx + b: {where}, your line is no higher and no lower.")
    return Explanation(
        f"{opening}, the m of y = mx + b: {where}, your line is {'higher' if slope > 0 else 'lower'} by "
        f"{space.y.show_change(abs(slope) * run)}. The corner shows both steps.",
        marks=(_stroke((start, end), (before, before), "─"), _stroke((end, end), (before, after), "│")),
    )


def _intercept(session: Session, opening: str, intercept: float) -> Explanation:
    space = plot_space(session.analysis)
    assert space.x is not None
    low, high = space.x_range
    text = f"{opening}, the b of y = mx + b: your line's height where {space.x.name} is {space.x.show(0)}."
    if low <= 0 <= high:
        return Explanation(text, marks=(Marks.at(0.0, intercept, Pen("◉", Style.KEY), "b"),))
    edge = np.array([low if low > 0 else high])
    height = np.clip(space.line(session.hand_model.curve)(edge), *space.y_range)
    return Explanation(
        f"{text} That is off the plot to the {'left' if low > 0 else 'right'}, where there are no rows.",
        marks=(Marks(pen=Pen("←" if low > 0 else "→", Style.KEY), label="to b", x=edge, y=height),),
    )


def _standard_error(session: Session, best: GroupFit, name: str) -> Explanation:
    error = best.stderr[name] or 0.0
    estimate = if_ready(lambda: intervals(session.analysis).parameters[name])
    if estimate and not is_symmetric(estimate):
        return Explanation(
            f"{spread(error, estimate)} is the range of {name} that these rows do not rule out. It does not "
            f"reach equally far both ways, so the standard error, {number(error, 2)}, would mislead."
            if estimate.ci95
            else f"No interval could be shown to hold for {name}. View 5 says why."
        )

    def moved(errors: float) -> Curve:
        """The other parameters keep up, as they would in another sample."""
        shifts = {each: (best.correlation(name, each) or 0) * (best.stderr[each] or 0) for each in best.free}
        values = {each: value + errors * shifts.get(each, 0) for each, value in best.values.items()}
        return lambda variables: best.curve(variables, values)

    return Explanation(
        f"± {number(error, 2)} is the standard error of the best {name}: how far it would typically move "
        "with another sample of rows. The two other curves are two errors either way.",
        curves=(moved(2), moved(-2)),
        legend="± 2 errors",
    )


def _sse(session: Session, scores: Scores, opening: str) -> Explanation:
    is_loss = session.analysis.objective.is_ordinary
    aim = "The best fit is the one that makes it least." if is_loss else "It counts every row alike."
    return Explanation(
        f"{opening}, the sum of squared errors: take how far each of the {counted(scores.n, 'row')} is from "
        f"your curve, square that, and add up the squares. {aim}",
        residuals="squares",
    )


def _loss(session: Session, scores: Scores, opening: str) -> Explanation:
    return Explanation(
        f"{opening}: each stick is judged against the scatter expected at its row, and the results are "
        f"added up over {counted(scores.n, 'row')}. The best fit is the one that makes it least.",
        residuals="sticks",
    )


def _shifted(curve: Curve, by: float) -> Curve:
    return lambda variables: curve(variables) + by


def _count_within(rows: Subset, reach: float, objective: Objective, curve: Curve) -> int:
    return int((np.abs(objective.residuals(rows.sample, curve).raw) <= reach).sum())


def _typical_miss(session: Session, scores: Scores, opening: str) -> Explanation:
    analysis, curve = session.analysis, session.hand_model.curve
    if (s := scores.s(len(analysis.free))) is None:
        return Explanation(f"{opening}: with no more rows than parameters, no miss is left to measure.")
    within = session.hand_model.over(analysis.rows.train, _count_within, s, analysis.objective)
    return Explanation(
        f"{opening}: a typical row misses your curve by about {analysis.binding.response.show_change(s)}. "
        f"{within:,} of the {counted(scores.n, 'row')} lie within S of it, between the two other curves.",
        curves=(_shifted(curve, s), _shifted(curve, -s)),
        legend="± S",
    )


def _r2(session: Session, scores: Scores, opening: str) -> Explanation:
    if (r2 := scores.r2) is None:
        return Explanation(f"{opening}, because y is the same in every row: there is nothing to explain.")
    label, own = session.analysis.objective.loss_label, squared(scores.root_loss)
    outcome = (
        f"so it removes {percent(r2)} of that. 1 would be perfect" if r2 > 1e-12 else "which is no better"
    )
    if r2 < -1e-12:
        outcome = "which is worse, so R² is below 0"
    return Explanation(
        f"{opening}. Guessing the mean for every row, the flat line, has {label} "
        f"{squared(scores.root_baseline)}. Your curve has {own}, {outcome}.",
        curves=(_flat(session.analysis.rows.train.sample.mean),),
        legend="mean",
    )


def _bias(session: Session, scores: Scores, opening: str) -> Explanation:
    if opening.endswith(" 0") or not scores.bias:
        return Explanation(
            f"{opening}: the misses above your curve and those below it cancel. That alone does not make "
            "it a good fit, since both may be large.",
            residuals="sticks",
        )
    size = session.analysis.binding.response.show_change(abs(scores.bias))
    return Explanation(
        f"{opening}: on average your curve is too {'high' if scores.bias > 0 else 'low'} by {size}. "
        "Moved by that much, it would be the other curve, whose misses cancel.",
        curves=(_shifted(session.hand_model.curve, -scores.bias),),
        legend="no bias",
    )


def _gauge(session: Session, scores: Scores) -> Explanation:
    label, best = session.analysis.objective.loss_label, session.analysis.best
    return Explanation(
        f"The bar shows how near the best you are. Your {label} is {squared(scores.root_loss)} and the best "
        f"fit's is {squared(best.scores.root_loss)}; the bar is full when they are equal.",
        curves=() if session.workspace.look.show_best else (best.curve,),
        legend="best",
    )


def _span(session: Session) -> Explanation:
    y, (low, high) = session.analysis.binding.response, session.analysis.rows.train.y_range
    digits = digits_to_show(high, (high - low) / 100)
    s = session.hand_model.scores(session.analysis.rows.train).s(len(session.analysis.free))
    share = f" Your typical miss, S, is {percent(s / (high - low))} of it." if s and high > low else ""
    return Explanation(
        f"{y.name} runs from {y.show(low, digits)} to {y.show(high, digits)}. That range says whether a "
        f"miss is large or small.{share}",
        curves=(_flat(low), _flat(high)),
        legend="range",
    )


@cached("scoring", "rows_key", keep=32)
def _quadrants(analysis: Analysis, sign: int) -> Work[tuple[float, float, int]]:
    """The means of x and y, and how many rows lie in the two quadrants about them that have this sign."""
    x, y = analysis.rows.train.x, analysis.rows.train.sample.y
    assert x is not None

    def count() -> tuple[float, float, int]:
        agrees = np.sign(x - x.mean()) * np.sign(y - y.mean()) == sign
        return float(x.mean()), float(y.mean()), int(agrees.sum())

    return analysis.one_pass(count)


def _correlation(session: Session) -> Explanation:
    analysis, space = session.analysis, plot_space(session.analysis)
    r, y = analysis.r or 0.0, analysis.rows.train.sample.y
    mean_x, mean_y, agreeing = _quadrants(analysis, 1 if r >= 0 else -1)
    corners = "upper right or lower left" if r >= 0 else "upper left or lower right"
    return Explanation(
        f"r is {number(r, 3)}, {strength(r)}: how closely the rows follow a straight line, from -1 to 1, "
        f"whatever your curve. {agreeing:,} of {len(y):,} lie {corners} of the means.",
        curves=(_flat(mean_y),),
        legend="means",
        marks=(_stroke((mean_x, mean_x), space.y_range, "┊"),),
    )
