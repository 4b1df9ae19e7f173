"""Column names: their units, making them unique, and matching what a user typed."""

import re
import unicodedata
from collections.abc import Sequence

from handfit.text import inert

_SYMBOL = (
    r"[fpnuµμmcdhkMG]?(?:s|m|g|l|L|V|A|W|J|N|K|F|T|S|M|Hz|Pa|eV|Wh|Ah|mol|bar|Ohm|ohm|Ω|Bq|Gy|Sv|Da|cal|rad)"
    r"|C|h|d|Å|AU|OD|U|RFU|RLU|dBm?|mmHg|[kMG]B"
)
_SPELT = (
    r"(?:milli|micro|nano|kilo|centi)?(?:sec|second|volt|amp|ampere|watt|met(?:er|re)|gram|lit(?:er|re)|newton)s?"
    r"|(?:min|minute|hr|hour|day|week|month|yr|year|deg|degree|count|ohm|joule|lb|pixel|unit|bit)s?"
    r"|deg ?[CFK]|celsius|kelvin|hertz|percent|pp[mbt]|rpm|cps|psi|atm|torr|lux|ft|inch|px|usd|eur|gbp"
    r"|m?abs|a\.\s?u\.?|arb\.?(?: units?)?|h+:mm(?::ss)?|mm:ss"
)
_FACTOR = rf"(?:{_SYMBOL}|(?i:{_SPELT}))(?:\^-?\d|-\d|[²³]|⁻[¹²³])?"
_UNIT = re.compile(rf"(?:1/)?{_FACTOR}(?:[/*·. ]{_FACTOR}[23]?)*|[cm]?m[23]|[%‰$€£].{{0,3}}|[°º℃].{{0,6}}")
_BRACKETED = re.compile(r"(.*?)(\s*)(?:\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\])")
_AFTER_SLASH = re.compile(r"(.+?)(?: ?/ ?| in )(\S+)")
_LONGEST_NAME = 200


def is_unit(text: str) -> bool:
    return len(text) < 40 and bool(_UNIT.fullmatch(text))


def split_unit(name: str) -> tuple[str, str]:
    """('Time', 's') from 'Time (s)', 'Time [s]' or 'Time / s'. 'log(x)' has no unit."""
    if match := _BRACKETED.fullmatch(name.replace("（", "(").replace("）", ")")):
        stem, space, in_round, in_square = match.groups()
        if in_square is not None or space or not stem or is_unit(in_round):
            return stem, (in_square or in_round or "").strip()
    if (match := _AFTER_SLASH.fullmatch(name)) and is_unit(match[2]) and not is_unit(name):
        return match[1], match[2]
    return name, ""


def tidy(text: str) -> str:
    """A name or a unit on one line, safe to print."""
    return inert(unicodedata.normalize("NFC", " ".join(text.split()))[:_LONGEST_NAME])


def unique_names(names: Sequence[str]) -> list[str]:
    """A blank becomes 'column4' after its position, and the second 'y' becomes 'y_2'."""
    written, taken, result = set(names), set[str](), []
    for position, name in enumerate(names, 1):
        base = candidate = name or f"column{position}"
        copy = 1
        while candidate in taken or (candidate != name and candidate in written):
            copy += 1
            candidate = f"{base}_{copy}"
        taken.add(candidate)
        result.append(candidate)
    return result


def matches(spec: str, names: Sequence[str], positions: Sequence[int]) -> list[int]:
    """The indices that `spec` could mean, under the strictest rule that any name meets."""
    if spec in names:
        return [names.index(spec)]
    if re.fullmatch(r"\s*[0-9]{1,9}\s*", spec) and int(spec) in positions:
        return [positions.index(int(spec))]
    stems = [split_unit(name)[0] for name in names]
    for fold, spellings in ((str.strip, stems), (folded, names), (folded, stems)):
        wanted = fold(spec)
        if wanted and (found := [index for index, name in enumerate(spellings) if fold(name) == wanted]):
            return found
    return []


def folded(name: str) -> str:
    """A name without the differences that people do not count: case, spaces and kind of bracket."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_]+", "", plain).replace("[", "(").replace("]", ")")
