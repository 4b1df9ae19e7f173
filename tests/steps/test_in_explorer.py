"""Steps by keys. The data are invented."""

from pathlib import Path

import pytest
from pytest import approx

from support.user import User

KINETIC = "t,A1,A2,A3,B1,B2,B3\n" + "".join(
    f"{t},{t + t / 10},{t * 1.1 + t / 10},{t / 10},{2 * t + t / 10},{2.1 * t + t / 10},{t / 10}\n"
    for t in range(1, 6)
)


@pytest.fixture
def user():
    Path("kinetic.csv").write_text(KINETIC)
    Path("wells.csv").write_text("well,strain\nA1,wt\nA2,wt\nA3,blank\nB1,ko\nB2,ko\nB3,blank\n")
    user = User("kinetic.csv")
    assert "A1 to B3" in user.prose
    return user.answer("stack").ask("join", "wells.csv").ask("subtract_blank", "", "", "")


def test_the_guided_steps_need_no_syntax(user):
    assert user.workspace.steps.lets == ('net = value - mean(value where strain=="blank" per t)',)
    assert "stack well=A1:B3" in user.prose and "value net" in user.prose
    fits = user.ask("g", "strain").session.analysis.fit.groups
    assert {name: fit.values["slope"] for name, fit in fits.items()} == approx({"wt": 1.05, "ko": 2.05})


def test_a_step_is_edited_removed_and_brought_back(user):
    before = user.workspace.steps
    user.press("up").ask("enter", "net = value - 1")
    assert user.session.analysis.table.column("net").values[0] == approx(0.1)
    assert user.press("steps delete").workspace.steps.lets == () and user.workspace.setup.y == "value"
    assert user.press("delete").workspace.setup.where == "" and user.session.analysis.best
    assert user.press("u u u").workspace.steps == before
    assert user.press("steps up delete").workspace.steps == before


def test_exclusions_and_corrections_point_at_the_source(user):
    user.press("down down down down down down down left").ask("enter", "9").press("delete")
    (correction,), (mark,) = user.workspace.edits.corrections, user.workspace.setup.excluded
    assert (correction.mark.row, correction.column, mark.row, mark.column) == (1, "A2", 1, "A2")
    assert "row 2:A2, line 3" in user.press("left right").prose
    assert "made by a step" in user.press("right enter").prose


def test_wells_are_drawn_as_a_plate_for_each_time(user):
    assert "page 1 of 5" in user.press("plate_view").prose and "B 2 2.1 0" in user.prose
    assert "B 4 4.2 0" in user.press("pagedown").prose
    assert "ko ko blank" in user.press("tab").prose
    assert user.press("right down delete").workspace.setup.excluded[0].column == "B2"


def test_a_map_that_changes_is_read_again_and_named(user):
    Path("wells.csv").write_text(Path("wells.csv").read_text().replace("ko", "double"))
    assert (
        "wells.csv has changed" in user.prose
        and "double" in user.session.analysis.table.column("strain").levels
    )


def test_a_map_that_has_gone_can_be_replaced(user):
    Path("wells.csv").rename("other.csv")
    for key in "1256":
        assert "wells.csv" in user.press(key).prose
    assert user.press("up up").ask("enter", "other.csv").session.analysis.best


def test_a_grid_is_read_as_a_plate_and_a_list_as_a_histogram():
    Path("p.csv").write_text("od,1,2,3\nA,0.11,0.52,0.93\nB,0.09,0.71,1.32\n")
    user = User("p.csv")
    user.session.prompt = None
    assert "B 0.09 0.71 1.32" in user.press("read_plate").prose
    counts = user.ask("bins", "0:1.5:0.5").session.analysis.rows.train.sample.y
    assert counts.tolist() == [2, 3, 1] and user.workspace.setup.objective.noise == "counts"


def test_rows_that_arrive_go_through_the_steps():
    Path("d.csv").write_text("t,r1,r2,r3\n1,1,2,3\n2,2,3,4\n3,3,4,5\n")
    user = User("d.csv", follow=True)
    user.session.prompt = None
    user.ask("stack", "").ask("let", "share = value/max(value)")
    with Path("d.csv").open("a") as file:
        file.write("4,8,9,10\n")
    user.wait_for("0.9")
    assert user.session.analysis.table.column("share").values[0] == approx(0.1)


def test_removing_a_map_takes_the_subjects_that_it_named():
    Path("d.csv").write_text("x,y,tube\n" + "".join(f"{x},{2 * x + x % 3},t{x}\n" for x in range(12)))
    Path("map.csv").write_text("tube,mouse\n" + "".join(f"t{x},m{x // 2}\n" for x in range(12)))
    user = User("d.csv").ask("join", "map.csv").ask("subject", "mouse").press("steps delete")
    assert (user.workspace.setup.subject, len(user.session.analysis.rows.train)) == ("", 12)
    assert user.press("u").workspace.setup.subject == "mouse"
