"""What the screen shows, and that looking at it changes nothing."""

import re
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from handfit.analysis.results.replicates import replicate_means
from handfit.plot.canvas import Style
from support.user import User, figures_in


def table(name="d.csv", **columns):
    rows = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    Path(name).write_text("\n".join([",".join(columns), *rows, ""]))
    return name


def noted(user):
    """The figures in the plot's note, which ends the row that names x."""
    lines = user.screen.splitlines()
    return figures_in(lines[next(row for row, line in enumerate(lines) if "└" in line) + 2][:47])


def test_the_gauge_gives_the_distance_but_not_the_line():
    user = User("penguins")
    assert re.search(r"━╌+ +4.2 ×", user.screen)  # 215.26 / 51.21
    assert "50.15" not in user.screen
    assert re.search(r"━╌+ +29%", user.press("right " * 7).screen)  # 66.19 / 51.21
    assert "━" in user.press("B").screen and "╌" not in user.screen
    assert "━" not in user.press("hide_gauge").screen


def test_yours_is_drawn_only_where_it_differs_from_the_best():
    def cells(user):
        plot = user.explorer.draw().region(4, 3, 40, 15)
        return [int((plot.styles == style).sum()) for style in (Style.HAND, Style.BEST)]

    user = User("lizards")
    assert min(cells(user.press("b"))) > 20
    assert cells(user.press("B"))[0] == 0 and cells(user)[1] > 40


def test_the_axis_makes_room_for_the_sticks_of_a_poor_line():
    user = User("lizards").ask("m", "y = -3x + 23")
    assert "20┤" not in user.screen and "20┤" in user.press("r").screen and "0┤" in user.screen


def test_the_areas_of_the_squares_add_up():
    user = User(table(x=[1, 2, 3, 4], y=[1, 6, 2, 7])).press("r r")
    assert user.status_figures == [9, 9, 4, 4, 26]


def test_piled_up_rows_are_counted_until_log_axes_spread_them():
    user = User("mammals")
    assert noted(user) == [approx(55, abs=5)]
    assert noted(user.press("log_x log_y")) == []


def test_a_log_axis_keeps_zero_and_counts_what_it_cannot_show():
    user = User(table(x=[-1, 0, 0, 1, 10, 100], y=[5, 9, 8, 7, 4, 1])).press("log_x")
    assert re.search(r"//.*\n +0 +1 +10", user.screen)
    assert noted(user) == [1]


@pytest.mark.parametrize("keys", ["2", "2 against_fitted"])
def test_the_residual_axes_hold_a_poor_line(keys):
    user = User("lizards").ask("m", "y = 1000x + 3").press(keys)
    assert noted(user) == [] and "-5000" in user.screen


def test_weighted_residuals_are_standardised():
    user = User(table(x=[1, 2, 3, 4], y=[100, 600, 200, 700], sd=[100] * 4)).ask("noise", "sd").press("2")
    assert "standardised residual" in user.screen
    assert max(map(int, re.findall(r"(\d+)┤", user.screen))) <= 4


def test_the_range_in_view_becomes_a_filter_that_undo_takes_back():
    x = np.arange(40)
    user = User(table(x=x, y=np.minimum(x, 20))).press("z L L right right right")
    zoom = user.workspace.look.zoom_x
    user.press("fit_zoomed b")
    assert user.session.analysis.rows.train.x.tolist() == [each for each in x if zoom[0] <= each <= zoom[1]]
    assert (user.best("slope"), user.workspace.look.zoom_x) == (approx(0, abs=1e-12), None)
    assert "where " in user.screen
    user.press("u")
    assert (user.workspace.setup.where, user.workspace.look.zoom_x) == ("", zoom)


def test_a_range_of_dates_becomes_a_filter():
    user = User(table(day=[f"2024-03-{day:02}" for day in range(1, 31)], y=np.arange(30) % 7)).press(
        "z L fit_zoomed"
    )
    assert '"2024-03-' in user.workspace.setup.where
    assert len(user.session.analysis.rows.train) == 18


def test_replicates_are_averaged_by_group():
    x, y = np.array([2.0, 1, 1, 2, 1, 1]), np.array([5.0, 1, 2, 9, 6, 40])
    sd, sem = (replicate_means(x, y, np.array([0.0, 0, 0, 0, 0, 1]), bar) for bar in ("sd", "sem"))
    assert (sd.x.tolist(), sd.y.tolist()) == ([1, 2, 1], approx([3, 7, 40]))
    assert sd.bars.tolist() == approx([7**0.5, 8**0.5, 0])
    assert sem.bars.tolist() == approx([(7 / 3) ** 0.5, 2, 0])


def test_replicates_change_only_the_picture():
    user = User("puromycin").press("b")
    before = user.best("SSE")
    assert "mean ± SD" in user.press("replicates").screen and "mean ± SEM" in user.press("replicates").screen
    assert user.best("SSE") == before
    assert User("sine").press("replicates").is_warned


