"""The options that a user gave, checked and laid over a workspace."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from handfit.analysis.cache import Cache, if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.binding import toss_up_in_words
from handfit.data import ReadOptions
from handfit.errors import InputError
from handfit.fitting.objectives import ROLES
from handfit.model import PRESETS
from handfit.options.catalogue import ANALYSIS_OPTIONS, READING_OPTIONS
from handfit.options.noise_options import refuse_bare_numbers
from handfit.options.option import ON, Given, Option
from handfit.progress import Progress, unwatched
from handfit.remedies import remedy
from handfit.store.opening import Opened, open_named, open_together
from handfit.workspace import AUTO

Value = str | bool | Sequence[str] | None


def given_among(options: Sequence[Option], values: Mapping[str, Value]) -> Given:
    """None, False and an empty list all mean that the option was not given."""
    texts: dict[str, tuple[str, ...]] = {}
    for option in options:
        value = values.get(option.name)
        if isinstance(value, str):
            texts[option.name] = (value,)
        elif value is True:
            texts[option.name] = (ON,)
        elif value:  # one value given twice is no contradiction
            texts[option.name] = tuple(value if option.repeats else dict.fromkeys(value))
    given = Given(texts)
    for option in options:
        if option.name in given:
            option.check(given)
    return given


def _words(text: str) -> list[str]:
    return [word.strip("`") for word in re.findall(r"`[^`]*`|(?<![\w.])[^\W\d][\w.]*", text)]


def refuse_toss_up(opened: Opened, cache: Cache) -> None:
    """Where nobody can be asked which column is x. Whoever saved a workspace has seen its axes."""
    binding = if_ready(lambda: Analysis(opened.table, opened.workspace, cache).binding)
    if binding and binding.is_toss_up and not opened.saved_as:
        first, second = (remedy("x", shlex.quote(binding.chosen[axis].name)) for axis in "xy")
        raise InputError(f"{toss_up_in_words(binding)} Say which with {second} or {first}.")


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

    def open(self, name: str, progress: Progress = unwatched) -> Opened:
        """Of a file's tables, the one that has the columns which the options name."""
        return open_named(name, self.reading, follow=self.follow, progress=progress, columns=self._columns())

    def open_all(self, names: Sequence[str], progress: Progress = unwatched) -> Opened:
        """Several files become one table, in which each is a group."""
        if len(names) == 1:
            return self.open(names[0], progress)
        if self.follow:
            raise InputError(f"{remedy('follow')} reads one source.")
        return open_together(names, self.reading, progress, self._columns())

    def _columns(self) -> list[str]:
        """Every word that could be a column's name."""
        axes = [*self.given.each("x"), *self.given.each("y")]
        formula = next((each for each in self.given.each("model") if each not in (AUTO, *PRESETS)), "")
        if "x" in _words(formula):  # then the other names on the right are parameters
            formula = re.split("[=~]", formula)[0] if re.search("[=~]", formula) else ""
        in_formula = [word for word in _words(formula) if word != "y" and word not in PRESETS]
        return [*axes, *(word for each in axes for word in _words(each)), *in_formula]

    def applied(self, opened: Opened, cache: Cache) -> Opened:
        """What is not given stays as the workspace has it."""
        in_order = sorted(ANALYSIS_OPTIONS, key=lambda option: not option.applies_first)
        given = (each for each in in_order if each.name in self.given and (each.apply or each.field))
        workspace = opened.workspace
        for step in dict.fromkeys(each.apply or each.set_field for each in given):
            workspace = step(Analysis(opened.table, workspace, cache), self.given)
        if ROLES.keys() & self.given.texts.keys():
            refuse_bare_numbers(Analysis(opened.table, workspace, cache), self.given)
        unchanged = workspace == opened.workspace and self.reading == ReadOptions()
        return replace(opened, workspace=workspace, is_as_saved=opened.is_as_saved and unchanged)
