"""A question to the user: a line to type, with a list that filters as they do."""

import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Choice:
    value: str  # what is submitted
    about: str = ""
    label: str = ""  # shown and matched in place of the value
    fill: str = ""  # what Tab copies to the line, in place of the value
    heading: str = ""  # choices that share one are listed together under it
    keywords: str = ""  # not shown, but they find it too
    shape: Sequence[float] = ()  # heights at even steps, for a small drawing

    @property
    def name(self) -> str:
        return self.label or self.value


@dataclass(eq=False)
class Prompt:
    title: str
    submit: Callable[[str], None]  # a HandfitError keeps the prompt open, with the reason
    _: KW_ONLY
    choices: Sequence[Choice] | Callable[[str], Sequence[Choice]] = ()
    text: str = ""  # offered selected, so that typing replaces it
    hint: str = ""
    preview: Callable[[str], str] | None = None
    current: str | None = None  # the choice highlighted at first
    examples: bool = False  # the choices are only examples, and what is typed is taken as it is
    take_rows: Callable[[str], None] | None = None  # takes a paste that has tabs or several lines

    def __post_init__(self) -> None:
        self.error, self.is_offer = "", bool(self.text)
        self.shown = self._matching("")
        values = [choice.value for choice in self.shown]
        self.highlight = values.index(self.current) if self.current in values else None
        if self.highlight is None and self.shown and not self.text and not self.examples:
            self.highlight = 0

    @property
    def choice(self) -> Choice | None:
        return None if self.highlight is None else self.shown[self.highlight]

    @property
    def answer(self) -> str:
        return self.choice.value if self.choice else self.text.strip()

    def type(self, text: str) -> None:
        if text != self.text:
            self.text, self.error = text, ""
            self.shown = self._matching(text.strip())
            self.highlight = 0 if self.shown and not self.examples else None

    def move(self, rows: int) -> None:
        if self.shown:
            start = (-1 if rows > 0 else len(self.shown)) if self.highlight is None else self.highlight
            self.highlight, self.error = min(max(start + rows, 0), len(self.shown) - 1), ""

    def _matching(self, typed: str) -> list[Choice]:
        choices = self.choices(typed) if callable(self.choices) else self.choices
        if self.examples or not typed:
            return _grouped(choices)
        ranked = [(rank, choice) for choice in choices if (rank := _rank(typed, choice.name)) is not None]
        named = [choice for _, choice in sorted(ranked, key=lambda pair: pair[0])]
        return _grouped(named + [each for each in choices if _describes(typed, each) and each not in named])


def _grouped(choices: Sequence[Choice]) -> list[Choice]:
    """Each heading stands where its first choice does."""
    headings = list(dict.fromkeys(each.heading for each in choices))
    return sorted(choices, key=lambda each: headings.index(each.heading))


def _describes(typed: str, choice: Choice) -> bool:
    """In a list with headings, plain words also find a choice by what is said of it."""
    if not choice.heading or len(typed) < 3:
        return False
    said = f"{choice.heading} {choice.about} {choice.keywords}".casefold()
    words = re.findall(r"\w+", f"{said} {said.replace('_', ' ')}")  # half_life, and half and life
    wanted = typed.casefold().replace("-", "_").split()
    return all(any(word.startswith(each) for word in words) for each in wanted)


def _rank(typed: str, name: str) -> int | None:
    """The exact name first, then without regard to case and spaces, then starts, then any words."""
    words, folded = typed.casefold().split(), "".join(name.casefold().split())
    tests = (
        typed == name,
        "".join(words) == folded,
        folded.startswith("".join(words)),
        all(word in folded for word in words),
    )
    return tests.index(True) if any(tests) else None
