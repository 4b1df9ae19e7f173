"""Numbers as people read them: an ASCII minus, and never 0.00 for something small."""

import math
from decimal import Decimal

UNDEFINED = "undefined"
_LADDER = (1, 2, 5)


def magnitude(value: float) -> int:
    """The power of ten of the leading digit."""
    return math.floor(math.log10(abs(value))) if value else 0


def number(value: float | None, digits: int = 4) -> str:
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if value == 0:
        return "0"
    if digits >= 4 and 1e3 <= abs(value) < 1e7:
        digits = max(digits, magnitude(round(value)) + 1)
    elif 10 ** (digits - 1) <= abs(value) < 1e7:  # 350 reads better than 3.5e2
        return f"{float(f'{value:.{digits}g}'):.0f}"
    return _short_exponent(f"{value:.{digits}g}")


def squared(root: float | None, digits: int = 4) -> str:
    """The square of a number, which may be too large or too small for a float."""
    if root is None or not root or not math.isfinite(root) or 1e-150 < abs(root) < 1e150:
        return number(root and root * root, digits)
    mantissa, _, exponent = f"{Decimal(root) ** 2:.{digits - 1}e}".partition("e")
    return f"{float(mantissa):g}e{int(exponent)}"


def digits_to_show(value: float, change: float | None) -> int:
    """How many digits of `value` it takes to see a change of this size; four at least."""
    if not change or not value or not math.isfinite(value) or not math.isfinite(change):
        return 4
    return min(15, max(4, magnitude(value) - magnitude(change) + 1))


def to_error(value: float | None, error: float | None) -> str:
    """`value`, rounded to the place of the error's third digit."""
    if value is None or not error or not math.isfinite(error) or not math.isfinite(value):
        return number(value, 6)
    place = magnitude(error) - 2
    digits = magnitude(value) - place + 1
    if not value or not 1 <= digits <= 12:
        return number(value, 12 if digits > 12 else 1)
    if -4 <= magnitude(value) < 7:
        return f"{round(value, -place):.{max(0, -place)}f}"
    return _short_exponent(f"{value:.{digits - 1}e}")


def p_value(p: float | None) -> str:
    return "< 1e-300" if p is not None and p < 1e-300 else number(p, 2)


def p_equals(p: float, floor: float = 1e-300) -> str:
    """For a sentence: "p = 0.03", or below the floor "p < 1e-300"."""
    return f"p < {floor:g}" if p < floor else f"p = {number(p, 2)}"


def percent(share: float) -> str:
    """Enough digits that a share short of the whole does not read as 100%."""
    digits = 3 if not 0.999 < share < 1 else min(10, 2 - magnitude(1 - share))
    return f"{number(100 * share, digits)}%"


def rung_near(size: float) -> float:
    """The number on the 1-2-5 ladder nearest to a positive size."""
    size = min(max(size, 1e-305), 1e305)
    return min(_rungs_around(size), key=lambda rung: abs(math.log(rung / size)))


def next_rung(step: float, direction: int) -> float:
    """The next number up (+1) or down (-1) the 1-2-5 ladder."""
    step = rung_near(step)
    rungs = _rungs_around(step)
    return rungs[rungs.index(step) + direction]


def _rungs_around(size: float) -> list[float]:
    power = magnitude(size)
    return [float(f"{lead}e{exponent}") for exponent in range(power - 1, power + 3) for lead in _LADDER]


def _short_exponent(text: str) -> str:
    mantissa, _, exponent = text.partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else text
