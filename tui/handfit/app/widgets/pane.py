"""The stats pane: the equation, the parameters and the scores, yours beside the best."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from handfit.analysis.cache import Pending, if_ready, refusal
from handfit.analysis.core import Analysis
from handfit.analysis.hand.every_group import total_scores
from handfit.analysis.hand.nudge import step_of
from handfit.analysis.results.findings import are_errors_off
from handfit.analysis.results.uncertainty import checks, contrasts, differs, intervals, pooling_checks
from handfit.analysis.rows.subset import Subset
from handfit.app.state.session import Session
from handfit.app.state.stage import PANE_PARTS
from handfit.app.widgets.folded_sum import FoldedSum, component_lines, folded_sum
from handfit.app.widgets.pane_layout import Need, PaneText, Row, draw_row, fitted_in, without_yours
from handfit.app.widgets.spread import spread
from handfit.digits import digits_to_show, number
from handfit.fitting import GroupFit, Scores, derived_values
from handfit.notes import Note
from handfit.plot.canvas import Canvas, Style
from handfit.remedies import remedy
from handfit.report.score_rows import ScoreRow, score_rows
from handfit.report.sentences import strength
from handfit.report.topics.groups import difference_in_words
from handfit.text import counted

PENDING = "…"
ERROR, GAUGE, CHECKS, SPAN = "±", "gauge", "!", "y spans"  # names for the lines that have no label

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
_FIGURE_WIDTH = 9
_NARROWEST_PLOT = 24
_LEAST_CORNER = 10  # rows, for a plot under the pane


def beside_pane(session: Session, body: Canvas) -> tuple[Canvas, Canvas]:
    """Draws the pane on the right. Returns the room to its left, and on a large terminal that under it."""
    analysis, stage, large = session.analysis, session.stage, session.screen.is_large
    if not any(map(stage.shows, PANE_PARTS)):
        return body, body.region(0, 0, 0, 0)
    train, best, figures = analysis.rows.train, shown_best(session), hand_figures(session)
    fold = folded_sum(session, body.height)
    hand, lowest, free = _training_scores(session)
    parameters = _parameter_rows(session, figures, best, fold) if stage.shows("parameters") else []
    scores = list(pane_scores(session, train, hand, lowest if best else None, free))
    derived = (
        [*_derived_rows(session, best, fold), *_contrast_rows(session, best)]
        if stage.shows("derived")
        else []
    )
    rows = [*parameters, *derived, *scores]
    figures_shown = (text for row in rows if row.label for text in (row.hand, row.best))
    column = max([_FIGURE_WIDTH, *map(body.measure, figures_shown)]) + 1
    names = min(max([10, *(body.measure(row.label) for row in rows)]), max(body.width // 5, 10))
    width = min(max(names + 2 * column + 2, 3 * body.width // 10), body.width)
    if body.width - width < _NARROWEST_PLOT:
        width = body.width
    pane = body.region(body.width - width, 0, width - 1, body.height)
    column = max(column, (pane.width - names) // 3)

    total = len(analysis.table)
    count = counted(total, "row") if len(train) == total else f"{len(train):,} of {total:,}"
    count = analysis.group.name if analysis.is_grouped else count
    theirs = "doubtful" if best and not best.trusted else "best" if session.workspace.look.show_best else ""
    header = Row(count, "yours", theirs, is_header=True)
    formula = _components(session, pane, fold) if fold else _equation(session, pane, figures)
    step = list(_step_row(session))
    if not stage.shows("yours") or (best and _is_at_best(session, hand, lowest)):
        for section in (parameters, derived, scores):
            section[:] = map(without_yours, section)
        header, step = replace(header, hand=""), [replace(row, hand="", best=row.hand) for row in step]
        formula = (replace(each, style=Style.BEST) if each.style == Style.HAND else each for each in formula)
    above: list[Row | PaneText] = [*(formula if stage.shows("equation") else ()), PaneText()]
    above += [header] if rows else []
    below: list[Row | PaneText] = [
        *(step if stage.shows("step") else ()),
        *derived,
        *_difference(session, pane),
        PaneText(),
        *([PaneText(_all_groups(analysis), Style.DIM, Need.DETAIL)] if analysis.is_pooled and lowest else []),
        *scores,
        *_gauge(session, pane, hand, lowest),
        PaneText(),
        *_checks(session, pane, best),
        *_notes(session),
    ]
    lines = fitted_in(above, parameters, below, pane.height)
    for index, line in enumerate(lines):
        if isinstance(line, Row):
            draw_row(pane, index, line, column)
        else:
            pane.put(1, index, line.text, line.style)
    if session.explained:
        _highlight(session, pane, lines)
    # From a fixed row where it can be, so that it does not jump as the pane gains a line.
    top = max(len(lines) + 1, 2 * body.height // 5)
    height = body.height - top if large and body.height - top >= _LEAST_CORNER else 0
    return body.region(0, 0, body.width - width - 1, body.height), body.region(
        body.width - width, top, width, height
    )


def _all_groups(analysis: Analysis) -> str:
    return f"all {'curves' if analysis.has_responses else 'groups'}{', weighed' * analysis.has_own_scatters}"


def _is_at_best(session: Session, hand: Scores | None, best: Scores | None) -> bool:
    """A shared fit's scores are of all its groups, and you may have moved another."""
    if not if_ready(lambda: session.hand_model.is_best):
        return False
    if not session.analysis.is_pooled or not session.workspace.hand.values:
        return True
    return bool(hand and best and math.isclose(hand.root_loss or 0, best.root_loss or 0, rel_tol=1e-12))


