"""Column names: their units, making them unique, and matching what a user typed."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from handfit.data.spelling.unit_symbols import is_unit
from handfit.text import inert

_BRACKETED = re.compile(r"(.*?)(\s*)(?:\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\])")
_AFTER_SLASH = re.compile(r"(.+?)(?: ?/ ?| in )(\S+)")
_LONGEST_NAME = 200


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
    written, copies, taken = set(names), Counter[str](), dict[str, None]()
    for position, name in enumerate(names, 1):
        base = candidate = name or f"column{position}"
        while candidate in taken or (candidate != name and candidate in written):
            copies[base] += 1
            candidate = f"{base}_{copies[base] + 1}"
        taken[candidate] = None
    return list(taken)


class NameIndex:
    """Finds the names that a user could mean, at a cost that does not grow with their number."""

    def __init__(self, names: Sequence[str], positions: Iterable[int] = ()) -> None:
        self._names = names
        self._exact = _places(names)
        self._positions = _places(map(str, positions))

    def matches(self, spec: str) -> list[int]:
        """The indices that `spec` could mean, under the strictest rule that any name meets."""
        if found := self._exact.get(spec) or self._positions.get(spec.strip().lstrip("0")):
            return found
        stems, folded_names, folded_stems = self._loose
        return stems.get(spec.strip()) or folded_names.get(folded(spec)) or folded_stems.get(folded(spec), [])

    @cached_property
    def _loose(self) -> tuple[dict[str, list[int]], ...]:
        stems = [split_unit(name)[0].strip() for name in self._names]
        return _places(stems), _places(map(folded, self._names)), _places(map(folded, stems))


def _places(names: Iterable[str]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        if name:
            places.setdefault(name, []).append(index)
    return places


def folded(name: str) -> str:
    """A name without the differences that people do not count: case, spaces and kind of bracket."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_]+", "", plain).replace("[", "(").replace("]", ")")
