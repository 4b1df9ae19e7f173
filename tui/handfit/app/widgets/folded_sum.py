"""A sum in the pane: a line for each component, of which only the selected one is opened."""

from dataclasses import dataclass

from handfit.analysis.cache import if_ready
from handfit.app.state.session import Session
from handfit.digits import digits_to_show, number
from handfit.fitting import derived_values
from handfit.model import Component, Model, Values
from handfit.plot.canvas import Style

_MOST_UNFOLDED = 6  # parameters
_OTHER_ROWS = 15  # of the pane, besides the components' lines
_PEAK_COLUMNS = ("center", "fwhm", "area")


@dataclass(frozen=True)
class FoldedSum:
    components: tuple[Component, ...]
    opened: Component
    parameters: tuple[str, ...]  # those that get a row of their own
    derived: tuple[str, ...]
    room: int  # for the components' lines


def folded_sum(session: Session, height: int) -> FoldedSum | None:
    """None for a model that is short enough to show whole."""
    model = session.analysis.model
    if not model.components or len(model.parameters) <= _MOST_UNFOLDED:
        return None
    opened = next(each for each in model.components if session.selected in each.parameters)
    has_room = height >= _OTHER_ROWS + len(model.components) + 2 * len(model.parameters)
    others = {name for each in model.components if each is not opened for name in each.derived}
    return FoldedSum(
        model.components,
        opened,
        parameters=model.parameters if has_room else opened.parameters,
        derived=tuple(each.name for each in model.derived if each.name not in others),
        room=max(height - _OTHER_ROWS, 2),
    )


def component_lines(session: Session, fold: FoldedSum, width: int) -> list[tuple[str, Style]]:
    """In your values, so that a nudge shows at once what it does to an area."""
    values = if_ready(lambda: _with_derived(session.analysis.model, session.hand_model.values))
    cell, place = min((width - 4) // 3, 14), fold.components.index(fold.opened)
    first = max(min(place - fold.room // 2, len(fold.components) - fold.room), 0)
    peaks, lines = [each for each in fold.components if each.is_peak], []
    if peaks:
        lines.append((_in_columns("peak", _PEAK_COLUMNS, width, cell), Style.DIM))
    for each in fold.components[first : first + fold.room]:
        if each.is_peak:
            label = each.label if width - 3 * cell > len(each.label) else str(peaks.index(each) + 1)
            text = _in_columns(label, _peak_cells(each, values) if values else ("…",) * 3, width, cell)
        else:
            figures = [f"{name} {number(values[name])}" for name in each.parameters] if values else []
            text = f"{each.label}: {', '.join(figures)}"
        lines.append((text, Style.KEY if each is fold.opened else Style.PLAIN))
    if hidden := max(len(fold.components) - fold.room, 0):
        lines.append((f"Tab reaches {hidden} more", Style.DIM))
    return lines


def _with_derived(model: Model, values: Values) -> Values:
    return {**values, **derived_values(model, values)}


def _peak_cells(peak: Component, values: Values) -> tuple[str, ...]:
    center, fwhm, area = (values.get(peak.names.get(name, "")) for name in _PEAK_COLUMNS)
    digits = min(digits_to_show(center or 0, (fwhm or 0) / 100), 7)
    return tuple(
        "" if each is None else number(each, n) for each, n in ((center, digits), (fwhm, 4), (area, 4))
    )


def _in_columns(label: str, cells: tuple[str, ...], width: int, cell: int) -> str:
    return label.ljust(width - len(cells) * cell) + "".join(f" {each}".rjust(cell) for each in cells)