def _training_scores(session: Session) -> tuple[Scores | None, Scores | None, int]:
    """Yours, the best, and the count of parameters. A shared fit is scored on all its groups."""
    analysis = session.analysis
    if analysis.is_pooled and (fit := if_ready(lambda: analysis.fit)):
        return if_ready(lambda: total_scores(analysis)), fit.scores, fit.free
    hand = if_ready(lambda: session.hand_model.scores(analysis.rows.train))
    return hand, if_ready(lambda: analysis.best.scores), len(analysis.free)


def _difference(session: Session, pane: Canvas) -> Iterator[PaneText]:
    """Two lines, whether or not the test is in yet."""
    analysis = session.analysis
    if (
        not analysis.is_pooled
        or analysis.has_responses
        or len(analysis.groups) < 2
        or not analysis.free
        or session.selected not in analysis.free
    ):
        return
    words = if_ready(
        lambda: difference_in_words(
            session.selected, differs(analysis, session.selected), are_errors_off=are_errors_off(analysis)
        )
    )
    verdict, bracket, p = (words or PENDING).rpartition(" (")
    first, *rest = pane.wrap(verdict or p, pane.width - 1)
    yield PaneText(first, Style.KEY, Need.ALWAYS)
    yield PaneText(" ".join([*rest, f"({p}" if bracket else ""]), Style.KEY, Need.ALWAYS)


def _highlight(session: Session, pane: Canvas, lines: Sequence[Row | PaneText]) -> None:
    """The line that is being explained. An error stands under its parameter."""
    label = session.selected if session.explained == ERROR else session.explained
    for index, line in enumerate(lines):
        if isinstance(line, Row):
            is_it = line.label == label or line.label.rpartition(" ")[0] == label
        elif label == GAUGE:
            is_it = line.need == Need.GAUGE
        else:
            is_it = line.style not in (Style.HAND, Style.BEST) and line.text.startswith(f"{label} ")
        if is_it:
            pane.region(0, index + (session.explained == ERROR), pane.width, 1).styles[:] = Style.SELECTED
            return


def shown_best(session: Session) -> GroupFit | None:
    return if_ready(lambda: session.analysis.best) if session.workspace.look.show_best else None


def hand_figures(session: Session) -> dict[str, str]:
    """Each value with digits enough to show a step of it. Empty while there are no values yet."""
    hand_model = session.hand_model
    try:
        values = hand_model.values
        steps = {name: step_of(hand_model, name, session.screen.plot_rows) for name in values}
    except Pending:
        return {}
    return {
        name: number(
            0 if abs(value) < 1e-10 * steps[name] else value,
            min(digits_to_show(value, steps[name]), _most_digits(session)),
        )
        for name, value in values.items()
    }


def pane_scores(
    session: Session, subset: Subset, hand: Scores | None, best: Scores | None, free: int | None
) -> Iterator[Row]:
    """With `free`, the count of parameters, the spread is S; without, RMSE."""
    size = max(map(abs, subset.y_range))
    constant = (
        if_ready(lambda: session.hand_model.values.get(session.analysis.model.constant or "", 0.0)) or 0.0
    )

    objective = session.analysis.objective
    rows = score_rows(objective, free or 0, max(size, 0.01 * abs(constant)))
    del rows["s" if free is None else "rmse"]
    trend = _trend(session, subset, hand.root_loss if hand else None)
    for field, row in shown_scores(session, rows).items():
        yield Row(
            f"{row.label} {trend}" if field == objective.loss_field else row.label,
            row.text(hand) if hand else PENDING,
            row.text(best) if best else _absent_best(session),
        )


def shown_scores(session: Session, rows: dict[str, ScoreRow]) -> dict[str, ScoreRow]:
    """A lesson names any loss sse, and either spread s."""
    parts = {session.analysis.objective.loss_field: "sse", "rmse": "s"}
    return {field: row for field, row in rows.items() if session.stage.shows(parts.get(field, field))}


