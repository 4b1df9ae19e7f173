"""The equation to copy: as short as it can be while it still gives back the curve's error."""

from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.sample import Sample, length, squared_length
from handfit.fitting.writing.recentring import far_centres, recentred
from handfit.model import Model, Values
from handfit.model.languages import write_equation
from handfit.model.program import Program
from handfit.model.systems.scripts import write_system
from handfit.model.tree import Node, with_values

_TOLERANCE = 0.001
_FEWEST_DIGITS, _ALL_DIGITS = 4, 17
_DIGITS_OF_A_SYSTEM = 9  # its solution has no more
_WORTH_SHIFTING = 2
"""The digits that writing (x - x0) must save, since it no longer shows the parameters themselves."""
_JUDGED_ROWS = 20_000


@np.errstate(all="ignore")
def equation(
    model: Model, values: Values, sample: Sample, fit: GroupFit | None = None, language: str = "plain"
) -> str:
    """`fit` lends its conditioning to any values of the same model."""
    if fit is not None and any(values[name] != value for name, value in fit.design.fixed.items()):
        fit = None
    rows = sample.take(slice(None, None, 1 + len(sample) // _JUDGED_ROWS))
    curve = fit.curve(rows.variables, values) if fit else model.evaluate(rows.variables, values)
    judge = _Judge(rows, curve, sampled=len(rows) < len(sample))
    tree, numbers = model.tree, values
    digits = judge.digits(tree, numbers)
    if model.is_integrated:  # a program gives every response, and the digits were judged by one
        rounded = _rounded(
            numbers,
            min(digits, _DIGITS_OF_A_SYSTEM) if language in ("plain", "latex") else _DIGITS_OF_A_SYSTEM,
        )
        return write_system(model, rounded, rows.variables, language)
    if digits >= _FEWEST_DIGITS + _WORTH_SHIFTING and (centres := far_centres(model, rows)):
        shifted, shifted_numbers = recentred(model, _exact(values, fit), centres)
        if (fewer := judge.digits(shifted, shifted_numbers)) + _WORTH_SHIFTING <= digits:
            tree, numbers, digits = shifted, shifted_numbers, fewer
    return write_equation(
        model.response.tree, with_values(tree, _rounded(numbers, digits)), language, model.variables
    )


def _exact(values: Values, fit: GroupFit | None) -> Mapping[str, Fraction]:
    exact = {name: Fraction(value) for name, value in values.items()}
    if fit and fit.is_near(values):
        for name, best in fit.design.exact_plain(fit.coefficients).items():
            exact[name] += best - Fraction(fit.values[name])
    return exact


def _rounded(numbers: Values, digits: int) -> Values:
    return {name: float(f"{value:.{digits}g}") for name, value in numbers.items()}


class _Judge:
    """Finds how many digits keep the SSE, and the weighted one, within the tolerance."""

    def __init__(self, rows: Sample, curve: Floats, sampled: bool) -> None:
        self._rows, self._errors, self._sampled = rows, curve - rows.y, sampled

    def digits(self, tree: Node, numbers: Values) -> int:
        if not np.isfinite(self._errors).all():
            return _FEWEST_DIGITS  # there is no SSE to give back
        program, rows = Program([tree]), self._rows
        for digits in range(_FEWEST_DIGITS, _ALL_DIGITS + 1):
            errors = program(rows.variables, _rounded(numbers, digits))[0] - rows.y
            compared = errors, self._errors, rows.y
            if self._agrees(*compared) and self._agrees(*map(rows.weigh, compared)):
                return digits
        return _ALL_DIGITS + 1

    def _agrees(self, errors: Floats, exact: Floats, y: Floats) -> bool:
        unit = length(exact) or length(y) or 1.0
        changes = (errors / unit) ** 2 - (exact / unit) ** 2
        # On a sample of the rows, leave room for three standard errors of the change.
        doubt = 3 * length(changes) if self._sampled else 0.0
        rounding = squared_length(4 * np.finfo(float).eps * y / unit)
        return bool(abs(changes.sum()) + doubt <= 0.99 * _TOLERANCE * squared_length(exact / unit) + rounding)
