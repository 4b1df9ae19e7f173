"""Groups in the explorer. Puromycin's figures are R's; other data is invented."""

import re
from pathlib import Path

import numpy as np
from pytest import approx

from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.hand.loss_curves import loss_curve
from support.user import User


def grouped(size=(80, 24)):
    return User("puromycin", size).ask("m", "michaelis-menten").ask("g", "state")


def values_of(user, group):
    return HandModel(user.session.analysis.of_group(group)).values


def test_a_shared_fit_s_pane_has_the_scores_of_all_and_no_figure_of_one_group_under_them():
    user = grouped()
    assert "47 to 207" in user.screen
    assert user.press("share").best("SSE") == approx(2240.89, rel=1e-3)
    assert "47 to 207" not in user.screen


def test_a_nudge_moves_the_selected_group_or_all_that_share_the_parameter():
    user = grouped()
    before = {name: values_of(user, name)["km"] for name in ("treated", "untreated")}
    user.press("} right")
    assert "▸△ untreated" in user.screen
    assert values_of(user, "treated")["km"] == before["treated"]
    assert values_of(user, "untreated")["km"] > before["untreated"]
    user.press("share right right")
    assert values_of(user, "treated")["km"] == values_of(user, "untreated")["km"] > 0.058
    assert user.yours("SSE") > user.best("SSE")
    assert user.press("B").yours("SSE") == user.best("SSE")
    assert "shared" not in user.press("u u u").screen


def test_every_view_draws_with_groups_and_looking_changes_no_report():
    user = grouped((160, 50)).press("share")
    report = user.press("5").screen.splitlines()[2:]
    for key in "12346795":
        user.press("}").press(key)
        assert "Too small" not in user.screen
    assert user.screen.splitlines()[2:] == report


def plate(rows="ABCD", columns=6):
    random, hours = np.random.default_rng(0), np.arange(12.0)
    wells = {
        f"{row}{column + 1}": 1 + column + index / 10
        for index, row in enumerate(rows)
        for column in range(columns)
    }
    readings = np.array([slope * hours + random.normal(0, 0.1, 12) for slope in wells.values()])
    readings[3, 5] += 9
    np.savetxt(
        "plate.csv",
        np.column_stack([hours, readings.T]),
        "%.4f",
        ",",
        header=",".join(["hours", *wells]),
        comments="",
    )
    return User("plate.csv").answer("hours", "A1:D6")


def test_a_plate_is_walked_as_it_lies_and_its_table_sorts_and_marks_doubts():
    user = plate().press("9 down right right")
    assert "B3: intercept" in user.screen
    assert "A4 !" in user.press("group_table").screen
    assert "D6: intercept" in user.press("sort_groups sort_groups").screen
    user.press("down enter")
    assert (user.workspace.look.view, user.session.analysis.group.name) == ("fit", "C6")
    assert user.best("slope") == approx(6.2, abs=0.05)


def test_an_excluded_reading_stays_in_the_other_columns():
    user = plate().press("6 delete")
    assert [len(rows.train) for rows in user.session.analysis.all_rows.values()][:2] == [11, 12]


def test_rates_go_on_to_arrhenius_with_their_errors():
    random, t = np.random.default_rng(1), np.linspace(0, 10, 20)
    rates = {kelvin: 3e6 * np.exp(-5000 / kelvin) for kelvin in (290, 300, 310, 320, 330)}
    lines = [
        f"{kelvin},{x},{np.exp(-k * x) + random.normal(0, 0.002)}" for kelvin, k in rates.items() for x in t
    ]
    Path("rates.csv").write_text("kelvin,t,left\n" + "\n".join(lines))
    user = User("rates.csv").answer("t", "left").ask("m", "y = a*exp(-k*x)").ask("g", "kelvin")
    error = user.session.analysis.best.stderr["k"]
    user.press("9 estimates_as_data").ask("m", "y = A*exp(-theta/x)")
    analysis = user.session.analysis
    assert analysis.rows.train.sample.sigma[0] == approx(error)
    assert analysis.best.values["theta"] == approx(5000, abs=3 * analysis.best.stderr["theta"])
    user.ask("w", "rates.handfit")
    assert User("rates.handfit").session.analysis.best.values == approx(analysis.best.values)
    assert user.press("u u").session.analysis.is_grouped


def test_parallel_lines_turn_about_their_own_centres_and_the_error_is_that_of_all():
    user = User("penguins").ask("g", "species").press("share")
    best = user.best("SSE")
    user.press("right right")
    for name, rows in user.session.analysis.all_rows.items():
        values = values_of(user, name)
        assert values["intercept"] + values["slope"] * rows.train.means["x"] == approx(rows.train.sample.mean)
    curve = loss_curve(user.press("3").session.hand_model, "slope", 1.0)
    assert curve.lowest == approx((user.session.analysis.best.values["slope"], best), rel=1e-3)


def test_the_table_names_its_hidden_columns_and_marks_a_long_name_with_no_fit():
    rows = [
        f"{name},{x},{x**3 + (-1) ** x}" for name, count in (("a", 9), ("b" * 60, 2)) for x in range(count)
    ]
    Path("d.csv").write_text("\n".join(["g,x,y", *rows, ""]))
    user = User("d.csv").ask("m", "cubic").ask("g", "g").press("9")
    assert re.search(r"b… ! +no fit", user.screen)
    assert re.search(r"S, R² →", user.screen)
    assert "← " in user.press("shift+tab " * 2).screen and "S, R² →" not in user.screen
