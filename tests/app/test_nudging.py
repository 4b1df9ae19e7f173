import numpy as np
import pytest
from pytest import approx

from handfit.analysis.cache import Stopped, refusal
from handfit.analysis.results.findings import SEEN_TEST
from support.user import User, figures_after


@pytest.fixture
def user():
    return User("penguins")


def test_a_line_starts_flat_at_the_mean_with_the_best_hidden(user):
    assert figures_after("SSE", user.screen) == [215.3]
    assert (user.yours("slope"), user.yours("R²"), user.yours("bias")) == (0, 0, 0)
    assert user.press("b").best("SSE") == 51.21


def test_the_slope_turns_about_the_centre_unless_told_otherwise(user):
    user.press("right right L")
    assert (user.yours("slope"), user.yours("bias")) == (60, 0)
    assert "SSE ↓" in user.screen
    intercept = user.yours("intercept")
    assert user.press("pivot_at_axis right").yours("intercept") == intercept
    assert "SSE ↑" in user.screen


def test_a_run_of_nudges_is_one_undo_step(user):
    user.press("right right right up up")
    assert user.press("u").yours("bias") == 0
    assert user.yours("slope") == 15
    assert user.press("u").yours("slope") == 0
    assert user.press("U").yours("slope") == 15


def test_steps_are_round_and_cross_zero(user):
    user.press("- - - - - right right right")
    assert user.session.hand_model.values["slope"] == 0.3
    assert user.press("left left left").session.hand_model.values["slope"] == 0


def test_a_typed_slope_follows_the_path_but_spares_a_typed_intercept(user):
    assert user.ask("enter", "80").yours("SSE") == 109.3
    lizards = User("lizards").press("tab").ask("enter", "23").press("tab").ask("enter", "-3")
    assert (lizards.yours("S"), lizards.yours("R²")) == (5.916, -9.145)


def test_an_auto_intercept_is_unbiased_until_it_is_nudged(user):
    user.press("pivot_at_axis up tab a tab L")
    assert user.yours("bias") == 0
    assert "auto" in user.screen
    assert user.press("up").yours("bias") > 0
    assert user.workspace.hand.auto == ()


def test_a_fixed_parameter_is_held_by_the_best_fit_too():
    user = User("bouncy-ball").press("tab f").ask("enter", "0").press("b")
    assert user.best("slope") == approx(12900 / 20300, rel=1e-3)
    assert user.press("up").is_warned and "intercept" in user.status
    assert user.press("tab right").yours("intercept") == 0


@pytest.mark.parametrize(("x_scale", "y_scale"), [(1, 1), (1e-9, 1e-12), (1e6, 1e3)])
def test_a_first_step_moves_any_curve_by_about_a_row(tmp_path, x_scale, y_scale):
    x = np.linspace(0, 10, 60)
    y = 4 * np.exp(-((x - 4) ** 2) / 3) + 1 + 0.05 * np.sin(37 * x)
    np.savetxt(
        tmp_path / "peak.csv", np.c_[x * x_scale, y * y_scale], delimiter=",", header="x,y", comments=""
    )
    user = User("peak.csv").ask("m", "gaussian")
    for _ in range(4):
        before = user.press("B tab").session.hand_model.curve({"x": x * x_scale})
        after = user.press("right").session.hand_model.curve({"x": x * x_scale})
        assert 0.5 < np.abs(after - before).max() / (np.ptp(y) * y_scale / 17) < 2


def test_a_sine_is_detuned_and_tuned_back_by_its_frequency_alone():
    user = User("sine").ask("m", "sine")
    best = user.best("SSE")
    assert user.press("0").yours("SSE") > 5 * best
    user.press("tab a tab a tab a tab").ask("enter", "2.99")
    assert user.yours("SSE") == approx(best, rel=0.01)


def test_an_edited_formula_keeps_your_values():
    user = User("sine").ask("m", "a*sin(w*x) + c").ask("enter", "a=1.5, w=3").ask("m", "a*sin(w*x + p) + c")
    assert (user.yours("a"), user.yours("w")) == (1.5, 3)


def test_steering_stays_in_your_minimum():
    user = User("sine").ask("m", "sine").ask("enter", "4.5").press("steer")
    assert user.best("omega") > 3.5
    assert user.press("steer").best("omega") == 2.99


def test_values_tuned_before_the_split_are_marked(user):
    assert SEEN_TEST.text in user.press("right 4").status
    assert "yours, seen" in user.press("right").screen
    assert "seen" not in user.press("0 right").screen


def test_over_many_rows_the_curve_moves_at_once_and_figures_wait(tmp_path):
    x = np.linspace(0, 5, 20_000)
    np.savetxt(
        tmp_path / "many.csv",
        np.c_[x, np.exp(-x) + np.sin(999 * x) / 20],
        "%.5f",
        ",",
        header="x,y",
        comments="",
    )
    user = User("many.csv").ask("m", "decay")
    before = user.screen
    user.explorer.press("L")
    meanwhile = user.glance()
    assert [line[:40] for line in meanwhile.splitlines()] != [line[:40] for line in before.splitlines()]
    assert "SSE …" in " ".join(meanwhile.split())
    sample, curve = user.session.analysis.rows.train.sample, user.session.hand_model.curve
    assert user.yours("SSE") == approx(((sample.y - curve(sample.variables)) ** 2).sum(), rel=1e-3)


def test_a_search_can_be_cancelled_and_keys_typed_ahead_wait_for_it():
    user = User("co2").press("m")
    user.session.prompt.type("trend-sine")
    user.explorer.answer()
    user.glance()
    user.explorer.press("escape")
    assert isinstance(refusal(lambda: user.session.analysis.best), Stopped) and "fitting" in user.status
    user.explorer.press("B")
    assert user.yours("omega") == approx(2 * np.pi, rel=1e-3)


def test_a_value_beyond_the_largest_number_is_refused():
    user = User("lizards").ask("enter", "1e308")
    assert user.session.prompt.error
    assert user.workspace.hand.values == ()
