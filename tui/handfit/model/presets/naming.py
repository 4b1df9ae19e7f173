"""Which presets a piece of text names, and what is said when it nearly does."""

import re
from collections.abc import Collection

from handfit.errors import InputError
from handfit.model.presets.own import NAME, Definitions, OwnPresets, own_presets
from handfit.model.presets.preset import MAX_DEGREE, PRESETS, Preset, polynomial
from handfit.model.presets.sums import Summand
from handfit.model.source import MAX_PARAMETERS, SourceText
from handfit.model.tokens import FormulaError, Statement, span_of
from handfit.model.tree import Span
from handfit.text import closest, listing

CHOOSE_A_MODEL = f"type a formula, or choose {listing([*PRESETS], 40, 'or')}"

_SUMMAND = re.compile(
    rf"\s*(?:(?P<count>[0-9.]+)\s*[*×]?\s*)?(?P<name>poly\s*:.*?|{NAME}(?: {NAME}|:\d*)?)\s*", re.IGNORECASE
)
_PRESET_LIKE = re.compile(r"[A-Za-z]{3,}(?:[-_ ][A-Za-z]{3,})*(?::?\d*)")


def find_preset(name: str, held: Definitions = ()) -> Preset | None:
    """One of handfit's or of the user's own, by its name in lower case."""
    return _find(name, own_presets(held))


def _find(name: str, own: OwnPresets) -> Preset | None:
    if name in own.faults:
        raise InputError(own.faults[name])
    if name.startswith("poly:"):
        digits = name.removeprefix("poly:")
        if not re.fullmatch(r"[0-9]{1,3}", digits) or int(digits) > MAX_DEGREE:
            raise InputError(f"a polynomial's degree is a whole number from 0 to {MAX_DEGREE}, as in poly:4")
        return polynomial(int(digits))
    return own.presets.get(name) or PRESETS.get(name)


def read_summands(
    tokens: Statement, source: SourceText, held: Definitions, helpers: Collection[str] = ()
) -> list[Summand]:
    """The presets that a statement adds up, one entry for each copy. Empty if it is a formula."""
    start, end = span_of(tokens)
    pluses = [token.span[0] for token in tokens if token.kind == "+"]
    stretches = zip([start, *(plus + 1 for plus in pluses)], [*pluses, end], strict=True)
    matches = [match for span in stretches if (match := _SUMMAND.fullmatch(source.text, *span))]
    if len(matches) != len(pluses) + 1:
        return []

    def is_in_formula(word: str) -> bool:
        return any(source.is_column(part) or part in helpers for part in (word, *word.split("-")))

    words, own = [match["name"] for match in matches], own_presets(held)
    is_single = len(matches) == 1 and not matches[0]["count"]
    if not is_single and all(source.is_column(word) or word in helpers for word in words):
        return []
    presets = [_preset_at(match, source, own) for match in matches]
    unknown = [match for match, preset in zip(matches, presets, strict=True) if preset is None]
    if any(is_in_formula(match["name"]) for match in unknown):
        return []
    if len(unknown) == len(matches) == 1 and (meant := _known_as(source.text[start:end])):
        raise source.error((start, end), f"{source.text[start:end]} is not a preset: did you mean {meant}?")
    for match in unknown:
        if own.unreadable or _PRESET_LIKE.fullmatch(match["name"]) or closest(match["name"], own.presets):
            raise _not_a_preset(match["name"], match.span("name"), source, own)
    if unknown:
        return []
    summands: list[Summand] = []
    for match, preset in zip(matches, filter(None, presets), strict=True):
        summands += [Summand(_name(match), preset) for _ in range(_count(match, source))]
    if len(summands) > MAX_PARAMETERS:
        raise source.error((start, end), f"a sum may have {MAX_PARAMETERS} parameters: use fewer shapes")
    if len(summands) > 1 and (odd := [each for each in summands if each.preset.model.response.text != "y"]):
        raise source.error((start, end), f"{odd[0].name} does not predict y itself: use it alone")
    return summands


def _known_as(word: str) -> str:
    """The first preset whose description has an abbreviation such as 4PL or IC50."""
    named = (name for name, each in PRESETS.items() if word.upper() in re.findall(r"\w{3,}", each.about))
    return next(named, "")


def _name(match: re.Match[str]) -> str:
    return re.sub(r"^poly\s*:\s*(?:0+(?=\d))?", "poly:", match["name"].lower())


def _preset_at(match: re.Match[str], source: SourceText, own: OwnPresets) -> Preset | None:
    name, (start, end) = _name(match), match.span("name")
    try:
        return _find(name, own)
    except InputError as error:
        if name.startswith("poly:"):
            start = source.text.index(":", start) + 1
        raise source.error((start, end), str(error)) from None


def _count(match: re.Match[str], source: SourceText) -> int:
    digits = match["count"] or "1"
    if not re.fullmatch(r"[0-9]{1,2}", digits) or not int(digits):
        reason = "the number before a preset counts its copies: write a small whole number, as in 2*gaussian"
        raise source.error(match.span("count"), reason)
    return int(digits)


def _not_a_preset(word: str, span: Span, source: SourceText, own: OwnPresets) -> FormulaError:
    if own.unreadable:
        return source.error(span, f"{word} is not one of handfit's presets, and {own.unreadable}")
    names, lower = [*PRESETS, *own.presets], word.lower()
    starting = [name for name in names if name.startswith(lower) or lower.startswith(name)]
    meant = closest(word, names, 0.85) or (max(starting, key=len) if starting else closest(word, names))
    mend = f"did you mean {meant}?" if meant else CHOOSE_A_MODEL
    return source.error(span, f"{word} is not a preset: {mend}")
