"""How uncertain an estimate is, in the few cells that the pane has for it."""

from handfit.digits import digits_to_show, number
from handfit.fitting import Estimate

_LOPSIDED = 4 / 3  # the ratio of an interval's arms beyond which a standard error misleads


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
