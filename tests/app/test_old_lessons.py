"""Stored lessons and progress still open. A lesson of release 2.0.0 plays with the keys of that release."""

import json
from pathlib import Path

from handfit.app.lessons.lesson_file import lesson_named
from handfit.app.rehearsal import rehearse
from handfit.store.lesson_records import Student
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

# A name keeps its seed for ever. The slopes are a square root's 0.5, and (9 - 2)/2.
REMARKS_OF_FORMAT_2 = [
    "The seed is 690398, and R² is 100%.",
    "Choice 1.",
    "It is 0.5.",
    "The slope is 3.5.",
    "You said: It bends.",
    "",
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
    assert user.session.guide.step is None


def test_its_footer_names_the_keys_that_work_and_they_end_with_it():
    user = learner(SAMPLE).press("8")
    assert ": commands" in user.screen and "v resample" in user.screen and "Space menu" not in user.screen
    before = user.ask(":", "leave the lesson").press("1").workspace
    assert user.press("X").workspace == before
    assert User("mammals").press("X").workspace.extras.log_x is False


def test_no_key_puts_another_table_in_its_place():
    user = learner(SAMPLE)
    for key in "got":
        assert user.press(key).is_warned and user.session.prompt is None


def test_progress_of_that_release_opens_at_the_step_that_teaches_the_same(handfit):
    progress = {
        "line": {"step": 0, "completed": True},
        "correlation": {"step": 5, "completed": False},
        "curves": {"step": 4, "completed": False},
        "certainty": {"step": 6, "completed": False},
        SAMPLE: {"step": 2, "completed": False},
    }
    Path("state/handfit/lessons").mkdir(parents=True)
    Path("state/handfit/lessons/progress.json").write_text(json.dumps(progress, indent=2))
    listed = {line.split()[0]: line for line in handfit("learn").out.splitlines()}
    assert [name for name, line in listed.items() if "(done)" in line] == ["line", "curves"]
    topics = {"anscombe": "The third", "logs": "Fit a line to", "certainty": "Real life", SAMPLE: "step 3 of"}
    assert [name for name, words in topics.items() if words not in learner(name).prose] == []


def test_a_lesson_and_a_record_of_format_2_still_open(handfit):
    folder = Path(__file__).with_name("lessons_format_2")
    sample = str(folder / "every_field.toml")
    played = [(each.fault, each.remark) for each in rehearse(lesson_named(sample), Student("ada"))]
    assert played == [("", remark) for remark in REMARKS_OF_FORMAT_2]
    assert (user := learner(sample).press(">")).is_warned and not user.session.guide.is_done
    assert "ada,every_field,2,lower,1,false," in handfit("learn --results", folder / "handed_in").out