def _absent_best(session: Session) -> str:
    if not session.workspace.look.show_best:
        return ""
    return "none" if refusal(lambda: session.analysis.best) else PENDING


def _trend(session: Session, subset: Subset, loss: float | None) -> str:
    """Which way the error went at its last change."""
    key = "trend", session.analysis.fit_key, session.analysis.rows.side_of(subset)
    before, arrow = session.screen.trends.get(key, (loss, ""))
    if loss is not None:
        if before is not None and abs(loss - before) > 1e-12 * before:
            up, down = ("(+)", "(-)") if session.screen.seven_bit else ("↑", "↓")
            arrow = down if loss < before else up
        if len(session.screen.trends) > 8:
            session.screen.trends.clear()
        session.screen.trends[key] = loss, arrow
    return str(arrow)


def _equation(session: Session, pane: Canvas, figures: dict[str, str]) -> Iterator[PaneText]:
    """It gets the lines that it could ever need, so that the rows below do not jump as it changes."""
    model = session.analysis.model
    if model.system:  # names tell more here than numbers, and each equation starts a line
        lines = [line for each in model.text.split("; ") for line in _equation_lines(pane, each)]
    else:
        lines = [*_equation_lines(pane, model.write(figures) if figures else model.text)]
        longest = len(model.write(dict.fromkeys(model.parameters, "0" * 8))) + 3
        lines += [""] * (math.ceil(longest / max(pane.width - 4, 1)) - len(lines))
    for index, line in enumerate(lines):
        yield PaneText(line, Style.HAND, Need.EQUATION if index < 2 else Need.LONG_EQUATION)


def _equation_lines(pane: Canvas, equation: str) -> Sequence[str]:
    """A product that is wider than the pane breaks after * or /, since half a number reads as another."""
    width = max(pane.width - 1, 1)
    if all(len(word) <= width for word in equation.split()):
        return pane.wrap(equation, width)
    return re.findall(rf".{{1,{width}}}(?:$|(?<=[ */]))|.{{{width}}}", equation)


def _components(session: Session, pane: Canvas, fold: FoldedSum) -> Iterator[PaneText]:
    """They stand in for an equation that would be too long to read."""
    yield PaneText(session.analysis.model.preset, Style.HAND, Need.DETAIL)
    for text, style in component_lines(session, fold, pane.width - 1):
        yield PaneText(text, style, Need.ALWAYS)


def shows_gauge(session: Session) -> bool:
    """It would give away an r that is to be guessed."""
    look = session.workspace.look
    return session.stage.shows("gauge") and not (look.hide_gauge or look.hide_r)


def _gauge(session: Session, pane: Canvas, hand: Scores | None, best: Scores | None) -> Iterator[PaneText]:
    """How near your loss is to the least there is. The bar is the one as a share of the other."""
    if not shows_gauge(session):
        return
    if hand is None or best is None or hand.root_loss is None or best.root_loss is None:
        yield PaneText(need=Need.GAUGE)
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
    yield PaneText(f"{'━' * filled}{'╌' * (cells - filled)} {words:>16}", Style.GUIDE, Need.GAUGE)


def _parameter_rows(
    session: Session, figures: dict[str, str], best: GroupFit | None, fold: FoldedSum | None
) -> list[Row]:
    """For each parameter, its row, and one below for its state and its error."""
    analysis, hand_model = session.analysis, session.hand_model
    found = if_ready(lambda: intervals(analysis).parameters) if best else None
    rows = []
    for name in (fold or analysis.model).parameters:
        is_selected = name == session.selected
        theirs = (
            number(best.values[name], _best_digits(session, name, best)) if best else _absent_best(session)
        )
        mine = PENDING if not figures or (name in hand_model.auto and not hand_model.final) else figures[name]
        rows.append(Row(name, mine, theirs, Style.BOLD if is_selected else Style.PLAIN))
        state = "fixed" if name in analysis.fixed else "auto" if name in hand_model.auto else ""
        state = "shared" if name in analysis.shared and not analysis.has_responses else state
        error = best.stderr.get(name) if best and session.stage.shows("errors") else None
        if state or error is not None:
            need = Need.ALWAYS if state else Need.DETAIL if is_selected else Need.OTHER_ERRORS
            text = "at bound" if best and name in best.at_bound else spread(error, (found or {}).get(name))
            rows.append(Row("", state, text, Style.DIM, need))
    return rows


