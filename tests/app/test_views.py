import re
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from handfit.analysis.cache import refusal
from handfit.analysis.hand.loss_curves import loss_curve
from handfit.analysis.hand.nudge import step_of
from support.user import User, figures_in


def test_residuals_count_the_points_on_each_side():
    assert User("lizards").press("2").status_figures == [6, 4]  # the mean is 5.8


def test_the_error_view_shows_the_minimum_only_once_the_best_is_shown():
    user = User("penguins").press("3")
    assert "51.21" not in user.screen
    assert user.press("b").status_figures[:2] == [51.21, 50.153]
    before = user.press("error_map").screen
    assert "centre" in before.splitlines()[1]
    assert user.press("up").screen.index("◉", 200) != before.index("◉", 200)


def test_a_frequency_has_many_minima():
    user = User("sine").ask("m", "sine").press("3")
    hand_model = user.session.hand_model
    losses = loss_curve(
        hand_model, "omega", step_of(hand_model, "omega", user.session.screen.plot_rows)
    ).losses
    assert ((losses[1:-1] < losses[:-2]) & (losses[1:-1] < losses[2:])).sum() >= 3


def test_a_split_that_was_only_looked_at_changes_nothing():
    user = User("penguins")
    before = user.workspace
    assert all(text in user.press("4").prose for text in ("trial split", "Train, 249 rows", "Test, 84 rows"))
    assert user.workspace == before.with_look(view="split")
    assert "split" not in user.press("b + ] [ 1").screen.splitlines()[0]
    assert user.best("SSE") == 51.21  # R's, on all the rows


@pytest.mark.parametrize("keys", ["right", "B", "a", "s enter"])
def test_a_split_that_was_set_or_tuned_under_stays(keys):
    user = User("penguins").press("4")
    if keys == "s enter":
        user.ask("s", "0.25")
    else:
        user.press(keys)
    assert "249 of 333" in user.press("1").screen
    assert not user.session.hand_model.seen_test
    assert user.press("u u").workspace.setup.split is None


def test_folds_can_be_stepped_through():
    user = User("lizards").ask("s", "loo").press("pagedown pagedown")
    x, y = (
        np.delete(values, 2)
        for values in (user.session.analysis.rows.train.x, user.session.analysis.rows.train.sample.y)
    )
    assert figures_in(user.screen.splitlines()[1])[:3] == approx([3, 10, np.polyfit(x, y, 1)[1]], rel=1e-3)
    assert "36.87" in user.screen  # R's PRESS


@pytest.mark.parametrize("size", [(80, 24), (160, 50)])
def test_overfitting_is_a_chart_of_error_against_degree(size):
    user = User("lizards", size).ask("s", "loo").press("] ] ]")
    assert "2 tests best" in user.screen  # R's PRESS is least for the parabola
    lines = user.screen.splitlines()
    top = next(row for row, line in enumerate(lines) if "◉ you" in line)
    ticks = next(line for line in lines[top:] if re.search(r" 0 +1 +2 +3 +4 +5", line))
    you = [(row, line.index("◉")) for row, line in enumerate(lines) if "◉" in line and row > top]
    assert [column for _, column in you] == [ticks.rindex("4")] * 2
    assert you[1][0] - you[0][0] > 2, "test error is far above training error"


def test_inspecting_finds_and_excludes_the_outlier():
    user = User("anscombe").ask("x", "x3").ask("y", "y3").press("B i down")
    assert user.status_figures[:3] == [3, 13, 12.74]
    assert user.press("delete i").best("slope") == 0.3454  # R's, without that row
    assert "1 excluded" in user.screen


def test_a_line_through_two_points():
    user = User("bouncy-ball").press("i through_points L through_points")
    assert (user.yours("slope"), user.yours("intercept")) == (50 / 80, 15 - 20 * 50 / 80)


def test_zoom_and_log_axes_change_only_the_picture():
    user = User("mammals").press("b")
    before = user.best("slope")
    assert "log scale" in user.press("log_x log_y").screen
    assert "zoomed" in user.press("z + right z").screen
    assert user.best("slope") == before


def test_kept_models_are_ranked_only_against_their_like():
    user = (
        User("lizards")
        .ask("m", "y = -3x + 23")
        .ask("keep", "steep")
        .ask("m", "y = -0.8x + 10.4")
        .ask("keep", "gentle")
    )
    user.ask("exclude_rows", "1").ask("m", "quadratic").ask("keep", "fewer rows").press("7")
    assert re.search("gentle.*1.594.*steep.*5.916 +-9.145.*ranked apart.*fewer rows", user.screen, re.S)
    assert re.search("gentle.*73.1%.*steep", user.status)
    assert user.press("down enter").yours("slope") == -3
    assert user.workspace.setup.excluded == ()


def test_several_predictors_can_each_be_plotted_and_nudged():
    user = User("penguins").ask("m", "body_mass_kg ~ flipper_length_m + species").press("1")
    assert all(name in user.screen for name in ("Adelie", "Chinstrap", "Gentoo"))
    assert "predicted body_mass_kg" in user.press("next_predictor").screen
    assert "adjusted" in user.press("next_predictor").screen
    assert user.press("tab right").yours("SSE") > user.best("SSE") == 45.84


