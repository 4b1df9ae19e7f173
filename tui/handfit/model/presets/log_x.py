"""Presets in a dose, and their like in its logarithm: either fits the other's x, with wrong values."""

import re

from handfit.errors import InputError
from handfit.model.expression import Expression
from handfit.model.functions import LOG_BASES
from handfit.model.model import Model
from handfit.model.presets.naming import find_preset
from handfit.model.tree import Call, variables_of, walk

# log_dose, log.conc, Log10(dose), logDose, lnconc; not logger or log_time.
_LOG_DOSE = re.compile(
    r"(?P<function>log(?:10|2)?|ln|lg)(?:[\W_]*(?:dos[ei]|conc|[cdmx]\b)|\s*[(\[])", re.IGNORECASE
)


def refuse_wrong_scale(model: Model, x: Expression) -> None:
    """`x` is what the model's x stands for. It is a logarithm if it takes one, or a column's name says so."""
    calls = [node for node in walk(x.tree) if isinstance(node, Call) and variables_of(node)]
    called = {call.function for call in calls if call.function in (*LOG_BASES, "log1p")}
    named = {match["function"].lower() for key in x.variables if (match := _LOG_DOSE.match(key))}
    if not model.preset or not (called or named):
        return
    for name in [each.preset for each in model.components] or [model.preset]:
        preset = find_preset(name, model.own_presets)
        if preset and preset.for_log_x:
            raise InputError(
                f"{name} needs the dose itself as x, and {x.text} is a logarithm. "
                f"Choose {preset.for_log_x}, with x as log10 of the dose, or give the dose itself."
            )
        if preset and preset.x_is_log10 and (called - {"log10"} or named & {"ln", "log2"}):
            raise InputError(
                f"{name} needs x as log10 of the dose, and {x.text} has another base. Use log10."
            )
