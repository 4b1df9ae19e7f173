"""Lessons: the eight by their own solutions, the engine, and a teacher's faulty file."""

import re
from pathlib import Path

import pytest

from handfit.app.farewell import farewell
from handfit.app.keymap import NAMED
from handfit.app.lessons.lesson_file import built_in
from handfit.app.lessons.strip import keyed_lines
from handfit.app.rehearsal import rehearse
from handfit.plot.canvas import Canvas
from handfit.store import recovery
from support.manual import ROOT
from support.user import User, learner


def heading(user):
    return user.screen.splitlines()[0]


def take(user):
    """Each step by its solution, pressed as a learner would. Returns what the strip said."""
    course, said = user.session.guide, []
    for number, step in enumerate(course.lesson.steps, 1):
        assert f"step {number} of" in heading(user)
        assert course.remark is None
        said.append(course.text)
        for move in step.solution if not step.ask else ():
            if move.key:
                for key in ("space", *NAMED[move.key].menu) if move.key in NAMED else (move.key,):
                    user.explorer.press(key)
            else:
                user.answer(move.answer)
            if user.explorer.is_behind:
                user.settle()
        if step.ask:
            user.ask("enter", step.solution[0].answer)
        assert f"step {number} of {len(course.lesson.steps)}, done" in heading(user), user.screen
        assert not course.fault
        said.append(course.text)
        user.press(">")
    assert "lesson complete" in heading(user)
    return [*said, course.text]


@pytest.mark.parametrize("name", built_in())
def test_a_lesson_is_the_same_at_two_sizes(name):
    small, large = (take(learner(name, size=size)) for size in ((80, 24), (160, 50)))
    assert small == large
    assert [text for text in small if "undefined" in text or "…" in text] == []


@pytest.mark.parametrize("name", built_in())
def test_a_lesson_can_be_shown_and_fits_its_strip(name):
    lesson = built_in()[name]
    played = list(rehearse(lesson))
    assert [each.fault for each in played] == [""] * len(lesson.steps)
    texts = [lesson.ending, *(text for each in played for text in (each.task, each.hint, each.remark))]
    assert [text for text in texts if len(keyed_lines(Canvas.blank(80, 24), text, 78)) > 2] == []


def test_a_remark_has_the_learner_s_own_figures():
    user = learner("line").press("left " * 12)
    # The lizards' means are 5.2 and 5.8, and the line turns about them.
    assert f"m = -0.6 and intercept b = {5.8 + 0.6 * 5.2:.3g}" in user.prose


def test_a_wrong_try_gets_a_hint_and_no_state_is_a_dead_end():
    user = learner("line")
    assert "Hint" not in user.press("left").screen
    assert "Hint: The dots fall" in user.press("right").screen
    user.ask("m", "sine").ask("/", "x > 4").press("6 >")
    assert "step 1 of 9, done" in heading(user)
    assert user.yours("slope") == -0.45
    user.press("> > > > >").ask("enter", "0")
    assert "Not quite" in user.screen
    assert "done" in heading(user.ask("enter", "2*3^2"))
    assert re.match(r" step 4 of 9  ", heading(user.press("<")))
    assert re.match(r" step 3 of 9  ", heading(user.press("<")))
    assert "nothing to undo" in user.press("u").screen


def test_progress_is_remembered_and_buries_no_work(handfit):
    user = learner("quality").press("> > > >")
    user.explorer.autosave.flush(even_unchanged=True)
    assert list(farewell(user.explorer, kept=True))[-1].endswith("handfit learn quality")
    assert recovery.recovered() == []
    assert "(at step 3)" in handfit("learn").out.splitlines()[1]
    again = learner("2")
    assert "step 3 of" in heading(again)
    assert again.yours("slope") == user.yours("slope") != 0
    again.press("> " * 12)
    assert "(done)" in handfit("learn").out.splitlines()[1]
    assert "Correlation" in heading(again.press(">"))


def test_opening_a_table_leaves_the_lesson():
    assert heading(learner("line").ask("o", "mammals")).startswith(" mammals")


def test_the_start_screen_offers_lessons_tables_and_files():
    user = User()
    assert all(text in user.screen for text in ("take a lesson", "open a file", "penguins"))
    assert "step 1 of" in heading(user.answer("", ""))


STEP = 'data = "lizards"\ntask = "Tilt it."\ngoal = "your_slope < 0"\nsolution = "left"\nremark = "Good."'


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"Tilt it."', "Tilt it.", "line 4"),
        ("goal =", "gaol =", "step 1, gaol: there is no such field. Did you mean goal?"),
        ('remark = "Good."', "", "step 1, remark: it is missing"),
        ("your_slope < 0", "mean_yy < 0", "did you mean mean_y?"),
        ("your_slope < 0", "__import__('os')", "step 1, goal:"),
        ("your_slope < 0", "view == 'resids'", 'did you mean "residuals"?'),
        ("your_slope < 0", "your_slope > 0", "Step 1 has a fault: the solution does not reach the goal"),
        ("Good.", "{best_slop}", "Step 1 has a fault: a figure in its text is undefined"),
        ("Good.", "{r", "a brace has no partner"),
        ('"left"', "\"w 'saved'\"", "may not press w"),
        ('"left"', '"save_preset"', "may not press save_preset"),
        ('"left"', '"space f w"', "may not press space"),
        ("Good.", "{@log_z}", "log_z, which is no command"),
        ("[[step]]", "format = 3\n[[step]]", "needs a newer handfit"),
        ('"left"', '"lfet"', "lfet is not a key"),
        ('"left"', "\"'sine'\"", "no dialog is open"),
        ('"left"', "3", "give a text in quotes"),
        ('"lizards"', '"gone.csv"', "no bundled table or file named 'gone.csv'"),
        ('data = "lizards"', "", "the first step needs a table"),
        ("[[step]]", "[step]", "begin each step with a line [[step]]"),
    ],
)
def test_a_faulty_file_is_explained(handfit, old, new, complaint):
    Path("own.toml").write_text(f'title = "Own"\n[[step]]\n{STEP}\n'.replace(old, new))
    ran = handfit("learn --check own.toml")
    assert ran.status == 2
    assert complaint in " ".join(ran.err.split())


def test_a_lesson_s_text_is_inert_and_its_data_lies_beside_it(handfit):
    Path("class").mkdir()
    Path("class/rows.csv").write_text("x,y\n1,9\n2,7\n3,6\n4,2\n")
    text = STEP.replace("lizards", "rows.csv").replace("Tilt it.", r"\u001b[31m[bold]{n} rows")
    Path("class/own.toml").write_text(f'title = "\\u001b]0;x\\u0007"\n[[step]]\n{text}\n')
    screen = learner("class/own.toml").screen
    assert screen.replace("\n", "").isprintable()
    assert r"\x1b[31m[bold]4 rows" in screen
    assert "\x1b" not in handfit("learn --check class/own.toml").prose


def test_the_teachers_example_works(handfit):
    page = (ROOT / "docs/lessons.md").read_text(encoding="utf-8")
    Path("own.toml").write_text(re.search(r"(?s)```toml\n(.*?)```", page)[1], encoding="utf-8")
    assert "step 2" in handfit("learn --check own.toml").prose
