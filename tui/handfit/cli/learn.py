"""`handfit learn`: take a lesson, list them, or check a teacher's own."""

import sys
import textwrap
from typing import TYPE_CHECKING

import click

from handfit.analysis.cache import Cache
from handfit.cli.console import complain, show, text_width
from handfit.cli.explore import has_terminal, start_explorer
from handfit.errors import InputError
from handfit.store.bookmarks import bookmarks
from handfit.store.opening import open_source
from handfit.text import counted, inert, listing
from handfit.workspace import Source

if TYPE_CHECKING:
    from handfit.app.lessons.lesson_file import Lesson


@click.command()
@click.argument("name", required=False)
@click.option(
    "--check", is_flag=True, help="Play the lesson by its solutions, and print its texts and faults."
)
@click.option("--figures", is_flag=True, help="List the figures that a lesson's goals and texts can name.")
@click.option("--commands", is_flag=True, help="List the commands that a lesson can name.")
@click.option("--ascii/--unicode", "seven_bit", default=None, help="7-bit output, or not.")
def learn(name: str | None, check: bool, *, figures: bool, commands: bool, seven_bit: bool | None) -> int:
    """Take a lesson in the explorer. NAME is a lesson's name or number, or a file of your own."""
    # The explorer is imported here, since no other command should wait for it.
    from handfit.app.commands.learning import choose_lesson, start_lesson
    from handfit.app.lessons.lesson_file import lesson_named

    if figures:
        return _list_figures()
    if commands:
        return _list_commands()
    if name is None:
        if check:
            raise InputError("Say which lesson to check, as in: handfit learn --check my-lesson.toml")
        if not (sys.stdout.isatty() and has_terminal()):
            return _list_lessons()
        return start_explorer(open_source(Source()), Cache(), seven_bit=seven_bit, first=choose_lesson)
    lesson = lesson_named(name)
    if check:
        return _check(lesson)
    if not has_terminal():
        raise InputError("A lesson needs a terminal that can move its cursor. With --check it is printed.")
    return start_explorer(
        open_source(Source()),
        Cache(),
        seven_bit=seven_bit,
        first=lambda session: start_lesson(session, lesson),
    )


def _list_lessons() -> int:
    from handfit.app.commands.learning import progress_in_words
    from handfit.app.lessons.lesson_file import built_in

    known = bookmarks()
    for name, lesson in built_in().items():
        progress = progress_in_words(lesson, known)
        show(f"{name:<13}{lesson.title}{f' ({progress})' if progress else ''}\n")
    return 0


def _list_figures() -> int:
    from handfit.app.lessons.figures import FAMILIES, FIGURES

    for prefix, (about, _) in FAMILIES.items():
        _show_entry(f"{prefix}NAME", about)
    for name, figure in FIGURES.items():
        levels = listing([f'"{each}"' for each in figure.levels], last="or") or "a text"
        _show_entry(name, f"{figure.about}: {levels}" if figure.is_text else figure.about)
    return 0


def _list_commands() -> int:
    from handfit.app.keymap import NAMED

    for name, command in NAMED.items():
        if command.in_lessons:
            show(f"{name:<19}{command.title}\n")
    return 0


def _check(lesson: "Lesson") -> int:
    from handfit.app.rehearsal import rehearse

    faults = 0
    for number, played in enumerate(rehearse(lesson), 1):
        for label, text in (
            (f"step {number}", played.task),
            ("  hint", played.hint),
            ("  remark", played.remark),
        ):
            _show_entry(label, text)
        if played.fault:
            complain(f"Step {number} has a fault: {played.fault}")
            faults += 1
    if not faults:
        complain(f"The solutions of all {counted(len(lesson.steps), 'step')} reach their goals.")
    return 2 if faults else 0


def _show_entry(label: str, text: str) -> None:
    show(f"{label:<15}" + f"\n{'':<15}".join(textwrap.wrap(inert(text), text_width() - 15)) + "\n")
