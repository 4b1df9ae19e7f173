"""Lessons: the built-in ones as a learner takes them, the engine, and a teacher's faulty file."""

import re
from pathlib import Path

import numpy as np
import pytest

from handfit.app.farewell import farewell
from handfit.app.keymap import NAMED, as_keys
from handfit.app.lessons.lesson_file import built_in
from handfit.app.lessons.strip import keyed_lines
from handfit.plot.canvas import Canvas
from handfit.remedies import spelled
from handfit.store import recovery
from support.manual import ROOT
from support.messages import names
from support.user import User, figures_in, learner


def heading(user):
    return user.screen.splitlines()[0]


def at_step(name, number, **options):
    user = learner(name, **options)
    while user.session.guide.index + 1 < number:
        user.explorer.press(">")
        user.explorer.advance()
    user.settle()
    return user


def do_step(user):
    """By its solution, pressed as a learner would, so that a key which the step withholds fails it."""
    course, explorer = user.session.guide, user.explorer
    if course.step.ask:
        explorer.press("enter")
    for move in course.step.solution:
        if move.key:
            command = NAMED.get(move.key) if len(move.key) > 1 else None
            keys = (
                ("space", *command.menu)
                if command and command.menu
                else (command.keys if command else move.key,)
            )
            for key in keys:
                explorer.press(key)
        else:
            user.session.prompt.type(move.answer.filled(course.now()))
            explorer.answer()
        explorer.advance()


@pytest.mark.parametrize("name", built_in())
def test_a_lesson_can_be_done_and_fits_its_strip(name):
    user = learner(name)
    course, said = user.session.guide, []
    while step := course.step:
        assert course.is_met() == step.is_reading, course.text
        said += [course.text, course.hint]
        do_step(user)
        assert course.is_done and not course.fault, user.screen
        assert not user.is_warned and "Too small" not in user.screen
        said.append(course.text)
        user.explorer.press("enter")
        user.explorer.advance()
    assert [text for text in said if "undefined" in text] == []
    assert [
        text
        for text in (*said, course.text)
        if len(keyed_lines(Canvas.blank(80, 24), spelled(text, as_keys), 78)) > 2
    ] == []


def test_a_remark_has_the_learner_s_own_figures_at_any_size():
    for size in ((80, 24), (160, 50)):
        user = learner("line", size=size).press("H left left")
        # The lizards' means are 5.2 and 5.8, and the line turns about them.
        assert figures_in(user.session.guide.remark)[:2] == pytest.approx([-0.6, 5.8 + 0.6 * 5.2])


def test_the_first_step_is_dots_and_a_line_and_only_the_arrows_pass_it():
    user = learner("line")
    assert not re.search(r"SSE|R²|bias|best|slope|Resid|Report|\br\b", user.screen)
    before = user.workspace
    for keys in ("B", "b", "5", "g", "o", "m", "enter", "jump", "."):
        assert user.press(keys).workspace == before and user.session.prompt is None
    assert user.session.guide.hint[:13] in user.status
    assert "best" not in user.press("?").screen and "Nudge" in user.screen
    assert re.search(r"slope +-0.5\b", user.press("H").screen) and "SSE" not in user.screen


def test_digits_answer_enter_goes_on_and_no_state_is_a_dead_end():
    user = at_step("line", 4).press("8")
    assert (user.session.prompt.text, user.workspace.look.view) == ("8", "fit")
    assert user.answer("0").session.guide.is_hinted
    assert "done" in heading(user.ask("2", "2*3^2"))
    assert [figures_in(heading(user.press(key))) for key in ("enter", "<", "<")] == [[5, 9], [4, 9], [3, 9]]
    assert user.workspace is user.press("u").workspace


@pytest.mark.parametrize("typed", ["0.625", ".63", "0,625", "0.625 cm", "(65-15)/80"])
def test_a_number_is_understood_as_people_type_it(typed):
    assert "done" in heading(at_step("equation", 2).ask("enter", typed))


def test_an_answer_may_use_only_the_figures_of_its_task():
    user = at_step("correlation", 8).ask("enter", "best_slope")
    assert names(user.session.prompt.error, "r sx sy") and "-0.55" not in user.screen
    assert "done" in heading(user.answer("r*sy/sx"))


def test_a_guess_of_zero_passes_no_round_of_the_game():
    user = at_step("correlation", 3)
    for _ in range(3):
        assert not user.ask("0", "0").session.guide.is_done and not re.search(r"\br -?0\.", user.screen)
        user.press("> >")


@pytest.mark.parametrize(("digit", "quoted"), [("1", [0, 2]), ("3", [2])])
def test_a_prediction_is_compared_with_what_happened_even_a_day_later(digit, quoted):
    user = at_step("quality", 7).ask("enter", "")
    assert user.session.prompt.error  # one Enter too many answers nothing
    choices = user.session.guide.step.choices
    user.answer(digit).press("enter")
    assert re.findall('"(.*?)"', learner("quality").press("J").status) == [choices[each] for each in quoted]


