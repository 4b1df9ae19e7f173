"""A lesson, and reading one from its file. Every fault is named with its step and its field."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from handfit.analysis.inputs.simulation import parse_simulation
from handfit.analysis.inputs.sources import datasets
from handfit.app.lessons.phrases import Goal, Move, Text, parse_goal, parse_moves, parse_text
from handfit.errors import InputError
from handfit.text import closest, listing
from handfit.workspace import Source

T = TypeVar("T")

_MOST_BYTES = 100_000
_LONGEST_FIELD = 1_000
_LESSON_FIELDS = ("format", "title", "ending", "step")
_FORMAT = 2
_STEP_FIELDS = ("data", "simulate", "start", "task", "ask", "choices", "goal", "hint", "solution", "remark")
_SEE = "docs/lessons.md shows how to write one"


@dataclass(frozen=True)
class Step:
    source: Source | None  # None goes on from the step before
    start: tuple[Move, ...]
    task: Text
    ask: str  # the title of the dialog in which it is answered; "" for a step that is done with keys
    choices: tuple[str, ...]
    goal: Goal | None  # None takes any answer
    hint: Text
    solution: tuple[Move, ...]
    remark: Text


@dataclass(frozen=True)
class Lesson:
    name: str  # what follows `handfit learn`: a built-in lesson's name, or a file's absolute path
    title: str
    steps: tuple[Step, ...]
    ending: str
    format: int  # 1, which files of release 2.0.0 have without saying so, keeps the keys of that release


@cache
def built_in() -> dict[str, Lesson]:
    """In their order. A file is named by its number and its name."""
    paths = {path.stem.partition("-")[2]: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
    return {name: _read(path, name) for name, path in paths.items()}


def lesson_named(name: str) -> Lesson:
    """A built-in lesson by its name or number, or else a file."""
    lessons = built_in()
    by_number = {str(number): lesson for number, lesson in enumerate(lessons.values(), 1)}
    if lesson := lessons.get(name) or by_number.get(name):
        return lesson
    if not _is_file(path := Path(name)):
        guess = closest(name, lessons)
        way_out = f"Did you mean {guess}?" if guess else f"The lessons are {listing(list(lessons))}."
        raise InputError(f"There is no lesson or file named '{name}'. {way_out}")
    return _read(path, str(path.absolute()))


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False


def _read(path: Path, name: str) -> Lesson:
    try:
        with path.open("rb") as stream:
            content = stream.read(_MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the lesson {path}: {error.strerror}.") from None
    not_one = f"{path.name} is not a lesson"
    if b"step" not in content or len(content) > _MOST_BYTES:
        raise InputError(
            f"{not_one}, which is a text of [[step]] sections, up to {_MOST_BYTES:,} bytes; {_SEE}. "
            "To open a table, leave out `learn`."
        )
    try:
        return _lesson(tomllib.loads(content.decode("utf-8-sig")), name, path.absolute().parent)
    except UnicodeDecodeError:
        raise InputError(f"{not_one} in UTF-8. Save it again with that encoding.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{not_one} in TOML: {error}. Text goes in quotes; {_SEE}.") from None
    except InputError as error:
        raise InputError(f"The lesson {path.name}, {error}") from None


class _Section:
    def __init__(self, entries: dict[str, Any], known: tuple[str, ...], place: str) -> None:
        self.entries, self.place = entries, place
        for name in entries.keys() - known:
            guess = closest(name, known)
            way_out = f"Did you mean {guess}?" if guess else f"The fields here are {listing(known)}."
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


def _lesson(entries: dict[str, Any], name: str, folder: Path) -> Lesson:
    top, listed = _Section(entries, _LESSON_FIELDS, ""), entries.get("step")
    if not (isinstance(listed, list) and listed and all(isinstance(each, dict) for each in listed)):
        raise top.fault("step", "begin each step with a line [[step]]")
    if type(version := entries.get("format", 1)) is not int or not 1 <= version <= _FORMAT:
        raise top.fault(
            "format", f"this handfit reads formats 1 to {_FORMAT}. A later one needs a newer handfit"
        )
    title, ending = top.field("title", str), top.field("ending", str, "")
    sections = [_Section(each, _STEP_FIELDS, f"step {number}, ") for number, each in enumerate(listed, 1)]
    steps = tuple(_step(section, folder) for section in sections)
    if steps[0].source is None:
        raise sections[0].fault("data", 'the first step needs a table, as in data = "penguins"')
    return Lesson(name, title, steps, " ".join(ending.split()), version)


def _step(section: _Section, folder: Path) -> Step:
    ask, choices = section.field("ask", str, ""), section.entries.get("choices", [])
    if not (isinstance(choices, list) and all(isinstance(each, str) and each.strip() for each in choices)):
        raise section.fault("choices", 'give a list of texts, as in ["higher", "lower"]')
    if choices and not ask:
        raise section.fault("ask", "a step with choices needs a question to head them")
    solution = section.field("solution", lambda text: _answer(text, choices) if ask else parse_moves(text))
    return Step(
        source=_source(section, folder),
        start=section.field("start", parse_moves, ""),
        task=section.field("task", parse_text),
        ask=ask,
        choices=tuple(choices),
        goal=None if ask and "goal" not in section.entries else section.field("goal", parse_goal),
        hint=section.field("hint", parse_text, ""),
        solution=solution,
        remark=section.field("remark", parse_text),
    )


def _answer(text: str, choices: list[str]) -> tuple[Move, ...]:
    if choices and text not in choices:
        raise InputError(f"it must be one of the choices: {listing(choices, last='or')}")
    return (Move(answer=text),)


def _source(section: _Section, folder: Path) -> Source | None:
    def table(name: str) -> Source:
        if name in datasets():
            return Source("bundled", name)
        if not _is_file(folder / name):
            raise InputError(f"there is no bundled table or file named '{name}'. Put it beside the lesson")
        return Source("file", str(folder / name))

    if "simulate" not in section.entries:
        return section.field("data", table) if "data" in section.entries else None
    if "data" in section.entries:
        raise section.fault("simulate", "a step has data or a simulation, not both")
    return Source("simulated", simulation=section.field("simulate", parse_simulation))
