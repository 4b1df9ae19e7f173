"""Names, units and numbers as they are set in print."""

import re

from handfit.analysis.inputs.quantities import Quantity
from handfit.text import inert

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SYMBOLS = (
    (r"\bu(?=(?:[gLlmMsAVWFJ]|mol)\b)", "µ"),
    (r"\bdeg ?(?=[CF]\b)", "°"),
    (r"\bdeg\b", "°"),
    (r"[Oo]hms?\b", "Ω"),
    (r"\*", "·"),
)
_POWER = re.compile(r"\^(-?\d)|(?<=[A-Za-z])(-[1-3])\b|(?<=m)([23])\b")


def axis_title(quantity: Quantity | None, label: str) -> str:
    """body_mass_kg reads 'body mass (kg)', and 'k [uM^-1]' reads 'k (µM⁻¹)'."""
    label = label.removesuffix(", log scale")
    if not quantity or quantity.expression or quantity.is_date:
        return inert(label)
    unit, own = quantity.unit, quantity.label
    if unit and own in label:
        name = re.sub(
            rf"(?i)(?:\s*[(\[]{re.escape(unit)}[)\]]|\s*/\s*{re.escape(unit)}|_{re.escape(unit)})+$", "", own
        )
        name = own.rpartition("_")[0] if name == own and "_" in own else name
        label = label.replace(own, f"{name} ({unit})") if name != own else label
    name, bracket, rest = label.partition(f"({unit})") if unit else (label, "", "")
    return inert(re.sub(r"(?<=[^\W_]{2})_(?=[^\W_])", " ", name) + as_unit(bracket) + rest)


def as_unit(text: str) -> str:
    text = _POWER.sub(lambda power: power[0].removeprefix("^").translate(_RAISED), text)
    for pattern, symbol in _SYMBOLS:
        text = re.sub(pattern, symbol, text)
    return text


def typeset(text: str) -> str:
    """With a true minus before a number, and 2e-9 as 2×10⁻⁹."""

    def as_power(found: re.Match[str]) -> str:
        return f"{found[1]}×".removeprefix("1×") + "10" + found[2].translate(_RAISED)

    text = re.sub(r"(?<![\w.])(\d[\d.]*)e(-?\d+)\b", as_power, inert(text))
    return re.sub(r"(?<![\w)])-(?=[\d\w(])|(?<= )-(?= )", "−", text)
