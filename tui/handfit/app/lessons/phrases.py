"""The three small languages of a lesson file: goals, texts with figures in them, and keys.

Goals and figures are parsed by handfit's formula language. Nothing here can reach Python or a file.
"""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from handfit.app.declarations import KEY_NAMES, key_name
from handfit.app.lessons.figures import FIGURES, Moment, figure_named, value_of
from handfit.digits import UNDEFINED, number, percent
from handfit.errors import InputError
from handfit.model import (
    Condition,
    Expression,
    FormulaError,
    Schema,
    Vocabulary,
    parse_condition,
    parse_expression,
)
from handfit.remedies import remedy
from handfit.text import listing

_MOST_MOVES = 300


@dataclass(frozen=True)
class Goal:
    condition: Condition
    schema: Schema

    def is_met(self, now: Moment) -> bool:
        variables = {name: np.array([self._coded(name, now)]) for name in self.condition.variables}
        with np.errstate(all="ignore"):
            return bool(np.all(self.condition.evaluate(variables)))

    def _coded(self, name: str, now: Moment) -> float:
        value, levels = value_of(name, now), self.schema[name] or ()
        if not isinstance(value, str):
            return value
        return float(levels.index(value)) if value in levels else -1.0


@dataclass(frozen=True)
class _Blank:
    """A place in a text for a figure: the name of a text figure, or arithmetic."""

    content: str | Expression
    spelling: str  # a count of digits, or %

    def value(self, now: Moment) -> float | str:
        if isinstance(self.content, str):
            return value_of(self.content, now)
        variables = {name: np.array([value_of(name, now)], dtype=float) for name in self.content.variables}
        with np.errstate(all="ignore"):
            return float(self.content.evaluate(variables or {"": np.zeros(1)})[0])

    def filled(self, now: Moment) -> str:
        value = self.value(now)
        if isinstance(value, str):
            return value.replace("`", "'")
        if not math.isfinite(value):
            return UNDEFINED
        return percent(value) if self.spelling == "%" else number(value, int(self.spelling or 4))


@dataclass(frozen=True)
class LessonText:
    pieces: tuple[str | _Blank, ...] = ()

    def filled(self, now: Moment) -> str:
        return "".join(each if isinstance(each, str) else each.filled(now) for each in self.pieces)

    @property
    def unfilled(self) -> str:
        """For the moment in which a worker is still on a figure."""
        return "".join(each if isinstance(each, str) else "…" for each in self.pieces)

    @property
    def figures(self) -> set[str]:
        """The names of the numbers that it quotes as they are."""
        quoted = (each.content for each in self.pieces if isinstance(each, _Blank))
        return {each.text for each in quoted if isinstance(each, Expression) and figure_named(each.text)}


@dataclass(frozen=True)
class Move:
    """A key or a command's name, or else an answer: text that is typed into the open dialog and entered."""

    key: str = ""
    answer: LessonText = LessonText()


def parse_goal(text: str) -> Goal:
    with _speaking_of_figures():
        return Goal(parse_condition(text, Vocabulary(schema := _schema(text))), schema)


def parse_text(text: str) -> LessonText:
    """`{best_slope}` is a figure, `{100*r:2}` has two digits, and `{best_r2:%}` is a percentage.

    `{@log_x}` is the keys of a command.
    """
    pieces: list[str | _Blank] = []
    for index, piece in enumerate(re.split(r"\{([^{}]*)\}", " ".join(text.split()))):
        if index % 2 and re.fullmatch(r"@[a-z_]+", piece):
            pieces.append(f"`{remedy(piece[1:])}`")
        elif index % 2:
            pieces.append(_parse_blank(piece))
        elif "{" in piece or "}" in piece:
            raise InputError("a brace has no partner. Write a figure as {best_slope}")
        else:
            pieces.append(piece)
    return LessonText(tuple(pieces))


