"""Small helpers for messages that quote users' text."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from handfit.remedies import spelled

_UNSAFE_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def inert(text: str, keep: str = "") -> str:
    """Text as it may be shown. Everything that goes to a screen or a report passes through here.

    Characters that a terminal would act on are spelled out, except those in `keep`, and so are remedies.
    """
    if text.isprintable():
        return text
    return "".join(
        ascii(char)[1:-1] if char not in keep and unicodedata.category(char) in _UNSAFE_CATEGORIES else char
        for char in spelled(text)
    )


def closest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice that `word` most likely misspells."""
    by_folded = {choice.casefold(): choice for choice in choices}
    matches = difflib.get_close_matches(word.casefold(), by_folded, 1, cutoff)
    return by_folded[matches[0]] if matches else None


def did_you_mean(word: str, choices: Iterable[str], otherwise: str) -> str:
    """The way out of a misspelling, or else `otherwise`."""
    return f"Did you mean {guess}?" if (guess := closest(word, choices)) else otherwise


def listing(items: Sequence[str], limit: int = 12, last: str = "and") -> str:
    """'a, b and c', or 'a, b and 5 more' past the limit."""
    if len(items) > limit:
        return f"{', '.join(items[:limit])} {last} {len(items) - limit:,} more"
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {last} {items[-1]}"


def counted(count: int, noun: str) -> str:
    """'1 row', '1,200 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def natural_key(text: str) -> list[str | float]:
    """For sorting A2 before A10."""
    pieces = re.split(r"(\d+(?:\.\d+)?)", text.casefold())
    return [float(piece) if index % 2 else piece for index, piece in enumerate(pieces)]
