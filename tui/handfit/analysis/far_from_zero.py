"""A decay in Unix seconds has an amplitude at x = 0 that no float can hold, so its formula is shifted."""

from handfit.analysis.cache import refusal
from handfit.analysis.core import Analysis
from handfit.fit import FarFromZero
from handfit.workspace import Workspace

RECENTRED = (
    "x is too far from 0 for the formula as it was, so the formula now has x minus a value near the data."
)


def recentred(analysis: Analysis) -> Workspace | None:
    """The workspace with a formula that works, if that is all that keeps this one from being fitted."""
    far = refusal(lambda: analysis.best)
    if not isinstance(far, FarFromZero) or far.model.text == analysis.model.text:
        return None
    unmoved = (*analysis.shaping, analysis.model.constant)
    values = tuple(each for each in analysis.workspace.hand.values if each[0] in unmoved)
    return analysis.workspace.with_hand(values=values).with_problem(
        model=far.model.text, start=(), steer=False
    )
