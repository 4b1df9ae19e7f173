"""`handfit learn`: take a lesson, list them, check a teacher's own, or follow a class."""

import re
import sys
from decimal import Decimal
from pathlib import Path

import click

from handfit.analysis.cache import Cache
from handfit.app.commands.learning import choose_lesson, progress_in_words, start_lesson
from handfit.app.keymap import NAMED
from handfit.app.lessons.figures import FAMILIES, FIGURES
from handfit.app.lessons.journal import record_of
from handfit.app.lessons.lesson_file import Lesson, built_in, lesson_named
from handfit.app.rehearsal import differs_by_student, rehearse
from handfit.app.state.session import Session
from handfit.app.state.stage import PARTS
from handfit.cli.console import complain, needs_ascii, show, show_entry
from handfit.cli.explore import has_terminal, start_explorer
from handfit.errors import InputError
from handfit.report.safe_csv import csv_text
from handfit.store.drop_box import collect, require_drop_box
from handfit.store.lesson_records import Student, login_name
from handfit.store.opening import open_source
from handfit.text import counted, listing
from handfit.workspace import Source

_LONGEST_NAME = 60
_FOLDER = click.Path(path_type=Path, readable=False)


@click.command()
@click.argument("lesson", required=False)
@click.option("--hand-in", type=_FOLDER, metavar="DIR", help="Keep a record of your work in this drop box.")
@click.option("--name", help="Your name, for that record and for seed=student. Default: your login.")
@click.option("--results", type=_FOLDER, metavar="DIR", help="Follow the class of a drop box; piped, CSV.")
@click.option(
    "--check", is_flag=True, help="Play the lesson by its solutions, and print its texts and faults."
)
@click.option(
    "--seeds",
    type=click.IntRange(1, 1_000),
    default=10,
    metavar="N",
    help="For how many students to check a lesson whose data differ. Default: 10.",
)
@click.option("--figures", is_flag=True, help="List the figures and the parts that a lesson can name.")
@click.option("--commands", is_flag=True, help="List the commands that a lesson can name.")
@click.option("--ascii/--unicode", "seven_bit", default=None, help="7-bit output, or not.")
def learn(
    lesson: str | None,
    *,
    hand_in: Path | None,
    name: str | None,
    results: Path | None,
    check: bool,
    seeds: int,
    figures: bool,
    commands: bool,
    seven_bit: bool | None,
) -> int:
    """Take a lesson in the explorer. LESSON is its name or number, or a file of your own."""
    if figures:
        return _list_figures()
    if commands:
        return _list_commands()
    if results:
        if lesson or hand_in or name or check:
            raise InputError("--results takes only the folder, and shows every lesson and student in it.")
        return _follow(results, seven_bit) if sys.stdout.isatty() and has_terminal() else _print_csv(results)
    student = Student(_student_name(name), hand_in and hand_in.absolute())
    if check:
        if lesson is None:
            raise InputError("Say which lesson to check, as in: handfit learn --check my-lesson.toml")
        return _check(lesson_named(lesson), student, seeds)
    if lesson is None and not (sys.stdout.isatty() and has_terminal()):
        return _list_lessons(student)
    return _take(None if lesson is None else lesson_named(lesson), student, seven_bit)


def _student_name(typed: str | None) -> str:
    name = login_name() if typed is None else " ".join(typed.split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise InputError(f"--name takes a name of 1 to {_LONGEST_NAME} characters.")
    return name


def _take(lesson: Lesson | None, student: Student, seven_bit: bool | None) -> int:
    def begin(session: Session) -> None:
        session.student = student
        if lesson:
            start_lesson(session, lesson)
        else:
            choose_lesson(session)

    if student.drop_box:
        require_drop_box(student.drop_box)
    if not has_terminal():
        raise InputError("A lesson needs a terminal that can move its cursor. With --check it is printed.")
    return start_explorer(open_source(Source()), Cache(), seven_bit=seven_bit, first=begin)


def _follow(folder: Path, seven_bit: bool | None) -> int:
    from handfit.app.launch import follow_class

    return follow_class(folder, needs_ascii() if seven_bit is None else seven_bit)


def _print_csv(folder: Path) -> int:
    collected = collect(folder)
    rows: list[list[object]] = [["student", "lesson", "step", "answer", "tries", "shown", "seconds", "done"]]
    for record in (each.record for each in collected.hand_ins):
        for attempt in (each for each in record.attempts if each.done or each.tries):
            shown, done = (str(each).lower() for each in (attempt.shown, attempt.done))
            answer = _cell(attempt.answers[-1]) if attempt.answers else ""
            figures = [attempt.tries, shown, attempt.seconds, done]
            rows.append([record.student, record.lesson, attempt.step + 1, answer, *figures])
    show(csv_text(rows))
    for complaint in collected.complaints:
        complain(complaint)
    return 0


def _cell(answer: str) -> str | Decimal:
    """A negative number needs no guard against being taken for a formula."""
    return Decimal(answer) if re.fullmatch(r"-[0-9]*\.?[0-9]+", answer) else answer


def _list_lessons(student: Student) -> int:
    for name, lesson in built_in().items():
        progress = progress_in_words(record_of(lesson, student))
        show(f"{name:<13}{lesson.title}{f' ({progress})' if progress else ''}\n")
    return 0


def _list_figures() -> int:
    for prefix, (about, _) in FAMILIES.items():
        show_entry(f"{prefix}NAME", about)
    for name, figure in FIGURES.items():
        levels = listing([f'"{each}"' for each in figure.levels], last="or") or "a text"
        show_entry(name, f"{figure.about}: {levels}" if figure.is_text else figure.about)
    show("\nThe parts of the screen, for show and reveal:\n")
    for name, about in {**PARTS, "view_NAME": "a view, and its key"}.items():
        show_entry(name, about)
    return 0


def _list_commands() -> int:
    for name, command in NAMED.items():
        if command.in_lessons:
            show(f"{name:<19}{command.title}\n")
    return 0


def _check(lesson: Lesson, student: Student, seeds: int) -> int:
    """The texts are those of the first student."""
    count = seeds if differs_by_student(lesson) else 1
    students = [student, *(Student(f"student{number}") for number in range(2, count + 1))]
    faults: dict[tuple[int, str], list[str]] = {}
    for each in students:
        for number, played in enumerate(rehearse(lesson, each), 1):
            texts = {f"step {number}": played.task, "  hint": played.hint, "  remark": played.remark}
            for label, text in texts.items():
                if text and each is student:
                    show_entry(label, text)
            if played.fault:
                faults.setdefault((number, played.fault), []).append(each.name)
    for (number, fault), names in sorted(faults.items()):
        whose = f" That is so for {len(names)} of {count} seeds, such as that of --name {names[0]}."
        complain(f"Step {number} has a fault: {fault}{whose if count > 1 else ''}")
    if not faults:
        steps, each_seed = counted(len(lesson.steps), "step"), f", for each of {count} seeds" * (count > 1)
        complain(f"The solutions of all {steps} reach their goals{each_seed}.")
    return 2 if faults else 0
