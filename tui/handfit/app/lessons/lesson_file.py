"""A lesson, and reading one from its file. Every fault is named with its step and its field."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

from handfit.analysis.inputs.simulation import parse_simulation
from handfit.analysis.inputs.sources import datasets
from handfit.app.lessons.phrases import (
    Goal,
    LessonText,
    Move,
    parse_answer,
    parse_goal,
    parse_moves,
    parse_text,
)
from handfit.app.lessons.section import TomlSection
from handfit.app.lessons.staging import Staging, staging_of
from handfit.errors import InputError
from handfit.text import did_you_mean, inert, listing
from handfit.workspace import Source

_MOST_BYTES = 100_000
_LESSON_FIELDS = ("format", "title", "ending", "show_me", "step")
_FORMAT = 2
_STEP_FIELDS = (
    *("data", "simulate", "columns", "x", "y", "model", "start"),
    *("show", "reveal", "allow", "axes", "curves"),
    *("task", "ask", "choices", "free_text", "goal", "hint", "solution", "show_me", "remark", "compare"),
)
_SEE = "docs/lessons.md shows how to write one"


@dataclass(frozen=True)
class Step:
    source: Source | None  # None goes on from the step before
    seeding: Literal["fixed", "student", "fresh"]  # of a simulation
    settings: tuple[tuple[str, str], ...]  # commands, each with what is typed into its dialog
    start: tuple[Move, ...]
    staging: Staging
    task: LessonText
    ask: str  # the title of the dialog in which it is answered; "" for a step that is done with keys
    choices: tuple[str, ...]
    is_free_text: bool
    goal: Goal | None  # None takes any answer
    hint: LessonText
    solution: tuple[Move, ...]
    can_be_shown: bool
    remark: LessonText
    compares: bool  # whether its end is set beside the last prediction

    @property
    def is_reading(self) -> bool:
        """Whether there is nothing to do but read and look."""
        return not (self.ask or self.goal)

    @property
    def is_prediction(self) -> bool:
        return bool(self.ask) and self.goal is None and not self.is_free_text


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
        way_out = did_you_mean(name, lessons, f"The lessons are {listing(list(lessons))}.")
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


def _lesson(entries: dict[str, Any], name: str, folder: Path) -> Lesson:
    top, listed = TomlSection(entries, _LESSON_FIELDS, ""), entries.get("step")
    if not (isinstance(listed, list) and listed and all(isinstance(each, dict) for each in listed)):
        raise top.fault("step", "begin each step with a line [[step]]")
    if type(version := entries.get("format", 1)) is not int or not 1 <= version <= _FORMAT:
        raise top.fault(
            "format", f"this handfit reads formats 1 to {_FORMAT}. A later one needs a newer handfit"
        )
    title, ending = top.field("title", str), top.field("ending", str, "")
    steps: list[Step] = []
    for number, each in enumerate(listed, 1):
        section = TomlSection(
            {"show_me": top.flag("show_me", True), **each}, _STEP_FIELDS, f"step {number}, "
        )
        steps.append(_step(section, folder, steps, has_figures=version > 1))
    return Lesson(name, title, tuple(steps), " ".join(ending.split()), version)


def _step(section: TomlSection, folder: Path, earlier: list[Step], *, has_figures: bool) -> Step:
    source, ask = _source(section, folder), section.field("ask", str, "")
    if not (source or earlier):
        raise section.fault("data", 'the first step needs a table, as in data = "penguins"')
    choices, is_free_text = section.entries.get("choices", []), section.flag("free_text", False)
    if not (isinstance(choices, list) and all(isinstance(each, str) and each.strip() for each in choices)):
        raise section.fault("choices", 'give a list of texts, as in ["higher", "lower"]')
    if (choices or is_free_text) and not ask:
        raise section.fault("ask", "a step with choices or free text needs a question to head them")
    if is_free_text and (choices or "goal" in section.entries):
        raise section.fault("free_text", "any text will do, so the step has no choices and no goal")
    if (compares := section.flag("compare", False)) and not any(each.is_prediction for each in earlier):
        raise section.fault("compare", "no step before it asks for a prediction: a question without a goal")

    def answer(text: str) -> tuple[Move, ...]:
        if choices and text not in choices:
            raise InputError(f"it must be one of the choices: {listing(choices, last='or')}")
        return (parse_answer(text, has_figures=has_figures and not choices),)

    moves = partial(parse_moves, has_figures=has_figures)
    is_reading = not section.entries.keys() & {"ask", "goal", "solution", "remark"}
    needed = "" if is_reading else None
    has_goal = "goal" in section.entries or not (ask or is_reading)
    task = section.field("task", parse_text)
    return Step(
        source=source,
        seeding=_seeding(section, source),
        settings=tuple(
            (name, text) for name in ("x", "y", "model") if (text := section.field(name, str, ""))
        ),
        start=section.field("start", moves, ""),
        staging=staging_of(section, earlier[-1].staging if earlier else Staging(), goes_on=source is None),
        task=task,
        ask=ask,
        choices=tuple(choices),
        is_free_text=is_free_text,
        goal=section.field("goal", parse_goal) if has_goal else None,
        hint=section.field("hint", parse_text, ""),
        solution=section.field("solution", answer if ask else moves, needed),
        can_be_shown=section.flag("show_me", True),
        remark=task if is_reading else section.field("remark", parse_text),
        compares=compares,
    )


_STUDENT_SEED = re.compile(r"\bseed\s*=?\s*student\b")


def _seeding(section: TomlSection, source: Source | None) -> Literal["fixed", "student", "fresh"]:
    text = section.field("simulate", str, "")
    if _STUDENT_SEED.search(text):
        return "student"
    is_hidden = source and source.simulation and source.simulation.r is None
    return "fresh" if is_hidden and "seed" not in text else "fixed"


def _source(section: TomlSection, folder: Path) -> Source | None:
    def table(name: str) -> Source:
        if name in datasets():
            return Source("bundled", name)
        if not _is_file(folder / name):
            raise InputError(f"there is no bundled table or file named '{name}'. Put it beside the lesson")
        return Source("file", str(folder / name))

    def simulation(text: str) -> Source:
        return Source("simulated", simulation=parse_simulation(_STUDENT_SEED.sub("seed=0", text)))

    def empty_table(text: str) -> Source:
        names = tuple(inert(each.strip()) for each in text.split(","))
        if len(set(names) - {""}) != len(names) or not 2 <= len(names) <= 50:
            raise InputError("give two or more different names, such as drop_cm, bounce_cm")
        return Source("typed", "your measurements", columns=names)

    readers = {"data": table, "simulate": simulation, "columns": empty_table}
    given = [name for name in readers if name in section.entries]
    if len(given) > 1:
        raise section.fault(given[1], "a step has only one of data, simulate and columns")
    return section.field(given[0], readers[given[0]]) if given else None
