"""The pane's scores, and what it says of the fit under them."""

from collections.abc import Iterator

from handfit.analysis.cache import if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.hand.every_group import total_scores
from handfit.analysis.inputs.given_values import name_and_group
from handfit.analysis.results.findings import are_errors_off
from handfit.analysis.results.uncertainty import (
    checks,
    compared_parameters,
    differs,
    intervals,
    pooling_checks,
)
from handfit.analysis.rows.subset import Subset
from handfit.app.state.session import Session
from handfit.app.widgets.pane.estimates import absent_best
from handfit.app.widgets.pane.lines import CHECKS, GAUGE, PENDING, SPAN, Need, PaneLine
from handfit.digits import digits_to_show, number
from handfit.fitting import Scores
from handfit.notes import Note
from handfit.plot.canvas import Canvas, Style
from handfit.remedies import remedy
from handfit.report.score_rows import score_rows
from handfit.report.sentences import strength
from handfit.report.topics.groups import difference_in_words
from handfit.text import counted

_CHECK_NAMES = {  # a note's kind, in words that fit the narrowest pane
    "shape": "missed shape",
    "spread": "uneven scatter",
    "serial": "rows err alike",
    "subjects": "rows err alike",
    "influence": "one row decides",
    "clipped": "rows at a limit",
    "bars": "doubtful errors",
    "interval": "no interval",
}


def your_scores(session: Session) -> Scores | None:
    """On the training rows. A shared fit is scored on all its groups."""
    analysis = session.analysis
    if analysis.is_pooled and if_ready(lambda: analysis.fit) is not None:
        return if_ready(lambda: total_scores(analysis))
    return if_ready(lambda: session.hand_model.scores(analysis.rows.train))


def best_scores(analysis: Analysis) -> tuple[Scores | None, int]:
    """Likewise, and with the count of parameters."""
    if analysis.is_pooled and (fit := if_ready(lambda: analysis.fit)):
        return fit.scores, fit.free
    return if_ready(lambda: analysis.best.scores), len(analysis.free)


def score_lines(
    session: Session, subset: Subset, hand: Scores | None, best: Scores | None, free: int | None = None
) -> Iterator[PaneLine]:
    """With `free`, the count of parameters, the spread is S; without, RMSE."""
    model, objective = session.analysis.model, session.analysis.objective
    constant = if_ready(lambda: session.hand_model.values.get(model.constant or "")) or 0.0
    rows = score_rows(objective, free or 0, max(*map(abs, subset.y_range), 0.01 * abs(constant)))
    del rows["s" if free is None else "rmse"]
    trend = _trend(session, subset, hand.root_loss if hand else None)
    parts = {objective.loss_field: "sse", "rmse": "s"}  # as a lesson names them
    for field, row in rows.items():
        if session.stage.shows(parts.get(field, field)):
            label = f"{row.label} {trend}" if field == objective.loss_field else row.label
            mine, theirs = (
                row.text(hand) if hand else PENDING,
                row.text(best) if best else absent_best(session),
            )
            yield PaneLine(label, mine, theirs, topic=row.label)


def _trend(session: Session, subset: Subset, loss: float | None) -> str:
    """Which way the error went at its last change."""
    key = session.analysis.fit_key, session.analysis.rows.side_of(subset)
    before, arrow = session.screen.trends.get(key, (loss, ""))
    if loss is not None:
        if before is not None and abs(loss - before) > 1e-12 * before:
            up, down = ("(+)", "(-)") if session.screen.seven_bit else ("↑", "↓")
            arrow = down if loss < before else up
        if len(session.screen.trends) > 8:
            session.screen.trends.clear()
        session.screen.trends[key] = loss, arrow
    return str(arrow)