def _parse_blank(text: str) -> _Blank:
    formula, _, spelling = (each.strip() for each in text.partition(":"))
    if not re.fullmatch(r"[1-9%]?", spelling):
        raise InputError(f"after the colon in {{{text}}}, give a count of digits from 1 to 9, or %")
    if formula == "answer" or ((figure := figure_named(formula)) and figure.is_text):
        return _Blank(formula, spelling)
    with _speaking_of_figures():
        return _Blank(parse_expression(formula, _schema(formula)), spelling)


def worked_out(typed: str, names: set[str], now: Moment) -> float:
    """A student's answer: a number, perhaps with its unit or a decimal comma, or arithmetic on `names`."""
    typed = re.sub(r"^([-+]?\d+),(\d{1,2}|(?<=^0,)\d+|(?<=^-0,)\d+)(?![\d,])", r"\1.\2", typed.rstrip("% "))
    if (measured := re.fullmatch(r"([-+]?[\d.]+) *([^\W\d]+)", typed)) and measured[2] not in (*names, "pi"):
        typed = measured[1]
    try:
        return float(_Blank(parse_expression(typed, dict.fromkeys(names)), "").value(now))
    except FormulaError:
        if "," in typed:
            raise InputError("Type it without a comma, as in 1000 or 0.5.") from None
        usable = f" It may use {listing(sorted(names))}." if names else ""
        raise InputError(f"Type a number, or a sum such as 3*4/2.{usable}") from None


def parse_answer(text: str, *, has_figures: bool) -> Move:
    """In format 1, braces in an answer were only braces."""
    return Move(answer=parse_text(text) if has_figures and "{" in text else LessonText((text,)))


def parse_moves(text: str, *, has_figures: bool) -> tuple[Move, ...]:
    """From keys and commands' names: `right*5` repeats one, and 'quoted text' answers a dialog.

    Whether a move exists, and whether a lesson may make it, is judged as it is played.
    """
    moves: list[Move] = []
    for quoted, word in re.findall(r"""('[^']*'|"[^"]*")|(\S+)""", text):
        key, times = (repeated[1], int(repeated[2])) if (repeated := _REPEATED.fullmatch(word)) else (word, 1)
        if quoted:
            moves.append(parse_answer(quoted[1:-1], has_figures=has_figures))
        else:
            moves += [Move(key)] * times
        if len(moves) > _MOST_MOVES:
            raise InputError(f"it has more than {_MOST_MOVES} keys. Type a value with enter instead")
    return tuple(moves)


_REPEATED = re.compile(r"(.+)\*(\d{1,4})")


def moves_in_words(moves: tuple[Move, ...], now: Moment) -> str:
    words = []
    for move, run in groupby(moves):
        times = len(list(run))
        typed = move.answer.filled(now)
        word = f"`{_keys_of(move.key)}`" if move.key else f"`{typed}` `Enter`".removeprefix("`` ")
        words.append(word if times == 1 else f"{word} {times} times")
    return ", ".join(words)


def _keys_of(move: str) -> str:
    is_name = move not in KEY_NAMES and re.fullmatch(r"[a-z_]{2,}", move)
    return remedy(move) if is_name else key_name(move)


def _schema(text: str) -> Schema:
    """Every figure that the text could mean. A text figure can be whatever it is compared with."""
    quoted = tuple(each[1:-1] for each in re.findall(r"""'[^']*'|"[^"]*\"""", text))
    named = [each.strip("`") for each in re.findall(r"`[^`]+`|\w+", text)]
    figures = {name: figure for name in (*FIGURES, *named) if (figure := figure_named(name))}
    return {
        name: (each.levels or quoted or ("",)) if each.is_text else None for name, each in figures.items()
    }


@contextmanager
def _speaking_of_figures() -> Iterator[None]:
    """The formula language takes the figures for the columns of a table."""
    try:
        yield
    except FormulaError as error:
        message = re.sub(r"choose from .*", "`handfit learn --figures` lists them", str(error))
        raise InputError(message.replace(" column", " figure")) from None