def test_a_large_terminal_shows_more():
    screen = User("penguins", (160, 50)).screen
    assert "residual, y − ŷ" in screen and "◉ you" in screen
    assert len({line.index("└") for line in screen.splitlines() if "└" in line[:12]}) == 1


def test_a_long_message_leaves_the_axes_in_sight():
    screen = User("lizards").ask("p", "2, 3").screen
    assert re.search(r"└─.*\n.*\n +pounds .*\n.*pounds = 2\b", screen)


def test_many_predictions_are_a_list_that_scrolls():
    user = User("lizards").ask("p", ", ".join(map(str, range(30))))
    assert "pounds = 0," in user.screen and "pounds = 29" not in user.screen
    user.session.prompt.move(29)
    assert re.search(r"pounds = 29\D*-7.182.*extrapolat", user.prose)  # 8.636 - 0.5455 * 29


def test_fourteen_parameters_fit_the_pane_and_more_scroll():
    user = User("sine").ask("m", "poly:13")
    assert len(re.findall(r"[ ▸]b\d+ +-?\d", user.screen.rpartition("bias")[0])) == 14
    assert "Tab reaches" in user.ask("m", "poly:19").screen
    assert "▸b19" in user.press("shift+tab shift+tab").screen


def test_the_data_view_aligns_decimals_and_counts_wells():
    user = User(table(well=["A10", "A1.5", "B1", "A1.25"], x=[1, 2, 3, 4], y=[100.5, 2.25, 30, 0.125]))
    rows = user.press("6 left left sort_rows").screen.splitlines()[2:6]
    assert [re.search(r"[AB][\d.]+", row)[0] for row in rows] == ["A1.25", "A1.5", "A10", "B1"]
    assert (
        rows[0].index("0.125")
        == rows[1].index("2.25")
        == rows[2].index("100.5") + 2
        == rows[3].index("30") + 1
    )


def test_the_models_view_shows_the_chosen_model_s_residuals():
    user = User("lizards").ask("keep", "flat").press("7")
    before = user.screen.count("│")
    assert user.press("r").screen.count("│") > before + 10


def test_groups_differ_without_colour():
    user = User("penguins").ask("colour", "species")
    user.session.screen.colour = False
    assert all(user.screen.count(glyph) > 10 for glyph in "•△□")


def test_ascii_names_the_arrow_keys():
    user = User("penguins", seven_bit=True)
    assert "Arrows nudge" in user.screen
    assert "Left Right" in user.press("?").screen.splitlines()[2]


def test_error_bars_from_one_of_two_columns_keep_the_default_axes():
    x, y = np.arange(1, 5), np.array([4.1, 9.3, 12.2, 18.5])
    slope = np.polyfit(x, y, 1, w=1 / y)[0]
    assert User(table(a=x, b=y)).ask("noise", "b").press("b").best("slope") == approx(slope, rel=1e-3)


def test_relative_residuals_are_named_so():
    user = User(table(x=[1, 2, 3, 4], y=[100, 260, 280, 450])).ask("noise", "relative").press("2")
    assert "relative residual" in user.screen


def test_the_menu_s_parts_reach_the_plot_the_preview_and_the_file():
    user = User("lizards").press("show_estimates")
    assert "slope = -0.55 (-1.06 to -0.03)" in user.screen and "95% confidence" not in user.screen
    assert "95% confidence" in user.press("view_figure").screen and "residual" in user.screen
    assert "95% confidence" not in user.press("show_band").screen
    user.ask("size", "100x70mm").ask("enter", "SVG", "f.svg").wait_for("100 × 70 mm")
    drawing = Path("f.svg").read_text()
    assert "slope = −0.55" in drawing and "95% confidence" not in drawing and "95% prediction" in drawing
    assert user.press("u u").workspace.extras.hide == ()


def test_training_and_test_rows_are_drawn_alike():
    x, y = np.random.default_rng(0).random((2, 1200))
    assert "•" not in User(table(x=x, y=y)).press("4").screen


def test_a_prediction_and_the_cursor_look_different():
    plot = "".join(User("lizards").press("B").ask("p", "3.5").press("i").screen.splitlines()[3:])
    assert (plot.count("★"), plot.count("◉")) == (1, 1)


def test_the_help_s_tab_stays_however_crowded_the_title_bar():
    user = User("lizards").ask("keep", "mine")
    for step in (lambda: user.ask("s", "loo"), lambda: user.press("8 right view_figure")):
        assert re.search(r"\?( Help)?$", step().screen.splitlines()[0])


def test_readings_under_a_limit_are_on_neither_side_of_the_curve():
    user = User(table(x=range(8), y=[9, 6, 7, 4, 3, "<2", "<2", "<2"])).press("B 2")
    assert len(user.status_figures) == 2 and sum(user.status_figures) == 5