def test_the_ladder_marks_the_intervals_that_miss():
    user = at_step("certainty", 6)
    misses = 0
    for number in range(60):
        random = np.random.RandomState([2, number])
        x = random.uniform(0, 10, 16)
        (slope, _), covariance = np.polyfit(x, 5 + x + 4 * random.standard_normal(16), 1, cov=True)
        misses += abs(slope - 1) > 2.1448 * covariance[0, 0] ** 0.5  # Student's t for 14 degrees of freedom
    assert user.screen.count("×") == misses + 1 > 1  # one is in the legend
    assert "done" in heading(user.ask("enter", str(misses)))


def test_a_prediction_is_drawn_with_its_range():
    lines = User("bouncy-ball").ask("p", "60").screen.splitlines()
    column = next(line.index("★") for line in lines[2:] if "★" in line)
    assert re.search("┬│+★+│+┴", "".join(line.ljust(80)[column] for line in lines))


def test_the_commands_that_lessons_end_on_have_real_options(handfit):
    for command, options in re.findall(
        r"handfit (\w+) (.*)", "\n".join(each.ending for each in built_in().values())
    ):
        assert set(re.findall(r"(?<= )-[\w-]+", f" {options}")) <= set(
            re.findall(r"-[\w-]+", handfit(f"{command} --help").out)
        )


def test_escape_stays_in_the_view_that_a_question_is_about():
    assert at_step("curves", 2).press("escape").workspace.look.view == "residuals"


def test_measurements_outlast_going_back_showing_and_quitting():
    user = learner("measure").ask("add_rows", "10 3", "20 6.5", "30 9", "40 11.5", "50 15", "")
    for again in (user.press("enter > <"), learner("measure"), learner("measure").press("<")):
        assert again.session.analysis.best.values["slope"] == pytest.approx(0.29)


def test_progress_is_remembered_and_buries_no_work(handfit):
    user = at_step("logs", 4)
    user.explorer.autosave.flush(even_unchanged=True)
    assert list(farewell(user.explorer, kept=True))[-1].endswith("handfit learn logs")
    assert recovery.recovered() == []
    assert re.search(r"Logarithms \(.*\b4\)", handfit("learn").out)
    again = learner("9")
    assert again.session.guide.index == 3
    again.press("> enter")
    assert "Logarithms (done)" in handfit("learn").out
    assert heading(again.ask("o", "penguins")).startswith(" penguins")


def test_the_start_screen_offers_lessons_tables_and_files():
    user = User()
    assert names(user.screen, "lesson file penguins")
    assert user.answer("", "").session.guide.index == 0


STEP = 'data = "lizards"\ntask = "Tilt it."\ngoal = "your_slope < 0"\nsolution = "left"\nremark = "Good."'


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('"Tilt it."', "Tilt it.", "line 4"),
        ("goal =", "gaol =", "1 gaol goal"),
        ('remark = "Good."', "", "1 remark"),
        ("your_slope < 0", "mean_yy < 0", "mean_yy mean_y"),
        ("your_slope < 0", "__import__('os')", "1 goal"),
        ("your_slope < 0", "view == 'resids'", "resids residuals"),
        ("your_slope < 0", "your_slope > 0", "1 solution goal"),
        ("Good.", "{best_slop}", "1 figure undefined"),
        ("Good.", "{r", "1 remark brace"),
        ('"left"', "\"w 'saved'\"", "1 w"),
        ('"left"', '"save_preset"', "1 save_preset"),
        ('"left"', '"space f w"', "1 space"),
        ("Good.", "{@log_z}", "1 log_z"),
        ("[[step]]", "format = 3\n[[step]]", "format 2"),
        ('"left"', '"lfet"', "1 lfet"),
        ('"left"', "\"'sine'\"", "1 dialog sine"),
        ("task =", 'show = "sse r22"\ntask =', "1 show r22 r2"),
        ("task =", 'allow = "jmup"\ntask =', "1 jmup"),
        ("task =", "axes = { x = [3, 1] }\ntask =", "1 axes"),
        ("task =", 'curves = { Ana = "z" }\ntask =', "1 curves Ana"),
        ("task =", "compare = true\ntask =", "1 compare prediction"),
        ('< 0"', '< 1"\nshow = ""', "1 goal before"),
        ('"left"', "3", "1 solution quotes"),
        ('"lizards"', '"gone.csv"', "1 data gone.csv"),
        ('data = "lizards"', "", "1 data table"),
        ("[[step]]", "[step]", "[[step]]"),
    ],
)
def test_a_faulty_file_is_explained(handfit, old, new, named):
    Path("own.toml").write_text(f'title = "Own"\n[[step]]\n{STEP}\n'.replace(old, new))
    ran = handfit("learn --check own.toml")
    assert ran.status == 2 and names(ran.err, named)


def test_a_check_finds_the_seeds_for_which_a_lesson_fails(handfit):
    step = STEP.replace('data = "lizards"', 'simulate = "r=0 n=9 seed=student"')
    Path("own.toml").write_text(f'title = "Own"\n[[step]]\n{step}\n'.replace("your_slope < 0", "r > 0"))
    name = re.search(r"\b[1-9] of 10 .*--name (\w+)", handfit("learn --check own.toml --name a").err)[1]
    assert handfit("learn --check own.toml --seeds 1 --name", name).status == 2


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
