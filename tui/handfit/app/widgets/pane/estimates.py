"""The pane's parameters and derived quantities, each with how uncertain it is."""

from collections.abc import Iterator, Sequence
from functools import partial

from handfit.analysis.cache import Pending, if_ready, refusal
from handfit.analysis.results.uncertainty import contrasts, intervals
from handfit.app.state.session import Session
from handfit.app.widgets.pane.lines import ERROR, PENDING, Need, PaneLine
from handfit.digits import digits_to_show, number
from handfit.fitting import Estimate, derived_values
from handfit.model import Component
from handfit.plot.canvas import Style
from handfit.plot.captions import asked_names

_LOPSIDED = 4 / 3  # the ratio of an interval's arms beyond which a standard error misleads


def hand_figures(session: Session) -> dict[str, str]:
    """Each value with digits enough to show a step of it. Empty while there are no values yet."""

    def figure(value: float, step: float) -> str:
        return number(0 if abs(value) < 1e-10 * step else value, _digits(session, value, step))

    try:
        return {name: figure(each, session.step_of(name)) for name, each in session.hand_model.values.items()}
    except Pending:
        return {}


def absent_best(session: Session) -> str:
    if not session.workspace.look.show_best:
        return ""
    return "none" if refusal(lambda: session.analysis.best) else PENDING


def parameter_lines(session: Session, names: Sequence[str], figures: dict[str, str]) -> Iterator[PaneLine]:
    """For each parameter, its line, and one below for its state and its error."""
    analysis, hand_model, best = session.analysis, session.hand_model, session.shown_best
    found = (best and if_ready(lambda: intervals(analysis).parameters)) or {}
    for name in names:
        is_selected, error = name == session.selected, best.stderr.get(name) if best else None
        mine = PENDING if not figures or (name in hand_model.auto and not hand_model.final) else figures[name]
        if best:  # with no fewer digits than yours, so that equal values look equal
            step = if_ready(partial(session.step_of, name))
            theirs = number(best.values[name], _digits(session, best.values[name], error, step))
        else:
            theirs = absent_best(session)
        yield PaneLine(name, mine, theirs, style=Style.BOLD if is_selected else Style.PLAIN, topic=name)
        state = "fixed" if name in analysis.fixed else "auto" if name in hand_model.auto else ""
        state = "shared" if name in analysis.shared and not analysis.has_responses else state
        error = error if session.stage.shows("errors") else None
        if state or error is not None:
            need = Need.ALWAYS if state else Need.DETAIL if is_selected else Need.OTHER_ERRORS
            text = "at bound" if best and name in best.at_bound else spread(error, found.get(name))
            topic = ERROR if is_selected and error else ""
            yield PaneLine("", state, text, style=Style.DIM, need=need, topic=topic)


def derived_lines(session: Session, opened: Component | None) -> Iterator[PaneLine]:
    """Those that the user asked for stay longest when room is short.

    Of a sum's, only the opened ones show.
    """
    model, best = session.analysis.model, session.shown_best
    if not model.derived:
        return
    values = if_ready(lambda: session.hand_model.derived)
    found = (best and if_ready(lambda: intervals(session.analysis).derived)) or {}
    at_best = derived_values(model, best.values, session.analysis.part.s) if best else None
    asked = asked_names(model)
    folded = {name for each in model.components if opened and each is not opened for name in each.derived}
    for name in (each.name for each in model.derived if each.name not in folded - asked):
        error = found[name].stderr if found else None
        digits = _digits(session, at_best[name], error) if at_best else 4
        mine = number(values[name], digits) if values else PENDING
        theirs = number(at_best[name], digits) if at_best else absent_best(session)
        need = Need.DETAIL if name in asked else Need.EQUATION
        yield PaneLine(name, mine, theirs, style=Style.GUIDE, need=need, topic=name)
        if best and best.noise and session.stage.shows("errors"):
            yield PaneLine(best=spread(error, found.get(name)), style=Style.DIM, need=Need.OTHER_ERRORS)


def contrast_lines(session: Session) -> Iterator[PaneLine]:
    """Quantities that compare groups, such as a ratio. Only the fit of all groups together has them."""
    analysis = session.analysis
    for name in (each.name for each in analysis.model.contrasts if analysis.is_pooled and session.shown_best):
        value, error = "none" if refusal(lambda: contrasts(analysis)) else PENDING, ""
        if each := (if_ready(lambda: contrasts(analysis)) or {}).get(name):
            value = number(each.value, _digits(session, each.value, each.stderr))
            error = spread(each.stderr, each)
        yield PaneLine(name, best=value, style=Style.GUIDE, need=Need.DETAIL)
        yield PaneLine(best=error, style=Style.DIM, need=Need.DETAIL)


def _digits(session: Session, value: float, *changes: float | None) -> int:
    """Enough to show each change. A line's two values may be long; many long ones would squeeze the plot."""
    most = 15 if session.screen.width >= 120 or len(session.analysis.model.parameters) <= 2 else 8
    return min(max(digits_to_show(value, change) for change in changes), most)


def is_symmetric(estimate: Estimate) -> bool:
    low, high = estimate.ci95 or (None, None)
    if low is None or high is None:
        return False
    shorter, longer = sorted((estimate.value - low, high - estimate.value))
    return longer <= _LOPSIDED * shorter or longer <= 1e-9 * abs(estimate.value)


def _end(end: float, value: float) -> str:
    """Three digits, or as many as tell it from the estimate."""
    return number(end, digits_to_show(end, abs(end - value) / 100) - 1)


def spread(error: float | None, estimate: Estimate | None) -> str:
    """± the standard error, unless the 95% interval is known to be lopsided or open."""
    if error is None:
        return ""
    if estimate is None or is_symmetric(estimate):
        return f"± {number(error, 2)}"
    if estimate.ci95 is None:
        return "no interval"
    low, high = (None if end is None else _end(end, estimate.value) for end in estimate.ci95)
    if low is None:
        return "95%: unbounded" if high is None else f"95%: up to {high}"
    return f"95%: {low} or more" if high is None else f"95%: {low} to {high}"
