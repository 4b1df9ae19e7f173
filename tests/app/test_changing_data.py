"""Reloading and following: no edit ever lands on another row."""

import re
from pathlib import Path

import numpy as np

from support.user import User


def rows(numbers):
    return "".join(f"{i},{3 * i + i % 4}\n" for i in numbers)


def excluded_x(user):
    return user.session.analysis.rows.excluded.x.tolist()


def test_an_exclusion_follows_its_row_through_a_reload():
    Path("d.csv").write_text("x,y\n" + rows(range(1, 9)))
    user = User("d.csv").ask("exclude_rows", "3")
    Path("d.csv").write_text("x,y\n" + rows(range(-2, 9)))
    assert excluded_x(user.press("reload")) == [3]
    Path("d.csv").write_text("x,y\n" + rows(range(4, 12)))
    assert excluded_x(user.press("reload")) == []
    assert user.is_warned and user.session.analysis.rows.lost_exclusions == 1


def test_a_failed_reload_loses_nothing():
    Path("d.csv").write_text("x,y\n" + rows(range(8)))
    user = User("d.csv").press("right")
    slope = user.yours("slope")
    Path("d.csv").unlink()
    assert user.press("reload").session.message
    assert user.yours("slope") == slope


def test_following_keeps_your_model_and_the_sides():
    Path("d.csv").write_text("x,y\n" + rows(range(20)))
    user = User("d.csv", follow=True).press("4 right")
    slope, held = user.session.hand_model.values["slope"], user.session.analysis.rows.test.rows
    with Path("d.csv").open("a") as stream:
        stream.write(rows(range(20, 60)) + "60,1")
    user.wait_for("Train, 4")
    assert sum(map(int, re.findall(r"(?:Train|Test), (\d+) rows", user.screen))) == 60
    now_held = user.session.analysis.rows.test.rows
    assert np.array_equal(now_held[now_held < 20], held)
    assert 13 <= len(now_held) <= 17
    assert user.session.hand_model.values["slope"] == slope
    Path("d.csv").write_text("x,y\n" + rows(range(5)))
    user.wait_for(" 5 rows")
    assert user.is_warned and len(user.session.table) == 5


def test_typed_rows_keep_their_side_as_the_file_grows_and_a_reordered_file_is_noticed():
    def typed_test_x():
        return [x for x in user.session.analysis.rows.test.x.tolist() if x > 100]

    Path("d.csv").write_text("x,y\n" + rows(range(20)))
    user = User("d.csv").press("4 right").ask("add_rows", *(f"{x} 1" for x in range(101, 109)), "")
    before = typed_test_x()
    Path("d.csv").write_text("x,y\n" + rows(range(21)))
    user.press("reload")
    assert (typed_test_x(), len(before), user.session.hand_model.seen_test) == (before, 2, False)
    Path("d.csv").write_text("x,y\n" + rows([0, 2, 1, *range(3, 21)]))
    assert user.press("reload").session.hand_model.seen_test


def test_typed_rows_stay_with_their_table():
    Path("d.csv").write_text("First\nx,y\n" + rows(range(4)) + "\nSecond run\nx,y\n" + rows(range(10, 18)))
    user = User("d.csv").ask("add_rows", "6 61", "").press("table").answer("")
    assert len(user.session.analysis.table) == 4
    assert len(user.press("u").session.analysis.table) == 9


def test_numbers_meant_for_another_unit_of_time_are_dropped():
    Path("d.csv").write_text("t,y\n0:01:00,1\n0:02:00,3\n0:04:00,7\n")
    user = User("d.csv").press("right f view_reading").ask("enter", "time unit", "min")
    assert re.search(r"\bt\b.*\bmin\b", user.status)
    assert user.press("1 b").best("slope") == 2


def test_a_test_file_s_rows_can_be_listed():
    Path("more.csv").write_text("pounds,weeks\n9,1\n10,2\n")
    user = User("lizards").ask("s", "file", "more.csv").press("6 test_rows")
    assert "2 10 2 5.8 -3.8 test" in user.prose
    assert user.press("delete").is_warned and user.workspace.setup.excluded == ()
