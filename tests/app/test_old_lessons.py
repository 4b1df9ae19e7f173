"""A lesson written for release 2.0.0 plays with the keys of that release."""

from pathlib import Path

from handfit.app.lessons.lesson_file import lesson_named
from handfit.app.rehearsal import rehearse
from support.user import User, learner

SAMPLE = str(Path(__file__).with_name("lessons_format_1") / "every_changed_key.toml")

# The keys that each step's text names, and the remark that 2.0.0 printed.
STEPS = [
    ("X Y", "62 mammals."),
    ("i down space", "The slope is 0.3454."),
    ("i t L t H", "The intercept is 2.5."),
    ("V up up up V right", "The slopes are 0.5669 and 0.645."),
    ("6 v G d g space", "The mean is 5.875."),
    ("8 v space right space", "The last slope is -1.21."),
    ("! g g G;0.9", "r is 0.812."),
    ("space C", "vmax is 208.6."),
    ("|;sex", "149 birds."),
]


def test_its_solutions_reach_the_figures_that_they_did():
    played = [(each.fault, each.remark) for each in rehearse(lesson_named(SAMPLE))]
    assert played == [("", remark) for _, remark in STEPS]


def test_a_learner_gets_through_it_by_the_keys_that_its_texts_name():
    user = learner(SAMPLE)
    for moves, remark in STEPS:
        keys, *answers = moves.split(";")
        assert user.press(keys).answer(*answers).session.guide.remark == remark
        user.press(">")
    assert "lesson complete" in user.screen


def test_its_footer_names_the_keys_that_work_and_they_end_with_it():
    user = learner(SAMPLE).press("8")
    assert ": commands" in user.screen and "v resample" in user.screen and "Space menu" not in user.screen
    before = user.ask(":", "leave the lesson").press("1").workspace
    assert user.press("X").workspace == before
    assert User("mammals").press("X").workspace.extras.log_x is False
