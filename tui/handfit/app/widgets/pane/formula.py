"""The head of the pane: the equation, or for a long sum a line for each component."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from handfit.analysis.cache import if_ready
from handfit.app.state.session import Session
from handfit.app.widgets.pane.lines import PENDING, Need, PaneLine
from handfit.app.widgets.scrolling import around
from handfit.digits import digits_to_show, number
from handfit.model import Component, Model, Values
from handfit.plot.canvas import Canvas, Style

_MOST_UNFOLDED = 6  # parameters
_OTHER_ROWS = 15  # of the pane, besides the components' lines
_PEAK_COLUMNS = ("center", "fwhm", "area")


def opened_component(session: Session) -> Component | None:
    """That of the selected parameter, if the model is a sum that is too long to show whole."""
    model = session.analysis.model
    is_long = len(model.parameters) > _MOST_UNFOLDED
    return next((each for each in model.components if is_long and session.selected in each.parameters), None)


def listed_parameters(model: Model, opened: Component | None, height: int) -> tuple[str, ...]:
    has_room = height >= _OTHER_ROWS + len(model.components) + 2 * len(model.parameters)
    return opened.parameters if opened and not has_room else model.parameters


def formula_lines(session: Session, figures: dict[str, str], pane: Canvas) -> Iterator[PaneLine]:
    if opened := opened_component(session):
        return _component_lines(session, opened, pane)
    return _equation_lines(session.analysis.model, figures, pane)


def _equation_lines(model: Model, figures: dict[str, str], pane: Canvas) -> Iterator[PaneLine]:
    """It gets the lines that it could ever need, so that the rows below do not jump as it changes."""
    if model.system:  # names tell more here than numbers, and each equation starts a line
        lines = [line for each in model.text.split("; ") for line in _wrapped(pane, each)]
    else:
        lines = [*_wrapped(pane, model.write(figures) if figures else model.text)]
        lines += [""] * (math.ceil(_longest(model) / max(pane.width - 4, 1)) - len(lines))
    for index, line in enumerate(lines):
        yield PaneLine(line, style=Style.HAND, need=Need.EQUATION if index < 2 else Need.LONG_EQUATION)


@lru_cache(maxsize=1)
def _longest(model: Model) -> int:
    return len(model.write(dict.fromkeys(model.parameters, "0" * 8))) + 3


def _wrapped(pane: Canvas, equation: str) -> Sequence[str]:
    """A product that is wider than the pane breaks after * or /, since half a number reads as another."""
    width = max(pane.width - 1, 1)
    if all(len(word) <= width for word in equation.split()):
        return pane.wrap(equation, width)
    return re.findall(rf".{{1,{width}}}(?:$|(?<=[ */]))|.{{{width}}}", equation)


def _component_lines(session: Session, opened: Component, pane: Canvas) -> Iterator[PaneLine]:
    """In your values, so that a nudge shows at once what it does to an area."""
    model, width = session.analysis.model, pane.width - 1
    values = if_ready(lambda: {**session.hand_model.values, **session.hand_model.derived})
    peaks, cell = [each for each in model.components if each.is_peak], min((width - 4) // 3, 14)

    def in_columns(label: str, cells: Sequence[str]) -> str:
        return label.ljust(width - 3 * cell) + "".join(f" {each}".rjust(cell) for each in cells)

    yield PaneLine(model.preset, style=Style.HAND, need=Need.DETAIL)
    if peaks:
        yield PaneLine(in_columns("peak", _PEAK_COLUMNS), style=Style.DIM)
    room = max(pane.height - _OTHER_ROWS, 2)
    for each in model.components[around(model.components.index(opened), len(model.components), room)]:
        if each.is_peak:
            label = each.label if width - 3 * cell > len(each.label) else str(peaks.index(each) + 1)
            text = in_columns(label, _peak_cells(each, values) if values else [PENDING] * 3)
        else:
            figures = [f"{name} {number(values[name])}" for name in each.parameters] if values else []
            text = f"{each.label}: {', '.join(figures)}"
        yield PaneLine(text, style=Style.KEY if each is opened else Style.PLAIN)
    if len(model.components) > room:
        yield PaneLine(f"Tab reaches {len(model.components) - room} more", style=Style.DIM)


def _peak_cells(peak: Component, values: Values) -> list[str]:
    center, fwhm, area = (values.get(peak.names.get(name, "")) for name in _PEAK_COLUMNS)
    digits = min(digits_to_show(center or 0, (fwhm or 0) / 100), 7)
    return ["" if each is None else number(each, n) for each, n in ((center, digits), (fwhm, 4), (area, 4))]
