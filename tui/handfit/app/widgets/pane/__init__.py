"""The stats pane: the equation, the parameters and the scores, yours beside the best."""

import math
from collections.abc import Iterable

from handfit.analysis.cache import if_ready
from handfit.app.state.session import Session
from handfit.app.state.stage import PANE_PARTS
from handfit.app.widgets.pane.estimates import contrast_lines, derived_lines, hand_figures, parameter_lines
from handfit.app.widgets.pane.formula import formula_lines, listed_parameters, opened_component
from handfit.app.widgets.pane.lines import GAP, PENDING, Need, PaneLine, fitted_in
from handfit.app.widgets.pane.scores import (
    best_scores,
    difference_lines,
    gauge_lines,
    remark_lines,
    score_lines,
    your_scores,
)
from handfit.digits import number
from handfit.fitting import Scores
from handfit.plot.canvas import Canvas, Style
from handfit.text import counted

_FIGURE_WIDTH = 9
_NARROWEST_PLOT = 24
_LEAST_CORNER = 10  # rows, for a plot under the pane


class _Pane:
    """Its figures set its width, and its texts are then cut to that."""

    def __init__(self, session: Session, body: Canvas) -> None:
        analysis, best, shows = session.analysis, session.shown_best, session.stage.shows
        train, figures, opened = analysis.rows.train, hand_figures(session), opened_component(session)
        hand, (lowest, free) = your_scores(session), best_scores(analysis)
        names = listed_parameters(analysis.model, opened, body.height) if shows("parameters") else ()
        parameters = [*parameter_lines(session, names, figures)]
        derived = [*derived_lines(session, opened), *contrast_lines(session)] if shows("derived") else []
        scores = [*score_lines(session, train, hand, lowest if best else None, free)]
        width, self.column = _widths(body, [*parameters, *derived, *scores])
        self.canvas = pane = body.region(body.width - width, 0, width - 1, body.height)

        has_yours = shows("yours") and not (best and _is_at_best(session, hand, lowest))
        formula = formula_lines(session, figures, pane)
        header = [_header(session)] if parameters or derived or scores else []
        above = [*(formula if shows("equation") else ()), GAP, *header]
        below = [
            *(_step_lines(session, has_yours) if shows("step") else ()),
            *derived,
            *difference_lines(session, pane),
            GAP,
            *([_all_groups(session)] if analysis.is_pooled and lowest else []),
            *scores,
            *gauge_lines(session, pane, hand, lowest),
            GAP,
            *remark_lines(session, pane),
        ]
        self.above, self.parameters, self.below = (
            lines if has_yours else [each.without_yours() for each in lines]
            for lines in (above, parameters, below)
        )


def beside_pane(session: Session, body: Canvas) -> tuple[Canvas, Canvas | None]:
    """Draws the pane on the right. Returns the room to its left, and on a large terminal that under it."""
    if not any(map(session.stage.shows, PANE_PARTS)):
        return body, None
    pane = _Pane(session, body)
    lines = fitted_in(pane.above, pane.parameters, pane.below, body.height)
    for row, line in enumerate(lines):
        line.draw(pane.canvas, row, pane.column)
    if session.explained and session.explained in (shown := [each.topic for each in lines]):
        pane.canvas.styles[shown.index(session.explained) :][:1] = Style.SELECTED
    room, under = body.split_columns(body.width - pane.canvas.width - 1)
    top = max(len(lines) + 1, 2 * body.height // 5)  # so that it seldom jumps as the pane gains a line
    has_corner = session.screen.is_large and body.height - top >= _LEAST_CORNER
    return room.split_columns(room.width - 1)[0], under.split_rows(top)[1] if has_corner else None


def topics(session: Session) -> list[str]:
    """What can be described, from the top."""
    pane = _Pane(session, Canvas.blank(session.screen.width, session.screen.page_rows))
    return list(dict.fromkeys(each.topic for each in (*pane.parameters, *pane.below) if each.topic))


def _widths(body: Canvas, lines: list[PaneLine]) -> tuple[int, int]:
    """Of the pane, and of a column of figures."""
    figures = (text for line in lines if line.text for text in (line.hand, line.best))
    column = max([_FIGURE_WIDTH, *map(body.measure, figures)]) + 1
    labels = min(max([10, *(body.measure(line.text) for line in lines)]), max(body.width // 5, 10))
    width = max(labels + 2 * column + 2, 3 * body.width // 10)
    if body.width - width < _NARROWEST_PLOT:
        width = body.width
    return width, max(column, (width - 1 - labels) // 3)


def _header(session: Session) -> PaneLine:
    analysis, best = session.analysis, session.shown_best
    used, total = len(analysis.rows.train), len(analysis.table)
    count = counted(total, "row") if used == total else f"{used:,} of {total:,}"
    theirs = "doubtful" if best and not best.trusted else "best" if session.workspace.look.show_best else ""
    return PaneLine(analysis.group.name if analysis.is_grouped else count, "yours", theirs, is_header=True)


def _step_lines(session: Session, has_yours: bool) -> Iterable[PaneLine]:
    if session.analysis.model.parameters:
        step = if_ready(lambda: number(session.step_of(session.selected))) or PENDING
        yield PaneLine("step", step, "" if has_yours else step, style=Style.DIM)


def _all_groups(session: Session) -> PaneLine:
    analysis = session.analysis
    text = f"all {'curves' if analysis.has_responses else 'groups'}{', weighed' * analysis.has_own_scatters}"
    return PaneLine(text, style=Style.DIM, need=Need.DETAIL)


def _is_at_best(session: Session, hand: Scores | None, best: Scores | None) -> bool:
    """A shared fit's scores are of all its groups, and you may have moved another."""
    if not if_ready(lambda: session.hand_model.is_best):
        return False
    if not session.analysis.is_pooled or not session.workspace.hand.values:
        return True
    return bool(hand and best and math.isclose(hand.root_loss or 0, best.root_loss or 0, rel_tol=1e-12))
