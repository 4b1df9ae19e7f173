"""The options that a user gave, checked and laid over a workspace."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from handfit.analysis.cache import Cache
from handfit.analysis.core import Analysis
from handfit.data import ReadOptions
from handfit.errors import InputError
from handfit.options.catalogue import ANALYSIS_OPTIONS, READING_OPTIONS
from handfit.options.option import ON, Given, Option
from handfit.remedies import remedy
from handfit.store.opening import Opened
from handfit.text import listing

Value = str | bool | Sequence[str] | None


def given_among(options: Sequence[Option], values: Mapping[str, Value]) -> Given:
    """None, False and an empty list all mean that the option was not given."""
    texts: dict[str, tuple[str, ...]] = {}
    for option in options:
        value = values.get(option.name)
        if isinstance(value, str):
            texts[option.name] = (value,)
        elif value:
            texts[option.name] = (ON,) if value is True else tuple(value)
    given = Given(texts)
    for option in options:
        for text in given.each(option.name):
            if option.choices and text not in option.choices:
                choices = listing(option.choices, last="or")
                raise InputError(f"{remedy(option.name)} cannot be '{text}': give {choices}.")
        if option.check and option.name in given:
            option.check(given)
    return given


@dataclass(frozen=True)
class Request:
    reading: ReadOptions
    given: Given

    @classmethod
    def of(cls, values: Mapping[str, Value]) -> Self:
        reading = given_among(READING_OPTIONS, values)
        return cls(
            ReadOptions(**{name: reading.get(name) for name in reading.texts}),
            given_among(ANALYSIS_OPTIONS, values),
        )

    @property
    def follow(self) -> bool:
        return "follow" in self.given

    def applied(self, opened: Opened, cache: Cache) -> Opened:
        """What is not given stays as the workspace has it."""
        in_order = sorted(ANALYSIS_OPTIONS, key=lambda option: not option.applies_first)
        steps = dict.fromkeys(each.apply for each in in_order if each.apply and each.name in self.given)
        workspace = opened.workspace
        for step in steps:
            workspace = step(Analysis(opened.table, workspace, cache), self.given)
        unchanged = workspace == opened.workspace and self.reading == ReadOptions()
        return replace(opened, workspace=workspace, is_as_saved=opened.is_as_saved and unchanged)
