"""A question to the user: a line to type, with a list that filters as they do."""

import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

from handfit.errors import InputError

_FILLERS = frozenset({"a", "an", "the", "to", "of", "as", "my", "i", "do", "how", "this", "for", "in", "and"})


@dataclass(frozen=True)
class Choice:
    value: str  # what is submitted
    about: str = ""
    label: str = ""  # shown and matched in place of the value
    fill: str = ""  # what Tab copies to the line, in place of the value
    heading: str = ""  # choices that share one are listed together under it
    keywords: str = ""  # not shown, but they find it too
    shape: Sequence[float] = ()  # heights at even steps, for a small drawing
    run: Callable[[], object] | None = None  # what choosing it does, in place of submitting the value

    @property
    def name(self) -> str:
        return self.label or self.value


def _only_from_the_list(_: str) -> None:
    raise InputError("Choose one from the list.")


@dataclass(eq=False)
class Prompt:
    title: str
    submit: Callable[[str], None] = _only_from_the_list  # an error keeps the prompt open, with the reason
    _: KW_ONLY
    choices: Sequence[Choice] | Callable[[str], Sequence[Choice]] = ()
    text: str = ""  # offered selected, so that typing replaces it
    hint: str = ""
    preview: Callable[[str], str] | None = None
    current: str | None = None  # the choice highlighted at first
    examples: bool = False  # the choices are only examples, and what is typed is taken as it is
    take_rows: Callable[[str], None] | None = None  # takes a paste that has tabs or several lines
    is_search: bool = False  # a choice is found by any of the words typed, and not only by all
    ticked: list[str] | None = None  # the values ticked so far, in a list where several can be

    def __post_init__(self) -> None:
        self.error, self.is_offer, self._has_ticked = "", bool(self.text), False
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

    def tick(self) -> None:
        """Or untick. The whole list comes back, for the next one."""
        if self.ticked is not None and (choice := self.choice):
            if choice.value in self.ticked:
                self.ticked.remove(choice.value)
            else:
                self.ticked.append(choice.value)
            self.type("")
            self.highlight, self.error, self._has_ticked = self.shown.index(choice), "", True

    def accept(self) -> None:
        """Whoever goes to a choice or types its name, and ticks none, means that one too."""
        is_meant = self.choice and (self.text or (self.highlight and not self._has_ticked))
        if self.ticked is not None and is_meant and self.answer not in self.ticked:
            self.tick()
        if self.choice and self.choice.run:
            self.choice.run()
        else:
            self.submit(self.answer)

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
        if self.is_search:
            return _by_words(typed, choices, named)
        return _grouped(named + [each for each in choices if _describes(typed, each) and each not in named])


def _grouped(choices: Sequence[Choice]) -> list[Choice]:
    """Each heading stands where its first choice does."""
    headings = list(dict.fromkeys(each.heading for each in choices))
    return sorted(choices, key=lambda each: headings.index(each.heading))


def _describes(typed: str, choice: Choice) -> bool:
    """In a list with headings, plain words also find a choice by what is said of it."""
    if not choice.heading or len(typed) < 3:
        return False
    said = _words_of(f"{choice.name} {choice.heading} {choice.about} {choice.keywords}")
    return all(_is_among(each, said) for each in typed.casefold().replace("-", "_").split())


def _by_words(typed: str, choices: Sequence[Choice], named: list[Choice]) -> list[Choice]:
    """Those with the most of the words first; then whole words before starts, and titles before keywords."""
    every_word = re.findall(r"\w+", typed.casefold())
    wanted = [word for word in every_word if word not in _FILLERS] or every_word

    def score(choice: Choice) -> tuple[int, bool, int, int]:
        in_title, said = _words_of(choice.name), _words_of(f"{choice.name} {choice.keywords}")
        return (
            sum(_is_among(word, said) for word in wanted),
            typed.casefold() in (choice.value, choice.name.casefold()),
            sum(word in said for word in wanted),
            sum(_is_among(word, in_title) for word in wanted),
        )

    return sorted((each for each in choices if score(each)[0] or each in named), key=score, reverse=True)


def _words_of(text: str) -> list[str]:
    return re.findall(r"\w+", f"{text} {text.replace('_', ' ')}".casefold())  # half_life, and half and life


def _is_among(typed: str, words: list[str]) -> bool:
    """It may be unfinished, or have an ending that the word lacks."""
    stem = re.sub(r"(?<=\w{3})(s|\w?ed|\w?ing)$", "", typed)
    return any(word.startswith(stem) for word in words)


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
