"""A class: handing in to a drop box, and what the teacher sees. The students are invented."""

import csv
import io
import os
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import pytest

from handfit.app.farewell import farewell
from handfit.app.lessons.class_table import ClassTable
from handfit.plot.canvas import Canvas
from handfit.store.drop_box import collect, hand_in
from handfit.store.lesson_records import FORMAT, Attempt, LessonRecord, Student, record_from
from support.terminal import HANDFIT, Pty
from support.user import learner

QUIZ = """format = 2
title = "Quiz"
[[step]]
data = "lizards"
task = "What is 3 - 4?"
ask = "3 - 4"
goal = "answer == -1"
solution = "-1"
remark = "Yes."
[[step]]
task = "Tilt it."
goal = "your_slope < 0"
solution = "left"
remark = "Good."
[[step]]
task = "Why?"
ask = "Why"
free_text = true
solution = "Because."
remark = "You said: {answer}"
"""


@pytest.fixture
def box():
    Path("quiz.toml").write_text(QUIZ)
    Path("box").mkdir()
    return Path("box").absolute()


def student(name, box):
    return learner("quiz.toml", student=Student(name, box))


def results(handfit, folder):
    ran = handfit("learn --results", folder)
    assert ran.status == 0
    fields = ("student", "step", "answer", "tries", "shown", "done")
    return [tuple(row[each] for each in fields) for row in csv.DictReader(io.StringIO(ran.out))], ran.err


def screen_of(table):
    table.draw(canvas := Canvas.blank(80, 24))
    return "\n".join(canvas.lines())


def record(name, *attempts, step=0):
    return LessonRecord(FORMAT, "quiz", name, 9, step, is_open=True, attempts=attempts)


def test_work_and_showing_leave_different_records(handfit, box):
    ada = student("ada", box).ask("enter", "1").ask("enter", "-1").press("enter left enter")
    assert "=1+1, [bold]x" in ada.ask("enter", "=1+1, [bold]x").screen
    ada.press("< < >")  # looking again, even with help, takes nothing away
    student("bob", box).ask("enter", "7").press("> > >")
    student("cy", box).ask("enter", "5")
    assert results(handfit, box)[0] == [
        ("ada", "1", "-1", "2", "false", "true"),
        ("ada", "2", "", "1", "false", "true"),
        ("ada", "3", "'=1+1, [bold]x", "1", "false", "true"),
        ("bob", "1", "7", "1", "true", "true"),
        ("bob", "2", "", "0", "true", "true"),
        ("cy", "1", "5", "1", "false", "false"),
    ]
    assert student("bob", box).session.guide.index == 1
    assert len(list(box.iterdir())) == 3


def test_a_failed_hand_in_says_so_and_is_made_up_for(handfit, box):
    ada = student("ada", box)
    shutil.rmtree(box)
    assert ada.ask("enter", "-1").session.guide.journal.failure[:20] in ada.prose and "box" in ada.status
    assert "--hand-in box --name ada" in list(farewell(ada.explorer, kept=True))[-1]
    assert handfit("learn quiz.toml --hand-in box").status == 2
    box.mkdir()
    assert not student("ada", box).session.guide.journal.failure
    assert results(handfit, box)[0] == [("ada", "1", "-1", "1", "false", "true")]


def test_a_student_who_lost_the_state_folder_keeps_the_first_record(handfit, box):
    student("ada", box).press(">")
    shutil.rmtree("state")
    student("ada", box).ask("enter", "-1").press("enter left")
    assert [(step, shown) for _, step, _, _, shown, _ in results(handfit, box)[0]] == [
        ("1", "true"),
        ("2", "false"),
    ]


def test_damaged_and_foreign_files_are_named_and_skipped(handfit, box):
    whole = record("ada", Attempt(0, done=True)).as_json()
    odd = {
        "cut.json": whole[:-9],
        "list.json": "[" * 100_000,
        "far.json": whole.replace('"steps": 9', '"steps": 99999999'),
        "later.json": whole.replace('"format": 2', '"format": 3'),
        "large.json": " " * 1_000_001 + whole,
        "notes.txt": "\xff",
    }
    for name, text in {**odd, "ada.json": whole}.items():
        (box / name).write_text(text, encoding="latin-1")
    (box / "link.json").symlink_to(box / "ada.json")
    (box / "folder").mkdir()
    os.mkfifo(box / "pipe")
    rows, complaints = results(handfit, box)
    assert [row[0] for row in rows] == ["ada"]
    assert [name for name in (*odd, "link.json", "folder", "pipe") if name not in complaints] == []


def test_the_live_table_holds_thirty_students(box):
    for number in range(1, 31):
        answers = ("18",) if number <= 20 else ("0", "18") if number <= 28 else ("0", "6", "\x1b[2J")
        attempt = Attempt(0, "Squares", True, answers, len(answers), done=number <= 28, seconds=20)
        hand_in(box, record(f"pupil{number}", attempt, step=int(attempt.done)))
    slow = next(box.glob("pupil7-*"))
    os.utime(slow, (time.time() - 310,) * 2)
    screen = screen_of(table := ClassTable(box))
    lines = [" ".join(line.split()) for line in screen.splitlines()]
    assert "30 students: 27 working, 3 stuck" in lines[0]
    assert all(f"pupil{number} " in screen for number in range(1, 31))
    assert [line.split()[0] for line in lines[2:5]] == ["pupil7", "pupil29", "pupil30"]
    assert "stuck: 5 min" in lines[2] and "stuck: 3 tries" in lines[3]
    assert [line.split()[::2] for line in lines if "▇" in line] == [["20", "18"], ["10", "0"]]
    for key in ("enter", "pagedown", "pagedown"):
        table.press(key)
    assert r"pupil30: 0; then 6; then \x1b[2J" in screen_of(table)


def test_the_live_table_follows_the_drop_box_in_a_terminal(box):
    with Pty([*HANDFIT, "learn", "--results", str(box)]).expect("quit") as pty:
        hand_in(box, record("ada", step=3))
        pty.expect("on step 4").type("q")
        assert pty.status() == 0


TEACHER, ADA, BOB = 61_001, 61_002, 61_003


def succeeds_as(uid, action):
    """In a process of its own, since root can do anything."""
    if (child := os.fork()) == 0:
        try:
            os.setgroups([])
            os.setgid(uid)
            os.setuid(uid)
            os._exit(0 if action() is not False else 1)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become other users")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_only_the_teacher_reads_a_student_s_file():
    with tempfile.TemporaryDirectory() as folder:
        box, own = Path(folder), record("ada", Attempt(0, answers=("18",), done=True))
        os.chown(box, TEACHER, TEACHER)
        box.chmod(0o1733)
        assert succeeds_as(ADA, lambda: hand_in(box, own) or hand_in(box, own))
        (path,) = box.iterdir()
        assert not succeeds_as(BOB, lambda: collect(box))
        assert not succeeds_as(BOB, path.read_bytes)
        assert not succeeds_as(BOB, path.unlink)
        assert not succeeds_as(BOB, lambda: hand_in(box, replace(own, attempts=())))
        assert succeeds_as(BOB, lambda: hand_in(box, record("ada")))
        assert record_from(path.read_bytes()) == own
        names = [f"ada ({ADA})", f"ada ({BOB})"]
        assert succeeds_as(TEACHER, lambda: [each.record.student for each in collect(box).hand_ins] == names)