def test_a_class_types_in_its_measurements():
    user = User().answer("type", "drop, bounce", "20 15", "40, 23", "70,5 40", "")
    assert user.session.analysis.table.column("drop").values.tolist() == [20, 40, 70.5]
    user.press("home").ask("enter", "oops")
    assert user.session.prompt.error
    user.answer("30").press("1 b")
    assert user.best("slope") == approx(np.polyfit([30, 40, 70.5], [15, 23, 40], 1)[0], rel=1e-3)


def test_the_data_view_sorts_and_corrects_without_touching_the_file():
    Path("d.csv").write_text(original := "x,y\n1,2\n2,40\n3,6\n4,8\n")
    user = User("d.csv").press("6 sort_rows sort_rows")
    assert user.status_figures[:2] == [2, 3]  # its row and its line
    assert user.ask("enter", "4").press("1 b").best("SSE") == approx(0, abs=1e-20)
    assert Path("d.csv").read_text() == original


def test_ambiguous_columns_are_asked_for():
    Path("d.csv").write_text("Time (s),Volts,Amps\n1,2,3\n2,4,6\n3,6,9\n")
    user = User("d.csv").answer("time", "amp").press("b")
    assert user.best("slope") == 3


def test_the_reading_screen_overrules_a_judgement():
    Path("d.csv").write_text("Run 7\n\nx;y\n1;2,5\n2;4,5\n3;6,5\nTotal;13,5\n")
    user = User("d.csv").press("view_reading")
    assert re.search(r"Run 7 +│ not data.*2;4,5 +│ 2 +4.5", user.screen, re.S)
    user.ask("enter", "lines", "4-5")
    assert len(user.session.table) == 2
    assert len(user.press("u").session.table) == 3


def test_guessing_r():
    user = User("penguins").ask(":", "simulate").answer("? 200")
    r = np.corrcoef([each.values for each in user.session.table.columns])[0, 1]
    assert not re.search(r"\br -?0\.", user.screen)
    assert float(f"{r:.3g}") in user.ask("guess", "0").status_figures
    assert not re.search(r"\br -?0\.", user.press("draw_again").screen)


def test_a_refused_fit_is_said_at_once_and_no_message_hides_it():
    user = User("lizards").ask("m", "a*b*x")
    reason = str(refusal(lambda: user.session.analysis.best))[:40]
    assert reason in user.status
    assert reason in user.press("r").status and user.session.message.text in user.status


def test_ambiguous_dates_are_asked_about():
    Path("d.csv").write_text("day,y\n01/02/2024,1\n02/02/2024,3\n04/02/2024,7\n")
    assert User("d.csv").answer("day-first").press("b").best("slope") == 2


def test_edits_are_disclosed_and_a_typed_row_can_be_deleted():
    user = (
        User("lizards")
        .ask("add_rows", "9 1", "10 2", "")
        .ask("exclude_rows", "12")
        .press("6 home")
        .ask("enter", "7")
    )
    report = user.press("5").prose + user.press("pagedown").prose
    assert all(text in report for text in ("row 1", "11 and 12"))
    user.press("6 end up erase_row")
    assert user.session.analysis.rows.excluded.x.tolist() == [10]
    assert len(user.session.analysis.table) == 11


def test_error_bars_weight_the_fit_and_are_drawn():
    x, y, sd = np.arange(1, 6), np.array([2.0, 9, 5, 12, 10]), np.array([1.0, 4, 1, 3, 0.5])
    Path("d.csv").write_text("x,y,sd\n" + "".join(f"{a},{b},{c}\n" for a, b, c in zip(x, y, sd, strict=True)))
    user = User("d.csv").press("b")
    line = np.polyfit(x, y, 1, w=1 / sd)
    assert user.ask("noise", "sd").best("slope") == approx(line[0], rel=1e-3)
    assert user.best("χ²") == approx((((y - np.polyval(line, x)) / sd) ** 2).sum(), rel=1e-3)
    assert user.screen.count("┴") >= 3
    assert user.press("u").best("slope") == approx(np.polyfit(x, y, 1)[0], rel=1e-3)


def test_only_advancing_recentres_a_formula_and_drawing_never_does():
    rows = "".join(f"{1e6 + i},{5 * np.exp(-i / 4) + 0.01 * (-1) ** i}\n" for i in range(20))
    Path("d.csv").write_text("x,y\n" + rows)
    user = User("d.csv")
    user.session.cache.defer = None  # so that the search ends while the frame is being drawn
    user.session.workspace = typed = user.workspace.with_setup(model="a*exp(-x/tau)")
    user.explorer.draw()
    assert user.workspace is typed
    user.explorer.advance()
    assert "x - " in user.workspace.setup.model


def test_with_groups_you_are_on_the_degree_chart_s_lines():
    user = User("penguins").ask("g", "species").ask("s", "0.25").press("] ]")
    chart = [line[40:] for line in user.screen.splitlines()[5:]]
    column = next(line.index("◉") for line in chart if "◉" in line)
    marks = "".join(line.ljust(40)[column] for line in chart)
    assert (marks.count("◉"), "○" in marks, "•" in marks) == (2, False, False)


def test_a_file_that_another_explorer_saved_since_is_not_overwritten_unasked():
    first = User("lizards").ask("w", "a.handfit")
    User("a.handfit").press("right").ask("w", "a.handfit", "yes")
    theirs = Path("a.handfit").read_text()
    first.ask("w", "a.handfit", "", "a-2.handfit")
    assert Path("a.handfit").read_text() == theirs and User("a-2.handfit").yours("slope") == 0
