"""One section of a lesson's file, whose faults are named with their step and their field."""

from collections.abc import Callable
from typing import Any, TypeVar

from handfit.errors import InputError
from handfit.text import did_you_mean, listing

T = TypeVar("T")

_LONGEST_FIELD = 1_000


class TomlSection:
    def __init__(self, entries: dict[str, Any], known: tuple[str, ...], place: str) -> None:
        self.entries, self.place = entries, place
        for name in entries.keys() - known:
            way_out = did_you_mean(name, known, f"The fields here are {listing(known, 30)}.")
            raise self.fault(name, f"there is no such field. {way_out}")

    def fault(self, name: str, problem: str) -> InputError:
        has_ending = problem.endswith((".", "?")) or "\n" in problem
        return InputError(f"{self.place}{name}: {problem}{'' if has_ending else '.'}")

    def field(self, name: str, parse: Callable[[str], T], default: str | None = None) -> T:
        """Without a default, it must be given."""
        text = self.entries.get(name, default)
        if text is None or (text == "" and default is None):
            raise self.fault(name, f'it is missing. Add a line {name} = "..."')
        if not isinstance(text, str) or len(text) > _LONGEST_FIELD:
            raise self.fault(name, f"give a text in quotes, of up to {_LONGEST_FIELD:,} characters")
        try:
            return parse(text)
        except InputError as error:
            raise self.fault(name, str(error)) from None

    def flag(self, name: str, default: bool) -> bool:
        if not isinstance(value := self.entries.get(name, default), bool):
            raise self.fault(name, "give true or false, without quotes")
        return value
