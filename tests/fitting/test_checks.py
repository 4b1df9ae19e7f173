"""Each check speaks of invented data that have its fault, and seldom of data that have none."""

import numpy as np
import pytest

from benchmarks import honesty
from handfit.fitting import run_checks, solve_group
from support.fits import problem_of

X, NOISE = np.linspace(1, 10, 50), np.random.default_rng(5).normal(size=50)
ROW = np.arange(50)


def checks(y, x=X, text="line", sigma=None):
    problem = problem_of(text, x, y, sigma)
    return {each.kind: each.rows for each in run_checks(solve_group(problem), problem.sample)}


@pytest.mark.parametrize(
    ("y", "found"),
    [
        (X + NOISE, {}),
        (3 * X, {}),
        (X**2 / 3 + NOISE, {"shape": ()}),
        (X + 2 * np.sin(2 * X) + NOISE / 2, {"shape": ()}),
        (X + NOISE * X**2 / 30, {"spread": ()}),
        (X + NOISE + 9 * (ROW == 20), {"outlier": (20,)}),
    ],
)
def test_each_fault_is_found_alone(y, found):
    assert checks(y) == found


def test_outliers_do_not_hide_each_other():
    assert sorted(checks(X[:15] + NOISE[:15] / 9 + 9 * np.isin(ROW[:15], [4, 8]), X[:15])["outlier"]) == [
        4,
        8,
    ]


def test_a_far_row_that_makes_the_trend_is_named():
    assert checks(np.r_[NOISE[:15], 30], np.r_[X[:15], 90])["influence"] == (15,)


def test_neighbours_that_err_together():
    x, noise = np.arange(600.0), np.random.default_rng(1).normal(size=601)
    assert "serial" in checks(x + noise[1:] + noise[:-1], x)


def test_replicates_show_a_lack_of_fit():
    x = np.repeat(np.arange(16.0), 3)
    assert checks(x + np.tanh(x - 8) + NOISE[:48] / 9, x) == {"shape": ()}


def test_replicates_that_err_together():
    x = np.repeat(np.arange(16.0), 3)
    assert checks(x + np.repeat(NOISE[:16], 3) + NOISE[2:] / 4, x) == {"subjects": ()}


@pytest.mark.parametrize("bar", [0.1, 10])
def test_bars_that_disagree_with_the_scatter(bar):
    assert checks(X + NOISE, sigma=np.full(50, bar)) == {"bars": ()}


def test_a_curve_is_checked_against_its_own_shape():
    assert checks(10 * X / (2 + X) + NOISE / 20, text="michaelis-menten") == {}
    assert "shape" in checks(10 * X**2 / (9 + X**2) + NOISE / 20, text="michaelis-menten")


def test_an_outlier_is_found_among_many_rows():
    x = np.arange(60_000.0)
    y = x + np.random.default_rng(0).normal(size=len(x)) + 12 * (x == 41_234)
    assert checks(y, x) == {"outlier": (41_234,)}


@pytest.mark.parametrize("rows", [10, 100])
def test_sound_data_are_seldom_remarked_on(rows):
    assert honesty.false_alarms("line", rows, 150).get("any", 0) <= 0.06


def test_the_true_model_seldom_overfits():
    assert honesty.verdicts("quadratic", 8, 100).get("overfits", 0) <= 0.05
