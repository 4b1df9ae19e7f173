"""The stats pane: the equation, the parameters and the scores, yours beside the best."""

from collections.abc import Iterator
from dataclasses import dataclass

from handfit.analysis.cache import Pending, if_ready, refusal
from handfit.analysis.hand.nudge import step_of
from handfit.analysis.rows.subset import Subset
from handfit.app.state.session import Session
from handfit.digits import digits_to_show, number
from handfit.fitting import Fit, Scores
from handfit.plot.canvas import Canvas, Style
from handfit.plot.scene import BEST_LEGEND, HAND_LEGEND
from handfit.report.score_rows import score_rows
from handfit.report.sentences import strength

PENDING = "…"

_FIGURE_WIDTH = 9
_NARROWEST_PLOT = 24


@dataclass(frozen=True)
class Row:
    label: str
    hand: str = ""
    best: str = ""
    style: Style = Style.PLAIN


def beside_pane(session: Session, body: Canvas) -> Canvas:
    """Draws the pane on the right, and returns the room that is left for a plot."""
    analysis = session.analysis
    train, best = analysis.rows.train, shown_best(session)
    figures = hand_figures(session)
    parameters = _parameter_rows(session, figures, best)
    free = len(analysis.free)
    scores = list(
        pane_scores(
            session,
            train,
            if_ready(lambda: session.hand_model.scores(train)),
            best.scores if best else None,
            free,
        )
    )
    rows = [*(row for group in parameters for row in group), *scores]
    column = max(_FIGURE_WIDTH, *(body.measure(text) for row in rows for text in (row.hand, row.best))) + 1
    names = min(max(10, *(body.measure(row.label) for row in rows)), max(body.width // 5, 10))
    width = min(names + 2 * column + 2 + max(body.width - 100, 0) // 10, body.width)
    if body.width - width < _NARROWEST_PLOT:
        width = body.width
    pane = body.region(body.width - width, 0, width - 1, body.height)

    notes = list(_notes(session))
    equation = pane.wrap(analysis.model.write(figures) if figures else analysis.model.text, pane.width - 1)
    spare = pane.height - len(scores) - len(notes) - 5
    # The equation gets the lines that it could ever need, so that the rows below do not jump as it changes.
    wanted = -(
        -(len(analysis.model.write(dict.fromkeys(analysis.model.parameters, "0" * 8))) + 3)
        // max(pane.width - 4, 1)
    )
    lines = min(max(wanted, len(equation)), max(spare - sum(map(len, parameters)), 2), max(spare, 0))
    for index, line in enumerate(equation[:lines]):
        cut = index == lines - 1 and len(equation) > lines
        pane.put(1, index, " ".join(equation[index:]) if cut else line, Style.HAND)
    crowded = (
        len(analysis.binding.response.label) > body.width - width - 28
    )  # the plot has no room for a legend
    mine, theirs = (f"{key[0]} {key[1]}" if crowded else key[1] for key in (HAND_LEGEND, BEST_LEGEND))
    header = Row("", mine, theirs if session.workspace.look.show_best else "", Style.DIM)
    table = [header, *_fitted_in(parameters, session, max(spare - lines, 1)), Row(""), *scores]
    for index, row in enumerate(table, lines + (spare > 0)):
        draw_row(pane, index, row, column)
    for index, note in enumerate(notes, lines + len(table) + 2):
        pane.put(1, index, note)
    return body.region(0, 0, body.width - width - 1, body.height)


def draw_row(canvas: Canvas, y: int, row: Row, column: int) -> None:
    selected = row.style == Style.BOLD
    canvas.put(0, y, "▸" if selected else "", Style.HAND)
    canvas.put(1, y, row.label, row.style, canvas.width - 2 * column - 1)
    canvas.put_right(canvas.width - column, y, row.hand, row.style)
    canvas.put_right(canvas.width, y, row.best, Style.DIM if row.style == Style.DIM else Style.BEST)


def shown_best(session: Session) -> Fit | None:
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
    for field, row in rows.items():
        yield Row(
            f"{row.label} {trend}" if field == objective.loss_field else row.label,
            row.text(hand) if hand else PENDING,
            row.text(best) if best else _absent_best(session),
        )


def _absent_best(session: Session) -> str:
    if not session.workspace.look.show_best:
        return ""
    return "none" if refusal(lambda: session.analysis.best) else PENDING


def _trend(session: Session, subset: Subset, loss: float | None) -> str:
    """Which way the error went at its last change."""
    key = "trend", session.analysis.fit_key, session.analysis.name_of(subset)
    before, arrow = session.screen.trends.get(key, (loss, ""))
    if loss is not None:
        if before is not None and abs(loss - before) > 1e-12 * before:
            up, down = ("(+)", "(-)") if session.screen.seven_bit else ("↑", "↓")
            arrow = down if loss < before else up
        if len(session.screen.trends) > 8:
            session.screen.trends.clear()
        session.screen.trends[key] = loss, arrow
    return str(arrow)


def _parameter_rows(session: Session, figures: dict[str, str], best: Fit | None) -> list[list[Row]]:
    """For each parameter, its row, and one below for its state and its error."""
    analysis, hand_model = session.analysis, session.hand_model
    groups = []
    for name in analysis.model.parameters:
        error = best.stderr.get(name) if best else None
        theirs = (
            number(best.values[name], _best_digits(session, name, best)) if best else _absent_best(session)
        )
        mine = PENDING if not figures or (name in hand_model.auto and not hand_model.final) else figures[name]
        state = "fixed" if name in analysis.fixed else "auto" if name in hand_model.auto else ""
        below = Row("", state, f"± {number(error, 2)}" if error is not None else "", Style.DIM)
        style = Style.BOLD if name == session.selected else Style.PLAIN
        groups.append([Row(name, mine, theirs, style)])
        if below.hand or below.best:
            groups[-1].append(below)
    return groups


def _most_digits(session: Session) -> int:
    """A line's two values may be as long as they need. Many long ones would squeeze the plot."""
    return 15 if session.screen.width >= 120 or len(session.analysis.model.parameters) <= 2 else 8


def _best_digits(session: Session, name: str, best: Fit) -> int:
    """Enough for its error, and no fewer than yours has, so that equal values look equal."""
    error, step = (
        best.stderr.get(name),
        if_ready(lambda: step_of(session.hand_model, name, session.screen.plot_rows)),
    )
    return min(
        max(digits_to_show(best.values[name], change) for change in (error, step)), _most_digits(session)
    )


def _fitted_in(groups: list[list[Row]], session: Session, room: int) -> list[Row]:
    """The parameters and the step. Short of room, errors go first; then the list scrolls."""
    if not groups:
        return []
    chosen = session.analysis.model.parameters.index(session.selected)
    step = if_ready(lambda: step_of(session.hand_model, session.selected, session.screen.plot_rows))
    if sum(map(len, groups)) > room:
        groups = [
            group if index == chosen or group[-1].hand else group[:1] for index, group in enumerate(groups)
        ]
    rows = [row for group in groups for row in group]
    first = min(max(sum(map(len, groups[:chosen])) - (room - 1) // 2, 0), max(len(rows) - room, 0))
    place = f"{chosen + 1} of {len(groups)}" if len(rows) > room else ""
    return [*rows[first : first + room], Row("step", number(step) if step else PENDING, place, Style.DIM)]


def _notes(session: Session) -> Iterator[str]:
    analysis = session.analysis
    low, high = analysis.rows.train.y_range
    digits = digits_to_show(high, (high - low) / 100)
    yield f"y spans {number(low, digits)} to {number(high, digits)}"
    if (x := analysis.binding.x) and x.clock:
        yield f"x is in {x.unit}"
    if session.workspace.look.hide_r:
        yield "r is hidden: G to guess it"
    elif (r := if_ready(lambda: analysis.r)) is not None:
        yield f"r {number(r, 4 if abs(r) < 0.9999 else 7)} {strength(r)}"