def gauge_lines(
    session: Session, pane: Canvas, hand: Scores | None, best: Scores | None
) -> Iterator[PaneLine]:
    """How near your loss is to the least there is. The bar is the one as a share of the other."""
    look = session.workspace.look
    if not session.stage.shows("gauge") or look.hide_gauge or look.hide_r:  # it would give that r away
        return
    if hand is None or best is None or hand.root_loss is None or best.root_loss is None:
        yield PaneLine(need=Need.GAUGE, topic=GAUGE if best else "")
        return
    rounding = 1e-9 * best.root_baseline
    nearness = (max(best.root_loss, rounding) / hand.root_loss) ** 2 if hand.root_loss > rounding else 1.0
    if abs(nearness - 1) < 1e-9:
        words = "at the best"
    elif nearness > 1:
        words = "below the best"  # the fit was steered to another minimum
    elif nearness > 0.5:
        words = f"{number(100 * (1 / nearness - 1), 2)}% over best" if nearness < 0.9999 else "all but best"
    else:
        words = f"{number(1 / nearness, 2)} × the best" if nearness > 1e-4 else "far over best"
    cells = max(pane.width - 18, 4)
    filled = min(int(cells * nearness + 0.01), cells)
    bar = "━" * filled + "╌" * (cells - filled)
    yield PaneLine(f"{bar} {words:>16}", style=Style.GUIDE, need=Need.GAUGE, topic=GAUGE)


def tested_difference(session: Session) -> str:
    """Whether the groups differ in the selected parameter, where that can be asked."""
    analysis = session.analysis
    if not (analysis.is_pooled and len(analysis.groups) > 1 and analysis.free):
        return ""
    name = name_and_group(session.selected, analysis.model)[0]
    if name not in (compared_parameters(analysis) if analysis.has_responses else analysis.free):
        return ""
    words = if_ready(
        lambda: difference_in_words(name, differs(analysis, name), are_errors_off=are_errors_off(analysis))
    )
    return words or PENDING


def difference_lines(session: Session, pane: Canvas) -> Iterator[PaneLine]:
    """Two lines, whether or not the test is in yet."""
    if words := tested_difference(session):
        verdict, bracket, p = words.rpartition(" (")
        first, *rest = pane.wrap(verdict or p, pane.width - 1)
        yield PaneLine(first, style=Style.KEY)
        yield PaneLine(" ".join([*rest, f"({p}" if bracket else ""]), style=Style.KEY)


def pane_checks(analysis: Analysis) -> list[Note]:
    """Those that are in so far: of this group's residuals and intervals, and of the groups together."""
    return [
        *(if_ready(lambda: checks(analysis)) or ()),
        *(if_ready(lambda: intervals(analysis).notes) or ()),
        *((if_ready(lambda: pooling_checks(analysis)) or ()) if analysis.is_pooled else ()),
    ]


def remark_lines(session: Session, pane: Canvas) -> Iterator[PaneLine]:
    """The checks are about the best fit, so they wait until that is shown.

    One group's range and r are left out under the scores of all, as they would be read as those of all too.
    """
    analysis, shows = session.analysis, session.stage.shows
    is_of_one = not analysis.is_pooled
    if session.shown_best and shows("checks") and (found := pane_checks(analysis)):
        names = dict.fromkeys(_CHECK_NAMES.get(each.kind, each.kind) for each in found)
        text = f"! {', '.join(names)}: see view 5"
        if pane.measure(text) >= pane.width:
            text = f"! {counted(len(found), 'check')}: see view 5"
        yield PaneLine(text, style=Style.NOTE, need=Need.DETAIL, topic=CHECKS)
    if shows("range") and is_of_one:
        low, high = analysis.rows.train.y_range
        digits = digits_to_show(high, (high - low) / 100)
        yield PaneLine(f"y spans {number(low, digits)} to {number(high, digits)}", need=Need.NOTE, topic=SPAN)
    if (x := analysis.binding.x) and x.clock:
        yield PaneLine(f"x is in {x.unit}", need=Need.DETAIL)
    if shows("r") and session.workspace.look.hide_r:
        yield PaneLine(f"r is hidden: {remedy('guess')}", need=Need.DETAIL)
    elif (
        shows("r") and is_of_one and analysis.model.slope and (r := if_ready(lambda: analysis.r)) is not None
    ):
        yield PaneLine(f"r {number(r, 4 if abs(r) < 0.9999 else 7)} {strength(r)}", need=Need.NOTE, topic="r")
