"""Notes on estimates that are well found, but do not mean what their names suggest."""

import re
from collections.abc import Iterator

import numpy as np

from handfit.fitting.group_fit import GroupFit
from handfit.fitting.inference.estimates import derived_values
from handfit.fitting.sample import Sample
from handfit.model.tree import Binary, Call, Node, Parameter, Variable, divisors_of, parameters_of, walk
from handfit.notes import Note, Severity

_HALF_WAY = re.compile(r"(ec|ic|ed|ld|lc)_?\d\d\w*", re.IGNORECASE)  # a dose, which divides x


def notes_on_values(fit: GroupFit, sample: Sample) -> Iterator[Note]:
    if fit.linear or len(sample.variables) != 1:
        return
    (x,) = sample.variables.values()
    low, high = float(x.min()), float(x.max())
    outside = {name: fit.values[name] for name in _positions(fit) if not low <= fit.values[name] <= high}
    if outside := {
        name: at for name, at in outside.items() if low < high and not _is_threshold(fit, at, high - low)
    }:
        finding = "{values} is an extrapolation: it lies outside the rows, which span {low:4} to {high:4}"
        yield Note(
            "extrapolation",
            Severity.WARNING,
            finding,
            {"values": outside, "low": low, "high": high},
            "measure on both sides of it",
        )
    rows = sample.thinned(5_000).variables
    areas = {
        each.label: float(np.nansum(each.evaluate(rows, fit.values)))
        for each in fit.model.components
        if each.is_peak
    }
    if not areas and (area := derived_values(fit.model, fit.values).get("area")) is not None:
        areas = {"the curve": area}
    if dips := tuple(label for label, area in areas.items() if area < 0):
        is_mixed = len(dips) < len(areas)
        advice = "if peaks cannot be negative, drop it or give its height a bound" if is_mixed else ""
        yield Note(
            "dip",
            Severity.WARNING,
            "the area of {names} is negative, so it is a dip and no peak",
            {"names": dips},
            advice,
        )


@np.errstate(all="ignore")
def _is_threshold(fit: GroupFit, x: float, span: float) -> bool:
    """Whether the curve begins there, as (x - x0)^b does, so that no row could lie on its other side."""
    (key,), step = fit.model.variables, 1e-6 * min(span, abs(x))
    return bool(np.isnan(fit.curve({key: np.array([x - step, x + step])})).any())


def _positions(fit: GroupFit) -> list[str]:
    """Those that x is measured from, but for a wave's or a pole's, which may well lie outside; and doses."""
    nodes = list(walk(fit.design.nonlinear_tree))
    divisors = set(divisors_of(fit.design.nonlinear_tree))
    origins = {name for each in nodes if each not in divisors and (name := _origin(each))}
    origins &= fit.structure.positions
    waves = (each for each in nodes if isinstance(each, Call) and each.function in ("sin", "cos", "tan"))
    origins -= {name for each in waves for name in parameters_of(each)}
    found = (name for name in fit.free if name in origins or _HALF_WAY.fullmatch(name))
    return [name for name in found if name not in fit.runaways]


def _origin(node: Node) -> str | None:
    match node:
        case Binary("-", Variable(), Parameter(name)) | Binary("-", Parameter(name), Variable()):
            return name
    return None
