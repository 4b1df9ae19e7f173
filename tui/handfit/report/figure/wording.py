"""Names, units and numbers as they are set in print."""

import re

from handfit.analysis.inputs.quantities import Quantity
from handfit.data.spelling.names import split_unit
from handfit.data.spelling.unit_symbols import is_unit
from handfit.text import inert

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SYMBOLS = (
    (r"\bu(?=(?:[gLlmMsAVWFJ]|mol)\b)", "µ"),
    (r"\bdeg ?(?=[CF]\b)|\bdeg\b", "°"),
    (r"(?:\b|(?<=[kM]))[Oo]hms?\b", "Ω"),
    (r"\*", "·"),
)
_POWER = re.compile(r"\^(-?\d)|(?<=[A-Za-z])(-[1-3])\b|(?<=m)([23])\b")
_NOT_LABELS = "smgVKN"  # one letter after a name, that is a unit where A or d might be a label


def axis_title(quantity: Quantity | None, label: str) -> str:
    """body_mass_kg reads 'body mass (kg)', and 'k [uM^-1]' reads 'k (µM⁻¹)'."""
    label = label.removesuffix(", log scale")
    if not quantity or quantity.is_date:
        return inert(label)
    if quantity.expression:
        return typeset(re.sub("`(.*?)`", lambda name: title_of(name[1]), label))
    return inert(label.replace(quantity.label, title_of(quantity.label, quantity.unit)))


def title_of(label: str, unit: str = "") -> str:
    name, unit = name_and_unit(label, unit)
    return f"{name} ({unit})" if unit else name


def full_name(name: str, column: str) -> str:
    """A number alone would say nothing: it gets its column's unit, or else its name."""
    if not column or not name.lstrip("-+.")[:1].isdigit():
        return inert(name)
    title, unit = name_and_unit(column)
    name = typeset(as_unit(name))
    return inert(name if not name[-1].isdigit() else f"{name} {unit}" if unit else f"{title} = {name}")


def name_and_unit(label: str, known: str = "") -> tuple[str, str]:
    """`known` is the column's unit, which its name may end in."""
    name, unit = split_unit(label)
    stem, _, last = name.rpartition("_")
    is_known = known and as_unit(last).casefold().removesuffix("s") == known.casefold().removesuffix("s")
    if stem and (is_known or (not unit and is_unit(last) and (len(last) > 1 or last in _NOT_LABELS))):
        name, unit = stem, known or last
    return re.sub(r"(?<=[^\W_]{2})_(?=[^\W_])", " ", name), as_unit(unit)


def as_unit(text: str) -> str:
    text = _POWER.sub(lambda power: power[0].removeprefix("^").translate(_RAISED), text)
    for pattern, symbol in _SYMBOLS:
        text = re.sub(pattern, symbol, text)
    return text


def typeset(text: str) -> str:
    """With a true minus before a number, x^2 as x², and 2e-9 as 2×10⁻⁹."""

    def as_power(found: re.Match[str]) -> str:
        return f"{found[1]}×".removeprefix("1×") + "10" + found[2].translate(_RAISED)

    text = re.sub(r"(?<![\w.])(\d[\d.]*)e(-?\d+)\b", as_power, inert(text))
    text = re.sub(r"(?<=[^\W\d]|\))\^(\d+)(?![\w.^])", lambda power: power[1].translate(_RAISED), text)
    return re.sub(r"(?<![\w)])-(?=[\w(])|(?<= )-(?= )", "−", text)
