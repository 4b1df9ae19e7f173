"""One more peak in a sum, or one fewer. The others start from where they are."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from handfit.analysis.changes import with_model
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.arrays import Floats
from handfit.errors import FitError, InputError
from handfit.model import Definitions, EditedSum, Model, Values, find_preset, with_peak, without_peak
from handfit.workspace import Workspace

_MOST_ROWS = 20_000
_WIDTHS = {"width": 1.0, "sigma": 0.6, "gamma": 0.4}  # of the presets' peaks, in half widths at half height


class PeakChange(NamedTuple):
    workspace: Workspace
    x: float  # where the peak comes or goes


def has_peaks(model: Model) -> bool:
    if model.components:
        return any(each.is_peak for each in model.components)
    return bool(model.preset) and _is_peak(model.preset, model.own_presets)


@lru_cache  # a footer asks at every key, and finding a preset looks at the lab's file
def _is_peak(name: str, held: Definitions) -> bool:
    preset = find_preset(name, held)
    return preset is not None and preset.peak


def adding_peak(analysis: Analysis, at: float | None = None) -> PeakChange:
    """A peak that the user places steers the fit. One at the largest residual is only a start."""
    edited, values = with_peak(analysis.model), _present_values(analysis)
    x, residuals = _residuals_along_x(analysis, values)
    if at is None:
        heights = [curve[np.argmax(np.abs(curve))] for curve in _peak_curves(analysis.model, x, values)]
        sizes = residuals * np.sign(sum(heights)) if heights else np.abs(residuals)
        place = int(np.argmax(sizes))
    else:
        place = int(np.argmin(np.abs(x - at)))
    center, half_width = float(x[place]) if at is None else at, _half_width(x, residuals, place)
    own = {"center": center, "share": 0.5, **{name: share * half_width for name, share in _WIDTHS.items()}}
    start = {edited.added[name]: value for name, value in own.items() if name in edited.added}
    steer = at is not None or analysis.setup.steer
    return PeakChange(_with_sum(analysis, edited, values, added=start, steer=steer), center)


def removing_peak(analysis: Analysis, at: float | None = None, parameter: str = "") -> PeakChange:
    """The peak nearest to `at`, or else that of the parameter, or else the weakest."""
    model = analysis.model
    if not has_peaks(model):
        raise InputError("This model has no peak to remove.")
    values = _present_values(analysis)
    x = _residuals_along_x(analysis, values)[0]
    curves, peaks = _peak_curves(model, x, values), [each for each in model.components if each.is_peak]
    centers = [values.get(each.names.get("center", "")) for each in peaks] or [values.get("center")]
    places = [
        float(x[np.argmax(np.abs(curve))]) if center is None else center
        for center, curve in zip(centers, curves, strict=True)
    ]
    owners = [index for index, each in enumerate(peaks) if parameter in each.parameters]
    if at is not None:
        index = int(np.argmin(np.abs(np.array(places) - at)))
    else:
        index = owners[0] if owners else int(np.argmin(np.linalg.norm(curves, axis=1)))
    # Left to search everywhere, the fit would bring a strong peak back and drop a weaker one.
    steer = analysis.setup.steer or (len(peaks) > 1 and (at is not None or bool(owners)))
    workspace = _with_sum(analysis, without_peak(model, index), values, added={}, steer=steer)
    return PeakChange(workspace, places[index])


def _present_values(analysis: Analysis) -> Values:
    try:
        return analysis.best.values
    except FitError:
        return HandModel(analysis).when_final().values


def _residuals_along_x(analysis: Analysis, values: Values) -> tuple[Floats, Floats]:
    rows, model = analysis.rows.train, analysis.model
    if rows.x is None or analysis.binding.x is None:
        raise InputError("A peak needs a column for x. Choose one first.")
    if len(rows) > _MOST_ROWS:
        rows = rows.take(slice(None, None, len(rows) // _MOST_ROWS))
    assert rows.x is not None
    residuals = rows.sample.y - model.evaluate(rows.sample.variables, values)
    order = np.argsort(rows.x, kind="stable")
    return rows.x[order], np.nan_to_num(residuals[order], posinf=0, neginf=0)


def _peak_curves(model: Model, x: Floats, values: Values) -> list[Floats]:
    if model.components or not has_peaks(model):
        return [each.evaluate({"x": x}, values) for each in model.components if each.is_peak]
    return [model.evaluate({"x": x}, {**values, model.constant or "": 0.0})]


def _half_width(x: Floats, residuals: Floats, place: int) -> float:
    """Of the run of residuals about a place that reach half of its own."""
    low = np.flatnonzero(residuals * np.sign(residuals[place]) < abs(residuals[place]) / 2)
    left, right = low[low < place].max(initial=0), low[low > place].min(initial=len(x) - 1)
    return max(float(x[right] - x[left]) / 2, 2 * float(x[-1] - x[0]) / len(x))


def _with_sum(
    analysis: Analysis, edited: EditedSum, values: Values, *, added: Values, steer: bool
) -> Workspace:
    setup, renamed = analysis.setup, edited.renamed
    fixed = {renamed[name]: value for name, value in setup.fixed if name in renamed}
    earlier = tuple(renamed[name] for name in setup.fixed_before_split if name in renamed)
    workspace = with_model(analysis, edited.text).with_fixed(fixed).with_setup(fixed_before_split=earlier)
    workspace, after = workspace.with_look(show_best=True), analysis.of(workspace)
    if after.linear:
        return workspace
    start = {renamed[name]: float(value) for name, value in values.items() if name in renamed} | dict(added)
    if not fixed and edited.text == after.model.preset:  # no clause names a peak by its number
        start = _numbered_by_position(after.model, start)
    pairs = tuple((name, value) for name, value in start.items() if name in after.free)
    return replace(workspace, setup=replace(workspace.setup, start=pairs, steer=steer))


def _numbered_by_position(model: Model, start: Values) -> dict[str, float]:
    """A steered fit keeps the numbers that its start has."""
    peaks = [each for each in model.components if each.is_peak and each.names.get("center") in start]
    renamed: dict[str, str] = {}
    for shape in {each.preset for each in peaks}:
        alike = [each for each in peaks if each.preset == shape]
        for new, old in zip(alike, sorted(alike, key=lambda each: start[each.names["center"]]), strict=True):
            renamed |= {name: new.names[own] for own, name in old.names.items()}
    return {renamed.get(name, name): value for name, value in start.items()}
