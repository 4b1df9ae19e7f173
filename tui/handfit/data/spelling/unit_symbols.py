"""Which texts are units, and the factor between two that differ only in scale."""

import re
import unicodedata
from collections import Counter
from decimal import Decimal
from functools import lru_cache

_BASE = "s|m|g|l|L|V|A|W|J|N|K|F|T|S|M|Hz|Pa|eV|Wh|Ah|mol|bar|Ohm|ohm|Ω|Bq|Gy|Sv|Da|cal|rad|V[AD]C|Vrms|Vpp"
_SYMBOL = rf"[fpnuµμmcdhkMG]?(?:{_BASE})|C|h|d|Å|AU|OD|U|RFU|RLU|dBm?|mmHg|[kMG]B"
_SPELT = (
    r"(?:milli|micro|nano|kilo|centi)?(?:sec|second|volt|amp|ampere|watt|met(?:er|re)|gram|lit(?:er|re)|newton)s?"
    r"|(?:min|minute|hr|hour|day|week|month|yr|year|deg|degree|count|ohm|joule|lb|pixel|unit|bit)s?"
    r"|deg ?[CFK]|celsius|kelvin|hertz|percent|pp[mbt]|rpm|cps|psi|atm|torr|lux|ft|inch|px|usd|eur|gbp"
    r"|m?abs|a\.\s?u\.?|arb\.?(?: units?)?|h+:mm(?::ss)?|mm:ss"
)
_FACTOR = rf"(?:{_SYMBOL}|(?i:{_SPELT}))(?:\^-?\d|-\d|[²³]|⁻[¹²³])?"
_UNIT = re.compile(rf"(?:1/)?{_FACTOR}(?:[/*·. ]{_FACTOR}[23]?)*|[cm]?m[23]|[%‰$€£].{{0,3}}|[°º℃].{{0,6}}")
_PREFIXES = dict(zip("fpnuμmcdhkMGT", (-15, -12, -9, -6, -6, -3, -2, -1, 2, 3, 6, 9, 12), strict=True))
_SYNONYMS = {"l": "L", "Ohm": "Ω", "ohm": "Ω", "deg C": "°C", "degC": "°C", "oC": "°C", "percent": "%"}
_SECONDS = {"sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600}
_SECONDS |= {"d": 86400, "day": 86400, "week": 604800}
_TERM = re.compile(r"(/?)([^/*·^\d-]+)(?:\^?(-?\d))?")


def is_unit(text: str) -> bool:
    return len(text) < 40 and bool(_UNIT.fullmatch(text))


@lru_cache(maxsize=256)
def unit_ratio(unit: str, wanted: str) -> Decimal | None:
    """1000 from 'V' to 'mV', 60 from 'min' to 's', 1 from 'mg/L' to 'µg/mL'; None if they do not convert."""
    (size, powers), (wanted_size, wanted_powers) = _reduced(unit), _reduced(wanted)
    return size / wanted_size if powers == wanted_powers else None


def _reduced(unit: str) -> tuple[Decimal, Counter[str]]:
    """The unit as a multiple of unprefixed ones, and the power of each of those."""
    unit = unicodedata.normalize("NFKC", unit).replace("−", "-").removeprefix("1")
    size, powers = Decimal(1), Counter[str]()
    if _TERM.sub("", unit).strip("*·"):
        return size, Counter([unit])
    for slash, written, exponent in _TERM.findall(unit):
        symbol, power = written.strip(), int(exponent or 1) * (-1 if slash else 1)
        if seconds := _SECONDS.get(symbol if len(symbol) < 3 else symbol.lower().removesuffix("s")):
            symbol, size = "s", size * Decimal(seconds) ** power
        elif symbol[:1] in _PREFIXES and re.fullmatch(_BASE, symbol[1:]):
            symbol, size = symbol[1:], size.scaleb(_PREFIXES[symbol[0]] * power)
        powers[_SYNONYMS.get(symbol, symbol)] += power
    return size, powers