def _derived_rows(session: Session, best: GroupFit | None, fold: FoldedSum | None) -> list[Row]:
    """Those that the user asked for stay longest when room is short."""
    model = session.analysis.model
    if not model.derived:
        return []
    values = if_ready(lambda: session.hand_model.derived)
    found = if_ready(lambda: intervals(session.analysis).derived) if best else None
    at_best = derived_values(model, best.values, session.analysis.part.s) if best else None
    asked = " ".join(model.clauses[model.preset_clauses :])
    rows = []
    for name in (each.name for each in model.derived):
        is_asked = f"{name} =" in asked or f"{name}=" in asked
        if fold and name not in fold.derived and not is_asked:
            continue
        error = found[name].stderr if found else None
        digits = min(digits_to_show(at_best[name], error), _most_digits(session)) if at_best else 4
        theirs = number(at_best[name], digits) if at_best else _absent_best(session)
        need = Need.DETAIL if is_asked else Need.EQUATION
        rows.append(Row(name, number(values[name], digits) if values else PENDING, theirs, Style.GUIDE, need))
        if best and best.noise and session.stage.shows("errors"):
            rows.append(Row("", "", spread(error, (found or {}).get(name)), Style.DIM, Need.OTHER_ERRORS))
    return rows


def _contrast_rows(session: Session, best: GroupFit | None) -> Iterator[Row]:
    """Quantities that compare groups, such as a ratio. Only the fit of all groups together has them."""
    if not best or not session.analysis.is_pooled or not session.analysis.model.contrasts:
        return
    found = if_ready(lambda: contrasts(session.analysis))
    for name in (each.name for each in session.analysis.model.contrasts):
        value, error = "none" if refusal(lambda: contrasts(session.analysis)) else PENDING, None
        if found:
            error = found[name].stderr
            digits = min(digits_to_show(found[name].value, error), _most_digits(session))
            value = number(found[name].value, digits)
        yield Row(name, "", value, Style.GUIDE, Need.DETAIL)
        yield Row("", "", spread(error, (found or {}).get(name)), Style.DIM, Need.DETAIL)


def pane_checks(analysis: Analysis) -> list[Note]:
    """Those that are in so far: of this group's residuals and intervals, and of the groups together."""
    return [
        *(if_ready(lambda: checks(analysis)) or ()),
        *(if_ready(lambda: intervals(analysis).notes) or ()),
        *((if_ready(lambda: pooling_checks(analysis)) or ()) if analysis.is_pooled else ()),
    ]


def _checks(session: Session, pane: Canvas, best: GroupFit | None) -> Iterator[PaneText]:
    """They are about the best fit, so they wait until that is shown."""
    if best and session.stage.shows("checks") and (found := pane_checks(session.analysis)):
        names = dict.fromkeys(_CHECK_NAMES.get(each.kind, each.kind) for each in found)
        line = f"! {', '.join(names)}: see view 5"
        if pane.measure(line) >= pane.width:
            line = f"! {counted(len(found), 'check')}: see view 5"
        yield PaneText(line, Style.NOTE, Need.DETAIL)


def _step_row(session: Session) -> Iterator[Row]:
    if session.analysis.model.parameters:
        step = if_ready(lambda: step_of(session.hand_model, session.selected, session.screen.plot_rows))
        yield Row("step", number(step) if step else PENDING, style=Style.DIM)


def _most_digits(session: Session) -> int:
    """A line's two values may be as long as they need. Many long ones would squeeze the plot."""
    return 15 if session.screen.width >= 120 or len(session.analysis.model.parameters) <= 2 else 8


def _best_digits(session: Session, name: str, best: GroupFit) -> int:
    """Enough for its error, and no fewer than yours has, so that equal values look equal."""
    error, step = (
        best.stderr.get(name),
        if_ready(lambda: step_of(session.hand_model, name, session.screen.plot_rows)),
    )
    return min(
        max(digits_to_show(best.values[name], change) for change in (error, step)), _most_digits(session)
    )


def _notes(session: Session) -> Iterator[PaneText]:
    analysis = session.analysis
    low, high = analysis.rows.train.y_range
    digits = digits_to_show(high, (high - low) / 100)
    if session.stage.shows("range"):
        yield PaneText(f"y spans {number(low, digits)} to {number(high, digits)}", need=Need.NOTE)
    if (x := analysis.binding.x) and x.clock:
        yield PaneText(f"x is in {x.unit}", need=Need.DETAIL)
    if not session.stage.shows("r"):
        return
    if session.workspace.look.hide_r:
        yield PaneText(f"r is hidden: {remedy('guess')}", need=Need.DETAIL)
    elif analysis.model.slope and (r := if_ready(lambda: analysis.r)) is not None:  # it measures only a line
        yield PaneText(f"r {number(r, 4 if abs(r) < 0.9999 else 7)} {strength(r)}", need=Need.NOTE)
